#include "runtime/problem/form.h"

#include "base/error.h"
#include "base/setting.h"
#include "runtime/problem/catalog.h"
#include "runtime/problem/segments.h"
#include "runtime/problem/state.h"
#include "runtime/problem/validate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool multiply(int64_t a, int64_t b, int64_t *product)
{
    return !__builtin_mul_overflow(a, b, product) && *product <= FORM_LARGEST &&
           *product >= -FORM_LARGEST;
}

/* The extent of one of the problem's axes in a role's array; -1 if the array lacks that axis. */
static int64_t extent_in(const gsum_problem *p, const bool *reduced, int axis, operand_role role)
{
    const gsum_segments *s = p->segments;
    if (!reduced[axis] || role == ROLE_X)
        return p->shape[axis];
    if (role == ROLE_RESULT)
        return s ? s->count : -1;
    return s && s->index_type && !s->gathers_all ? s->index_count : p->shape[axis];
}

/* As in NumPy, the other extents must fit even if one is zero. */
static gsum_status check_size(const gsum_problem *p, const bool *reduced, operand_role role)
{
    int64_t product = 1;
    for (int i = 0; i < p->ndim; i++) {
        int64_t extent = extent_in(p, reduced, i, role);
        if (!multiply(product, extent > 0 ? extent : 1, &product))
            return INVALID("%s overflows: it has more than 2^52 elements",
                           role == ROLE_X        ? "shape"
                           : role == ROLE_RESULT ? "the result"
                                                 : "the gathered array");
    }
    return GSUM_OK;
}

