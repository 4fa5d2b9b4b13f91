/* What the library asks of the driver, and what it does when the driver fails.
 * tests/run: emulator */
#include "tests/emulator/control.h"
#include "tests/support/windows.h"

#include <stdio.h>
#include <stdlib.h>

static int set_up(void **state)
{
    setenv("GSUM_EMU_DEVICES", "2", 1);
    setenv("GSUM_EMU_SM", "90,75", 1);
    setenv("GSUM_EMU_MULTIPROCESSORS", "3,2", 1);
    return gpu_open(state);
}

static long calls(const char *pattern)
{
    return EMULATOR(calls)(pattern);
}

TEST(a_warm_call_allocates_compiles_and_waits_for_nothing)
{
    windows w = windows_new(3);
    gsum_plan *plan = windows_plan(&w);
    assert_ok(windows_sum(&w, 0, NULL, gpu_stream));
    long before = calls("*Alloc*") + calls("nvrtc*") + calls("cuLibrary*") + calls("*Synchronize");
    assert_ok(windows_sum(&w, 1, NULL, gpu_stream));
    long checks = calls("cuPointer*");
    assert_ok(windows_sum(&w, 2, plan, gpu_stream));
    assert_int_equal(calls("cuPointer*"), checks);
    assert_int_equal(
        calls("*Alloc*") + calls("nvrtc*") + calls("cuLibrary*") + calls("*Synchronize"), before);
    windows_check(&w);
    gsum_plan_destroy(plan);
    windows_free(&w);
}

TEST(a_new_value_of_a_parameter_compiles_nothing)
{
    gsum_problem problem = problem_of("sum none 10 map_type=i64 parameters=i64 map=\"i * p0\"");
    long compiled = 0;
    for (int64_t factor = 1, sum = 0; factor < 5; factor++) {
        gsum_extras extras = {.parameters = {&factor}};
        assert_ok(gsum_reduce_to_host(&problem, NULL, &sum, &extras, gpu_stream));
        assert_int_equal(sum, 45 * factor);
        if (factor > 1)
            assert_int_equal(calls("nvrtc*") + calls("cuLibrary*"), compiled);
        compiled = calls("nvrtc*") + calls("cuLibrary*");
    }
}

TEST(a_host_result_waits_for_its_stream_alone)
{
    void *input = gpu_ramp(100);
    int64_t sum = 0;
    assert_ok(gsum_sum_to_host(input, GSUM_I32, 100, &sum, gpu_stream));
    long waits = calls("*Synchronize"), allocations = calls("*Alloc*");
    assert_ok(gsum_sum_to_host(input, GSUM_I32, 100, &sum, gpu_stream));
    assert_int_equal(sum, 5050);
    assert_int_equal(calls("*Synchronize"), waits + 1);
    assert_int_equal(calls("cuCtxSynchronize"), 0);
    assert_int_equal(calls("*Alloc*"), allocations);
    gpu_free(input);
}

TEST(problems_that_differ_only_in_another_inputs_strides_keep_their_plans)
{
    void *input = gpu_ramp(200);
    gsum_problem problem = problem_of("dot i32 16 y_strides=1");
    long plans = 0;
    for (int round = 0; round < 2; round++) {
        plans = calls("cuLibraryGetKernel");
        for (int64_t stride = 2, sum = 0; stride < 10; stride++) {
            problem.others[0].strides[0] = stride;
            gsum_extras extras = {.others = {input}};
            assert_ok(gsum_reduce_to_host(&problem, input, &sum, &extras, gpu_stream));
        }
    }
    assert_int_equal(calls("cuLibraryGetKernel"), plans);
    gpu_free(input);
}

