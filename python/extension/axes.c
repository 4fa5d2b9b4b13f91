/* A problem's axes and strides, and how an array with too many axes is given fewer. */
#include "python/extension/extension.h"

typedef struct dimension {
    int64_t extent;
    bool reduced;
    int64_t strides[STRIDED_ROLES];
} dimension;

/* A dimension's extent in one role's array; negative if the array lacks it. */
static int64_t extent_in(const call *c, const dimension *d, operand_role role)
{
    const gsum_segments *s = c->problem.segments;
    if (!d->reduced || role == ROLE_X)
        return d->extent;
    if (roles[role].is_written)
        return s ? s->count : -1;
    return s && s->index_type && !s->gathers_all ? s->index_count : d->extent;
}

void set_row_major(layout *l)
{
    uint64_t step = 1; /* libgsum refuses a shape for which this wraps */
    for (int i = l->ndim - 1; i >= 0; i--) {
        l->strides[i] = (int64_t)step;
        step *= l->shape[i] ? (uint64_t)l->shape[i] : 1;
    }
}

bool same_shape(const layout *a, const layout *b)
{
    return a->ndim == b->ndim && memcmp(a->shape, b->shape, a->ndim * sizeof *a->shape) == 0;
}

bool same_steps(const layout *a, const layout *b)
{
    bool same = true, empty = false;
    for (int i = 0; i < a->ndim; i++) {
        same &= a->strides[i] == b->strides[i] || a->shape[i] == 1;
        empty |= a->shape[i] == 0;
    }
    return same || empty;
}

static bool add_axis(call *c, PyObject *number, bool alone)
{
    if (PyBool_Check(number)) /* as NumPy refuses it: it was probably meant for keepdims */
        return RAISE(PyExc_TypeError, "axis must be an integer, not %R", number);
    int overflow = 0;
    long long axis = PyErr_Occurred() ? 0 : PyLong_AsLongLongAndOverflow(number, &overflow);
    if (PyErr_Occurred())
        return blame("axis");
    int ndim = c->ndim == 0 && alone ? 1 : c->ndim; /* as in NumPy, a scalar has an axis 0 */
    if (overflow || axis < -ndim || axis >= ndim)
        return RAISE(PyExc_ValueError, "axis %S is out of range for an array of %d dimensions",
                     number, c->ndim);
    uint64_t bit = UINT64_C(1) << (axis < 0 ? axis + ndim : axis);
    if (c->reduced & bit)
        return RAISE(PyExc_ValueError, "axis=%R repeats an axis", c->given[ARG_axis]);
    c->reduced |= bit;
    return true;
}

static bool read_reduced(call *c)
{
    PyObject *axis = c->given[ARG_axis];
    bool unstated =
        c->problem.op == GSUM_DOT && !c->given[ARG_op] && (!axis || axis == Py_Ellipsis);
    if (unstated && c->ndim > 1)
        return RAISE(PyExc_ValueError,
                     "gsum.dot is not a matrix product: give an axis, or axis=None for all");
    if (unstated || !is_given(axis)) {
        c->given[ARG_axis] = NULL;
        c->reduced = UINT64_MAX;
        return true;
    }
    if (!is_sequence(c, axis))
        return add_axis(c, axis, true);
    PyObject *axes = HOLD(c, PySequence_Tuple(axis));
    for (Py_ssize_t i = 0; axes && i < PyTuple_Size(axes); i++)
        if (!add_axis(c, PyTuple_GetItem(axes, i), PyTuple_Size(axes) == 1))
            return false;
    return axes != NULL;
}

bool read_axes(call *c)
{
    const layout *x = &c->views[ROLE_X].layout;
    layout *result = &c->result;
    c->ndim = x->ndim - (c->fields[ROLE_X] > 0);
    c->keepdims = is_true(c->given[ARG_keepdims]);
    if (!read_reduced(c))
        return false;
    result->ndim = 0;
    int nreduced = 0;
    for (int i = 0; i < c->ndim; i++) {
        dimension d = {.extent = x->shape[i], .reduced = c->reduced >> i & 1};
        int64_t extent = extent_in(c, &d, ROLE_RESULT);
        if (c->keepdims || extent >= 0)
            result->shape[result->ndim++] = extent >= 0 ? extent : 1;
        nreduced += d.reduced;
    }
    if (c->problem.segments && nreduced != 1)
        return RAISE(PyExc_ValueError, "%s go along one axis of x, which has %d: give one axis",
                     c->segments.key_type || c->segments.gathers_all ? "keys" : "offsets", c->ndim);
    if (c->problem.segments && !check_key_count(c, x->shape[__builtin_ctzll(c->reduced)]))
        return false;
    if (c->fields[ROLE_RESULT])
        result->shape[result->ndim++] = c->fields[ROLE_RESULT];
    set_row_major(result);
    return !PyErr_Occurred();
}

