/* Decides which configs enter a problem's race. It knows no family and no parameter. */
#pragma once

#include "tuner/search/race.h"

typedef enum search_effort { SEARCH_NORMAL, SEARCH_QUICK, SEARCH_EXHAUSTIVE } search_effort;

typedef struct search {
    search_effort effort;
    double deadline;    /* by clock_seconds; after it, the search goes straight to the final */
    double widen_until; /* likewise, for what it tries beyond its climb; 0 for nothing */
    const form *next;   /* the problem that follows, or NULL */
} search;

/* Takes a race that has begun to its finish. */
gsum_status search_run(const search *s, race *r);
