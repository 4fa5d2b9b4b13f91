/* Streams and events. Work runs as it is submitted, so they only check, count and tell the time. */
#include "tests/emulator/driver/stream.h"

#include <stdlib.h>

/* The legacy stream of a context, or a thread's default stream in it. */
typedef struct default_stream {
    struct CUstream_st stream;
    unsigned long long context_id, thread_id;
    struct default_stream *next;
} default_stream;

static CUstream default_stream_of(CUcontext context, bool legacy)
{
    static default_stream *all;
    static _Thread_local unsigned long long this_thread;
    if (!this_thread)
        this_thread = fresh_id();
    unsigned long long thread_id = legacy ? 0 : this_thread;
    for (default_stream *known = all; known; known = known->next)
        if (known->context_id == context->id && known->thread_id == thread_id)
            return &known->stream;
    default_stream *made = must(malloc(sizeof *made));
    *made = (default_stream){
        .stream = {.context = context, .id = fresh_id(), .blocking = true, .legacy = legacy},
        .context_id = context->id,
        .thread_id = thread_id,
        .next = all};
    all = made;
    return &made->stream;
}

CUresult stream_resolve(CUstream *stream)
{
    if (*stream && *stream != CU_STREAM_LEGACY && *stream != CU_STREAM_PER_THREAD)
        return pool_holds(&streams, *stream) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
    CHECK(context_check(context_current()));
    *stream = default_stream_of(context_current(), *stream != CU_STREAM_PER_THREAD);
    return CUDA_SUCCESS;
}

CUresult stream_use(CUstream *stream)
{
    CHECK(stream_resolve(stream));
    return (*stream)->legacy ? capture_forbid_legacy((*stream)->context) : CUDA_SUCCESS;
}

CUresult stream_submit(CUstream stream, work *job)
{
    if (stream->capture)
        return capture_add(stream, job);
    work_run(job, stream->context->device);
    return CUDA_SUCCESS;
}

static void destroy_stream(CUstream stream)
{
    capture_abandon(stream);
    pool_give(&streams, stream);
}

void streams_destroy_all(CUcontext context)
{
    FOR_EACH (CUstream, stream, streams)
        if (stream->context == context)
            destroy_stream(stream);
    FOR_EACH (CUevent, event, events)
        if (event->context == context)
            pool_give(&events, event);
}

static CUresult query(CUcontext context)
{
    bool busy = context->device->hung || setting("GSUM_EMU_BUSY", 0) != 0;
    return busy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

API(StreamCreate, 2000, , CUstream *stream, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(stream && flags <= CU_STREAM_NON_BLOCKING, INVALID_VALUE);
    *stream = pool_take(&streams, sizeof **stream);
    **stream = (struct CUstream_st){
        .context = context_current(), .id = fresh_id(), .blocking = flags == CU_STREAM_DEFAULT};
    return CUDA_SUCCESS;
}

API(StreamDestroy, 4000, _v2, CUstream stream)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(pool_holds(&streams, stream), INVALID_HANDLE);
    destroy_stream(stream);
    return CUDA_SUCCESS;
}

static CUresult observe_stream(CUstream *stream)
{
    CHECK(stream_use(stream));
    CHECK(capture_forbid_on(*stream));
    return capture_forbid_unsafe_call();
}

API(StreamSynchronize, 2000, , CUstream stream)
{
    ENTER(NEEDS_HEALTH);
    CHECK(observe_stream(&stream));
    device_wait(stream->context->device);
    return CUDA_SUCCESS;
}

API(StreamQuery, 2000, , CUstream stream)
{
    ENTER(NEEDS_HEALTH);
    CHECK(observe_stream(&stream));
    return query(stream->context);
}

API(StreamGetCtx, 9020, , CUstream stream, CUcontext *context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context, INVALID_VALUE);
    CHECK(stream_resolve(&stream));
    *context = stream->context;
    return CUDA_SUCCESS;
}

API(StreamGetId, 12000, , CUstream stream, unsigned long long *id)
{
    ENTER(NEEDS_INIT);
    REQUIRE(id, INVALID_VALUE);
    CHECK(stream_resolve(&stream));
    CHECK(capture_forbid_on(stream));
    *id = stream->id;
    return CUDA_SUCCESS;
}

API(StreamWaitEvent, 3020, , CUstream stream, CUevent event, unsigned flags)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(flags == 0, NOT_SUPPORTED);
    REQUIRE(pool_holds(&events, event), INVALID_HANDLE);
    CHECK(stream_use(&stream));
    return capture_wait(stream, event);
}

API(EventCreate, 2000, , CUevent *event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(event && flags < 2 * CU_EVENT_INTERPROCESS, INVALID_VALUE);
    *event = pool_take(&events, sizeof **event);
    **event = (struct CUevent_st){.context = context_current(),
                                  .timed = !(flags & CU_EVENT_DISABLE_TIMING)};
    return CUDA_SUCCESS;
}

API(EventDestroy, 4000, _v2, CUevent event)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(pool_holds(&events, event), INVALID_HANDLE);
    pool_give(&events, event);
    return CUDA_SUCCESS;
}

API(EventRecord, 2000, , CUevent event, CUstream stream)
{
    ENTER(NEEDS_HEALTH);
    CHECK(stream_use(&stream));
    REQUIRE(pool_holds(&events, event) && event->context == stream->context, INVALID_HANDLE);
    if (stream->capture)
        return capture_record(stream, event);
    event->recorded = true;
    event->capture_id = 0;
    event->clock_us = stream->context->device->clock_us;
    return CUDA_SUCCESS;
}

static CUresult observe_event(CUevent event)
{
    REQUIRE(pool_holds(&events, event), INVALID_HANDLE);
    CHECK(capture_forbid_event(event));
    return capture_forbid_unsafe_call();
}

API(EventQuery, 2000, , CUevent event)
{
    ENTER(NEEDS_HEALTH);
    CHECK(observe_event(event));
    return event->recorded ? query(event->context) : CUDA_SUCCESS;
}

API(EventSynchronize, 2000, , CUevent event)
{
    ENTER(NEEDS_HEALTH);
    CHECK(observe_event(event));
    if (event->recorded)
        device_wait(event->context->device);
    return CUDA_SUCCESS;
}

API(EventElapsedTime, 2000, , float *milliseconds, CUevent start, CUevent end)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(milliseconds, INVALID_VALUE);
    REQUIRE(pool_holds(&events, start) && pool_holds(&events, end), INVALID_HANDLE);
    CHECK(capture_forbid_event(start));
    CHECK(capture_forbid_event(end));
    REQUIRE(start->timed && end->timed && start->recorded && end->recorded, INVALID_HANDLE);
    REQUIRE(start->context == end->context, INVALID_HANDLE);
    REQUIRE(!end->context->device->hung, NOT_READY);
    *milliseconds = (float)((end->clock_us - start->clock_us) / 1e3);
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12080
API(EventElapsedTime, 12080, _v2, float *milliseconds, CUevent start, CUevent end)
{
    return cuEventElapsedTime_2000(milliseconds, start, end);
}
#endif
