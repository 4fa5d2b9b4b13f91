/* Gets a call's plan, and either runs it or says what it would run. */
#include "python/extension/extension.h"

#include "runtime/problem/text.h"

_Static_assert(ROLE_SECOND == ROLE_RESULT + 1, "the results' roles are counted from the first");

bool create_plan(call *c)
{
    PyThreadState *thread = PyEval_SaveThread(); /* this may compile */
    gsum_plan_destroy(c->plan);
    gsum_status status = gsum_plan_create(&c->plan, &c->problem, c->device);
    PyEval_RestoreThread(thread);
    return check_status(status) && check_status(gsum_plan_describe(c->plan, &c->info));
}

gsum_type nearest_type(call *c, gsum_type type)
{
    PyObject *library = c->views[ROLE_X].library;
    PyObject *nearest = library ? GET(c, library, "nearest_type") : NULL;
    return is_given(nearest) ? (gsum_type)integer_of(invoke(&c->held, nearest, "(i)", type)) : type;
}

/* One dtype must narrow each result that x's library lacks, and change no other. If none does,
 * the plan stays as it was, and that library refuses to make the result. */
static bool narrow_stats(call *c)
{
    gsum_type wanted[sizeof c->stats / sizeof *c->stats] = {0};
    for (int i = 0; i < c->results; i++) {
        gsum_type type = c->info.stat_types[c->stats[i]];
        wanted[i] = nearest_type(c, type);
        if (wanted[i] != type)
            c->problem.result_type = wanted[i];
    }
    if (PyErr_Occurred() || !c->problem.result_type)
        return !PyErr_Occurred();
    bool planned = create_plan(c), suits = true;
    for (int i = 0; i < c->results; i++)
        suits &= c->info.stat_types[c->stats[i]] == wanted[i];
    if (!planned || suits)
        return planned;
    c->problem.result_type = GSUM_TYPE_DEFAULT;
    return create_plan(c);
}

bool plan_call(call *c)
{
    if (!create_plan(c))
        return false;
    if (c->problem.stats)
        return c->problem.result_type || c->given[result_role(c, 0)] || narrow_stats(c);
    if (c->result_dtype)
        return true;
    c->result_dtype = nearest_type(c, c->info.result_type);
    if (PyErr_Occurred() || c->result_dtype == c->info.result_type)
        return !PyErr_Occurred();
    c->problem.result_type = c->result_dtype;
    return create_plan(c);
}

bool make_result(call *c, operand_role role, gsum_type type)
{
    if (torch_make_result(c, role, type))
        return true;
    PyObject *x = c->given[ROLE_X], *library = c->views[ROLE_X].library;
    library = library ? library : CALL(c, hooks, "library_of", "(O)", x);
    c->given[role] = CALL(c, library, "make", "(OOii(kO))", x, SHAPE(c, &c->result), type,
                          c->device, (uintptr_t)c->stream, OR_NONE(c->given[ARG_stream]));
    if (!c->given[role] || !read_array(c, role, false))
        return false;
    const layout *made = &c->views[role].layout;
    return (same_shape(made, &c->result) && same_steps(made, &c->result)) ||
           RAISE(PyExc_TypeError, "this library's new arrays are not row-major: pass out=");
}

static bool check_type(call *c, operand_role role, gsum_type wanted)
{
    return c->views[role].type == wanted ||
           RAISE(PyExc_TypeError, "%s is %S, and must be %S", name_of(c, role),
                 TYPE_NAME(c, c->views[role].type), TYPE_NAME(c, wanted));
}

static bool place_initial(call *c)
{
    gsum_extras *extras = &c->arguments.extras;
    if (is_given(c->host_initial)) {
        PyObject *bytes = CALL(c, hooks, "pack_initial", "(Oii)", c->host_initial, c->result_dtype,
                               (int)c->fields[ROLE_RESULT]);
        return (bytes && (extras->initial = PyBytes_AsString(bytes))) || blame("initial");
    }
    if (!c->given[ROLE_INITIAL])
        return true;
    if (!check_type(c, ROLE_INITIAL, c->result_dtype))
        return false;
    const layout *initial = &c->views[ROLE_INITIAL].layout, *result = &c->views[ROLE_RESULT].layout;
    bool per_result = same_shape(initial, result) && same_steps(initial, result);
    bool single = !c->fields[ROLE_RESULT];
    for (int i = 0; i < initial->ndim; i++)
        single &= initial->shape[i] == 1;
    if (extras->initial) /* an empty array has no address */
        extras->initial_place = per_result ? GSUM_INITIAL_PER_RESULT : GSUM_INITIAL_ON_DEVICE;
    return per_result || single ||
           RAISE(PyExc_ValueError,
                 "initial must be one value, or have the result's shape and strides");
}

PyObject *run_call(call *c)
{
    if (!c->given[ROLE_Y] && catalog_op_has(c->problem.op, OP_PAIRS)) /* explain needs none */
        return PyErr_Format(PyExc_ValueError, "op=%R needs a second array: pass others=[y]",
                            c->given[ARG_op]);
    for (int i = 0; i < c->results; i++) {
        operand_role role = result_role(c, i);
        gsum_type type = c->problem.stats ? c->info.stat_types[c->stats[i]]
                         : i == 0         ? c->result_dtype
                                          : c->info.second_type;
        if (!(c->given[role] || make_result(c, role, type)) || !check_type(c, role, type))
            return NULL;
    }
    if (!place_initial(c) || !launch_types(c))
        return NULL;
    if (c->results == 1 && !c->problem.stats)
        return Py_NewRef(c->given[ROLE_RESULT]);
    PyObject *results = PyTuple_New(c->results);
    for (int i = 0; results && i < c->results; i++)
        PyTuple_SetItem(results, i, Py_NewRef(c->given[result_role(c, i)]));
    return results;
}

PyObject *explain_call(call *c)
{
    const gsum_plan_info *info = &c->info;
    return Py_BuildValue("s(zz)issNLn", problem_print(&c->problem).text, c->problem.map,
                         c->problem.code, c->device, info->config, info->rung_name,
                         PyUnicode_FromFormat("%s", info->reason), (long long)info->bytes,
                         (Py_ssize_t)info->workspace_bytes);
}
