/* gsum._core.Shortcut: repeats a call on PyTorch tensors without running any Python.
 *
 * A call's key is the layouts of `x` and `out`, and its other arguments. Whatever is not known by
 * its key, or goes wrong, is left to the subclass's `run`, which alone judges arguments. */
#include "python/extension/extension.h"

#include "python/extension/dlpack.h"

#include <stdbool.h>

static struct {
    PyObject *tensor_type, *current_stream, *mark_written;
    PyObject *known;  /* key: (plan, a function that makes the result) */
    PyObject *probes; /* of (function, what it gives while calls are neither traced nor derived) */
    PyObject *requires_grad, *is_neg, *is_conj, *out;
    const dlpack_exchange *exchange;
} torch;

typedef struct call {
    PyObject *out; /* borrowed; NULL if none was given */
    dlpack_tensor input, result;
    gsum_status status;
    int words;
    int64_t layouts[2 * (2 + 2 * GSUM_MAX_DIMS)];
} call;

static bool is_false(PyObject *new_reference)
{
    bool answer = new_reference == Py_False;
    Py_XDECREF(new_reference);
    return answer;
}

static bool borrow(PyObject *tensor, dlpack_tensor *t)
{
    if ((PyObject *)Py_TYPE(tensor) != torch.tensor_type || torch.exchange->borrow(tensor, t) != 0)
        return false;
    t->data += t->byte_offset;
    return t->device_kind == DLPACK_CUDA && t->ndim <= GSUM_MAX_DIMS && (t->strides || !t->ndim);
}

/* Whether the tensor is just what its memory holds. Only complex ones can be lazily conjugated. */
static bool is_plain(PyObject *tensor, const dlpack_tensor *t)
{
    enum { COMPLEX = 5 };
    return is_false(PyObject_GetAttr(tensor, torch.requires_grad)) &&
           is_false(PyObject_CallMethodObjArgs(tensor, torch.is_neg, NULL)) &&
           (t->type_kind != COMPLEX ||
            is_false(PyObject_CallMethodObjArgs(tensor, torch.is_conj, NULL)));
}

static bool is_eager(void)
{
    bool eager = true;
    for (Py_ssize_t i = 0; eager && i < PyTuple_Size(torch.probes); i++) {
        PyObject *probe = PyTuple_GetItem(torch.probes, i);
        PyObject *answer = PyObject_CallNoArgs(PyTuple_GetItem(probe, 0));
        eager = answer && PyObject_RichCompareBool(answer, PyTuple_GetItem(probe, 1), Py_EQ) == 1;
        Py_XDECREF(answer);
    }
    return eager;
}

static bool add_tensor(call *c, PyObject *tensor, dlpack_tensor *t)
{
    if (!borrow(tensor, t))
        return false;
    c->layouts[c->words++] = (int64_t)t->device << 32 | t->ndim;
    c->layouts[c->words++] = (int64_t)t->type_lanes << 16 | t->type_kind << 8 | t->type_bits;
    for (int i = 0; i < t->ndim; i++) {
        c->layouts[c->words++] = t->shape[i];
        c->layouts[c->words++] = t->strides[i];
    }
    return is_plain(tensor, t);
}

/* Gives (self, layouts, *args[1:], name, value, ...), or NULL if the call can have no shortcut. */
static PyObject *key_of(call *c, PyObject *self, PyObject *args, PyObject *keywords)
{
    Py_ssize_t count = PyTuple_Size(args);
    if (!torch.known || count == 0 || !add_tensor(c, PyTuple_GetItem(args, 0), &c->input) ||
        !is_eager())
        return NULL;
    c->out = keywords ? PyDict_GetItemWithError(keywords, torch.out) : NULL;
    c->out = c->out == Py_None ? NULL : c->out;
    if (c->out && !add_tensor(c, c->out, &c->result))
        return NULL;
    PyObject *layouts = PyBytes_FromStringAndSize((char *)c->layouts, (Py_ssize_t)c->words * 8);
    PyObject *key = PyTuple_New(1 + count + (keywords ? 2 * PyDict_Size(keywords) : 0));
    if (!layouts || !key) {
        Py_XDECREF(layouts);
        Py_XDECREF(key);
        return NULL;
    }
    Py_ssize_t used = 0;
    PyTuple_SetItem(key, used++, Py_NewRef(self));
    PyTuple_SetItem(key, used++, layouts);
    for (Py_ssize_t i = 1; i < count; i++)
        PyTuple_SetItem(key, used++, Py_NewRef(PyTuple_GetItem(args, i)));
    PyObject *name = NULL, *value = NULL;
    for (Py_ssize_t at = 0; keywords && PyDict_Next(keywords, &at, &name, &value);) {
        PyTuple_SetItem(key, used++, Py_NewRef(name));
        PyTuple_SetItem(key, used++, Py_NewRef(value == c->out ? Py_Ellipsis : value));
    }
    return key;
}

