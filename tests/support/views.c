#include "tests/support/views.h"

#include "tests/support/reference/reference.h"

#include <math.h>
#include <string.h>

typedef struct view_axis {
    int64_t extent, stride, result_stride;
    bool reduced;
} view_axis;

typedef struct view {
    int ndim;
    view_axis axes[GSUM_MAX_DIMS];
} view;

static void shuffle(int *order, int count, rng *random)
{
    for (int i = 0; i < count; i++) {
        int j = (int)rng_between(random, 0, i);
        order[i] = i;
        order[i] = order[j];
        order[j] = i;
    }
}

/* Small and large extents are equally likely, and those around a power of two more so. */
static int64_t random_extent(rng *random, int64_t most)
{
    int64_t power = INT64_C(1) << rng_between(random, 0, ilogb((double)most));
    int64_t extent = rng_one_in(random, 2) ? power + rng_between(random, -1, 1)
                                           : rng_between(random, power, 2 * power);
    return extent < 1 ? 1 : extent > most ? most : extent;
}

/* Nests the axes in a random order. Now and then one is padded, stepped over or reversed. */
static void random_strides(int ndim, const int64_t *shape, int64_t *strides, rng *random)
{
    int order[GSUM_MAX_DIMS], gaps = 2;
    int64_t next = 1;
    shuffle(order, ndim, random);
    for (int i = 0; i < ndim; i++) {
        if (rng_one_in(random, 6) && gaps-- > 0)
            next = rng_one_in(random, 2) ? next * 2 : next + rng_between(random, 1, 3);
        strides[order[i]] = rng_one_in(random, 5) ? -next : next;
        next *= shape[order[i]] ? shape[order[i]] : 1;
    }
}

static void random_shape(gsum_problem *p, rng *random, int64_t elements)
{
    int order[GSUM_MAX_DIMS];
    p->ndim = (int)rng_between(random, 1, rng_one_in(random, 4) ? GSUM_MAX_DIMS : 3);
    shuffle(order, p->ndim, random);
    for (int i = 0; i < p->ndim; i++) {
        int left = p->ndim - 1 - i;
        int64_t extent = left ? random_extent(random, (elements >> left) + 1)
                              : rng_between(random, elements / 8 + 1, elements + 1);
        p->shape[order[i]] = extent;
        elements /= extent;
    }
    if (rng_one_in(random, 40))
        p->shape[order[p->ndim - 1]] = 0;
}

gsum_problem random_view(rng *random, int64_t elements)
{
    gsum_problem p = {.type = GSUM_F32};
    random_shape(&p, random, elements);
    p.layout = rng_one_in(random, 2) ? GSUM_STRIDED : rng_between(random, 0, GSUM_COLUMN_MAJOR);
    if (p.layout == GSUM_STRIDED)
        random_strides(p.ndim, p.shape, p.strides, random);
    int order[GSUM_MAX_DIMS];
    shuffle(order, p.ndim, random);
    p.naxes = (int)rng_between(random, 1, p.ndim > 1 ? p.ndim - 1 : 1);
    if (rng_one_in(random, 8))
        p.naxes = rng_one_in(random, 3) ? GSUM_NO_AXES : 0;
    for (int i = 0; i < p.ndim; i++) {
        if (i < p.naxes)
            p.axes[i] = rng_one_in(random, 3) ? order[i] - p.ndim : order[i];
        if (p.layout == GSUM_STRIDED && rng_one_in(random, 8))
            p.strides[i] = 0;
    }
    return p;
}

void problem_take_view(gsum_problem *problem, const gsum_problem *from)
{
    problem->ndim = from->ndim;
    problem->layout = from->layout;
    problem->naxes = from->naxes;
    memcpy(problem->shape, from->shape, sizeof from->shape);
    memcpy(problem->strides, from->strides, sizeof from->strides);
    memcpy(problem->axes, from->axes, sizeof from->axes);
}

