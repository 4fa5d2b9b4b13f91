/* GSUM_TEMPLATES: reads a user's folder of families, for templates/engine/user_families.lua. */
#pragma once

#include <lua.h>
#include <stddef.h>

enum { USER_FAMILIES_MOST = 64 };

typedef struct user_family {
    char *stem; /* the path of its files, without their endings */
    char *rules, *kernel;
} user_family;

typedef struct user_families {
    user_family items[USER_FAMILIES_MOST];
    size_t count;
} user_families;

/* What cannot be read is reported and left out. */
void user_families_read(user_families *out);
void user_families_free(user_families *list);

/* Adds them to the templates. `limited` is as user_families.lua describes it. */
void user_families_install(lua_State *lua, const user_families *list, lua_CFunction limited);

/* A fault in the folder never fails a call that can do without the family. It is logged, unless a
 * tool has set this. */
extern void (*user_families_report)(const char *fault);
