/* The types and operators that gsum knows, and the facts about each. */
#pragma once

#include "gsum.h"

#include <stdbool.h>

typedef enum type_category {
    CATEGORY_BOOL,
    CATEGORY_SIGNED,
    CATEGORY_UNSIGNED,
    CATEGORY_FLOAT,
    CATEGORY_COMPLEX,
    CATEGORY_NONE,
    CATEGORY_STRUCT
} type_category;

typedef struct type_facts {
    const char *name;
    int bytes; /* GSUM_NO_INPUT pretends to have 4 */
    type_category category;
    int digits;          /* it holds every whole number of so many bits */
    const char *aliases; /* other spellings, separated by spaces */
} type_facts;

/* What an operator gives by default. The first three keep a float or complex input's type. */
typedef enum result_rule {
    RESULT_AS_INPUT,
    RESULT_WIDE_INTEGER,
    RESULT_FLOAT,
    RESULT_BOOL,
    RESULT_INDEX
} result_rule;

typedef enum op_trait {
    OP_INITIAL = 1 << 0,  /* takes an initial value */
    OP_NONEMPTY = 1 << 1, /* has no answer for an empty array without one */
    OP_REAL = 1 << 2,     /* gives a real result for complex input */
    OP_NO_FLOAT = 1 << 3,
    OP_NO_COMPLEX = 1 << 4,
    OP_ARG = 1 << 5,    /* gives an index, and the value if asked */
    OP_SECOND = 1 << 6, /* gives two results of one type */
    OP_DDOF = 1 << 7,
    OP_PAIRS = 1 << 8,   /* takes two inputs */
    OP_ADDS = 1 << 9,    /* can be made exact */
    OP_ROUNDS = 1 << 10, /* cannot, unless it is an integer product */
    OP_COSTLY = 1 << 11, /* takes many instructions for each element */
    OP_CUTS = 1 << 12,   /* reduces nothing, but makes segments from a vector of keys */
} op_trait;

typedef struct op_facts {
    const char *name;
    const char *template_name; /* in templates/kernels/operators */
    result_rule result;
    unsigned traits;
    int state_words; /* of 8 bytes, for each part of a value: see runtime/problem/state.h */
    const char *aliases;
    gsum_op members[2]; /* of a product, which has OP_SECOND */
} op_facts;

enum { CATALOG_LARGEST_STRUCT = 128 }; /* bytes, for GSUM_STRUCT */

/* The type of a partial state of this size, a multiple of 8. No problem may name it. */
enum { CATALOG_LARGEST_STATE = 1104 };
#define CATALOG_STATE(bytes) ((gsum_type)(0x10000 + (bytes) / 8))

/* NULL for an unknown value, so these also end a loop that starts at GSUM_BOOL or GSUM_SUM. */
const type_facts *catalog_type(gsum_type type);
const op_facts *catalog_op(gsum_op op);

/* Whether the operator has any of these traits. */
bool catalog_op_has(gsum_op op, unsigned traits);

/* The type itself, unless only inputs may have it. */
gsum_type catalog_read_as(gsum_type type);

/* The type that a value has in an expression: narrow ones are widened to 32 bits. */
gsum_type catalog_promoted(gsum_type type);

/* The narrowest type that holds the values of two types of number, or failing that f64 or c128. */
gsum_type catalog_common_type(gsum_type a, gsum_type b);

gsum_type catalog_default_result(gsum_op op, gsum_type value);
