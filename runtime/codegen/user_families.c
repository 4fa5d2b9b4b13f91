#include "runtime/codegen/user_families.h"

#include "base/error.h"
#include "base/paths.h"

#include <dirent.h>
#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_FILE = 1 << 20 };

static const char rules_ending[] = ".lua", template_ending[] = ".cu.in";

static void log_fault(const char *fault)
{
    error_log("GSUM_TEMPLATES: %s", fault);
}

void (*user_families_report)(const char *fault) = log_fault;

static bool ends_with(const char *name, const char *ending)
{
    size_t length = strlen(name);
    return length > strlen(ending) && strcmp(name + length - strlen(ending), ending) == 0;
}

/* Editors and archivers leave hidden files with the same endings. */
static int is_family_file(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return *name != '.' && (ends_with(name, rules_ending) || ends_with(name, template_ending));
}

/* alphasort would follow the locale. */
static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static gsum_status read_text(const path *stem, const char *ending, char **text)
{
    path file;
    size_t size = 0;
    if (!path_format(&file, "%s%s", stem->text, ending))
        return FAIL(GSUM_ERROR_FILE, "the folder's path is too long");
    TRY(path_read_trusted(file.text, LARGEST_FILE, text, &size));
    return strlen(*text) == size ? GSUM_OK
                                 : FAIL(GSUM_ERROR_FILE, "%s is not UTF-8 text", file.text);
}

static void free_family(user_family *family)
{
    free(family->stem);
    free(family->rules);
    free(family->kernel);
}

static gsum_status read_family(const path *stem, user_families *out)
{
    if (out->count == USER_FAMILIES_MOST)
        return FAIL(GSUM_ERROR_FILE, "%s is past the limit of %d families", stem->text,
                    USER_FAMILIES_MOST);
    user_family family = {.stem = strdup(stem->text)};
    gsum_status status =
        family.stem ? read_text(stem, rules_ending, &family.rules) : FAIL_NO_MEMORY();
    if (status == GSUM_OK)
        status = read_text(stem, template_ending, &family.kernel);
    if (status == GSUM_OK)
        out->items[out->count++] = family;
    else
        free_family(&family);
    return status;
}

/* A family is read when its rules are met. A template only has to have some. */
static gsum_status read_entry(const path *folder, const char *name, user_families *out)
{
    bool is_rules = ends_with(name, rules_ending);
    int length = (int)(strlen(name) - strlen(is_rules ? rules_ending : template_ending));
    path stem;
    path rules;
    if (!path_format(&stem, "%s/%.*s", folder->text, length, name) ||
        !path_format(&rules, "%s%s", stem.text, rules_ending))
        return FAIL(GSUM_ERROR_FILE, "the folder's path is too long");
    if (is_rules)
        return read_family(&stem, out);
    return access(rules.text, F_OK) == 0 ? GSUM_OK : FAIL(GSUM_ERROR_FILE, "%s: %m", rules.text);
}

static gsum_status read_folder(const char *root, user_families *out)
{
    path folder;
    if (!path_format(&folder, "%s/families", root))
        return FAIL(GSUM_ERROR_FILE, "the folder's path is too long");
    TRY(path_check_trusted(root));
    TRY(path_check_trusted(folder.text));
    struct dirent **entries = NULL;
    int count = scandir(folder.text, &entries, is_family_file, compare_names);
    if (count < 0)
        return FAIL(GSUM_ERROR_FILE, "%s: %m", folder.text);
    for (int i = 0; i < count; i++) {
        if (read_entry(&folder, entries[i]->d_name, out) != GSUM_OK)
            user_families_report(gsum_last_error());
        free(entries[i]);
    }
    free(entries);
    return count > 0 ? GSUM_OK : FAIL(GSUM_ERROR_FILE, "%s holds no NAME.lua", folder.text);
}

void user_families_read(user_families *out)
{
    const char *root = path_setting("GSUM_TEMPLATES");
    out->count = 0;
    if (root && read_folder(root, out) != GSUM_OK)
        user_families_report(gsum_last_error());
}

void user_families_free(user_families *list)
{
    while (list->count > 0)
        free_family(&list->items[--list->count]);
}

static int report(lua_State *lua)
{
    user_families_report(luaL_checkstring(lua, 1));
    return 0;
}

void user_families_install(lua_State *lua, const user_families *list, lua_CFunction limited)
{
    if (list->count == 0)
        return;
    lua_getglobal(lua, "require");
    lua_pushliteral(lua, "user_families");
    lua_call(lua, 1, 1);
    lua_getfield(lua, -1, "install");
    lua_newtable(lua);
    for (size_t i = 0; i < list->count; i++) {
        const user_family *family = &list->items[i];
        const char *const fields[][2] = {
            {"stem", family->stem}, {"rules", family->rules}, {"template", family->kernel}};
        lua_newtable(lua);
        for (size_t f = 0; f < sizeof fields / sizeof *fields; f++) {
            lua_pushstring(lua, fields[f][1]);
            lua_setfield(lua, -2, fields[f][0]);
        }
        lua_seti(lua, -2, (lua_Integer)i + 1);
    }
    lua_pushcfunction(lua, limited);
    lua_pushcfunction(lua, report);
    lua_call(lua, 3, 0);
    lua_pop(lua, 1);
}
