/* Tunes a GPU's jobs and stores the winners. It runs in a process that may be lost to a fault. */
#pragma once

#include "tuner/run/journal.h"
#include "tuner/run/options.h"

/* Begins the journal's run, or carries on from its next job. One failed job does not stop it.
 * If it succeeds with jobs left, it wants a new process to carry on. */
gsum_status worker_run(journal *j, const options *o);
