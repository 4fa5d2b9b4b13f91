// Exact sums against gsum's ordinary ones and CUB's, on normal data and on the worst.
#include "tools/bench/peers.cuh"
#include "tools/bench/plan.cuh"
#include "tools/bench/sections.cuh"

#include <cmath>
#include <future>
#include <map>

std::vector<std::string> exact_rows()
{
    return {"sum f32 2^10",
            "sum f32 2^14",
            "sum f32 2^18",
            "sum f32 2^22",
            "sum f32 2^24",
            "sum f32 2^26",
            "sum f32 2^28",
            "sum f32 2^30",
            "sum f32 256x256 axes=0",
            "sum f32 256x256 axes=1",
            "sum f32 2048x2048 axes=0",
            "sum f32 2048x2048 axes=1",
            "sum f32 8192x8192 axes=0",
            "sum f32 8192x8192 axes=1",
            "sum f32 16384x16384 axes=0",
            "sum f32 16384x16384 axes=1",
            "sum f64 2^10",
            "sum f64 2^14",
            "sum f64 2^18",
            "sum f64 2^21",
            "sum f64 2^23",
            "sum f64 2^25",
            "sum f64 2^27",
            "sum f64 2^29",
            "sum f64 256x256 axes=0",
            "sum f64 256x256 axes=1",
            "sum f64 2048x2048 axes=0",
            "sum f64 2048x2048 axes=1",
            "sum f64 5824x5824 axes=0",
            "sum f64 5824x5824 axes=1",
            "sum f64 11648x11648 axes=0",
            "sum f64 11648x11648 axes=1"};
}

namespace
{

constexpr size_t LARGE_BYTES = size_t(256) << 20, GIB = size_t(1) << 30;

// The first use compiles every row's kernels side by side, and nothing is timed until they end.
const Plan &plan_of(const std::string &row, uint32_t flags)
{
    static std::map<std::pair<std::string, uint32_t>, std::shared_future<Plan>> plans;
    if (plans.empty()) {
        for (const std::string &text : exact_rows())
            for (uint32_t each : {0U, GSUM_EXACT})
                plans[{text, each}] = std::async(std::launch::async, [=] {
                    Problem problem(text);
                    problem.parsed.flags = each;
                    return Plan(problem);
                });
        for (auto &entry : plans)
            entry.second.wait();
    }
    return plans.at({row, flags}).get();
}

struct Times {
    double ordinary, exact, cub, reproducible, worst;
};

void record(Report &report, const std::string &row, const Problem &problem, const Times &t)
{
    if (problem.input_bytes >= LARGE_BYTES)
        report.record("exact over ordinary, large", row, t.exact / t.ordinary);
    else
        report.record("exact's excess over 2 us or 10%", row,
                      (t.exact - t.ordinary) / std::max(2.0, 0.1 * t.ordinary));
    if (problem.input_bytes >= GIB)
        report.record("exact's speed against CUB", row, t.cub / t.exact);
    report.record("worst data over ordinary", row, t.worst / t.ordinary);
}

} // namespace

void measure_exact(Rig &rig, Report &report, const std::string &row)
{
    const Problem problem(row);
    const Plan &ordinary = plan_of(row, 0), &exact = plan_of(row, GSUM_EXACT);
    auto time = [&](Trial &trial, const char *who, const Call &call) -> double {
        return call ? report.attempt(row + ", " + who, [&] { return trial.between(call); }) : NAN;
    };
    Times t = {NAN, NAN, NAN, NAN, NAN};
    {
        Trial trial(rig, row, Data::NORMAL);
        t.ordinary = time(trial, "ordinary", ordinary.on(rig.stream));
        t.exact = time(trial, "exact", exact.on(rig.stream));
        t.cub = time(trial, "CUB", cub_whole(trial));
        try {
            if (Call call = cub_reproducible(trial))
                t.reproducible = trial.between(call);
        } catch (const std::exception &error) { // it is shown for comparison, and has no target
            report.note(row + ", CUB reproducible: " + error.what());
        }
    }
    if (problem.input_bytes >= LARGE_BYTES && problem.input_bytes < 2 * GIB) {
        Trial trial(rig, row, Data::WORST);
        t.worst = time(trial, "worst data", exact.on(rig.stream));
    }
    record(report, row, problem, t);
    report.row("exact", {{"microseconds", row},
                         {"ordinary", t.ordinary},
                         {"exact", t.exact},
                         {"ratio", t.exact / t.ordinary, 3},
                         {"CUB", t.cub},
                         {"CUB reproducible", t.reproducible},
                         {"worst data", t.worst},
                         {"its ratio", t.worst / t.ordinary},
                         {"rung", exact.rung()},
                         {"config", exact.info.config}});
}
