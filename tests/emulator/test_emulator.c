/* The emulator catches what it claims to. tests/run: emulator */
#include "runtime/cuda/driver.h"
#include "tests/emulator/control.h"
#include "tests/emulator/suite/client.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 1000, TOTAL = COUNT * (COUNT - 1) / 2 };

static void every_call_that_the_runtime_asks_for_exists(void)
{
#define ROW(name, version) "cu" #name,
    const char *names[] = {DRIVER_CALLS(ROW)};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        void *function = NULL;
        OK(cuGetProcAddress(names[i], &function, 12000, 0, NULL));
        if (!function)
            fail_msg("%s is missing", names[i]);
    }
}

static unsigned run_total(CUdeviceptr in, unsigned grid, unsigned block)
{
    CUdeviceptr out = client_allocate(4);
    OK(LAUNCH("total", grid, block, in, out, COUNT));
    unsigned total = client_read(out);
    OK(cuMemFree(out));
    return total;
}

static void *sum_repeatedly(void *context)
{
    OK(cuCtxSetCurrent(context));
    CUdeviceptr in = client_counting(COUNT);
    for (unsigned i = 0; i < 24; i++)
        assert_int_equal(run_total(in, 1 + i % 7, 32 * (1 + i % 8)), TOTAL);
    OK(cuMemFree(in));
    return NULL;
}

static void kernels_are_right_from_many_host_threads(void)
{
    CUcontext context = client_start();
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        OK(pthread_create(&threads[i], NULL, sum_repeatedly, context));
    for (int i = 0; i < 4; i++)
        OK(pthread_join(threads[i], NULL));
    assert_int_equal(gsum_emu_calls("cuLaunch*"), 4 * 24);
    assert_int_equal(gsum_emu_live("allocations"), 0);
}

static void conversions_give_the_bits_of_ieee_754(void)
{
    /* The tie above the greatest f16 is infinite here, and rounds to infinity as well. */
    const unsigned expected[] = {0x7c00,     0x7c00,     0x3eaaa000, 0x33800000,     0xff7fffff,
                                 0x3f800001, 0x5f7fffff, 0x80000000, (unsigned)-119, 0x00772255};
    client_start();
    CUdeviceptr out = client_allocate(sizeof expected);
    OK(LAUNCH("convert", 1, 1, .out = out));
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        assert_int_equal(client_read(out + 4 * i), expected[i]);
}

static void a_load_one_element_too_far_faults(void)
{
    client_start();
    FAULTS(ILLEGAL_ADDRESS, "outside", "total", 2, 64, client_counting(9), client_allocate(4), 10);
}

static void a_misaligned_load_faults(void)
{
    client_start();
    FAULTS(MISALIGNED_ADDRESS, "misaligned", "total", 1, 32, client_counting(9) + 2, .n = 1);
}

static void an_early_thread_that_loads_before_its_wait_faults(void)
{
    setenv("GSUM_EMU_OVERLAP", "1", 1);
    client_start();
    CUdeviceptr in = client_counting(3), out = client_counting(1);
    OK(LAUNCH("follow", 2, 64, in, out, 64, .early = 1));
    assert_int_equal(client_read(out), 2 * 64 * 2);
    FAULTS(LAUNCH_FAILED, "thread 63: an access before", "follow", 2, 64, in, .n = 63, .early = 1);
}

static void an_early_thread_that_counts_before_its_wait_faults(void)
{
    setenv("GSUM_EMU_OVERLAP", "1", 1);
    client_start();
    FAULTS(LAUNCH_FAILED, "before its wait", "follow", 1, 2, 0, client_counting(1), 1, .early = 1);
}

static void an_early_kernel_that_never_waits_faults(void)
{
    setenv("GSUM_EMU_OVERLAP", "1", 1);
    client_start();
    FAULTS(LAUNCH_FAILED, "no thread waited", "follow", 2, 64, .early = 1);
}

static void a_dependent_launch_that_nobody_asked_for_faults(void)
{
    client_start();
    FAULTS(LAUNCH_FAILED, "it is a dependent launch", "follow", 2, 64, .n = 64, .early = 1);
}

