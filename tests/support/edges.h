/* Tries one config at the sizes where a kernel goes from one path to another. */
#pragma once

#include "tests/support/families.h"

/* Sums a shape at extents just below, at and above every possible tile, and misaligned. Extents
 * that the config does not suit are left out, but it must suit some. */
void check_tile_edges(const char *shape, gsum_type type, const config *c);
