#include "runtime/generate.h"

#include "base/error.h"
#include "runtime/catalog.h"
#include "runtime/script.h"
#include "runtime/state.h"

#include <lauxlib.h>
#include <stdlib.h>

enum { OLDEST_SM = 50 };

/* A call of one function of templates/main.lua:
 * (problem, gpu, text, layer) -> answer, or nil and why. */
typedef struct request {
    const char *function;
    const form *form;
    const gpu_model *gpu;
    const char *text;
    script_task read_answer;
    void *out;
    const header_request *header; /* or NULL */
    const char *layer;            /* or NULL */
} request;

static const char *const companions[FORM_COMPANIONS] = {"y", "z", "w", "i"};

static void set_integer(lua_State *lua, const char *name, int64_t value)
{
    lua_pushinteger(lua, value);
    lua_setfield(lua, -2, name);
}

static void set_string(lua_State *lua, const char *name, const char *value)
{
    lua_pushstring(lua, value);
    lua_setfield(lua, -2, name);
}

static void set_flag(lua_State *lua, const char *name, bool value)
{
    lua_pushboolean(lua, value);
    lua_setfield(lua, -2, name);
}

/* Pushes nil for GSUM_TYPE_DEFAULT. */
static void push_type(lua_State *lua, gsum_type type)
{
    static const char *const kinds[] = {
        [KIND_BOOL] = "bool",    [KIND_SIGNED] = "signed",   [KIND_UNSIGNED] = "unsigned",
        [KIND_FLOAT] = "float",  [KIND_COMPLEX] = "complex", [KIND_NONE] = "none",
        [KIND_STRUCT] = "struct"};
    const type_facts *facts = catalog_type(type);
    if (!facts) {
        lua_pushnil(lua);
        return;
    }
    lua_newtable(lua);
    set_string(lua, "name", facts->name);
    set_integer(lua, "bytes", facts->bytes);
    set_string(lua, "kind", kinds[facts->kind]);
}

static void set_type(lua_State *lua, const char *name, gsum_type type)
{
    push_type(lua, type);
    lua_setfield(lua, -2, name);
}

static void set_types(lua_State *lua, const char *name, const gsum_type *types, int count)
{
    lua_newtable(lua);
    for (int i = 0; i < count; i++) {
        push_type(lua, types[i]);
        lua_seti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, name);
}

static void set_axes(lua_State *lua, const char *name, const form_axis *axes, int count)
{
    lua_newtable(lua);
    for (int i = 0; i < count; i++) {
        lua_newtable(lua);
        set_integer(lua, "extent", axes[i].extent);
        set_integer(lua, "stride", axes[i].stride);
        set_integer(lua, "result_stride", axes[i].result_stride);
        for (int c = 0; c < FORM_COMPANIONS; c++)
            set_integer(lua, companions[c], axes[i].companion_strides[c]);
        lua_seti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, name);
}

static void set_operation(lua_State *lua, const operation *does, gsum_op op)
{
    set_string(lua, "op", catalog_op(op)->name);
    set_integer(lua, "op_number", op);
    set_type(lua, "result", does->result_type);
    set_type(lua, "value", does->value_type);
    set_type(lua, "second", does->second_type);
    set_types(lua, "others", does->other_types, does->nothers);
    set_types(lua, "parameters", does->parameter_types, does->nparameters);
    set_string(lua, "map", does->map);
    set_string(lua, "code", does->code);
    set_flag(lua, "converts", does->value_type_given || operation_mixes_types(does, op));
    set_flag(lua, "complex_total", does->complex_total);
    set_flag(lua, "indexed", does->indexed);
    set_flag(lua, "skipnan", does->skipnan);
    set_flag(lua, "exact", does->exact);
    set_flag(lua, "partial", does->partial);
    set_flag(lua, "merges", does->merges);
    set_flag(lua, "takes_initial", does->takes_initial);
    set_flag(lua, "overlap", does->overlap);
    lua_pushnumber(lua, does->ddof);
    lua_setfield(lua, -2, "ddof");
    set_integer(lua, "most_count", operation_most_count(does, op));
    if (operation_largest_result(does, op) < INT64_MAX)
        set_integer(lua, "largest_result", operation_largest_result(does, op));
    set_integer(lua, "given_accumulator_bytes", does->accumulator_bytes);
}

static void set_starts(lua_State *lua, const form *f)
{
    lua_newtable(lua);
    set_integer(lua, "x", f->input.low);
    set_integer(lua, "result", f->result_start);
    for (int c = 0; c < FORM_COMPANIONS; c++)
        set_integer(lua, companions[c], f->companion_starts[c]);
    lua_setfield(lua, -2, "starts");
}

