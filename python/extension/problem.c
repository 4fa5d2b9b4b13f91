/* Turns a call's arguments into a gsum_problem. What libgsum refuses by itself is left to it. */
#include "python/extension/extension.h"

#include <math.h>

const char *name_of(call *c, operand_role role)
{
    static const char *const others[] = {"others[0]", "others[1]", "others[2]"};
    for (int i = 0; i < c->results; i++)
        if (role == result_role(c, i)) {
            PyOS_snprintf(c->name, sizeof c->name, c->results == 1 ? "out" : "out[%d]", i);
            return c->name;
        }
    if (c->given[ROLE_ENDS] && (role == ROLE_OFFSETS || role == ROLE_ENDS))
        return role == ROLE_OFFSETS ? "offsets[0]" : "offsets[1]";
    if (role == ROLE_X && (c->only_counts || catalog_op_has(c->problem.op, OP_CUTS)))
        return "keys";
    bool listed = c->given[ARG_others] && role >= ROLE_Y && role <= ROLE_W;
    const char *name = listed ? others[role - ROLE_Y] : roles[role].name;
    if (!c->problem.list || role >= ROLE_INDEX)
        return name;
    PyOS_snprintf(c->name, sizeof c->name, "%s[%zd]", name, c->list.place);
    return c->name;
}

bool is_sequence(call *c, PyObject *value)
{
    if (PyTuple_Check(value) || PyList_Check(value) || PyLong_Check(value))
        return !PyLong_Check(value);
    PyObject *class = GET(c, hooks, "Sequence");
    return class && PyObject_IsInstance(value, class) == 1;
}

/* Puts a tuple, which no other thread can change, in place of `others` or `parameters`. */
static bool read_list(call *c, PyObject **items, const char *name, int limit)
{
    if (!is_sequence(c, *items))
        return RAISE(PyExc_TypeError, "%s must be a tuple or a list", name);
    *items = HOLD(c, PySequence_Tuple(*items));
    return (*items && PyTuple_Size(*items) <= limit) ||
           RAISE(PyExc_ValueError, "%s has too many items: the limit is %d", name, limit);
}

static bool read_stats(call *c, PyObject *ops)
{
    if (PyUnicode_Check(ops))
        return RAISE(PyExc_TypeError, "ops must be a tuple or a list, such as [%R]", ops);
    if (!read_list(c, &ops, "ops", MOST_RESULTS))
        return false;
    for (c->results = 0; c->results < PyTuple_Size(ops); c->results++) {
        PyObject *op = PyTuple_GetItem(ops, c->results);
        gsum_op number =
            (gsum_op)integer_of(CALL(c, hooks, "operator_number", "(OO)", op, Py_None));
        if (PyErr_Occurred())
            return blame("ops");
        if (op == Py_None || (c->problem.stats & GSUM_STAT(number)))
            return RAISE(PyExc_ValueError, "ops must name each operator once, but has %R%s", op,
                         op == Py_None ? "" : " twice");
        c->problem.stats |= GSUM_STAT(number);
        c->stats[c->results] = number;
    }
    return c->results > 0 || RAISE(PyExc_ValueError, "ops is empty");
}

/* Gives a role to each array that is not an argument of its own. */
static bool assign_roles(call *c)
{
    PyObject *others = c->given[ARG_others], *out = c->given[ARG_out];
    if (others && !read_list(c, &others, "others", GSUM_MAX_OTHERS))
        return false;
    for (int i = 0; others && i < PyTuple_Size(others); i++)
        c->given[ROLE_Y + i] = PyTuple_GetItem(others, i);

    c->results = 1 + (catalog_op_has(c->problem.op, OP_SECOND) || is_true(c->given[ARG_values]));
    if (c->given[ARG_ops] && !read_stats(c, c->given[ARG_ops]))
        return false;
    if (is_given(out) && (PyTuple_Check(out) ? PyTuple_Size(out) : 1) != c->results)
        return RAISE(PyExc_TypeError, "out must be %s",
                     c->problem.stats ? "a tuple with an array for each operator"
                     : c->results > 1 ? "a tuple of two arrays"
                                      : "one array");
    for (int i = 0; is_given(out) && i < c->results; i++)
        c->given[result_role(c, i)] = PyTuple_Check(out) ? PyTuple_GetItem(out, i) : out;

    if (!is_given(c->given[ROLE_WHERE]) || c->given[ROLE_WHERE] == Py_True) /* NumPy's default */
        c->given[ROLE_WHERE] = NULL;
    PyObject *initial = c->given[ROLE_INITIAL];
    if (!is_given(initial) || !is_true(CALL(c, hooks, "is_on_gpu", "(O)", initial))) {
        c->host_initial = initial;
        c->given[ROLE_INITIAL] = NULL;
    }
    return !PyErr_Occurred();
}

