/* Chooses a problem's config from the stored tunings, going down the ladder of gsum_rung. */
#pragma once

#include "db/db.h"
#include "runtime/codegen/generate.h"

typedef struct selection {
    config config;
    gsum_rung rung;
    double retry_at; /* by clock_seconds, when a database that was passed over is due; or 0 */

    /* The row that gave the config, unless the rung is GSUM_RUNG_DEFAULT. */
    db_source source;
    gpu_model gpu;
    char class_name[128];

    char reason[1024]; /* last, so that a copy can stop where it ends */
} selection;

/* `reason` also names any database that could not be read. Needs no GPU. */
gsum_status select_config(const form *f, const gpu_model *gpu, selection *out);

/* The same, with a `choice` that is zero but for `builds`. It depends on the form's sizes only
 * through its class, and through the ranges in the choice's recipe. */
gsum_status select_choice(const form *f, const gpu_model *gpu, config_choice *choice,
                          selection *out);

/* "pinned", "tuned", "nearest", "same-sm" or "default". */
const char *select_rung_name(gsum_rung rung);
