// What a size that the process has not met before costs the host, over the same call repeated.
#include "tools/bench/sections.cuh"

#include <numeric>
#include <random>

namespace
{

// The earlier sizes load the kernels. A timed one may still be the first of its class.
constexpr int EARLIER = 1000, TIMED = 1000, CALLS_BETWEEN_WAITS = 16, CALLS_BETWEEN_CHECKS = 250;
constexpr double SLOW = 50;

} // namespace

// A row is a problem with LOW..HIGH in place of one number.
void measure_new_sizes(Rig &rig, Report &report, const std::string &row)
{
    size_t dots = row.find(".."), start = row.find_last_not_of("0123456789", dots - 1) + 1, length;
    int low = std::stoi(row.substr(start)), high = std::stoi(row.substr(dots + 2), &length);
    auto text_for = [&](int n) {
        return row.substr(0, start) + std::to_string(n) + row.substr(dots + 2 + length);
    };
    std::vector<int> sizes(high - low + 1);
    std::iota(sizes.begin(), sizes.end(), low);
    std::shuffle(sizes.begin(), sizes.end(), std::mt19937(1));
    Trial largest(rig, text_for(high));

    std::vector<double> excess, repeated;
    for (int i = 0; i < EARLIER + TIMED; i++) {
        Problem problem(text_for(sizes.at(i)));
        auto call = [&] {
            CHECK(gsum_reduce(&problem.parsed, largest.input(0), largest.results(0), NULL,
                              rig.stream));
        };
        if (i % CALLS_BETWEEN_WAITS == 0) { // the first launch after a wait is slower
            CHECK(cudaStreamSynchronize(rig.stream));
            rig.space();
        }
        double first = host_time(call), again = host_time(call);
        if (i >= EARLIER) {
            excess.push_back(first - again);
            repeated.push_back(again);
        }
        if (i % CALLS_BETWEEN_CHECKS == 0)
            Reference(problem, largest.input(0), 0, 1, Data::UNIFORM, rig.stream)
                .verify({{largest.results(0), 0}}, call);
    }
    auto slow = std::count_if(excess.begin(), excess.end(), [](double us) { return us > SLOW; });
    std::sort(excess.begin(), excess.end());
    report.record("host cost, new size", row, median(excess));
    report.row("sizes", {{"microseconds", row},
                         {"repeated", median(repeated)},
                         {"a new size adds", median(excess)},
                         {"90th percentile", excess[TIMED * 9 / 10]},
                         {"percent over 50", 100.0 * slow / TIMED, 1}});
}
