// Reads a problem's text, and works out which elements belong to each result.
#include "tools/bench/problem.cuh"

constexpr int64_t MAX_ELEMENTS = int64_t(1) << 40, SECTOR = 32;

static bool is_reduced(const gsum_problem &problem, int axis)
{
    return problem.naxes == 0 ||
           std::any_of(problem.axes, problem.axes + std::max(problem.naxes, 0),
                       [&](int named) { return named == axis || named == axis - problem.ndim; });
}

gsum_type Problem::output_type(gsum_op op) const
{
    gsum_type type = parsed.type, real = is_integer(type) ? GSUM_F64 : part_of(type);
    switch (op) {
    case GSUM_SUM:
    case GSUM_PROD:
    case GSUM_DOT:
        return is_integer(type) ? GSUM_I64 : type; // a u64 has the same bits
    case GSUM_SUMABS:
    case GSUM_SUMSQ:
    case GSUM_ABSMAX:
        return is_integer(type) ? GSUM_I64 : real;
    case GSUM_MEAN:
        return is_integer(type) ? GSUM_F64 : type;
    case GSUM_NORM:
    case GSUM_VAR:
    case GSUM_STD:
    case GSUM_LOGSUMEXP:
        return real;
    case GSUM_ARGMIN:
    case GSUM_ARGMAX:
    case GSUM_COUNT_NONZERO:
    case GSUM_COUNT_NAN:
        return GSUM_I64;
    case GSUM_ANY:
    case GSUM_ALL:
        return GSUM_BOOL;
    default:
        return type;
    }
}

struct Axis {
    int64_t extent, stride, step;
    bool reduced;
};

// Those of more than one element, innermost first.
static std::vector<Axis> axes_of(const gsum_problem &problem)
{
    bool by_columns = problem.layout == GSUM_COLUMN_MAJOR;
    uint32_t ops = problem.stats | GSUM_STAT(problem.op);
    bool gives_index = ops & (GSUM_STAT(GSUM_ARGMIN) | GSUM_STAT(GSUM_ARGMAX));
    std::vector<Axis> axes;
    int64_t dense = 1;
    for (int i = 0; i < problem.ndim; i++) {
        int axis = by_columns ? i : problem.ndim - 1 - i;
        int64_t extent = problem.shape[axis], step = 1;
        int64_t stride = problem.layout == GSUM_STRIDED ? problem.strides[axis] : dense;
        if (extent < 1 || extent > MAX_ELEMENTS / std::max(dense, stride))
            throw std::runtime_error("the array is empty, or too large for the benchmark");
        if (stride < 1)
            throw std::runtime_error("the benchmark takes only positive strides");
        bool reduced = is_reduced(problem, axis);
        for (int other = 0; other < problem.ndim; other++)
            if (is_reduced(problem, other) == reduced &&
                (by_columns && !reduced ? other < axis : other > axis))
                step *= problem.shape[other];
        if (extent > 1)
            axes.push_back({extent, stride, reduced && !gives_index ? 0 : step, reduced});
        dense *= extent;
    }
    std::stable_sort(axes.begin(), axes.end(), [](Axis a, Axis b) { return a.stride < b.stride; });
    return axes;
}

// The memory moves whole sectors, so a shorter gap is read too.
static size_t bytes_to_read(const std::vector<Axis> &axes, int64_t element_bytes)
{
    int64_t run = element_bytes, runs = 1;
    for (const Axis &axis : axes) {
        if (runs == 1 && axis.stride * element_bytes - run < SECTOR)
            run += (axis.extent - 1) * axis.stride * element_bytes;
        else
            runs *= axis.extent;
    }
    return runs == 1 ? run : runs * round_up(run, SECTOR);
}

