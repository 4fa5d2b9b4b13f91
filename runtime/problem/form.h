/* The canonical form of a problem: equal work has an equal form, however it was spelled.
 * Unit axes are dropped, reversed ones turned round, and the rest ordered by stride and merged. */
#ifndef RUNTIME_PROBLEM_FORM_H
#define RUNTIME_PROBLEM_FORM_H

#include "runtime/problem/footprint.h"
#include "runtime/problem/operation.h"

/* What moves along with the first input: the other inputs, and then the row-major index. */
enum { FORM_INDEX = GSUM_MAX_OTHERS, FORM_COMPANIONS };

typedef struct form_axis {
    int64_t extent;                             /* at least 2 */
    int64_t stride;                             /* in the input; never negative */
    int64_t result_stride;                      /* 0 for a reduced axis */
    int64_t companion_strides[FORM_COMPANIONS]; /* 0 for those that are not used */
} form_axis;

/* The order of axes in a form. */
bool form_axis_is_inside(form_axis a, form_axis b);

form_axis form_axis_reversed(form_axis axis);

/* The elements that an array touches lie in [low, low + length), counted from the user's pointer.
 */
typedef struct form_span {
    int64_t low, length;
} form_span;

/* How the input lies in memory, which decides the families that can serve it. */
typedef enum form_layout {
    LAYOUT_WHOLE,   /* one result, from consecutive elements */
    LAYOUT_ROWS,    /* a reduced axis has stride 1 */
    LAYOUT_COLUMNS, /* a kept axis has stride 1 */
    LAYOUT_STRIDED  /* neither */
} form_layout;

typedef struct form {
    gsum_op op;
    gsum_type type, result_type; /* as they are in memory, so perhaps partial states */
    operation operation;
    form_layout layout;

    int64_t count;   /* elements in each result; with 0, there are no reduced axes */
    int64_t results; /* with 0, there are no axes at all */

    /* Smallest stride first, and broadcast axes last. The input starts at input.low. */
    int nkept, nreduced;
    form_axis kept[GSUM_MAX_DIMS], reduced[GSUM_MAX_DIMS];

    form_span input, result, others[GSUM_MAX_OTHERS];

    /* Where each is when the input is at its start, counted from the user's pointer. */
    int64_t result_start, companion_starts[FORM_COMPANIONS];
} form;

/* Checks everything about a problem that can be checked without memory or a GPU. */
gsum_status form_from_problem(form *out, const gsum_problem *problem);

/* The same for a caller's problem, which GSUM_EXACT in the environment makes exact if it can be. */
gsum_status form_for_call(form *out, const gsum_problem *problem);

/* Refuses what would give a wrong answer if it ran. Workloads and databases may hold such a
 * problem, so the functions above let it pass. */
gsum_status form_check_answer(const form *f);

/* The plainest problem that has this form. Its text names the form in logs and the database. */
gsum_problem form_to_problem(const form *f);

/* The type of input 0, 1, 2 or 3, and the elements that it touches: none if it is absent. */
gsum_type form_input_type(const form *f, int input);
form_span form_input_span(const form *f, int input);

/* Input read plus results written. */
int64_t form_bytes(const form *f);

/* The memory that a call touches, given the user's pointer. */
footprint form_input_footprint(const form *f, int input, const void *pointer);
footprint form_result_footprint(const form *f, gsum_type type, const void *pointer);

const char *form_layout_name(form_layout layout);

#endif
