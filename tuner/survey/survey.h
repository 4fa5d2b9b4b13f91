/* Times a pool of kernels on random problems of one region, and fits a selector to the times. */
#pragma once

#include "tuner/search/race.h"
#include "tuner/survey/fit.h"

/* Start it with the first seven members set. */
typedef struct survey {
    race blank;              /* each problem's race begins as a copy of this */
    int region, next_region; /* the second is surveyed next, or is -1 */
    bool quick;
    double most_bytes;
    double deadline; /* by clock_seconds */
    bool strict;     /* it keeps to the deadline even with too few problems for a good fit */

    fit_data data;
    db_outcome outcomes[FIT_MOST_CANDIDATES];
    bool in_use[FIT_MOST_CANDIDATES]; /* the selector that serves the region now has it */
    bool incumbent_failed;            /* so any checked selector is better than that one */
    bool has_own;                     /* that one is this model's */
    db_survey figures;
    selector selector; /* with no nodes if it would be no gain */
    int kernels;       /* in the pool */
} survey;

/* Call survey_end even if this fails. */
gsum_status survey_run(survey *s);
void survey_end(survey *s);
