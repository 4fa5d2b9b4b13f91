/* Runs the worker in a child process, and starts another when a variant faults or hangs.
 * The calling process must not have used CUDA, which does not survive a fork. */
#pragma once

#include "tuner/run/journal.h"
#include "tuner/run/options.h"

/* NULL if memory ran out. */
journal *supervise_open(const options *o, int ordinal);
void supervise_close(journal *j);

/* Returns when the jobs are done, the run has failed, or a signal asks it to stop. */
gsum_status supervise_run(journal *j, const options *o);
