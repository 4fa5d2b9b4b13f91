#include "tuner/search/configs.h"

#include "base/error.h"
#include "runtime/codegen/lua_values.h"

#include <stdlib.h>

gsum_status configs_read(lua_State *lua, void *list)
{
    size_t count = (size_t)luaL_len(lua, -1);
    config *items = lua_newuserdatauv(lua, (count + 1) * sizeof *items, 0); /* which cannot leak */
    for (size_t i = 0; i < count; i++) {
        lua_geti(lua, -2, (lua_Integer)i + 1);
        pop_string(lua, items[i].text, sizeof items->text);
    }
    config *copy = calloc(count + 1, sizeof *copy);
    if (!copy)
        return FAIL_NO_MEMORY();
    *(config_list *)list = (config_list){memcpy(copy, items, count * sizeof *copy), count};
    return GSUM_OK;
}

static gsum_status read_layer(lua_State *lua, void *out)
{
    config_layer *layer = out;
    layer->space = get_integer(lua, "space", 0, INT64_MAX);
    get_string(lua, "heading", layer->heading.text, sizeof layer->heading.text);
    lua_getfield(lua, -1, "configs");
    return configs_read(lua, &layer->configs);
}

/* Calls a function with some configs as one text, a line each. NULL is an empty line. */
static gsum_status ask_about(generate_request request, const config *const *configs, size_t count)
{
    char *lines = malloc(count * sizeof(config) + 1), *end = lines;
    if (!lines)
        return FAIL_NO_MEMORY();
    *end = '\0';
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, configs[i] ? configs[i]->text : ""), "\n");
    request.texts[0] = lines;
    gsum_status status = generate_ask(&request);
    free(lines);
    return status;
}

static gsum_status ask_about_offer(const char *module, const char *function, const form *f,
                                   const gpu_model *gpu, config_list *out)
{
    const config *offered[SELECTOR_MOST_CHOICES];
    const tunings *t = NULL;
    offer o;
    *out = (config_list){0};
    TRY(tunings_get(gpu->sm, &t));
    select_offer(t, f, gpu, &o);
    for (size_t i = 0; i < o.nchoices; i++)
        offered[i] = &o.choices[i]->config;
    gsum_status status = ask_about(
        (generate_request){search_scripts, module, function, f, gpu, {0}, configs_read, out},
        offered, o.nchoices);
    tunings_release(t);
    return status;
}

gsum_status configs_starts(const form *f, const gpu_model *gpu, config_list *out)
{
    return ask_about_offer("candidates", "starts", f, gpu, out);
}

gsum_status configs_offered(const form *f, const gpu_model *gpu, config_list *out)
{
    return ask_about_offer("pool", "adapted", f, gpu, out);
}

gsum_status configs_candidates(const form *f, const gpu_model *gpu, config_list *out)
{
    *out = (config_list){0};
    return generate_ask(
        &(generate_request){search_scripts, "pool", "candidates", f, gpu, {0}, configs_read, out});
}

gsum_status configs_adapted(const form *f, const gpu_model *gpu, const config *const *configs,
                            size_t count, config_list *out)
{
    *out = (config_list){0};
    return ask_about(
        (generate_request){search_scripts, "pool", "adapted", f, gpu, {0}, configs_read, out},
        configs, count);
}

static gsum_status read_launches(lua_State *lua, void *out)
{
    config_launch *each = out;
    for (lua_Integer i = 1, count = luaL_len(lua, -1); i <= count; i++, each++) {
        *each = (config_launch){0};
        if (lua_geti(lua, -1, i) == LUA_TTABLE) {
#define FIELD(name) .name = (double)get_integer(lua, #name, 1, INT64_MAX)
            *each = (config_launch){FIELD(tiles),  FIELD(steps),   FIELD(slots), FIELD(blocks),
                                    FIELD(splits), FIELD(threads), FIELD(loads), FIELD(load_bytes)};
        }
        lua_pop(lua, 1);
    }
    return GSUM_OK;
}

gsum_status configs_launches(const form *f, const gpu_model *gpu, const config *const *configs,
                             size_t count, config_launch *out)
{
    return ask_about(
        (generate_request){search_scripts, "pool", "launches", f, gpu, {0}, read_launches, out},
        configs, count);
}

gsum_status configs_nearby(const form *f, const gpu_model *gpu, const config *centre,
                           config_list *out)
{
    *out = (config_list){0};
    return generate_ask(&(generate_request){
        search_scripts, "candidates", "nearby", f, gpu, {centre->text}, configs_read, out});
}

gsum_status configs_layer(const form *f, const gpu_model *gpu, const char *name,
                          const config *centre, config_layer *out)
{
    *out = (config_layer){0};
    return generate_ask(&(generate_request){
        search_scripts, "sweep", "layer", f, gpu, {centre->text, name}, read_layer, out});
}
