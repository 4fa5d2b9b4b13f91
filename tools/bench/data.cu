// Makes random inputs.
#include "tools/bench/data.cuh"

#include <cmath>
#include <limits>
#include <type_traits>

namespace
{

__device__ uint64_t random_bits(uint64_t index)
{
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    return (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
}

// Floats are uniform in +-1/16, so that the sum of 4 GiB of f16 is finite. Integers have at most 53
// bits, so that an f64 holds them.
template <class T>
__device__ T uniform(uint64_t bits)
{
    constexpr int SPARE = sizeof(T) == 8 ? 11 : 64 - 8 * sizeof(T);
    if constexpr (std::is_unsigned_v<T>)
        return T(bits >> SPARE);
    else if constexpr (std::is_integral_v<T>)
        return T(int64_t(bits) >> SPARE);
    else if constexpr (std::is_same_v<T, double>)
        return double(int64_t(bits)) * 0x1p-67;
    else
        return T(float(int32_t(bits >> 32)) * 0x1p-35f);
}

__global__ void fill_kernel(void *array, gsum_type type, int64_t parts)
{
    with_part(type, [&](auto part) {
        using T = decltype(part);
        FOR_EACH_IN_GRID(i, parts)
        {
            static_cast<T *>(array)[i] = uniform<T>(random_bits(i));
        }
    });
}

// `rare` is the chance, out of 2^64, of an element that decides a logical operator.
__global__ void telling_kernel(void *array, gsum_type type, int64_t parts, gsum_op op,
                               uint64_t rare)
{
    bool wants_all = op == GSUM_ALL || op == GSUM_AND || op == GSUM_PROD;
    bool is_logical = wants_all || op == GSUM_ANY || op == GSUM_OR;
    with_part(type, [&](auto part) {
        using T = decltype(part);
        FOR_EACH_IN_GRID(i, parts)
        {
            int64_t element = part_of(type) == type ? i : i / 2;
            uint64_t bits = random_bits(element);
            int value = (bits <= rare) == wants_all ? 0 : -1;
            if (type == GSUM_BOOL)
                value = (is_logical ? value : bits) & 1;
            else if (op == GSUM_PROD && is_integer(type))
                value = bits >> 32 | 1;
            else if (op == GSUM_PROD) // 1 or -1, or if it is complex, perhaps i or -i
                value = part_of(type) != type && (bits >> 1 ^ i) & 1 ? 0 : bits & 1 ? 1 : -1;
            static_cast<T *>(array)[i] = type == GSUM_U64 ? T(unsigned(value)) : T(value);
        }
    });
}

__global__ void telescoping_kernel(void *array, gsum_type type, int64_t count, int64_t width)
{
    with_part(type, [&](auto part) {
        using T = decltype(part);
        FOR_EACH_IN_GRID(i, count)
        {
            int step = int(random_bits(i + width) >> 57) - int(random_bits(i) >> 57);
            static_cast<T *>(array)[i] = T(step);
        }
    });
}

// `share` of the values are not 0.
__global__ void signs_kernel(__nv_bfloat16 *array, int64_t count, double share)
{
    FOR_EACH_IN_GRID(i, count)
    {
        double u = double(int64_t(random_bits(i))) * 0x1p-63;
        array[i] = __nv_bfloat16(fabs(u) > share ? 0.0f : u < 0 ? -1.0f : 1.0f);
    }
}

__global__ void mask_kernel(char *first, size_t stride, int64_t count)
{
    FOR_EACH_IN_GRID(i, count)
    {
        first[blockIdx.y * stride + i] = char(random_bits(~i) >> 63);
    }
}

// The greatest exponents are left out, so that a sum is finite in any order.
__global__ void all_exponents_kernel(float *array, int64_t count)
{
    constexpr int LOWEST = -126, HIGHEST = 110;
    FOR_EACH_IN_GRID(i, count)
    {
        int power = LOWEST + int(random_bits(2 * i) % (HIGHEST - LOWEST + 1));
        array[i] = ldexpf(float(int64_t(random_bits(2 * i + 1))) * 0x1p-62f, power);
    }
}

// The Box-Muller transform, with the same scale.
template <class T>
__global__ void normal_kernel(T *array, int64_t count)
{
    FOR_EACH_IN_GRID(i, count)
    {
        double radius = sqrt(-2 * log((double(random_bits(2 * i) >> 11) + 1) * 0x1p-53));
        array[i] = T(radius * cospi(double(random_bits(2 * i + 1)) * 0x1p-63) / 16);
    }
}

// Element i of a result's second half is the negative of element i of its first.
template <class T>
__global__ void worst_kernel(T *array, Axes kept, Axes reduced)
{
    constexpr int LOWEST = std::numeric_limits<T>::min_exponent - 8;
    constexpr int POWERS = std::numeric_limits<T>::max_exponent - 1 - LOWEST;
    int64_t half = reduced.size / 2;
    bool along_rows = reduced.strides[0] == 1;
    FOR_EACH_IN_GRID(thread, kept.size * half)
    {
        int64_t result = along_rows ? thread / half : thread % kept.size;
        int64_t i = along_rows ? thread % half : thread / kept.size;
        int power = i == 0 ? LOWEST + 16 : LOWEST + int(random_bits(2 * thread) % POWERS);
        T value = T(ldexp(double(int64_t(random_bits(2 * thread + 1))) * 0x1p-62, power));
        T *first = array + kept.offset(result);
        first[reduced.offset(i)] = value;
        first[reduced.offset(half + i)] = i == 0 ? 0 : -value;
    }
}

} // namespace

void fill_random(void *array, gsum_type type, size_t bytes, cudaStream_t stream, Data data)
{
    int64_t parts = bytes / bytes_of(part_of(type));
    unsigned blocks = blocks_for(parts);
    if (data == Data::ALL_EXPONENTS)
        launch(all_exponents_kernel, blocks, stream, static_cast<float *>(array), parts);
    else if (data != Data::NORMAL)
        launch(fill_kernel, blocks, stream, array, type, parts);
    else if (type == GSUM_F32)
        launch(normal_kernel<float>, blocks, stream, static_cast<float *>(array), parts);
    else
        launch(normal_kernel<double>, blocks, stream, static_cast<double *>(array), parts);
}

Data usual_data(const Problem &problem)
{
    if (problem.segments.has_all_exponents)
        return Data::ALL_EXPONENTS;
    if (problem.segments.has_keys())
        return problem.parsed.type == GSUM_BF16 ? Data::SIGNS : Data::NORMAL;
    if (problem.segments)
        return problem.parsed.flags & GSUM_EXACT ? Data::NORMAL : Data::TELESCOPING;
    gsum_op op = problem.parsed.op;
    bool saturates =
        op == GSUM_PROD || op == GSUM_ANY || op == GSUM_ALL || op == GSUM_AND || op == GSUM_OR;
    return saturates || problem.parsed.type == GSUM_BOOL ? Data::TELLING : Data::UNIFORM;
}

void fill_telling(void *array, const Problem &problem, size_t bytes, cudaStream_t stream)
{
    int64_t parts = bytes / bytes_of(part_of(problem.parsed.type));
    launch(telling_kernel, blocks_for(parts), stream, array, problem.parsed.type, parts,
           problem.parsed.op, UINT64_MAX / (problem.reduced.size + 1));
}

void fill_telescoping(void *array, const Problem &problem, size_t bytes, cudaStream_t stream)
{
    int64_t count = bytes / bytes_of(problem.parsed.type);
    launch(telescoping_kernel, blocks_for(count), stream, array, problem.parsed.type, count,
           problem.segments.width);
}

void fill_signs(void *array, const Problem &problem, size_t bytes, cudaStream_t stream)
{
    constexpr double SIGNS_IN_GROUP = 1024; // so that 256 is 8 standard deviations of their sum
    int64_t count = bytes / sizeof(__nv_bfloat16);
    launch(signs_kernel, blocks_for(count), stream, static_cast<__nv_bfloat16 *>(array), count,
           SIGNS_IN_GROUP / problem.segments.longest);
}

void fill_masks(char *input, const Problem &problem, size_t stride, int slices, cudaStream_t stream)
{
    int64_t count = problem.input_bytes - problem.array_bytes;
    launch(mask_kernel, dim3(blocks_for(count), slices), stream, input + problem.array_bytes,
           stride, count);
}

void fill_worst(void *array, const Problem &problem, cudaStream_t stream)
{
    unsigned blocks = blocks_for(problem.elements() / 2);
    if (problem.parsed.type == GSUM_F32)
        launch(worst_kernel<float>, blocks, stream, static_cast<float *>(array), problem.kept,
               problem.reduced);
    else
        launch(worst_kernel<double>, blocks, stream, static_cast<double *>(array), problem.kept,
               problem.reduced);
}