static void push_problem(lua_State *lua, const form *f)
{
    lua_newtable(lua);
    set_type(lua, "input", f->type);
    set_operation(lua, &f->operation, f->op);
    set_flag(lua, "needs_elements", catalog_op_has(f->op, OP_NONEMPTY));
    set_flag(lua, "two_passes", catalog_op_has(f->op, OP_TWO_PASSES));
    set_integer(lua, "state_bytes", state_bytes(f->op, &f->operation));
    set_integer(lua, "state_tag", (int64_t)state_tag(f->op, &f->operation));
    set_string(lua, "layout", form_layout_name(f->layout));
    set_integer(lua, "count", f->count);
    set_integer(lua, "results", f->results);
    set_integer(lua, "span", f->input.length);
    set_starts(lua, f);
    set_axes(lua, "kept", f->kept, f->nkept);
    set_axes(lua, "reduced", f->reduced, f->nreduced);
}

/* Adds to a problem what templates/export/header.lua calls an Export. */
static void set_export(lua_State *lua, const header_request *wanted)
{
    set_string(lua, "name", wanted->name);
    set_string(lua, "text", wanted->problem);
    set_string(lua, "origin", wanted->origin);
    set_string(lua, "tuned", wanted->tuned);
}

static void push_gpu(lua_State *lua, const gpu_model *gpu)
{
    lua_newtable(lua);
    set_integer(lua, "sm", gpu->sm);
    set_integer(lua, "multiprocessors", gpu->multiprocessors);
}

static gsum_status ask(lua_State *lua, void *context)
{
    const request *r = context;
    if (r->gpu->sm < OLDEST_SM)
        return FAIL(GSUM_ERROR_UNSUPPORTED, "gsum needs sm_%d or later, not sm_%d", OLDEST_SM,
                    r->gpu->sm);
    lua_getfield(lua, 1, r->function);
    push_problem(lua, r->form);
    if (r->header)
        set_export(lua, r->header);
    push_gpu(lua, r->gpu);
    lua_pushstring(lua, r->text);
    lua_pushstring(lua, r->layer);
    lua_call(lua, 4, 2);
    if (lua_isnil(lua, -2))
        return FAIL(GSUM_ERROR_INVALID, "config: %s", lua_tostring(lua, -1));
    lua_pop(lua, 1);
    return r->read_answer(lua, r->out);
}

/* The readers below take the value on top of the stack, and raise a Lua error if it is unfit. */

static int64_t pop_integer(lua_State *lua, const char *what, int64_t low, int64_t high)
{
    int is_integer = 0;
    int64_t value = lua_tointegerx(lua, -1, &is_integer);
    if (!is_integer || value < low || value > high)
        luaL_error(lua, "%s is not an integer from %I to %I", what, low, high);
    lua_pop(lua, 1);
    return value;
}

static int64_t get_integer(lua_State *lua, const char *name, int64_t low, int64_t high)
{
    lua_getfield(lua, -1, name);
    return pop_integer(lua, name, low, high);
}

static void pop_string(lua_State *lua, char *out, size_t capacity)
{
    size_t length = 0;
    const char *text = luaL_checklstring(lua, -1, &length);
    if (length >= capacity)
        luaL_error(lua, "'%s' is too long", text);
    memcpy(out, text, length + 1);
    lua_pop(lua, 1);
}

/* Pushes a field that is a list, and gives its length. */
static int push_list(lua_State *lua, const char *name, int longest)
{
    lua_getfield(lua, -1, name);
    lua_len(lua, -1);
    return (int)pop_integer(lua, name, 0, longest);
}

static gsum_status read_config(lua_State *lua, void *out)
{
    config *c = out;
    pop_string(lua, c->text, sizeof c->text);
    return GSUM_OK;
}

static gsum_status read_configs(lua_State *lua, void *out)
{
    config_list *list = out;
    list->count = (size_t)luaL_len(lua, -1);
    list->items = calloc(list->count + 1, sizeof *list->items);
    if (!list->items)
        return FAIL_NO_MEMORY();
    for (size_t i = 0; i < list->count; i++) {
        lua_geti(lua, -1, (lua_Integer)i + 1);
        read_config(lua, &list->items[i]);
    }
    return GSUM_OK;
}

static gsum_status read_layer(lua_State *lua, void *out)
{
    config_layer *layer = out;
    layer->space = get_integer(lua, "space", 0, INT64_MAX);
    lua_getfield(lua, -1, "heading");
    read_config(lua, &layer->heading);
    lua_getfield(lua, -1, "configs");
    return read_configs(lua, &layer->configs);
}

static gsum_status read_blocks(lua_State *lua, void *out)
{
    *(int64_t *)out = pop_integer(lua, "blocks", 1, INT32_MAX);
    return GSUM_OK;
}

