// What a call costs the host, over a bare launch of the kernels that a capture shows it to make.
#include "tools/bench/plan.cuh"
#include "tools/bench/sections.cuh"

#include <cuda.h>
#include <cudaTypedefs.h>

namespace
{

// A batch is far shorter than the launch queue, which is drained between batches.
constexpr int BATCH = 32, MIN_ROUNDS = 15, MAX_ROUNDS = 601;
constexpr double BUDGET = 1e6;

#define DRIVER(name, version)                                                                      \
    reinterpret_cast<PFN_##name##_v##version>(driver_function(#name, version))

void *driver_function(const char *name, unsigned version)
{
    void *function = nullptr;
    CHECK(cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableLegacyStream));
    if (!function)
        throw std::runtime_error(std::string("the driver lacks ") + name);
    return function;
}

using ::check;

void check(CUresult status, const char *call)
{
    if (status != CUDA_SUCCESS)
        throw std::runtime_error(std::string(call) + ": driver error " + std::to_string(status));
}

// The kernels of one call. The graph owns their parameters and their scratch memory.
class BareLaunches
{
  public:
    BareLaunches(Trial &trial, const Plan &plan)
        : graph_(trial.rig.stream,
                 [&] { plan.on(trial.rig.stream)(trial.input(0), trial.results(0)); })
    {
        graph_.replay();
        auto next_nodes = DRIVER(cuGraphNodeGetDependentNodes, 10000);
        CUgraphNode node;
        size_t count = 1;
        CHECK(cudaGraphGetRootNodes(graph_.handle(), &node, &count));
        while (count > 0) {
            add(node, trial.rig.stream);
            CHECK(next_nodes(node, &node, &count));
        }
    }

    void run() const
    {
        for (const Launch &one : launches_)
            CHECK(launch_kernel_(&one.config, one.function, one.parameters, one.extra));
    }

    std::string kind() const
    {
        if (launches_.size() != 1)
            return launches_.size() == 2 ? "two launches" : "other";
        return launches_[0].config.gridDimX == 1 ? "one block" : "last block";
    }

  private:
    struct Launch {
        CUlaunchConfig config;
        CUfunction function;
        void **parameters, **extra;
    };

    void add(CUgraphNode node, cudaStream_t stream)
    {
        CUDA_KERNEL_NODE_PARAMS p = {};
        CHECK(DRIVER(cuGraphKernelNodeGetParams, 12000)(node, &p));
        CUlaunchConfig config = {
            p.gridDimX,  p.gridDimY,       p.gridDimZ, p.blockDimX, p.blockDimY,
            p.blockDimZ, p.sharedMemBytes, stream,     nullptr,     0};
        CUfunction function = p.func ? p.func : reinterpret_cast<CUfunction>(p.kern);
        launches_.push_back({config, function, p.kernelParams, p.kernelParams ? nullptr : p.extra});
    }

    Graph graph_;
    PFN_cuLaunchKernelEx_v11060 launch_kernel_ = DRIVER(cuLaunchKernelEx, 11060);
    std::vector<Launch> launches_;
};

// Each way's time for one call, in every round. A different way goes first in each round.
std::vector<std::vector<double>> sample(Trial &trial,
                                        const std::vector<std::function<void()>> &ways)
{
    for (const auto &way : ways)
        trial.reference.verify({{trial.results(0), 0}}, way);
    std::vector<std::vector<double>> samples(ways.size());
    double spent = 0;
    for (int round = 0; round < MIN_ROUNDS || (round < MAX_ROUNDS && spent < BUDGET); round++) {
        for (size_t turn = 0; turn < ways.size(); turn++) {
            size_t way = (round + turn) % ways.size();
            double time = host_time([&] {
                for (int i = 0; i < BATCH; i++)
                    ways[way]();
            });
            samples[way].push_back(time / BATCH);
            spent += time + host_time([&] { CHECK(cudaStreamSynchronize(trial.rig.stream)); });
        }
    }
    return samples;
}

double median_excess(std::vector<double> samples, const std::vector<double> &base)
{
    std::transform(samples.begin(), samples.end(), base.begin(), samples.begin(), std::minus<>());
    return median(samples);
}

void compare(Trial &trial, const Plan &plan, const BareLaunches &bare, Report &report,
             const std::string &problem)
{
    void *input = trial.input(0), *sum = trial.results(0);
    int64_t count = trial.problem.elements();
    cudaStream_t stream = trial.rig.stream;
    auto samples =
        sample(trial, {[&] { bare.run(); },
                       [&] { CHECK(gsum_plan_run(plan.get(), input, sum, NULL, stream)); },
                       [&] { CHECK(gsum_sum(input, GSUM_F32, count, sum, stream)); }});
    double by_plan = median_excess(samples[1], samples[0]);
    double by_sum = median_excess(samples[2], samples[0]);
    report.record("host cost, plan", bare.kind(), by_plan);
    report.record("host cost, gsum_sum", bare.kind(), by_sum);
    report.row("host", {{"microseconds", bare.kind()},
                        {"bare launch", median(samples[0])},
                        {"plan adds", by_plan, 3},
                        {"gsum_sum adds", by_sum, 3},
                        {"problem", problem},
                        {"config", plan.info.config}});
}

} // namespace

// Uses the smallest power of two for which selection picks this kind of plan.
void measure_host_cost(Rig &rig, Report &report, const std::string &plan_kind)
{
    for (int power = 10; power <= 30; power++) {
        std::string problem = "sum f32 2^" + std::to_string(power);
        Trial trial(rig, problem);
        Plan plan(trial.problem);
        BareLaunches bare(trial, plan);
        if (bare.kind() == plan_kind)
            return compare(trial, plan, bare, report, problem);
    }
    report.note("host cost: selection picks \"" + plan_kind + "\" at no size");
}
