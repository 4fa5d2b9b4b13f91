// CUB's sum by unsorted keys, for a vector of f32: a radix sort, and then ReduceByKey.
#include "tools/bench/peers.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cuda/std/functional>

// ReduceByKey leaves out the empty groups, so its sums must be moved to their places.
static __global__ void place_kernel(const unsigned *keys, const float *sums, const int *count,
                                    float *results)
{
    FOR_EACH_IN_GRID(i, *count)
    {
        results[keys[i]] = sums[i];
    }
}

Call cub_sorted(const Trial &trial)
{
    const Segments &s = trial.problem.segments;
    if (s.width > 1 || trial.problem.parsed.type != GSUM_F32)
        return nullptr;
    int rows = s.rows, groups = s.count, bits = 1; // it sorts only the bits that keys have
    while ((groups - 1) >> bits)
        bits++;
    cudaStream_t stream = trial.rig.stream;
    auto sorted_keys = device_array<unsigned>(rows), found_keys = device_array<unsigned>(groups);
    auto sorted_values = device_array<float>(rows), sums = device_array<float>(groups);
    auto found = device_array<int>(1);

    auto sort = [=, keys_at = s.list_at](void *workspace, size_t bytes, const void *input) {
        auto *keys = reinterpret_cast<const unsigned *>(static_cast<const char *>(input) + keys_at);
        CHECK(cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, sorted_keys.get(),
                                              static_cast<const float *>(input),
                                              sorted_values.get(), rows, 0, bits, stream));
        return bytes;
    };
    auto reduce = [=](void *workspace, size_t bytes) {
        CHECK(cub::DeviceReduce::ReduceByKey(workspace, bytes, sorted_keys.get(), found_keys.get(),
                                             sorted_values.get(), sums.get(), found.get(),
                                             cuda::std::plus<>(), rows, stream));
        return bytes;
    };
    size_t bytes = std::max(sort(nullptr, 0, trial.input(0)), reduce(nullptr, 0));
    return [=, workspace = device_array(bytes)](const void *input, void *results) {
        sort(workspace.get(), bytes, input);
        reduce(workspace.get(), bytes);
        CHECK(cudaMemsetAsync(results, 0, groups * sizeof(float), stream));
        launch(place_kernel, blocks_for(groups), stream, found_keys.get(), sums.get(), found.get(),
               static_cast<float *>(results));
        return results;
    };
}
