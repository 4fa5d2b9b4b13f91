/* The configs that compete for one problem: compiles, checks, times and ranks them. */
#pragma once

#include "tuner/measure/measure.h"
#include "tuner/run/spent.h"
#include "tuner/search/compilers.h"
#include "tuner/search/configs.h"
#include "tuner/verify/verify.h"

typedef struct candidate {
    config config;
    variant variant; /* has its source from its order until it enters */
    gsum_plan *plan; /* NULL for a twin, or if it did not compile */
    db_outcome outcome;
    timing timing;
    compile_ticket ticket;
    bool has_entered; /* if not, it has only been ordered */
    struct candidate
        *twin; /* an earlier one that launches the same code in the same way, so this sits out */
} candidate;

/* Start it as `race r = {.rig = ..., .spent = ..., .bandwidth = ...}`. */
typedef struct race {
    rig *rig;
    time_spent *spent;
    double bandwidth;   /* bytes a second that no plan can exceed; 0 if unknown */
    bool brief, strict; /* as for a measure_round */

    verifier verifier;
    candidate **field;                            /* every candidate but the twins */
    size_t count, kernels;                        /* several configs may launch one kernel */
    void *by_config, *by_fingerprint, *by_kernel; /* search trees; the first owns the candidates */
    int rejected;
    int64_t space; /* how many valid configs there are; 0 unless a sweep counted them */

    candidate *incumbent;       /* what would run without this race */
    candidate *leader, *winner; /* the leader is as of the last whole batch */
    bool disturbed;
    bool cut_short; /* the search met its deadline */
} race;

/* Loads the problem into the rig. Call race_end even if this fails. */
gsum_status race_begin(race *r, const form *f);

/* Starts compiling some configs. It may come before race_begin, with the same problem. */
gsum_status race_order(race *r, const form *f, const config *configs, size_t count);

/* Tries the configs that are new, in batches, until a time by clock_seconds. The first ever is the
 * incumbent, and is tried whatever the deadline. */
gsum_status race_enter(race *r, const config *configs, size_t count, double deadline);

/* Times the best few again with more samples, and sorts the field from the fastest. */
gsum_status race_rank(race *r, size_t few);

/* Leaves out those with the same kernel as `except`, if that is given. NULL if none has a time. */
candidate *race_fastest(const race *r, const candidate *except);

/* NULL if the config has not been ordered. */
const candidate *race_find(const race *r, const config *c);

/* The share of the incumbent's time that a winner must save. */
double race_least_gain(const race *r);

/* Starts compiling what race_finish may need. */
void race_prepare_final(race *r, int finalists);

/* Times the leaders afresh beside the incumbent, until the best passes the full check as `winner`.
 */
gsum_status race_finish(race *r, int finalists);

/* Gives every config that is still in the race the full check. */
void race_check_all(race *r);

void race_end(race *r);
