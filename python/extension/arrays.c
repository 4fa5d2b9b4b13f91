/* Finds an array's elements: through DLPack, the CUDA array interface or CuPy's attributes. */
#include "python/extension/extension.h"

#include "python/extension/dlpack.h"

enum { BY_PROTOCOLS, BY_CUPY, BY_DESCRIPTION }; /* a Library's `reader` */

/* Gives how many there are. */
static int read_numbers(call *c, PyObject *sequence, int64_t *numbers)
{
    PyObject *tuple = HOLD(c, PySequence_Tuple(sequence));
    Py_ssize_t count = tuple ? PyTuple_Size(tuple) : 0;
    if (count > MOST_AXES)
        return RAISE(PyExc_ValueError, "an array may have at most %d dimensions", MOST_AXES);
    for (int i = 0; i < count; i++)
        numbers[i] = integer_of(PyTuple_GetItem(tuple, i));
    return (int)count;
}

/* The strides count bytes. With none, the array is row-major. */
static bool read_layout(call *c, view *v, PyObject *shape, PyObject *strides)
{
    layout *l = &v->layout;
    bool strided = is_true(strides);
    l->ndim = read_numbers(c, shape, l->shape);
    if ((strided && read_numbers(c, strides, l->strides) != l->ndim) || PyErr_Occurred())
        return RAISE(PyExc_ValueError, "strides of %R do not suit the shape %R", strides, shape);
    int size = catalog_type(v->type)->bytes;
    for (int i = 0; strided && i < l->ndim; i++) {
        if (l->shape[i] > 1 && l->strides[i] % size != 0)
            return RAISE(PyExc_ValueError, "strides of %R bytes are not whole %S elements", strides,
                         TYPE_NAME(c, v->type));
        l->strides[i] /= size;
    }
    if (!strided)
        set_row_major(l);
    return true;
}

bool read_dlpack_tensor(const dlpack_tensor *t, view *v)
{
    /* By DLPack's kind, and then by 8, 16, 32, 64 or 128 bits. */
    static const gsum_type types[][5] = {[0] = {GSUM_I8, GSUM_I16, GSUM_I32, GSUM_I64},
                                         [1] = {GSUM_U8, GSUM_U16, GSUM_U32, GSUM_U64},
                                         [2] = {0, GSUM_F16, GSUM_F32, GSUM_F64},
                                         [4] = {0, GSUM_BF16},
                                         [5] = {0, 0, 0, GSUM_C64, GSUM_C128},
                                         [6] = {GSUM_BOOL},
                                         [10] = {GSUM_E4M3},
                                         [12] = {GSUM_E5M2}};
    bool known = t->type_kind < sizeof types / sizeof *types && t->type_lanes == 1 &&
                 t->type_bits >= 8 && __builtin_popcount(t->type_bits) == 1;
    v->type = known ? types[t->type_kind][__builtin_ctz(t->type_bits / 8)] : GSUM_TYPE_DEFAULT;
    if (!v->type || t->ndim < 0 || t->ndim > MOST_AXES)
        return false;
    v->address = (void *)((uintptr_t)t->data + t->byte_offset);
    v->device = t->device;
    v->layout.ndim = t->ndim;
    for (int i = 0; i < t->ndim; i++) {
        v->layout.shape[i] = t->shape[i];
        v->layout.strides[i] = t->strides ? t->strides[i] : 0;
    }
    if (!t->strides)
        set_row_major(&v->layout);
    return true;
}

/* The capsule is not consumed, so it goes on owning the array until the call ends. */
static bool read_dlpack(call *c, PyObject *array, view *v)
{
    v->stream = c->stream ? c->stream : LEGACY_STREAM;
    v->must_wait = true;
    PyObject *capsule = CALL(c, hooks, "export_dlpack", "(Ok)", array, (uintptr_t)v->stream);
    const dlpack_tensor *tensor = NULL;
    if (PyCapsule_IsValid(capsule, "dltensor")) {
        tensor = PyCapsule_GetPointer(capsule, "dltensor");
    } else if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        const dlpack_versioned *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
        tensor = managed->major == DLPACK_MAJOR ? &managed->tensor : NULL;
        v->read_only = tensor && managed->flags & (DLPACK_READ_ONLY | DLPACK_COPIED);
    }
    if (!tensor)
        return RAISE(PyExc_TypeError, "__dlpack__ did not give a capsule of DLPack 0 or 1");
    if (!read_dlpack_tensor(tensor, v))
        return RAISE(PyExc_TypeError, "gsum has no dtype of DLPack's kind %d with %d x %d bits",
                     tensor->type_kind, tensor->type_lanes, tensor->type_bits);
    if (tensor->device_kind == DLPACK_MANAGED) /* for which DLPack always names device 0 */
        v->device = v->address ? driver_device_of(v->address) : NO_DEVICE;
    return !PyErr_Occurred();
}

