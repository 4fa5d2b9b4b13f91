/* Calls from many threads, on many streams, in any context or none. */
#include "tests/support/windows.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 6, CALLS = 12 };

/* cmocka's checks work only on the main thread, so a worker keeps its first failure. */
typedef struct worker {
    gsum_status (*work)(struct worker *);
    const windows *w;
    const gsum_plan *plan;
    gsum_stream stream;
    bool with_context;
    int first; /* it owns CALLS windows from this one */
    char failure[512];
} worker;

static pthread_barrier_t start;

static void *run_worker(void *argument)
{
    worker *me = argument;
    CUcontext before = me->with_context ? gpu_context : NULL, after = NULL;
    if (before)
        cu.CtxPushCurrent(before);
    pthread_barrier_wait(&start);
    if (me->work(me) != GSUM_OK)
        snprintf(me->failure, sizeof me->failure, "%s", gsum_last_error());
    if (cu.CtxGetCurrent(&after) != CUDA_SUCCESS || after != before)
        snprintf(me->failure, sizeof me->failure, "the current context changed");
    if (cu.CtxPushCurrent(gpu_context) != CUDA_SUCCESS ||
        cu.StreamSynchronize(me->stream) != CUDA_SUCCESS)
        snprintf(me->failure, sizeof me->failure, "the stream failed");
    return NULL;
}

static void run_workers(worker like, bool own_streams)
{
    worker workers[THREADS];
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = like;
        workers[i].first = i * CALLS;
        if (own_streams)
            workers[i].stream = gpu_new_stream();
        assert_int_equal(pthread_create(&threads[i], NULL, run_worker, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    pthread_barrier_destroy(&start);
    for (int i = 0; i < THREADS; i++) {
        assert_string_equal(workers[i].failure, "");
        if (own_streams)
            assert_ok(CU(StreamDestroy, workers[i].stream));
    }
}

static gsum_status sum_windows(worker *me)
{
    gsum_status status = GSUM_OK;
    for (int i = me->first; i < me->first + CALLS && status == GSUM_OK; i++)
        status = windows_sum(me->w, i, i % 2 ? me->plan : NULL, me->stream);
    return status;
}

static void check_threads(worker like, bool own_streams)
{
    windows w = windows_new(THREADS * CALLS);
    gsum_plan *plan = windows_plan(&w);
    like.work = sum_windows;
    like.w = &w;
    like.plan = plan;
    run_workers(like, own_streams);
    windows_check(&w);
    gsum_plan_destroy(plan);
    windows_free(&w);
}

static gsum_status sum_new_sizes_to_host(worker *me)
{
    gsum_status status = GSUM_OK;
    for (int i = 0; i < CALLS && status == GSUM_OK; i++) {
        int64_t count = me->w->length - (i % 2 ? me->first + i : i), sum = 0;
        status = gsum_sum_to_host(me->w->input, GSUM_I32, count, &sum, me->stream);
        if (sum != ramp_sum(count))
            snprintf(me->failure, sizeof me->failure, "a sum is wrong");
    }
    return status;
}

/* This comes first, so that the threads race to set the library up. */
TEST(threads_make_their_first_calls_at_once_and_get_their_own_host_results)
{
    windows w = windows_new(1);
    run_workers((worker){sum_new_sizes_to_host, &w, .with_context = true}, true);
    run_workers((worker){sum_new_sizes_to_host, &w, .stream = gpu_stream}, false);
    windows_free(&w);
}

TEST(threads_share_a_plan_on_streams_of_their_own)
{
    check_threads((worker){.with_context = true}, true);
}

TEST(threads_share_one_stream)
{
    check_threads((worker){.stream = gpu_stream, .with_context = true}, false);
}

TEST(each_thread_has_its_own_default_stream)
{
    check_threads((worker){.stream = CU_STREAM_PER_THREAD, .with_context = true}, false);
}

TEST(a_thread_with_no_context_takes_the_streams)
{
    check_threads((worker){.with_context = false}, true);
}

TEST(a_thread_with_no_context_takes_the_inputs_on_a_default_stream)
{
    check_threads((worker){.stream = NULL}, false);
    check_threads((worker){.stream = CU_STREAM_PER_THREAD}, false);
}

TEST(hundreds_of_streams_work_at_once_and_their_handles_can_be_used_again)
{
    enum { STREAMS = 320 };
    CUstream streams[STREAMS];
    windows w = windows_new(STREAMS);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < STREAMS; i++)
            streams[i] = gpu_new_stream();
        for (int i = 0; i < STREAMS; i++)
            assert_ok(windows_sum(&w, i, NULL, streams[i]));
        for (int i = 0; i < STREAMS; i++)
            assert_ok(CU(StreamDestroy, streams[i])); /* its work goes on */
        assert_int_equal(DRIVER_CALL(CtxSynchronize, 2000)(), CUDA_SUCCESS);
        windows_check(&w);
    }
    windows_free(&w);
}

