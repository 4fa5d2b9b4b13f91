/* Any text, taken as a template, expands or gives an error; plain text comes out unchanged. Taken
 * as a user's code, it reaches the kernel as it is, and is never run as a template. */
#include "runtime/codegen/generate.h"
#include "runtime/codegen/script.h"
#include "tests/fuzz/fuzz.h"

#include <lauxlib.h>
#include <string.h>

enum { MOST_LINES = 20000 };

/* Lua is not instrumented, so a hook tells libFuzzer which of the expander's lines ran. */
__attribute__((used, section("__libfuzzer_extra_counters"))) static uint8_t lines_run[1024];
static int lines_left;

static void count_line(lua_State *lua, lua_Debug *place)
{
    lua_getinfo(lua, "S", place);
    if (strcmp(place->source, "@expand.lua") == 0)
        lines_run[(unsigned)place->currentline % sizeof lines_run]++;
    if (--lines_left < 0)
        luaL_error(lua, "the template loops");
}

static gsum_status expand(lua_State *lua, void *text)
{
    /* The expander is loaded anew, since it remembers each template. */
    static const char script[] = "local files, text = require('files'), ... .. '\\n'\n"
                                 "files['fuzz.cu.in'] = text\n"
                                 "local expand = load(files['expand.lua'], '@expand.lua')()\n"
                                 "local sound, got = pcall(expand, 'fuzz', { n = 3, s = '${n}' })\n"
                                 "local plain = not text:find('@') and not text:find('%${')\n"
                                 "return not plain or (sound and got == text)";
    REQUIRE(luaL_loadstring(lua, script) == LUA_OK);
    lua_pushstring(lua, text);
    lines_left = MOST_LINES;
    lua_sethook(lua, count_line, LUA_MASKLINE, 0);
    if (lua_pcall(lua, 1, 1, 0) == LUA_OK)
        REQUIRE(lua_toboolean(lua, -1));
    else
        REQUIRE(lines_left < 0);
    return GSUM_OK;
}

static void check_as_code(const char *text)
{
    gsum_problem problem = {.type = GSUM_F32, .ndim = 1, .shape = {9}, .map = "x", .code = text};
    form f;
    config chosen;
    variant v;
    if (form_from_problem(&f, &problem) != GSUM_OK)
        return;
    REQUIRE(generate_config(&f, FUZZ_GPU, "", &chosen) == GSUM_OK);
    REQUIRE(generate_variant(&f, FUZZ_GPU, &chosen, &v) == GSUM_OK);
    char *lines = strdup(text);
    const char *place = v.source;
    for (char *rest = lines; rest;)
        REQUIRE((place = strstr(place, strsep(&rest, "\r\n"))));
    free(lines);
    free(v.source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    REQUIRE(script_run(expand, text) == GSUM_OK);
    check_as_code(text);
    free(text);
    return 0;
}
