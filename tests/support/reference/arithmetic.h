/* What each operator makes of a list of values, and how far rounding may move it. */
#pragma once

#include "tests/support/reference/reference.h"

typedef struct item {
    any_value x, y; /* y is dot's */
    int64_t position;
} item;

/* The values of one result, after any map, and without those that skipnan leaves out. */
typedef struct slice {
    const reference *r;
    const item *items;
    int64_t count;
    const any_value *initial;
} slice;

answers arithmetic_answers(const slice *s);