static void pop_launch(lua_State *lua, variant_launch *launch)
{
    lua_getfield(lua, -1, "kernel");
    pop_string(lua, launch->kernel, sizeof launch->kernel);
    launch->blocks = (unsigned)get_integer(lua, "blocks", 1, INT32_MAX);
    launch->threads = (unsigned)get_integer(lua, "threads", 1, 1024);
    lua_getfield(lua, -1, "dependent");
    launch->dependent = lua_toboolean(lua, -1);
    lua_getfield(lua, -2, "for_workspace");
    launch->for_workspace = lua_toboolean(lua, -1);
    lua_pop(lua, 3);
}

static gsum_status read_variant(lua_State *lua, void *out)
{
    variant *v = out;
    v->scratch.zeroed = (size_t)get_integer(lua, "zeroed_bytes", 0, VARIANT_MAX_ZEROED);
    v->scratch.plain = (size_t)get_integer(lua, "plain_bytes", 0, INT64_C(1) << 53);

    v->nlaunches = push_list(lua, "launches", VARIANT_MAX_LAUNCHES);
    for (int i = 0; i < v->nlaunches; i++) {
        lua_geti(lua, -1, i + 1);
        pop_launch(lua, &v->launches[i]);
    }
    lua_pop(lua, 1);

    v->nsizes = push_list(lua, "sizes", VARIANT_MAX_SIZES);
    for (int i = 0; i < v->nsizes; i++) {
        lua_geti(lua, -1, i + 1);
        v->sizes[i] = pop_integer(lua, "a size", INT64_MIN, INT64_MAX);
    }
    lua_pop(lua, 1);

    lua_getfield(lua, -1, "source");
    v->source = strdup(luaL_checkstring(lua, -1));
    return v->source ? GSUM_OK : FAIL_NO_MEMORY();
}

static gsum_status read_header(lua_State *lua, void *out)
{
    exported *h = out;
    lua_getfield(lua, -1, "config");
    read_config(lua, &h->config);
    lua_getfield(lua, -1, "source");
    h->source = strdup(luaL_checkstring(lua, -1));
    return h->source ? GSUM_OK : FAIL_NO_MEMORY();
}

gsum_status generate_config(const form *f, const gpu_model *gpu, const char *settings, config *out)
{
    return script_run(ask, &(request){"config", f, gpu, settings, read_config, .out = out});
}

gsum_status generate_configs(const form *f, const gpu_model *gpu, config_set set,
                             const config *centre, config_list *out)
{
    static const char *const functions[] = {[CONFIGS_NEARBY] = "nearby",
                                            [CONFIGS_STARTS] = "starts",
                                            [CONFIGS_NEIGHBOURS] = "neighbours",
                                            [CONFIGS_ALL] = "all"};
    const char *text = set == CONFIGS_NEIGHBOURS || set == CONFIGS_NEARBY ? centre->text : "";
    *out = (config_list){0};
    gsum_status status =
        script_run(ask, &(request){functions[set], f, gpu, text, read_configs, .out = out});
    if (status != GSUM_OK) {
        free(out->items);
        *out = (config_list){0};
    }
    return status;
}

gsum_status generate_layer(const form *f, const gpu_model *gpu, const char *name,
                           const config *centre, config_layer *out)
{
    *out = (config_layer){0};
    gsum_status status =
        script_run(ask, &(request){"layer", f, gpu, centre->text, read_layer, out, .layer = name});
    if (status != GSUM_OK) {
        free(out->configs.items);
        *out = (config_layer){0};
    }
    return status;
}

gsum_status generate_blocks(const form *f, const gpu_model *gpu, const config *c, int64_t *out)
{
    return script_run(ask, &(request){"blocks", f, gpu, c->text, read_blocks, .out = out});
}

gsum_status generate_variant(const form *f, const gpu_model *gpu, const config *c, variant *out)
{
    *out = (variant){0};
    TRY(operation_check_code(&f->operation, f->op, f->type));
    return script_run(ask, &(request){"variant", f, gpu, c->text, read_variant, .out = out});
}

gsum_status generate_header(const form *f, const gpu_model *gpu, const header_request *wanted,
                            exported *out)
{
    *out = (exported){0};
    if (f->operation.exact || f->operation.partial || f->operation.merges)
        return FAIL(GSUM_ERROR_UNSUPPORTED, "a header cannot be exact, partial or a merge");
    TRY(operation_check_code(&f->operation, f->op, f->type));
    return script_run(
        ask, &(request){"header", f, gpu, wanted->settings, read_header, out, .header = wanted});
}

const char *generate_version(void)
{
    return script_digest;
}
