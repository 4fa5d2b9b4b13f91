/* Turns a canonical form back into the simplest problem that has it. */
#include "runtime/problem/form.h"

#include "runtime/problem/catalog.h"

#include <string.h>

typedef struct named_axis {
    form_axis axis;
    bool reduced;
} named_axis;

/* Where indices matter, the axes go back to their own order and direction. */
static bool is_outside(const form_axis *a, const form_axis *b)
{
    int64_t index_a = a->strides[ROLE_INDEX];
    int64_t index_b = b->strides[ROLE_INDEX];
    return index_a != index_b ? index_a > index_b : form_axis_is_inside(*b, *a);
}

/* Lists the axes, the outermost first, and gives their number. */
static int list_axes(const form *f, named_axis *list)
{
    int count = 0;
    if (f->results == 0 && (f->kind == KIND_DENSE || f->segments.count > 0))
        list[count++] = (named_axis){{.extent = 0}, false};
    for (int i = 0; i < f->nkept + f->nreduced; i++) {
        named_axis next = {*form_axis_at(f, i), i >= f->nkept};
        if (i == form_kept_in_inputs(f) && !next.reduced)
            continue;
        if (next.axis.strides[ROLE_INDEX] < 0)
            next.axis = form_axis_reversed(next.axis);
        int at = count++;
        for (; at > 0 && is_outside(&next.axis, &list[at - 1].axis); at--)
            list[at] = list[at - 1];
        list[at] = next;
    }
    if (f->nreduced == 0 && (f->count != 1 || count == 0 || f->kind != KIND_DENSE))
        list[count++] = (named_axis){{f->count, {[ROLE_X] = 1}}, true};
    return count;
}

static bool same_axes(const gsum_problem *p, const form *wanted)
{
    form found;
    return form_from_problem(&found, p) == GSUM_OK &&
           memcmp(found.kept, wanted->kept, sizeof found.kept) == 0 &&
           memcmp(found.reduced, wanted->reduced, sizeof found.reduced) == 0;
}

/* Drops an array's strides if an order says the same. */
static void simplify(gsum_problem *p, const form *f, gsum_layout *layout, int64_t *strides)
{
    int64_t given[GSUM_MAX_DIMS];
    memcpy(given, strides, sizeof given);
    memset(strides, 0, sizeof given);
    for (*layout = GSUM_LAYOUT_DEFAULT; *layout < GSUM_STRIDED; ++*layout)
        if (same_axes(p, f))
            return;
    memcpy(strides, given, sizeof given);
}

static void set_axes(gsum_problem *p, const form *f)
{
    named_axis list[GSUM_MAX_DIMS + 1];
    int nkept = 0;
    p->ndim = list_axes(f, list);
    for (int i = 0; i < p->ndim; i++) {
        p->shape[i] = list[i].reduced && p->segments ? f->sources : list[i].axis.extent;
        for (operand_role role = ROLE_X; role < ROLE_INDEX; role++)
            ROLE_STRIDES(p, role)[i] = list[i].axis.strides[role];
        if (list[i].reduced)
            p->axes[p->naxes++] = i;
        else
            p->result_strides[nkept++] = list[i].axis.strides[ROLE_RESULT];
        if (list[i].reduced && form_reduces_segments(f))
            p->result_strides[nkept++] = f->nkept ? f->kept[f->nkept - 1].strides[ROLE_RESULT] : 0;
    }
    if (p->naxes == p->ndim) {
        memset(p->axes, 0, sizeof p->axes);
        p->naxes = 0;
    } else if (p->naxes == 0) {
        p->naxes = GSUM_NO_AXES;
    }
}

static void set_list(gsum_problem *p, const form *f)
{
    int64_t stride = f->nkept ? f->kept[0].strides[ROLE_RESULT] : 1;
    p->list = f->list;
    p->ndim = 1;
    p->shape[0] = f->arrays;
    p->result_layout = stride == 1 ? GSUM_LAYOUT_DEFAULT : GSUM_STRIDED;
    p->result_strides[0] = stride == 1 ? 0 : stride;
}

gsum_problem form_to_problem(const form *f)
{
    gsum_problem p = {.op = f->op};
    operation_to_problem(&f->operation, &p);
    if (f->list) {
        set_list(&p, f);
        return p;
    }
    p.layout = GSUM_STRIDED;
    p.segments = f->kind == KIND_DENSE ? NULL : &f->segments;
    p.result_layout = catalog_op_has(f->op, OP_CUTS) ? GSUM_LAYOUT_DEFAULT : GSUM_STRIDED;
    for (operand_role role = ROLE_Y; role < ROLE_INDEX; role++)
        ROLE_LAYOUT(&p, role) = f->operands[role].type ? GSUM_STRIDED : GSUM_LAYOUT_DEFAULT;
    set_axes(&p, f);
    simplify(&p, f, &p.layout, p.strides);
    simplify(&p, f, &p.result_layout, p.result_strides);
    for (operand_role role = ROLE_Y; role < ROLE_INDEX; role++)
        if (f->operands[role].type)
            simplify(&p, f, &ROLE_LAYOUT(&p, role), ROLE_STRIDES(&p, role));
    return p;
}
