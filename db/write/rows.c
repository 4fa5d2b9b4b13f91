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
