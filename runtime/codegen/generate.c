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

/* Pushes templates/engine/main.lua's function, and its first five arguments. */
static gsum_status push_call(lua_State *lua, const generate_request *r, bool traced)
{
    if (r->gpu->sm < OLDEST_SM)
        return FAIL(GSUM_ERROR_UNSUPPORTED, "gsum needs sm_%d or later, not sm_%d", OLDEST_SM,
                    r->gpu->sm);
    script_add_files(lua, r->files);
    lua_pushvalue(lua, 1);
    lua_pushboolean(lua, traced);
    lua_pushstring(lua, r->module);
    lua_pushstring(lua, r->function);
    push_problem(lua, r->form);
    push_gpu(lua, r->gpu);
    return GSUM_OK;
}

static gsum_status ask(lua_State *lua, const generate_request *r)
{
    TRY(push_call(lua, r, false));
    for (int i = 0; i < GENERATE_TEXTS; i++)
        lua_pushstring(lua, r->texts[i]);
    lua_call(lua, 5 + GENERATE_TEXTS, 2);
    if (lua_isnil(lua, -2))
        return FAIL(GSUM_ERROR_INVALID, "config: %s", lua_tostring(lua, -1));
    lua_pop(lua, 1);
    return GSUM_OK;
}

static gsum_status ask_and_read(lua_State *lua, void *request)
{
    const generate_request *r = request;
    TRY(ask(lua, r));
    return r->read_answer(lua, r->out);
}

gsum_status generate_ask(const generate_request *r)
{
    return script_run(ask_and_read, (void *)r);
}

static gsum_status read_config(lua_State *lua, void *out)
{
    config *c = out;
    pop_string(lua, c->text, sizeof c->text);
    return GSUM_OK;
}

gsum_status generate_config(const form *f, const gpu_model *gpu, const char *settings, config *out)
{
    return generate_ask(
        &(generate_request){NULL, "space", "spell", f, gpu, {settings}, read_config, out});
}

/* `Candidates` in templates/engine/choose.lua. */
static int push_candidate(lua_State *lua)
{
    const config_choice *choice = lua_touserdata(lua, lua_upvalueindex(1));
    size_t index = (size_t)luaL_checkinteger(lua, 1);
    if (index >= choice->count)
        return 0;
    lua_pushstring(lua, choice->candidates[index].config);
    lua_pushboolean(lua, choice->candidates[index].adapts);
    return 2;
}

static gsum_status choose(lua_State *lua, void *request)
{
    const generate_request *r = request;
    config_choice *choice = r->out;
    TRY(push_call(lua, r, choice->builds));
    lua_pushlightuserdata(lua, choice);
    lua_pushcclosure(lua, push_candidate, 1);
    lua_pushboolean(lua, choice->builds);
    lua_call(lua, 7, 1);
    choice->index = (size_t)get_integer(lua, "index", 0, (int64_t)choice->count);
    get_string(lua, "config", choice->config.text, sizeof choice->config.text);
    lua_getfield(lua, -1, "refusals");
    for (size_t i = 0; i < choice->index; i++) {
        lua_geti(lua, -1, (lua_Integer)i);
        snprintf(choice->candidates[i].refusal, sizeof choice->candidates->refusal, "%s",
                 luaL_optstring(lua, -1, ""));
        lua_pop(lua, 1);
    }
    lua_getfield(lua, -2, "recipe");
    return choice->builds ? recipe_read(lua, r->form, &choice->variant, &choice->recipe) : GSUM_OK;
}

gsum_status generate_choice(const form *f, const gpu_model *gpu, config_choice *choice)
{
    if (choice->builds)
        TRY(operation_check_code(&f->operation, f->op, f->type));
    return script_run(choose, &(generate_request){NULL, "choose", "first", f, gpu, .out = choice});
}

static gsum_status read_variant(lua_State *lua, void *request)
{
    const generate_request *r = request;
    config_choice *made = r->out;
    TRY(ask(lua, r));
    return recipe_read(lua, r->form, &made->variant, &made->recipe);
}

gsum_status generate_variant(const form *f, const gpu_model *gpu, const config *c, variant *out)
{
    config_choice made = {0};
    *out = made.variant;
    TRY(operation_check_code(&f->operation, f->op, f->type));
    gsum_status status =
        script_run(read_variant,
                   &(generate_request){NULL, "choose", "named", f, gpu, {c->text}, .out = &made});
    free(made.recipe);
    *out = made.variant;
    return status;
}
