#include "tests/support/reference/reference.h"

#include "tests/support/ops.h"
#include "tests/support/reference/arithmetic.h"
#include "tests/support/reference/exact.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int64_t walk_count(const walk *w)
{
    int64_t count = 1;
    for (int axis = 0; axis < w->ndim; axis++)
        count *= w->shape[axis];
    return count;
}

int64_t walk_offset(const walk *w, int64_t index)
{
    int64_t offset = 0;
    for (int axis = w->ndim - 1; axis > 0; axis--) {
        offset += index % w->shape[axis] * w->strides[axis];
        index /= w->shape[axis];
    }
    return offset + index * w->strides[0];
}

int64_t walk_lowest(const walk *w)
{
    int64_t lowest = 0;
    for (int axis = 0; axis < w->ndim && walk_count(w) > 0; axis++)
        if (w->strides[axis] < 0)
            lowest += (w->shape[axis] - 1) * w->strides[axis];
    return lowest;
}

int64_t walk_length(const walk *w)
{
    int64_t length = 1;
    for (int axis = 0; axis < w->ndim; axis++)
        length += (w->shape[axis] - 1) * llabs(w->strides[axis]);
    return walk_count(w) > 0 ? length : 0;
}

static void add_axis(walk *w, int64_t extent, int64_t stride)
{
    w->shape[w->ndim] = extent;
    w->strides[w->ndim++] = stride;
}

static void lay_out(walk *w, gsum_layout layout, const int64_t *strides)
{
    int64_t dense = 1;
    for (int i = 0; i < w->ndim; i++) {
        int axis = layout == GSUM_COLUMN_MAJOR ? i : w->ndim - 1 - i;
        w->strides[axis] = layout == GSUM_STRIDED ? strides[axis] : dense;
        dense *= w->shape[axis];
    }
}

static bool is_reduced(const gsum_problem *p, int axis)
{
    for (int i = 0; i < p->naxes; i++)
        if (p->axes[i] == axis || p->axes[i] == axis - p->ndim)
            return true;
    return p->naxes == 0;
}

static companion companion_of(const gsum_problem *p, gsum_type type, gsum_layout layout,
                              const int64_t *strides)
{
    companion c = {.type = type};
    for (int axis = 0; axis < p->ndim; axis++)
        add_axis(&c.all, p->shape[axis], 0);
    lay_out(&c.all, layout, strides);
    for (int axis = 0; axis < p->ndim; axis++)
        add_axis(is_reduced(p, axis) ? &c.reduced : &c.kept, p->shape[axis], c.all.strides[axis]);
    return c;
}

static bool is_gathered(const gsum_problem *p)
{
    return p->segments && p->segments->index_type && !p->segments->gathers_all;
}

static companion other_of(const gsum_problem *p, const gsum_other *other)
{
    gsum_type type =
        p->op == GSUM_DOT && other == p->others && !other->type ? p->type : other->type;
    if (other->layout == GSUM_LAYOUT_DEFAULT && is_gathered(p) && p->layout == GSUM_STRIDED)
        return companion_of(p, type, GSUM_ROW_MAJOR, NULL);
    if (other->layout == GSUM_LAYOUT_DEFAULT)
        return companion_of(p, type, p->layout, p->strides);
    return companion_of(p, type, other->layout, other->strides);
}

static gsum_type value_type_of(const gsum_problem *p)
{
    if (p->map_type != GSUM_TYPE_DEFAULT)
        return p->map_type;
    if (p->type == GSUM_NO_INPUT && p->op == GSUM_COUNT)
        return GSUM_I32;
    if (!p->map || type_bytes(p->type) >= 4)
        return p->type;
    return type_is_float(p->type) ? GSUM_F32 : GSUM_I32;
}

reference reference_of(const gsum_problem *p)
{
    companion input = companion_of(p, p->type, p->layout, p->strides);
    reference r = {.op = p->op,
                   .type = p->type,
                   .value_type = value_type_of(p),
                   .ddof = p->ddof + p->ddof_fraction};
    r.result_type = p->result_type ? p->result_type : op_result_type(p->op, r.value_type);
    if (op_has(p->op, HAS_INDEX | HAS_PAIR))
        r.second_type = op_has(p->op, HAS_INDEX) ? r.value_type : r.result_type;
    r.skipnan = (p->flags & GSUM_SKIPNAN) && p->op != GSUM_COUNT_NAN;
    r.exact = p->flags & GSUM_EXACT;
    r.mapped = p->map != NULL;
    r.input = input.all;
    r.kept = r.result = input.kept;
    r.reduced = input.reduced;
    gsum_problem gathered = *p;
    r.cut_axis = -1;
    if (p->segments) {
        while (!is_reduced(p, ++r.cut_axis)) {
        }
        r.gathers_all = p->segments->gathers_all || p->segments->key_type;
        r.result = input.all;
        r.result.shape[r.cut_axis] = p->segments->count;
        if (is_gathered(p))
            gathered.shape[r.cut_axis] = p->segments->index_count;
    }
    for (int i = 0; i < GSUM_MAX_OTHERS; i++)
        r.others[i] = other_of(&gathered, &gathered.others[i]);
    r.where = other_of(&gathered, &gathered.where);
    r.index = companion_of(&gathered, GSUM_I64, GSUM_ROW_MAJOR, NULL);

    gsum_layout layout = p->result_layout;
    if (layout == GSUM_LAYOUT_DEFAULT && p->layout == GSUM_COLUMN_MAJOR)
        layout = GSUM_COLUMN_MAJOR;
    lay_out(&r.result, layout, p->result_strides);
    return r;
}

