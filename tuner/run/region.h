/* A job that surveys a region, within its share of the run's time. */
#pragma once

#include "tuner/run/journal.h"
#include "tuner/run/options.h"

/* `blank` is a race that has not begun. Fails only if the database cannot be written. */
gsum_status region_tune(journal *j, const options *o, job *b, const race *blank);
