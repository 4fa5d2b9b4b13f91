/* The memory that one call names, and the checks on it. */
#ifndef RUNTIME_API_ARGUMENTS_H
#define RUNTIME_API_ARGUMENTS_H

#include "runtime/problem/form.h"

typedef struct arguments {
    const void *input;
    void *result;
    const gsum_extras *extras; /* may be NULL */
    bool to_host;
} arguments;

typedef enum array_role {
    ROLE_INPUT, /* and the three after it */
    ROLE_RESULT = 1 + GSUM_MAX_OTHERS,
    ROLE_SECOND,
    ROLE_INITIAL,
    ROLE_WORKSPACE,
    ROLES
} array_role;

/* The bytes from an array's first element to its last. */
typedef struct array_range {
    array_role role;
    gsum_type type;
    uintptr_t pointer, low, end;
} array_range;

/* The arrays that a call touches, in the order of their roles. A host initial value is not one. */
typedef struct array_list {
    int count;
    array_range arrays[ROLES];
} array_list;

const char *arguments_role_name(array_role role);

/* Whether the array's elements are too few to fill its range. */
bool arguments_has_gaps(const array_range *array, const form *f);

/* Checks what needs no driver: nulls, alignment, overlap, and whether there is an answer. */
gsum_status arguments_check(const arguments *args, const form *f, size_t workspace_bytes,
                            array_list *out);

#endif
