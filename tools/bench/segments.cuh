// The rows with segments, which have a word more than gsum's problems: WAY=LENGTHS or WAY=KEYS.
#pragma once

#include "tools/bench/cuda.cuh"
#include "tools/bench/keys.h"

struct Problem;

struct Segments {
    // "lengths", "gathered", "runs", "keys" and "grouped", which is a kept grouping of keys
    enum Way { NONE, OFFSETS, GATHERED, RUNS, KEYS, GROUPED };

    Way way = NONE;
    std::string lengths; // as draw_offsets or parse_keys takes them
    Keys keys;
    bool has_all_exponents = false;                      // the further word "exponents=all"
    int64_t rows = 0, width = 0, count = 0, longest = 0; // with keys, the longest is an estimate

    // Each slice of the input has its own copy of these i32 arrays, so that they too are cold.
    // The list holds the indices or the keys. Only the reference reads the offsets of runs.
    size_t offsets_at = 0, list_at = 0;

    // After the sums of runs come their keys, and then their number as an i64.
    size_t keys_at = 0, count_at = 0;

    explicit operator bool() const
    {
        return way != NONE;
    }

    bool has_keys() const
    {
        return way == KEYS || way == GROUPED;
    }
};

// Not the run's own number, which a mistake could give as well.
__host__ __device__ inline int key_of_run(int64_t run)
{
    return int(2 * run + 1);
}

// Removes the words from the text, if they are there, and fills in what they say.
Segments take_segments(std::string &text);

// Fills in the rest, and corrects the sizes that the problem would have without segments.
void lay_out_segments(Problem &problem);

void write_segments(const Segments &segments, char *input, size_t stride, int slices,
                    cudaStream_t stream);
