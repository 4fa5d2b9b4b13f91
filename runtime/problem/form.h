/* The canonical form of a problem: equal work has an equal form, however it was spelled.
 * Unit axes are dropped, reversed ones turned round, and the rest ordered by stride and merged. */
#pragma once

#include "runtime/problem/footprint.h"
#include "runtime/problem/operands.h"
#include "runtime/problem/operation.h"

/* No count or offset passes this, so that sums of them, in bytes, cannot overflow. */
#define FORM_LARGEST (INT64_C(1) << 52)

typedef struct form_axis {
    int64_t extent; /* at least 2, but for the two axes of segments */

    /* x's is negative only along segments. It is 0 for a role that is not used, and for a reduced
     * axis's result. */
    int64_t strides[STRIDED_ROLES];
} form_axis;

/* The order of axes in a form. */
bool form_axis_is_inside(form_axis a, form_axis b);

form_axis form_axis_reversed(form_axis axis);

/* One of a problem's arrays. Its places are in elements, counted from the user's pointer. */
typedef struct operand {
    gsum_type type; /* as it is in memory; GSUM_TYPE_DEFAULT if the problem has no such array */
    bool is_optional, is_written;
    bool is_list;        /* it has a length of its own, and none of the problem's axes */
    int64_t low, length; /* it touches nothing outside these */
    int64_t start;       /* where it is when x is at its lowest */
} operand;

/* How elements belong to results. A family serves only the kinds that it names. */
typedef enum form_kind {
    KIND_DENSE,    /* each result has the elements along some axes of one array */
    KIND_SEGMENTS, /* the one reduced axis is cut up; the last kept axis counts the segments */
    KIND_KEYS,     /* the same, but each place on that axis names its segment */
    KIND_RUNS,     /* nothing is reduced: the results are the runs along one axis */
    KIND_GROUPING, /* likewise, but they are the offsets and indices of its groups */
    KIND_LIST      /* each call names the arrays, with their sizes and strides */
} form_kind;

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
    form_kind kind;
    gsum_list list;
    form_layout layout;
    int nkept, nreduced;

    /* Forms that are equal up to here differ only in their sizes. */
    int64_t
        count; /* elements in each result, or along the axis that segments cut up; 0 in a list */
    int64_t results; /* with 0, there are no axes at all */

    gsum_segments segments; /* with its strides spelled out; zero if it is dense */
    int64_t sources;        /* x's extent along their axis, which with indices is not `count` */
    int64_t arrays;         /* in a list */

    form_axis kept[GSUM_MAX_DIMS], reduced[GSUM_MAX_DIMS]; /* by x's stride, with 0 last */
    operand operands[ROLES];
} form;

/* Checks everything about a problem that can be checked without memory or a GPU. */
gsum_status form_from_problem(form *out, const gsum_problem *problem);

/* The same for a caller's problem, which GSUM_EXACT in the environment makes exact if it can be. */
gsum_status form_for_call(form *out, const gsum_problem *problem);

/* Refuses what would give a wrong answer if it ran. Workloads and databases may hold such a
 * problem, so the functions above let it pass. */
gsum_status form_check_answer(const form *f);

/* Whether the result's type holds the index or the count of so many elements. */
gsum_status form_check_count(const form *f, int64_t count);

/* The simplest problem that has this form. Its text names the form in logs and the database. Its
 * `segments` point into the form. */
gsum_problem form_to_problem(const form *f);

/* The kept axes, and then the reduced ones. */
static inline const form_axis *form_axis_at(const form *f, int index)
{
    return index < f->nkept ? &f->kept[index] : &f->reduced[index - f->nkept];
}

/* For the loops of every call, which need not visit each result that stats could have. */
static inline operand_role form_next_role(const form *f, operand_role role)
{
    bool ends_results = role >= ROLE_SECOND && role < ROLE_INITIAL && !f->operands[role].type;
    return ends_results ? ROLE_INITIAL : role + 1;
}

static inline bool form_reduces_segments(const form *f)
{
    return f->kind == KIND_SEGMENTS || f->kind == KIND_KEYS;
}

static inline bool form_has_segments(const form *f)
{
    return f->kind != KIND_DENSE && f->kind != KIND_LIST;
}

/* The kept axes that the inputs have too. */
static inline int form_kept_in_inputs(const form *f)
{
    return f->nkept - (form_reduces_segments(f) && f->nkept > 0);
}

/* In all the results together, unless segments overlap or leave gaps. */
int64_t form_elements(const form *f);

/* In one result: a mean, for segments. */
int64_t form_mean_count(const form *f);

/* Input read plus results written. */
int64_t form_bytes(const form *f);

/* The memory that a call touches, given the user's pointer. */
footprint form_footprint(const form *f, operand_role role, const void *pointer);

const char *form_layout_name(form_layout layout);