TEST(a_plan_run_with_no_current_context_uses_the_inputs)
{
    CUstream usual = gpu_stream;
    CUcontext own = NULL, primary = NULL, popped = NULL;
    assert_int_equal(DRIVER_CALL(CtxCreate, 3020)(&own, 0, gpu_device->handle), CUDA_SUCCESS);
    gpu_stream = NULL;
    windows w = windows_new(1);
    gsum_plan *plan = windows_plan(&w);
    assert_ok(CU(CtxPopCurrent, &popped));
    assert_ok(CU(CtxPopCurrent, &primary));
    long retained = calls("cuDevicePrimaryCtxRetain");
    assert_ok(windows_sum(&w, 0, plan, NULL));
    assert_int_equal(calls("cuDevicePrimaryCtxRetain"), retained);
    assert_ok(CU(CtxPushCurrent, primary));
    assert_ok(CU(CtxPushCurrent, own));
    windows_check(&w);
    gpu_stream = usual;
    assert_int_equal(DRIVER_CALL(CtxDestroy, 4000)(own), CUDA_SUCCESS);
    gsum_plan_destroy(plan);
}

TEST(a_gpu_that_reads_pageable_memory_is_not_given_an_unmapped_address)
{
    device *dev = (device *)gpu_device;
    int64_t sum = 0;
    dev->reads_pageable_memory = true;
    gsum_status status = gsum_sum_to_host((void *)4096, GSUM_I32, 100, &sum, gpu_stream);
    dev->reads_pageable_memory = false;
    assert_refused(status, GSUM_ERROR_INVALID, "input reach");
}

static void sum_on_new_streams(const windows *w, int count)
{
    for (int i = 0; i < count; i++) {
        CUstream stream = gpu_new_stream();
        assert_ok(windows_sum(w, 0, NULL, stream));
        assert_ok(CU(StreamDestroy, stream));
    }
    windows_check(w);
}

TEST(scratch_memory_levels_off_as_streams_come_and_go)
{
    windows w = windows_new(1);
    sum_on_new_streams(&w, 320);
    long level = EMULATOR(live)("allocations") + EMULATOR(live)("events");
    sum_on_new_streams(&w, 50);
    assert_true(EMULATOR(live)("allocations") + EMULATOR(live)("events") <= level);

    setenv("GSUM_EMU_BUSY", "1", 1); /* no earlier work ever seems to have ended */
    sum_on_new_streams(&w, 320);
    unsetenv("GSUM_EMU_BUSY");
    windows_free(&w);
}

