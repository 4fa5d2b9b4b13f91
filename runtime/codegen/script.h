/* The sandboxed Lua interpreter that runs the embedded templates, and users' families. */
#pragma once

#include "gsum.h"

typedef struct lua_State lua_State;

typedef struct script_file {
    const char *name, *text;
} script_file;

/* The contents of templates/, ended by a NULL name. `embed` writes such tables. */
extern const script_file library_scripts[];

/* Lets a task's Lua load these files too. NULL adds none. */
void script_add_files(lua_State *lua, const script_file *files);

/* Finds the function that templates/engine/main.lua returns at index 1 of the stack. A Lua error
 * may leave it at any point, so what it allocates must be reachable from `request`. */
typedef gsum_status (*script_task)(lua_State *lua, void *request);

/* Runs one task at a time, within limits of memory and instructions. */
gsum_status script_run(script_task task, void *request);
