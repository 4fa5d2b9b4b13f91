#include "runtime/problem/form.h"

#include "base/error.h"
#include "base/setting.h"
#include "runtime/problem/catalog.h"
#include "runtime/problem/state.h"
#include "runtime/problem/validate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* No count or offset passes this, so that sums of them, in bytes, cannot overflow. */
static const int64_t LARGEST = INT64_C(1) << 52;

static bool multiply(int64_t a, int64_t b, int64_t *product)
{
    return !__builtin_mul_overflow(a, b, product) && *product <= LARGEST && *product >= -LARGEST;
}

/* As in NumPy, the other extents must fit even if one is zero. */
static gsum_status count_elements(const gsum_problem *p, const bool *reduced, form *f)
{
    int64_t product = 1;
    f->count = f->results = 1;
    for (int i = 0; i < p->ndim; i++) {
        if (!multiply(product, p->shape[i] ? p->shape[i] : 1, &product))
            return FAIL(GSUM_ERROR_INVALID, "shape overflows: it has more than 2^52 elements");
        *(reduced[i] ? &f->count : &f->results) *= p->shape[i];
    }
    return GSUM_OK;
}

static void resolve_strides(gsum_layout layout, const int64_t *given, const int64_t *shape,
                            int ndim, int64_t *strides)
{
    int64_t dense = 1;
    for (int step = 0; step < ndim; step++) {
        int i = layout == GSUM_COLUMN_MAJOR ? step : ndim - 1 - step;
        strides[i] = layout == GSUM_STRIDED ? given[i] : dense;
        dense *= shape[i];
    }
}

static void list_companions(const gsum_problem *p, const operation *does, form_axis *axes)
{
    for (int c = 0; c < FORM_COMPANIONS; c++) {
        int64_t strides[GSUM_MAX_DIMS] = {0};
        if (c == FORM_INDEX && does->indexed)
            resolve_strides(GSUM_ROW_MAJOR, NULL, p->shape, p->ndim, strides);
        else if (c < does->nothers && p->others[c].layout == GSUM_LAYOUT_DEFAULT)
            resolve_strides(p->layout, p->strides, p->shape, p->ndim, strides);
        else if (c < does->nothers)
            resolve_strides(p->others[c].layout, p->others[c].strides, p->shape, p->ndim, strides);
        for (int i = 0; i < p->ndim; i++)
            axes[i].companion_strides[c] = strides[i];
    }
}

/* Every axis of the problem, in its order, with strides as given. */
static void list_axes(const gsum_problem *p, const bool *reduced, form_axis *axes)
{
    int64_t strides[GSUM_MAX_DIMS];
    int64_t result_shape[GSUM_MAX_DIMS] = {0};
    int64_t result_strides[GSUM_MAX_DIMS] = {0};
    int nkept = 0;
    for (int i = 0; i < p->ndim; i++)
        if (!reduced[i])
            result_shape[nkept++] = p->shape[i];
    bool follows = p->result_layout == GSUM_LAYOUT_DEFAULT && p->layout == GSUM_COLUMN_MAJOR;
    resolve_strides(p->layout, p->strides, p->shape, p->ndim, strides);
    resolve_strides(follows ? p->layout : p->result_layout, p->result_strides, result_shape, nkept,
                    result_strides);
    nkept = 0;
    for (int i = 0; i < p->ndim; i++)
        axes[i] = (form_axis){.extent = p->shape[i],
                              .stride = strides[i],
                              .result_stride = reduced[i] ? 0 : result_strides[nkept++]};
}

static gsum_status stretch(form_span *span, int64_t extent, int64_t stride, const char *name)
{
    int64_t reach = 0;
    if (!multiply(extent - 1, stride, &reach) || span->length + llabs(reach) > LARGEST)
        return FAIL(GSUM_ERROR_INVALID, "%s overflow: they span more than 2^52 elements", name);
    span->length += llabs(reach);
    span->low += reach < 0 ? reach : 0;
    return GSUM_OK;
}

