/* Decides which trials a config must pass, on which shapes, and against which expectation. */
#pragma once

#include "tuner/verify/trial.h"

/* The last is there only if the others need a serial run, and are too long for one. */
enum { SHAPE_TUNED, SHAPE_RAGGED, SHAPE_ALL_RAGGED, SHAPE_SHORTENED, VERIFY_SHAPES };

/* Start it from zero. */
typedef struct verifier {
    rig *rig;
    int nshapes;
    expectation expectations[VERIFY_SHAPES];
    recording recording;
} verifier;

/* Has the pool compile what verify_prepare will need for a later problem. */
void verify_order_ahead(const device *dev, const form *f);

/* Makes the expectations for the problem that the rig holds. Call verify_end even if this fails. */
gsum_status verify_prepare(verifier *v, rig *r);
void verify_end(verifier *v);

/* Has the pool compile a config for the other shapes, which verify_fully will need. */
void verify_order(const verifier *v, const config *c, bool wait);

/* How many elements the host goes through to check all of a problem's results. */
int64_t verify_elements(const form *f);

/* These give DB_RIGHT for a config that may be timed. Otherwise gsum_last_error says why not. */

/* One run, at the tuned size. Of a large output, it looks only at a sample. */
db_outcome verify_briefly(verifier *v, const gsum_plan *plan);

/* Every result and every byte around them, also with misaligned pointers and ragged tails. */
db_outcome verify_fully(verifier *v, const gsum_plan *plan, const config *c);
