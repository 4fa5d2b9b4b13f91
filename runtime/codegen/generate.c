#include "runtime/codegen/generate.h"

#include "base/error.h"
#include "runtime/codegen/lua_values.h"
#include "runtime/codegen/script.h"

#include <stdlib.h>

enum { OLDEST_SM = 50 };

static void push_gpu(lua_State *lua, const gpu_model *gpu)
{
    lua_newtable(lua);
    set_integer(lua, "sm", gpu->sm);
    set_integer(lua, "multiprocessors", gpu->multiprocessors);
}

static gsum_status ask(lua_State *lua, void *context)
{
    const generate_request *r = context;
    if (r->gpu->sm < OLDEST_SM)
        return FAIL(GSUM_ERROR_UNSUPPORTED, "gsum needs sm_%d or later, not sm_%d", OLDEST_SM,
                    r->gpu->sm);
    int texts = 0;
    script_add_files(lua, r->files);
    lua_pushvalue(lua, 1);
    lua_pushstring(lua, r->module);
    lua_pushstring(lua, r->function);
    push_problem(lua, r->form);
    push_gpu(lua, r->gpu);
    for (; texts < GENERATE_TEXTS && r->texts[texts]; texts++)
        lua_pushstring(lua, r->texts[texts]);
    lua_call(lua, 4 + texts, 2);
    if (lua_isnil(lua, -2))
        return FAIL(GSUM_ERROR_INVALID, "config: %s", lua_tostring(lua, -1));
    lua_pop(lua, 1);
    return r->read_answer(lua, r->out);
}

static gsum_status read_config(lua_State *lua, void *out)
{
    config *c = out;
    pop_string(lua, c->text, sizeof c->text);
    return GSUM_OK;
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

gsum_status generate_ask(const generate_request *r)
{
    return script_run(ask, (void *)r);
}

gsum_status generate_config(const form *f, const gpu_model *gpu, const char *settings, config *out)
{
    return generate_ask(
        &(generate_request){NULL, "space", "spell", f, gpu, {settings}, read_config, out});
}

gsum_status generate_blocks(const form *f, const gpu_model *gpu, const config *c, int64_t *out)
{
    return generate_ask(
        &(generate_request){NULL, "variant", "blocks", f, gpu, {c->text}, read_blocks, out});
}

gsum_status generate_variant(const form *f, const gpu_model *gpu, const config *c, variant *out)
{
    *out = (variant){0};
    TRY(operation_check_code(&f->operation, f->op, f->type));
    return generate_ask(
        &(generate_request){NULL, "variant", "build", f, gpu, {c->text}, read_variant, out});
}
