/* One plan on one placing of its arrays: runs it, and compares its results with the right ones. */
#pragma once

#include "db/write/record.h"
#include "tuner/measure/rig.h"
#include "tuner/verify/reference.h"

/* What gives the right results for one shape: tables, or else a plan. */
typedef struct expectation {
    form form;
    lengths lengths;   /* of its segments */
    reference *tables; /* one for each output */
    gsum_plan *plan;
} expectation;

/* The outputs of an expectation's plan, with their margins, kept while they may serve again. */
typedef struct recording {
    const expectation *of;
    int shift;
    unsigned char *outputs[RIG_OUTPUTS];
} recording;

typedef struct trial {
    rig *rig;
    const expectation *expectation;
    recording *recording;
    const gsum_plan *plan;
    const gsum_plan *suspect; /* takes the blame for a fault */
    int shift;                /* every array starts this many elements past an aligned address */
} trial;

/* These give DB_RIGHT if the plan passed. Otherwise gsum_last_error says why not. */

/* Every result, and every byte around them. */
db_outcome trial_all(const trial *t);

/* A few results. */
db_outcome trial_sample(const trial *t);

/* Runs with a marker at the first, the last and some seeded elements. Segments need
 * none, since their short ones show a lost element. */
db_outcome trial_markers(const trial *t);
