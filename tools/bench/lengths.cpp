// Draws offsets and indices, without the standard distributions, which differ between libraries.
#include "tools/bench/lengths.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <stdexcept>

namespace
{

constexpr double POWER_SHORTEST = 4, POWER_LONGEST = 4e6, POWER_EXPONENT = 1.1;

// `length` takes a uniform number.
template <class Length>
std::vector<int> cover(int rows, Length length)
{
    std::vector<int> offsets = {0};
    for (int end = 0; end < rows; offsets.push_back(end))
        end += std::min(int(length(uniform_at(offsets.size()))), rows - end);
    return offsets;
}

std::vector<int> cut(int rows, int parts)
{
    std::vector<int> offsets = {0, rows};
    for (int i = 1; i < parts; i++)
        offsets.push_back(int(uniform_at(i) * rows));
    std::sort(offsets.begin(), offsets.end());
    return offsets;
}

} // namespace

int number_between(const std::string &text, const std::string &before, const std::string &after)
{
    std::string digits = text.substr(std::min(before.size(), text.size()));
    digits = digits.substr(0, std::min<size_t>(digits.find_first_not_of("0123456789"), 8));
    return !digits.empty() && before + digits + after == text ? std::stoi(digits) : 0;
}

std::vector<int> draw_offsets(const std::string &lengths, int rows)
{
    if (int longest = number_between(lengths, "0..", ""))
        return cover(rows, [=](double u) { return u * (longest + 1); });
    if (int parts = number_between(lengths, "", "parts"))
        return cut(rows, parts);
    if (lengths == "power")
        return cover(rows, [](double u) {
            return std::min(POWER_SHORTEST * std::pow(1 - u, -1 / POWER_EXPONENT), POWER_LONGEST);
        });
    throw std::runtime_error("the lengths '" + lengths + "' are not 0..N, Nparts or power");
}

std::vector<int> draw_permutation(int count)
{
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    for (int i = 1; i < count; i++)
        std::swap(numbers[i], numbers[int(uniform_at(~uint64_t(i)) * (i + 1))]);
    return numbers;
}