static void an_early_release_that_nobody_asked_for_faults(void)
{
    client_start();
    setenv("GSUM_EMU_OVERLAP", "1", 1);
    OK(LAUNCH("release", 1, 32));
    OK(cuCtxSynchronize());
    unsetenv("GSUM_EMU_OVERLAP");
    FAULTS(LAUNCH_FAILED, "lets the next kernel start early", "release", 1, 32);
}

static void a_load_of_pageable_memory_faults(void)
{
    unsigned host = 0;
    client_start();
    FAULTS(ILLEGAL_ADDRESS, "outside", "total", 1, 32, (CUdeviceptr)&host, .n = 1);
}

static void a_store_just_past_the_end_faults(void)
{
    client_start();
    FAULTS(ILLEGAL_ADDRESS, "the 12 bytes", "store", 1, 1, .out = client_allocate(12), .n = 3);
}

static void a_store_into_the_guard_page_faults(void)
{
    client_start();
    FAULTS(ILLEGAL_ADDRESS, "outside", "store", 1, 1, .out = client_allocate(256), .n = 64);
}

static void a_warp_that_diverges_at_a_meeting_faults(void)
{
    client_start();
    FAULTS(LAUNCH_FAILED, "deadlock", "diverge", 1, 64, .n = 5);
}

static void warps_at_different_barriers_fault(void)
{
    client_start();
    FAULTS(LAUNCH_FAILED, "barriers on lines 40 and 44", "diverge", 1, 64, .n = 32);
}

static void a_missing_barrier_changes_the_result(void)
{
    client_start();
    for (int distance = 1; distance <= 32; distance *= 32) {
        CUdeviceptr out = client_allocate(8);
        OK(LAUNCH("swap", 3, 64, .in = out, .out = out, .n = distance));
        OK(LAUNCH("swap", 3, 64, .in = 0, .out = out + 4, .n = distance));
        assert_int_equal(client_read(out), 3 * 64);
        assert_int_equal(client_read(out + 4), 3 * 32);
    }
}

static void the_seed_decides_the_order_of_threads(void)
{
    unsigned orders[3][1 + 5 * 40];
    client_start();
    CUdeviceptr out = client_allocate(sizeof *orders);
    for (int i = 0; i < 3; i++) {
        setenv("GSUM_EMU_SEED", i == 1 ? "8" : "7", 1);
        OK(LAUNCH("arrive", 5, 40, .out = out));
        OK(cuMemcpyDtoH(orders[i], out, sizeof *orders));
    }
    assert_memory_not_equal(orders[0], orders[1], sizeof *orders);
    assert_memory_equal(orders[0], orders[2], sizeof *orders);
}

static void bad_launches_copies_and_images_are_refused(void)
{
    CUlibrary library = NULL;
    CUdeviceptr address = 0;
    client_start();
    REFUSED(LAUNCH("total", 1, 288), INVALID_VALUE);
    REFUSED(LAUNCH("store", 1, 1025), INVALID_VALUE);
    REFUSED(LAUNCH("store", 0, 1), INVALID_VALUE);
    REFUSED(cuMemsetD8(client_allocate(5), 0, 6), INVALID_VALUE);
    REFUSED(cuMemAlloc(&address, 256 << 20), OUT_OF_MEMORY);
    REFUSED(cuLibraryLoadData(&library, "\177ELF", NULL, NULL, 0, NULL, NULL, 0), INVALID_IMAGE);
    OK(cuCtxSetCurrent(NULL));
    REFUSED(cuMemAlloc(&address, 1), INVALID_CONTEXT);
    REFUSED(LAUNCH("store", 1, 1), INVALID_CONTEXT);
}

static void a_compile_error_names_its_line(void)
{
    char *log = NULL;
    const char *source = "// ---- prelude ----\n// ---- end of prelude ----\nu32 x = missing;\n";
    assert_int_equal(client_compile(source, &log), NVRTC_ERROR_COMPILATION);
    assert_non_null(strstr(log, "suite.cu:3:"));
    free(log);
}

static void create_context(CUdevice device)
{
    CUcontext context = NULL;
#if CUDA_VERSION >= 13000
    OK(cuCtxCreate(&context, NULL, 0, device));
#else
    OK(cuCtxCreate(&context, 0, device));
#endif
}

