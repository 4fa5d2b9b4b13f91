// Draws the lengths of ragged segments. The same arguments always give the same numbers.
#pragma once

#include <string>
#include <vector>

// The offsets of segments that cover `rows`, of which the last is cut short to fit. The lengths are
// "0..N" (uniform), "power" (a power law from 4 up), or "Nparts" (cuts at random places).
std::vector<int> draw_offsets(const std::string &lengths, int rows);

// Each number below `count` once, in a random order.
std::vector<int> draw_permutation(int count);
