/* The arrays that a call can name. This table says where each is found in the public structs, and
 * drives the checks, the binding to kernels, the tuner's arrays and the Python package. */
#pragma once

#include "gsum.h"

#include <stdbool.h>

enum { MOST_RESULTS = 22 }; /* of one problem: stats may have every operator that it takes */

typedef enum operand_role {
    ROLE_X,
    ROLE_Y,
    ROLE_Z,
    ROLE_W,
    ROLE_WHERE,
    ROLE_INDEX, /* each element's row-major index, which has strides but no memory */
    ROLE_RESULT,
    STRIDED_ROLES,               /* the roles from here on have no strides of their own */
    ROLE_SECOND = STRIDED_ROLES, /* which the later results follow */
    ROLE_INITIAL = ROLE_RESULT + MOST_RESULTS,
    ROLE_OFFSETS, /* this and the next four describe segments */
    ROLE_ENDS,
    ROLE_INDICES,
    ROLE_KEYS,
    ROLE_SEGMENT_COUNT,
    ROLE_WORKSPACE,
    ROLES
} operand_role;

/* All the memory that one call names. */
typedef struct arguments {
    const void *input;
    void *result;
    gsum_extras extras;
    void *later_results[MOST_RESULTS - 2];
    const struct list_table *list; /* once it is made */
} arguments;

typedef struct role_facts {
    const char *name;             /* in kernels and the text form */
    const char *argument;         /* in messages; NULL for what has no memory */
    operand_role lies_as;         /* the role whose strides it has */
    bool is_written;              /* in every problem */
    size_t pointer;               /* an offset into `arguments` */
    size_t type, layout, strides; /* offsets into gsum_problem, for a role with its own strides */
} role_facts;

#define IN_PROBLEM(type, layout, strides)                                                          \
    offsetof(gsum_problem, type), offsetof(gsum_problem, layout), offsetof(gsum_problem, strides)
#define OTHER_INPUT(name, n)                                                                       \
    name, "extras.others[" #n "]", ROLE_Y + (n), false, offsetof(arguments, extras.others[n]),     \
        IN_PROBLEM(others[n].type, others[n].layout, others[n].strides)

#define OF_SEGMENTS(name, role) #name, #name, role, false, offsetof(arguments, extras.name), 0, 0, 0

#define LATER(n)                                                                                   \
    {                                                                                              \
        "result_" #n, "a result of stats", ROLE_RESULT, true,                                      \
            offsetof(arguments, later_results[(n)-3]), 0, 0, 0                                     \
    }

static const role_facts roles[ROLES] = {
    [ROLE_X] = {"x", "input", ROLE_X, false, offsetof(arguments, input),
                IN_PROBLEM(type, layout, strides)},
    [ROLE_Y] = {OTHER_INPUT("y", 0)},
    [ROLE_Z] = {OTHER_INPUT("z", 1)},
    [ROLE_W] = {OTHER_INPUT("w", 2)},
    [ROLE_WHERE] = {"where", "where mask", ROLE_WHERE, false, offsetof(arguments, extras.where),
                    IN_PROBLEM(where.type, where.layout, where.strides)},
    [ROLE_INDEX] = {"i", NULL, ROLE_INDEX, false, 0, 0, 0, 0},
    [ROLE_RESULT] = {"result", "result", ROLE_RESULT, true, offsetof(arguments, result),
                     IN_PROBLEM(result_type, result_layout, result_strides)},
    [ROLE_SECOND] = {"second_result", "second_result", ROLE_RESULT, true,
                     offsetof(arguments, extras.second_result), 0, 0, 0},
    /* clang-format off */
    LATER(3), LATER(4), LATER(5), LATER(6), LATER(7), LATER(8), LATER(9), LATER(10),
    LATER(11), LATER(12), LATER(13), LATER(14), LATER(15), LATER(16), LATER(17), LATER(18),
    LATER(19), LATER(20), LATER(21), LATER(22),
    /* clang-format on */
    [ROLE_INITIAL] = {"initial", "initial", ROLE_RESULT, false, offsetof(arguments, extras.initial),
                      0, 0, 0},
    [ROLE_OFFSETS] = {OF_SEGMENTS(offsets, ROLE_OFFSETS)},
    [ROLE_ENDS] = {OF_SEGMENTS(ends, ROLE_ENDS)},
    [ROLE_INDICES] = {OF_SEGMENTS(indices, ROLE_INDICES)},
    [ROLE_KEYS] = {OF_SEGMENTS(keys, ROLE_KEYS)},
    [ROLE_SEGMENT_COUNT] = {OF_SEGMENTS(segment_count, ROLE_SEGMENT_COUNT)},
    [ROLE_WORKSPACE] = {"workspace", "workspace", ROLE_WORKSPACE, true,
                        offsetof(arguments, extras.workspace), 0, 0, 0},
};

#undef LATER
#undef OF_SEGMENTS
#undef OTHER_INPUT
#undef IN_PROBLEM

/* A role's fields, to read or to set. */
#define ROLE_POINTER(args, role) (*(void **)((char *)(args) + roles[role].pointer))
#define ROLE_TYPE(problem, role) (*(gsum_type *)((char *)(problem) + roles[role].type))
#define ROLE_LAYOUT(problem, role) (*(gsum_layout *)((char *)(problem) + roles[role].layout))
#define ROLE_STRIDES(problem, role) ((int64_t *)((char *)(problem) + roles[role].strides))

typedef void *results_by_op[32];

/* Puts the results of this set of stats in `by_op`, as the public calls take them. */
static inline void operands_gather_stats(arguments *args, uint32_t stats, results_by_op by_op)
{
    if (!stats)
        return;
    for (int role = ROLE_RESULT; stats; stats &= stats - 1, role++)
        by_op[__builtin_ctz(stats)] = ROLE_POINTER(args, role);
    args->result = (void *)by_op;
    args->extras.second_result = NULL;
}
