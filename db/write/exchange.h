/* Tunings as JSON, to share, to merge and to ship. docs/database.md describes the format. */
#pragma once

#include "base/gpu.h"
#include "gsum.h"

#include <stdio.h>

#define DB_EXPORT_FORMAT "gsum tunings"
enum { DB_EXPORT_VERSION = 3, DB_MOST_INNER_LISTS = 4 };

typedef struct db_export_options {
    bool winners_only; /* selectors alone, and winners with their defaults and this many runners-up:
                        */
    int runners_up;
    bool (*wants_gpu)(const gpu_model *gpu, const void *context); /* NULL for every model */
    const void *context;
} db_export_options;

/* Equal contents give equal bytes. `file` NULL means the shipped tunings. A failure writes
 * nothing, and the database is not locked while `out` is written. */
gsum_status db_export(const char *file, const db_export_options *options, FILE *out);

typedef struct db_import_counts {
    int64_t searches, measurements, pins, surveys; /* that were new */
    int64_t pins_refused; /* since the class was pinned to another config */
} db_import_counts;

/* Merges exports into the database: all of them, or nothing. The name "-" is standard input.
 * They are read before the database is locked, and a failure creates no file. */
gsum_status db_import(const char *file, const char *const *exports, size_t count,
                      db_import_counts *counts);
