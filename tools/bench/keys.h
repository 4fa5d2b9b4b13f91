// Draws unsorted keys. Each depends only on its place, so that the GPU can draw them all at once.
#pragma once

#include "tools/bench/lengths.h"

#include <cmath>
#include <stdexcept>
#include <utility>

struct Keys {
    enum Distribution { UNIFORM, ZIPF, SORTED, HOT };

    Distribution distribution = UNIFORM;
    int groups = 0, count = 0;

    HOST_AND_DEVICE int at(int64_t place) const
    {
        double u = uniform_at(place);
        switch (distribution) {
        case ZIPF: // key k has a share of about 1 / (k + 1)
            return int(fmin(pow(groups + 1.0, u), double(groups))) - 1;
        case SORTED:
            return int(place * groups / count);
        case HOT:
            return u < 0.5 ? 0 : int((2 * u - 1) * groups);
        default:
            return int(u * groups);
        }
    }

    // The expected size of group 0. No other is expected to be larger.
    double largest_group() const
    {
        if (distribution == ZIPF)
            return count / std::log2(groups + 1.0);
        return count * (distribution == HOT ? 0.5 + 0.5 / groups : 1.0 / groups);
    }
};

// The text is the number of groups and then the distribution, as in "1000zipf".
inline Keys parse_keys(const std::string &text, int count)
{
    static const std::pair<const char *, Keys::Distribution> NAMES[] = {{"uniform", Keys::UNIFORM},
                                                                        {"zipf", Keys::ZIPF},
                                                                        {"sorted", Keys::SORTED},
                                                                        {"hot", Keys::HOT}};
    for (const auto &[name, distribution] : NAMES)
        if (int groups = number_between(text, "", name))
            return {distribution, groups, count};
    throw std::runtime_error("the keys '" + text + "' are not Nuniform, Nzipf, Nsorted or Nhot");
}
