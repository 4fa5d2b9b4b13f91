/* gsum-tune --check: times the stored winners again, and tells how far they have drifted. */
#pragma once

#include "tuner/run/journal.h"
#include "tuner/run/options.h"

enum { CHECK_MAX_WINNERS = 16384 };

/* Lists a job for each winner of this GPU model, or for those of the named problems' classes. */
gsum_status check_list(journal *j, const options *o);

/* Ends the job. The race must be new, and the caller ends it. */
void check_job(job *b, race *r);

/* How much slower the winner is than it was, as a fraction. */
double check_drift(const job *b);