TEST(queued_work_outlives_its_plan)
{
    windows w = windows_new(20);
    gsum_plan *plan = windows_plan(&w);
    for (int i = 0; i < w.count; i++)
        assert_ok(windows_sum(&w, i, plan, gpu_stream));
    gsum_plan_destroy(plan);
    windows_check(&w);
    windows_free(&w);
}

TEST(a_callers_workspace_may_hold_anything_but_must_be_large_and_aligned)
{
    windows w = windows_new(3);
    gsum_plan *plan = windows_plan(&w);
    gsum_plan_info info = {0};
    assert_ok(gsum_plan_describe(plan, &info));
    char *space = gpu_poisoned(info.workspace_bytes + 16);

    gsum_extras small = {.workspace = space, .workspace_bytes = info.workspace_bytes - 1};
    gsum_extras askew = {.workspace = space + 8, .workspace_bytes = info.workspace_bytes};
    assert_refused(gsum_plan_run(plan, w.input, w.results, &small, gpu_stream), GSUM_ERROR_INVALID,
                   "workspace bytes");
    assert_refused(gsum_plan_run(plan, w.input, w.results, &askew, gpu_stream), GSUM_ERROR_INVALID,
                   "workspace aligned");
    assert_poisoned(w.results, sizeof *w.results);

    gsum_extras extras = {.workspace = space, .workspace_bytes = info.workspace_bytes};
    for (int i = 0; i < w.count; i++)
        assert_ok(gsum_plan_run(plan, w.input + i, w.results + i, &extras, gpu_stream));
    windows_check(&w);
    assert_poisoned(space + info.workspace_bytes, 16);
    gpu_free(space);
    gsum_plan_destroy(plan);
    windows_free(&w);
}

TEST(a_plan_works_in_contexts_that_the_caller_makes_and_destroys)
{
    CUstream usual = gpu_stream;
    gsum_plan *plan = NULL;
    for (int round = 0; round < 2; round++) {
        CUcontext own = NULL;
        assert_int_equal(DRIVER_CALL(CtxCreate, 3020)(&own, 0, gpu_device->handle), CUDA_SUCCESS);
        gpu_stream = NULL;
        windows w = windows_new(2);
        plan = plan ? plan : windows_plan(&w);
        assert_ok(windows_sum(&w, 0, plan, NULL));
        assert_ok(windows_sum(&w, 1, NULL, NULL));
        windows_check(&w);
        gpu_stream = usual;
        assert_int_equal(DRIVER_CALL(CtxDestroy, 4000)(own), CUDA_SUCCESS);
    }
    gsum_plan_destroy(plan);
}

TEST(calls_and_plans_work_after_the_device_is_reset)
{
    gsum_plan *plan = NULL;
    for (int round = 0; round < 2; round++) {
        if (round > 0) {
            assert_int_equal(DRIVER_CALL(DevicePrimaryCtxReset, 11000)(gpu_device->handle),
                             CUDA_SUCCESS);
            gpu_open(NULL);
        }
        windows w = windows_new(2);
        int64_t sum = 0;
        plan = plan ? plan : windows_plan(&w);
        assert_ok(windows_sum(&w, 0, plan, gpu_stream));
        assert_ok(windows_sum(&w, 1, NULL, gpu_stream));
        windows_check(&w);
        assert_ok(gsum_plan_run_to_host(plan, w.input, &sum, NULL, NULL));
        assert_int_equal(sum, windows_answer(&w, 0));
    }
    gsum_plan_destroy(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_make_their_first_calls_at_once_and_get_their_own_host_results),
        cmocka_unit_test(threads_share_a_plan_on_streams_of_their_own),
        cmocka_unit_test(threads_share_one_stream),
        cmocka_unit_test(each_thread_has_its_own_default_stream),
        cmocka_unit_test(a_thread_with_no_context_takes_the_streams),
        cmocka_unit_test(a_thread_with_no_context_takes_the_inputs_on_a_default_stream),
        cmocka_unit_test(hundreds_of_streams_work_at_once_and_their_handles_can_be_used_again),
        cmocka_unit_test(queued_work_outlives_its_plan),
        cmocka_unit_test(a_callers_workspace_may_hold_anything_but_must_be_large_and_aligned),
        cmocka_unit_test(a_plan_works_in_contexts_that_the_caller_makes_and_destroys),
        cmocka_unit_test(calls_and_plans_work_after_the_device_is_reset),
    };
    return RUN_SUITE(tests, gpu_open);
}
