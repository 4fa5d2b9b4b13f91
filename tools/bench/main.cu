// gsum-bench: runs the chosen rows of the whole-array benchmark, and survives one that faults.
#include "tools/bench/sections.cuh"

#include <cstring>
#include <getopt.h>
#include <sys/wait.h>
#include <unistd.h>

namespace
{

const char HELP[] = R"(Usage: gsum-bench [OPTION]... [SECTION]...
Times gsum's sums on the first visible GPU, and prints Markdown tables.

Sections (all of them, if none is named):
  controls    empty and busy kernels, which test the method
  whole       sum f32 against CUB: between two kernels, in stream, alone and warm
  writer      sum f32 against CUB, after a kernel that has written the input
  wall        the host's clock around a call and its wait, against CUB
  bandwidth   4 GiB sums, as a percentage of the theoretical bandwidth
  exact       exact sums against ordinary ones, whole and along axes
  host        a call's cost to the host, over a bare launch
  sizes       what a size that was not met before adds to that
  first       a new process's first call
  kernels     the kernels that a new process compiles for 100 random shapes

  --rows TEXT           only rows whose name contains TEXT; may be repeated
  --json                print one JSON object for each row, in place of tables
  --output FILE         also write those objects to FILE
  --first-call PROBLEM  only print the milliseconds of this process's first call,
                        or of those for 100 shapes if its shape is RxC
  --help, --version

Exits with 1 if a row failed or a result was wrong. A missed target is not a failure.

Examples:
  gsum-bench --output whole.jsonl
  gsum-bench whole bandwidth --rows 2^20 --rows f16
)";

constexpr unsigned ROW_SECONDS = 30;
constexpr int EXIT_USAGE = 2;

struct Section {
    std::string name;
    void (*measure)(Rig &, Report &, const std::string &row);
    std::vector<std::string> rows;
};

const Section MACHINE = {"machine", measure_machine, {}};

// `first` and `kernels` are last, since they change the environment.
const Section SECTIONS[] = {
    {"controls", measure_control, {"empty kernel", "busy kernel"}},
    {"whole",
     measure_whole,
     {"sum f32 2^10", "sum f32 2^12", "sum f32 2^14", "sum f32 2^16", "sum f32 2^18",
      "sum f32 2^20", "sum f32 2^22", "sum f32 2^24", "sum f32 2^26", "sum f32 2^28",
      "sum f32 2^30"}},
    {"writer", measure_writer, {"32 MiB", "48 MiB", "64 MiB", "96 MiB", "128 MiB", "256 MiB"}},
    {"wall", measure_wall, {"sum f32 4x4", "sum f32 128x128", "sum f32 1000x1001"}},
    {"bandwidth",
     measure_bandwidth,
     {"sum f32 2^30", "sum f64 2^29", "sum f16 2^31", "sum i8 2^32"}},
    {"exact", measure_exact, exact_rows()},
    {"host", measure_host_cost, {"one block", "last block", "two launches"}},
    {"sizes",
     measure_new_sizes,
     {"sum f32 1000..4000000", "argmax f32 1000..100000", "mean f32 8x1..4096x256 axes=1",
      "var f32 1..4096x768 axes=1", "sum f16 512x1..4096 axes=0"}},
    {"first", measure_first_call, {"sum f32 2^24"}},
    {"kernels",
     measure_kernels,
     {"mean f32 RxC axes=0 skipnan", "mean f32 RxC axes=1 skipnan", "sum f32 RxC axes=0",
      "sum f32 RxC axes=1"}},
};

const Target TARGETS[] = {
    {"between speed", Target::MEAN_AT_LEAST, 1.12, 11},
    {"between speed", Target::EACH_AT_LEAST, 1 / 1.03, 11},
    {"stream speed", Target::MEAN_AT_LEAST, 1.12, 11},
    {"stream speed", Target::EACH_AT_LEAST, 1 / 1.03, 11},
    {"alone speed", Target::MEAN_AT_LEAST, 1.12, 11},
    {"alone speed", Target::EACH_AT_LEAST, 1 / 1.03, 11},
    {"warm speed", Target::MEAN_AT_LEAST, 1, 7},
    {"speed after a writer, 48 to 128 MiB", Target::MEAN_AT_LEAST, 1.3, 4},
    {"wall speed, device result", Target::MEAN_AT_LEAST, 1, 3},
    {"wall speed, host result", Target::MEAN_AT_LEAST, 1, 3},
    {"percent, f32 and f64", Target::EACH_AT_LEAST, 94, 2},
    {"percent, f16 and i8", Target::EACH_AT_LEAST, 92, 2},
    {"exact over ordinary, large", Target::EACH_AT_MOST, 1.03, 14},
    {"exact's excess over 2 us or 10%", Target::EACH_AT_MOST, 1, 18},
    {"exact's speed against CUB", Target::EACH_AT_LEAST, 1, 4},
    {"worst data over ordinary", Target::EACH_AT_MOST, 4, 12},
    {"host cost, plan", Target::EACH_AT_MOST, 0.3, 3},
    {"host cost, gsum_sum", Target::EACH_AT_MOST, 1, 3},
    {"host cost, new size", Target::EACH_AT_MOST, 5, 5},
    {"first call, cold", Target::EACH_AT_MOST, 300, 1},
    {"first call, warm", Target::EACH_AT_MOST, 20, 1},
    {"kernels for 100 shapes", Target::EACH_AT_MOST, 12, 4},
    {"seconds for 100 shapes", Target::EACH_AT_MOST, 1.5, 4},
};

