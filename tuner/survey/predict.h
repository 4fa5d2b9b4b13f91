/* Predicts the pool's times on problems that were not timed. A time follows from how a config
 * shares out the work, which takes far fewer samples to learn than a selector's tree does. The tree
 * is then fitted to the predicted problems too. */
#pragma once

#include "tuner/survey/draw.h"
#include "tuner/survey/fit.h"

typedef struct predictor {
    const gpu_model *gpu;
    size_t members[SELECTOR_MOST_POOL], nmembers; /* the usable candidates */
    size_t kernels[SELECTOR_MOST_POOL];           /* the number of each one's kernel, from 0 */
    config_launch *launches;                      /* of each of those, for each sample */
} predictor;

/* Draws `count` more samples, for which `d` must have room. The caller frees `launches`, even after
 * a failure. */
gsum_status predict_prepare(predictor *p, fit_data *d, const gpu_model *gpu, drawing *from,
                            size_t count);

/* Sets those samples' times, from every timed sample or from those not held out. */
gsum_status predict_times(const predictor *p, fit_data *d, bool with_held_out);
