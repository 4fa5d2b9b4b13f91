/* gsum._core.Reduction: a public function, which matches a call's arguments to its signature. */
#include "python/extension/extension.h"

_Static_assert(ARGUMENTS <= 64, "a set of arguments is one word");

typedef struct reduction {
    PyObject base;
    int op; /* negative if the argument `op` chooses it */
    int positional, required;
    int order[ARGUMENTS]; /* the signature's arguments */
    uint64_t accepted;
} reduction;

static PyObject *numbers; /* of the arguments, by name */

static int initialize(PyObject *self, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    reduction *r = (reduction *)self;
    PyObject *names = NULL;
    if (!PyArg_ParseTuple(args, "iO!ii", &r->op, &PyTuple_Type, &names, &r->positional,
                          &r->required) ||
        !(hooks || (hooks = PyImport_ImportModule("gsum._hooks"))))
        return -1;
    for (int i = 0; i < PyTuple_Size(names) && i < ARGUMENTS; i++) {
        PyObject *number = PyObject_GetItem(numbers, PyTuple_GetItem(names, i));
        r->order[i] = (int)integer_of(number);
        r->accepted |= UINT64_C(1) << r->order[i];
        Py_XDECREF(number);
    }
    return PyErr_Occurred() ? -1 : 0;
}

#define MISMATCH(c, r, text, detail)                                                               \
    RAISE(PyExc_TypeError, "gsum.%S() " text, GET(c, (PyObject *)(r), "__name__"), detail)

static bool match(call *c, const reduction *r, PyObject *args, PyObject *keywords)
{
    Py_ssize_t count = PyTuple_Size(args);
    if (count > r->positional)
        return MISMATCH(c, r, "takes at most %d positional arguments", r->positional);
    for (int i = 0; i < count; i++)
        c->given[r->order[i]] = PyTuple_GetItem(args, i);
    PyObject *name = NULL, *value = NULL;
    for (Py_ssize_t at = 0; keywords && PyDict_Next(keywords, &at, &name, &value);) {
        PyObject *known = PyDict_GetItem(numbers, name);
        int64_t number = known ? integer_of(known) : 0;
        if (!known || !(r->accepted >> number & 1))
            return MISMATCH(c, r, "got an unexpected keyword argument %R", name);
        if (c->given[number])
            return MISMATCH(c, r, "got multiple values for argument %R", name);
        c->given[number] = value;
    }
    for (int i = 0; i < r->required; i++)
        if (!c->given[r->order[i]])
            return MISMATCH(c, r, "needs the argument '%s'", roles[r->order[i]].name);
    PyObject *op = OR_NONE(c->given[ARG_op]), *code = OR_NONE(c->given[ARG_code]);
    c->problem.op =
        r->op >= 0 ? r->op : (int)integer_of(CALL(c, hooks, "operator_number", "(OO)", op, code));
    if (!PyErr_Occurred() && catalog_op_has(c->problem.op, OP_CUTS))
        return RAISE(PyExc_ValueError, "that is no reduction: call gsum.%s",
                     catalog_op(c->problem.op)->name);
    return !PyErr_Occurred();
}

void begin_call(call *c)
{
    memset(c, 0, offsetof(call, held.objects));
}

PyObject *end_call(call *c, PyObject *result)
{
    gsum_plan_destroy(c->plan);
    PyObject *type = NULL, *error = NULL, *traceback = NULL;
    if (!result) /* a capsule's destructor may run Python code, which would lose the exception */
        PyErr_Fetch(&type, &error, &traceback);
    while (c->held.count > 0)
        Py_DecRef(c->held.objects[--c->held.count]);
    if (!result)
        PyErr_Restore(type, error, traceback);
    return result;
}

static PyObject *perform(PyObject *(*finish)(call *), PyObject *self, PyObject *args,
                         PyObject *keywords)
{
    call c;
    begin_call(&c);
    bool planned =
        match(&c, (reduction *)self, args, keywords) && read_problem(&c) && plan_call(&c);
    return end_call(&c, planned ? finish(&c) : NULL);
}

static PyObject *run(PyObject *self, PyObject *args, PyObject *keywords)
{
    return perform(run_call, self, args, keywords);
}

static PyObject *explain(PyObject *self, PyObject *args, PyObject *keywords)
{
    return perform(explain_call, self, args, keywords);
}

static PyMethodDef methods[] = {
    {"_explain", (PyCFunction)(void (*)(void))explain, METH_VARARGS | METH_KEYWORDS, NULL}, {0}};
static PyType_Slot slots[] = {
    {Py_tp_init, initialize}, {Py_tp_call, run}, {Py_tp_methods, methods}, {0}};
static PyType_Spec spec = {"gsum._core.Reduction", sizeof(reduction), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};

#define NAMED(name) [ARG_##name] = #name,

bool add_reduction_type(PyObject *module)
{
    static const char *const options[ARGUMENTS] = {OPTIONS(NAMED)};
    bool added = (numbers = PyDict_New()) != NULL;
    for (int i = 0; added && i < ARGUMENTS; i++) {
        const char *name = i < ROLES ? roles[i].name : options[i];
        PyObject *number = PyLong_FromLong(i);
        added = number && PyDict_SetItemString(numbers, name, number) == 0;
        Py_XDECREF(number);
    }
    PyObject *type = added ? PyType_FromSpec(&spec) : NULL;
    added = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return added;
}
