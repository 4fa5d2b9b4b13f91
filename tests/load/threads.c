#include "tests/load/threads.h"

#include "tests/load/mix.h"
#include "tests/load/watchdog.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LONGEST_BURST = 12, STACK_BYTES = 8 << 20 };

/* A stream, and the calls that are still to be checked. They may have gone to another stream. */
typedef struct lane {
    CUstream stream;
    CUevent done;
    mix_slot *slots;
    int pending;
} lane;

typedef struct worker {
    void *stack;
    rng r;
    lane lanes[STREAMS_PER_THREAD];
    int64_t quota;
    threads_tally tally;
} worker;

static worker workers[THREAD_COUNT];
static mix_slot *all_slots;

/* A worker's own waits are relaxed. gsum is called in the strictest mode, in which a careless call
 * of the driver would ruin another thread's capture. */
static void call_strictly(worker *me, lane *l, CUstream stream, int count, bool may_wait)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    assert_ok(CU(ThreadExchangeStreamCaptureMode, &mode));
    for (l->pending = 0; l->pending < count; l->pending++)
        mix_call(&me->r, &l->slots[l->pending], stream, may_wait);
    assert_ok(CU(ThreadExchangeStreamCaptureMode, &mode));
    if (mode != CU_STREAM_CAPTURE_MODE_GLOBAL)
        fail_test("the thread's capture mode changed");
    me->tally.calls += count;
}

static void check(const lane *l)
{
    assert_ok(CU(EventSynchronize, l->done));
    for (int i = 0; i < l->pending; i++)
        mix_check(&l->slots[i]);
}

static void finish(lane *l)
{
    check(l);
    l->pending = 0;
}

static void call_in_a_burst(worker *me, lane *l)
{
    const CUstream common[] = {NULL, CU_STREAM_PER_THREAD, gpu_stream};
    CUstream stream = rng_one_in(&me->r, 8) ? common[rng_between(&me->r, 0, 2)] : l->stream;
    finish(l);
    call_strictly(me, l, stream, (int)rng_between(&me->r, 1, LONGEST_BURST), true);
    assert_ok(CU(EventRecord, l->done, stream));
}

/* Streams and graphs are destroyed while their work goes on. */
static void replace_stream(worker *me, lane *l)
{
    assert_ok(CU(StreamDestroy, l->stream));
    l->stream = gpu_new_stream();
    me->tally.streams++;
}

static CUgraphExec capture(worker *me, lane *l)
{
    CUgraph graph = NULL;
    CUgraphExec runnable = NULL;
    finish(l);
    assert_ok(CU(StreamBeginCapture, l->stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    call_strictly(me, l, l->stream, (int)rng_between(&me->r, 1, 3), false);
    assert_ok(CU(StreamEndCapture, l->stream, &graph));
    assert_ok(CU(GraphInstantiateWithFlags, &runnable, graph, 0));
    assert_ok(CU(GraphDestroy, graph));
    me->tally.captured += l->pending;
    return runnable;
}

/* Each graph runs on each stream. */
static void replay_side_by_side(worker *me, lane pair[2])
{
    CUgraphExec graphs[] = {capture(me, &pair[0]), capture(me, &pair[1])};
    for (int swapped = 0; swapped < 2; swapped++) {
        for (int i = 0; i < 2; i++) {
            assert_ok(CU(GraphLaunch, graphs[i], pair[i ^ swapped].stream));
            assert_ok(CU(EventRecord, pair[i].done, pair[i ^ swapped].stream));
        }
        for (int i = 0; i < 2 && !swapped; i++)
            check(&pair[i]);
    }
    for (int i = 0; i < 2; i++)
        assert_ok(CU(GraphExecDestroy, graphs[i]));
}

static void *work(void *argument)
{
    worker *me = argument;
    watchdog_enrol();
    assert_ok(CU(CtxPushCurrent, gpu_context));
    driver_relax_capture();
    while (me->tally.calls < me->quota) {
        watchdog_feed();
        int chosen = (int)rng_between(&me->r, 0, STREAMS_PER_THREAD - 1);
        if (rng_one_in(&me->r, 10)) {
            replay_side_by_side(me, &me->lanes[chosen & ~1]);
        } else {
            call_in_a_burst(me, &me->lanes[chosen]);
            if (rng_one_in(&me->r, by_scale(2, 2, 8)))
                replace_stream(me, &me->lanes[chosen]);
        }
    }
    for (int i = 0; i < STREAMS_PER_THREAD; i++)
        finish(&me->lanes[i]);
    return NULL;
}

/* With a stack of its own making, glibc may keep a joined thread's thread-local memory on the heap.
 * That holds emulated kernels' shared memory, and its size depends on which threads ended last. */
static void *new_stack(void)
{
    void *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    assert_true(stack != MAP_FAILED);
    assert_int_equal(mprotect(stack, (size_t)getpagesize(), PROT_NONE), 0);
    return stack;
}

static pthread_t start(worker *w)
{
    pthread_t thread;
    pthread_attr_t attributes;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstack(&attributes, w->stack, STACK_BYTES), 0);
    assert_int_equal(pthread_create(&thread, &attributes, work, w), 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

threads_tally threads_work(int64_t calls, bool reload)
{
    pthread_t threads[THREAD_COUNT];
    threads_tally total = {0};
    for (int i = 0; i < THREAD_COUNT; i++) {
        workers[i].quota = (calls + THREAD_COUNT - 1) / THREAD_COUNT;
        workers[i].tally = total;
        threads[i] = start(&workers[i]);
    }
    if (reload)
        assert_ok(gsum_reload_tunings());
    for (int i = 0; i < THREAD_COUNT; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        total.calls += workers[i].tally.calls;
        total.captured += workers[i].tally.captured;
        total.streams += workers[i].tally.streams;
    }
    watchdog_keep_only_main();
    return total;
}

void threads_open(void)
{
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* cmocka cannot fail a test from another thread */
    size_t bytes = sizeof *all_slots * THREAD_COUNT * STREAMS_PER_THREAD * LONGEST_BURST;
    assert_ok(CU(MemHostAlloc, (void **)&all_slots, bytes, CU_MEMHOSTALLOC_DEVICEMAP));
    mix_slot *slots = all_slots;
    for (worker *w = workers; w < workers + THREAD_COUNT; w++) {
        w->stack = new_stack();
        w->r = rng_seeded((uint64_t)(w - workers));
        for (lane *l = w->lanes; l < w->lanes + STREAMS_PER_THREAD; l++, slots += LONGEST_BURST) {
            *l = (lane){.stream = gpu_new_stream(), .slots = slots};
            assert_ok(CU(EventCreate, &l->done, CU_EVENT_DISABLE_TIMING));
        }
    }
}

void threads_close(void)
{
    for (worker *w = workers; w < workers + THREAD_COUNT; w++) {
        for (lane *l = w->lanes; l < w->lanes + STREAMS_PER_THREAD; l++) {
            assert_ok(CU(StreamDestroy, l->stream));
            assert_ok(CU(EventDestroy, l->done));
        }
        munmap(w->stack, STACK_BYTES);
    }
    assert_ok(CU(MemFreeHost, all_slots));
}
