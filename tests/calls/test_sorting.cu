// CUB's merge sort, straight after a reduction, sees its results. Built for nvcc's default
// architecture, as here, the sort is launched as a dependent but never waits.
#include <gsum.h>

#include <cub/device/device_merge_sort.cuh>

#include <csetjmp>
#include <cstdarg>
#include <vector>

extern "C" {
#include <cmocka.h>
}

#define TEST(name) static void name(void **)
#define assert_cuda(call) assert_string_equal(cudaGetErrorName(call), "cudaSuccess")

constexpr int MOST_ELEMENTS = 64000000, MOST_RESULTS = 4000, TURNS = 200;
constexpr size_t WORKSPACE_BYTES = 16 << 20;

static int32_t *input;
static int64_t *sums, *sorted;
static void *workspace;
static cudaStream_t stream;

struct Less {
    __device__ bool operator()(int64_t a, int64_t b) const
    {
        return a < b;
    }
};

__global__ void fill(int32_t *values, int64_t count, int32_t value)
{
    if (int64_t i = blockIdx.x * int64_t(blockDim.x) + threadIdx.x; i < count)
        values[i] = value;
}

static int allocate(void **)
{
    return cudaMalloc(&input, MOST_ELEMENTS * sizeof *input) ||
           cudaMalloc(&sums, MOST_RESULTS * sizeof *sums) ||
           cudaMalloc(&sorted, MOST_RESULTS * sizeof *sorted) ||
           cudaMalloc(&workspace, WORKSPACE_BYTES) || cudaStreamCreate(&stream);
}

static int stale_sorts(const gsum_problem &problem)
{
    int64_t count = problem.shape[problem.axes[0]], results = problem.shape[1 - problem.axes[0]];
    std::vector<int64_t> host(results);
    int stale = 0;
    for (int turn = 0; turn < TURNS; turn++) {
        int32_t value = 1 + turn % 4;
        size_t bytes = WORKSPACE_BYTES;
        fill<<<count * results / 256 + 1, 256, 0, stream>>>(input, count * results, value);
        assert_int_equal(gsum_reduce(&problem, input, sums, nullptr, stream), GSUM_OK);
        assert_cuda(cub::DeviceMergeSort::SortKeysCopy(workspace, bytes, sums, sorted, results,
                                                       Less(), stream));
        assert_cuda(cudaMemcpyAsync(host.data(), sorted, results * sizeof *sorted,
                                    cudaMemcpyDeviceToHost, stream));
        assert_cuda(cudaStreamSynchronize(stream));
        stale += host.front() != value * count || host.back() != value * count;
    }
    return stale;
}

TEST(a_sort_sees_the_sums_of_the_library)
{
    for (const char *text : {"sum i32 4000x4000 axes=1", "sum i32 4000x4000 axes=0",
                             "sum i32 32x2000000 axes=1", "sum i32 2000000x32 axes=0"}) {
        gsum_problem p;
        assert_int_equal(gsum_problem_parse(&p, text), GSUM_OK);
        assert_int_equal(stale_sorts(p), 0);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sort_sees_the_sums_of_the_library),
    };
    return cmocka_run_group_tests(tests, allocate, nullptr) != 0;
}