static gsum_status count_elements(const gsum_problem *p, const bool *reduced, form *f)
{
    TRY(check_size(p, reduced, ROLE_X));
    if (p->segments) {
        TRY(check_size(p, reduced, ROLE_INDEX));
        TRY(check_size(p, reduced, ROLE_RESULT));
    }
    f->count = 1;
    f->results = form_reduces_segments(f) ? f->segments.count : 1;
    for (int i = 0; i < p->ndim; i++) {
        *(reduced[i] ? &f->count : &f->results) *= p->shape[i];
    }
    if (f->kind == KIND_DENSE)
        return GSUM_OK;
    f->sources = f->count;
    f->count = f->segments.index_type ? f->segments.index_count : f->count;
    int64_t elements = 0;
    if (f->results > 0 &&
        !multiply(f->count, f->results / (form_reduces_segments(f) ? f->segments.count : 1),
                  &elements))
        return INVALID("the gathered array overflows: it has more than 2^52 elements");
    if (f->count > 0 && f->sources == 0)
        return INVALID("there are indices, but the axis that they index is empty");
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

static void list_operands(form *f)
{
    const operation *does = &f->operation;
    operand *list = f->operands;
    gsum_type state = CATALOG_STATE(state_bytes(f->op, does));
    f->type = does->merges ? state : does->input_type;
    f->result_type = does->partial ? state : does->result_type;
    list[ROLE_X].type = f->type == GSUM_NO_INPUT ? GSUM_TYPE_DEFAULT : f->type;
    for (int i = 0; i < does->nothers; i++)
        list[ROLE_Y + i].type = does->other_types[i];
    list[ROLE_WHERE].type = does->has_mask ? GSUM_BOOL : GSUM_TYPE_DEFAULT;
    list[ROLE_RESULT].type = f->result_type;
    for (operand_role role = 0; role < ROLES; role++)
        list[role].is_written = roles[role].is_written;
    for (int n = 0; does->partial && does->stats && n < operation_members(does, f->op); n++)
        list[ROLE_RESULT + n].type =
            CATALOG_STATE(state_member_bytes(does, operation_member(does, f->op, n)));
    if (does->partial)
        return;
    list[ROLE_SECOND].type = does->second_type;
    list[ROLE_SECOND].is_optional = catalog_op_has(f->op, OP_ARG | OP_CUTS);
    for (int n = 0; n < operation_members(does, f->op); n++)
        list[ROLE_RESULT + n].type = operation_member_type(does, operation_member(does, f->op, n));
    list[ROLE_INITIAL].type = does->takes_initial ? f->result_type : GSUM_TYPE_DEFAULT;
    list[ROLE_INITIAL].is_optional = true;
}

/* Gives each of the problem's axes its stride in one role's array. */
static void list_strides(const gsum_problem *p, const bool *reduced, operand_role role,
                         form_axis *axes)
{
    int64_t shape[GSUM_MAX_DIMS] = {0}, strides[GSUM_MAX_DIMS] = {0};
    int ndim = 0;
    for (int i = 0; i < p->ndim; i++)
        if (extent_in(p, reduced, i, role) >= 0)
            shape[ndim++] = extent_in(p, reduced, i, role);
    bool has_own_shape = role == ROLE_RESULT ||
                         (p->segments && p->segments->index_type && !p->segments->gathers_all);
    bool follows_x = role != ROLE_INDEX && ROLE_LAYOUT(p, role) == GSUM_LAYOUT_DEFAULT &&
                     (!has_own_shape || p->layout == GSUM_COLUMN_MAJOR);
    operand_role given = follows_x ? ROLE_X : role;
    resolve_strides(role == ROLE_INDEX ? GSUM_ROW_MAJOR : ROLE_LAYOUT(p, given),
                    ROLE_STRIDES(p, given), shape, ndim, strides);
    for (int i = 0, next = 0; i < p->ndim; i++)
        axes[i].strides[role] = extent_in(p, reduced, i, role) >= 0 ? strides[next++] : 0;
}

static gsum_status stretch(operand *o, int64_t extent, int64_t stride, operand_role role)
{
    int64_t distance = 0;
    if (!multiply(extent - 1, stride, &distance) || o->length + llabs(distance) > FORM_LARGEST)
        return INVALID("%s overflow: they span more than 2^52 elements",
                       role == ROLE_X        ? "strides"
                       : role == ROLE_RESULT ? "result_strides"
                                             : "another input's strides");
    o->length += llabs(distance);
    o->low += distance < 0 ? distance : 0;
    return GSUM_OK;
}

bool form_axis_is_inside(form_axis a, form_axis b)
{
    if (a.strides[ROLE_X] != b.strides[ROLE_X])
        return (uint64_t)a.strides[ROLE_X] - 1 < (uint64_t)b.strides[ROLE_X] - 1; /* 0 goes last */
    if (llabs(a.strides[ROLE_RESULT]) != llabs(b.strides[ROLE_RESULT]))
        return llabs(a.strides[ROLE_RESULT]) < llabs(b.strides[ROLE_RESULT]);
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
    for (operand_role role = 0; role < STRIDED_ROLES; role++)
        axis.strides[role] = -axis.strides[role];
    return axis;
}

static gsum_status add_axis(form *f, form_axis axis, bool reduced)
{
    if (axis.extent < 2 || (reduced && f->count == 0))
        return GSUM_OK;
    if (f->count == 0)
        axis = (form_axis){axis.extent, {[ROLE_RESULT] = axis.strides[ROLE_RESULT]}};
    int64_t leading = axis.strides[ROLE_X] ? axis.strides[ROLE_X] : axis.strides[ROLE_RESULT];
    for (operand_role role = 0; role < STRIDED_ROLES; role++) {
        TRY(stretch(&f->operands[role], axis.extent, axis.strides[role], role));
        f->operands[role].start += leading < 0 ? (axis.extent - 1) * axis.strides[role] : 0;
    }
    insert_axis(reduced ? f->reduced : f->kept, reduced ? &f->nreduced : &f->nkept,
                leading < 0 ? form_axis_reversed(axis) : axis);
    return GSUM_OK;
}

static bool is_gathered(const form *f, operand_role role)
{
    return f->operation.index_type && (role == ROLE_X || f->operation.gathers_all);
}

/* Offsets count along this axis as the caller does, so it is neither turned nor dropped. It must
 * come after the other kept axes are in place. */
static gsum_status add_cut_axis(form *f, form_axis axis)
{
    form_axis segments = {f->segments.count, {[ROLE_RESULT] = axis.strides[ROLE_RESULT]}};
    axis.extent = f->count;
    axis.strides[ROLE_RESULT] = 0;
    for (operand_role role = 0; role < STRIDED_ROLES; role++) {
        int64_t extent = is_gathered(f, role) && f->count > 0 ? f->sources : f->count;
        if (extent < 2)
            axis.strides[role] =
                role == ROLE_X || (role != ROLE_RESULT && f->operands[role].length);
        else
            TRY(stretch(&f->operands[role], extent, axis.strides[role], role));
    }
    f->reduced[f->nreduced++] = axis;
    if (!form_reduces_segments(f))
        return GSUM_OK;
    segments.strides[ROLE_RESULT] *= segments.extent > 1;
    f->kept[f->nkept++] = segments;
    return stretch(&f->operands[ROLE_RESULT], segments.extent, segments.strides[ROLE_RESULT],
                   ROLE_RESULT);
}

static bool continues(const form_axis *inner, const form_axis *outer)
{
    bool all = true;
    for (operand_role role = 0; role < STRIDED_ROLES; role++)
        all &= outer->strides[role] == inner->strides[role] * inner->extent;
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
    bool rows = f->nreduced > 0 && f->reduced[0].strides[ROLE_X] == 1;
    if (f->kind == KIND_DENSE && f->nkept == 0 && (f->nreduced == 0 || (f->nreduced == 1 && rows)))
        return LAYOUT_WHOLE;
    if (rows)
        return LAYOUT_ROWS;
    return f->nkept > 0 && f->kept[0].strides[ROLE_X] == 1 ? LAYOUT_COLUMNS : LAYOUT_STRIDED;
}

static gsum_status lay_out_axes(form *f, const gsum_problem *p, const bool *reduced)
{
    form_axis axes[GSUM_MAX_DIMS] = {{0}};
    const form_axis *cut = NULL;
    for (operand_role role = 0; role < STRIDED_ROLES; role++) {
        if (role == ROLE_INDEX ? f->operation.indexed : role == ROLE_X || f->operands[role].type) {
            list_strides(p, reduced, role, axes);
            f->operands[role].length = role == ROLE_RESULT || f->count > 0;
        }
    }
    for (int i = 0; i < p->ndim; i++) {
        axes[i].extent = p->shape[i];
        if (reduced[i] && f->kind != KIND_DENSE)
            cut = &axes[i];
        else
            TRY(add_axis(f, axes[i], reduced[i]));
    }
    merge_axes(f->kept, &f->nkept);
    merge_axes(f->reduced, &f->nreduced);
    if (cut)
        TRY(add_cut_axis(f, *cut));
    for (operand_role role = STRIDED_ROLES; role < ROLES; role++) {
        operand *own = &f->operands[role];
        const operand *like = &f->operands[roles[role].lies_as];
        own->low = like->low, own->length = like->length, own->start = like->start;
    }
    f->layout = classify(f);

    footprint result = form_footprint(f, ROLE_RESULT, NULL);
    if (footprint_repeats(&result))
        return FAIL(GSUM_ERROR_INVALID, "result_strides make the result overlap itself");
    return GSUM_OK;
}

/* Until here, a list was a vector with an element for each array. Now only its results keep that
 * axis, and the inputs get one that is as long as any array can be. */
static void turn_into_list(form *f, const gsum_problem *p)
{
    f->kind = KIND_LIST;
    f->list = p->list;
    f->layout = p->list == GSUM_LIST_EACH ? LAYOUT_ROWS : LAYOUT_WHOLE;
    f->arrays = p->shape[0];
    f->count = 0;
    f->nreduced = 1;
    f->reduced[0] = (form_axis){.extent = FORM_LARGEST};
    for (operand_role role = ROLE_X; role < ROLE_RESULT; role++) {
        f->reduced[0].strides[role] =
            role == ROLE_INDEX ? f->operation.indexed : f->operands[role].type != 0;
        f->kept[0].strides[role] = f->operands[role].length = 0;
    }
}

gsum_status form_from_problem(form *out, const gsum_problem *problem)
{
    bool reduced[GSUM_MAX_DIMS];
    TRY(validate_problem(problem, reduced));
    memset(out, 0, sizeof *out); /* padding too, so that forms compare as bytes */
    out->op = problem->op;
    TRY(operation_from_problem(&out->operation, problem));
    list_operands(out);
    if (problem->segments)
        segments_read(out, problem);
    TRY(count_elements(problem, reduced, out));
    if (out->results > 0)
        TRY(lay_out_axes(out, problem, reduced));
    if (problem->list)
        turn_into_list(out, problem);
    return problem->segments ? segments_list_operands(out) : GSUM_OK;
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
    return form_check_count(f, does->index_type && catalog_op_has(f->op, OP_ARG) ? f->sources
                                                                                 : f->count);
}

gsum_status form_check_count(const form *f, int64_t count)
{
    const operation *does = &f->operation;
    if (!does->partial && !does->merges && count > operation_most_count(does, f->op))
        return INVALID("a result of type %s is too narrow for the %s of %" PRId64
                       " elements: it holds "
                       "whole numbers up to %" PRId64,
                       catalog_type(does->result_type)->name, catalog_op(f->op)->name, count,
                       operation_largest_result(does, f->op));
    return GSUM_OK;
}

int64_t form_elements(const form *f)
{
    bool is_cut = form_reduces_segments(f) && f->results > 0;
    return f->count * (is_cut ? f->results / f->segments.count : f->results);
}

int64_t form_mean_count(const form *f)
{
    return f->segments.count > 0 ? f->count / f->segments.count : f->count;
}

int64_t form_bytes(const form *f)
{
    int64_t bytes = 0;
    for (operand_role role = 0; role < ROLES; role++) {
        const operand *o = &f->operands[role];
        int64_t elements = o->is_list      ? segments_in_list(f, role)
                           : o->is_written ? f->results
                                           : form_elements(f);
        if (o->type && !o->is_optional)
            bytes += (elements < o->length ? elements : o->length) * catalog_type(o->type)->bytes;
    }
    return bytes;
}

footprint form_footprint(const form *f, operand_role role, const void *pointer)
{
    const operand *o = &f->operands[role];
    operand_role strided = roles[role].lies_as;
    footprint print = {.element_bytes = catalog_type(o->type)->bytes};
    print.low = (uintptr_t)pointer + (uint64_t)(o->low * print.element_bytes);
    if (o->is_list) {
        print.axes[print.naxes++] = (struct footprint_axis){o->length, 1};
        return print;
    }
    for (int i = 0; i < (strided == ROLE_RESULT ? f->nkept : form_kept_in_inputs(f)); i++)
        print.axes[print.naxes++] =
            (struct footprint_axis){f->kept[i].extent, llabs(f->kept[i].strides[strided])};
    for (int i = 0; i < f->nreduced && strided != ROLE_RESULT; i++)
        print.axes[print.naxes++] =
            (struct footprint_axis){is_gathered(f, role) ? f->sources : f->reduced[i].extent,
                                    llabs(f->reduced[i].strides[strided])};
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
