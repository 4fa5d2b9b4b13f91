/* What libgsum leaves to its caller: the device's context, the order of streams, and memory. */
#include "python/extension/extension.h"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>

/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(cuInit) X(cuGetErrorString) X(cuPointerGetAttributes) X(cuDevicePrimaryCtxRetain)            \
    X(cuCtxGetDevice) X(cuCtxPushCurrent_v2) X(cuCtxPopCurrent_v2) X(cuCtxSynchronize)             \
    X(cuStreamIsCapturing) X(cuStreamWaitEvent) X(cuEventCreate)                                   \
    X(cuEventRecord) X(cuEventDestroy_v2) X(cuMemAlloc_v2) X(cuMemFree_v2) X(cuMemcpyDtoH_v2)
/* clang-format on */
#define DECLARE(name) __typeof__(name) *(name);
#define LOAD(name) &&(cu.name = dlsym(library, #name))

static struct {
    FUNCTIONS(DECLARE)
    bool loaded;
    CUresult started;
} cu;

/* A run of the driver's calls on one device. Any of them may block, so it has no GIL. */
typedef struct scope {
    PyThreadState *thread;
    int current; /* the device, before the scope began */
    bool pushed;
    const char *failed; /* the first function that did; no more are called after it */
    CUresult cause;
} scope;

static bool note(scope *s, const char *name, CUresult result)
{
    s->cause = result;
    s->failed = result == CUDA_SUCCESS ? NULL : name;
    return !s->failed;
}

#define CU(s, name, ...) (!(s)->failed && note(s, #name, cu.name(__VA_ARGS__)))

static void load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    cu.loaded = library FUNCTIONS(LOAD);
    cu.started = cu.loaded ? cu.cuInit(0) : CUDA_ERROR_NOT_FOUND;
}

/* A default stream is that of the current context, which may be on another device. */
static scope enter(int device)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local CUcontext primary; /* retained for good, as frameworks do */
    static _Thread_local int primary_device = NO_DEVICE;
    scope s = {.thread = PyEval_SaveThread()};
    pthread_once(&once, load);
    if (!note(&s, "cuInit", cu.started) || cu.cuCtxGetDevice(&s.current) != CUDA_SUCCESS)
        s.current = NO_DEVICE;
    if (device == NO_DEVICE || device == s.current)
        return s;
    if (device != primary_device)
        primary_device = CU(&s, cuDevicePrimaryCtxRetain, &primary, device) ? device : NO_DEVICE;
    s.pushed = CU(&s, cuCtxPushCurrent_v2, primary);
    return s;
}

static bool leave(scope *s)
{
    const char *cause = NULL;
    if (s->pushed)
        cu.cuCtxPopCurrent_v2(&(CUcontext){NULL});
    PyEval_RestoreThread(s->thread);
    if (!cu.loaded)
        return RAISE(library_error, "no NVIDIA driver: libcuda.so.1 is missing or too old");
    if (s->failed)
        cu.cuGetErrorString(s->cause, &cause);
    return !s->failed ||
           RAISE(library_error, "%s failed: %s", s->failed, cause ? cause : "unknown error");
}

int driver_device_of(const void *address)
{
    unsigned kind = 0;
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    scope s = enter(NO_DEVICE);
    int device = s.current;
    void *values[] = {&kind, &device};
    if (address)
        (void)CU(&s, cuPointerGetAttributes, 2, names, values, (CUdeviceptr)address);
    return !leave(&s) || (address && !kind) ? NO_DEVICE : device < 0 ? 0 : device;
}

static bool is_capturing(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return cu.cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS && status;
}

/* Lists the arrays' own streams that the call must be ordered with, and gives their number. If any
 * stream is being captured, the others are left out, since a graph cannot wait for them. */
static int list_streams(const call *c, CUstream *streams, int *captured)
{
    int count = 0;
    for (int n = 0; n < ROLES + c->list.nstreams; n++) {
        CUstream own = n >= ROLES    ? c->list.streams[n - ROLES]
                       : c->given[n] ? c->views[n].stream
                                     : c->stream;
        bool listed = own == c->stream;
        for (int i = 0; i < count; i++)
            listed |= own == streams[i];
        if (listed)
            continue;
        streams[count++] = own;
        if (is_capturing(own)) { /* these go first */
            streams[count - 1] = streams[*captured];
            streams[(*captured)++] = own;
        }
    }
    return *captured || (count && is_capturing(c->stream)) ? *captured : count;
}

