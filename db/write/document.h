/* The text of a JSON file. SQLite parses it; this reads it and finds the lines of its mistakes. */
#pragma once

#include "db/connection.h"

typedef struct document {
    const char *name; /* for messages */
    char *text;       /* the caller frees it, even after a failure */
} document;

/* Reads a file, or standard input for "-", in UTF-8 or (with a byte-order mark) UTF-16. Comments
 * and trailing commas are blanked out. Fails `c` unless what is left is valid JSON. */
document document_read(db_connection *c, const char *file);

/* The line on which the object at a JSON path, such as "$.gpus[0]", begins. */
int document_line_of(db_connection *c, const document *d, const char *json_path);