bool form_axis_is_inside(form_axis a, form_axis b)
{
    if (a.stride != b.stride)
        return (uint64_t)a.stride - 1 < (uint64_t)b.stride - 1; /* 0 goes last */
    if (llabs(a.result_stride) != llabs(b.result_stride))
        return llabs(a.result_stride) < llabs(b.result_stride);
    return a.extent < b.extent;
}

static void insert_axis(form_axis *axes, int *count, form_axis axis)
{
    int at = (*count)++;
    for (; at > 0 && form_axis_is_inside(axis, axes[at - 1]); at--)
        axes[at] = axes[at - 1];
    axes[at] = axis;
}

form_axis form_axis_reversed(form_axis axis)
{
    axis.stride = -axis.stride;
    axis.result_stride = -axis.result_stride;
    for (int c = 0; c < FORM_COMPANIONS; c++)
        axis.companion_strides[c] = -axis.companion_strides[c];
    return axis;
}

static gsum_status add_axis(form *f, form_axis axis, bool reduced)
{
    if (axis.extent < 2 || (reduced && f->count == 0))
        return GSUM_OK;
    if (f->count == 0)
        axis = (form_axis){.extent = axis.extent, .result_stride = axis.result_stride};
    TRY(stretch(&f->input, axis.extent, axis.stride, "strides"));
    TRY(stretch(&f->result, axis.extent, axis.result_stride, "result_strides"));
    for (int c = 0; c < f->operation.nothers; c++)
        TRY(stretch(&f->others[c], axis.extent, axis.companion_strides[c],
                    "another input's strides"));
    if (axis.stride < 0 || (axis.stride == 0 && axis.result_stride < 0)) {
        f->result_start += (axis.extent - 1) * axis.result_stride;
        for (int c = 0; c < FORM_COMPANIONS; c++)
            f->companion_starts[c] += (axis.extent - 1) * axis.companion_strides[c];
        axis = form_axis_reversed(axis);
    }
    if (reduced)
        insert_axis(f->reduced, &f->nreduced, axis);
    else
        insert_axis(f->kept, &f->nkept, axis);
    return GSUM_OK;
}

static bool continues(const form_axis *inner, const form_axis *outer)
{
    bool all = outer->stride == inner->stride * inner->extent &&
               outer->result_stride == inner->result_stride * inner->extent;
    for (int c = 0; c < FORM_COMPANIONS; c++)
        all &= outer->companion_strides[c] == inner->companion_strides[c] * inner->extent;
    return all;
}

static void merge_axes(form_axis *axes, int *count)
{
    int merged = 0;
    for (int i = 0; i < *count; i++) {
        form_axis *inner = merged > 0 ? &axes[merged - 1] : NULL;
        if (inner && continues(inner, &axes[i]))
            inner->extent *= axes[i].extent;
        else
            axes[merged++] = axes[i];
    }
    memset(axes + merged, 0, (size_t)(*count - merged) * sizeof *axes);
    *count = merged;
}

static form_layout classify(const form *f)
{
    bool rows = f->nreduced > 0 && f->reduced[0].stride == 1;
    if (f->nkept == 0 && (f->nreduced == 0 || (f->nreduced == 1 && rows)))
        return LAYOUT_WHOLE;
    if (rows)
        return LAYOUT_ROWS;
    return f->nkept > 0 && f->kept[0].stride == 1 ? LAYOUT_COLUMNS : LAYOUT_STRIDED;
}

gsum_status form_from_problem(form *out, const gsum_problem *problem)
{
    bool reduced[GSUM_MAX_DIMS];
    TRY(validate_problem(problem, reduced));
    memset(out, 0, sizeof *out); /* padding too, so that forms compare as bytes */
    out->op = problem->op;
    const operation *does = &out->operation;
    TRY(operation_from_problem(&out->operation, problem));
    gsum_type state = CATALOG_STATE(state_bytes(out->op, does));
    out->type = does->merges ? state : does->input_type;
    out->result_type = does->partial ? state : does->result_type;
    TRY(count_elements(problem, reduced, out));
    if (out->results == 0)
        return GSUM_OK;

    form_axis axes[GSUM_MAX_DIMS];
    list_axes(problem, reduced, axes);
    list_companions(problem, does, axes);
    out->input.length = out->count > 0;
    for (int c = 0; c < does->nothers; c++)
        out->others[c].length = out->count > 0;
    out->result.length = 1;
    for (int i = 0; i < problem->ndim; i++)
        TRY(add_axis(out, axes[i], reduced[i]));
    merge_axes(out->kept, &out->nkept);
    merge_axes(out->reduced, &out->nreduced);
    out->layout = classify(out);

    footprint result = form_result_footprint(out, out->result_type, NULL);
    if (footprint_repeats(&result))
        return FAIL(GSUM_ERROR_INVALID, "result_strides make the result overlap itself");
    return GSUM_OK;
}

