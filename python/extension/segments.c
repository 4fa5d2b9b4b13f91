/* The arguments `offsets` and `indices`, and gsum.runs, which makes offsets. */
#include "python/extension/extension.h"

bool assign_segments(call *c)
{
    PyObject **offsets = &c->given[ROLE_OFFSETS], **indices = &c->given[ROLE_INDICES];
    *indices = is_given(*indices) ? *indices : NULL;
    *offsets = is_given(*offsets) ? *offsets : NULL;
    if (!*offsets)
        return !*indices ||
               RAISE(PyExc_TypeError, "indices needs offsets, which cut it into segments");
    if (!PyTuple_Check(*offsets) && !PyList_Check(*offsets))
        return true;
    PyObject *pair = HOLD(c, PySequence_Tuple(*offsets));
    if (!pair || PyTuple_Size(pair) != 2 || PyLong_Check(PyTuple_GetItem(pair, 0)))
        return RAISE(PyExc_TypeError,
                     "offsets must be an array on the GPU, or a pair of them: (begins, ends)");
    *offsets = PyTuple_GetItem(pair, 0);
    c->given[ROLE_ENDS] = PyTuple_GetItem(pair, 1);
    return true;
}

static bool read_list(call *c, operand_role role, int64_t *count, gsum_type *type, int64_t *stride)
{
    const view *v = &c->views[role];
    if (v->type < GSUM_I8 || v->type > GSUM_U64)
        return RAISE(PyExc_TypeError, "%s must hold integers, not %S", name_of(c, role),
                     TYPE_NAME(c, v->type));
    if (v->layout.ndim != 1)
        return RAISE(PyExc_ValueError, "%s must be a vector, but has shape %R", name_of(c, role),
                     SHAPE(c, &v->layout));
    *count = v->layout.shape[0];
    *type = v->type;
    *stride = *count > 1 ? v->layout.strides[0] : 1;
    return *stride != 0 ||
           RAISE(PyExc_ValueError, "%s has a stride of 0: pass a copy of it", name_of(c, role));
}

static bool read_ends(call *c)
{
    gsum_segments *s = &c->segments, ends = {0};
    s->has_ends = true;
    return read_list(c, ROLE_ENDS, &ends.count, &ends.offset_type, &ends.offset_stride) &&
           ((ends.count == s->count && ends.offset_type == s->offset_type &&
             ends.offset_stride == s->offset_stride) ||
            RAISE(PyExc_ValueError,
                  "the begins and ends in offsets must have the same length, dtype and stride"));
}

bool read_segments(call *c)
{
    gsum_segments *s = &c->segments;
    if (!c->given[ROLE_OFFSETS])
        return true;
    c->problem.segments = s;
    if (!read_list(c, ROLE_OFFSETS, &s->count, &s->offset_type, &s->offset_stride) ||
        (c->given[ROLE_INDICES] &&
         !read_list(c, ROLE_INDICES, &s->index_count, &s->index_type, &s->index_stride)))
        return false;
    if (c->given[ROLE_ENDS])
        return read_ends(c);
    return s->count-- > 0 ||
           RAISE(PyExc_ValueError, "offsets is empty: n segments have n + 1 offsets");
}

static bool make_list(call *c, operand_role role, gsum_type type, int64_t length)
{
    c->result = (layout){1, {length}, {1}};
    return make_result(c, role, type);
}

/* A first call only counts the runs, so that the results can have just their size. */
static PyObject *count_and_list_runs(call *c, PyObject *dtype)
{
    const layout *keys = &c->views[ROLE_X].layout;
    gsum_problem *p = &c->problem;
    gsum_segments *s = &c->segments;
    int64_t count = 0;
    if (keys->ndim != 1)
        return PyErr_Format(PyExc_ValueError, "keys must be a vector, but has shape %R",
                            SHAPE(c, keys));
    *p = (gsum_problem){GSUM_RUNS,          p->type,      1, GSUM_STRIDED, {keys->shape[0]},
                        {keys->strides[0]}, .segments = s};
    s->offset_type = is_given(dtype) ? TYPE_OF(c, dtype) : nearest_type(c, GSUM_I64);
    c->result_dtype = p->type;
    c->arguments.extras.segment_count = &count;
    bool counted = !PyErr_Occurred() && plan_call(c) && driver_launch(c, true);
    c->arguments.extras.segment_count = NULL;
    s->count = count;
    if (!counted || !plan_call(c) || !make_list(c, ROLE_RESULT, p->type, count) ||
        !make_list(c, ROLE_SECOND, s->offset_type, count + 1) || !driver_launch(c, false))
        return NULL;
    return PyTuple_Pack(2, c->given[ROLE_RESULT], c->given[ROLE_SECOND]);
}

PyObject *find_runs(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    PyObject *dtype = NULL;
    begin_call(&c);
    c.problem.op = GSUM_RUNS;
    bool is_read = PyArg_ParseTuple(args, "OOO", &c.given[ROLE_X], &dtype, &c.given[ARG_stream]) &&
                   read_arrays(&c);
    return end_call(&c, is_read ? count_and_list_runs(&c, dtype) : NULL);
}