bool read_arrays(call *c)
{
    if (is_given(c->given[ARG_stream]))
        c->stream = ADDRESS(CALL(c, hooks, "stream_handle", "(O)", c->given[ARG_stream]));
    if (PyErr_Occurred()) /* which is no fault of x */
        return false;
    c->device = NO_DEVICE;
    for (operand_role role = 0; role < ROLES; role++) {
        const view *v = &c->views[role];
        if (!c->given[role])
            continue;
        if (!read_array(c, role, roles[role].is_written))
            return blame(name_of(c, role));
        if (c->device != NO_DEVICE && v->device != NO_DEVICE && v->device != c->device)
            return RAISE(PyExc_ValueError,
                         "the arrays are on different devices: %d and %d, which has %s", c->device,
                         v->device, name_of(c, role));
        c->device = c->device == NO_DEVICE ? v->device : c->device;
        c->stream = c->stream ? c->stream : v->stream;
        if (role < STRIDED_ROLES)
            ROLE_TYPE(&c->problem, role) = v->type;
    }
    if (c->device == NO_DEVICE)
        c->device = driver_device_of(NULL);
    return !PyErr_Occurred();
}

/* Makes each element of an array a struct of so many values. */
static bool set_struct(call *c, operand_role role, gsum_type field, int64_t fields)
{
    int bytes = catalog_type(field)->bytes;
    if (fields < 1 || fields > CATALOG_LARGEST_STRUCT / bytes)
        return RAISE(PyExc_ValueError, "a struct has 1 to %d bytes, and %s has %lld fields of %d",
                     CATALOG_LARGEST_STRUCT, roles[role].name, (long long)fields, bytes);
    c->fields[role] = fields;
    ROLE_TYPE(&c->problem, role) = GSUM_STRUCT(fields * bytes);
    return true;
}

static bool read_types(call *c)
{
    const view *x = &c->views[ROLE_X];
    PyObject *dtype = c->given[ARG_dtype], *fields = c->given[ARG_result_fields];
    if (c->given[ROLE_WHERE] && c->problem.where.type != GSUM_BOOL)
        return RAISE(PyExc_TypeError, "where must be bool, not %S",
                     TYPE_NAME(c, c->problem.where.type));
    gsum_type of_out = c->problem.stats ? GSUM_TYPE_DEFAULT : c->problem.result_type;
    gsum_type chosen = is_given(dtype) ? TYPE_OF(c, dtype) : of_out;
    if (of_out && chosen != of_out)
        return RAISE(PyExc_TypeError, "dtype is %S, but out is %S", dtype, TYPE_NAME(c, of_out));
    bool is_struct = is_true(c->given[ARG_struct]);
    if (!chosen && (is_given(fields) || (is_struct && c->problem.op == GSUM_CUSTOM)))
        chosen = x->type;
    c->problem.result_type = c->result_dtype = chosen;
    if (is_given(c->given[ARG_map_dtype]))
        c->problem.map_type = TYPE_OF(c, c->given[ARG_map_dtype]);
    int64_t last = x->layout.ndim ? x->layout.shape[x->layout.ndim - 1] : 0;
    return !PyErr_Occurred() && (!is_struct || set_struct(c, ROLE_X, x->type, last)) &&
           (!is_given(fields) || set_struct(c, ROLE_RESULT, chosen, integer_of(fields)));
}

