// Draws the lengths of ragged segments. The same arguments always give the same numbers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#ifdef __CUDACC__
#define HOST_AND_DEVICE __host__ __device__
#else
#define HOST_AND_DEVICE
#endif

// From 0 up to 1. It is SplitMix64, which draws the millions of lengths of a row quickly.
HOST_AND_DEVICE inline double uniform_at(uint64_t index)
{
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return double((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

// The N of a text that is `before`, N and `after`, or else 0.
int number_between(const std::string &text, const std::string &before, const std::string &after);

// The offsets of segments that cover `rows`, of which the last is cut short to fit. The lengths are
// "0..N" (uniform), "power" (a power law from 4 up), or "Nparts" (cuts at random places).
std::vector<int> draw_offsets(const std::string &lengths, int rows);

// Each number below `count` once, in a random order.
std::vector<int> draw_permutation(int count);
