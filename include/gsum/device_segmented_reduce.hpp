/* The signatures of CUB's DeviceSegmentedReduce, on plain pointers. Include gsum.hpp, which
 * includes this. Nothing here throws: after a failure, gsum_last_error() says why. */
#ifndef GSUM_DEVICE_SEGMENTED_REDUCE_HPP
#define GSUM_DEVICE_SEGMENTED_REDUCE_HPP

namespace gsum
{
namespace detail
{

template <class Offset>
struct ranges {
    int64_t count;
    const Offset *begins, *ends;
};

template <class T, class Result, class Offset>
gsum_status fold_ranges(gsum_op op, const T *input, Result *results, ranges<Offset> given,
                        gsum_extras extras, cudaStream_t stream)
{
    constexpr int64_t longest = sizeof(Offset) <= 4 ? UINT32_MAX : int64_t{1} << 44;
    gsum_segments segments{};
    segments.count = given.count;
    segments.offset_type = known_type<Offset>();
    segments.has_ends = given.ends != given.begins + 1;
    segments.is_open_ended = 1; /* since CUB's callers give no length */
    gsum_problem problem = vector_problem<T, Result>(op, input ? longest : 0);
    problem.segments = &segments;
    extras.offsets = given.begins;
    extras.ends = segments.has_ends ? given.ends : nullptr;
    return gsum_reduce(&problem, input, results, &extras, named(stream));
}

template <class T, class Result, class Offset>
cudaError_t range_extremes(gsum_op op, const T *input, Result *results, ranges<Offset> given,
                           cudaStream_t stream)
{
    const auto limit = static_cast<Result>(finite_limit<T>(op == GSUM_MIN));
    gsum_extras extras{};
    extras.initial = &limit;
    return to_cuda(fold_ranges(op, input, results, given, extras, stream));
}

/* Takes each of `count` values alone, to one member of each pair. */
template <class T, class Member, class Pair>
gsum_problem member_problem(gsum_op op, int64_t count)
{
    static_assert(sizeof(Pair) % sizeof(Member) == 0, "the pairs must not be packed");
    gsum_problem problem = vector_problem<T, Member>(op, count);
    problem.naxes = GSUM_NO_AXES;
    problem.result_layout = GSUM_STRIDED;
    problem.result_strides[0] = sizeof(Pair) / sizeof(Member);
    return problem;
}

/* CUB's keys count from each segment's start, and are 1 where it is empty. */
template <class T, class Pair, class Offset>
cudaError_t locate_in_ranges(gsum_op op, void *storage, size_t &bytes, const T *input, Pair *pairs,
                             ranges<Offset> given, cudaStream_t stream)
{
    static_assert(std::is_same_v<decltype(Pair::value), T>,
                  "a pair's value must have the input's type");
    if (0 > given.count || given.count > INT64_MAX / 32)
        return cudaErrorInvalidValue;
    const size_t used = static_cast<size_t>(given.count) * (sizeof(int64_t) + sizeof(T));
    if (!storage)
        return ask(bytes, used + alignof(int64_t));
    if (size_t room = bytes; !std::align(alignof(int64_t), used, storage, room))
        return cudaErrorInvalidValue;
    if (given.count == 0)
        return cudaSuccess;
    auto *places = static_cast<int64_t *>(storage);
    const T limit = finite_limit<T>(op == GSUM_ARGMIN);
    gsum_problem keys = member_problem<int64_t, decltype(Pair::key), Pair>(GSUM_SUM, given.count);
    keys.others[0].type = known_type<Offset>();
    keys.map = "x < 0 ? 1 : x - (long long)y";
    gsum_problem values = member_problem<T, T, Pair>(GSUM_MIN, given.count);
    values.others[0].type = GSUM_I64;
    values.parameter_types[0] = known_type<T>();
    values.map = "y < 0 ? p0 : x";
    gsum_extras found{}, from_begins{}, limited{};
    found.second_result = places + given.count;
    from_begins.others[0] = given.begins;
    limited.others[0] = places;
    limited.parameters[0] = &limit;
    gsum_status status = fold_ranges(op, input, places, given, found, stream);
    if (status == GSUM_OK)
        status = gsum_reduce(&keys, places, &pairs->key, &from_begins, named(stream));
    if (status == GSUM_OK)
        status = gsum_reduce(&values, found.second_result, &pairs->value, &limited, named(stream));
    return to_cuda(status);
}

} // namespace detail

struct DeviceSegmentedReduce {
    template <class T, class Result, class Offset>
    static cudaError_t Sum(void *storage, size_t &bytes, const T *input, Result *results,
                           int64_t count, const Offset *begins, const Offset *ends,
                           cudaStream_t stream = nullptr)
    {
        return storage ? detail::to_cuda(detail::fold_ranges<T, Result, Offset>(
                             GSUM_SUM, input, results, {count, begins, ends}, {}, stream))
                       : detail::ask(bytes);
    }

    template <class T, class Result, class Offset>
    static cudaError_t Min(void *storage, size_t &bytes, const T *input, Result *results,
                           int64_t count, const Offset *begins, const Offset *ends,
                           cudaStream_t stream = nullptr)
    {
        return storage ? detail::range_extremes<T, Result, Offset>(GSUM_MIN, input, results,
                                                                   {count, begins, ends}, stream)
                       : detail::ask(bytes);
    }

    template <class T, class Result, class Offset>
    static cudaError_t Max(void *storage, size_t &bytes, const T *input, Result *results,
                           int64_t count, const Offset *begins, const Offset *ends,
                           cudaStream_t stream = nullptr)
    {
        return storage ? detail::range_extremes<T, Result, Offset>(GSUM_MAX, input, results,
                                                                   {count, begins, ends}, stream)
                       : detail::ask(bytes);
    }

    template <class T, class Pair, class Offset>
    static cudaError_t ArgMin(void *storage, size_t &bytes, const T *input, Pair *pairs,
                              int64_t count, const Offset *begins, const Offset *ends,
                              cudaStream_t stream = nullptr)
    {
        return detail::locate_in_ranges<T, Pair, Offset>(GSUM_ARGMIN, storage, bytes, input, pairs,
                                                         {count, begins, ends}, stream);
    }

    template <class T, class Pair, class Offset>
    static cudaError_t ArgMax(void *storage, size_t &bytes, const T *input, Pair *pairs,
                              int64_t count, const Offset *begins, const Offset *ends,
                              cudaStream_t stream = nullptr)
    {
        return detail::locate_in_ranges<T, Pair, Offset>(GSUM_ARGMAX, storage, bytes, input, pairs,
                                                         {count, begins, ends}, stream);
    }
};

} // namespace gsum

#endif
