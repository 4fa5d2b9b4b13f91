/* What a problem computes, apart from its shape: checked, and with its defaults filled in. */
#pragma once

#include "gsum.h"

#include <stdbool.h>

enum { OPERATION_LARGEST_ACCUMULATOR = 256 };

typedef struct operation {
    gsum_type input_type, result_type; /* as the problem says, even where states take their place */
    gsum_type value_type;  /* what the operator is given: the map's type, or the inputs' */
    gsum_type second_type; /* GSUM_TYPE_DEFAULT if there is no second result */
    uint32_t stats;        /* its operators; the first of them has the result_type */
    uint32_t exact_stats;  /* those of them that are made exact */
    gsum_type stats_type;  /* the result_type that stats was given */
    unsigned traits;       /* of the operator, or of any of those */
    int nothers, nparameters;
    gsum_type other_types[GSUM_MAX_OTHERS], parameter_types[GSUM_MAX_PARAMETERS];
    const char *map, *code; /* interned, or NULL */
    uint32_t digest;        /* of the two; 0 without either */
    int accumulator_bytes;
    double ddof;
    bool value_type_given, takes_initial;
    bool complex_total; /* a complex result may also have a real total */
    bool indexed;       /* it needs each element's row-major index */
    bool skipnan;       /* only where values can be NaN */
    bool exact;         /* only where the result could otherwise differ */
    bool partial, merges, overlap;
    bool has_mask, has_ends, gathers_all;
    gsum_type offset_type, index_type, key_type; /* each is zero without such an array */
} operation;

/* `out` must be zero. A problem that lacks its code passes, since databases hold such problems. */
gsum_status operation_from_problem(operation *out, const gsum_problem *p);

/* Whether it has the code that it needs to run. */
gsum_status operation_check_code(const operation *does, gsum_op op, gsum_type input);

/* How many operators a product has, and the one that gives its nth result. */
int operation_members(const operation *does, gsum_op op);
gsum_op operation_member(const operation *does, gsum_op op, int n);
gsum_type operation_member_type(const operation *does, gsum_op member);

/* What a problem with just that operator would do. */
operation operation_of_member(const operation *does, gsum_op member);

/* Whether it is a dot of two types. */
bool operation_mixes_types(const operation *does, gsum_op op);

/* The largest index or count that the result's type holds, and the most elements that a result may
 * therefore have. Both are INT64_MAX where the type sets no limit. */
int64_t operation_largest_result(const operation *does, gsum_op op);
int64_t operation_most_count(const operation *does, gsum_op op);

/* Fills in the same fields of a problem that has its op, all but the other inputs' layouts. */
void operation_to_problem(const operation *does, gsum_problem *p);
