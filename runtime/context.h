/* The CUDA context that a call runs in, and what gsum keeps for each context. */
#ifndef RUNTIME_CONTEXT_H
#define RUNTIME_CONTEXT_H

#include "runtime/device.h"
#include "runtime/faults.h"
#include "runtime/scratch.h"
#include "runtime/staging.h"

typedef struct context {
    struct context *next;
    unsigned long long id; /* a reset keeps the handle, but changes this */
    const device *device;
    scratch_pool *scratch;
    staging_pool staging;
    fault_table faults;
} context;

/* One call's stay in a context. */
typedef struct visit {
    context *context;
    CUstream stream;
    bool pushed, capturing;
    unsigned long long stream_id; /* unless it is capturing; handles are reused, and ids are not */
} visit;

/* Makes the stream's context current. If neither the stream nor the thread has one, it is that of
 * `memory`, or else the primary one of device `ordinal`. */
gsum_status context_enter(CUstream stream, const void *memory, int ordinal, visit *out);

/* Restores the thread's context. */
void context_leave(const visit *v);

#endif
