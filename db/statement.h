/* Runs SQL on a connection. For the files in db/ alone.
 *
 * A connection keeps its first failure in `status`. After that every call does nothing, and
 * db_close rolls back and returns the failure, so callers need not check each step. */
#pragma once

#include "base/gpu.h"
#include "gsum.h"

#include <sqlite3.h>

typedef struct db_connection {
    sqlite3 *sqlite;
    const char *name; /* for messages */
    gsum_status status;
} db_connection;

/* Takes a file from one version to the next. */
typedef void (*db_step)(db_connection *c);

/* Keeps SQLite's complaint as the failure, if `code` is one. Says whether all is still well. */
bool db_check(db_connection *c, int code);

typedef struct db_value {
    int type; /* SQLITE_INTEGER, SQLITE_FLOAT or SQLITE_TEXT; 0 ends a list */
    int64_t integer;
    double real;
    const char *text; /* NULL is SQL's NULL */
} db_value;

#define DB_INTEGER(value) ((db_value){.type = SQLITE_INTEGER, .integer = (value)})
#define DB_REAL(value) ((db_value){.type = SQLITE_FLOAT, .real = (value)})
#define DB_TEXT(value) ((db_value){.type = SQLITE_TEXT, .text = (value)})
#define DB_VALUES(...) ((const db_value[]){__VA_ARGS__, {0}})

/* Readies a statement with `values`, which may be NULL, as ?1, ?2... Text must outlast its use.
 * Once it has run to its end, the statement is used again for the same SQL. */
sqlite3_stmt *db_query(db_connection *c, const char *sql, const db_value *values);

/* Steps to the next row; false at the end, or after any failure. */
bool db_next(db_connection *c, sqlite3_stmt *statement);

/* Runs a statement to its end. Gives the first column of its last row, or 0 if it has none. */
int64_t db_execute(db_connection *c, const char *sql, const db_value *values);

/* Runs statements that take no values. */
void db_run_script(db_connection *c, const char *sql);

/* Never NULL. */
const char *db_column_text(sqlite3_stmt *row, int column);

/* db_column_gpu reads these, starting at column `first`. */
#define DB_GPU_COLUMNS "g.name, g.sm, g.multiprocessors, g.bus_bits, g.memory_khz, g.l2_bytes"
gpu_model db_column_gpu(sqlite3_stmt *row, int first);