gsum_status form_for_call(form *out, const gsum_problem *problem)
{
    TRY(form_from_problem(out, problem));
    if (!setting_is_on("GSUM_EXACT"))
        return GSUM_OK;
    gsum_problem exact = *problem;
    exact.flags |= GSUM_EXACT;
    return form_from_problem(out, &exact) == GSUM_OK ? GSUM_OK : form_from_problem(out, problem);
}

gsum_status form_check_answer(const form *f)
{
    const operation *does = &f->operation;
    if (does->partial && does->ddof != 0)
        return INVALID("a partial state takes no ddof: give it to the merge that finishes");
    if (!does->partial && !does->merges && f->count > operation_most_count(does, f->op))
        return INVALID("a result of type %s is too narrow for the %s of %" PRId64
                       " elements: it holds "
                       "whole numbers up to %" PRId64,
                       catalog_type(does->result_type)->name, catalog_op(f->op)->name, f->count,
                       operation_largest_result(does, f->op));
    return GSUM_OK;
}

gsum_type form_input_type(const form *f, int input)
{
    if (input > f->operation.nothers)
        return GSUM_NO_INPUT;
    return input == 0 ? f->type : f->operation.other_types[input - 1];
}

form_span form_input_span(const form *f, int input)
{
    if (form_input_type(f, input) == GSUM_NO_INPUT)
        return (form_span){0, 0};
    return input == 0 ? f->input : f->others[input - 1];
}

int64_t form_bytes(const form *f)
{
    int64_t elements = f->count * f->results;
    int64_t bytes = f->results * catalog_type(f->result_type)->bytes;
    bytes *= 1 + (catalog_op_has(f->op, OP_SECOND) && !f->operation.partial);
    for (int i = 0; i <= f->operation.nothers; i++) {
        int64_t spanned = form_input_span(f, i).length;
        bytes +=
            (elements < spanned ? elements : spanned) * catalog_type(form_input_type(f, i))->bytes;
    }
    return bytes;
}

static footprint start_footprint(const void *pointer, gsum_type type, form_span span)
{
    int bytes = catalog_type(type)->bytes;
    return (footprint){.low = (uintptr_t)pointer + (uint64_t)(span.low * bytes),
                       .element_bytes = bytes};
}

footprint form_input_footprint(const form *f, int input, const void *pointer)
{
    footprint print =
        start_footprint(pointer, form_input_type(f, input), form_input_span(f, input));
    for (int i = 0; i < f->nkept + f->nreduced; i++) {
        const form_axis *axis = i < f->nkept ? &f->kept[i] : &f->reduced[i - f->nkept];
        int64_t stride = input == 0 ? axis->stride : llabs(axis->companion_strides[input - 1]);
        print.axes[print.naxes++] = (struct footprint_axis){axis->extent, stride};
    }
    return print;
}

footprint form_result_footprint(const form *f, gsum_type type, const void *pointer)
{
    footprint print = start_footprint(pointer, type, f->result);
    for (int i = 0; i < f->nkept; i++)
        print.axes[print.naxes++] =
            (struct footprint_axis){f->kept[i].extent, llabs(f->kept[i].result_stride)};
    return print;
}

const char *form_layout_name(form_layout layout)
{
    static const char *const names[] = {[LAYOUT_WHOLE] = "whole",
                                        [LAYOUT_ROWS] = "rows",
                                        [LAYOUT_COLUMNS] = "columns",
                                        [LAYOUT_STRIDED] = "strided"};
    return names[layout];
}
