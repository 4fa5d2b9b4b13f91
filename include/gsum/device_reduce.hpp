/* The signatures of CUB's DeviceReduce, on plain pointers. Include gsum.hpp, which includes this.
 * Nothing here throws: after a failure, gsum_last_error() says why. */
#ifndef GSUM_DEVICE_REDUCE_HPP
#define GSUM_DEVICE_REDUCE_HPP

#include <cstring>
#include <functional>
#if __has_include(<cuda/std/functional>) /* which only nvcc finds by itself */
#include <cuda/std/functional>
#endif

namespace gsum
{
namespace detail
{

inline cudaError_t to_cuda(gsum_status status)
{
    return status == GSUM_OK                ? cudaSuccess
           : status == GSUM_ERROR_INVALID   ? cudaErrorInvalidValue
           : status == GSUM_ERROR_NO_MEMORY ? cudaErrorMemoryAllocation
           : status == GSUM_ERROR_NO_DEVICE ? cudaErrorNoDevice
                                            : cudaErrorUnknown;
}

/* For CUB, the null stream follows the compiler's flag. For gsum.h it does not. */
inline gsum_stream named(cudaStream_t stream)
{
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    return stream ? stream : cudaStreamPerThread;
#else
    return stream;
#endif
}

/* What CUB gives for no elements: the type's greatest finite value for a minimum, or its least. */
template <class T>
T finite_limit(bool is_greatest)
{
    constexpr gsum_type type = type_of<T>;
    constexpr uint16_t greatest = type == GSUM_F16    ? 0x7bff
                                  : type == GSUM_BF16 ? 0x7f7f
                                  : type == GSUM_E4M3 ? 0x7e
                                  : type == GSUM_E5M2 ? 0x7b
                                                      : 0;
    if constexpr (greatest != 0) {
        const uint16_t bits = greatest | !is_greatest << (8 * sizeof(T) - 1);
        T value;
        std::memcpy(static_cast<void *>(&value), &bits, sizeof value);
        return value;
    } else {
        static_assert(std::is_arithmetic_v<T>, "these elements have no limit: use gsum::plan");
        return is_greatest ? (std::numeric_limits<T>::max)() : std::numeric_limits<T>::lowest();
    }
}

/* Queues a store, as the sum of an initial value and no elements. */
template <class T>
gsum_status store(T *place, T value, cudaStream_t stream)
{
    const gsum_problem problem = vector_problem<T, T>(GSUM_SUM, 0);
    gsum_extras extras{};
    extras.initial = &value;
    return gsum_reduce(&problem, nullptr, place, &extras, named(stream));
}

template <class T, class Result>
gsum_status fold(gsum_op op, const T *input, Result *result, int64_t count, cudaStream_t stream)
{
    const gsum_problem problem = vector_problem<T, Result>(op, count);
    return gsum_reduce(&problem, input, result, nullptr, named(stream));
}

template <class T, class Result>
gsum_status extreme(gsum_op op, const T *input, Result *result, int64_t count, cudaStream_t stream)
{
    return count != 0 ? fold(op, input, result, count, stream)
                      : store(result, static_cast<Result>(finite_limit<T>(op == GSUM_MIN)), stream);
}

template <class T, class Index>
gsum_status locate(gsum_op op, const T *input, T *value, Index *index, int64_t count,
                   cudaStream_t stream)
{
    if (count == 0) {
        const gsum_status status = store(value, finite_limit<T>(op == GSUM_ARGMIN), stream);
        return status == GSUM_OK ? store(index, Index{1}, stream) : status;
    }
    const gsum_problem problem = vector_problem<T, Index>(op, count);
    gsum_extras extras{};
    extras.second_result = value;
    return gsum_reduce(&problem, input, index, &extras, named(stream));
}

/* `count_and_offsets` has room for the number of runs, and then for their offsets. */
template <class Key, class T, class Result, class Count>
gsum_status sum_runs(int64_t *count_and_offsets, const Key *keys, Key *unique, const T *values,
                     Result *sums, Count *runs, int64_t count, cudaStream_t stream)
{
    if (count == 0)
        return store(runs, Count{0}, stream);
    gsum_segments segments{};
    segments.count = count;
    segments.offset_type = GSUM_I64;
    gsum_problem find = vector_problem<Key, Key>(GSUM_RUNS, count);
    gsum_problem add = vector_problem<T, Result>(GSUM_SUM, count);
    find.segments = add.segments = &segments;
    gsum_extras found{}, given{};
    found.segment_count = given.segment_count = count_and_offsets;
    given.offsets = found.second_result = count_and_offsets + 1;
    gsum_status status = gsum_reduce(&find, keys, unique, &found, named(stream));
    if (status == GSUM_OK)
        status = gsum_reduce(&add, values, sums, &given, named(stream));
    return status == GSUM_OK ? fold(GSUM_SUM, count_and_offsets, runs, 1, stream) : status;
}

template <class Op>
inline constexpr bool adds = false;
template <class T>
inline constexpr bool adds<std::plus<T>> = true;
#if __has_include(<cuda/std/functional>)
template <class T>
inline constexpr bool adds<::cuda::std::plus<T>> = true;
#endif

/* A call with no storage only asks how much it needs. One byte keeps that from being null. */
inline cudaError_t ask(size_t &bytes, size_t needed = 1)
{
    bytes = needed;
    return cudaSuccess;
}

} // namespace detail

struct DeviceReduce {
    template <class T, class Result>
    static cudaError_t Sum(void *storage, size_t &bytes, const T *input, Result *result,
                           int64_t count, cudaStream_t stream = nullptr)
    {
        return storage ? detail::to_cuda(detail::fold(GSUM_SUM, input, result, count, stream))
                       : detail::ask(bytes);
    }

