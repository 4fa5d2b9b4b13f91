/* The GPU models that --device, --gpu and --sm stand for. */
#pragma once

#include "tools/gsum-db/entries.h"

typedef struct models {
    gpu_model items[64];
    size_t count;
} models;

/* That of --device; with no option, that of device 0 if there is one. Otherwise the models among
 * the entries, which may be none. A model whose whole name was given comes alone. */
gsum_status models_find(const request *r, const entries *e, models *out);

/* Fails, and says how to name a model, unless there is exactly one. */
gsum_status models_require_one(const models *m);
