/* One short transaction on a database. For the files in db/ alone. */
#pragma once

#include "db/statement.h"

typedef enum db_access {
    DB_GLANCE, /* read, and give up soon if it is locked */
    DB_READ,
    DB_WRITE /* creates the file and its folders if need be */
} db_access;

/* Refuses a file that is not gsum's, or is newer. To a reader a missing file is empty, and an older
 * one is upgraded in memory. A writer upgrades the file. NULL is an empty database in memory. */
db_connection db_open(const char *file, db_access access);

/* As db_open, with other steps than gsum's own. Step N takes a file from version N to N + 1. */
db_connection db_open_with(const char *file, db_access access, const db_step *steps, int count);

/* Opens a file to read or, for NULL, the shipped tunings. */
db_connection db_open_source(const char *file, db_access access);

/* Commits, unless something failed. Frees every statement. */
gsum_status db_close(db_connection *c);