static int64_t companion_offset(const companion *c, int64_t result, int64_t position)
{
    return walk_offset(&c->kept, result) + walk_offset(&c->reduced, position);
}

static item item_at(const reference *r, const operands *given, int64_t result, int64_t position)
{
    any_value in[1 + GSUM_MAX_OTHERS] = {0};
    int64_t source = given->cut.indices ? given->cut.indices[position] : position;
    position = r->gathers_all ? source : position;
    if (r->type != GSUM_NO_INPUT)
        in[0] = any_value_load(r->type, given->inputs[0],
                               walk_offset(&r->kept, result) + walk_offset(&r->reduced, source));
    for (int i = 0; i < GSUM_MAX_OTHERS && r->others[i].type; i++)
        in[1 + i] = any_value_load(r->others[i].type, given->inputs[1 + i],
                                   companion_offset(&r->others[i], result, position));
    if (!given->map)
        return (item){in[0], in[1], source};
    double stored[2] = {0};
    int64_t index = companion_offset(&r->index, result, position);
    any_value_store(r->value_type, stored, 0, given->map(in, index, given->parameters));
    return (item){any_value_load(r->value_type, stored, 0), 0, source};
}

/* An empty segment gives what a type's worst value would, but for an index of -1. */
static answers empty_extremes(const reference *r)
{
    answers right = {0};
    for (int which = 0; which < 1 + (r->second_type != 0); which++) {
        bool least = r->op == GSUM_MIN || r->op == GSUM_ARGMIN || (r->op == GSUM_MINMAX && !which);
        value worst = !type_is_integer(r->value_type) ? (least ? INFINITY : -INFINITY)
                      : least                         ? type_highest(r->value_type)
                                                      : type_lowest(r->value_type);
        item only = {__builtin_complex(worst, type_is_complex(r->value_type) ? worst : 0), 0, -1};
        answers of_worst = arithmetic_answers(&(slice){r, &only, 1, NULL});
        memcpy(right.of[which], of_worst.of[which], sizeof right.of[which]);
    }
    return right;
}

static answers only_initial(any_value initial)
{
    answer re = {creall(initial), creall(initial)}, im = {cimagl(initial), cimagl(initial)};
    return (answers){{{re, im}, {re, im}}};
}

/* Turns a result's row-major index into that over the kept axes, and gives its segment. */
static int64_t take_segment(const reference *r, int64_t *index)
{
    int64_t inner = 1, count = r->result.shape[r->cut_axis];
    for (int axis = r->cut_axis + 1; axis < r->result.ndim; axis++)
        inner *= r->result.shape[axis];
    int64_t segment = *index / inner % count;
    *index = *index / inner / count * inner + *index % inner;
    return segment;
}

answers reference_answers(const reference *r, const operands *given, int64_t index)
{
    static item *items;
    static int64_t room;
    int64_t first = 0, count = walk_count(&r->reduced), left = 0;
    if (r->cut_axis >= 0 && given->cut.offsets) {
        const cutting *cut = &given->cut;
        int64_t segment = take_segment(r, &index);
        first = cut->offsets[segment];
        count = (cut->ends ? cut->ends[segment] : cut->offsets[segment + 1]) - first;
    }
    if (count > room) {
        free(items);
        items = allocate(count * sizeof *items);
        room = count;
    }
    int64_t kept = 0;
    for (int64_t at = first; at < first + count; at++) {
        if (given->where && !given->where[companion_offset(
                                &r->where, index, r->gathers_all ? given->cut.indices[at] : at)])
            continue;
        kept++;
        items[left] = item_at(r, given, index, at);
        left +=
            !r->skipnan || !(any_value_is_nan(items[left].x) || any_value_is_nan(items[left].y));
    }
    bool is_empty = kept == 0 && (r->cut_axis >= 0 || r->where.type);
    if (is_empty && given->initial)
        return only_initial(*given->initial);
    if (is_empty && op_has(r->op, ORDERS))
        return empty_extremes(r);
    slice s = {r, items, left, given->initial};
    return exact_applies(r) ? exact_answers(&s) : arithmetic_answers(&s);
}

answer reference_answer(const reference *r, const void *input, int64_t index, const value *initial)
{
    any_value start = initial ? *initial : 0;
    operands given = {{input}, .initial = initial ? &start : NULL};
    return reference_answers(r, &given, index).of[0][0];
}

bool answer_allows(answer a, value got)
{
    if (value_same(a.low, a.high))
        return value_same(a.low, got);
    return a.low <= got && got <= a.high;
}
