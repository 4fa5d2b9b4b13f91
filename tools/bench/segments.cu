// Lays out the offsets, indices and keys of a row with segments, and writes them to the GPU.
#include "tools/bench/lengths.h"
#include "tools/bench/problem.cuh"

#include <optional>

namespace
{

constexpr int64_t MAX_ROWS = 1 << 30; // so that every key is an i32

std::vector<int> offsets_of(const Segments &segments)
{
    std::vector<int> offsets = draw_offsets(segments.lengths, segments.rows);
    if (segments.way == Segments::RUNS) // no run is empty
        offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
    return offsets;
}

std::vector<int> keys_of(const std::vector<int> &offsets)
{
    std::vector<int> keys(offsets.back());
    for (size_t run = 0; run + 1 < offsets.size(); run++)
        std::fill(keys.begin() + offsets[run], keys.begin() + offsets[run + 1], key_of_run(run));
    return keys;
}

__global__ void keys_kernel(Keys keys, int *array)
{
    FOR_EACH_IN_GRID(i, keys.count)
    {
        array[i] = keys.at(i);
    }
}

void write_keys(const Keys &keys, char *array, cudaStream_t stream)
{
    launch(keys_kernel, blocks_for(keys.count), stream, keys, reinterpret_cast<int *>(array));
}

// The reference never reads this grouping, so a mistake in it shows in the sums.
void write_grouping(const Segments &s, char *input, cudaStream_t stream)
{
    auto keys = device_array(s.rows * sizeof(int));
    write_keys(s.keys, keys.get(), stream);
    std::string text = "group i32 " + std::to_string(s.rows) + " groups=" + std::to_string(s.count);
    gsum_problem group = {};
    gsum_extras extras = {};
    extras.second_result = input + s.offsets_at;
    CHECK(gsum_problem_parse(&group, text.c_str()));
    CHECK(gsum_reduce(&group, keys.get(), input + s.list_at, &extras, stream));
    CHECK(gsum_synchronize(stream));
}

void write_offsets_and_list(const Segments &segments, char *input, cudaStream_t stream)
{
    auto write = [&](size_t at, const std::vector<int> &numbers) {
        size_t bytes = numbers.size() * sizeof(int);
        CHECK(cudaMemcpyAsync(input + at, numbers.data(), bytes, cudaMemcpyHostToDevice, stream));
        CHECK(cudaStreamSynchronize(stream));
    };
    std::vector<int> offsets = offsets_of(segments);
    write(segments.offsets_at, offsets);
    if (segments.way == Segments::GATHERED) // each row is read once, so the floor holds
        write(segments.list_at, draw_permutation(segments.rows));
    if (segments.way == Segments::RUNS)
        write(segments.list_at, keys_of(offsets));
}

size_t list_bytes_of(const Segments &s)
{
    return s.way == Segments::OFFSETS ? 0 : s.rows * sizeof(int);
}

void count_segments(Segments &s)
{
    if (s.has_keys()) {
        s.keys = parse_keys(s.lengths, s.rows);
        s.count = s.keys.groups;
        s.longest = std::ceil(s.keys.largest_group());
        return;
    }
    std::vector<int> offsets = offsets_of(s);
    s.count = offsets.size() - 1;
    for (int64_t i = 0; i < s.count; i++)
        s.longest = std::max<int64_t>(s.longest, offsets[i + 1] - offsets[i]);
}

// Removes a word that starts so, and gives the rest of it.
std::optional<std::string> take_word(std::string &text, const std::string &word)
{
    size_t start = text.find(word);
    if (start >= text.find('"')) // absent, or in quoted code
        return {};
    size_t value = start + word.size(), end = std::min(text.find(' ', value), text.size());
    std::string rest = text.substr(value, end - value);
    text.erase(start, end - start);
    return rest;
}

void check_supported(const Problem &problem)
{
    const gsum_problem &p = problem.parsed;
    bool is_matrix = p.ndim == 2 && p.naxes == 1 && p.axes[0] == 0 && p.shape[1] > 1;
    bool is_vector = p.ndim == 1 && p.naxes >= 0;
    if (p.op != GSUM_SUM || (p.type != GSUM_F32 && p.type != GSUM_BF16) ||
        !(is_vector || is_matrix) || p.layout > GSUM_ROW_MAJOR || p.shape[0] > MAX_ROWS)
        throw std::runtime_error("segments are for sums of f32 or bf16 along axis 0 of a vector or "
                                 "a row-major matrix, with at most 2^30 rows");
    if (p.flags & GSUM_EXACT && p.type != GSUM_F32)
        throw std::runtime_error("exact segments are for f32");
    if (problem.segments.way == Segments::RUNS && (is_matrix || p.type != GSUM_F32))
        throw std::runtime_error("runs are for a vector of f32");
    if (p.flags & GSUM_EXACT && problem.segments.has_keys())
        throw std::runtime_error("the benchmark has no exact rows with keys");
    if (problem.segments.has_all_exponents && (is_matrix || p.type != GSUM_F32))
        throw std::runtime_error("exponents=all is for a vector of f32");
}

} // namespace

