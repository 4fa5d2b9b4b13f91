/* Calls made while a stream is captured into a graph.
 * tests/run: sanitize */
#include "tests/support/windows.h"

/* Each buffer that a graph is given comes with one user object. */
static int buffers;
static PFN_cuUserObjectCreate_v11030 create_user_object;

static CUresult count_buffer(CUuserObject *object, void *argument, CUhostFn destroy,
                             unsigned references, unsigned flags)
{
    buffers++;
    return create_user_object(object, argument, destroy, references, flags);
}

static int set_up(void **state)
{
    gpu_open(state);
    create_user_object = cu.UserObjectCreate;
    cu.UserObjectCreate = count_buffer;
    return 0;
}

/* The global mode is the strictest: it forbids the most calls. */
static CUstream begin_capture(void)
{
    CUstream stream = gpu_new_stream();
    buffers = 0;
    assert_ok(CU(StreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    return stream;
}

/* Destroys the stream and the graph, so that only the instantiation is left. */
static CUgraphExec end_capture(CUstream stream)
{
    CUgraph graph = NULL;
    CUgraphExec runnable = NULL;
    assert_ok(CU(StreamEndCapture, stream, &graph));
    assert_ok(CU(GraphInstantiateWithFlags, &runnable, graph, 0));
    assert_ok(CU(GraphDestroy, graph));
    assert_ok(CU(StreamDestroy, stream));
    return runnable;
}

static void replay_and_free(CUgraphExec graph, windows *w)
{
    assert_poisoned(w->results, w->count * sizeof *w->results);
    for (int i = 0; i < 3; i++) {
        assert_ok(CU(GraphLaunch, graph, gpu_stream));
        windows_check(w);
    }
    assert_ok(CU(GraphExecDestroy, graph));
    windows_free(w);
}

/* This comes first in the process. */
TEST(the_first_call_ever_can_be_captured_and_replayed_with_new_data)
{
    windows w = windows_new(1);
    CUstream stream = begin_capture();
    gsum_status status = windows_sum(&w, 0, NULL, stream);
    CUgraphExec graph = end_capture(stream);
    assert_ok(status);
    for (int32_t x = -2; x <= 2; x++) {
        gpu_fill(w.input, w.length * sizeof x, &x, sizeof x);
        assert_ok(CU(GraphLaunch, graph, gpu_stream));
        assert_int_equal(gpu_read_i64(w.results), x * w.length);
    }
    assert_ok(CU(GraphExecDestroy, graph));
    windows_free(&w);
}

TEST(a_plan_can_be_made_and_destroyed_inside_a_capture_before_any_replay)
{
    windows w = windows_new(4);
    CUstream stream = begin_capture();
    gsum_plan *plan = windows_plan(&w);
    for (int i = 0; i < w.count; i++)
        assert_ok(windows_sum(&w, i, plan, stream));
    gsum_plan_destroy(plan);
    replay_and_free(end_capture(stream), &w);
}

TEST(a_refused_host_result_leaves_the_capture_good)
{
    windows w = windows_new(2);
    gsum_plan *plan = windows_plan(&w);
    int64_t host = 7;
    CUstream stream = begin_capture();
    assert_ok(windows_sum(&w, 0, NULL, stream));
    assert_refused(gsum_sum_to_host(w.input, GSUM_I32, 9, &host, stream), GSUM_ERROR_CAPTURE,
                   "host capture");
    assert_refused(gsum_plan_run_to_host(plan, w.input, &host, NULL, stream), GSUM_ERROR_CAPTURE,
                   "host capture");
    assert_refused(gsum_sum(NULL, GSUM_I32, 9, w.results, stream), GSUM_ERROR_INVALID, "input");
    assert_ok(windows_sum(&w, 1, plan, stream));
    replay_and_free(end_capture(stream), &w);
    assert_int_equal(host, 7);
    gsum_plan_destroy(plan);
}

static void make_wait(CUstream waiter, CUstream leader)
{
    CUevent event = NULL;
    assert_ok(CU(EventCreate, &event, CU_EVENT_DISABLE_TIMING));
    assert_ok(CU(EventRecord, event, leader));
    assert_int_equal(DRIVER_CALL(StreamWaitEvent, 3020)(waiter, event, 0), CUDA_SUCCESS);
    assert_ok(CU(EventDestroy, event));
}

TEST(the_branches_of_a_forked_capture_run_side_by_side)
{
    enum { BRANCHES = 4 };
    CUstream branches[BRANCHES];
    windows w = windows_new(4 * BRANCHES);
    CUstream stream = begin_capture();
    for (int i = 0; i < BRANCHES; i++) {
        branches[i] = gpu_new_stream();
        make_wait(branches[i], stream);
    }
    for (int i = 0; i < w.count; i++)
        assert_ok(windows_sum(&w, i, NULL, branches[i % BRANCHES]));
    for (int i = 0; i < BRANCHES; i++)
        make_wait(stream, branches[i]);
    replay_and_free(end_capture(stream), &w);
    for (int i = 0; i < BRANCHES; i++)
        assert_ok(CU(StreamDestroy, branches[i]));
}

/* Two instantiations of the graph may be at different calls at once. */
TEST(each_captured_call_has_scratch_memory_of_its_own)
{
    windows w = windows_new(3);
    CUstream stream = begin_capture();
    for (int i = 0; i < w.count; i++)
        assert_ok(windows_sum(&w, i, NULL, stream));
    assert_int_equal(buffers, w.count);
    replay_and_free(end_capture(stream), &w);
}

TEST(graphs_replay_side_by_side_and_beside_ordinary_calls)
{
    enum { GRAPHS = 4 };
    CUgraphExec graphs[GRAPHS];
    CUstream streams[GRAPHS];
    windows w = windows_new(GRAPHS + 1);
    for (int i = 0; i < GRAPHS; i++) {
        CUstream stream = begin_capture();
        assert_ok(windows_sum(&w, i, NULL, stream));
        assert_int_equal(buffers, 1);
        graphs[i] = end_capture(stream);
        streams[i] = gpu_new_stream();
    }
    for (int round = 0; round < by_scale(2, 2, 50); round++) {
        for (int i = 0; i < GRAPHS; i++)
            assert_ok(CU(GraphLaunch, graphs[i], streams[i]));
        assert_ok(windows_sum(&w, GRAPHS, NULL, gpu_stream));
        assert_int_equal(DRIVER_CALL(CtxSynchronize, 2000)(), CUDA_SUCCESS);
        windows_check(&w);
    }
    for (int i = 0; i < GRAPHS; i++) {
        assert_ok(CU(GraphExecDestroy, graphs[i]));
        assert_ok(CU(StreamDestroy, streams[i]));
    }
    windows_free(&w);
}

TEST(calls_on_another_stream_do_not_ruin_a_capture)
{
    windows captured = windows_new(1), direct = windows_new(1);
    CUstream other = gpu_new_stream(), stream = begin_capture();
    int64_t host = 0;
    assert_ok(windows_sum(&direct, 0, NULL, other));
    assert_ok(gsum_sum_to_host(direct.input, GSUM_I32, 100, &host, other));
    assert_ok(windows_sum(&captured, 0, NULL, stream));
    replay_and_free(end_capture(stream), &captured);
    assert_int_equal(host, 5050);
    windows_check(&direct);
    windows_free(&direct);
    assert_ok(CU(StreamDestroy, other));
}

TEST(a_captured_call_keeps_its_host_initial_value_and_can_use_a_workspace)
{
    windows w = windows_new(1);
    gsum_plan *plan = windows_plan(&w);
    gsum_plan_info info = {0};
    assert_ok(gsum_plan_describe(plan, &info));
    volatile int64_t initial = 1000;
    gsum_extras extras = {.initial = (const void *)&initial,
                          .workspace = gpu_allocate(info.workspace_bytes),
                          .workspace_bytes = info.workspace_bytes};
    CUstream stream = begin_capture();
    assert_ok(gsum_plan_run(plan, w.input, w.results, &extras, stream));
    CUgraphExec graph = end_capture(stream);
    for (initial = 1; initial <= 2; initial++) {
        gpu_fill(extras.workspace, info.workspace_bytes, &(char){(char)initial}, 1);
        assert_ok(CU(GraphLaunch, graph, gpu_stream));
        assert_int_equal(gpu_read_i64(w.results), 1000 + windows_answer(&w, 0));
    }
    assert_ok(CU(GraphExecDestroy, graph));
    gpu_free(extras.workspace);
    gsum_plan_destroy(plan);
    windows_free(&w);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_call_ever_can_be_captured_and_replayed_with_new_data),
        cmocka_unit_test(a_plan_can_be_made_and_destroyed_inside_a_capture_before_any_replay),
        cmocka_unit_test(a_refused_host_result_leaves_the_capture_good),
        cmocka_unit_test(the_branches_of_a_forked_capture_run_side_by_side),
        cmocka_unit_test(each_captured_call_has_scratch_memory_of_its_own),
        cmocka_unit_test(graphs_replay_side_by_side_and_beside_ordinary_calls),
        cmocka_unit_test(calls_on_another_stream_do_not_ruin_a_capture),
        cmocka_unit_test(a_captured_call_keeps_its_host_initial_value_and_can_use_a_workspace),
    };
    return RUN_SUITE(tests, set_up);
}
