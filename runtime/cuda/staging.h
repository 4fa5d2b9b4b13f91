/* The memory through which results reach the host. */
#pragma once

#include "runtime/cuda/driver.h"

#include <pthread.h>

/* Usually mapped pinned memory, which needs no copy on the stream. Freeing that waits for the whole
 * device, so it is kept. A large result goes through memory that is held only for its call. */
typedef struct staging_buffer {
    struct staging_buffer *next;
    size_t bytes;
    CUstream stream;
    void *memory; /* for the device to write */
    void *host;   /* the same address, if it is pinned */
} staging_buffer;

/* One for each context. */
typedef struct staging_pool {
    pthread_mutex_t lock;
    staging_buffer *spare; /* the smallest first */
} staging_pool;

/* For work on `stream`. The pool's context must be current until the buffer is given back. */
gsum_status staging_take(staging_pool *pool, CUstream stream, size_t bytes, staging_buffer **out);
void staging_give_back(staging_pool *pool, staging_buffer *buffer);

/* Zeroes a part of buffer->memory before the work that follows. */
gsum_status staging_zero(const staging_buffer *buffer, void *address, size_t bytes);

/* Waits for the stream. Then the host finds each of the device's addresses at staging_on_host.
 * Gives `queued` if that is a failure, but still waits: part of the work may be writing here. */
gsum_status staging_wait(const staging_buffer *buffer, gsum_status queued);

static inline const void *staging_on_host(const staging_buffer *buffer, const void *address)
{
    return (const void *)((uintptr_t)buffer->host +
                          ((uintptr_t)address - (uintptr_t)buffer->memory));
}
