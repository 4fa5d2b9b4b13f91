// libgsum.so beside the CUDA runtime API, as most programs use it.
// tests/run: slow
#include "gsum.h"

#include <csetjmp>
#include <cstdarg>
#include <cstdlib>
#include <cuda_runtime.h>
#include <vector>

extern "C" {
#include <cmocka.h>
}

#define TEST(name) static void name(void **)
#define assert_cuda(call) assert_string_equal(cudaGetErrorName(call), "cudaSuccess")
#define assert_ok(call) assert_string_equal((call) == GSUM_OK ? "ok" : gsum_last_error(), "ok")

constexpr int COUNT = 1 << 20;

__device__ int global_input[COUNT];
__device__ int64_t global_result;

// It lets the next kernel start at once, so a sum that read its input early would see old values.
__global__ void fill(int *values, int count, int value, long long delay)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
    for (long long start = clock64(); clock64() - start < delay;)
        continue;
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        values[i] = value;
}

__global__ void add_one(int *values, int count)
{
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        values[i]++;
}

static void queue_fill(int *values, int value, cudaStream_t stream, long long delay = 0)
{
    fill<<<64, 256, 0, stream>>>(values, COUNT, value, delay);
    assert_cuda(cudaGetLastError());
}

template <typename T>
static T *device_array(size_t count)
{
    T *array = nullptr;
    assert_cuda(cudaMalloc(&array, count * sizeof(T)));
    return array;
}

