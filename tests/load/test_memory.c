/* The memory that the library keeps has the bounds that docs/safety.md gives.
 * tests/run: emulator */
#include "runtime/api/plan_cache.h"
#include "runtime/cuda/context.h"
#include "tests/emulator/control.h"
#include "tests/load/usage.h"
#include "tests/support/gpu.h"

#include <glob.h>
#include <stdlib.h>

enum { MIB = 1 << 20 };

static int set_up(void **state)
{
    setenv("GSUM_CACHE", "kernels", 1);
    setenv("GSUM_EMU_MEMORY_MIB", "1024", 1);
    gpu_open(state);
    usage_start();
    return 0;
}

static size_t cached_files(void)
{
    glob_t found;
    assert_int_equal(glob("kernels/*", 0, NULL, &found), 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* Plans every other size, and runs some. */
static usage meet_sizes(const int32_t *ramp, int64_t first, int64_t last)
{
    gsum_problem problem = problem_of("sum i32 1");
    for (int64_t n = first; n <= last; n += 2) {
        gsum_plan *plan = NULL;
        int64_t sum = 0;
        problem.shape[0] = n;
        assert_ok(plan_cache_get(&problem, gpu_device, &plan));
        gsum_plan_destroy(plan);
        if ((last - n) / 2 % (last / 100) == 0) {
            assert_ok(gsum_sum_to_host(ramp, GSUM_I32, n, &sum, gpu_stream));
            assert_int_equal(sum, ramp_sum(n));
        }
    }
    return usage_read();
}

TEST(new_sizes_grow_no_cache)
{
    int64_t first = 1 << 16, last = first + (getenv("GSUM_TEST_FULL") ? 1000000 : 4400);
    int32_t *ramp = gpu_ramp(last);
    usage before = meet_sizes(ramp, first, last);
    size_t files = cached_files();
    usage after = meet_sizes(ramp, first + 1, last);
    assert_int_equal(after.kernels, before.kernels);
    assert_int_equal(after.allocations, before.allocations);
    assert_int_equal(cached_files(), files);
    /* A few of the 1024 places for plans may have been empty. */
    assert_true(after.heap_bytes - before.heap_bytes < 40 * (int64_t)sizeof(gsum_plan));
    gpu_free(ramp);
}

/* Takes scratch memory as a call does. */
static gsum_status use_scratch(CUstream stream, size_t bytes)
{
    stream_scope where;
    scratch_slot *slot = NULL;
    assert_ok(context_enter(stream, NULL, 0, &where));
    scratch_size size = {.zeroed = bytes < 8 * MIB ? bytes : 8 * MIB, .plain = bytes};
    gsum_status status =
        scratch_for_stream(where.context->scratch, stream, where.stream_id, size, &slot);
    if (status == GSUM_OK) {
        scratch_memory memory = scratch_memory_of(slot);
        gpu_write((char *)memory.plain, "x", 1);
        gpu_write((char *)memory.plain + size.plain - 1, "x", 1);
        assert_true(memory.zeroed + size.zeroed <= memory.plain);
        assert_int_equal(gpu_read_i64((char *)memory.zeroed + size.zeroed - 8), 0);
        scratch_release(slot, stream);
    }
    context_leave(&where);
    return status;
}

TEST(busy_streams_that_come_and_go_keep_a_limited_number_of_bytes)
{
    usage before = usage_read();
    for (int i = 0; i < 16; i++) {
        CUstream stream = gpu_new_stream();
        for (int call = 0; call < 10; call++)
            assert_ok(use_scratch(stream, 24 * MIB));
        assert_ok(CU(StreamDestroy, stream));
    }
    assert_in_range(usage_read().device_bytes - before.device_bytes, 1, (256 + 64) * MIB);
}

TEST(scratch_memory_of_any_size_has_room_for_both_of_its_parts)
{
    CUstream stream = gpu_new_stream();
    for (size_t bytes = 16; bytes <= 16 * MIB; bytes *= 2) {
        assert_ok(use_scratch(stream, bytes));
        assert_ok(use_scratch(stream, bytes + 16));
    }
    assert_ok(CU(StreamDestroy, stream));
}

TEST(large_scratch_memory_is_held_only_for_its_call)
{
    long level = EMULATOR(live)("allocations"), frees = EMULATOR(calls)("cuMemFree");
    assert_ok(use_scratch(gpu_stream, 64 * MIB + 1));
    assert_refused(use_scratch(gpu_stream, (size_t)1 << 52), GSUM_ERROR_NO_MEMORY, "memory");
    EMULATOR(fail)("cuMemsetD8Async:1");
    assert_refused(use_scratch(gpu_stream, 64 * MIB + 1), GSUM_ERROR_CUDA, "cuMemset");
    assert_int_equal(EMULATOR(live)("allocations"), level);
    assert_int_equal(EMULATOR(calls)("cuMemFree"), frees); /* which would wait for the device */
}

TEST(a_capture_that_wants_too_much_scratch_memory_is_refused_and_stays_good)
{
    stream_scope where;
    scratch_memory memory;
    CUgraph graph = NULL;
    assert_ok(CU(StreamBeginCapture, gpu_stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(context_enter(gpu_stream, NULL, 0, &where));
    assert_refused(scratch_for_capture(where.context->scratch, gpu_stream,
                                       (scratch_size){.plain = (size_t)1 << 52}, &memory),
                   GSUM_ERROR_NO_MEMORY, "memory");
    context_leave(&where);
    assert_ok(CU(StreamEndCapture, gpu_stream, &graph));
    assert_ok(CU(GraphDestroy, graph));
}

TEST(a_large_host_result_pins_nothing)
{
    int32_t *ramp = gpu_ramp(8), *low = allocate(16 * MIB), *high = allocate(16 * MIB);
    gsum_problem problem = problem_of("minmax i32 2x4 axes=1 result_strides=2^21");
    long level = EMULATOR(live)("allocations");
    gsum_extras extras = {.second_result = high};
    assert_ok(gsum_reduce_to_host(&problem, ramp, low, &extras, gpu_stream));
    assert_true(low[0] == 1 && high[0] == 4 && low[1 << 21] == 5 && high[1 << 21] == 8);
    assert_int_equal(EMULATOR(live)("allocations"), level);
    free(low);
    free(high);
    gpu_free(ramp);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_sizes_grow_no_cache),
        cmocka_unit_test(busy_streams_that_come_and_go_keep_a_limited_number_of_bytes),
        cmocka_unit_test(scratch_memory_of_any_size_has_room_for_both_of_its_parts),
        cmocka_unit_test(large_scratch_memory_is_held_only_for_its_call),
        cmocka_unit_test(a_capture_that_wants_too_much_scratch_memory_is_refused_and_stays_good),
        cmocka_unit_test(a_large_host_result_pins_nothing),
    };
    return RUN_SUITE(tests, set_up);
}
