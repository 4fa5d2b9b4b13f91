/* Times a plan as programs use it: between two ordinary kernels, with a cold L2. A graph holds many
 * calls with a tiny kernel around each. Its time, less that of the tiny kernels alone, is divided
 * by the number of calls. */
#pragma once

#include "tuner/measure/rig.h"

typedef struct timing {
    int samples;       /* 0 if the plan could not be captured */
    double between_us; /* the mean of the samples' middle half */
    double spread;     /* their interquartile range, as a fraction of that */
    double noise;      /* its standard error, likewise */
    double first_us;   /* the first call, alone between two events */
} timing;

/* How much care to take. Large problems get fewer samples, since theirs are steadier. */
typedef enum measure_stage { MEASURE_SCREEN, MEASURE_REFINE, MEASURE_CONFIRM } measure_stage;

typedef struct measure_round {
    measure_stage stage;
    bool brief;     /* fewer samples and shorter graphs, for a quick search */
    bool strict;    /* "several times", below, is only one and a half */
    double best_us; /* a plan whose first call takes several times this gets only that call */
} measure_round;

enum { MEASURE_MAX_PLANS = 12 };

/* How many slices rig_load should lay out, so that no graph reads one twice. */
int measure_slices(const rig *r, const form *f);

/* Times plans for the rig's problem. They take turns, so that drift is fair to all. */
gsum_status measure_plans(rig *r, measure_round round, const gsum_plan *const *plans, int count,
                          timing *out);

/* Whether `a` is faster than `b` by more than chance would explain, and by at least a fraction. */
bool measure_beats(const timing *a, const timing *b, double least_fraction);
