/* Stream capture: what it records, how it forks and joins, and what ruins it. */
#include "tests/emulator/driver/stream.h"

#include <pthread.h>
#include <string.h>

struct capture {
    unsigned long long id;
    CUstreamCaptureMode mode;
    pthread_t thread;
    CUcontext context;
    bool ruined;
    CUgraph graph;
    CUstream branches[MAX_BRANCHES]; /* the first is the origin; a destroyed one is NULL */
    int branch_count;
    frontier all;
};

static pool captures;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static CUresult ruin(capture *victim, CUresult error)
{
    victim->ruined = true;
    return error;
}

static bool forbids_unsafe_calls(const capture *active)
{
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    if (pthread_equal(active->thread, pthread_self()))
        return active->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return active->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == active->mode;
}

CUresult capture_forbid_unsafe_call(void)
{
    CUresult result = CUDA_SUCCESS;
    FOR_EACH (capture *, active, captures)
        if (forbids_unsafe_calls(active))
            result = ruin(active, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

CUresult capture_forbid_in(CUcontext context)
{
    CUresult result = CUDA_SUCCESS;
    FOR_EACH (capture *, active, captures)
        if (active->context == context)
            result = ruin(active, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

CUresult capture_forbid_on(CUstream stream)
{
    return stream->capture ? ruin(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                           : CUDA_SUCCESS;
}

static bool blocks_legacy(const capture *active, CUcontext context)
{
    for (int i = 0; i < active->branch_count; i++) {
        CUstream branch = active->branches[i];
        if (branch && branch->blocking && branch->context == context)
            return true;
    }
    return false;
}

CUresult capture_forbid_legacy(CUcontext context)
{
    CUresult result = CUDA_SUCCESS;
    FOR_EACH (capture *, active, captures)
        if (blocks_legacy(active, context))
            result = ruin(active, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    return result;
}

static capture *capture_of(CUevent event)
{
    FOR_EACH (capture *, active, captures)
        if (active->id == event->capture_id)
            return active;
    return NULL;
}

CUresult capture_forbid_event(CUevent event)
{
    capture *active = capture_of(event);
    if (active)
        return ruin(active, CUDA_ERROR_CAPTURED_EVENT);
    return event->capture_id ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult capture_add(CUstream stream, const work *job)
{
    REQUIRE(!stream->capture->ruined, STREAM_CAPTURE_INVALIDATED);
    graph_add(stream->capture->graph, job);
    stream->seen.nodes[stream->branch] = ++stream->capture->all.nodes[stream->branch];
    return CUDA_SUCCESS;
}

CUresult capture_record(CUstream stream, CUevent event)
{
    REQUIRE(!stream->capture->ruined, STREAM_CAPTURE_INVALIDATED);
    event->capture_id = stream->capture->id;
    event->seen = stream->seen;
    return CUDA_SUCCESS;
}

static void add_branch(capture *active, CUstream stream)
{
    if (active->branch_count == MAX_BRANCHES)
        die("a capture may span at most %d streams", MAX_BRANCHES);
    stream->capture = active;
    stream->branch = active->branch_count++;
    stream->seen = (frontier){0};
    active->branches[stream->branch] = stream;
}

CUresult capture_wait(CUstream stream, CUevent event)
{
    capture *active = capture_of(event);
    if (!active) {
        REQUIRE(!event->capture_id, INVALID_VALUE);
        return stream->capture && event->recorded
                   ? ruin(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION)
                   : CUDA_SUCCESS;
    }
    if (stream->legacy)
        return ruin(active, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (stream->capture && stream->capture != active)
        return ruin(active, ruin(stream->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE));
    REQUIRE(!active->ruined, STREAM_CAPTURE_INVALIDATED);
    if (!stream->capture)
        add_branch(active, stream);
    for (int i = 0; i < MAX_BRANCHES; i++)
        if (stream->seen.nodes[i] < event->seen.nodes[i])
            stream->seen.nodes[i] = event->seen.nodes[i];
    return CUDA_SUCCESS;
}

/* Gives the graph to `graph`, or destroys it if that is NULL. */
static void finish(capture *active, CUgraph *graph)
{
    for (int i = 0; i < active->branch_count; i++)
        if (active->branches[i])
            active->branches[i]->capture = NULL;
    if (graph)
        *graph = active->graph;
    else
        graph_destroy(active->graph);
    pool_give(&captures, active);
}

void capture_abandon(CUstream stream)
{
    if (stream->capture && stream->branch == 0)
        finish(stream->capture, NULL);
    else if (stream->capture)
        stream->capture->branches[stream->branch] = NULL;
}

API(StreamBeginCapture, 10010, _v2, CUstream stream, CUstreamCaptureMode mode)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    CHECK(stream_resolve(&stream));
    REQUIRE(!stream->legacy, STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(!stream->capture, ILLEGAL_STATE);
    capture *active = pool_take(&captures, sizeof *active);
    *active = (capture){.id = fresh_id(),
                        .mode = mode,
                        .thread = pthread_self(),
                        .context = stream->context,
                        .graph = graph_create()};
    add_branch(active, stream);
    return CUDA_SUCCESS;
}

static CUresult outcome(const capture *active, CUstream origin)
{
    REQUIRE(active->mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
                pthread_equal(active->thread, pthread_self()),
            STREAM_CAPTURE_WRONG_THREAD);
    REQUIRE(!active->ruined, STREAM_CAPTURE_INVALIDATED);
    REQUIRE(memcmp(&origin->seen, &active->all, sizeof active->all) == 0, STREAM_CAPTURE_UNJOINED);
    return CUDA_SUCCESS;
}

API(StreamEndCapture, 10000, , CUstream stream, CUgraph *graph)
{
    ENTER(NEEDS_HEALTH);
    if (graph)
        *graph = NULL;
    CHECK(stream_resolve(&stream));
    REQUIRE(stream->capture, ILLEGAL_STATE);
    if (stream->branch != 0)
        return ruin(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    CUresult result = outcome(stream->capture, stream);
    finish(stream->capture, result == CUDA_SUCCESS ? graph : NULL);
    return result;
}

static CUresult get_status(CUstream *stream, CUstreamCaptureStatus *status)
{
    REQUIRE(status, INVALID_VALUE);
    CHECK(stream_resolve(stream));
    if ((*stream)->legacy)
        FOR_EACH (const capture *, other, captures)
            REQUIRE(!blocks_legacy(other, (*stream)->context), STREAM_CAPTURE_IMPLICIT);
    const capture *active = (*stream)->capture;
    *status = !active          ? CU_STREAM_CAPTURE_STATUS_NONE
              : active->ruined ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                               : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return CUDA_SUCCESS;
}

API(StreamIsCapturing, 10000, , CUstream stream, CUstreamCaptureStatus *status)
{
    ENTER(NEEDS_HEALTH);
    return get_status(&stream, status);
}

API(StreamGetCaptureInfo, 11030, _v2, CUstream stream, CUstreamCaptureStatus *status,
    cuuint64_t *id, CUgraph *graph, const CUgraphNode **dependencies, size_t *dependency_count)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(!dependencies && !dependency_count, NOT_SUPPORTED);
    CHECK(get_status(&stream, status));
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return CUDA_SUCCESS;
    if (id)
        *id = stream->capture->id;
    if (graph)
        *graph = stream->capture->graph;
    return CUDA_SUCCESS;
}

API(ThreadExchangeStreamCaptureMode, 10010, , CUstreamCaptureMode *mode)
{
    ENTER(NEEDS_INIT);
    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}
