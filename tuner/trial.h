/* One plan on one placing of its arrays: runs it, and compares its results with the right ones. */
#ifndef TUNER_TRIAL_H
#define TUNER_TRIAL_H

#include "db/record.h"
#include "tuner/reference.h"
#include "tuner/rig.h"

/* What gives the right results for one shape: tables, or else a plan. */
typedef struct yardstick {
    form form;
    reference *tables; /* one for each output */
    gsum_plan *plan;
} yardstick;

/* The outputs of a yardstick's plan, with their margins, kept while they may serve again. */
typedef struct recording {
    const yardstick *of;
    int shift;
    unsigned char *outputs[RIG_OUTPUTS];
} recording;

typedef struct trial {
    rig *rig;
    const yardstick *yardstick;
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

/* Runs with a marker at the first, the last and some seeded elements. */
db_outcome trial_markers(const trial *t);

#endif