/* The usual overlaps, in Python's terms. libgsum finds the rest. */
static bool check_overlap(call *c)
{
    const view *out = &c->views[ROLE_RESULT];
    bool broadcast = false;
    for (int i = 0; i < out->layout.ndim; i++) {
        if (out->layout.shape[i] == 0)
            return true;
        broadcast |= out->layout.shape[i] > 1 && out->layout.strides[i] == 0;
    }
    if (broadcast)
        return RAISE(PyExc_ValueError, "out overlaps itself: it has a stride of 0");
    return c->results == 1 || c->problem.stats || c->views[ROLE_SECOND].address != out->address ||
           RAISE(PyExc_ValueError, "out[1] overlaps out[0]");
}

static bool check_outs(call *c)
{
    for (int i = 0; i < c->results && c->given[ROLE_RESULT]; i++) {
        const view *out = &c->views[ROLE_RESULT + i];
        if (out->read_only)
            return RAISE(PyExc_ValueError,
                         "out is read-only: leave it out, and use the returned array");
        if (!same_shape(&out->layout, &c->result))
            return RAISE(PyExc_ValueError, "out has shape %R, and the result %R",
                         SHAPE(c, &out->layout), SHAPE(c, &c->result));
        if (!same_steps(&out->layout, &c->views[ROLE_RESULT].layout))
            return RAISE(PyExc_ValueError, "the arrays of out must have the same strides");
    }
    return !c->given[ROLE_RESULT] || check_overlap(c);
}

static bool read_ddof(call *c, PyObject *number)
{
    if (!FIND(c, number, "__float__"))
        return RAISE(PyExc_TypeError, "ddof must be a number, not %S",
                     GET(c, (PyObject *)Py_TYPE(number), "__name__"));
    double ddof = PyFloat_AsDouble(number);
    if (PyErr_Occurred() || !(fabs(ddof) <= INT32_MAX))
        return RAISE(PyExc_ValueError, "ddof is out of range: its size must be under 2^31");
    c->problem.ddof = (int32_t)ddof;
    c->problem.ddof_fraction = ddof - c->problem.ddof;
    return true;
}

static bool read_parameters(call *c, PyObject *values)
{
    bool listed = read_list(c, &values, "parameters", GSUM_MAX_PARAMETERS);
    for (int i = 0; listed && i < PyTuple_Size(values); i++) {
        PyObject *packed = CALL(c, hooks, "pack_parameter", "(O)", PyTuple_GetItem(values, i));
        PyObject *bytes = NULL; /* "y#" fails before Python 3.13, if built with later headers */
        if (!packed || !PyArg_ParseTuple(packed, "iS", &c->problem.parameter_types[i], &bytes))
            return blame("parameters");
        c->arguments.extras.parameters[i] = PyBytes_AsString(bytes);
    }
    return listed;
}

static bool read_options(call *c)
{
    gsum_problem *p = &c->problem;
    PyObject *const *given = c->given;
    p->flags = (is_true(given[ARG_exact]) ? GSUM_EXACT : 0) |
               (is_true(given[ARG_skipnan]) ? GSUM_SKIPNAN : 0);
    int64_t bytes =
        is_true(given[ARG_accumulator_bytes]) ? integer_of(given[ARG_accumulator_bytes]) : 0;
    p->accumulator_bytes = (int32_t)bytes;
    if (PyErr_Occurred() || p->accumulator_bytes != bytes)
        return RAISE(PyExc_ValueError, "accumulator_bytes is out of range");
    return PyArg_Parse(OR_NONE(given[ARG_map]), "z;map must be a string", &p->map) &&
           PyArg_Parse(OR_NONE(given[ARG_code]), "z;code must be a string", &p->code) &&
           (!given[ARG_ddof] || read_ddof(c, given[ARG_ddof])) &&
           (!given[ARG_parameters] || read_parameters(c, given[ARG_parameters]));
}

bool read_problem(call *c)
{
    if (!(assign_roles(c) && assign_list(c) && assign_segments(c) && read_options(c) &&
          read_arrays(c) && read_segments(c) && read_types(c)))
        return false;
    return c->problem.list ? read_members(c) && check_outs(c)
                           : read_axes(c) && check_outs(c) && set_dimensions(c);
}