static bool launch(call *c, PyObject *plan)
{
    PyObject *device = PyLong_FromLong(c->input.device);
    PyObject *handle =
        device ? PyObject_CallFunctionObjArgs(torch.current_stream, device, NULL) : NULL;
    gsum_stream stream = handle ? PyLong_AsVoidPtr(handle) : NULL;
    Py_XDECREF(device);
    Py_XDECREF(handle);
    if (PyErr_Occurred())
        return false;
    c->status = plan_run(plan, c->input.data, c->result.data, NULL, stream);
    return c->status == GSUM_OK;
}

/* Autograd must learn that a tensor which it has saved is overwritten. */
static bool mark_written(PyObject *tensor)
{
    PyObject *tensors = PyTuple_Pack(1, tensor);
    PyObject *none =
        tensors ? PyObject_CallFunctionObjArgs(torch.mark_written, tensors, NULL) : NULL;
    Py_XDECREF(tensors);
    Py_XDECREF(none);
    return none != NULL;
}

static PyObject *repeat(call *c, PyObject *entry)
{
    Py_INCREF(entry); /* another thread may forget it meanwhile */
    PyObject *result = c->out ? Py_NewRef(c->out) : PyObject_CallNoArgs(PyTuple_GetItem(entry, 1));
    if (result && !((c->out ? mark_written(result) : borrow(result, &c->result)) &&
                    launch(c, PyTuple_GetItem(entry, 0))))
        Py_CLEAR(result);
    Py_DECREF(entry);
    return result;
}

static PyObject *shortcut_call(PyObject *self, PyObject *args, PyObject *keywords)
{
    call c = {0};
    PyObject *key = key_of(&c, self, args, keywords);
    PyObject *entry = key ? PyDict_GetItemWithError(torch.known, key) : NULL;
    PyObject *result = entry ? repeat(&c, entry) : NULL;
    if (!result && PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_Exception)) {
        PyErr_Clear();
        Py_CLEAR(key); /* it may be unhashable */
    }
    if (c.status == GSUM_ERROR_EARLIER) /* which is told only once */
        raise_status(c.status);
    if (!result && !PyErr_Occurred())
        result = PyObject_CallMethod(self, "run", "OOO", key ? key : Py_None, args,
                                     keywords ? keywords : Py_None);
    Py_XDECREF(key);
    return result;
}

PyObject *enable_shortcuts(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *known = NULL, *type = NULL, *capsule = NULL, *stream = NULL, *mark = NULL;
    PyObject *probes = NULL;
    if (!PyArg_ParseTuple(args, "O!OOOOO!", &PyDict_Type, &known, &type, &capsule, &stream, &mark,
                          &PyTuple_Type, &probes))
        return NULL;
    if (!PyCapsule_IsValid(capsule, "dlpack_exchange_api"))
        return PyBool_FromLong(false);
    const dlpack_exchange *exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
    if (exchange->major != DLPACK_MAJOR || !exchange->borrow)
        return PyBool_FromLong(false);
    if (!(torch.requires_grad = PyUnicode_InternFromString("requires_grad")) ||
        !(torch.is_neg = PyUnicode_InternFromString("is_neg")) ||
        !(torch.is_conj = PyUnicode_InternFromString("is_conj")) ||
        !(torch.out = PyUnicode_InternFromString("out")))
        return NULL;
    torch.exchange = exchange;
    torch.tensor_type = Py_NewRef(type);
    torch.current_stream = Py_NewRef(stream);
    torch.mark_written = Py_NewRef(mark);
    torch.probes = Py_NewRef(probes);
    torch.known = Py_NewRef(known);
    /* Not Py_RETURN_TRUE: from 3.12's headers, it omits a reference that 3.10 and 3.11 need. */
    return PyBool_FromLong(true);
}

static PyType_Slot slots[] = {{Py_tp_call, shortcut_call}, {0}};

PyType_Spec shortcut_spec = {"gsum._core.Shortcut", sizeof(PyObject), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
