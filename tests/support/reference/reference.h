/* The right answers, worked out plainly on the host. It walks a gsum_problem as the caller wrote
 * it, and shares nothing with the library. */
#pragma once

#include "tests/support/values.h"

/* Some axes of an array, and so a list of offsets in row-major order. */
typedef struct walk {
    int ndim;
    int64_t shape[GSUM_MAX_DIMS], strides[GSUM_MAX_DIMS];
} walk;

int64_t walk_count(const walk *w);
int64_t walk_offset(const walk *w, int64_t index);
int64_t walk_lowest(const walk *w);
int64_t walk_length(const walk *w); /* from the lowest offset to the highest; 0 if it is empty */

/* A further input, or the row-major index, parted as the first input is. */
typedef struct companion {
    gsum_type type; /* zero if it is absent */
    walk all, kept, reduced;
} companion;

typedef struct reference {
    gsum_op op;
    gsum_type type, result_type;
    gsum_type value_type;  /* what the operator is given: the input's type, or the map's */
    gsum_type second_type; /* zero if there is no second result */
    bool skipnan, exact, mapped;
    value ddof;
    walk input;
    walk kept, reduced; /* the input's axes, parted */
    walk result;        /* the kept axes, with the result's strides */
    companion others[GSUM_MAX_OTHERS], where, index;
    bool gathers_all;
    int cut_axis; /* that segments lie along; -1 without them */
} reference;

reference reference_of(const gsum_problem *problem);

/* The results that are right: one, unless the order of a float operation may change it. */
typedef struct answer {
    value low, high;
} answer;

bool answer_allows(answer a, value got);

/* For the result and the second result, and for the real and imaginary part of each. */
typedef struct answers {
    answer of[2][2];
} answers;

/* A map's twin on the host. `in` holds x, y, z and w. */
typedef any_value (*host_map)(const any_value *in, int64_t i, const any_value *p);

/* The values of a problem's offsets and indices. */
typedef struct cutting {
    const int64_t *offsets, *ends, *indices; /* the last two may be NULL */
    const int64_t *keys; /* if the problem has them, the others say what they come to */
} cutting;

typedef struct operands {
    const void *inputs[1 + GSUM_MAX_OTHERS];
    const unsigned char *where;
    const any_value *initial; /* may be NULL */
    host_map map;
    const any_value *parameters;
    cutting cut;
} operands;

/* For the result with this row-major index. */
answers reference_answers(const reference *r, const operands *given, int64_t index);

/* The same for one input and one real result. `initial` may be NULL. */
answer reference_answer(const reference *r, const void *input, int64_t index, const value *initial);
