/* The memory that one call names, and the checks on it. */
#pragma once

#include "runtime/problem/form.h"

/* The bytes from an array's first element to its last. */
typedef struct array_range {
    operand_role role;
    gsum_type type;
    bool is_written;
    uintptr_t pointer, low, end;
    const char *name; /* in messages; a result of stats has its operator's */
} array_range;

/* The arrays that a call touches, in the order of their roles. A host initial value is not one. */
typedef struct array_list {
    int count;
    array_range arrays[ROLES];
} array_list;

/* Finds the range of an array that has elements, and checks its address. */
gsum_status arguments_range(array_range *out, operand_role role, const void *address, operand o,
                            const char *name);

footprint arguments_footprint(const array_range *array, const form *f);

/* Whether the array's elements are too few to fill its range. */
bool arguments_has_gaps(const array_range *array, const form *f);

/* Checks what needs no driver: nulls, alignment, overlap, and whether there is an answer. */
gsum_status arguments_check(const arguments *args, const form *f, size_t workspace_bytes,
                            bool to_host, array_list *out);

/* Whether there is an answer for no elements. */
gsum_status arguments_check_empty(const arguments *args, const form *f);

/* For stats, whose `result` is a host array of pointers: gives each of those its role. */
gsum_status arguments_spread(arguments *args, const form *f);
