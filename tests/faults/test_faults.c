/* Each allocation, and each call of the driver or NVRTC, fails in turn under the public calls.
 * tests/run: emulator, slow, named */
#include "db/write/history.h"
#include "runtime/api/plan_cache.h"
#include "runtime/select/class.h"
#include "tests/emulator/control.h"
#include "tests/faults/heap.h"
#include "tests/faults/sweep.h"
#include "tests/support/families.h"
#include "tests/support/selectors.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LENGTH = 100000, WIDEST_RESULT = 2100001 };
#define PINNED_PROBLEM "sum i32 100000"
#define SELECTED_PROBLEM "sum i32 100x1000 axes=1"
#define ROWS(block)                                                                                \
    "family=rows,block=" #block ",lanes=32,rows=1,items=4,vector=16,cache=default,step=shuffle,"   \
    "finish=one,grid=1024"

static const int64_t UNWRITTEN = (int64_t)0xa5a5a5a5a5a5a5a5U;
static const gpu_model EMULATED = {"emulated GPU", 90, 3, 256, 1000000, 65536};

/* A reduction of a ramp, and its first result. */
typedef struct sample {
    const char *text;
    int64_t answer;
} sample;

static const sample whole = {PINNED_PROBLEM, 5000050000};
static sample current;
static int32_t *ramp;
static int64_t *result;

static void open_gpu(void)
{
    gpu_open(NULL);
    ramp = gpu_ramp(LENGTH);
    result = gpu_allocate(1024);
}

static void check_result(gsum_status status, int64_t got)
{
    assert_int_equal(got, status == GSUM_OK ? current.answer : UNWRITTEN);
}

static void clear_result(void)
{
    gpu_write(result, &UNWRITTEN, sizeof UNWRITTEN);
}

/* ---- The calls. */

static void ask_bandwidth(void)
{
    double bandwidth = -1;
    gsum_status status = UNDER_FAULT(gsum_device_bandwidth(GSUM_CURRENT_DEVICE, &bandwidth));
    assert_true(bandwidth == (status == GSUM_OK ? 64e9 : -1));
}

static void parse(void)
{
    gsum_problem problem = {0};
    gsum_status status =
        UNDER_FAULT(gsum_problem_parse(&problem, "max f32 9 map=\"f(x)\" code=\"// f\""));
    assert_string_equal(problem.code ? problem.code : "", status == GSUM_OK ? "// f" : "");
}

static void reduce(void)
{
    gsum_problem problem = problem_of("%s", current.text);
    clear_result();
    gsum_status status = UNDER_FAULT(gsum_reduce(&problem, ramp, result, NULL, gpu_stream));
    /* An exact sum's first kernel writes the results that it can prove. */
    bool begun = problem.flags & GSUM_EXACT && status != GSUM_OK &&
                 strcmp(EMULATOR(last_failed)(), "cuLaunchKernelEx") == 0;
    if (!begun)
        check_result(status, gpu_read_i64(result));
}

/* The second array has gaps, so the table grows. */
static void reduce_list(void)
{
    gsum_problem problem = problem_of("%s", current.text);
    gsum_array arrays[] = {{.data = ramp, .count = 100},
                           {ramp, 0, (int64_t[]){3}, (int64_t[]){2}, 1, 0}};
    clear_result();
    gsum_status status = UNDER_FAULT(gsum_reduce(&problem, arrays, result, NULL, gpu_stream));
    check_result(status, gpu_read_i64(result));
}

/* Once a kernel is queued, the call waits for it, or it could spoil the next call's result. */
static void sum_to_host(void)
{
    int64_t sum = UNWRITTEN;
    long launches = EMULATOR(calls)("cuLaunch*"), waits = EMULATOR(calls)("*Synchronize");
    gsum_status status = UNDER_FAULT(gsum_sum_to_host(ramp, GSUM_I32, LENGTH, &sum, gpu_stream));
    check_result(status, sum);
    if (EMULATOR(calls)("cuLaunch*") > launches)
        assert_int_equal(EMULATOR(calls)("*Synchronize"), waits + 1);
}

/* A fault may fail the call, but may not leave the process without its tunings. */
static void sum_as_pinned(void)
{
    sum_to_host();
    gsum_problem problem = problem_of(PINNED_PROBLEM);
    gsum_plan *plan = NULL;
    assert_ok(plan_cache_get(&problem, gpu_device, &plan));
    assert_int_equal(plan->selection.rung, GSUM_RUNG_PINNED);
    gsum_plan_destroy(plan);
}

static void reduce_to_host(void)
{
    static int64_t host[WIDEST_RESULT];
    gsum_problem problem = problem_of("%s", current.text);
    host[0] = UNWRITTEN;
    gsum_status status = UNDER_FAULT(gsum_reduce_to_host(&problem, ramp, host, NULL, gpu_stream));
    check_result(status, host[0]);
}

