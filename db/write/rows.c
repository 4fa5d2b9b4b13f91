#include "db/write/rows.h"

int64_t db_store_gpu(db_connection *c, const gpu_model *gpu)
{
    return db_execute(c,
                      "INSERT INTO gpus (name, sm, multiprocessors, bus_bits, memory_khz, l2_bytes)"
                      " VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                      " SET memory_khz = excluded.memory_khz, l2_bytes = excluded.l2_bytes"
                      " RETURNING id",
                      DB_VALUES(DB_TEXT(gpu->name), DB_INTEGER(gpu->sm),
                                DB_INTEGER(gpu->multiprocessors), DB_INTEGER(gpu->bus_bits),
                                DB_INTEGER(gpu->memory_khz), DB_INTEGER(gpu->l2_bytes)));
}

int64_t db_store_run(db_connection *c, const db_run *run)
{
    int64_t gpu = db_store_gpu(c, &run->gpu);
    db_execute(c,
               "INSERT INTO runs (id, gpu, time, driver, nvrtc, templates, effort, ceiling_gbs)"
               " VALUES (?, ?, strftime(" DB_TIME_FORMAT "), ?, ?, ?, ?, nullif(round(?, 3), 0))"
               " ON CONFLICT DO UPDATE"
               " SET ceiling_gbs = coalesce(ceiling_gbs, excluded.ceiling_gbs)",
               DB_VALUES(DB_INTEGER(run->id), DB_INTEGER(gpu), DB_INTEGER(run->driver_version),
                         DB_INTEGER(run->nvrtc_version), DB_TEXT(run->template_version),
                         DB_TEXT(run->effort), DB_REAL(run->ceiling_gbs)));
    return gpu;
}

db_run db_column_run(sqlite3_stmt *row, int first)
{
    return (db_run){.id = sqlite3_column_int64(row, first),
                    .driver_version = sqlite3_column_int(row, first + 1),
                    .nvrtc_version = sqlite3_column_int(row, first + 2),
                    .template_version = db_column_text(row, first + 3),
                    .effort = db_column_text(row, first + 4),
                    .ceiling_gbs = sqlite3_column_double(row, first + 5),
                    .gpu = db_column_gpu(row, first + 6)};
}
