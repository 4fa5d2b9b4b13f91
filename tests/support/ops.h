/* The facts about the built-in operators, restated from docs/operators.md. */
#pragma once

#include "tests/support/suite.h"
#include "tests/support/values.h"

/* These count the catalog's operators but for GSUM_CUSTOM, GSUM_STATS and the two that only make
 * segments, so that a new one cannot go untested. */
int op_count(void);
gsum_op op_at(int64_t place);
#define EACH_OP(op)                                                                                \
    for (gsum_op place_ = GSUM_SUM, op; (op) = op_at(place_), (int)place_ < op_count(); place_++)

enum { MOST_OPS = 64 }; /* the size of a table that has a place for each */

typedef enum op_fact {
    TAKES_INITIAL = 1 << 0,
    TAKES_DDOF = 1 << 1,
    NEEDS_ELEMENTS = 1 << 2, /* an empty array is an error */
    HAS_INDEX = 1 << 3,      /* and the value as its second result */
    HAS_PAIR = 1 << 4,       /* of results of one type */
    ONLY_INTEGERS = 1 << 5,
    ONLY_REALS = 1 << 6,
    GIVES_REAL = 1 << 7,
    TESTS_TRUTH = 1 << 8, /* only whether an element is zero matters */
    ORDERS = 1 << 9
} op_fact;

/* Whether it has any of these facts. */
bool op_has(gsum_op op, unsigned facts);

const char *op_name(gsum_op op);
bool op_takes(gsum_op op, gsum_type type);
gsum_type op_result_type(gsum_op op, gsum_type type);
bool op_gives(gsum_op op, gsum_type type, gsum_type result_type);

/* Draws skipnan and ddof. */
void op_randomise_options(gsum_problem *problem, rng *random);

/* Random types that suit. */
gsum_type op_random_type(gsum_op op, rng *random);
gsum_type op_random_result_type(gsum_op op, gsum_type type, rng *random);
