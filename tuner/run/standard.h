/* The standard set: what gsum-tune tunes when no problem is named. */
#pragma once

#include "tuner/run/workload.h"

enum { STANDARD_MAX_PROBLEMS = 2048 };

/* Adds the problems whose inputs take at most `max_bytes`. */
gsum_status standard_set(workload *w, int64_t max_bytes);
