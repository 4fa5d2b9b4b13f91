/* What the tools' queries share. */
#pragma once

#include "db/connection.h"

#define DB_TIME_FORMAT "'%Y-%m-%dT%H:%M:%fZ'"

/* Orders the measurements `m` of a search: the timed ones first, from the fastest. */
#define DB_BEST_FIRST "m.outcome <> 'timed', m.between_us, m.stream_us * m.alone_us, m.config"

/* Adds the model if it is new, and gives its id. */
int64_t db_store_gpu(db_connection *c, const gpu_model *gpu);