static void devices_have_their_own_architecture_and_memory(void)
{
    setenv("GSUM_EMU_DEVICES", "3", 1);
    setenv("GSUM_EMU_SM", "90,80,90", 1);
    client_start();
    CUdeviceptr in = client_counting(4);
    create_context(1);
    REFUSED(LAUNCH("total", 1, 32), NO_BINARY_FOR_GPU);
    create_context(2);
    FAULTS(ILLEGAL_ADDRESS, "another device", "total", 1, 32, in, .n = 4);
}

static void a_reset_frees_memory_and_changes_the_id_but_keeps_kernels(void)
{
    unsigned long long before = 0, after = 0;
    unsigned type = 0;
    CUcontext context = client_start();
    CUdeviceptr old = client_allocate(4);
    OK(cuCtxGetId(context, &before));
    OK(cuDevicePrimaryCtxReset(0));
    REFUSED(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, old), INVALID_VALUE);
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxGetId(context, &after));
    assert_int_not_equal(before, after);
    assert_int_equal(run_total(client_counting(COUNT), 2, 64), TOTAL);
}

static void fresh_memory_is_aligned_garbage(void)
{
    CUdeviceptr address = 0;
    client_start();
    OK(cuMemAlloc(&address, 5));
    assert_int_equal(address % 256, 0);
    assert_int_equal(client_read(address), 0x7f7f7f7f);
}

static void a_forked_child_cannot_use_the_driver(void)
{
    int status = 0;
    client_start();
    pid_t child = fork();
    if (child == 0)
        _exit((int)cuCtxSynchronize());
    assert_int_equal(waitpid(child, &status, 0), child);
    REFUSED(WEXITSTATUS(status), NOT_INITIALIZED);
}

static unsigned long long thread_stream_id;

static void *note_thread_stream(void *context)
{
    OK(cuCtxSetCurrent(context));
    OK(cuStreamGetId(CU_STREAM_PER_THREAD, &thread_stream_id));
    return NULL;
}

static void streams_share_handles_but_never_ids(void)
{
    unsigned long long first = 0, second = 0;
    pthread_t other;
    CUcontext context = client_start();
    CUstream stream = client_stream();
    OK(cuStreamGetId(stream, &first));
    OK(cuStreamDestroy(stream));
    assert_ptr_equal(client_stream(), stream);
    OK(cuStreamGetId(stream, &second));
    assert_int_not_equal(first, second);
    OK(cuStreamGetId(CU_STREAM_PER_THREAD, &first));
    OK(pthread_create(&other, NULL, note_thread_stream, context));
    OK(pthread_join(other, NULL));
    assert_int_not_equal(first, thread_stream_id);
}

#define RUINS_CAPTURE(call, error)                                                                 \
    do {                                                                                           \
        OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));                           \
        REFUSED(call, STREAM_CAPTURE_##error);                                                     \
        REFUSED(cuStreamEndCapture(stream, &graph), STREAM_CAPTURE_INVALIDATED);                   \
    } while (0)

static void forbidden_calls_ruin_a_capture(void)
{
    CUgraph graph = NULL;
    CUdeviceptr address = 0;
    unsigned long long id = 0;
    client_start();
    CUstream stream = client_stream();
    RUINS_CAPTURE(cuStreamGetId(stream, &id), UNSUPPORTED);
    RUINS_CAPTURE(cuStreamSynchronize(stream), UNSUPPORTED);
    RUINS_CAPTURE(cuCtxSynchronize(), UNSUPPORTED);
    RUINS_CAPTURE(cuMemAlloc(&address, 4), UNSUPPORTED);
    RUINS_CAPTURE(cuEventQuery(client_event()), UNSUPPORTED);
    RUINS_CAPTURE(LAUNCH("store", 1, 1), IMPLICIT);
    assert_int_equal(gsum_emu_live("graphs"), 0);

    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    OK(cuThreadExchangeStreamCaptureMode(&mode));
    RUINS_CAPTURE(cuStreamGetId(stream, &id), UNSUPPORTED);
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuMemAlloc(&address, 4));
    OK(cuStreamEndCapture(stream, &graph));
}

static void follow(CUstream follower, CUstream leader)
{
    CUevent event = client_event();
    OK(cuEventRecord(event, leader));
    OK(cuStreamWaitEvent(follower, event, 0));
}

