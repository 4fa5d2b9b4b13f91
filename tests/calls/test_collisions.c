/* Work that runs at once on the same scratch memory ends, and so does work whose stream is gone. */
#include "tests/support/configs.h"
#include "tests/support/windows.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { PATIENCE = 120 }; /* seconds, after which a hang ends the process */

static int start_clock(void **state)
{
    (void)state;
    alarm(getenv("GSUM_EMULATED") ? 0 : PATIENCE);
    return 0;
}

static void wait_for_all(void)
{
    assert_int_equal(DRIVER_CALL(CtxSynchronize, 2000)(), CUDA_SUCCESS);
}

/* A sum of floats, on an input of its own. */
typedef struct job {
    gsum_plan *plan;
    int64_t count, results;
    float *input, *sums;
} job;

static job job_of(int64_t count, int64_t results, const char *options, const char *settings)
{
    gsum_problem problem =
        problem_of("sum f32 %lldx%lld axes=0 %s", (long long)count, (long long)results, options);
    return (job){plan_with(&problem, settings), count, results,
                 gpu_allocate(count * results * sizeof(float)),
                 gpu_poisoned(results * sizeof(float))};
}

/* Half of each result's elements cancel, so that an exact sum needs its complete pass. */
static void job_fill(const job *j, float x, bool cancels)
{
    float *rows = allocate(4 * j->results * sizeof *rows);
    const float each[] = {cancels ? 0x1p100F : x, x, cancels ? -0x1p100F : x, cancels ? 3 * x : x};
    for (int64_t i = 0; i < 4 * j->results; i++)
        rows[i] = each[i / j->results];
    gpu_fill(j->input, j->count * j->results * sizeof x, rows, 4 * j->results * sizeof x);
    free(rows);
}

static void job_check(const job *j, float x)
{
    float *got = allocate(j->results * sizeof *got);
    gpu_read(got, j->sums, j->results * sizeof *got);
    for (int64_t i = 0; i < j->results; i++)
        if (got[i] != x * (float)j->count)
            fail_test("%lld times %g gave %.9g", (long long)j->count, x, got[i]);
    free(got);
}

static void job_free(job *j)
{
    gsum_plan_destroy(j->plan);
    gpu_free(j->input);
    gpu_free(j->sums);
}

/* New streams take over the scratch memory that others have left. */
static void check_later_calls(const job *j)
{
    for (int x = 16; x < 24; x++) {
        CUstream stream = gpu_new_stream();
        job_fill(j, (float)x, false);
        assert_ok(gsum_plan_run(j->plan, j->input, j->sums, NULL, stream));
        assert_ok(gsum_synchronize(stream));
        job_check(j, (float)x);
        assert_ok(CU(StreamDestroy, stream));
    }
}

