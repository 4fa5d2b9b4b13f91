// Reads a problem's text, and works out which elements belong to each result.
#include "tools/bench/problem.cuh"

static bool is_reduced(const gsum_problem &problem, int axis)
{
    return problem.naxes == 0 ||
           std::any_of(problem.axes, problem.axes + std::max(problem.naxes, 0),
                       [&](int named) { return named == axis || named == axis - problem.ndim; });
}

static bool has_reference(const Problem &problem)
{
    gsum_type type = problem.parsed.type;
    bool narrow_float = type == GSUM_F16 || type == GSUM_F32;
    switch (problem.parsed.op) {
    case GSUM_SUM:
        return true;
    case GSUM_MAX:
    case GSUM_ARGMAX: // the reference packs a value and its index into 64 bits
        return narrow_float && problem.reduced.count == 1;
    case GSUM_MEAN:
    case GSUM_VAR:
    case GSUM_NORM:
    case GSUM_DOT:
    case GSUM_LOGSUMEXP:
    case GSUM_CUSTOM:
        return narrow_float || type == GSUM_F64;
    default:
        return false;
    }
}

void Axes::add_outer(int64_t extent, int64_t stride)
{
    if (count > 0 && extents[count - 1] * strides[count - 1] == stride) {
        extents[count - 1] *= extent;
    } else {
        extents[count] = extent;
        strides[count++] = stride;
    }
    size *= extent;
}

Problem::Problem(const std::string &text) : parsed()
{
    CHECK(gsum_problem_parse(&parsed, text.c_str()));
    if (parsed.layout == GSUM_STRIDED || parsed.result_layout || parsed.result_type ||
        parsed.flags & ~GSUM_OVERLAP || parsed.map || parsed.ddof || parsed.others[0].layout)
        throw std::runtime_error("the benchmark takes no option but axes, order, code and overlap");

    int64_t stride = 1;
    for (int i = 0; i < parsed.ndim; i++) {
        int axis = parsed.layout == GSUM_COLUMN_MAJOR ? i : parsed.ndim - 1 - i;
        int64_t extent = parsed.shape[axis];
        if (extent < 1 || extent > (int64_t(1) << 40) / stride)
            throw std::runtime_error("the array is empty, or too large for the benchmark");
        if (extent > 1)
            (is_reduced(parsed, axis) ? reduced : kept).add_outer(extent, stride);
        stride *= extent;
    }

    if (!has_reference(*this))
        throw std::runtime_error("the benchmark cannot check this operator on this array");
    int arrays = parsed.op == GSUM_DOT ? 2 : 1;
    with_types(parsed.type, [&](auto types) {
        input_bytes = arrays * elements() * sizeof(typename decltype(types)::Input);
    });
    with_result_type(*this, [&](auto result) { result_bytes = kept.size * sizeof result; });
}
