// The first calls of a new process, beyond CUDA's own start, with a cold and a warm kernel cache.
#include "tools/bench/sections.cuh"

#include <cmath>
#include <filesystem>
#include <random>
#include <unistd.h>

namespace
{

constexpr int MAX_PAIRS = 3, SHAPES = 100;
constexpr double LOWEST_POWER = 15, HIGHEST_POWER = 27; // of two, in a random shape's elements
constexpr double BUDGET = 4e6;                          // CUDA itself may take seconds to start

double milliseconds_in_new_process(const std::string &problem)
{
    std::string command =
        "/proc/" + std::to_string(getpid()) + "/exe --first-call '" + problem + "'";
    FILE *child = popen(command.c_str(), "r");
    if (!child)
        throw std::runtime_error("cannot start a process");
    double milliseconds;
    bool printed = fscanf(child, "%lf", &milliseconds) == 1;
    if (pclose(child) != 0 || !printed)
        throw std::runtime_error("the new process failed");
    return milliseconds;
}

// An empty kernel cache, for the processes started from now on.
struct EmptyCache {
    EmptyCache() : folder(std::filesystem::temp_directory_path() / "gsum-bench-XXXXXX")
    {
        if (!mkdtemp(folder.data()))
            throw std::runtime_error("cannot make " + folder);
        setenv("GSUM_CACHE", folder.c_str(), 1);
        unsetenv("GSUM_SITE_CACHE");
        setenv("CUDA_CACHE_DISABLE", "1", 1); // NVRTC may use the driver's cache too
    }

    ~EmptyCache()
    {
        std::error_code ignored;
        std::filesystem::remove_all(folder, ignored);
    }

    int kernels() const
    {
        return std::count_if(std::filesystem::directory_iterator(folder), {}, [](const auto &file) {
            return file.path().filename().string().find(".sm_") != std::string::npos;
        });
    }

    std::string folder;
};

// The size is uniform in the logarithm, which is cut at a random place.
std::string random_shape(std::mt19937 &generator)
{
    using Uniform = std::uniform_real_distribution<double>;
    double power = Uniform(LOWEST_POWER, HIGHEST_POWER)(generator);
    double cut = Uniform(1, power - 1)(generator);
    return std::to_string(lround(exp2(cut))) + "x" + std::to_string(lround(exp2(power - cut)));
}

double time_first_call(const Problem &problem)
{
    auto input = device_array(problem.input_bytes), results = device_array(problem.result_bytes);
    fill_random(input.get(), problem.parsed.type, problem.input_bytes, nullptr);
    Reference reference(problem, input.get(), 0, 1, Data::UNIFORM, nullptr);
    double time = 0;
    reference.verify({{results.get(), 0}}, [&] {
        time = host_time([&] {
            CHECK(gsum_reduce(&problem.parsed, input.get(), results.get(), NULL, NULL));
            CHECK(cudaStreamSynchronize(nullptr));
        });
    });
    return time;
}

} // namespace

void time_own_first_calls(const std::string &text)
{
    size_t shape = text.find("RxC");
    std::mt19937 generator(1);
    double time = shape == text.npos ? time_first_call(Problem(text)) : 0;
    for (int i = 0; shape != text.npos && i < SHAPES; i++)
        time +=
            time_first_call(Problem(std::string(text).replace(shape, 3, random_shape(generator))));
    printf("%.3f\n", time / 1e3);
}

void measure_kernels(Rig &, Report &report, const std::string &row)
{
    EmptyCache cache;
    double seconds = milliseconds_in_new_process(row) / 1e3, kernels = cache.kernels();
    if (kernels == 0)
        throw std::runtime_error("no kernel reached the cache");
    report.record("kernels for 100 shapes", row, kernels);
    report.record("seconds for 100 shapes", row, seconds);
    report.row("kernels", {{"100 shapes", row}, {"kernels", kernels, 0}, {"seconds", seconds}});
}

void measure_first_call(Rig &, Report &report, const std::string &problem)
{
    std::vector<double> cold, warm;
    for (double spent = 0; cold.size() < MAX_PAIRS && spent < BUDGET;)
        spent += host_time([&] {
            EmptyCache cache;
            cold.push_back(milliseconds_in_new_process(problem));
            warm.push_back(milliseconds_in_new_process(problem));
        });
    report.record("first call, cold", problem, median(cold));
    report.record("first call, warm", problem, median(warm));
    report.row("first", {{"milliseconds", problem},
                         {"cold cache", median(cold), 1},
                         {"warm cache", median(warm), 1},
                         {"processes of each", double(cold.size()), 0}});
}
