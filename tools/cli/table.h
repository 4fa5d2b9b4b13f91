/* A table that prints aligned for a terminal, as JSON or as CSV. */
#pragma once

#include "gsum.h"

#include <stdbool.h>
#include <stdio.h>

typedef enum table_format { TABLE_ALIGNED, TABLE_JSON, TABLE_CSV } table_format;

typedef struct table_column {
    const char *key;     /* in JSON and CSV; NULL leaves the column out there */
    const char *heading; /* in a terminal; NULL leaves the column out there */
    int decimals;        /* of its numbers, in a terminal */
    const char *unit;    /* follows its numbers in a terminal; may be NULL */
} table_column;

/* Start it as `table t = {.columns = columns, .ncolumns = n}`. */
typedef struct table {
    const table_column *columns;
    size_t ncolumns;

    struct table_cell *cells;
    size_t count, capacity;
    bool out_of_memory;
} table;

/* Each adds the next cell, row by row. Text is copied. NULL text, or a number that is not finite,
 * is a missing value. Running out of memory is reported by table_print. */
void table_text(table *t, const char *text);
void table_number(table *t, double number);
void table_flag(table *t, bool flag);

/* JSON is an array with an object for each row. */
gsum_status table_print(const table *t, table_format format, FILE *out);

/* Frees the rows. The table can be filled again. */
void table_clear(table *t);
