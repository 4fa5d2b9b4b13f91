// Exported headers on a GPU: inside a user's kernel, and through their launchers.
#include "all.cuh"
#include "tests/header/checks.cuh"

#include <csetjmp>
#include <cstdarg>
#include <cstdlib>
#include <numeric>
#include <vector>

extern "C" {
#include <cmocka.h>
}

#define TEST(name) static void name(void **)
#define assert_cuda(call) assert_string_equal(cudaGetErrorName(call), "cudaSuccess")

cudaError_t sum_in_older_code(const int32_t *input, int count, int64_t *result, void *workspace);

constexpr int LONGEST = 1 << 24, MOST_RESULTS = 8;
constexpr size_t WORKSPACE_BYTES = 4 << 20;
static_assert(two::WORKSPACE_BYTES + last::WORKSPACE_BYTES <= WORKSPACE_BYTES);

static int32_t *ramp;
static int64_t *results;
static void *workspace;

// It lets the next kernel start at once, so a sum that read its input early would see old values.
__global__ void fill(int32_t *values, int count, int step, long long delay)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
    for (long long start = clock64(); clock64() - start < delay;)
        continue;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        values[i] = (i + 1) * step;
}

template <int THREADS>
__global__ void __launch_bounds__(THREADS)
    check(const int *input, int count, long long *partials, int *wrong)
{
    check_grid<THREADS>(input, count, partials, wrong);
}

static int64_t ramp_sum(int64_t count)
{
    return count * (count + 1) / 2;
}

static int allocate(void **)
{
    return cudaMalloc(&ramp, LONGEST * sizeof *ramp) || cudaMalloc(&workspace, WORKSPACE_BYTES) ||
           cudaMalloc(&results, MOST_RESULTS * sizeof *results);
}

static int reset(void **)
{
    fill<<<64, 256>>>(ramp, LONGEST, 1, 0);
    return cudaMemset(workspace, 0xa5, WORKSPACE_BYTES) ||
           cudaMemset(results, 0xa5, MOST_RESULTS * sizeof *results) || cudaDeviceSynchronize();
}

// The results of a launch that must have succeeded.
static std::vector<int64_t> after(cudaError_t status)
{
    assert_cuda(status);
    std::vector<int64_t> host(MOST_RESULTS);
    assert_cuda(cudaMemcpy(host.data(), results, sizeof host[0] * host.size(), cudaMemcpyDefault));
    return host;
}

template <int THREADS>
static void check_blocks(dim3 block)
{
    constexpr int BLOCKS = 6;
    for (int count : {0, 1, 8 * THREADS - 1, 8 * THREADS + 1, 60001}) {
        assert_cuda(cudaMemset(results + BLOCKS, 0, sizeof *results));
        check<THREADS><<<dim3(3, 2), block>>>(ramp, count, reinterpret_cast<long long *>(results),
                                              reinterpret_cast<int *>(results + BLOCKS));
        std::vector<int64_t> seen = after(cudaGetLastError());
        assert_int_equal(seen[BLOCKS], 0);
        assert_int_equal(std::accumulate(&seen[0], &seen[BLOCKS], int64_t(0)), ramp_sum(count));
    }
}

TEST(blocks_of_any_size_and_shape_reduce_a_users_types_again_and_again)
{
    check_blocks<1>(1);
    check_blocks<7>(7);
    check_blocks<33>(dim3(11, 3));
    check_blocks<1000>(dim3(10, 10, 10));
    check_blocks<1024>(1024);
}

TEST(a_whole_arrays_launcher_takes_any_count_from_any_start)
{
    for (int count : {0, 1, 5, 2047, 2049, 300007, LONGEST - 1}) {
        int64_t sum = ramp_sum(count + 1) - 1;
        assert_int_equal(after(two::launch(ramp + 1, count, results, workspace))[0], sum);
        assert_int_equal(after(last::launch(ramp, count, results, workspace))[0], ramp_sum(count));
    }
}

TEST(a_launcher_passes_on_further_inputs_parameters_and_results)
{
    constexpr int64_t N = 900001;
    auto *second = reinterpret_cast<int32_t *>(results + 1);
    std::vector<int64_t> largest = after(place::launch(ramp, N, results, second, workspace));
    assert_int_equal(largest[0], N - 1);
    assert_int_equal(int32_t(largest[1]), N);
    assert_int_equal(after(two::launch(ramp, N, results, workspace, 0, results))[0],
                     N - 1 + ramp_sum(N));
    assert_int_equal(after(mapped::launch(ramp, ramp + 1, N, 3, results, workspace))[0],
                     3 * (2 * ramp_sum(N) + N));
    assert_int_equal(after(pairs::launch(ramp, N, results, workspace))[0],
                     2 * N << 32 | (2 * N - 1));
}

TEST(a_launcher_reduces_axes_in_either_direction)
{
    std::vector<int64_t> down = after(columns::launch(ramp, results, workspace));
    std::vector<int64_t> along = after(backwards::launch(ramp + 4000, results, workspace));
    for (int i = 0; i < 5; i++) {
        assert_int_equal(down[i], 5 * ramp_sum(999) + 1000 * (i + 1));
        assert_int_equal(along[i], ramp_sum(1000) + 1000000 * (4 - i));
    }
}

TEST(new_and_old_code_both_wait_for_a_slow_kernel_ahead)
{
    constexpr int N = 100000;
    for (int step = 2; step < 8; step += 2) {
        fill<<<64, 256>>>(ramp, N, step, 1000000);
        assert_int_equal(after(overlapping::launch(ramp, N, results, workspace))[0],
                         step * ramp_sum(N));
        fill<<<64, 256>>>(ramp, N, -step, 1000000);
        assert_int_equal(after(sum_in_older_code(ramp, N, results, workspace))[0],
                         -step * ramp_sum(N));
    }
}

TEST(a_captured_launcher_is_right_at_each_replay)
{
    constexpr int N = 300007;
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    assert_cuda(cudaStreamCreate(&stream));
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    assert_cuda(last::launch(ramp, N, results, workspace, stream));
    assert_cuda(two::launch(ramp, N, results + 1, workspace, stream, results));
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_cuda(cudaGraphInstantiate(&executable, graph, 0));
    for (int step = 1; step <= 3; step++) {
        fill<<<64, 256, 0, stream>>>(ramp, N, step, 0);
        assert_int_equal(after(cudaGraphLaunch(executable, stream))[1], 2 * step * ramp_sum(N));
    }
    assert_cuda(cudaGraphExecDestroy(executable));
    assert_cuda(cudaGraphDestroy(graph));
    assert_cuda(cudaStreamDestroy(stream));
}

int main()
{
    if (const char *only = std::getenv("GSUM_TEST_ONLY"); only && *only)
        cmocka_set_test_filter(only);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(blocks_of_any_size_and_shape_reduce_a_users_types_again_and_again,
                               reset),
        cmocka_unit_test_setup(a_whole_arrays_launcher_takes_any_count_from_any_start, reset),
        cmocka_unit_test_setup(a_launcher_passes_on_further_inputs_parameters_and_results, reset),
        cmocka_unit_test_setup(a_launcher_reduces_axes_in_either_direction, reset),
        cmocka_unit_test_setup(new_and_old_code_both_wait_for_a_slow_kernel_ahead, reset),
        cmocka_unit_test_setup(a_captured_launcher_is_right_at_each_replay, reset),
    };
    return cmocka_run_group_tests(tests, allocate, nullptr) != 0;
}
