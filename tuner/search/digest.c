#include "tuner/search/digest.h"

#include "runtime/codegen/lua_values.h"
#include "tuner/search/configs.h"

#include <stdio.h>

static char digests[4096];

static gsum_status ask(lua_State *lua, void *unused)
{
    (void)unused;
    script_add_files(lua, search_scripts);
    if (luaL_dostring(lua, "return require('digest').of_families()"))
        lua_error(lua);
    pop_string(lua, digests, sizeof digests);
    return GSUM_OK;
}

const char *digest_of_families(void)
{
    if (!*digests)
        script_run(ask, NULL);
    return digests;
}

bool digest_is_current(const char *stored, const char *winner)
{
    char family[40], entry[64];
    const char *at = digest_of_families();
    if (sscanf(winner, "family=%39[^,]", family) != 1)
        return false;
    for (int length = 0; sscanf(at, "%63[^,]%n", entry, &length) == 1;
         at += length + (at[length] == ','))
        if (strcspn(entry, "=") == strlen(family) && strncmp(entry, family, strlen(family)) == 0)
            return strstr(stored, entry) != NULL;
    return false;
}

bool digest_is_current_for_all(const char *stored, const char *configs)
{
    if (!*configs)
        return strcmp(stored, digest_of_families()) == 0;
    for (const char *line = configs; line; line = strchr(line + 1, '\n'))
        if (!digest_is_current(stored, line + (*line == '\n')))
            return false;
    return true;
}
