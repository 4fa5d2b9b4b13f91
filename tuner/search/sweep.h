/* Races the layers of tuner/search/sweep.lua. A deadline is by clock_seconds. */
#pragma once

#include "tuner/search/race.h"

/* It is tried around so many of the fastest, unless they are this much slower than the leader. */
typedef struct sweep_layer {
    const char *name;
    size_t centres; /* at most 64 */
    double slowest;
} sweep_layer;

gsum_status sweep_one(race *r, sweep_layer layer, double deadline);

/* Goes through the whole space, and prints its progress. */
gsum_status sweep_all(race *r, double deadline);
