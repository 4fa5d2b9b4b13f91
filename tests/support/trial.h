/* Runs one problem on the device, and checks every result and every byte around the results. */
#pragma once

#include "tests/support/data.h"
#include "tests/support/gpu.h"
#include "tests/support/ops.h"
#include "tests/support/traps.h"

typedef enum trial_initial {
    INITIAL_NONE,
    INITIAL_ON_HOST,
    INITIAL_ON_DEVICE,
    INITIAL_PER_RESULT, /* in an array of its own */
    INITIAL_IN_RESULT
} trial_initial;

/* Zero is the plain choice for every field but the first. */
typedef struct trial {
    gsum_problem problem;
    const char *config; /* settings to force on a plan; NULL calls gsum_reduce */

    cutting cut; /* for problem.segments */

    data_kind data;
    trap trap; /* in place of `data`, for floats */
    uint64_t seed;
    const value *values; /* in place of seeded data: each input's parts, repeated to fill it */
    int nvalues;

    int input_shift, result_shift; /* elements past an aligned address; more for later inputs */
    trial_initial initial;
    value initial_value; /* where each result has its own, result i gets this plus i % 3 */
    bool to_host;
    bool own_workspace; /* needs a config */
    bool in_graph;      /* captures the call, and replays it */
    bool only_fast;     /* leaves out gsum_complete; needs a workspace of its own */
    bool no_second;     /* asks an arg reduction for its index alone */

    host_map map; /* the twin of problem.map */
    any_value parameters[GSUM_MAX_PARAMETERS];
    gsum_op custom_is; /* for GSUM_CUSTOM, the built-in operator that gives the same answers */

    const value *expected; /* of every result's real part, in place of the reference's answer */
} trial;

/* For a trial's initialiser: `{problem, VALUES(1, -2, 3), EXPECT(2)}`. */
#define VALUES(...)                                                                                \
    .values = (const value[]){__VA_ARGS__}, .nvalues = COUNT(((const value[]){__VA_ARGS__}))
#define EXPECT(x) .expected = (&(const value){x})

typedef struct trial_record {
    uint64_t hash;     /* of the results' bytes */
    unsigned blocks;   /* in the first launch, if the trial has a config */
    int64_t unwritten; /* results that `only_fast` left as they were */
} trial_record;

/* Whether it falls to this shard. Trials of one operation and config fall to the same one. */
bool trial_is_mine(const trial *t);

/* Fails the test, saying how to repeat the trial, if anything is wrong. Another shard's trial is
 * not run, and has a record of zeros. */
trial_record trial_run(const trial *t);

/* Runs it once with a random seed, alignment, initial value, workspace and place of the
 * results: all that needs no other kernel. */
trial_record trial_run_variations(trial t, rng *random);

#define TRIAL(...) trial_run(&(const trial){.problem = __VA_ARGS__})
