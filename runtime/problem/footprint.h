/* Whether strided arrays share memory. Arrays that only interleave, such as a matrix and a column
 * of its padding, do not. A search that grows too long counts as an overlap. */
#pragma once

#include "gsum.h"

#include <stdbool.h>

typedef struct footprint {
    uint64_t low; /* the lowest address */
    int element_bytes;
    int naxes;
    struct footprint_axis {
        int64_t extent, stride; /* in elements; never negative */
    } axes[GSUM_MAX_DIMS];
} footprint;

bool footprints_meet(const footprint *a, const footprint *b);

/* Whether two elements of one array have the same address. */
bool footprint_repeats(const footprint *a);
