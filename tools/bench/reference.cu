// Reduces inputs plainly, in f64 and in 64-bit integers, and compares results with that.
#include "tools/bench/reference.cuh"

#include <cmath>

namespace
{

constexpr int64_t MIN_CHAIN = 256, MAX_LANES = 1 << 18;
constexpr double LARGEST_F16 = 65504;

// Only a dot product has a `y`, and only an arg reduction an index.
__device__ Expected term_of(gsum_op op, Complex x, Complex y, uint64_t index)
{
    uint64_t integer = int64_t(x.real);
    switch (op) {
    case GSUM_MIN:
    case GSUM_MAX:
        return {x, 0, integer};
    case GSUM_ARGMIN:
    case GSUM_ARGMAX:
        return {x, 0, index};
    case GSUM_ANY:
    case GSUM_ALL:
    case GSUM_COUNT_NONZERO:
        return {x, 0, x.size() != 0};
    case GSUM_COUNT_NAN:
        return {x, 0, isnan(x.size())};
    case GSUM_ABSMAX:
    case GSUM_SUMABS:
        return {{x.size(), 0}, x.size(), uint64_t(x.size())};
    case GSUM_SUMSQ:
    case GSUM_NORM:
        return {{x.square(), 0}, x.square(), integer * integer};
    case GSUM_DOT:
        return {x * y, (x * y).size(), integer * int64_t(y.real)};
    case GSUM_VAR:
    case GSUM_STD:
        return {x, x.square(), 0};
    case GSUM_LOGSUMEXP: // the largest element, and the sum of exponentials relative to that
        return {x, 1, 0};
    default:
        return {x, x.size(), integer};
    }
}

__device__ Expected combine_terms(gsum_op op, Expected a, Expected b)
{
    switch (op) {
    case GSUM_MIN:
    case GSUM_ARGMIN:
        return a.value < b.value || (!(b.value < a.value) && a.bits < b.bits) ? a : b;
    case GSUM_MAX:
    case GSUM_ARGMAX:
    case GSUM_ABSMAX:
        return b.value < a.value || (!(a.value < b.value) && a.bits < b.bits) ? a : b;
    case GSUM_PROD:
        return {a.value * b.value, 0, a.bits * b.bits};
    case GSUM_ALL:
    case GSUM_AND:
        return {{}, 0, a.bits & b.bits};
    case GSUM_ANY:
    case GSUM_OR:
        return {{}, 0, a.bits | b.bits};
    case GSUM_XOR:
        return {{}, 0, a.bits ^ b.bits};
    case GSUM_LOGSUMEXP: {
        Expected low = a.value < b.value ? a : b, high = a.value < b.value ? b : a;
        high.magnitude += low.magnitude * exp(low.value.real - high.value.real);
        return high;
    }
    default: // a custom operator must be a sum
        return {a.value + b.value, a.magnitude + b.magnitude, a.bits + b.bits};
    }
}

__device__ Expected combine(gsum_op op, Expected a, Expected b)
{
    Expected total = a.count == 0 ? b : b.count == 0 ? a : combine_terms(op, a, b);
    total.count = a.count + b.count;
    return total;
}

// The textbook variance is accurate enough, since its error is measured against the mean square.
__device__ Expected finish(gsum_op op, Expected total)
{
    double count = total.count;
    Complex mean = {total.value.real / count, total.value.imaginary / count};
    double magnitude = total.magnitude / count, variance = fmax(magnitude - mean.square(), 0.0);
    switch (op) {
    case GSUM_MEAN:
        return {mean, magnitude, 0};
    case GSUM_VAR:
        return {{variance, 0}, magnitude, 0};
    case GSUM_STD: // a root near 0 magnifies the error
        return {{sqrt(variance), 0}, magnitude / sqrt(variance + 1e-14 * magnitude + 1e-300), 0};
    case GSUM_NORM:
        return {{sqrt(total.magnitude), 0}, sqrt(total.magnitude), 0};
    case GSUM_LOGSUMEXP:
        return {{total.value.real + log(total.magnitude), 0}, 1, 0};
    default:
        return total;
    }
}

struct Input {
    const char *first;
    size_t slice_bytes, array_bytes;
    gsum_type type;
    Axes kept, reduced;
    bool has_mask;
};

// `lanes` threads share each result. Neighbouring threads follow the innermost axis.
__global__ void reference_kernel(Input input, gsum_op op, int64_t lanes, Expected *expected)
{
    const Axes &kept = input.kept, &reduced = input.reduced;
    const char *slice = input.first + blockIdx.y * input.slice_bytes;
    bool along_rows = reduced.strides[0] < kept.strides[0];
    bool gives_index = op == GSUM_ARGMIN || op == GSUM_ARGMAX;
    FOR_EACH_IN_GRID(thread, kept.size * lanes)
    {
        int64_t result = along_rows ? thread / lanes : thread % kept.size;
        int64_t lane = along_rows ? thread % lanes : thread / kept.size;
        int64_t first = kept.offset(result);
        Expected own = {};
        for (int64_t i = lane; i < reduced.size; i += lanes) {
            int64_t at = first + reduced.offset(i);
            Complex x = load(slice, input.type, at);
            Complex y = op == GSUM_DOT ? load(slice + input.array_bytes, input.type, at) : x;
            Expected term = term_of(op, x, y, gives_index ? reduced.place(i) : 0);
            term.count = !input.has_mask || slice[input.array_bytes + at];
            own = combine(op, own, term);
        }
        expected[(lane * gridDim.y + blockIdx.y) * kept.size + kept.place(result)] = own;
    }
}

__global__ void fold_kernel(gsum_op op, Expected *expected, int64_t half)
{
    FOR_EACH_IN_GRID(i, half)
    {
        expected[i] = combine(op, expected[i], expected[half + i]);
    }
}

// Each thread adds a chain of one column's rows to the sums of their segments, which start at 0.
__global__ void segments_kernel(Input input, int64_t count, const int *offsets, const int *indices,
                                Expected *expected)
{
    const char *slice = input.first + blockIdx.y * input.slice_bytes;
    int64_t rows = input.reduced.size, width = input.kept.size;
    FOR_EACH_IN_GRID(thread, (rows + MIN_CHAIN - 1) / MIN_CHAIN * width)
    {
        int64_t column = thread % width, row = thread / width * MIN_CHAIN;
        int64_t end = min(row + MIN_CHAIN, rows), segment = 0;
        for (int64_t step = int64_t(1) << 31; step > 0; step /= 2)
            if (segment + step < count && offsets[segment + step] <= row)
                segment += step;
        for (; row < end; segment++) {
            double sum = 0, magnitude = 0;
            for (; row < end && row < offsets[segment + 1]; row++) {
                int64_t source = indices ? indices[row] : row;
                double x = load(slice, input.type, source * width + column).real;
                sum += x;
                magnitude += fabs(x);
            }
            Expected &total = expected[(blockIdx.y * count + segment) * width + column];
            atomicAdd(&total.value.real, sum);
            atomicAdd(&total.magnitude, magnitude);
        }
    }
}

// Adds each element to the sums of its key, which start at 0.
__global__ void keys_kernel(Input input, Keys keys, Expected *expected)
{
    const char *slice = input.first + blockIdx.y * input.slice_bytes;
    int64_t width = input.kept.size;
    FOR_EACH_IN_GRID(i, keys.count * width)
    {
        int64_t group = blockIdx.y * int64_t(keys.groups) + keys.at(i / width);
        double x = load(slice, input.type, i).real;
        Expected &total = expected[group * width + i % width];
        atomicAdd(&total.value.real, x);
        atomicAdd(&total.magnitude, fabs(x));
    }
}

std::shared_ptr<Expected> sum_segments(const Problem &problem, const Input &input, int slices,
                                       cudaStream_t stream)
{
    const Segments &segments = problem.segments;
    auto list = [&](size_t at) { return reinterpret_cast<const int *>(input.first + at); };
    auto expected = device_array<Expected>(slices * problem.results);
    CHECK(cudaMemsetAsync(expected.get(), 0, slices * problem.results * sizeof(Expected), stream));
    if (segments.has_keys()) { // the slices run side by side, since hot keys make each one slow
        dim3 grid(blocks_for(problem.elements()) / (2 * slices) + 1, slices);
        launch(keys_kernel, grid, stream, input, segments.keys, expected.get());
        return expected;
    }
    launch(segments_kernel, dim3(blocks_for(problem.elements() / MIN_CHAIN), slices), stream, input,
           segments.count, list(segments.offsets_at),
           segments.way == Segments::GATHERED ? list(segments.list_at) : nullptr, expected.get());
    return expected;
}

// The error allowed in a float: shares of the sum of magnitudes and of the result, and a floor.
struct Tolerance {
    double adding, rounding, floor;
};

Tolerance tolerance_for(const Problem &problem, gsum_op op)
{
    if (op == GSUM_MIN || op == GSUM_MAX)
        return {0, 0, 0};
    // Random signs cancel, so gsum's documented bound would let a long sum lose whole tiles.
    bool cancels = op == GSUM_SUM || op == GSUM_MEAN || op == GSUM_DOT || op == GSUM_CUSTOM;
    double length = problem.segments ? problem.segments.longest : problem.reduced.size;
    double tighter = cancels ? std::min(1.0, 256 / std::sqrt(length)) : 1;
    Data data = usual_data(problem);
    if (data == Data::TELESCOPING || data == Data::SIGNS) // an f32 holds every partial sum
        tighter = 0;
    switch (part_of(problem.parsed.type)) {
    case GSUM_F16:
        return {1e-5 * tighter, 0x1p-10, 0x1p-24};
    case GSUM_BF16:
        return {1e-5 * tighter, 0x1p-7, 0};
    case GSUM_F32:
        return {1e-5 * tighter, 0x1p-22, 0};
    case GSUM_F64:
        return {1e-13 * tighter, 0x1p-51, 0};
    default: // integers repeat, so their roundings need not cancel
        return {1e-11, 0x1p-51, 0};
    }
}

// One of the results of every call.
struct Output {
    gsum_op op;
    gsum_type type;
    size_t offset;
    int64_t count;
    Tolerance tolerance;
};

struct Mistakes {
    unsigned long long count;
    double got, wanted; // of one of them
};

// All bits set is NaN in every float type.
__global__ void poison_kernel(const Answer *answers, int64_t first_bytes, int64_t bytes)
{
    Answer answer = answers[blockIdx.y];
    char *results = static_cast<char *>(answer.results);
    FOR_EACH_IN_GRID(i, answer.first_only ? first_bytes : bytes)
    {
        results[i] = char(0xff);
    }
}

// An f16 that is too large becomes an infinity.
__device__ Complex saturated(Complex x, gsum_type type)
{
    return type == GSUM_F16 && x.real > LARGEST_F16 ? Complex{LARGEST_F16, 0} : x;
}

__device__ bool is_right(const char *results, int64_t i, const Output &output, Expected wanted)
{
    if (is_integer(output.type))
        return with_part(output.type, [&](auto part) {
            using T = decltype(part);
            return reinterpret_cast<const T *>(results)[i] == T(wanted.bits);
        });
    Complex got = saturated(load(results, output.type, i), output.type);
    Complex value = saturated(wanted.value, output.type);
    Complex error = {got.real - value.real, got.imaginary - value.imaginary};
    auto [adding, rounding, floor] = output.tolerance;
    return error.size() <= adding * wanted.magnitude + rounding * value.size() + floor;
}

__global__ void compare_kernel(const Answer *answers, Output output, const Expected *expected,
                               Mistakes *mistakes)
{
    Answer answer = answers[blockIdx.y];
    if (answer.first_only && output.offset > 0)
        return;
    const char *results = static_cast<const char *>(answer.results) + output.offset;
    FOR_EACH_IN_GRID(i, output.count)
    {
        Expected wanted = finish(output.op, expected[answer.slice * output.count + i]);
        if (!is_right(results, i, output, wanted) && atomicAdd(&mistakes->count, 1ull) == 0) {
            mistakes->got = load(results, output.type, i).real;
            mistakes->wanted = is_integer(output.type) ? int64_t(wanted.bits) : wanted.value.real;
        }
    }
}

// Compares the keys of runs, and last their number.
__global__ void compare_runs_kernel(const Answer *answers, int64_t count, size_t keys_at,
                                    size_t count_at, Mistakes *mistakes)
{
    const char *results = static_cast<const char *>(answers[blockIdx.y].results);
    FOR_EACH_IN_GRID(i, count + 1)
    {
        double got = i < count ? load(results + keys_at, GSUM_I32, i).real
                               : load(results + count_at, GSUM_I64, 0).real;
        double wanted = i < count ? key_of_run(i) : count;
        if (got != wanted && atomicAdd(&mistakes->count, 1ull) == 0) {
            mistakes->got = got;
            mistakes->wanted = wanted;
        }
    }
}

void throw_if_any(const Mistakes *on_device, int64_t results, cudaStream_t stream)
{
    Mistakes mistakes;
    CHECK(cudaMemcpyAsync(&mistakes, on_device, sizeof mistakes, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    if (mistakes.count == 0)
        return;
    char message[160];
    snprintf(message, sizeof message, "%llu of %lld results are wrong, such as %.17g for %.17g",
             mistakes.count, static_cast<long long>(results), mistakes.got, mistakes.wanted);
    throw std::runtime_error(message);
}

} // namespace

Reference::Reference(const Problem &problem, const char *input, size_t slice_bytes, int slices,
                     Data data, cudaStream_t stream)
    : problem_(problem), stream_(stream)
{
    Input source = {input,
                    slice_bytes,
                    problem.array_bytes,
                    problem.parsed.type,
                    problem.kept,
                    problem.reduced,
                    problem.parsed.where.type == GSUM_BOOL};
    if (problem.segments) {
        expected_ = {sum_segments(problem, source, slices, stream)};
        return;
    }
    if (data == Data::WORST)
        source.reduced.size = 1; // the rest cancel
    int64_t lanes = 1, results = slices * problem.kept.size;
    while (lanes < MAX_LANES && 2 * lanes * MIN_CHAIN <= source.reduced.size)
        lanes *= 2;
    for (gsum_op op : problem.outputs) {
        Expected *expected = expected_.emplace_back(device_array<Expected>(lanes * results)).get();
        dim3 grid(blocks_for(problem.kept.size * lanes), slices);
        launch(reference_kernel, grid, stream, source, op, lanes, expected);
        for (int64_t half = lanes / 2 * results; half >= results; half /= 2)
            launch(fold_kernel, blocks_for(half), stream, op, expected, half);
    }
}

void Reference::verify(const std::vector<Answer> &answers, const std::function<void()> &work) const
{
    auto table = device_array<Answer>(answers.size());
    auto mistakes = device_array<Mistakes>(1);
    CHECK(cudaMemcpyAsync(table.get(), answers.data(), answers.size() * sizeof(Answer),
                          cudaMemcpyHostToDevice, stream_));
    CHECK(cudaMemsetAsync(mistakes.get(), 0, sizeof(Mistakes), stream_));

    int64_t count = problem_.results;
    dim3 grid(blocks_for(count), answers.size());
    launch(poison_kernel, dim3(blocks_for(problem_.result_bytes / sizeof(float)), grid.y), stream_,
           table.get(), count * bytes_of(problem_.result_type), int64_t(problem_.result_bytes));
    CHECK(cudaStreamSynchronize(stream_));
    work();
    for (size_t i = 0; i < expected_.size(); i++) {
        gsum_op op = problem_.outputs[i];
        Output output = {op, problem_.output_type(op), i * problem_.output_bytes, count,
                         tolerance_for(problem_, op)};
        launch(compare_kernel, grid, stream_, table.get(), output, expected_[i].get(),
               mistakes.get());
    }
    if (const Segments &runs = problem_.segments; runs.way == Segments::RUNS)
        launch(compare_runs_kernel, grid, stream_, table.get(), runs.count, runs.keys_at,
               runs.count_at, mistakes.get());
    throw_if_any(mistakes.get(), count * answers.size() * expected_.size(), stream_);
}
