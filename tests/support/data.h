/* Seeded inputs, chosen so that a wrong kernel cannot give the right answer. */
#pragma once

#include "tests/support/reference/reference.h"
#include "tests/support/suite.h"

typedef enum data_kind {
    DATA_TELLING,  /* the answer is exact, and changes if an element is lost or taken twice */
    DATA_POSITIVE, /* uniform in (0, 1], or the upper half of an integer type */
    DATA_NEGATIVE, /* the mirror image, where the type has one */
    DATA_NORMAL,   /* floats from a bell curve, or any integers */
    DATA_SPECIAL,  /* telling data, with a few infinities, NaNs and zeros of both signs */
    DATA_KINDS
} data_kind;

/* Products get telling or special data whatever the kind, since any other overflows. A map gets
 * small whole numbers. `count` is in elements of `type`. */
void data_fill(const reference *r, gsum_type type, data_kind kind, rng *random, void *array,
               int64_t count);