    template <class T, class Result>
    static cudaError_t Min(void *storage, size_t &bytes, const T *input, Result *result,
                           int64_t count, cudaStream_t stream = nullptr)
    {
        return storage ? detail::to_cuda(detail::extreme(GSUM_MIN, input, result, count, stream))
                       : detail::ask(bytes);
    }

    template <class T, class Result>
    static cudaError_t Max(void *storage, size_t &bytes, const T *input, Result *result,
                           int64_t count, cudaStream_t stream = nullptr)
    {
        return storage ? detail::to_cuda(detail::extreme(GSUM_MAX, input, result, count, stream))
                       : detail::ask(bytes);
    }

    template <class T, class Index>
    static cudaError_t ArgMin(void *storage, size_t &bytes, const T *input, T *value, Index *index,
                              int64_t count, cudaStream_t stream = nullptr)
    {
        return storage ? detail::to_cuda(
                             detail::locate(GSUM_ARGMIN, input, value, index, count, stream))
                       : detail::ask(bytes);
    }

    template <class T, class Index>
    static cudaError_t ArgMax(void *storage, size_t &bytes, const T *input, T *value, Index *index,
                              int64_t count, cudaStream_t stream = nullptr)
    {
        return storage ? detail::to_cuda(
                             detail::locate(GSUM_ARGMAX, input, value, index, count, stream))
                       : detail::ask(bytes);
    }

    /* These two write a pair with a `key` and a `value`, such as a cub::KeyValuePair. */
    template <class T, class Pair, class = decltype(Pair::key)>
    static cudaError_t ArgMin(void *storage, size_t &bytes, const T *input, Pair *pair,
                              int64_t count, cudaStream_t stream = nullptr)
    {
        return storage ? ArgMin(storage, bytes, input, &pair->value, &pair->key, count, stream)
                       : detail::ask(bytes);
    }

    template <class T, class Pair, class = decltype(Pair::key)>
    static cudaError_t ArgMax(void *storage, size_t &bytes, const T *input, Pair *pair,
                              int64_t count, cudaStream_t stream = nullptr)
    {
        return storage ? ArgMax(storage, bytes, input, &pair->value, &pair->key, count, stream)
                       : detail::ask(bytes);
    }

    /* `unique` and `sums` must have room for `count` runs. */
    template <class Key, class T, class Result, class Count, class Op>
    static cudaError_t ReduceByKey(void *storage, size_t &bytes, const Key *keys, Key *unique,
                                   const T *values, Result *sums, Count *runs, Op, int64_t count,
                                   cudaStream_t stream = nullptr)
    {
        static_assert(detail::adds<Op>, "this takes only plus: for other operators, see GSUM_RUNS");
        count = count < 0 || count > INT64_MAX / 16 ? -1 : count; /* which the library refuses */
        const size_t used = static_cast<size_t>(count + 2) * sizeof(int64_t);
        const size_t needed = used + alignof(int64_t) - 1; /* since storage may begin anywhere */
        if (!storage)
            return detail::ask(bytes, needed);
        size_t room = bytes;
        if (!std::align(alignof(int64_t), used, storage, room))
            return cudaErrorInvalidValue;
        return detail::to_cuda(detail::sum_runs(static_cast<int64_t *>(storage), keys, unique,
                                                values, sums, runs, count, stream));
    }
};

} // namespace gsum

#endif
