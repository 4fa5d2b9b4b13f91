/* gsum._core.Reduction: a public function, which matches a call's arguments to its signature. */
#include "python/extension/frameworks.h"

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

static bool read_call(call *c, PyObject *self, PyObject *args, PyObject *keywords)
{
    begin_call(c);
    return match(c, (reduction *)self, args, keywords) && read_problem(c);
}

/* Whether an array's Library has asked for the call to go through its framework. */
static bool is_diverted(void)
{
    PyObject *type = NULL, *error = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    PyObject *diverted = PyObject_GetAttr(hooks, NAME("Diverted"));
    PyErr_Restore(type, error, traceback);
    Py_XDECREF(diverted); /* the module keeps it */
    return type && type == diverted;
}

static PyObject *pass_on(call *c, PyObject *hook, PyObject *self, PyObject *args,
                         PyObject *keywords)
{
    PyObject *named = keywords ? keywords : HOLD(c, PyDict_New());
    return hook && named ? PyObject_CallFunctionObjArgs(hook, self, args, named, NULL) : NULL;
}

static PyObject *run(PyObject *self, PyObject *args, PyObject *keywords)
{
    call c;
    begin_call(&c);
    if (!match(&c, (reduction *)self, args, keywords))
        return end_call(&c, NULL);
    if (torch_only_needs_gradient(&c))
        return end_call(&c, pass_on(&c, GET(&c, hooks, "with_gradient"), self, args, keywords));
    if (read_problem(&c))
        return end_call(&c, plan_call(&c) ? run_call(&c) : NULL);
    if (!is_diverted())
        return end_call(&c, NULL);
    PyObject *type = NULL, *error = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    hold(&c.held, type), hold(&c.held, error), hold(&c.held, traceback);
    return end_call(&c, pass_on(&c, GET(&c, error, "call"), self, args, keywords));
}

static PyObject *explain(PyObject *self, PyObject *args, PyObject *keywords)
{
    call c;
    bool is_planned = read_call(&c, self, args, keywords) && plan_call(&c);
    return end_call(&c, is_planned ? explain_call(&c) : NULL);
}

static PyObject *describe(PyObject *self, PyObject *args, PyObject *keywords)
{
    call c;
    return end_call(&c, read_call(&c, self, args, keywords) ? describe_call(&c) : NULL);
}

/* The one positional argument is for `finish`, and the keywords are the call's. */
static PyObject *perform_piece(PyObject *(*finish)(call *, PyObject *), PyObject *self,
                               PyObject *args, PyObject *keywords)
{
    call c;
    PyObject *extra = NULL;
    PyObject *none = PyArg_ParseTuple(args, "O", &extra) ? PyTuple_New(0) : NULL;
    if (!none)
        return NULL;
    PyObject *result = end_call(&c, read_call(&c, self, none, keywords) ? finish(&c, extra) : NULL);
    Py_DECREF(none);
    return result;
}

static PyObject *partial(PyObject *self, PyObject *args, PyObject *keywords)
{
    return perform_piece(run_partial, self, args, keywords);
}

static PyObject *merge(PyObject *self, PyObject *args, PyObject *keywords)
{
    return perform_piece(run_merge, self, args, keywords);
}

/* clang-format off */
#define METHOD(name) {"_" #name, (PyCFunction)(void (*)(void))(name), METH_VARARGS | METH_KEYWORDS, NULL}
/* clang-format on */
static PyMethodDef methods[] = {
    METHOD(explain), METHOD(describe), METHOD(partial), METHOD(merge), {0}};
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