/* Makes one stream wait for the work now on another. That also forks or joins a capture. */
static void order(scope *s, CUstream first, CUstream then)
{
    CUevent event = NULL;
    if (!CU(s, cuEventCreate, &event, CU_EVENT_DISABLE_TIMING))
        return;
    (void)(CU(s, cuEventRecord, event, first) && CU(s, cuStreamWaitEvent, then, event, 0));
    cu.cuEventDestroy_v2(event);
}

bool driver_launch(call *c, bool to_host)
{
    arguments *a = &c->arguments;
    results_by_op by_op;
    operands_gather_stats(a, c->problem.stats, by_op);
    CUstream others[ROLES + MOST_LIST_STREAMS];
    gsum_status status = GSUM_OK;
    scope s = enter(c->device);
    int captured = 0, count = s.failed ? 0 : list_streams(c, others, &captured);
    if (captured && c->stream == LEGACY_STREAM)
        return leave(&s) && RAISE(PyExc_ValueError,
                                  "an array's stream is being captured, and the default stream "
                                  "cannot join a graph: pass the capturing stream as stream=");
    for (int i = 0; i < count; i++)
        order(&s, others[i], c->stream);
    if (!s.failed)
        status = (to_host ? gsum_plan_run_to_host : gsum_plan_run)(c->plan, a->input, a->result,
                                                                   &a->extras, c->stream);
    /* Else a library might read, reuse or free an array too soon, or a capture could not end. */
    for (int i = 0; i < count; i++)
        order(&s, c->stream, others[i]);
    bool must_wait = c->list.must_wait;
    for (int role = 0; role < ROLES; role++)
        must_wait |= c->given[role] && c->views[role].must_wait;
    if (must_wait && status == GSUM_OK && !s.failed && !is_capturing(c->stream))
        status = gsum_synchronize(c->stream);
    if (status == GSUM_ERROR_CAPTURE)
        return leave(&s) && RAISE(PyExc_ValueError, "this call waits, so it cannot be captured");
    return leave(&s) && check_status(status);
}

static PyObject *synchronize(PyObject *Py_UNUSED(module), PyObject *args)
{
    call c;
    begin_call(&c);
    if (!PyArg_ParseTuple(args, "OO", &c.given[ROLE_X], &c.given[ARG_stream]) || !read_arrays(&c))
        return end_call(&c, NULL);
    scope s = enter(c.device);
    gsum_status status = s.failed ? GSUM_OK : gsum_synchronize(c.stream);
    return end_call(&c, leave(&s) && check_status(status) ? Py_NewRef(Py_None) : NULL);
}

static PyObject *allocate(PyObject *Py_UNUSED(module), PyObject *args)
{
    int device = 0;
    Py_ssize_t bytes = 0;
    CUdeviceptr address = 0;
    if (!PyArg_ParseTuple(args, "in", &device, &bytes))
        return NULL;
    scope s = enter(device);
    (void)CU(&s, cuMemAlloc_v2, &address, bytes);
    return leave(&s) ? PyLong_FromUnsignedLongLong(address) : NULL;
}

static PyObject *free_memory(PyObject *Py_UNUSED(module), PyObject *args)
{
    int device = 0;
    CUdeviceptr address = 0;
    if (!PyArg_ParseTuple(args, "iK", &device, &address))
        return NULL;
    scope s = enter(device);
    (void)CU(&s, cuMemFree_v2, address);
    return leave(&s) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *read_memory(PyObject *Py_UNUSED(module), PyObject *args)
{
    int device = 0;
    CUdeviceptr address = 0;
    Py_ssize_t bytes = 0;
    CUstream stream = NULL;
    PyObject *data = NULL;
    if (!PyArg_ParseTuple(args, "iKnk", &device, &address, &bytes, &stream) ||
        !(data = PyBytes_FromStringAndSize(NULL, bytes)) || bytes == 0)
        return data;
    char *to = PyBytes_AsString(data);
    scope s = enter(device);
    gsum_status status = stream && !s.failed ? gsum_synchronize(stream) : GSUM_OK;
    if (status == GSUM_OK && (stream || CU(&s, cuCtxSynchronize, )))
        (void)CU(&s, cuMemcpyDtoH_v2, to, address, bytes);
    if (!leave(&s) || !check_status(status))
        Py_CLEAR(data);
    return data;
}

PyMethodDef driver_functions[] = {{"allocate", allocate, METH_VARARGS, NULL},
                                  {"free", free_memory, METH_VARARGS, NULL},
                                  {"read", read_memory, METH_VARARGS, NULL},
                                  {"synchronize", synchronize, METH_VARARGS, NULL},
                                  {0}};
