#include "db/statement.h"

#include "base/error.h"

#include <stdio.h>

bool db_check(db_connection *c, int code)
{
    if (c->status != GSUM_OK)
        return false;
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    int cause = code == SQLITE_CANTOPEN ? sqlite3_system_errno(c->sqlite) : 0;
    if (code == SQLITE_NOMEM)
        c->status = FAIL_NO_MEMORY();
    else
        c->status = FAIL(GSUM_ERROR_FILE, "%s: %s%s%s", c->name, sqlite3_errmsg(c->sqlite),
                         cause ? ": " : "", cause ? strerror(cause) : "");
    return false;
}

void db_run_script(db_connection *c, const char *sql)
{
    if (c->status == GSUM_OK)
        db_check(c, sqlite3_exec(c->sqlite, sql, NULL, NULL, NULL));
}

static sqlite3_stmt *prepare(db_connection *c, const char *sql)
{
    sqlite3_stmt *s = NULL;
    while ((s = sqlite3_next_stmt(c->sqlite, s)))
        if (!sqlite3_stmt_busy(s) && strcmp(sqlite3_sql(s), sql) == 0)
            break;
    if (s) {
        sqlite3_reset(s);
        sqlite3_clear_bindings(s);
    } else {
        db_check(c, sqlite3_prepare_v2(c->sqlite, sql, -1, &s, NULL));
    }
    return s;
}

static int bind_value(sqlite3_stmt *s, int index, const db_value *value)
{
    if (value->type == SQLITE_INTEGER)
        return sqlite3_bind_int64(s, index, value->integer);
    if (value->type == SQLITE_FLOAT)
        return sqlite3_bind_double(s, index, value->real);
    return sqlite3_bind_text(s, index, value->text, -1, SQLITE_STATIC);
}

sqlite3_stmt *db_query(db_connection *c, const char *sql, const db_value *values)
{
    sqlite3_stmt *s = c->status == GSUM_OK ? prepare(c, sql) : NULL;
    for (int i = 0; values && values[i].type && i < sqlite3_bind_parameter_count(s); i++)
        db_check(c, bind_value(s, i + 1, &values[i]));
    return s;
}

bool db_next(db_connection *c, sqlite3_stmt *statement)
{
    if (c->status != GSUM_OK)
        return false;
    int code = sqlite3_step(statement);
    return db_check(c, code) && code == SQLITE_ROW;
}

int64_t db_execute(db_connection *c, const char *sql, const db_value *values)
{
    int64_t result = 0;
    for (sqlite3_stmt *row = db_query(c, sql, values); db_next(c, row);)
        result = sqlite3_column_int64(row, 0);
    return result;
}

const char *db_column_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

gpu_model db_column_gpu(sqlite3_stmt *row, int first)
{
    gpu_model gpu = {.sm = sqlite3_column_int(row, first + 1),
                     .multiprocessors = sqlite3_column_int(row, first + 2),
                     .bus_bits = sqlite3_column_int(row, first + 3),
                     .memory_khz = sqlite3_column_int(row, first + 4),
                     .l2_bytes = sqlite3_column_int(row, first + 5)};
    snprintf(gpu.name, sizeof gpu.name, "%s", db_column_text(row, first));
    return gpu;
}
