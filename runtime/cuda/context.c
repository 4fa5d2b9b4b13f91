#include "runtime/cuda/context.h"

#include "base/error.h"

#include <stdatomic.h>
#include <stdlib.h>

static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(context *) contexts; /* only ever grows at its head, so readers take no lock */

static context *find(unsigned long long id)
{
    context *c = contexts;
    while (c && c->id != id)
        c = c->next;
    return c;
}

static gsum_status add_locked(unsigned long long id, context **out)
{
    *out = find(id);
    if (*out)
        return GSUM_OK;
    const device *dev = NULL;
    TRY(device_get(GSUM_CURRENT_DEVICE, &dev));
    context *c = malloc(sizeof *c);
    scratch_pool *scratch = c ? scratch_pool_create() : NULL;
    if (!scratch) {
        free(c);
        return FAIL_NO_MEMORY();
    }
    *c = (context){contexts,
                   id,
                   dev,
                   scratch,
                   {PTHREAD_MUTEX_INITIALIZER, NULL},
                   {.lock = PTHREAD_MUTEX_INITIALIZER}};
    contexts = *out = c;
    return GSUM_OK;
}

static gsum_status find_or_add(CUcontext current, context **out)
{
    unsigned long long id = 0;
    TRY(CU(CtxGetId, current, &id));
    *out = find(id);
    if (*out)
        return GSUM_OK;
    pthread_mutex_lock(&adding);
    gsum_status status = add_locked(id, out);
    pthread_mutex_unlock(&adding);
    return status;
}

static gsum_status guess_context(const void *memory, int ordinal, CUcontext *out)
{
    int owner = -1;
    unsigned type = 0;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_CONTEXT,
                                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                        CU_POINTER_ATTRIBUTE_MEMORY_TYPE};
    void *values[] = {(void *)out, &owner, &type};
    if (memory)
        TRY(CU(PointerGetAttributes, 3, attributes, values, (CUdeviceptr)memory));
    if (*out)
        return GSUM_OK;
    const device *dev = NULL; /* pooled memory has a device, but no context */
    TRY(device_get(type != 0 && owner >= 0 ? owner : ordinal, &dev));
    return device_primary_context(dev, out);
}

static gsum_status identify_stream(stream_scope *v)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    TRY(CU(StreamIsCapturing, v->stream, &capture)); /* first: asking for its id ruins a capture */
    v->capturing = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    return v->capturing ? GSUM_OK : CU(StreamGetId, v->stream, &v->stream_id);
}

static gsum_status make_current(CUcontext wanted, CUcontext current, stream_scope *v)
{
    if (wanted != current)
        TRY(CU(CtxPushCurrent, wanted));
    v->pushed = wanted != current;
    return GSUM_OK;
}

static gsum_status enter_default_stream(CUcontext current, const void *memory, int ordinal,
                                        stream_scope *v)
{
    CUcontext wanted = current;
    if (!current)
        TRY(guess_context(memory, ordinal, &wanted));
    TRY(make_current(wanted, current, v));
    TRY(find_or_add(wanted, &v->context));
    return identify_stream(v);
}

static gsum_status enter_created_stream(CUcontext current, stream_scope *v)
{
    /* A thread mostly uses the stream that it used last, which saves two calls of the driver. */
    static _Thread_local struct {
        unsigned long long stream_id;
        CUcontext handle;
        context *context;
    } last;

    if (current) /* without one, the driver may refuse */
        TRY(identify_stream(v));
    if (current && !v->capturing && last.context && last.stream_id == v->stream_id) {
        v->context = last.context;
        return make_current(last.handle, current, v);
    }
    CUcontext wanted = NULL;
    CUresult asked = cu.StreamGetCtx(v->stream, &wanted);
    if (asked == CUDA_ERROR_NOT_SUPPORTED && current) /* a green context's stream, before CUDA 13 */
        wanted = current;
    else
        TRY(driver_check(asked, "cuStreamGetCtx"));
    TRY(make_current(wanted, current, v));
    TRY(find_or_add(wanted, &v->context));
    if (!current)
        TRY(identify_stream(v));
    last.stream_id = v->stream_id;
    last.handle = wanted;
    last.context = v->capturing ? NULL : v->context;
    return GSUM_OK;
}

gsum_status context_enter(CUstream stream, const void *memory, int ordinal, stream_scope *out)
{
    TRY(driver_load());
    CUcontext current = NULL;
    TRY(CU(CtxGetCurrent, &current));
    *out = (stream_scope){.stream = stream};
    bool is_default = !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
    gsum_status status = is_default ? enter_default_stream(current, memory, ordinal, out)
                                    : enter_created_stream(current, out);
    if (status != GSUM_OK)
        context_leave(out);
    return status;
}

void context_leave(const stream_scope *v)
{
    CUcontext popped = NULL;
    if (v->pushed)
        cu.CtxPopCurrent(&popped);
}
