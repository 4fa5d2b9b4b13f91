/* Seeded inputs that make a sum hard to round, built for each result's own elements. */
#pragma once

#include "tests/support/reference/reference.h"
#include "tests/support/suite.h"

typedef enum trap {
    TRAP_NONE,
    TRAP_BELL,       /* ordinary values */
    TRAP_SPREAD,     /* exponents from the whole range */
    TRAP_CANCELLING, /* such values and their negatives, with little or nothing left over */
    TRAP_TIE,        /* halfway between two results, or the least step from there */
    TRAP_TINY,       /* subnormal values, or products that underflow */
    TRAP_HUGE,       /* partial sums or products that overflow */
    TRAP_SPECIAL,    /* a few infinities, NaNs and zeros */
    TRAP_ZEROS,      /* of one sign or both */
    TRAP_MIXED,      /* one of the above for each result */
    TRAP_BURIED,     /* a speck among giants that cancel; of several results, only in odd ones */
    TRAPS
} trap;

/* Fills the float or complex array x, and y unless it is NULL. Each points at its origin. */
void traps_fill(const reference *r, trap kind, rng *random, void *x, void *y);
