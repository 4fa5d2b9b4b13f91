/* Sums of sliding windows over one ramp. Each has its own answer, and is long enough to need
 * scratch memory, so calls that wrongly share scratch spoil each other's results. */
#pragma once

#include "tests/support/gpu.h"

typedef struct windows {
    int count;
    int64_t length;
    int32_t *input;   /* window i starts at input + i */
    int64_t *results; /* one for each window, poisoned at first */
} windows;

/* In the current context, on gpu_stream. */
windows windows_new(int count);
void windows_free(windows *w);

int64_t windows_answer(const windows *w, int index);

/* Queues the sum of one window: through `plan`, or through gsum_sum if that is NULL. */
gsum_status windows_sum(const windows *w, int index, const gsum_plan *plan, gsum_stream stream);

/* A plan for one window on device 0. */
gsum_plan *windows_plan(const windows *w);

/* Checks every result, and poisons them again. */
void windows_check(const windows *w);