static cudaStream_t new_stream()
{
    cudaStream_t stream = nullptr;
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static std::vector<int64_t> download(const int64_t *results, size_t count, cudaStream_t stream)
{
    std::vector<int64_t> host(count);
    assert_cuda(
        cudaMemcpyAsync(host.data(), results, count * sizeof *results, cudaMemcpyDefault, stream));
    assert_cuda(cudaStreamSynchronize(stream));
    return host;
}

static cudaGraphExec_t end_capture(cudaStream_t stream)
{
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_cuda(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    assert_cuda(cudaGraphDestroy(graph));
    return runnable;
}

static void check_sum(int *input, int64_t *result, cudaStream_t stream)
{
    int64_t host = 0;
    queue_fill(input, 3, stream);
    assert_ok(gsum_sum(input, GSUM_I32, COUNT, result, stream));
    assert_int_equal(download(result, 1, stream)[0], 3 * COUNT);
    queue_fill(input, 5, stream);
    assert_ok(gsum_sum_to_host(input, GSUM_I32, COUNT, &host, stream));
    assert_int_equal(host, 5 * COUNT);
}

// This comes first in the process.
TEST(the_first_call_ever_is_captured_and_right_at_each_replay)
{
    int *input = device_array<int>(COUNT);
    int64_t *result = device_array<int64_t>(1);
    cudaStream_t stream = new_stream();
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    gsum_status status = gsum_sum(input, GSUM_I32, COUNT, result, stream);
    cudaGraphExec_t graph = end_capture(stream);
    assert_ok(status);
    for (int value = 1; value <= 5; value++) {
        queue_fill(input, value, stream);
        assert_cuda(cudaGraphLaunch(graph, stream));
        assert_int_equal(download(result, 1, stream)[0], value * COUNT);
    }
    assert_cuda(cudaGraphExecDestroy(graph));
}

TEST(every_kind_of_stream_is_taken_with_no_cast)
{
    const cudaStream_t streams[] = {nullptr, cudaStreamLegacy, cudaStreamPerThread, new_stream()};
    for (cudaStream_t stream : streams)
        check_sum(device_array<int>(COUNT), device_array<int64_t>(1), stream);
}

TEST(managed_memory_works)
{
    int *input = nullptr;
    int64_t *result = nullptr;
    assert_cuda(cudaMallocManaged(&input, COUNT * sizeof *input));
    assert_cuda(cudaMallocManaged(&result, sizeof *result));
    check_sum(input, result, new_stream());
    assert_int_equal(*result, 3 * COUNT);
    assert_cuda(cudaFree(input));
    assert_cuda(cudaFree(result));
}

TEST(pinned_memory_works)
{
    int *input = nullptr;
    int64_t *result = nullptr;
    assert_cuda(cudaMallocHost(&input, COUNT * sizeof *input));
    assert_cuda(cudaHostAlloc(&result, sizeof *result, cudaHostAllocMapped));
    check_sum(input, result, new_stream());
    assert_int_equal(*result, 3 * COUNT);
    assert_cuda(cudaFreeHost(input));
    assert_cuda(cudaFreeHost(result));
}

TEST(device_variables_work)
{
    void *input = nullptr, *result = nullptr;
    assert_cuda(cudaGetSymbolAddress(&input, global_input));
    assert_cuda(cudaGetSymbolAddress(&result, global_result));
    check_sum(static_cast<int *>(input), static_cast<int64_t *>(result), new_stream());
}

TEST(pooled_memory_works)
{
    int *input = nullptr;
    int64_t *result = nullptr;
    cudaStream_t stream = new_stream();
    assert_cuda(cudaMallocAsync(&input, COUNT * sizeof *input, stream));
    assert_cuda(cudaMallocAsync(&result, sizeof *result, stream));
    check_sum(input, result, stream);
    assert_cuda(cudaFreeAsync(input, stream));
    assert_cuda(cudaFreeAsync(result, stream));
}

// Such memory has an address during the capture, but nothing behind it until the graph runs.
TEST(memory_allocated_inside_a_capture_works)
{
    int *input = nullptr;
    int64_t *partial = nullptr, *result = device_array<int64_t>(1);
    cudaStream_t stream = new_stream();
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    assert_cuda(cudaMallocAsync(&input, COUNT * sizeof *input, stream));
    assert_cuda(cudaMallocAsync(&partial, sizeof *partial, stream));
    queue_fill(input, 7, stream);
    gsum_status status = gsum_sum(input, GSUM_I32, COUNT, partial, stream);
    assert_cuda(cudaMemcpyAsync(result, partial, sizeof *result, cudaMemcpyDeviceToDevice, stream));
    assert_cuda(cudaFreeAsync(input, stream));
    assert_cuda(cudaFreeAsync(partial, stream));
    cudaGraphExec_t graph = end_capture(stream);
    assert_ok(status);
    for (int i = 0; i < 2; i++) {
        assert_cuda(cudaMemsetAsync(result, 0, sizeof *result, stream));
        assert_cuda(cudaGraphLaunch(graph, stream));
        assert_int_equal(download(result, 1, stream)[0], 7 * COUNT);
    }
    assert_cuda(cudaGraphExecDestroy(graph));
}

TEST(a_sum_waits_for_a_slow_kernel_ahead_of_it_on_its_stream)
{
    const char *const texts[] = {"sum i32 2^20", "sum i32 1000", "sum i32 1024x1024 axes=0",
                                 "sum i32 1024x1024 axes=1"};
    const int lengths[] = {COUNT, 1000, 1024, 1024};
    int *input = device_array<int>(COUNT);
    int64_t *result = device_array<int64_t>(1024);
    cudaStream_t stream = new_stream();
    for (int value = 1; value <= 12; value++) {
        gsum_problem problem = {};
        assert_ok(gsum_problem_parse(&problem, texts[value % 4]));
        queue_fill(input, value, stream, 5000000);
        assert_ok(gsum_reduce(&problem, input, result, nullptr, stream));
        queue_fill(input, -1, stream);
        assert_int_equal(download(result, 1, stream)[0], value * lengths[value % 4]);
    }
}

TEST(sums_of_changing_data_are_all_right_beside_a_busy_stream)
{
    constexpr int SUMS = 20000, LENGTH = COUNT / 8;
    int *input = device_array<int>(COUNT), *other = device_array<int>(COUNT);
    int64_t *results = device_array<int64_t>(SUMS);
    cudaStream_t stream = new_stream(), busy = new_stream();
    queue_fill(input, 0, stream);
    for (int i = 0; i < SUMS; i++) {
        if (i % 4 == 0)
            queue_fill(other, i, busy, 20000);
        add_one<<<64, 256, 0, stream>>>(input, LENGTH);
        assert_ok(gsum_sum(input, GSUM_I32, LENGTH, results + i, stream));
    }
    std::vector<int64_t> got = download(results, SUMS, stream);
    assert_cuda(cudaStreamSynchronize(busy));
    for (int i = 0; i < SUMS; i++)
        assert_int_equal(got[i], int64_t{i + 1} * LENGTH);
}

TEST(calls_and_plans_work_after_cuda_device_reset)
{
    gsum_problem problem = {};
    gsum_plan *plan = nullptr;
    assert_ok(gsum_problem_parse(&problem, "sum i32 2^20"));
    assert_ok(gsum_plan_create(&plan, &problem, GSUM_CURRENT_DEVICE));
    for (int round = 0; round < 2; round++) {
        if (round > 0)
            assert_cuda(cudaDeviceReset());
        int *input = device_array<int>(COUNT);
        int64_t host = 0;
        check_sum(input, device_array<int64_t>(1), nullptr);
        assert_ok(gsum_plan_run_to_host(plan, input, &host, nullptr, nullptr));
        assert_int_equal(host, 5 * COUNT);
    }
    gsum_plan_destroy(plan);
}

int main()
{
    if (const char *only = std::getenv("GSUM_TEST_ONLY"); only && *only)
        cmocka_set_test_filter(only);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_call_ever_is_captured_and_right_at_each_replay),
        cmocka_unit_test(every_kind_of_stream_is_taken_with_no_cast),
        cmocka_unit_test(managed_memory_works),
        cmocka_unit_test(pinned_memory_works),
        cmocka_unit_test(device_variables_work),
        cmocka_unit_test(pooled_memory_works),
        cmocka_unit_test(memory_allocated_inside_a_capture_works),
        cmocka_unit_test(a_sum_waits_for_a_slow_kernel_ahead_of_it_on_its_stream),
        cmocka_unit_test(sums_of_changing_data_are_all_right_beside_a_busy_stream),
        cmocka_unit_test(calls_and_plans_work_after_cuda_device_reset),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr) != 0;
}
