/* The arguments `offsets`, `indices` and `keys`, and gsum.runs and gsum.group, which prepare them.
 */
#include "python/extension/extension.h"

static bool read_groups(call *c, PyObject *groups)
{
    if (!is_given(groups))
        return RAISE(PyExc_TypeError, "keys needs groups, the number of results");
    int overflow = 0; /* libgsum then names its limit */
    PyObject *number = HOLD(c, PyNumber_Index(groups));
    c->segments.count = number ? PyLong_AsLongLongAndOverflow(number, &overflow) : 0;
    c->segments.count = overflow > 0 ? INT64_MAX : c->segments.count;
    if (PyErr_Occurred())
        return blame("groups");
    return c->segments.count >= 0 || RAISE(PyExc_ValueError, "groups is negative");
}

/* A Grouping gives way to its offsets and indices. */
static bool assign_keys(call *c)
{
    PyObject *keys = c->given[ROLE_KEYS], *groups = c->given[ARG_groups];
    if (c->given[ROLE_OFFSETS] || c->given[ROLE_INDICES])
        return RAISE(PyExc_TypeError, "pass keys or %s, but not both",
                     c->given[ROLE_OFFSETS] ? "offsets" : "indices");
    bool is_grouping = (PyObject *)Py_TYPE(keys) == GET(c, hooks, "Grouping");
    if (is_grouping) {
        c->given[ROLE_KEYS] = NULL;
        c->given[ROLE_OFFSETS] = GET(c, keys, "offsets");
        c->given[ROLE_INDICES] = GET(c, keys, "indices");
        c->segments.gathers_all = true;
    }
    c->only_counts = !is_given(c->given[ROLE_X]) && c->problem.op == GSUM_COUNT;
    if (c->only_counts)
        c->given[ROLE_X] = is_grouping ? c->given[ROLE_INDICES] : keys;
    if (is_grouping && !is_given(groups))
        return !PyErr_Occurred();
    return read_groups(c, groups) &&
           (!is_grouping || c->segments.count == integer_of(GET(c, keys, "groups")) ||
            RAISE(PyExc_ValueError, "groups is %S, but the keys were grouped into %S", groups,
                  GET(c, keys, "groups")));
}

bool check_key_count(call *c, int64_t extent)
{
    bool is_keyed = c->segments.key_type || c->segments.gathers_all;
    int64_t count = is_keyed
                        ? c->views[c->segments.key_type ? ROLE_KEYS : ROLE_INDICES].layout.shape[0]
                        : extent;
    return count == extent ||
           RAISE(PyExc_ValueError, "there are %lld keys, but x has %lld elements along that axis",
                 (long long)count, (long long)extent);
}

bool assign_segments(call *c)
{
    PyObject **offsets = &c->given[ROLE_OFFSETS], **indices = &c->given[ROLE_INDICES];
    *indices = is_given(*indices) ? *indices : NULL;
    *offsets = is_given(*offsets) ? *offsets : NULL;
    if (is_given(c->given[ROLE_KEYS]))
        return assign_keys(c);
    c->given[ROLE_KEYS] = NULL;
    if (!c->given[ROLE_X] || is_given(c->given[ARG_groups]))
        return RAISE(PyExc_TypeError,
                     c->given[ROLE_X] ? "groups needs keys" : "count needs x or keys");
    if (!*offsets)
        return !*indices ||
               RAISE(PyExc_TypeError, "indices needs offsets, which cut it into segments");
    if ((PyObject *)Py_TYPE(*offsets) == GET(c, hooks, "Grouping"))
        return RAISE(PyExc_TypeError, "pass a Grouping as keys, and not as offsets");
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
                  "the begins and ends in offsets must have the same length, dtype and stride; "
                  "of the pair that gsum.runs gives, pass only the second"));
}

bool read_segments(call *c)
{
    gsum_segments *s = &c->segments;
    if (!c->given[ROLE_OFFSETS] && !c->given[ROLE_KEYS])
        return true;
    c->problem.segments = s;
    if (c->given[ROLE_KEYS])
        return read_list(c, ROLE_KEYS, &(int64_t){0}, &s->key_type, &s->key_stride);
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

/* Sets up a call of an operator that cuts, from its keys, dtype and stream. */
static bool read_cutting(call *c, gsum_op op, PyObject *args)
{
    const layout *keys = &c->views[ROLE_X].layout;
    gsum_problem *p = &c->problem;
    PyObject *dtype = NULL;
    p->op = op;
    if (!PyArg_ParseTuple(args, "OOO|O", &c->given[ROLE_X], &dtype, &c->given[ARG_stream],
                          &c->given[ARG_groups]) ||
        !read_arrays(c))
        return false;
    if (keys->ndim != 1)
        return RAISE(PyExc_ValueError, "keys must be a vector, but has shape %R", SHAPE(c, keys));
    *p = (gsum_problem){op,
                        p->type,
                        1,
                        GSUM_STRIDED,
                        {keys->shape[0]},
                        {keys->strides[0]},
                        .segments = &c->segments};
    bool is_small = op == GSUM_GROUP && keys->shape[0] <= INT32_MAX; /* which are quicker to read */
    c->segments.offset_type =
        is_given(dtype) ? TYPE_OF(c, dtype) : nearest_type(c, is_small ? GSUM_I32 : GSUM_I64);
    c->result_dtype = op == GSUM_RUNS ? p->type : c->segments.offset_type;
    return !PyErr_Occurred();
}

/* Gives the result, of this length, and the offsets. */
static PyObject *cut(call *c, int64_t length)
{
    if (!plan_call(c) || !make_list(c, ROLE_RESULT, c->result_dtype, length) ||
        !make_list(c, ROLE_SECOND, c->segments.offset_type, c->segments.count + 1) ||
        !driver_launch(c, false))
        return NULL;
    return PyTuple_Pack(2, c->given[ROLE_RESULT], c->given[ROLE_SECOND]);
}

/* A first call only counts the runs, so that the results can have just their size. */
PyObject *find_runs(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    int64_t count = 0;
    begin_call(&c);
    c.arguments.extras.segment_count = &count;
    bool is_counted = read_cutting(&c, GSUM_RUNS, args) && plan_call(&c) && driver_launch(&c, true);
    c.arguments.extras.segment_count = NULL;
    c.segments.count = count;
    return end_call(&c, is_counted ? cut(&c, count) : NULL);
}

PyObject *make_grouping(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    begin_call(&c);
    bool is_read = read_cutting(&c, GSUM_GROUP, args) && read_groups(&c, c.given[ARG_groups]);
    return end_call(&c, is_read ? cut(&c, c.problem.shape[0]) : NULL);
}
