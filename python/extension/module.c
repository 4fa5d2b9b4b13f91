/* The module gsum._core, and its exceptions. */
#include "python/extension/frameworks.h"

PyObject *library_error, *hooks;

bool raise_reworded(PyObject *type, const char *message)
{
    PyObject *text = PyErr_Occurred() ? NULL : PyUnicode_FromFormat("%s", message);
    PyObject *ours = text && hooks ? PyObject_CallMethod(hooks, "reworded", "O", text) : NULL;
    (void)RAISE(type, "%S", ours ? ours : text);
    Py_XDECREF(ours);
    Py_XDECREF(text);
    return false;
}

bool check_status(gsum_status status)
{
    if (status == GSUM_ERROR_COMPILE) /* which quotes the caller's own code */
        return RAISE(library_error, "%s", gsum_last_error());
    PyObject *type = status == GSUM_ERROR_INVALID ? PyExc_ValueError : library_error;
    return status == GSUM_OK || raise_reworded(type, gsum_last_error());
}

bool blame(const char *argument)
{
    PyObject *type = NULL, *error = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (type == PyExc_TypeError ||
        type == PyExc_ValueError) { /* others' args may be more than text */
        PyObject *args = Py_BuildValue("(N)", PyUnicode_FromFormat("%s: %S", argument, error));
        if (args)
            PyObject_SetAttrString(error, "args", args);
        Py_XDECREF(args);
    }
    PyErr_Restore(type, error, traceback);
    return false;
}

static PyObject *reload_tunings(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    PyThreadState *thread = PyEval_SaveThread();
    gsum_status status = gsum_reload_tunings();
    PyEval_RestoreThread(thread);
    return check_status(status) ? Py_NewRef(Py_None) : NULL;
}

/* libgsum's parser knows every spelling of a name, and suggests one for a mistake. */
static PyObject *find_operator(PyObject *Py_UNUSED(module), PyObject *name)
{
    const char *word = PyUnicode_AsUTF8AndSize(name, NULL);
    if (!word)
        return NULL;
    char text[96];
    gsum_problem problem;
    snprintf(text, sizeof text, "%.64s i32 1 %s", word,
             strcmp(word, "stats") != 0 ? "segments=1" : "of=sum");
    return check_status(gsum_problem_parse(&problem, text)) ? PyLong_FromLong(problem.op) : NULL;
}

static PyMethodDef functions[] = {
    {"reload_tunings", reload_tunings, METH_NOARGS,
     "reload_tunings()\n--\n\n"
     "Makes later calls see what gsum-tune and gsum-db have stored since this process began."},
    {"find_operator", find_operator, METH_O, NULL},
    {"runs", find_runs, METH_VARARGS, NULL},
    {"group", make_grouping, METH_VARARGS, NULL},
    {"use_torch", use_torch, METH_VARARGS, NULL},
    {"xla_handler", xla_handler, METH_NOARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "gsum._core", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void)
{
    library_error = PyErr_NewExceptionWithDoc("gsum.Error",
                                              "A failure of the driver, the compiler or the tuner.",
                                              PyExc_RuntimeError, NULL);
    PyObject *module = library_error ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddObjectRef(module, "Error", library_error) == 0 &&
        PyModule_AddStringConstant(module, "version", gsum_version()) == 0 &&
        PyModule_AddFunctions(module, driver_functions) == 0 && add_reduction_type(module))
        return module;
    Py_XDECREF(module);
    return NULL;
}
