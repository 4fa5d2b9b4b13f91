#include "db/schema.h"

#include "db/embed.h"

#include <strings.h>

EMBED_FILE(schema_1, "db/schema.sql");
EMBED_FILE(schema_2, "db/schema-2.sql");
EMBED_FILE(schema_3, "db/schema-3.sql");
EMBED_FILE(configs_2, "db/configs-2.sql");

static bool is_named(const char *setting, const char *name)
{
    setting += strspn(setting, " ");
    return strncasecmp(setting, name, strlen(name)) == 0 && strcspn(setting, " =") == strlen(name);
}

static void config_2(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    const char *next = (const char *)sqlite3_value_text(arguments[0]);
    if (!next)
        return;
    sqlite3_str *kept = sqlite3_str_new(NULL);
    for (size_t length; *next; next += length + (next[length] == ',')) {
        length = strcspn(next, ",");
        if (!is_named(next, "prefetch") && !is_named(next, "release"))
            sqlite3_str_appendf(kept, "%s%.*s", sqlite3_str_length(kept) ? "," : "", (int)length,
                                next);
    }
    if (sqlite3_str_length(kept) == 0)
        sqlite3_str_appendall(kept, ","); /* no settings, in a text that may not be empty */
    char *text = sqlite3_str_finish(kept);
    if (text)
        sqlite3_result_text(call, text, -1, sqlite3_free);
    else
        sqlite3_result_error_nomem(call);
}

void schema_add_functions(db_connection *c)
{
    if (c->status == GSUM_OK)
        db_check(c, sqlite3_create_function(c->sqlite, "config_2", 1,
                                            SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL, config_2,
                                            NULL, NULL));
}

void schema_upgrade_configs(db_connection *c)
{
    db_run_script(c, configs_2);
}

static void to_version_1(db_connection *c)
{
    db_run_script(c, schema_1);
}

static void to_version_2(db_connection *c)
{
    db_run_script(c, schema_2);
    schema_upgrade_configs(c);
}

static void to_version_3(db_connection *c)
{
    db_run_script(c, schema_3);
}

const db_step schema_steps[SCHEMA_VERSION] = {to_version_1, to_version_2, to_version_3};
