/* Stands between the library and the heap, to count its blocks and to refuse a chosen request.
 * The linker sends the calls here: see rules.mk. */
#pragma once

#include <stdbool.h>

/* Lua is known by its use of realloc. A new thread counts as one of gsum's requests. */
typedef enum heap_user { HEAP_GSUM, HEAP_LUA, HEAP_SQLITE } heap_user;

/* Call it before SQLite is first used. */
void heap_watch_sqlite(void);

/* Refuses this user's nth request from now, and if `lasting`, every later one of any user.
 * With 0 it refuses none. */
void heap_refuse(heap_user user, long nth, bool lasting);

/* How many have been refused so far. */
long heap_refusals(void);

/* The blocks that gsum and SQLite hold. Lua's are its collector's business. */
long heap_blocks(void);