void Axes::add_outer(int64_t extent, int64_t stride, int64_t step)
{
    int last = count - 1;
    if (count > 0 && extents[last] * strides[last] == stride &&
        extents[last] * steps[last] == step) {
        extents[last] *= extent;
    } else {
        extents[count] = extent;
        steps[count] = step;
        strides[count++] = stride;
    }
    size *= extent;
}

static std::vector<gsum_op> outputs_of(const gsum_problem &problem)
{
    std::vector<gsum_op> set;
    for (uint32_t left = problem.stats; left; left &= left - 1)
        set.push_back(gsum_op(__builtin_ctz(left)));
    return problem.op == GSUM_MINMAX    ? std::vector{GSUM_MIN, GSUM_MAX}
           : problem.op == GSUM_MEANVAR ? std::vector{GSUM_MEAN, GSUM_VAR}
           : set.empty()                ? std::vector{problem.op}
                                        : set;
}

Problem::Problem(std::string text) : parsed(), segments(take_segments(text))
{
    CHECK(gsum_problem_parse(&parsed, text.c_str()));
    if (parsed.segments || parsed.op == GSUM_RUNS || parsed.op == GSUM_GROUP)
        throw std::runtime_error("the benchmark draws its own segments: give lengths=, gathered=, "
                                 "runs=, keys= or grouped=");
    if (parsed.op == GSUM_COUNT || (parsed.stats & GSUM_STAT(GSUM_COUNT)))
        throw std::runtime_error("the benchmark has no reference for count");
    if (parsed.where.layout || (parsed.where.type && (segments || parsed.op == GSUM_DOT)))
        throw std::runtime_error(
            "the benchmark's mask lies as its one input does, with no segments");
    uint32_t flags = GSUM_OVERLAP | GSUM_SKIPNAN | GSUM_EXACT;
    if (parsed.result_layout || parsed.result_type || parsed.map || parsed.ddof ||
        parsed.flags & ~flags || parsed.others[0].layout ||
        (parsed.others[0].type && parsed.others[0].type != parsed.type) || parsed.type > GSUM_C128)
        throw std::runtime_error("the benchmark takes built-in types, and no option but axes, "
                                 "order, strides, code, of, where, exact, skipnan and overlap");

    std::vector<Axis> axes = axes_of(parsed);
    int64_t span = 1;
    for (const Axis &axis : axes) {
        (axis.reduced ? reduced : kept).add_outer(axis.extent, axis.stride, axis.step);
        span += (axis.extent - 1) * axis.stride;
    }

    outputs = outputs_of(parsed);
    result_type = output_type(outputs[0]);

    size_t arrays = parsed.op == GSUM_DOT ? 2 : 1, array = span * bytes_of(parsed.type), output = 0;
    written_bytes = 0;
    for (gsum_op op : outputs) {
        size_t bytes = kept.size * bytes_of(output_type(op));
        output = std::max(output, bytes);
        written_bytes += bytes;
    }
    array_bytes = round_up(array, ARRAY_ALIGNMENT);
    output_bytes = round_up(output, ARRAY_ALIGNMENT);
    input_bytes = (arrays - 1) * array_bytes + array;
    result_bytes = (outputs.size() - 1) * output_bytes + output;
    read_bytes = arrays * bytes_to_read(axes, bytes_of(parsed.type));
    if (parsed.where.type) {
        input_bytes = array_bytes + round_up(span, bytes_of(parsed.type));
        read_bytes += bytes_to_read(axes, 1);
    }
    results = kept.size;
    if (segments)
        lay_out_segments(*this);
}

bool Problem::suits_peers_in_cpp() const
{
    gsum_type type = parsed.type;
    bool is_float = type == GSUM_F16 || type == GSUM_F32 || type == GSUM_F64;
    bool is_byte = type == GSUM_I8 || type == GSUM_U8;
    return parsed.layout != GSUM_STRIDED && !parsed.where.type &&
           (parsed.op == GSUM_SUM ? is_float || is_byte : parsed.op == GSUM_MEAN && is_float);
}