void randomise_result_layout(gsum_problem *problem, rng *random)
{
    reference r = reference_of(problem);
    for (int axis = 0; axis < GSUM_MAX_DIMS; axis++)
        problem->result_strides[axis] = 0;
    problem->result_layout = rng_between(random, GSUM_LAYOUT_DEFAULT, GSUM_STRIDED);
    if (problem->result_layout == GSUM_STRIDED)
        random_strides(r.result.ndim, r.result.shape, problem->result_strides, random);
}

static view view_of(const gsum_problem *problem)
{
    reference r = reference_of(problem);
    view v = {0};
    for (int i = 0; i < r.kept.ndim; i++)
        v.axes[v.ndim++] =
            (view_axis){r.kept.shape[i], r.kept.strides[i], r.result.strides[i], false};
    for (int i = 0; i < r.reduced.ndim; i++)
        v.axes[v.ndim++] = (view_axis){r.reduced.shape[i], r.reduced.strides[i], 0, true};
    return v;
}

static void split_an_axis(view *v, rng *random)
{
    view_axis *axis = &v->axes[rng_between(random, 0, v->ndim - 1)];
    int64_t inner = rng_between(random, 1, 4); /* with 1, this adds a unit axis */
    if (axis->extent % inner != 0)
        return;
    v->axes[v->ndim++] = (view_axis){axis->extent / inner, axis->stride * inner,
                                     axis->result_stride * inner, axis->reduced};
    axis->extent = inner;
    if (inner == 1)
        axis->stride = rng_between(random, -9, 9);
}

gsum_problem respell(const gsum_problem *problem, rng *random)
{
    view v = view_of(problem);
    for (int i = 0; i < 3 && v.ndim > 0 && v.ndim < GSUM_MAX_DIMS; i++)
        split_an_axis(&v, random);

    gsum_problem p = {.op = problem->op, .type = problem->type, .ndim = v.ndim};
    p.result_type = problem->result_type;
    p.ddof = problem->ddof;
    p.flags = problem->flags;
    p.layout = p.result_layout = GSUM_STRIDED;
    int order[GSUM_MAX_DIMS], kept = 0;
    shuffle(order, v.ndim, random);
    for (int i = 0; i < v.ndim; i++) {
        const view_axis *axis = &v.axes[order[i]];
        int direction = rng_one_in(random, 3) ? -1 : 1;
        p.shape[i] = axis->extent;
        p.strides[i] = direction * axis->stride;
        if (axis->reduced)
            p.axes[p.naxes++] = rng_one_in(random, 2) ? i : i - v.ndim;
        else
            p.result_strides[kept++] = direction * axis->result_stride;
    }
    if (p.naxes == 0)
        p.naxes = GSUM_NO_AXES;
    return p;
}

void randomise_segments(gsum_problem *problem, gsum_segments *storage, rng *random)
{
    if (problem->ndim == 0)
        return;
    memset(problem->axes, 0, sizeof problem->axes);
    problem->naxes = 1;
    problem->axes[0] = (int)rng_between(random, 0, problem->ndim - 1);
    int64_t length = problem->shape[problem->axes[0]];
    *storage = (gsum_segments){.count = rng_between(random, 0, 2 * length + 1) >>
                                        rng_between(random, 0, 8),
                               .offset_type = rng_between(random, GSUM_I8, GSUM_U64),
                               .has_ends = rng_one_in(random, 3),
                               .offset_stride = rng_between(random, -1, 2)};
    if (length > 0 && rng_one_in(random, 3)) {
        storage->index_type = rng_between(random, GSUM_I8, GSUM_U64);
        storage->index_count = rng_between(random, 0, 2 * length);
    }
    storage->gathers_all = storage->index_type && rng_one_in(random, 3);
    if (rng_one_in(random, 4))
        *storage = (gsum_segments){storage->count, .key_type = storage->offset_type,
                                   .key_stride = storage->offset_stride};
    problem->segments = storage;
    problem->flags &= ~GSUM_MERGE;
    problem->result_layout = rng_one_in(random, 2) ? GSUM_LAYOUT_DEFAULT : GSUM_COLUMN_MAJOR;
    memset(problem->result_strides, 0, sizeof problem->result_strides);
}
