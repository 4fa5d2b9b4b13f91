/* What the process holds, on a real or an emulated GPU. */
#pragma once

#include <stdint.h>

typedef struct usage {
    int64_t heap_bytes; /* once Lua's garbage is gone */

    /* Asked of the driver since usage_start. gsum never frees these. */
    int64_t allocations, device_bytes, pinned_bytes, kernels;
} usage;

/* Call it after the driver is loaded, and before there are other threads. */
void usage_start(void);

usage usage_read(void);
