#include "runtime/codegen/script.h"

#include "base/error.h"
#include "runtime/codegen/user_families.h"

#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    MEMORY_LIMIT = 256 << 20,
    INSTRUCTIONS_PER_TICK = 1 << 20,
    TICK_LIMIT = 2048,    /* for a task, which may list a million configs */
    USER_TICK_LIMIT = 16, /* for one call of a user's code */
};

/* Lua's references to the standard streams lead here: see rules.mk. */
__attribute__((visibility("hidden"))) FILE *script_no_stdin, *script_no_stdout, *script_no_stderr;

static struct {
    pthread_mutex_t lock;
    lua_State *lua;
    size_t bytes;
    int ticks, last_tick;
    bool started;
} script = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *allocate(void *unused, void *block, size_t old_size, size_t size)
{
    (void)unused;
    size_t others = script.bytes - (block ? old_size : 0);
    if (size == 0) {
        free(block);
        script.bytes = others;
        return NULL;
    }
    void *moved = size > MEMORY_LIMIT - others ? NULL : realloc(block, size);
    if (moved)
        script.bytes = others + size;
    return moved;
}

static void tick(lua_State *lua, lua_Debug *unused)
{
    (void)unused;
    if (script.ticks < script.last_tick) {
        script.ticks++;
        return;
    }
    lua_sethook(lua, tick, LUA_MASKCOUNT, 1); /* so that a pcall in the loop cannot prolong it */
    luaL_where(lua, 0);
    lua_pushliteral(lua, "it ran for too long");
    lua_concat(lua, 2);
    lua_error(lua);
}

/* `Limited` in templates/engine/user_families.lua. */
static int call_limited(lua_State *lua)
{
    const char *file = luaL_checkstring(lua, 1);
    int last_tick = script.last_tick;
    if (script.ticks + USER_TICK_LIMIT < last_tick)
        script.last_tick = script.ticks + USER_TICK_LIMIT;
    int outcome = lua_pcall(lua, lua_gettop(lua) - 2, 1, 0);
    script.last_tick = last_tick;
    if (outcome == LUA_OK)
        return 1;
    lua_sethook(lua, tick, LUA_MASKCOUNT, INSTRUCTIONS_PER_TICK);
    const char *message = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "it failed";
    if (outcome == LUA_ERRMEM)
        lua_pushfstring(lua, "%s: it ran out of memory: the limit is %d MiB", file,
                        MEMORY_LIMIT >> 20);
    else if (!strstr(message, basename(file)))
        lua_pushfstring(lua, "%s: %s", file, message);
    return lua_error(lua);
}

static void open_sandbox(lua_State *lua)
{
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_MATHLIBNAME, luaopen_math}};
    static const char *const removed[] = {"dofile", "loadfile", "print", "warn"};
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        luaL_requiref(lua, libraries[i].name, libraries[i].func, 1);
        lua_pop(lua, 1);
    }
    for (size_t i = 0; i < sizeof removed / sizeof *removed; i++) {
        lua_pushnil(lua);
        lua_setglobal(lua, removed[i]);
    }
}

void script_add_files(lua_State *lua, const script_file *files)
{
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, "files");
    for (; files && files->name; files++) {
        bool is_new = lua_getfield(lua, -1, files->name) == LUA_TNIL;
        lua_pop(lua, 1);
        if (is_new) {
            lua_pushstring(lua, files->text);
            lua_setfield(lua, -2, files->name);
        }
    }
    lua_pop(lua, 1);
}

/* Pushes what main.lua returns. It gets the files, by name, as its argument. */
static void push_main(lua_State *lua, const user_families *families)
{
    if (script.started) {
        lua_getfield(lua, LUA_REGISTRYINDEX, "main");
        return;
    }
    open_sandbox(lua);
    script_add_files(lua, library_scripts);
    lua_getfield(lua, LUA_REGISTRYINDEX, "files");
    size_t size = 0;
    lua_getfield(lua, -1, "main.lua");
    const char *text = lua_tolstring(lua, -1, &size);
    if (luaL_loadbufferx(lua, text, size, "@main.lua", "t") != LUA_OK)
        lua_error(lua);
    lua_replace(lua, -2);
    lua_insert(lua, -2);
    lua_call(lua, 1, 1);
    user_families_install(lua, families, call_limited);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, LUA_REGISTRYINDEX, "main");
    script.started = true;
}

typedef struct job {
    script_task task;
    void *request;
    gsum_status status;
    user_families families; /* held here, since a Lua error would leak them */
} job;

static int run_protected(lua_State *lua)
{
    job *work = lua_touserdata(lua, 1);
    lua_settop(lua, 0);
    push_main(lua, &work->families);
    work->status = work->task(lua, work->request);
    return 0;
}

static gsum_status run_locked(job *work)
{
    if (!script.lua)
        script.lua = lua_newstate(allocate, NULL);
    lua_State *lua = script.lua;
    if (!lua)
        return FAIL_NO_MEMORY();
    if (!script.started)
        user_families_read(&work->families);
    script.ticks = 0;
    script.last_tick = TICK_LIMIT;
    lua_sethook(lua, tick, LUA_MASKCOUNT, INSTRUCTIONS_PER_TICK);
    lua_settop(lua, 0);
    lua_pushcfunction(lua, run_protected);
    lua_pushlightuserdata(lua, work);
    int outcome = lua_pcall(lua, 1, 0, 0);
    user_families_free(&work->families);
    if (outcome == LUA_OK)
        return work->status;
    if (outcome == LUA_ERRMEM)
        return FAIL(GSUM_ERROR_NO_MEMORY, "out of host memory while generating a kernel");
    return FAIL(GSUM_ERROR_COMPILE, "template error: %s",
                lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "no message");
}

gsum_status script_run(script_task task, void *request)
{
    job work = {.task = task, .request = request};
    pthread_mutex_lock(&script.lock);
    gsum_status status = run_locked(&work);
    pthread_mutex_unlock(&script.lock);
    return status;
}
