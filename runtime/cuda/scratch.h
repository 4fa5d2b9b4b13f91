/* Device memory for partial results, shared out so that no two calls that can overlap share any. */
#pragma once

#include "runtime/cuda/driver.h"

enum { SCRATCH_MOST_ZEROED = 8 << 20 };

typedef struct scratch_size {
    size_t zeroed; /* mailboxes, which start at zero; a multiple of 16 */
    size_t plain;  /* bytes with any contents */
} scratch_size;

typedef struct scratch_memory {
    CUdeviceptr zeroed, plain;
} scratch_memory;

static inline size_t scratch_bytes(scratch_size size)
{
    return size.zeroed + size.plain;
}

/* One for each context. Its memory goes when the context does. */
typedef struct scratch_pool scratch_pool;
typedef struct scratch_slot scratch_slot;

scratch_pool *scratch_pool_create(void);

/* Gives memory for one call's launches on `stream`, whose context must be current. No other thread
 * can launch with it until its release, which must follow even if a launch failed. */
gsum_status scratch_for_stream(scratch_pool *pool, CUstream stream, unsigned long long stream_id,
                               scratch_size size, scratch_slot **out);
scratch_memory scratch_memory_of(const scratch_slot *slot);
void scratch_release(scratch_slot *slot, CUstream stream);

/* Gives memory to the graph that `stream` is capturing. */
gsum_status scratch_for_capture(scratch_pool *pool, CUstream stream, scratch_size size,
                                scratch_memory *out);
