/* Chooses a problem's config from the stored tunings, going down the ladder of gsum_rung. */
#pragma once

#include "runtime/select/tunings.h"

typedef struct selection {
    config config;
    gsum_rung rung;
    double retry_at; /* by clock_seconds, when a database that was passed over is due; or 0 */

    /* The row that gave the config, unless the rung is GSUM_RUNG_DEFAULT. */
    db_source source;
    gpu_model gpu;
    char class_name[128]; /* for a pin or a winner */

    char reason[1024]; /* last, so that a copy can stop where it ends */
} selection;

/* `reason` also names any database that could not be read. Needs no GPU. */
gsum_status select_config(const form *f, const gpu_model *gpu, selection *out);

/* What the tunings offer a problem. It points into them. */
typedef struct offer {
    const tuning_row *rows[2 * DB_SOURCES]; /* the pins and winners of its class on this model */
    size_t nrows;
    const selector
        *selector; /* this model's for its region, or the most similar model's; or NULL */
    selector_path path;
    const selector_node *choices[SELECTOR_MOST_CHOICES];
    size_t nchoices;
} offer;

void select_offer(const tunings *t, const form *f, const gpu_model *gpu, offer *out);

/* Problems with equal keys get the same offer. It has no padding, and takes no Lua to find. */
typedef struct offer_key {
    int tunings, row, selector, leaf;
} offer_key;

gsum_status select_key(const form *f, const gpu_model *gpu, offer_key *out);

enum { OFFER_MOST_CONFIGS = 2 * DB_SOURCES + SELECTOR_MOST_CHOICES };

/* Tries an offer's rows, and then its choices. `choice->candidates` has room for them all. */
gsum_status select_among(const offer *o, const form *f, const gpu_model *gpu,
                         config_choice *choice);

/* As select_config, with a `choice` that is zero but for `builds`. It depends on the form's sizes
 * only through its key, and through the ranges in the choice's recipe. */
gsum_status select_choice(const form *f, const gpu_model *gpu, config_choice *choice,
                          selection *out);

/* "pinned", "tuned", "nearest", "same-sm" or "default". */
const char *select_rung_name(gsum_rung rung);
