/* Picks a pool from a survey's times, and fits a selector to them. Needs no GPU. */
#pragma once

#include "db/write/surveys.h"
#include "runtime/select/selector.h"
#include "tuner/search/configs.h"

enum { FIT_MOST_CANDIDATES = 256 };

/* A problem, and each candidate's timing on it. A time of 0 means that it was not timed. */
typedef struct sample {
    form form;
    features features;
    double fastest_us;
    double before_us; /* of what would have run; 0 unless the sample is held out */
    db_timing timings[FIT_MOST_CANDIDATES];
} sample;

typedef struct fit_data {
    config_list candidates;
    bool usable[FIT_MOST_CANDIDATES];
    sample *samples;
    size_t count;     /* that were timed */
    size_t predicted; /* that follow those, with times from predict.h */
} fit_data;

/* The candidate after the last that launches the same kernel. */
size_t fit_end_of_kernel(const config_list *candidates, size_t first);

/* Leaves usable only the candidates of the few kernels that together serve the samples best. */
void fit_pool(fit_data *d, int kernels);

int fit_count_kernels(const fit_data *d);

/* Fits the nodes of `out`, which must have none, to every sample or to those not held out. */
gsum_status fit_selector(const fit_data *d, bool with_held_out, selector *out);

/* Sets a survey's figures from the samples that are held out. Gives the least gain that is likely,
 * which is two standard errors under the mean; or 0 if they are too few to tell. */
double fit_judge(const fit_data *d, const selector *s, db_survey *out);

/* Whether a selector that was judged so should take the place of what runs now. */
bool fit_is_worth_using(const db_survey *figures, double likely_gain, bool model_has_own);
