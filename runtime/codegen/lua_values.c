#include "runtime/codegen/lua_values.h"

#include "base/error.h"
#include "runtime/problem/catalog.h"
#include "runtime/problem/state.h"

#include <string.h>

void set_integer(lua_State *lua, const char *name, int64_t value)
{
    lua_pushinteger(lua, value);
    lua_setfield(lua, -2, name);
}

void set_string(lua_State *lua, const char *name, const char *value)
{
    lua_pushstring(lua, value);
    lua_setfield(lua, -2, name);
}

void set_flag(lua_State *lua, const char *name, bool value)
{
    lua_pushboolean(lua, value);
    lua_setfield(lua, -2, name);
}

/* Pushes nil for GSUM_TYPE_DEFAULT. */
static void push_type(lua_State *lua, gsum_type type)
{
    static const char *const categories[] = {
        [CATEGORY_BOOL] = "bool",         [CATEGORY_SIGNED] = "signed",
        [CATEGORY_UNSIGNED] = "unsigned", [CATEGORY_FLOAT] = "float",
        [CATEGORY_COMPLEX] = "complex",   [CATEGORY_NONE] = "none",
        [CATEGORY_STRUCT] = "struct"};
    const type_facts *facts = catalog_type(type);
    if (!facts) {
        lua_pushnil(lua);
        return;
    }
    lua_newtable(lua);
    set_string(lua, "name", facts->name);
    set_integer(lua, "bytes", facts->bytes);
    set_string(lua, "category", categories[facts->category]);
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

/* Also says where in the form the size is, so that templates/engine/trace.lua can follow it. */
static void set_size(lua_State *lua, const char *name, const form *f, const int64_t *size)
{
    set_integer(lua, name, *size);
    luaL_getsubtable(lua, -1, "places");
    set_integer(lua, name, (const char *)size - (const char *)f);
    lua_pop(lua, 1);
}

static void set_axes(lua_State *lua, const char *name, const form *f, const form_axis *axes,
                     int count)
{
    lua_newtable(lua);
    for (int i = 0; i < count; i++) {
        lua_newtable(lua);
        set_size(lua, "extent", f, &axes[i].extent);
        for (operand_role role = 0; role < STRIDED_ROLES; role++)
            set_size(lua, roles[role].name, f, &axes[i].strides[role]);
        lua_seti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, name);
}

static void set_operator(lua_State *lua, const operation *does, gsum_op op)
{
    set_type(lua, "result", does->result_type);
    set_flag(lua, "exact", does->exact);
    set_flag(lua, "needs_elements", catalog_op_has(op, OP_NONEMPTY));
    set_integer(lua, "state_bytes", state_bytes(op, does));
    set_integer(lua, "state_tag", (int64_t)state_tag(op, does));
    set_string(lua, "op", catalog_op(op)->name);
    set_string(lua, "template", catalog_op(op)->template_name);
}

static void set_operation(lua_State *lua, const operation *does, gsum_op op)
{
    set_operator(lua, does, op);
    lua_newtable(lua);
    for (int i = 0; i < operation_members(does, op); i++) {
        gsum_op member = operation_member(does, op, i);
        operation alone = operation_of_member(does, member);
        lua_newtable(lua);
        set_operator(lua, &alone, member);
        set_flag(lua, "is_real", catalog_op_has(member, OP_REAL));
        lua_seti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "members");
    set_integer(lua, "op_number", op);
    set_type(lua, "value", does->value_type);
    set_type(lua, "second", does->second_type);
    set_types(lua, "parameters", does->parameter_types, does->nparameters);
    set_string(lua, "map", does->map);
    set_string(lua, "code", does->code);
    set_flag(lua, "converts",
             does->value_type_given || operation_mixes_types(does, op) ||
                 catalog_read_as(does->input_type) != does->input_type);
    set_flag(lua, "complex_total", does->complex_total);
    set_flag(lua, "indexed", does->indexed);
    set_flag(lua, "has_mask", does->has_mask);
    set_flag(lua, "skipnan", does->skipnan);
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

static void set_operands(lua_State *lua, const form *f)
{
    lua_newtable(lua);
    for (operand_role role = 0; role < STRIDED_ROLES; role++)
        set_size(lua, roles[role].name, f, &f->operands[role].start);
    lua_setfield(lua, -2, "starts");
    lua_newtable(lua);
    for (int role = 0, count = 0; role < ROLES; role++) {
        if (!f->operands[role].type)
            continue;
        lua_newtable(lua);
        set_string(lua, "name", roles[role].name);
        set_string(lua, "lies_as", roles[roles[role].lies_as].name);
        set_type(lua, "type", f->operands[role].type);
        set_flag(lua, "is_written", f->operands[role].is_written);
        set_flag(lua, "is_list", f->operands[role].is_list);
        set_flag(lua, "is_optional", f->operands[role].is_optional);
        lua_seti(lua, -2, ++count);
    }
    lua_setfield(lua, -2, "operands");
}

static void set_segments(lua_State *lua, const form *f)
{
    const gsum_segments *s = &f->segments;
    lua_newtable(lua);
    set_flag(lua, "has_ends", s->has_ends);
    set_flag(lua, "is_gathered", s->index_type || s->key_type);
    set_flag(lua, "gathers_all", s->gathers_all || s->key_type);
    set_flag(lua, "is_keyed", s->key_type);
    set_flag(lua, "is_made", !form_reduces_segments(f));
    set_size(lua, "key_stride", f, &s->key_stride);
    set_size(lua, "count", f, &s->count);
    set_size(lua, "offset_stride", f, &s->offset_stride);
    set_size(lua, "index_stride", f, &s->index_stride);
    set_size(lua, "sources", f, &f->sources);
    set_size(lua, "result_stride", f, &f->kept[form_kept_in_inputs(f)].strides[ROLE_RESULT]);
    lua_setfield(lua, -2, "segments");
}

void push_problem(lua_State *lua, const form *f)
{
    static const char *const kinds[] = {
        [KIND_DENSE] = "dense", [KIND_SEGMENTS] = "segments", [KIND_KEYS] = "keys",
        [KIND_RUNS] = "runs",   [KIND_GROUPING] = "grouping", [KIND_LIST] = "list"};
    lua_newtable(lua);
    set_string(lua, "kind", kinds[f->kind]);
    set_type(lua, "input", f->type);
    set_operation(lua, &f->operation, f->op);
    set_string(lua, "layout", form_layout_name(f->layout));
    set_size(lua, "count", f, &f->count);
    set_size(lua, "results", f, &f->results);
    set_size(lua, "span", f, &f->operands[ROLE_X].length);
    set_operands(lua, f);
    set_axes(lua, "kept", f, f->kept, form_kept_in_inputs(f));
    set_axes(lua, "reduced", f, f->reduced, f->nreduced);
    set_flag(lua, "each", f->list == GSUM_LIST_EACH);
    if (form_has_segments(f))
        set_segments(lua, f);
}

int64_t pop_integer(lua_State *lua, const char *what, int64_t low, int64_t high)
{
    int is_integer = 0;
    int64_t value = lua_tointegerx(lua, -1, &is_integer);
    if (!is_integer || value < low || value > high)
        luaL_error(lua, "%s is not an integer from %I to %I", what, low, high);
    lua_pop(lua, 1);
    return value;
}

int64_t get_integer(lua_State *lua, const char *name, int64_t low, int64_t high)
{
    lua_getfield(lua, -1, name);
    return pop_integer(lua, name, low, high);
}

void pop_string(lua_State *lua, char *out, size_t capacity)
{
    size_t length = 0;
    const char *text = luaL_checklstring(lua, -1, &length);
    if (length >= capacity)
        luaL_error(lua, "'%s' is too long", text);
    memcpy(out, text, length + 1);
    lua_pop(lua, 1);
}

int push_list(lua_State *lua, const char *name, int longest)
{
    lua_getfield(lua, -1, name);
    lua_len(lua, -1);
    return (int)pop_integer(lua, name, 0, longest);
}

bool get_flag(lua_State *lua, const char *name)
{
    lua_getfield(lua, -1, name);
    bool value = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return value;
}

void get_string(lua_State *lua, const char *name, char *out, size_t capacity)
{
    lua_getfield(lua, -1, name);
    pop_string(lua, out, capacity);
}

gsum_status get_copy(lua_State *lua, const char *name, char **out)
{
    lua_getfield(lua, -1, name);
    *out = strdup(luaL_checkstring(lua, -1));
    lua_pop(lua, 1);
    return *out ? GSUM_OK : FAIL_NO_MEMORY();
}