static CUgraph capture_sum(const windows *w)
{
    CUgraph graph = NULL;
    assert_ok(CU(StreamBeginCapture, gpu_stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(windows_sum(w, 0, NULL, gpu_stream));
    assert_ok(CU(StreamEndCapture, gpu_stream, &graph));
    return graph;
}

TEST(a_destroyed_graph_gives_its_scratch_memory_back)
{
    windows w = windows_new(1);
    assert_ok(CU(GraphDestroy, capture_sum(&w)));
    long level = EMULATOR(live)("allocations");
    for (int i = 0; i < 500; i++)
        assert_ok(CU(GraphDestroy, capture_sum(&w)));
    assert_true(EMULATOR(live)("allocations") <= level);
    assert_int_equal(EMULATOR(live)("user_objects"), 0);
    windows_free(&w);
}

/* Makes windows and a stream on the second device, and comes back to the first. */
static windows windows_on_second_device(CUstream *stream)
{
    const device *second = NULL;
    CUcontext context = NULL;
    CUstream usual = gpu_stream;
    assert_ok(device_get(1, &second));
    assert_ok(CU(DevicePrimaryCtxRetain, &context, second->handle));
    assert_ok(CU(CtxPushCurrent, context));
    *stream = gpu_stream = gpu_new_stream();
    windows w = windows_new(1);
    gpu_stream = usual;
    assert_ok(CU(CtxPopCurrent, &context));
    return w;
}

TEST(work_runs_on_the_streams_device_whichever_is_current)
{
    CUstream stream = NULL;
    CUcontext current = NULL;
    windows near = windows_new(1), far = windows_on_second_device(&stream);
    for (int round = 0; round < 2; round++) {
        int64_t sum = 0;
        assert_ok(gsum_sum_to_host(far.input, GSUM_I32, far.length, &sum, stream));
        assert_int_equal(sum, windows_answer(&far, 0));
        assert_ok(windows_sum(&near, 0, NULL, gpu_stream));
        windows_check(&near);
    }
    assert_ok(CU(CtxGetCurrent, &current));
    assert_ptr_equal(current, gpu_context);
}

TEST(bandwidth_is_twice_the_memory_clock_times_the_bus)
{
    int khz = 0, bits = 0;
    double bandwidth = 0;
    assert_ok(CU(DeviceGetAttribute, &khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 0));
    assert_ok(CU(DeviceGetAttribute, &bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 0));
    assert_ok(gsum_device_bandwidth(GSUM_CURRENT_DEVICE, &bandwidth));
    assert_true(bandwidth > 0 && bandwidth == 250.0 * khz * bits);
}

/* A new context each time, so that the call has to set up its scratch memory again. */
static bool survives_failure_of_call(int n)
{
    CUcontext own = NULL, current = NULL;
    CUstream usual = gpu_stream;
    assert_int_equal(DRIVER_CALL(CtxCreate, 3020)(&own, 0, gpu_device->handle), CUDA_SUCCESS);
    gpu_stream = NULL;
    windows w = windows_new(1);
    gpu_stream = usual;

    char rule[32];
    int64_t sum = -1;
    long injected = calls("injected");
    snprintf(rule, sizeof rule, "cu*:%d", n);
    EMULATOR(fail)(rule);
    gsum_status status = gsum_sum_to_host(w.input, GSUM_I32, w.length, &sum, NULL);
    EMULATOR(fail)("");
    if (sum != (status == GSUM_OK ? windows_answer(&w, 0) : -1))
        fail_test("with driver call %d failing, the status is %d and the sum is wrong", n, status);
    assert_ok(gsum_sum_to_host(w.input, GSUM_I32, w.length, &sum, NULL));
    assert_int_equal(sum, windows_answer(&w, 0));
    assert_ok(CU(CtxGetCurrent, &current));
    assert_ptr_equal(current, own);
    assert_int_equal(DRIVER_CALL(CtxDestroy, 4000)(own), CUDA_SUCCESS);
    return calls("injected") > injected;
}

TEST(a_failed_driver_call_gives_no_wrong_answer_and_the_next_call_works)
{
    int n = 1;
    while (survives_failure_of_call(n))
        n++;
    assert_true(n > 5);
}

/* This comes last, since a kernel that faults spoils its process. */
TEST(plans_and_arrays_of_another_device_are_refused)
{
    CUstream stream = NULL;
    windows near = windows_new(1), far = windows_on_second_device(&stream);
    gsum_plan *plan = windows_plan(&near);
    assert_refused(windows_sum(&far, 0, plan, stream), GSUM_ERROR_INVALID, "plan device");
    assert_refused(gsum_sum(far.input, GSUM_I32, 4, near.results, gpu_stream), GSUM_ERROR_INVALID,
                   "input");
    assert_poisoned(near.results, sizeof *near.results);
    gsum_plan_destroy(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_warm_call_allocates_compiles_and_waits_for_nothing),
        cmocka_unit_test(a_new_value_of_a_parameter_compiles_nothing),
        cmocka_unit_test(a_host_result_waits_for_its_stream_alone),
        cmocka_unit_test(scratch_memory_levels_off_as_streams_come_and_go),
        cmocka_unit_test(a_destroyed_graph_gives_its_scratch_memory_back),
        cmocka_unit_test(work_runs_on_the_streams_device_whichever_is_current),
        cmocka_unit_test(bandwidth_is_twice_the_memory_clock_times_the_bus),
        cmocka_unit_test(a_failed_driver_call_gives_no_wrong_answer_and_the_next_call_works),
        cmocka_unit_test(plans_and_arrays_of_another_device_are_refused),
        cmocka_unit_test(a_plan_run_with_no_current_context_uses_the_inputs),
        cmocka_unit_test(problems_that_differ_only_in_another_inputs_strides_keep_their_plans),
        cmocka_unit_test(a_gpu_that_reads_pageable_memory_is_not_given_an_unmapped_address),
    };
    return RUN_SUITE(tests, set_up);
}
