// Checks gsum.hpp. It makes no call of CUDA's runtime, so it also runs on the emulator.
#include "examples/example.h"

#include <cub/util_type.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <gsum.hpp>
#include <vector>

#define EXPECT(...) require(__VA_ARGS__, #__VA_ARGS__)

static_assert(gsum::type_of<long long> == GSUM_I64 && gsum::type_of<unsigned char> == GSUM_U8);
static_assert(gsum::type_of<bool> == GSUM_BOOL && gsum::type_of<__nv_bfloat16> == GSUM_BF16);
static_assert(gsum::type_of<__nv_fp8_e5m2> == GSUM_E5M2 && !gsum::type_of<long double>);
static_assert(std::is_same_v<gsum::result_t<GSUM_NORM, std::complex<float>>, float>);

static_assert(std::is_same_v<gsum::result_t<GSUM_SUM, const float &>, float>);

template <class T>
static T *upload(const std::vector<T> &values)
{
    return static_cast<T *>(device_array(values.data(), values.size() * sizeof(T)));
}

template <class T>
static T fetch(const T *place)
{
    T value;
    check_gsum(gsum_synchronize(nullptr));
    check_cuda(cuMemcpyDtoH(&value, reinterpret_cast<CUdeviceptr>(place), sizeof value));
    return value;
}

template <class Call>
static bool throws(const char *words, Call call)
{
    try {
        call();
    } catch (const gsum::error &failure) {
        return failure.status == GSUM_ERROR_INVALID && strstr(failure.what(), words);
    }
    return false;
}

static void calls_take_their_types_from_their_pointers()
{
    const int16_t *x = upload<int16_t>({3, -9, 4});
    int64_t *total = upload<int64_t>({0});
    gsum::sum(x, 3, total);
    EXPECT(fetch(total) == -2);
    EXPECT(gsum::argmax.to_host(x, 3) == 2 && gsum::min.to_host(x, 3) == -9);
    EXPECT(gsum::reduction<GSUM_ABSMAX>{}.to_host(x, 3) == 9);
    EXPECT(gsum::norm.to_host(upload<std::complex<float>>({{3, 4}}), 1) == 5);
    EXPECT(float(gsum::mean.to_host(upload<__half>({1.0F, 2.0F}), 2)) == 1.5F);
    EXPECT(throws("empty", [&] { gsum::max.to_host(x, 0); }));
}

static void plans_check_their_types_and_move()
{
    const float *x = upload<float>({1, 2, 3, 4});
    gsum::plan<float, double> first("sum f32 2x2 axes=0");
    const gsum::plan<float, double> moved = std::move(first);
    double sums[2], start = 10;
    gsum_extras extras{};
    extras.initial = &start;
    moved.run_to_host(x, sums, nullptr, extras);
    EXPECT(sums[0] == 14 && sums[1] == 16 && moved.info().results == 2);
    EXPECT(throws("plan is null", [&] { first.run_to_host(x, sums); }));
    EXPECT(throws("problem's type", [] { gsum::plan<int, float>("sum f32 4"); }));
    EXPECT(throws("result_type", [] { gsum::plan<float, float>("sum f32 4 result=f64"); }));
    EXPECT(throws("as void", [] { gsum::plan<float, float>("sum f32 4 partial"); }));
    EXPECT(throws("as void", [] { gsum::plan<float, float>("sum f32 4 merge"); }));

    float least = 0, greatest = 0;
    void *results[32];
    results[GSUM_MIN] = &least, results[GSUM_MAX] = &greatest;
    gsum::plan<float, void>("stats f32 4 of=min,max").run_to_host(x, results);
    EXPECT(least == 1 && greatest == 4);
}

// Asks for the storage and then runs, as CUB's callers do. The storage is not aligned.
#define TWICE(function, ...)                                                                       \
    do {                                                                                           \
        size_t bytes = 0;                                                                          \
        EXPECT(!gsum::function(nullptr, bytes, __VA_ARGS__));                                      \
        char *storage = static_cast<char *>(device_array(nullptr, bytes + 1)) + 1;                 \
        require(!gsum::function(storage, bytes, __VA_ARGS__), gsum_last_error());                  \
    } while (false)