static void check_twins(job *jobs, int count, bool cancels)
{
    CUstream streams[] = {gpu_new_stream(), gpu_new_stream()};
    CUgraph graph = NULL;
    CUgraphExec twins[2];
    assert_ok(CU(StreamBeginCapture, streams[0], CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (job *j = jobs; j < jobs + count; j++)
        assert_ok(gsum_plan_run(j->plan, j->input, j->sums, NULL, streams[0]));
    assert_ok(CU(StreamEndCapture, streams[0], &graph));
    for (int i = 0; i < 2; i++)
        assert_ok(CU(GraphInstantiateWithFlags, &twins[i], graph, 0));
    assert_ok(CU(GraphDestroy, graph));

    for (int round = 0; round < by_scale(2, 2, 40); round++) {
        for (int k = 0; k < count; k++)
            job_fill(&jobs[k], (float)(1 + (round + k) % 7), cancels);
        for (int launch = 0; launch < (round % 2 ? by_scale(4, 4, 20) : 2); launch++)
            assert_ok(CU(GraphLaunch, twins[launch % 2], streams[launch % 2]));
        wait_for_all();
        for (int k = 0; k < count; k++)
            job_check(&jobs[k], (float)(1 + (round + k) % 7));
    }
    for (int i = 0; i < 2; i++) {
        assert_ok(CU(GraphExecDestroy, twins[i]));
        assert_ok(CU(StreamDestroy, streams[i]));
    }
    for (job *j = jobs; j < jobs + count; j++) {
        check_later_calls(j);
        job_free(j);
    }
}

static int64_t large(void)
{
    return by_scale(1 << 15, 1 << 15, 1 << 24);
}

TEST(two_instantiations_of_one_graph_are_right_at_once)
{
    check_twins((job[]){job_of(large(), 1, "", "")}, 1, false);
    check_twins((job[]){job_of(100000, 1, "", "finish=last")}, 1, false);
}

TEST(they_are_right_when_each_is_at_another_call)
{
    job jobs[] = {job_of(large(), 1, "", "finish=last"), job_of(large() / 4, 1, "", "finish=two"),
                  job_of(large() / 4, 3, "", "finish=last"), job_of(large(), 1, "", "finish=last"),
                  job_of(large() / 256, 300, "", "finish=last")};
    check_twins(jobs, COUNT(jobs), false);
}

TEST(they_are_right_when_an_exact_sum_needs_its_complete_pass)
{
    job jobs[] = {job_of(large() / 4, 1, "exact", ""), job_of(large() / 16, 5, "exact", "")};
    check_twins(jobs, COUNT(jobs), true);
}

/* Each call's answer is then anyone's guess. */
static void share_a_workspace(const char *options, const char *settings, bool cancels)
{
    job jobs[] = {job_of(large(), 1, options, settings), job_of(large(), 1, options, settings)};
    CUstream streams[] = {gpu_new_stream(), gpu_new_stream()};
    gsum_plan_info info = {0};
    assert_ok(gsum_plan_describe(jobs[0].plan, &info));
    assert_true(info.workspace_bytes > 0);
    gsum_extras extras = {.workspace = gpu_poisoned(info.workspace_bytes),
                          .workspace_bytes = info.workspace_bytes};
    for (int i = 0; i < 2; i++)
        job_fill(&jobs[i], (float)(1 + i), cancels);
    for (int call = 0; call < by_scale(4, 4, 400); call++) {
        const job *j = &jobs[call % 2];
        assert_ok(gsum_plan_run(j->plan, j->input, j->sums, &extras, streams[call % 2]));
    }
    wait_for_all();
    for (int i = 0; i < 2; i++) {
        job_fill(&jobs[i], (float)(5 + i), cancels);
        assert_ok(gsum_plan_run(jobs[i].plan, jobs[i].input, jobs[i].sums, &extras, gpu_stream));
        job_check(&jobs[i], (float)(5 + i));
        check_later_calls(&jobs[i]);
        job_free(&jobs[i]);
        assert_ok(CU(StreamDestroy, streams[i]));
    }
    gpu_free(extras.workspace);
}

TEST(one_workspace_on_two_streams_ends_and_spoils_no_later_call)
{
    share_a_workspace("", "finish=last", false);
    share_a_workspace("", "finish=two", false);
    share_a_workspace("exact", "", true);
}

static void queue_and_destroy(const windows *w, int first, int count, bool as_graph)
{
    CUstream stream = gpu_new_stream();
    if (as_graph)
        assert_ok(CU(StreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = first; i < first + count; i++)
        assert_ok(windows_sum(w, i, NULL, stream));
    if (as_graph) {
        CUgraph graph = NULL;
        CUgraphExec runnable = NULL;
        assert_ok(CU(StreamEndCapture, stream, &graph));
        assert_ok(CU(GraphInstantiateWithFlags, &runnable, graph, 0));
        assert_ok(CU(GraphLaunch, runnable, stream));
        assert_ok(CU(GraphExecDestroy, runnable));
        assert_ok(CU(GraphDestroy, graph));
    }
    assert_ok(CU(StreamDestroy, stream));
}

static void destroy_busy_streams_and_graphs(void)
{
    enum { CHAINS = 8, CALLS = 4 };
    start_clock(NULL);
    gpu_open(NULL);
    windows w = windows_new(CHAINS * CALLS);
    for (int round = 0; round < by_scale(2, 2, 600); round++) {
        for (int chain = 0; chain < CHAINS; chain++)
            queue_and_destroy(&w, chain * CALLS, CALLS, round % 2);
        wait_for_all();
        windows_check(&w);
    }
}

static void *run_destroyer(void *status)
{
    *(int *)status = run_self("destroy", NULL);
    return NULL;
}

/* With dependent launches, the driver hangs here. */
TEST(processes_that_share_the_gpu_can_destroy_busy_streams_and_graphs)
{
    pthread_t threads[3];
    int statuses[COUNT(threads)];
    alarm(0);
    for (int i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_destroyer, &statuses[i]), 0);
    for (int i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < COUNT(threads); i++)
        assert_int_equal(statuses[i], 0);
}

int main(int argc, char **argv)
{
    static const role_entry parts[] = {{"destroy", destroy_busy_streams_and_graphs}};
    if (argc > 1)
        return play_role(argv[1], parts, COUNT(roles));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(two_instantiations_of_one_graph_are_right_at_once, start_clock),
        cmocka_unit_test_setup(they_are_right_when_each_is_at_another_call, start_clock),
        cmocka_unit_test_setup(they_are_right_when_an_exact_sum_needs_its_complete_pass,
                               start_clock),
        cmocka_unit_test_setup(one_workspace_on_two_streams_ends_and_spoils_no_later_call,
                               start_clock),
        cmocka_unit_test(processes_that_share_the_gpu_can_destroy_busy_streams_and_graphs),
    };
    return RUN_SUITE(tests, gpu_open);
}