/* Nor may a fault leave it with a part of a selector: the config is that of its last node. */
static void reduce_as_selected(void)
{
    reduce_to_host();
    gsum_problem problem = problem_of(SELECTED_PROBLEM);
    gsum_plan *plan = NULL;
    assert_ok(plan_cache_get(&problem, gpu_device, &plan));
    assert_int_equal(plan->selection.rung, GSUM_RUNG_NEAREST);
    assert_string_equal(plan->selection.config.text, ROWS(64));
    gsum_plan_destroy(plan);
}

static void merge_pieces(void)
{
    gsum_problem pieces = problem_of("sum i32 4x25 axes=1 partial");
    gsum_problem merging = problem_of("%s", current.text);
    int64_t sum = UNWRITTEN;
    size_t bytes = 0;
    gsum_status status = UNDER_FAULT(gsum_state_bytes(&pieces, &bytes) ?: gsum_reduce(&pieces, ramp, result, NULL, gpu_stream) ?: gsum_reduce_to_host(&merging, result, &sum, NULL, gpu_stream));
    check_result(status, sum);
}

static gsum_status use_plan(const gsum_problem *problem, const gsum_extras *extras)
{
    gsum_plan *plan = NULL;
    gsum_status status = gsum_plan_create(&plan, problem, GSUM_CURRENT_DEVICE);
    assert_true((plan != NULL) == (status == GSUM_OK));
    if (plan)
        status = gsum_plan_run(plan, ramp, result, extras, gpu_stream);
    gsum_plan_destroy(plan);
    return status;
}

static void plan_with_workspace(void)
{
    gsum_problem problem = problem_of("%s", current.text);
    gsum_extras extras = {.workspace = gpu_poisoned(1 << 16), .workspace_bytes = 1 << 16};
    clear_result();
    gsum_status status = UNDER_FAULT(use_plan(&problem, &extras));
    check_result(status, gpu_read_i64(result));
    gpu_free(extras.workspace);
}

