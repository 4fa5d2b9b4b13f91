// What the figures rest on: the machine, and kernels whose times show that the method is sound.
#include "tools/bench/peers.cuh"
#include "tools/bench/sections.cuh"

namespace
{

constexpr int NEWEST_CUB = 300200, CALLS = 200, SAMPLES = 11;
constexpr long long BUSY_CYCLES = 20000;

// Works before it waits, as a dependent launch may.
__global__ void control_kernel(long long cycles)
{
    for (long long start = clock64(); cycles > 0 && clock64() - start < cycles;) {
    }
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
#endif
}

void launch_control(const Rig &rig, long long cycles, bool dependent)
{
    cudaLaunchAttribute attribute = {};
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {1, 32, 0, rig.stream, &attribute, 0};
    config.numAttrs = dependent && rig.device.major >= 9;
    CHECK(cudaLaunchKernelEx(&config, control_kernel, cycles));
}

double median_time(Rig &rig, const std::function<void()> &work)
{
    work();
    std::vector<double> samples(SAMPLES);
    for (double &sample : samples)
        sample = rig.time_cold(work);
    return median(samples);
}

double time_in_stream(Rig &rig, long long cycles, bool dependent)
{
    Graph graph(rig.stream, [&] {
        for (int i = 0; i < CALLS; i++)
            launch_control(rig, cycles, dependent);
    });
    return median_time(rig, [&] { graph.replay(); }) / CALLS;
}

} // namespace

void measure_machine(Rig &rig, Report &report, const std::string &)
{
    using std::to_string;
    double bandwidth;
    int driver, cub = cub_version();
    CHECK(gsum_device_bandwidth(GSUM_CURRENT_DEVICE, &bandwidth));
    CHECK(cudaDriverGetVersion(&driver));
    report.row("machine", {{"GPU", rig.device.name},
                           {"theoretical GB/s", bandwidth / 1e9, 0},
                           {"CUDA", to_string(driver / 1000) + "." + to_string(driver / 10 % 100)},
                           {"CUB", to_string(cub / 100000) + "." + to_string(cub / 100 % 1000) +
                                       "." + to_string(cub % 100)},
                           {"gsum", gsum_version()}});
    if (cub < NEWEST_CUB)
        report.note("this CUB is older than 3.2, so no target against it counts");
}

// If a dependent launch could start ahead of the first event, its early work would go untimed.
void measure_control(Rig &rig, Report &report, const std::string &row)
{
    long long cycles = row == "busy kernel" ? BUSY_CYCLES : 0;
    double ordinary = median_time(rig, [&] { launch_control(rig, cycles, false); });
    double dependent = median_time(rig, [&] { launch_control(rig, cycles, true); });
    report.row("controls", {{"microseconds", row},
                            {"stream", time_in_stream(rig, cycles, false)},
                            {"dependent stream", time_in_stream(rig, cycles, true)},
                            {"alone", ordinary},
                            {"dependent alone", dependent}});
    if (cycles > 0 && dependent < 0.85 * ordinary)
        report.fail(row,
                    "a dependent launch starts before the first event, which flatters `alone`");
}
