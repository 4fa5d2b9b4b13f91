/* Seeded offsets and indices for a problem with segments. */
#pragma once

#include "tests/support/trial.h"

typedef enum lengths {
    LENGTHS_UNIFORM,
    LENGTHS_SKEWED,    /* most are tiny, and a few hold most of the elements */
    LENGTHS_ONE_GIANT, /* and all the others empty */
    LENGTHS_CLUSTERED, /* long stretches of empty ones, between stretches of short ones */
    LENGTHS_KINDS
} lengths;

/* Offsets may leave out both ends of the axis. Segments with ends overlap, leave gaps, and are
 * shuffled. The arrays last until the next call. */
cutting cuts_draw(const gsum_problem *problem, lengths kind, rng *random);

typedef enum spread {
    KEYS_UNIFORM,
    KEYS_ZIPF,
    KEYS_SORTED,
    KEYS_ONE_HOT, /* half of them are one key, and some are negative if the type has a sign */
    KEYS_KINDS
} spread;

/* Keys, with the offsets and indices that they come to. They last until the next call. */
cutting cuts_draw_keys(int64_t length, int64_t groups, gsum_type type, spread kind, rng *random);

/* Values as an array of a type on the device. */
void *cuts_upload(const int64_t *values, int64_t count, gsum_type type);

#define UPLOAD(type, ...)                                                                          \
    cuts_upload((const int64_t[]){__VA_ARGS__}, COUNT(((const int64_t[]){__VA_ARGS__})), type)
