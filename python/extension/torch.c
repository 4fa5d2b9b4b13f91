/* Reads and makes PyTorch's plain tensors without running any Python. This refuses nothing: a
 * tensor or a mode that needs a closer look is left to the class Torch in gsum/_libraries.py. */
#include "python/extension/frameworks.h"

#include "python/extension/dlpack.h"

static struct {
    PyObject *tensor_type, *parameter_type, *dtypes;
    PyObject *probes; /* of (function, what it gives while calls are neither traced nor derived) */
    PyObject *is_grad_enabled, *current_stream, *mark_written, *current_device, *allocate;
    const dlpack_exchange *exchange;
} torch;

PyObject *use_torch(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *capsule = NULL;
    __typeof__(torch) t = {0};
    if (!PyArg_ParseTuple(args, "OOOO!O!OOOOO", &capsule, &t.tensor_type, &t.parameter_type,
                          &PyTuple_Type, &t.dtypes, &PyTuple_Type, &t.probes, &t.is_grad_enabled,
                          &t.current_stream, &t.mark_written, &t.current_device, &t.allocate))
        return NULL;
    if (PyCapsule_IsValid(capsule, "dlpack_exchange_api"))
        t.exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
    if (t.exchange && t.exchange->major == DLPACK_MAJOR && t.exchange->borrow) {
        Py_INCREF(args); /* which owns all of them */
        torch = t;
    }
    /* Not Py_RETURN_NONE: from 3.12's headers, it omits a reference that 3.10 and 3.11 need. */
    return Py_NewRef(Py_None);
}

static bool is_eager(call *c)
{
    for (Py_ssize_t i = 0; !c->known_eager && i < PyTuple_Size(torch.probes); i++) {
        PyObject *probe = PyTuple_GetItem(torch.probes, i);
        PyObject *answer = HOLD(c, PyObject_CallNoArgs(PyTuple_GetItem(probe, 0)));
        if (!answer || PyObject_RichCompareBool(answer, PyTuple_GetItem(probe, 1), Py_EQ) != 1)
            return false;
    }
    return c->known_eager = true;
}

#define ASK(c, tensor, method) HOLD(c, PyObject_CallMethodObjArgs(tensor, NAME(method), NULL))

static bool needs_gradient(call *c, PyObject *tensor)
{
    return GET(c, tensor, "requires_grad") != Py_False &&
           HOLD(c, PyObject_CallNoArgs(torch.is_grad_enabled)) != Py_False;
}

/* Whether the tensor is just what DLPack says: that calls uint4 uint8, and knows no lazy signs. */
static bool is_plain(call *c, PyObject *tensor, gsum_type type)
{
    const type_facts *facts = catalog_type(type);
    if (facts->bytes == 1 && GET(c, tensor, "dtype") != PyTuple_GetItem(torch.dtypes, type))
        return false;
    if (needs_gradient(c, tensor))
        return false;
    return c->list.ignores_signs ||
           (ASK(c, tensor, "is_neg") == Py_False &&
            (facts->category != CATEGORY_COMPLEX || ASK(c, tensor, "is_conj") == Py_False));
}

static bool borrow(PyObject *tensor, view *v)
{
    dlpack_tensor t;
    if (torch.exchange->borrow(tensor, &t) == 0)
        return t.device_kind == DLPACK_CUDA && read_dlpack_tensor(&t, v);
    if (PyErr_ExceptionMatches(PyExc_Exception)) /* it has no dense memory, as Torch will say */
        PyErr_Clear();
    return false;
}

static bool has_plain_class(PyObject *tensor)
{
    PyObject *type = (PyObject *)Py_TYPE(tensor);
    return type == torch.tensor_type || type == torch.parameter_type;
}

bool torch_only_needs_gradient(call *c)
{
    PyObject *x = c->given[ROLE_X];
    return x && has_plain_class(x) && needs_gradient(c, x) && is_eager(c);
}

bool torch_borrow(call *c, operand_role role, bool written)
{
    PyObject *tensor = c->given[role];
    view *v = &c->views[role], *x = &c->views[ROLE_X];
    if (!has_plain_class(tensor) || !is_eager(c) || !borrow(tensor, v) ||
        !is_plain(c, tensor, v->type))
        return false;
    v->stream = v != x && !x->library && v->device == x->device
                    ? x->stream
                    : ADDRESS(invoke(&c->held, torch.current_stream, "(i)", v->device));
    /* Autograd must learn that a tensor which it has saved is overwritten. */
    return !written || invoke(&c->held, torch.mark_written, "((O))", tensor);
}

/* `allocate` takes a fraction of torch.empty's time, but serves only the current device. */
bool torch_make_result(call *c, operand_role role, gsum_type type)
{
    view *v = &c->views[role], *x = &c->views[ROLE_X];
    if (x->library || torch.allocate == Py_None ||
        integer_of(HOLD(c, PyObject_CallNoArgs(torch.current_device))) != c->device)
        return false;
    PyObject *strides = tuple_of(&c->held, c->result.strides, c->result.ndim);
    c->given[role] = invoke(&c->held, torch.allocate, "(OOO)", SHAPE(c, &c->result), strides,
                            PyTuple_GetItem(torch.dtypes, type));
    memset(v, 0, offsetof(view, layout.shape));
    if (!c->given[role] || !borrow(c->given[role], v))
        return false;
    v->stream = x->stream;
    ROLE_POINTER(&c->arguments, role) = v->address;
    return true;
}
