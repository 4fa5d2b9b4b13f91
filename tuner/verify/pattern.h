/* The test data: random-looking, and such that a dropped, doubled or misplaced element changes the
 * result. It repeats, so a few kilobytes describe an input of any size. */
#pragma once

#include "runtime/problem/form.h"
#include "tuner/verify/values.h"

/* A prime, so that no tile, grid or 32-bit wrap is in step with it. */
enum { PERIOD = 7919 };

typedef struct pattern {
    unsigned char bytes[PERIOD * LARGEST_ELEMENT_BYTES];
} pattern;

/* Whether a built-in operator gets the elements as they are, from inputs that lie alike. Only then
 * can the host work out the results, and is the data made to suit the operator. */
bool pattern_is_predictable(const form *f);

/* Makes one period of the input that has this role. */
void pattern_make(pattern *out, const form *f, operand_role input);

/* A value that shows in a result of `op`, however many elements that has. It is NaN where the
 * pattern alone is enough. With a user's code, odd turns give a low value and even turns a high. */
number pattern_marker(const form *f, gsum_op op, int turn);