/* Lines an array's axes up with x's, from the last. Along the rest of x's, its stride stays 0. */
static bool align(call *c, operand_role role, const layout *l, dimension *dimensions)
{
    int64_t fields = c->fields[role] ? c->fields[role] : 1;
    int left = l->ndim - (c->fields[role] > 0);
    if (fields > 1 && l->strides[left] != 1)
        return RAISE(PyExc_ValueError, "the last axis of %s must be contiguous, to hold a struct",
                     name_of(c, role));
    for (int i = c->ndim - 1; i >= 0 && left > 0; i--) {
        int64_t wanted = extent_in(c, &dimensions[i], role);
        if (wanted < 0 && !c->keepdims)
            continue;
        int64_t extent = l->shape[left - 1], stride = l->strides[left - 1];
        if (extent != 1 && extent != wanted)
            break;
        if (extent > 1 && stride % fields != 0)
            return RAISE(PyExc_ValueError, "the strides of %s must be whole structs of %d values",
                         name_of(c, role), (int)fields);
        dimensions[i].strides[role] = extent > 1 ? stride / fields : 0;
        left--;
    }
    if (left == 0)
        return true;
    int64_t shape[MOST_AXES] = {0};
    for (int i = 0; i < c->ndim; i++)
        shape[i] = extent_in(c, &dimensions[i], role);
    return RAISE(PyExc_ValueError, "%s has shape %R, which does not broadcast to %R",
                 name_of(c, role), SHAPE(c, l), tuple_of(&c->held, shape, c->ndim));
}

/* Makes `inner` stand for both, if the two step through every array as one would. */
static bool absorb(dimension *inner, const dimension *outer)
{
    int64_t product = 0;
    if (inner == outer || inner->reduced != outer->reduced)
        return false;
    for (int role = 0; role < STRIDED_ROLES; role++)
        if (__builtin_mul_overflow(inner->strides[role], inner->extent, &product) ||
            product != outer->strides[role])
            return false;
    if (__builtin_mul_overflow(inner->extent, outer->extent, &product))
        return false;
    inner->extent = product;
    return true;
}

/* Gives the number of dimensions that are left. */
static int merge(call *c, dimension *dimensions, int count)
{
    bool indexed = catalog_op_has(c->problem.op, OP_ARG) || c->problem.map ||
                   (c->problem.stats & (GSUM_STAT(GSUM_ARGMIN) | GSUM_STAT(GSUM_ARGMAX)));
    uint64_t elements = 1;
    for (int i = count - 1; i >= 0; elements *= extent_in(c, &dimensions[i--], ROLE_INDEX))
        dimensions[i].strides[ROLE_INDEX] = indexed ? (int64_t)elements : 0;
    for (int i = 0; i < count && elements == 0; i++) /* no input is read */
        memset(dimensions[i].strides, 0, ROLE_RESULT * sizeof(int64_t));
    for (int i = 0; i < count; i++) {
        bool gone = dimensions[i].extent == 1 && !(dimensions[i].reduced && c->problem.segments);
        for (int j = 0; j < count && !gone; j++)
            gone = dimensions[j].extent != 1 && absorb(&dimensions[j], &dimensions[i]);
        if (gone) {
            memmove(&dimensions[i], &dimensions[i + 1], (--count - i) * sizeof *dimensions);
            i = -1;
        }
    }
    return count;
}

static void set_strides(call *c, operand_role role, const dimension *dimensions)
{
    gsum_problem *p = &c->problem;
    layout own, dense;
    own.ndim = 0;
    for (int i = 0; i < p->ndim; i++) {
        int64_t extent = extent_in(c, &dimensions[i], role);
        if (extent < 0)
            continue;
        dense.shape[own.ndim] = own.shape[own.ndim] = extent;
        own.strides[own.ndim++] = dimensions[i].strides[role];
    }
    dense.ndim = own.ndim;
    set_row_major(&dense);
    if (same_steps(&own, &dense) && (roles[role].is_written || p->layout != GSUM_STRIDED))
        return; /* which is the default, since another input then lies as x does */
    ROLE_LAYOUT(p, role) = GSUM_STRIDED;
    memcpy(ROLE_STRIDES(p, role), own.strides, own.ndim * sizeof *own.strides);
}

bool set_dimensions(call *c)
{
    gsum_problem *p = &c->problem;
    dimension dimensions[MOST_AXES] = {0};
    for (int i = 0; i < c->ndim; i++)
        dimensions[i] = (dimension){c->views[ROLE_X].layout.shape[i], c->reduced >> i & 1, {0}};
    for (operand_role role = 0; role < STRIDED_ROLES; role++)
        if ((c->given[role] || role == ROLE_RESULT) &&
            !align(c, role, c->given[role] ? &c->views[role].layout : &c->result, dimensions))
            return false;
    p->ndim = c->ndim > GSUM_MAX_DIMS ? merge(c, dimensions, c->ndim) : c->ndim;
    if (p->ndim > GSUM_MAX_DIMS)
        return RAISE(PyExc_ValueError,
                     "this call has %d dimensions that cannot be merged, and the limit is %d: make "
                     "x contiguous, with the axes to reduce side by side",
                     p->ndim, GSUM_MAX_DIMS);
    for (int i = 0; i < p->ndim; i++) {
        p->shape[i] = dimensions[i].extent;
        if (c->given[ARG_axis] && dimensions[i].reduced)
            p->axes[p->naxes++] = i;
    }
    if (c->given[ARG_axis] && p->naxes == 0)
        p->naxes = GSUM_NO_AXES;
    bool has_no_input = c->only_counts && !c->given[ROLE_WHERE]; /* since a mask needs one */
    p->type = has_no_input ? GSUM_NO_INPUT : p->type;
    for (operand_role role = has_no_input ? ROLE_RESULT : 0; role < STRIDED_ROLES; role++)
        if (c->given[role] || role == ROLE_RESULT)
            set_strides(c, role, dimensions);
    return true;
}
