/* The tuner's offsets, indices and keys. Each is a function of its place, so none needs to be kept.
 */
#pragma once

#include "runtime/problem/form.h"

typedef enum lengths {
    LENGTHS_EVEN,   /* from 0 to twice the mean; configs are timed on these */
    LENGTHS_SKEWED, /* the last segment has half of the elements, the one before it a sixth... */
    LENGTHS_GIANT,  /* one has nearly all, and the others are empty */
    LENGTHS_KINDS
} lengths;

/* Indices and keys repeat after so many, which is a prime. */
enum { LENGTHS_PERIOD = 2097143 };

/* An element of the offsets, the ends, the indices or the keys. Keys make groups of such lengths,
 * in a random order. */
int64_t lengths_value(const form *f, lengths kind, operand_role role, int64_t place);

int64_t lengths_end(const form *f, lengths kind, int64_t segment);