/* The capture stays good, and holds nothing of a call that failed. */
static void capture(void)
{
    CUgraph graph = NULL;
    CUgraphExec runnable = NULL;
    clear_result();
    assert_ok(CU(StreamBeginCapture, gpu_stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    gsum_status status = UNDER_FAULT(gsum_sum(ramp, GSUM_I32, LENGTH, result, gpu_stream));
    assert_ok(CU(StreamEndCapture, gpu_stream, &graph));
    assert_ok(CU(GraphInstantiateWithFlags, &runnable, graph, 0));
    assert_ok(CU(GraphLaunch, runnable, gpu_stream));
    check_result(status, gpu_read_i64(result));
    assert_ok(CU(GraphExecDestroy, runnable));
    assert_ok(CU(GraphDestroy, graph));
}

static void sum_with_no_context_on(CUstream stream)
{
    CUcontext context = NULL;
    clear_result();
    assert_ok(CU(CtxPopCurrent, &context));
    gsum_status status = UNDER_FAULT(gsum_sum(ramp, GSUM_I32, LENGTH, result, stream));
    assert_ok(CU(CtxGetCurrent, &context));
    if (context)
        assert_string_equal(EMULATOR(last_failed)(), "cuCtxPopCurrent");
    else
        assert_ok(CU(CtxPushCurrent, gpu_context));
    check_result(status, gpu_read_i64(result));
}

static void sum_with_no_context(void)
{
    sum_with_no_context_on(gpu_stream);
}

static void sum_with_no_context_or_stream(void)
{
    sum_with_no_context_on(NULL);
}

static void open_gpu_with_no_kernels(void)
{
    char folder[32];
    snprintf(folder, sizeof folder, "caches/%d", (int)getpid());
    setenv("GSUM_CACHE", folder, 1);
    open_gpu();
}

/* ---- The tests. */

static void sweep_driver_and_heap(void (*attempt)(void), sample s)
{
    current = s;
    victim call = {s.text, open_gpu, attempt};
    sweep(&call, FAULTS_OF_THE_DRIVER);
    sweep(&call, FAULTS_OF_GSUMS_HEAP);
}

static int store_tunings(void **state)
{
    (void)state;
    heap_watch_sqlite();
    gsum_problem problem = problem_of(PINNED_PROBLEM);
    form f = form_of(&problem);
    class_name name = class_of(&f);
    db_choice pin = {EMULATED, name.text, PINNED_PROBLEM, "family=whole,finish=two", true};
    assert_ok(db_pin(getenv("GSUM_DB"), &pin));
    STORE_SELECTOR(getenv("GSUM_DB"), &EMULATED, "rows, large elements", IN_POOL(ROWS(128)),
                   QUESTION(1, "run_elements", 1000, ROWS(256)), LEAF(3, ROWS(64)));
    return 0;
}

/* Saves each new process from loading the templates and tunings. */
static int warm_up(void **state)
{
    (void)state;
    gsum_problem problem = problem_of(PINNED_PROBLEM);
    form f = form_of(&problem);
    selection chosen;
    variant v;
    assert_ok(select_config(&f, &EMULATED, &chosen));
    assert_ok(generate_variant(&f, &EMULATED, &chosen.config, &v));
    free(v.source);
    return 0;
}

TEST(loading_the_driver_survives_each_fault)
{
    victim call = {"gsum_device_bandwidth", NULL, ask_bandwidth};
    sweep(&call, FAULTS_OF_THE_DRIVER);
    sweep(&call, FAULTS_OF_GSUMS_HEAP);
}

TEST(parsing_survives_each_fault)
{
    sweep(&(victim){"gsum_problem_parse", NULL, parse}, FAULTS_OF_GSUMS_HEAP);
}

TEST(the_first_call_survives_a_full_heap_and_keeps_its_tuning)
{
    current = whole;
    victim call = {"the first call", open_gpu, sum_as_pinned};
    sweep(&call, FAULTS_OF_GSUMS_HEAP);
    sweep(&call, FAULTS_OF_LUAS_HEAP);
    sweep(&call, FAULTS_OF_SQLITES_HEAP);
}

TEST(the_first_call_survives_a_full_heap_and_keeps_its_selector)
{
    current = (sample){SELECTED_PROBLEM, 500500};
    victim call = {"the first call by a selector", open_gpu, reduce_as_selected};
    sweep(&call, FAULTS_OF_GSUMS_HEAP);
    sweep(&call, FAULTS_OF_LUAS_HEAP);
    sweep(&call, FAULTS_OF_SQLITES_HEAP);
}

TEST(compiling_survives_each_fault)
{
    current = whole;
    victim call = {"compiling", open_gpu_with_no_kernels, sum_to_host};
    sweep(&call, FAULTS_OF_THE_DRIVER);
    sweep(&call, FAULTS_OF_GSUMS_HEAP);
}

TEST(device_results_survive_each_fault)
{
    sweep_driver_and_heap(reduce, (sample){"sum i32 50000x2 axes=0", 2500000000});
}

/* The answer is the bits of 5050.0. */
TEST(exact_sums_and_partial_states_survive_each_fault)
{
    sweep_driver_and_heap(reduce,
                          (sample){"sum i32 100 map=\"x\" map_type=f64 exact", 0x40b3ba0000000000});
    sweep_driver_and_heap(merge_pieces, (sample){"sum i32 4 merge", 5050});
}

TEST(a_large_host_result_survives_each_fault)
{
    sweep_driver_and_heap(reduce_to_host, (sample){"sum i32 2x4 axes=1 result_strides=21e5", 10});
}

TEST(a_list_survives_each_fault)
{
    sweep_driver_and_heap(reduce_list, (sample){"sum i32 2 list=all", 5050 + 1 + 3 + 5});
}

TEST(plans_survive_each_fault)
{
    sweep_driver_and_heap(plan_with_workspace, (sample){"sum i32 50000x2 axes=0", 2500000000});
}

TEST(a_capture_survives_each_fault)
{
    sweep_driver_and_heap(capture, whole);
}

TEST(a_thread_with_no_context_survives_each_fault)
{
    sweep_driver_and_heap(sum_with_no_context, whole);
    sweep_driver_and_heap(sum_with_no_context_or_stream, whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading_the_driver_survives_each_fault),
        cmocka_unit_test(parsing_survives_each_fault),
        cmocka_unit_test(the_first_call_survives_a_full_heap_and_keeps_its_tuning),
        cmocka_unit_test(the_first_call_survives_a_full_heap_and_keeps_its_selector),
        cmocka_unit_test_setup(compiling_survives_each_fault, warm_up),
        cmocka_unit_test_setup(device_results_survive_each_fault, warm_up),
        cmocka_unit_test_setup(exact_sums_and_partial_states_survive_each_fault, warm_up),
        cmocka_unit_test_setup(a_large_host_result_survives_each_fault, warm_up),
        cmocka_unit_test_setup(a_list_survives_each_fault, warm_up),
        cmocka_unit_test_setup(plans_survive_each_fault, warm_up),
        cmocka_unit_test_setup(a_capture_survives_each_fault, warm_up),
        cmocka_unit_test_setup(a_thread_with_no_context_survives_each_fault, warm_up),
    };
    return RUN_SUITE(tests, store_tunings);
}