static void a_fork_must_join_and_runs_only_when_replayed(void)
{
    CUgraph graph = NULL;
    CUgraphExec exec = NULL;
    client_start();
    CUstream origin = client_stream(), branch = client_stream();
    CUdeviceptr in = client_counting(COUNT), out = client_allocate(4);
    for (int joins = 0; joins < 2; joins++) {
        OK(cuStreamBeginCapture(origin, CU_STREAM_CAPTURE_MODE_GLOBAL));
        follow(branch, origin);
        OK(LAUNCH("total", 2, 64, in, out, COUNT, branch));
        if (joins)
            follow(origin, branch);
        assert_int_equal(cuStreamEndCapture(origin, &graph),
                         joins ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    }
    assert_int_equal(client_read(out), 0);
    OK(cuGraphInstantiateWithFlags(&exec, graph, 0));
    OK(cuGraphLaunch(exec, origin));
    OK(cuGraphLaunch(exec, origin));
    assert_int_equal(client_read(out), 2 * TOTAL);
}

static void a_graph_that_outlives_its_memory_faults(void)
{
    CUgraph graph = NULL;
    CUgraphExec exec = NULL;
    client_start();
    CUstream stream = client_stream();
    CUdeviceptr address = client_allocate(4);
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuMemsetD8Async(address, 1, 4, stream));
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiateWithFlags(&exec, graph, 0));
    OK(cuGraphLaunch(exec, stream));
    assert_int_equal(client_read(address), 0x01010101);
    OK(cuMemFree(address));
    OK(cuGraphLaunch(exec, stream));
    REFUSED(cuStreamSynchronize(stream), ILLEGAL_ADDRESS);
}

static void count_destruction(void *count)
{
    ++*(int *)count;
}

