/* Hands values to Lua, and takes its answers. Each works on the top of the stack, and the readers
 * raise a Lua error for a value that is unfit. */
#pragma once

#include "runtime/problem/form.h"

#include <lauxlib.h>

/* Pushes the fields of templates/engine/problem.lua's Problem that come from a form. */
void push_problem(lua_State *lua, const form *f);

void set_integer(lua_State *lua, const char *name, int64_t value);
void set_string(lua_State *lua, const char *name, const char *value);
void set_flag(lua_State *lua, const char *name, bool value);

int64_t pop_integer(lua_State *lua, const char *what, int64_t low, int64_t high);
void pop_string(lua_State *lua, char *out, size_t capacity);

/* These read a field of a table. */
int64_t get_integer(lua_State *lua, const char *name, int64_t low, int64_t high);
bool get_flag(lua_State *lua, const char *name);
void get_string(lua_State *lua, const char *name, char *out, size_t capacity);
gsum_status get_copy(lua_State *lua, const char *name, char **out); /* the caller frees it */

/* Pushes a field that is a list, and gives its length. */
int push_list(lua_State *lua, const char *name, int longest);
