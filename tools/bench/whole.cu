// Whole-array sums: against CUB on the GPU's clock and the host's, and against the memory's speed.
#include "tools/bench/peers.cuh"
#include "tools/bench/plan.cuh"
#include "tools/bench/sections.cuh"

#include <cmath>

namespace
{

constexpr int WALL_ROUNDS = 9;

struct Method {
    std::string name;
    double (Trial::*time)(const Call &);
};

const Method METHODS[] = {{"between", &Trial::between},
                          {"stream", &Trial::stream},
                          {"alone", &Trial::alone},
                          {"warm", &Trial::warm}};

double percent_of_theoretical(const Plan &plan, double time)
{
    double bandwidth;
    CHECK(gsum_device_bandwidth(GSUM_CURRENT_DEVICE, &bandwidth));
    return 100 * plan.info.bytes / (time * 1e-6) / bandwidth;
}

// A call and its wait, which leave the sum in `result`.
struct Waited {
    std::string name;
    std::function<void(float *result)> run;
    std::vector<double> samples = {};
};

void sample_wall(Trial &trial, Waited &way, float *results)
{
    std::vector<Answer> answers;
    for (int i = 0; i < trial.slices; i++)
        answers.push_back({results + i, 0});
    trial.reference.verify(answers, [&] {
        for (int i = 0; i < trial.slices; i++)
            way.samples.push_back(host_time([&] { way.run(results + i); }));
    });
}

// The ways take turns, so that a drift in the host's speed touches them all alike.
std::vector<double> time_wall(Trial &trial, Report &report, std::vector<Waited> ways,
                              float *results)
{
    std::vector<double> times(ways.size());
    for (int round = 0; round < WALL_ROUNDS; round++)
        for (size_t i = 0; i < ways.size(); i++)
            if (!std::isnan(times[i]))
                times[i] = report.attempt("wall, " + ways[i].name, [&] {
                    sample_wall(trial, ways[i], results);
                    return median(ways[i].samples);
                });
    return times;
}

void print_wall(Report &report, const std::string &problem, const std::string &place,
                const std::vector<double> &times)
{
    double copied = times.size() > 3 ? times[3] : NAN;
    double gain = speed(times[0], copied < times[2] ? copied : times[2]);
    report.record("wall speed, " + place + " result", problem, gain);
    report.row("wall", {{"microseconds", problem},
                        {"result", place},
                        {"plan", times[0]},
                        {"gsum_sum", times[1]},
                        {"CUB", times[2]},
                        {"CUB and a copy", copied},
                        {"plan's speed", gain}});
}

} // namespace

void measure_whole(Rig &rig, Report &report, const std::string &problem)
{
    Trial trial(rig, problem);
    Plan plan(trial.problem), overlapping(Problem(problem + " overlap"));
    std::vector<Cell> cells = {{"microseconds", problem}};
    double between = NAN;
    for (const Method &method : METHODS) {
        auto time = [&](const std::string &who, const Call &call) -> double {
            if (method.time == &Trial::warm && !trial.fits_in_l2())
                return NAN;
            return report.attempt(problem + ", " + who + " " + method.name,
                                  [&] { return (trial.*method.time)(call); });
        };
        // Calls that come back to back are what GSUM_OVERLAP is for.
        const Plan &chosen = method.time == &Trial::stream ? overlapping : plan;
        double cub = time("CUB", cub_whole(trial)), ours = time("gsum", chosen.on(rig.stream));
        report.record(method.name + " speed", problem, speed(ours, cub));
        cells.insert(cells.end(), {{"gsum " + method.name, ours},
                                   {"CUB " + method.name, cub},
                                   {method.name + " speed", speed(ours, cub)}});
        if (method.time == &Trial::between)
            between = ours;
    }
    cells.insert(cells.end(), {{"percent", percent_of_theoretical(plan, between), 1},
                               {"rung", plan.rung()},
                               {"config", plan.info.config}});
    report.row("whole", cells);
}

void measure_writer(Rig &rig, Report &report, const std::string &row)
{
    int mebibytes = std::stoi(row);
    Trial trial(rig, "sum f32 " + std::to_string(mebibytes << 18));
    Plan plan(trial.problem);
    Call call = plan.on(rig.stream);
    double cub = trial.after_writer(cub_whole(trial)), ours = trial.after_writer(call);
    if (mebibytes >= 48 && mebibytes <= 128)
        report.record("speed after a writer, 48 to 128 MiB", row, speed(ours, cub));
    report.row("writer", {{"microseconds, sum f32", row},
                          {"gsum", ours},
                          {"CUB", cub},
                          {"speed", speed(ours, cub)},
                          {"gsum between", trial.between(call)},
                          {"rung", plan.rung()},
                          {"config", plan.info.config}});
}

void measure_wall(Rig &rig, Report &report, const std::string &problem)
{
    Trial trial(rig, problem);
    Plan plan(trial.problem);
    Call cub = cub_whole(trial);
    const void *input = trial.input(0);
    int64_t count = trial.problem.elements();
    cudaStream_t stream = rig.stream;
    auto on_device = device_array<float>(trial.slices), on_host = pinned_array<float>(trial.slices);

    auto and_wait = [&](auto queue) {
        return [=](float *sum) {
            queue(sum);
            CHECK(cudaStreamSynchronize(stream));
        };
    };
    auto by_plan = [&](float *sum) { CHECK(gsum_plan_run(plan.get(), input, sum, NULL, stream)); };
    auto by_sum = [&](float *sum) { CHECK(gsum_sum(input, GSUM_F32, count, sum, stream)); };
    auto by_cub = [&](float *sum) { cub(input, sum); };
    std::vector<Waited> ways = {
        {"plan", and_wait(by_plan)}, {"gsum_sum", and_wait(by_sum)}, {"CUB", and_wait(by_cub)}};
    print_wall(report, problem, "device", time_wall(trial, report, ways, on_device.get()));

    // CUB may write straight into pinned memory, or copy there.
    ways[0].run = [&](float *sum) {
        CHECK(gsum_plan_run_to_host(plan.get(), input, sum, NULL, stream));
    };
    ways[1].run = [&](float *sum) { CHECK(gsum_sum_to_host(input, GSUM_F32, count, sum, stream)); };
    auto by_cub_and_copy = [&](float *sum) {
        cub(input, on_device.get());
        CHECK(cudaMemcpyAsync(sum, on_device.get(), sizeof *sum, cudaMemcpyDeviceToHost, stream));
    };
    ways.push_back({"CUB and a copy", and_wait(by_cub_and_copy)});
    print_wall(report, problem, "host", time_wall(trial, report, ways, on_host.get()));
}

void measure_bandwidth(Rig &rig, Report &report, const std::string &problem)
{
    Trial trial(rig, problem);
    Plan plan(trial.problem);
    double time = trial.between(plan.on(rig.stream)), percent = percent_of_theoretical(plan, time);
    bool wide = trial.problem.parsed.type == GSUM_F32 || trial.problem.parsed.type == GSUM_F64;
    report.record(wide ? "percent, f32 and f64" : "percent, f16 and i8", problem, percent);
    report.row("bandwidth", {{"4 GiB", problem},
                             {"microseconds", time},
                             {"GB/s", plan.info.bytes / time / 1e3, 0},
                             {"percent", percent},
                             {"rung", plan.rung()},
                             {"config", plan.info.config}});
}
