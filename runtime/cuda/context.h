/* The CUDA context that a call runs in, and what gsum keeps for each context. */
#pragma once

#include "runtime/cuda/device.h"
#include "runtime/cuda/faults.h"
#include "runtime/cuda/scratch.h"
#include "runtime/cuda/staging.h"

typedef struct context {
    struct context *next;
    unsigned long long id; /* a reset keeps the handle, but changes this */
    const device *device;
    scratch_pool *scratch;
    staging_pool staging;
    fault_table faults;
} context;

/* A stream, and its context while that is current for one call. */
typedef struct stream_scope {
    context *context;
    CUstream stream;
    bool pushed, capturing;
    unsigned long long stream_id; /* unless it is capturing; handles are reused, and ids are not */
} stream_scope;

/* Makes the stream's context current. If neither the stream nor the thread has one, it is that of
 * `memory`, or else the primary one of device `ordinal`. */
gsum_status context_enter(CUstream stream, const void *memory, int ordinal, stream_scope *out);

/* Restores the thread's context. */
void context_leave(const stream_scope *v);
