/* gsum-tune's command line. */
#pragma once

#include "base/paths.h"
#include "tuner/run/workload.h"
#include "tuner/search/search.h"

enum { ALL_DEVICES = -1, OPTIONS_PROCEED = -1 };

typedef struct options {
    int device; /* an ordinal, or ALL_DEVICES */
    search_effort effort;
    bool force, check, list, json;
    double budget, timeout; /* seconds; no budget is INFINITY */
    double max_memory;      /* bytes, or 0 */
    double bandwidth;       /* GB/s, or 0 */
    path db;
    workload problems;  /* empty for a survey of each region; the caller frees its forms */
    const char *region; /* a part of the names of those to survey */
} options;

/* Gives OPTIONS_PROCEED, or else the status to exit with, having said why. */
int options_parse(options *o, int argc, char **argv);
