// Lays out the offsets, indices and keys of a row with segments, and writes them to the GPU.
#include "tools/bench/lengths.h"
#include "tools/bench/problem.cuh"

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
}

} // namespace

Segments take_segments(std::string &text)
{
    static const std::pair<std::string, Segments::Way> WORDS[] = {
        {" lengths=", Segments::OFFSETS},
        {" gathered=", Segments::GATHERED},
        {" runs=", Segments::RUNS}};
    Segments segments;
    for (const auto &[word, way] : WORDS) {
        size_t start = text.find(word);
        if (start >= text.find('"')) // absent, or in quoted code
            continue;
        size_t value = start + word.size(), end = std::min(text.find(' ', value), text.size());
        segments.way = way;
        segments.lengths = text.substr(value, end - value);
        text.erase(start, end - start);
        break;
    }
    return segments;
}

void lay_out_segments(Problem &problem)
{
    check_supported(problem);
    Segments &s = problem.segments;
    s.rows = problem.reduced.size;
    s.width = problem.kept.size;
    std::vector<int> offsets = offsets_of(s);
    s.count = offsets.size() - 1;
    for (int64_t i = 0; i < s.count; i++)
        s.longest = std::max<int64_t>(s.longest, offsets[i + 1] - offsets[i]);

    size_t offset_bytes = offsets.size() * sizeof(int);
    size_t list_bytes = s.way == Segments::OFFSETS ? 0 : s.rows * sizeof(int);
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
    auto write = [&](size_t at, const std::vector<int> &numbers) {
        size_t bytes = numbers.size() * sizeof(int);
        CHECK(cudaMemcpyAsync(input + at, numbers.data(), bytes, cudaMemcpyHostToDevice, stream));
        for (int slice = 1; slice < slices; slice++)
            CHECK(cudaMemcpyAsync(input + slice * stride + at, input + at, bytes,
                                  cudaMemcpyDeviceToDevice, stream));
        CHECK(cudaStreamSynchronize(stream));
    };
    std::vector<int> offsets = offsets_of(segments);
    write(segments.offsets_at, offsets);
    if (segments.way == Segments::GATHERED) // each row is read once, so the floor holds
        write(segments.list_at, draw_permutation(segments.rows));
    if (segments.way == Segments::RUNS)
        write(segments.list_at, keys_of(offsets));
}