Segments take_segments(std::string &text)
{
    static const std::pair<std::string, Segments::Way> WORDS[] = {
        {" lengths=", Segments::OFFSETS},
        {" gathered=", Segments::GATHERED},
        {" runs=", Segments::RUNS},
        {" keys=", Segments::KEYS},
        {" grouped=", Segments::GROUPED}};
    Segments segments;
    for (const auto &[word, way] : WORDS) {
        if (auto lengths = take_word(text, word)) {
            segments.way = way;
            segments.lengths = *lengths;
            break;
        }
    }
    if (segments.way == Segments::KEYS) {
        auto exponents = take_word(text, " exponents=");
        if (exponents && exponents != "all")
            throw std::runtime_error("the exponents can only be 'all'");
        segments.has_all_exponents = exponents.has_value();
    }
    return segments;
}

void lay_out_segments(Problem &problem)
{
    check_supported(problem);
    Segments &s = problem.segments;
    s.rows = problem.reduced.size;
    s.width = problem.kept.size;
    count_segments(s);

    size_t offset_bytes = s.way == Segments::KEYS ? 0 : (s.count + 1) * sizeof(int);
    size_t list_bytes = list_bytes_of(s);
    s.offsets_at = problem.array_bytes;
    s.list_at = s.offsets_at + round_up(offset_bytes, ARRAY_ALIGNMENT);
    problem.input_bytes = s.list_at + list_bytes;
    problem.read_bytes += list_bytes + (s.way == Segments::RUNS ? 0 : offset_bytes);

    problem.results = s.count * s.width;
    problem.result_bytes = problem.written_bytes = problem.results * bytes_of(problem.result_type);
    problem.output_bytes = round_up(problem.result_bytes, ARRAY_ALIGNMENT);
    if (s.way == Segments::RUNS) { // nobody is told their number, so each key has room for one
        s.keys_at = problem.output_bytes = problem.array_bytes;
        s.count_at = s.keys_at + round_up(list_bytes, ARRAY_ALIGNMENT);
        problem.result_bytes = s.count_at + sizeof(int64_t);
        problem.written_bytes += s.count * sizeof(int) + sizeof(int64_t);
    }
}

void write_segments(const Segments &segments, char *input, size_t stride, int slices,
                    cudaStream_t stream)
{
    if (segments.way == Segments::KEYS)
        write_keys(segments.keys, input + segments.list_at, stream);
    else if (segments.way == Segments::GROUPED)
        write_grouping(segments, input, stream);
    else
        write_offsets_and_list(segments, input, stream);
    char *first = input + segments.offsets_at;
    size_t bytes = segments.list_at + list_bytes_of(segments) - segments.offsets_at;
    for (int slice = 1; slice < slices; slice++)
        CHECK(cudaMemcpyAsync(first + slice * stride, first, bytes, cudaMemcpyDeviceToDevice,
                              stream));
}
