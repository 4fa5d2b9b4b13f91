/* Guarded allocations of device, managed and pinned memory. */
#pragma once

#include "tests/emulator/driver/context.h"

typedef enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_POOLED,
    MEMORY_MANAGED,
    MEMORY_PINNED,
    MEMORY_REGISTERED
} memory_kind;

typedef struct allocation {
    memory_kind kind;
    CUcontext context;
    char *start;
    size_t size;
    char *mapping; /* with a guard page at each end; NULL for registered memory */
    size_t mapping_size;
} allocation;

static inline char *host_pointer(CUdeviceptr address)
{
    return (char *)address; /* NOLINT(performance-no-int-to-ptr): one address space */
}

/* The allocation that holds all of these bytes, or NULL. */
const allocation *memory_find(CUdeviceptr address, size_t size);

bool memory_is_visible(const allocation *memory, const gpu *device);

/* An allocation that was written just outside its bounds, or NULL. */
const allocation *memory_find_overrun(void);

void memory_free_all(CUcontext context);
