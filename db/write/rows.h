/* What the tools' queries share. */
#pragma once

#include "db/connection.h"
#include "db/write/record.h"

#define DB_TIME_FORMAT "'%Y-%m-%dT%H:%M:%fZ'"

/* Orders the measurements `m` of a search: the timed ones first, from the fastest. */
#define DB_BEST_FIRST "m.outcome <> 'timed', m.between_us, m.stream_us * m.alone_us, m.config"

/* Adds the model if it is new, and gives its id. */
int64_t db_store_gpu(db_connection *c, const gpu_model *gpu);

/* Gives the model's id. Every write calls this, as the run's row may have been pruned meanwhile. */
int64_t db_store_run(db_connection *c, const db_run *run);

/* db_column_run reads these of a run `r` on a model `g`, starting at column `first`. */
#define DB_RUN_COLUMNS                                                                             \
    "r.id, r.driver, r.nvrtc, r.templates, r.effort, r.ceiling_gbs, " DB_GPU_COLUMNS
db_run db_column_run(sqlite3_stmt *row, int first);

/* Dates a row after all the `time`s that the query selects, so that it wins whatever the clocks
 * say. */
#define DB_LATEST_TIME                                                                             \
    "max(strftime(" DB_TIME_FORMAT "), coalesce(strftime(" DB_TIME_FORMAT                          \
    ", max(time), '+0.002 seconds'), ''))"