#define ENTRY(c, interface, key) CALL(c, interface, "get", "(O)", NAME(key))

static bool read_interface(call *c, PyObject *array, PyObject *interface, view *v)
{
    PyObject *stream = ENTRY(c, interface, "stream"), *data = ENTRY(c, interface, "data");
    if (!v->type)
        return RAISE(PyExc_TypeError, "gsum has no dtype %S", ENTRY(c, interface, "typestr"));
    if (is_given(ENTRY(c, interface, "mask")))
        return RAISE(PyExc_TypeError,
                     "gsum takes no masked array: pass its data, and the mask as where=");
    v->stream = is_given(stream) ? ADDRESS(stream) : LEGACY_STREAM; /* as Numba names none */
    if (!v->stream)
        return RAISE(PyExc_ValueError,
                     "__cuda_array_interface__ forbids stream 0: the default stream is 1");
    PyObject *address = HOLD(c, PySequence_GetItem(data, 0));
    v->address = is_given(address) ? ADDRESS(address) : NULL;
    v->read_only = is_true(HOLD(c, PySequence_GetItem(data, 1)));
    if (!read_layout(c, v, ENTRY(c, interface, "shape"), ENTRY(c, interface, "strides")))
        return false;
    bool empty = false;
    for (int i = 0; i < v->layout.ndim; i++)
        empty |= v->layout.shape[i] == 0;
    v->device = v->address ? driver_device_of(v->address) : NO_DEVICE;
    return !PyErr_Occurred() &&
           (v->device != NO_DEVICE || empty || CALL(c, hooks, "refuse_host_array", "(O)", array));
}

/* Prefers the interface if it says which stream the array is on, since that saves a wait. */
static bool read_by_protocols(call *c, PyObject *array, view *v)
{
    PyObject *interface = FIND(c, array, "__cuda_array_interface__");
    if (!is_true(interface))
        return read_dlpack(c, array, v);
    PyObject *typestr = ENTRY(c, interface, "typestr");
    v->type = (gsum_type)integer_of(CALL(c, GET(c, hooks, "TYPESTRS"), "get", "(Oi)", typestr, 0));
    if ((v->type && is_true(ENTRY(c, interface, "stream"))) || !FIND(c, array, "__dlpack__"))
        return read_interface(c, array, interface, v);
    return read_dlpack(c, array, v);
}

static bool read_cupy(call *c, PyObject *array, view *v)
{
    const view *x = &c->views[ROLE_X];
    v->address = ADDRESS(GET(c, GET(c, array, "data"), "ptr"));
    v->type = TYPE_OF(c, GET(c, array, "dtype"));
    v->device = (int)integer_of(GET(c, GET(c, array, "device"), "id"));
    v->stream = v != x && v->library == x->library && v->device == x->device
                    ? x->stream
                    : ADDRESS(CALL(c, v->library, "current_stream", "(i)", v->device));
    return read_layout(c, v, GET(c, array, "shape"), GET(c, array, "strides"));
}

static bool read_description(call *c, PyObject *description, view *v)
{
    PyObject *owner = NULL, *shape = NULL, *strides = NULL;
    if (description && !PyTuple_Check(description))
        return read_dlpack(c, description, v) && (v->read_only = true);
    return description &&
           PyArg_ParseTuple(description, "OkiOOik", &owner, &v->address, &v->type, &shape, &strides,
                            &v->device, &v->stream) &&
           read_layout(c, v, shape, strides);
}

static bool read_by_library(call *c, PyObject *array, bool written, view *v)
{
    PyObject *known = GET(c, hooks, "libraries"); /* which never drops one */
    v->library = known ? PyDict_GetItem(known, (PyObject *)Py_TYPE(array)) : NULL;
    v->library = v->library ? v->library : CALL(c, hooks, "library_of", "(O)", array);
    int64_t reader = integer_of(GET(c, v->library, "reader"));
    if (reader == BY_DESCRIPTION)
        return read_description(c, CALL(c, v->library, "describe", "(Oi)", array, written), v);
    return reader == BY_CUPY ? read_cupy(c, array, v) : read_by_protocols(c, array, v);
}

bool read_array(call *c, operand_role role, bool written)
{
    view *v = &c->views[role];
    memset(v, 0, offsetof(view, layout.shape));
    if (!torch_borrow(c, role, written) && !read_by_library(c, c->given[role], written, v))
        return false;
    for (int i = 0; i < v->layout.ndim; i++)
        if (v->layout.shape[i] < 0)
            return RAISE(PyExc_ValueError, "the shape %R is negative", SHAPE(c, &v->layout));
    v->stream = v->stream ? v->stream : LEGACY_STREAM;
    ROLE_POINTER(&c->arguments, role) = v->address;
    return !PyErr_Occurred();
}