static void cubs_signatures_give_cubs_answers()
{
    int *x = upload<int>({8, 6, 9, 6, 9}), *out = upload<int>({0});
    int64_t *index = upload<int64_t>({0});
    auto *pair = upload<cub::KeyValuePair<int, int>>({{0, 0}});
    TWICE(DeviceReduce::Sum, x, out, 5);
    EXPECT(fetch(out) == 38);
    TWICE(DeviceReduce::Min, x, out, 5, cudaStream_t{});
    EXPECT(fetch(out) == 6);
    TWICE(DeviceReduce::Max, x, out, 0);
    EXPECT(fetch(out) == INT_MIN);
    TWICE(DeviceReduce::ArgMax, x, out, index, 5);
    EXPECT(fetch(out) == 9 && fetch(index) == 2);
    TWICE(DeviceReduce::ArgMin, x, pair, 5);
    EXPECT(fetch(pair).key == 1 && fetch(pair).value == 6);
    TWICE(DeviceReduce::ArgMin, x, pair, 0, cudaStream_t{});
    EXPECT(fetch(pair).key == 1 && fetch(pair).value == INT_MAX);
    __half *halves = upload<__half>({0.0F, 0.0F});
    TWICE(DeviceReduce::Max, halves, halves + 1, 0);
    EXPECT(float(fetch(halves + 1)) == -65504);
    float *least = upload<float>({0});
    TWICE(DeviceReduce::Max, upload(std::vector<__nv_fp8_e4m3>(1)), least, 0);
    EXPECT(fetch(least) == -448);
    size_t bytes = 1;
    EXPECT(gsum::DeviceReduce::Sum(x, bytes, x, out, -1) == cudaErrorInvalidValue);
}

static void runs_of_keys_are_summed()
{
    int *keys = upload<int>({7, 7, 2, 7, 7}), *unique = upload<int>({0, 0, 0, 0, 0});
    float *values = upload<float>({1, 2, 3, 4, 5}), *sums = upload<float>({0, 0, 0, -1, 0});
    int *runs = upload<int>({-1});
    TWICE(DeviceReduce::ReduceByKey, keys, unique, values, sums, runs, cuda::std::plus<>{}, 5);
    EXPECT(fetch(runs) == 3 && fetch(unique + 1) == 2 && fetch(unique + 2) == 7);
    EXPECT(fetch(sums) == 3 && fetch(sums + 2) == 9 && fetch(sums + 3) == -1);
    TWICE(DeviceReduce::ReduceByKey, keys, unique, values, sums, runs, std::plus<float>{}, 0);
    EXPECT(fetch(runs) == 0);
    size_t too_few = 40;
    EXPECT(gsum::DeviceReduce::ReduceByKey(keys, too_few, keys, unique, values, sums, runs,
                                           std::plus<>{}, 5) == cudaErrorInvalidValue);
}

static void segments_give_cubs_answers()
{
    float *x = upload<float>({8, 6, 9, 5, 9, 5}), *out = upload<float>({0, 0, 0});
    int *offsets = upload<int>({0, 2, 2, 6});
    const int64_t *begins = upload<int64_t>({3, 0}), *ends = upload<int64_t>({5, 4});
    auto *pairs = upload(std::vector<cub::KeyValuePair<int, float>>(3));
    const float most = std::numeric_limits<float>::max();
    TWICE(DeviceSegmentedReduce::Sum, x, out, 3, offsets, offsets + 1);
    EXPECT(fetch(out) == 14 && fetch(out + 1) == 0 && fetch(out + 2) == 28);
    TWICE(DeviceSegmentedReduce::Min, x, out, 3, offsets, offsets + 1, cudaStream_t{});
    EXPECT(fetch(out) == 6 && fetch(out + 1) == most && fetch(out + 2) == 5);
    TWICE(DeviceSegmentedReduce::Max, x, out, 2, begins, ends);
    EXPECT(fetch(out) == 9 && fetch(out + 1) == 9 && fetch(out + 2) == 5);
    TWICE(DeviceSegmentedReduce::ArgMin, x, pairs, 3, offsets, offsets + 1);
    EXPECT(fetch(pairs).key == 1 && fetch(pairs + 2).key == 1 && fetch(pairs + 2).value == 5);
    EXPECT(fetch(pairs + 1).key == 1 && fetch(pairs + 1).value == most);
    TWICE(DeviceSegmentedReduce::ArgMax, x, pairs, 2, begins, ends);
    EXPECT(fetch(pairs).key == 1 && fetch(pairs + 1).key == 2 && fetch(pairs + 1).value == 9);
    TWICE(DeviceSegmentedReduce::ArgMax, upload<float>({-INFINITY, -INFINITY}), pairs, 1, offsets,
          offsets + 1);
    EXPECT(fetch(pairs).key == 0 && fetch(pairs).value == -INFINITY);
    auto *small = upload(std::vector<cub::KeyValuePair<int, __half>>(2));
    TWICE(DeviceSegmentedReduce::ArgMin, upload<__half>({2.0F, -1.0F}), small, 2, offsets,
          offsets + 1);
    EXPECT(float(fetch(small).value) == -1 && float(fetch(small + 1).value) == 65504);
    const float *nothing = nullptr;
    int *zeros = upload<int>({0, 0});
    TWICE(DeviceSegmentedReduce::Max, nothing, out, 1, zeros, zeros + 1);
    EXPECT(fetch(out) == -most);
    TWICE(DeviceSegmentedReduce::Sum, x, out, 0, offsets, offsets + 1);
    EXPECT(fetch(out) == -most);
}

int main()
{
    use_first_gpu();
    calls_take_their_types_from_their_pointers();
    plans_check_their_types_and_move();
    cubs_signatures_give_cubs_answers();
    runs_of_keys_are_summed();
    segments_give_cubs_answers();
}