static void a_user_object_lives_as_long_as_its_graphs(void)
{
    int gone = 0;
    CUgraph graph = NULL;
    CUgraphExec exec = NULL;
    CUuserObject object = NULL;
    client_start();
    OK(cuStreamBeginCapture(CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuStreamEndCapture(CU_STREAM_PER_THREAD, &graph));
    OK(cuUserObjectCreate(&object, &gone, count_destruction, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    OK(cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
    OK(cuGraphInstantiateWithFlags(&exec, graph, 0));
    OK(cuGraphDestroy(graph));
    assert_int_equal(gone, 0);
    OK(cuGraphExecDestroy(exec));
    assert_int_equal(gone, 1);
}

static void an_injected_failure_hits_the_chosen_call(void)
{
    CUdeviceptr address = 0;
    int number = 0;
    client_start();
    gsum_emu_fail("cuMemAlloc:2");
    OK(cuMemAlloc(&address, 4));
    OK(cuCtxSynchronize());
    REFUSED(cuMemAlloc(&address, 4), OUT_OF_MEMORY);
    OK(cuMemAlloc(&address, 4));
    assert_int_equal(gsum_emu_live("allocations"), 2);
    gsum_emu_fail("*:2+:1");
    OK(cuCtxSynchronize());
    assert_int_equal(nvrtcVersion(&number, &number), NVRTC_ERROR_OUT_OF_MEMORY);
    REFUSED(cuCtxSynchronize(), INVALID_VALUE);
    assert_int_equal(gsum_emu_calls("injected"), 3);
}

static void the_log_names_each_call(void)
{
    char text[64] = "";
    setenv("GSUM_EMU_LOG", "calls.txt", 1);
    setenv("GSUM_EMU_DEVICES", "0", 1);
    REFUSED(cuInit(0), NO_DEVICE);
    REFUSED(cuMemFree(0), NOT_INITIALIZED);
    FILE *log = fopen("calls.txt", "r");
    assert_true(log && fread(text, 1, sizeof text - 1, log) > 0);
    assert_string_equal(text, "cuInit\ncuMemFree\n");
    OK(remove("calls.txt"));
}

static float microseconds_under(const char *rules)
{
    float milliseconds = 0;
    CUevent start = client_event(), end = client_event();
    CUdeviceptr in = client_allocate(51200);
    setenv("GSUM_EMU_RULES", rules, 1);
    OK(cuEventRecord(start, NULL));
    OK(LAUNCH("total", 2, 64, in, in, 51200 / 4));
    OK(cuEventRecord(end, NULL));
    OK(cuEventElapsedTime(&milliseconds, start, end));
    return milliseconds * 1000;
}

/* 2 µs, and 1 µs for 51,200 bytes at 80% of 64 GB/s. */
static void the_clock_follows_its_script(void)
{
    client_start();
    assert_float_equal(microseconds_under(""), 3, 1e-5);
    assert_float_equal(microseconds_under("items=16&@grid=2:time=0.5"), 1.5, 1e-5);
    assert_float_equal(microseconds_under("items=1:time=9;!@block=64:time=9;:time=2"), 6, 1e-5);
    setenv("GSUM_EMU_NOISE", "0.1", 1);
    float noisy = microseconds_under("");
    assert_float_equal(noisy, 3, 0.3);
    assert_float_not_equal(noisy, microseconds_under(""), 1e-5);
}

static void rules_spoil_only_the_kernels_that_match(void)
{
    char *log = NULL;
    client_start();
    CUdeviceptr in = client_counting(COUNT);
    setenv("GSUM_EMU_RULES", "@grid=2:wrong;@grid=3:skip;@grid=4:fault;bad:reject", 1);
    assert_int_equal(run_total(in, 1, 64), TOTAL);
    assert_int_not_equal(run_total(in, 2, 64), TOTAL);
    assert_int_equal(run_total(in, 3, 64), 0);
    assert_int_equal(client_compile("int bad;", &log), NVRTC_ERROR_COMPILATION);
    free(log);
    FAULTS(ILLEGAL_ADDRESS, "GSUM_EMU_RULES", "total", 4, 64);
}

static void a_hung_kernel_never_finishes(void)
{
    client_start();
    setenv("GSUM_EMU_RULES", "@kernel=store:hang", 1);
    OK(cuStreamQuery(NULL));
    OK(LAUNCH("store", 1, 1));
    REFUSED(cuStreamQuery(NULL), NOT_READY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(every_call_that_the_runtime_asks_for_exists),
        ISOLATED(kernels_are_right_from_many_host_threads),
        ISOLATED(conversions_give_the_bits_of_ieee_754),
        ISOLATED(a_load_one_element_too_far_faults),
        ISOLATED(a_misaligned_load_faults),
        ISOLATED(an_early_thread_that_loads_before_its_wait_faults),
        ISOLATED(an_early_thread_that_counts_before_its_wait_faults),
        ISOLATED(an_early_kernel_that_never_waits_faults),
        ISOLATED(a_dependent_launch_that_nobody_asked_for_faults),
        ISOLATED(an_early_release_that_nobody_asked_for_faults),
        ISOLATED(a_load_of_pageable_memory_faults),
        ISOLATED(a_store_just_past_the_end_faults),
        ISOLATED(a_store_into_the_guard_page_faults),
        ISOLATED(a_warp_that_diverges_at_a_meeting_faults),
        ISOLATED(warps_at_different_barriers_fault),
        ISOLATED(a_missing_barrier_changes_the_result),
        ISOLATED(the_seed_decides_the_order_of_threads),
        ISOLATED(bad_launches_copies_and_images_are_refused),
        ISOLATED(a_compile_error_names_its_line),
        ISOLATED(devices_have_their_own_architecture_and_memory),
        ISOLATED(a_reset_frees_memory_and_changes_the_id_but_keeps_kernels),
        ISOLATED(fresh_memory_is_aligned_garbage),
        ISOLATED(a_forked_child_cannot_use_the_driver),
        ISOLATED(streams_share_handles_but_never_ids),
        ISOLATED(forbidden_calls_ruin_a_capture),
        ISOLATED(a_fork_must_join_and_runs_only_when_replayed),
        ISOLATED(a_graph_that_outlives_its_memory_faults),
        ISOLATED(a_user_object_lives_as_long_as_its_graphs),
        ISOLATED(an_injected_failure_hits_the_chosen_call),
        ISOLATED(the_log_names_each_call),
        ISOLATED(the_clock_follows_its_script),
        ISOLATED(rules_spoil_only_the_kernels_that_match),
        ISOLATED(a_hung_kernel_never_finishes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