struct Options {
    std::vector<std::string> sections, rows;
    bool json = false;
    const char *output = nullptr, *first_call = nullptr;
};

struct Job {
    const Section *section;
    std::string row;
};

[[noreturn]] void usage_error(const std::string &why)
{
    fprintf(stderr, "gsum-bench: %s; try --help\n", why.c_str());
    exit(EXIT_USAGE);
}

Options parse_options(int argc, char **argv)
{
    static const option known[] = {{"rows", required_argument, nullptr, 'r'},
                                   {"json", no_argument, nullptr, 'j'},
                                   {"output", required_argument, nullptr, 'o'},
                                   {"first-call", required_argument, nullptr, 'f'},
                                   {"help", no_argument, nullptr, 'h'},
                                   {"version", no_argument, nullptr, 'v'},
                                   {}};
    Options options;
    for (int key; (key = getopt_long(argc, argv, "", known, nullptr)) != -1;) {
        switch (key) {
        case 'r':
            options.rows.push_back(optarg);
            break;
        case 'j':
            options.json = true;
            break;
        case 'o':
            options.output = optarg;
            break;
        case 'f':
            options.first_call = optarg;
            break;
        case 'h':
            fputs(HELP, stdout);
            exit(EXIT_SUCCESS);
        case 'v':
            puts("gsum-bench " GSUM_VERSION);
            exit(EXIT_SUCCESS);
        default:
            usage_error("bad option");
        }
    }
    options.sections.assign(argv + optind, argv + argc);
    return options;
}

std::vector<Job> choose_jobs(const Options &options)
{
    const auto &names = options.sections, &parts = options.rows;
    for (const std::string &name : names)
        if (std::none_of(std::begin(SECTIONS), std::end(SECTIONS),
                         [&](const Section &section) { return section.name == name; }))
            usage_error("there is no section named " + name);

    std::vector<Job> jobs = {{&MACHINE, "machine"}};
    for (const Section &section : SECTIONS) {
        if (!names.empty() && !std::count(names.begin(), names.end(), section.name))
            continue;
        for (const std::string &row : section.rows) {
            auto in_row = [&](const std::string &part) { return row.find(part) != row.npos; };
            if (parts.empty() || std::any_of(parts.begin(), parts.end(), in_row))
                jobs.push_back({&section, row});
        }
    }
    if (jobs.size() == 1)
        usage_error("no row matches");
    return jobs;
}

// Runs jobs until they end or the GPU is lost.
int run_in_child(const std::vector<Job> &jobs, size_t &started, Report &report)
{
    std::unique_ptr<Rig> rig;
    report.attempt("starting CUDA", [&] { return rig = std::make_unique<Rig>(), 0; });
    if (!rig)
        return EXIT_FAILURE;
    do {
        const Job &job = jobs[started++];
        alarm(ROW_SECONDS);
        report.attempt(job.row, [&] { return job.section->measure(*rig, report, job.row), 0; });
    } while (started < jobs.size() && gpu_is_usable());
    return EXIT_SUCCESS;
}

// This process never starts CUDA, so it can always fork a child that carries on.
void run_jobs(const std::vector<Job> &jobs, Report &report)
{
    size_t &started = *static_cast<size_t *>(shared_memory(sizeof(size_t)));
    while (started < jobs.size()) {
        size_t before = started;
        pid_t child = fork();
        if (child == 0)
            _exit(run_in_child(jobs, started, report));
        int status;
        if (child < 0 || waitpid(child, &status, 0) < 0)
            throw std::runtime_error(std::string("cannot run a process: ") + strerror(errno));
        if (WIFSIGNALED(status))
            report.fail(started > before ? jobs[started - 1].row : "starting CUDA",
                        strsignal(WTERMSIG(status)));
        if (started == before)
            return;
    }
}

int run(const Options &options)
{
    if (options.first_call) {
        time_own_first_calls(options.first_call);
        return EXIT_SUCCESS;
    }
    std::vector<Job> jobs = choose_jobs(options);
    FILE *output = options.output ? fopen(options.output, "w") : nullptr;
    if (options.output && !output)
        throw std::runtime_error(std::string(options.output) + ": " + strerror(errno));
    Report report(options.json, output);
    run_jobs(jobs, report);
    for (const Target &target : TARGETS)
        report.judge(target);
    return report.any_failed() ? EXIT_FAILURE : EXIT_SUCCESS;
}

} // namespace

int main(int argc, char **argv)
{
    try {
        return run(parse_options(argc, argv));
    } catch (const std::exception &error) {
        fprintf(stderr, "gsum-bench: %s\n", error.what());
        return EXIT_FAILURE;
    }
}
