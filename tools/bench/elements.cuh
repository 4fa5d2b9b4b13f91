// The built-in types, chosen at run time, so that one kernel serves them all.
#pragma once

#include "tools/bench/cuda.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

__host__ __device__ inline bool is_integer(gsum_type type)
{
    return type <= GSUM_U64; // bool too
}

// The type of a complex number's two parts. Any other type is its own.
__host__ __device__ inline gsum_type part_of(gsum_type type)
{
    return type == GSUM_C64 ? GSUM_F32 : type == GSUM_C128 ? GSUM_F64 : type;
}

__host__ __device__ inline int bytes_of(gsum_type type)
{
    constexpr int BYTES[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
    return BYTES[type];
}

// Gives `visit` a value of the type's part. A bool is a byte.
template <class Visitor>
__device__ auto with_part(gsum_type type, Visitor visit)
{
    switch (part_of(type)) {
    case GSUM_I8:
        return visit(int8_t());
    case GSUM_I16:
        return visit(int16_t());
    case GSUM_I32:
        return visit(int32_t());
    case GSUM_I64:
        return visit(int64_t());
    case GSUM_U16:
        return visit(uint16_t());
    case GSUM_U32:
        return visit(uint32_t());
    case GSUM_U64:
        return visit(uint64_t());
    case GSUM_F16:
        return visit(__half());
    case GSUM_BF16:
        return visit(__nv_bfloat16());
    case GSUM_F32:
        return visit(float());
    case GSUM_F64:
        return visit(double());
    default:
        return visit(uint8_t());
    }
}

struct Complex {
    double real, imaginary;

    __device__ Complex operator+(Complex z) const
    {
        return {real + z.real, imaginary + z.imaginary};
    }

    __device__ Complex operator*(Complex z) const
    {
        return {real * z.real - imaginary * z.imaginary, real * z.imaginary + imaginary * z.real};
    }

    __device__ bool operator<(Complex z) const
    {
        return real < z.real || (real == z.real && imaginary < z.imaginary);
    }

    __device__ double square() const
    {
        return real * real + imaginary * imaginary;
    }

    __device__ double size() const
    {
        return imaginary == 0 ? fabs(real) : sqrt(square());
    }
};

__device__ inline Complex load(const void *array, gsum_type type, int64_t index)
{
    return with_part(type, [&](auto part) -> Complex {
        auto *parts = static_cast<const decltype(part) *>(array);
        if (part_of(type) == type)
            return {double(parts[index]), 0};
        return {double(parts[2 * index]), double(parts[2 * index + 1])};
    });
}
