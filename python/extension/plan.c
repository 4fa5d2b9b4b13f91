/* gsum._core.Plan: a gsum_plan, made from a problem's text and run on addresses. */
#include "python/extension/extension.h"

static PyObject *plan_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    const char *text = NULL;
    int device = 0;
    if (!PyArg_ParseTuple(args, "si", &text, &device))
        return NULL;
    PyObject *self = PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    gsum_problem problem;
    PyThreadState *thread = PyEval_SaveThread(); /* this may compile */
    gsum_status status = gsum_problem_parse(&problem, text);
    if (status == GSUM_OK)
        status = gsum_plan_create(&((plan_object *)self)->plan, &problem, device);
    PyEval_RestoreThread(thread);
    if (status == GSUM_OK)
        return self;
    Py_DECREF(self);
    return raise_status(status);
}

static void plan_dealloc(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    gsum_plan_destroy(((plan_object *)self)->plan);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *plan_describe(PyObject *self, PyObject *Py_UNUSED(args))
{
    gsum_plan_info info;
    gsum_status status = gsum_plan_describe(((plan_object *)self)->plan, &info);
    if (status != GSUM_OK)
        return raise_status(status);
    return Py_BuildValue("sysiiLn", info.config, info.reason, info.rung_name, info.result_type,
                         info.second_type, (long long)info.bytes, (Py_ssize_t)info.workspace_bytes);
}

gsum_status plan_run(PyObject *plan, const void *input, void *result, const gsum_extras *extras,
                     gsum_stream stream)
{
    PyThreadState *thread = PyEval_SaveThread();
    gsum_status status = gsum_plan_run(((plan_object *)plan)->plan, input, result, extras, stream);
    PyEval_RestoreThread(thread);
    return status;
}

/* A converter for PyArg_ParseTuple: an int is an address, and bytes stand for their own. */
static int to_address(PyObject *value, void *address)
{
    *(void **)address = PyBytes_Check(value) ? PyBytes_AsString(value) : PyLong_AsVoidPtr(value);
    return !PyErr_Occurred();
}

static int to_addresses(PyObject *tuple, const void **addresses, Py_ssize_t capacity)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple) && i < capacity; i++)
        if (!to_address(PyTuple_GetItem(tuple, i), (void *)&addresses[i]))
            return 0;
    return 1;
}

static PyObject *plan_run_method(PyObject *self, PyObject *args)
{
    void *stream = NULL, *input = NULL, *result = NULL;
    PyObject *others = NULL, *parameters = NULL;
    int place = 0;
    gsum_extras extras = {0};
    if (!PyArg_ParseTuple(args, "O&O&O&O&O&iO!O!", to_address, &stream, to_address, &input,
                          to_address, &result, to_address, &extras.second_result, to_address,
                          &extras.initial, &place, &PyTuple_Type, &others, &PyTuple_Type,
                          &parameters) ||
        !to_addresses(others, extras.others, GSUM_MAX_OTHERS) ||
        !to_addresses(parameters, extras.parameters, GSUM_MAX_PARAMETERS))
        return NULL;
    extras.initial_place = (gsum_initial_place)place;
    gsum_status status = plan_run(self, input, result, &extras, stream);
    return status == GSUM_OK ? Py_NewRef(Py_None) : raise_status(status);
}

static PyMethodDef methods[] = {
    {"describe", plan_describe, METH_NOARGS, NULL},
    {"run", plan_run_method, METH_VARARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, plan_new}, {Py_tp_dealloc, plan_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec plan_spec = {"gsum._core.Plan", sizeof(plan_object), 0, Py_TPFLAGS_DEFAULT, slots};
