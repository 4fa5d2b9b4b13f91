// CUB's sums of ragged segments and of runs, for a vector of f32.
#include "tools/bench/cub.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/version.cuh>

namespace
{

template <class T>
T *at(const float *slice, size_t bytes)
{
    return reinterpret_cast<T *>(reinterpret_cast<uintptr_t>(slice) + bytes);
}

template <class Reduce>
Call ragged_call(const Trial &trial, Segments::Way way, Reduce reduce)
{
    const Problem &problem = trial.problem;
    if (problem.segments.way != way || problem.segments.width > 1 ||
        problem.parsed.type != GSUM_F32)
        return nullptr;
    return with_workspace<Types<float, float, float>>(reduce, [](float *sums) { return sums; });
}

} // namespace

Call cub_ragged(const Trial &trial)
{
    auto reduce = [s = trial.problem.segments, stream = trial.rig.stream](
                      void *workspace, size_t &bytes, const float *input, float *sums, auto, auto) {
        const int *offsets = at<const int>(input, s.offsets_at);
        return cub::DeviceSegmentedReduce::Sum(workspace, bytes, input, sums, s.count, offsets,
                                               offsets + 1, stream);
    };
    return ragged_call(trial, Segments::OFFSETS, reduce);
}

// No public call takes the hint, and this one's parameters change between versions.
Call cub_hinted([[maybe_unused]] const Trial &trial)
{
#if CUB_VERSION >= 300500
    auto reduce = [s = trial.problem.segments,
                   stream = trial.rig.stream](void *workspace, size_t &bytes, const float *input,
                                              float *sums, auto plus, float zero) {
        const int *offsets = at<const int>(input, s.offsets_at);
        return cub::detail::segmented_reduce::dispatch(workspace, bytes, input, sums, s.count,
                                                       offsets, offsets + 1, plus, zero,
                                                       size_t(s.longest), stream);
    };
    return ragged_call(trial, Segments::OFFSETS, reduce);
#else
    return nullptr;
#endif
}

Call cub_by_key(const Trial &trial)
{
    auto reduce = [s = trial.problem.segments,
                   stream = trial.rig.stream](void *workspace, size_t &bytes, const float *input,
                                              float *sums, auto plus, float) {
        return cub::DeviceReduce::ReduceByKey(
            workspace, bytes, at<const int>(input, s.list_at), at<int>(sums, s.keys_at), input,
            sums, at<int64_t>(sums, s.count_at), plus, int(s.rows), stream);
    };
    return ragged_call(trial, Segments::RUNS, reduce);
}
