/* Draws random problems from a region, in the proportions that a selector should care for. */
#pragma once

#include "runtime/select/features.h"

typedef struct drawing {
    int region;
    int operations, structures; /* it uses at most so many of the region's, as each needs kernels */
    double most_bytes;
    unsigned short seed[3]; /* for erand48 */
} drawing;

gsum_status draw_problem(drawing *d, form *out);

/* Gives a problem other extents, which hold about as many bytes in all. It may then be invalid. */
void draw_extents(gsum_problem *p, double bytes, unsigned short seed[3]);

/* A region's share of a survey's time, out of 1. */
double draw_share(int region);

/* Kernels for segments and keys take several times as long to compile. */
bool draw_is_costly(int region);
