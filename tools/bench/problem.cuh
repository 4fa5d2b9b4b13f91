// The problems that the benchmark can check, and where their elements and results lie.
#pragma once

#include "tools/bench/elements.cuh"
#include "tools/bench/segments.cuh"

#include <vector>

// The kept or the reduced axes, innermost first, with neighbours merged.
struct Axes {
    int count = 0;
    int64_t size = 1;
    int64_t extents[GSUM_MAX_DIMS] = {}, strides[GSUM_MAX_DIMS] = {};
    int64_t steps[GSUM_MAX_DIMS] = {}; // between results, or between an arg reduction's indices

    void add_outer(int64_t extent, int64_t stride, int64_t step = 0);

    __host__ __device__ int64_t offset(int64_t index) const
    {
        return along(strides, index);
    }

    __host__ __device__ int64_t place(int64_t index) const
    {
        return along(steps, index);
    }

  private:
    __host__ __device__ int64_t along(const int64_t *distances, int64_t index) const
    {
        int64_t total = 0;
        int axis = 0;
        for (; axis + 1 < count; axis++) {
            total += index % extents[axis] * distances[axis];
            index /= extents[axis];
        }
        return total + index * distances[axis];
    }
};

struct Problem {
    explicit Problem(std::string text);

    int64_t elements() const
    {
        return kept.size * reduced.size;
    }

    bool suits_peers_in_cpp() const;

    gsum_type output_type(gsum_op op) const;

    // What each sum is multiplied by.
    double scale() const
    {
        return parsed.op == GSUM_MEAN ? 1.0 / reduced.size : 1.0;
    }

    gsum_problem parsed; // this and the axes leave out any segments
    Segments segments;
    Axes kept, reduced;
    int64_t results;
    std::vector<gsum_op> outputs; // the operator of the result, and of any later ones
    gsum_type result_type;        // of the first

    // A second array or a mask follows the first array, and each result the last, at this distance.
    size_t array_bytes, output_bytes;
    size_t input_bytes, result_bytes; // with gaps, and with any second one
    size_t read_bytes, written_bytes; // what the memory must move
};

// An input type, with what a peer adds it up in, and its sum's type.
template <class InputType, class AccumulatorType, class ResultType>
struct Types {
    using Input = InputType;
    using Accumulator = AccumulatorType;
    using Result = ResultType;
};

template <class Visitor>
auto with_types(gsum_type type, Visitor visit)
{
    switch (type) {
    case GSUM_I8:
        return visit(Types<int8_t, int64_t, int64_t>());
    case GSUM_U8:
        return visit(Types<uint8_t, int64_t, int64_t>());
    case GSUM_F16:
        return visit(Types<__half, float, __half>());
    case GSUM_F32:
        return visit(Types<float, float, float>());
    case GSUM_F64:
        return visit(Types<double, double, double>());
    default:
        throw std::runtime_error("the peers' types are i8, u8, f16, f32 and f64");
    }
}
