// Times reductions between two kernels, in stream, alone and warm, and checks the results of every
// timed run.
#include "tools/bench/timing.cuh"

namespace
{

constexpr size_t INPUT_BYTES = size_t(4) << 30;
constexpr size_t SLICE_ALIGNMENT = 4096;
// Results have pages of their own. In a shared one, their speed would depend on what else lies
// there.
constexpr size_t PAGE = 2 << 20;
constexpr int64_t MAX_SLICES = 200, MAX_RESULTS = 1 << 28;
constexpr int STREAM_REPLAYS = 7, ALONE_CALLS = 11, WARM_TURNS = 100;
constexpr double REPLAY_BUDGET = 8000; // a slow peer makes fewer calls, to keep a replay this short
constexpr double SINGLE_CALL_TIME = 200'000; // a call that takes longer is not made again
constexpr int SETTLING_READS = 10, SETTLING_TRIES = 50;
constexpr double SETTLED = 1.02;
constexpr long long GATE_TIMEOUT_CYCLES = 10'000'000;

__global__ void read_kernel(const uint4 *array, int64_t count, const unsigned *word, unsigned *sink)
{
    unsigned mix = word ? *word : 0;
    FOR_EACH_IN_GRID(i, count)
    {
        uint4 value = array[i];
        mix ^= value.x ^ value.y ^ value.z ^ value.w;
    }
    if (mix == 0x9e3779b9) // keeps the loads, and almost never writes
        *sink = mix;
}

__global__ void spacer_kernel()
{
}

// It has a thread for each vector, since a loop over the grid would sweep the array once a wave.
__global__ void rewrite_kernel(uint4 *array, int64_t count, unsigned zero)
{
    FOR_EACH_IN_GRID(i, count)
    {
        uint4 value = array[i];
        array[i] = {value.x ^ zero, value.y ^ zero, value.z ^ zero, value.w ^ zero};
    }
}

// The timeout frees a host that waits for the GPU before it can open the gate.
__global__ void gate_kernel(const volatile int *open)
{
    for (long long start = clock64(); threadIdx.x == 0 && !*open;) {
        if (clock64() - start > GATE_TIMEOUT_CYCLES)
            break;
    }
}

int count_slices(const Rig &rig, const Problem &problem, size_t stride)
{
    if (stride > rig.input_bytes)
        throw std::runtime_error("the input is larger than the benchmark's buffer");
    int64_t by_results = std::max<int64_t>(MAX_RESULTS / problem.results, 1);
    return std::min({int64_t(rig.input_bytes / stride), by_results, MAX_SLICES});
}

} // namespace

double median(std::vector<double> samples)
{
    auto middle = samples.begin() + samples.size() / 2;
    std::nth_element(samples.begin(), middle, samples.end());
    return *middle;
}

Rig::Rig()
{
    size_t free_bytes, total_bytes;
    CHECK(cudaGetDeviceProperties(&device, 0));
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaEventCreate(&start_));
    CHECK(cudaEventCreate(&end_));
    input_bytes = std::min(INPUT_BYTES, round_up(free_bytes / 2, SLICE_ALIGNMENT));
    flush_bytes_ = std::max(size_t(256) << 20, size_t(5) * device.l2CacheSize);
    input_ = device_array(input_bytes);
    flush_ = device_array(flush_bytes_);
    sink_ = device_array<unsigned>(1);
    gate_ = pinned_array<int>(1);
    fill_random(flush_.get(), GSUM_F32, flush_bytes_, stream);
    for (int i = 0; i < 1000; i++) // raises the clocks
        read(flush_.get(), flush_bytes_, nullptr);
    CHECK(cudaStreamSynchronize(stream));
    std::vector<double> samples(STREAM_REPLAYS);
    for (double &sample : samples)
        sample = time_reads();
    usual_reads_ = median(samples);
}

double Rig::time_reads()
{
    return time_cold([&] {
        for (int i = 0; i < SETTLING_READS; i++)
            read(flush_.get(), flush_bytes_, nullptr);
    });
}

// For a while after gigabytes are freed, the memory is slower.
void Rig::settle()
{
    for (int i = 0; i < SETTLING_TRIES; i++) {
        if (time_reads() <= SETTLED * usual_reads_)
            return;
    }
    fputs("note: reads stay slower than at the start; the GPU may be shared or throttled\n",
          stderr);
}

char *Rig::input(const Problem &problem, Data data, size_t stride)
{
    gsum_type type = problem.parsed.type;
    if (data == Data::UNIFORM)
        data = usual_data(problem);
    if (data == Data::TELLING) {
        fill_telling(input_.get(), problem, input_bytes, stream);
    } else if (data == Data::TELESCOPING) {
        fill_telescoping(input_.get(), problem, input_bytes, stream);
    } else if (data == Data::SIGNS) {
        fill_signs(input_.get(), problem, input_bytes, stream);
    } else if (data == Data::WORST) {
        for (size_t at = 0; at + stride <= input_bytes; at += stride)
            fill_worst(input_.get() + at, problem, stream);
    } else if (type != input_type_ || data != input_data_) {
        fill_random(input_.get(), type, input_bytes, stream, data);
    }
    input_type_ = type;
    input_data_ = data;
    if (problem.segments || problem.parsed.where.type) {
        input_type_ = GSUM_TYPE_DEFAULT; // the next problem must fill it again
        int slices = count_slices(*this, problem, stride);
        if (problem.segments)
            write_segments(problem.segments, input_.get(), stride, slices, stream);
        else
            fill_masks(input_.get(), problem, stride, slices, stream);
    }
    return input_.get();
}

void Rig::read(const void *array, size_t bytes, const void *word)
{
    int64_t count = bytes / sizeof(uint4);
    launch(read_kernel, blocks_for(count), stream, static_cast<const uint4 *>(array), count,
           static_cast<const unsigned *>(word), sink_.get());
}

void Rig::space()
{
    launch(spacer_kernel, 1, stream);
}

// The gate is an ordinary launch, so it starts once the read has ended, and it never lets a
// dependent launch start early. It opens when all is queued, so the host's speed is not timed.
double Rig::time_cold(const std::function<void()> &work)
{
    read(flush_.get(), flush_bytes_, nullptr);
    volatile int *open = gate_.get();
    *open = 0;
    launch(gate_kernel, 1, stream, open);
    CHECK(cudaEventRecord(start_, stream));
    work();
    CHECK(cudaEventRecord(end_, stream));
    *open = 1;
    CHECK(cudaEventSynchronize(end_));
    float milliseconds;
    CHECK(cudaEventElapsedTime(&milliseconds, start_, end_));
    return milliseconds * 1e3;
}

Trial::Trial(Rig &owner, const std::string &text, Data data)
    : rig(owner), problem(text), input_stride_(round_up(problem.input_bytes, SLICE_ALIGNMENT)),
      result_stride_(round_up(problem.result_bytes, ARRAY_ALIGNMENT)),
      input_(rig.input(problem, data, input_stride_)),
      slices(count_slices(rig, problem, input_stride_)),
      reference(problem, input_, input_stride_, slices, data, rig.stream),
      results_(device_array(round_up(slices * result_stride_, PAGE)))
{
    rig.settle();
}

char *Trial::input(int slice) const
{
    return input_ + slice * input_stride_;
}

char *Trial::results(int slice) const
{
    return results_.get() + slice * result_stride_;
}

bool Trial::fits_in_l2() const
{
    return problem.input_bytes <= size_t(rig.device.l2CacheSize) / 2;
}

double Trial::replay(const Graph &graph, const std::vector<Answer> &answers, int times)
{
    std::vector<double> samples(times);
    for (double &sample : samples)
        reference.verify(answers, [&] { sample = rig.time_cold([&] { graph.replay(); }); });
    return median(samples) / answers.size();
}

// The kernel before a call, or after the last.
void Trial::queue_spacer(Spacer spacer, int slice, int calls)
{
    int64_t count = problem.input_bytes / sizeof(uint4);
    if (spacer == Spacer::WRITER && slice < calls)
        launch(rewrite_kernel, count / BLOCK + 1, rig.stream,
               reinterpret_cast<uint4 *>(input(slice)), count, 0U);
    else if (spacer != Spacer::NONE)
        rig.space();
}

// The time of the kernels around so many calls, for each call.
double Trial::time_spacers(Spacer spacer, int calls)
{
    if (spacer == Spacer::NONE)
        return 0;
    Graph graph(rig.stream, [&] {
        for (int slice = 0; slice <= calls; slice++)
            queue_spacer(spacer, slice, calls);
    });
    std::vector<double> samples(STREAM_REPLAYS);
    for (double &sample : samples)
        sample = rig.time_cold([&] { graph.replay(); });
    return median(samples) / calls;
}

// No slice is read twice in one replay, and L2 is emptied between replays.
double Trial::in_graph(const Call &call, Spacer spacer, int calls, int replays)
{
    std::vector<Answer> answers;
    Graph graph(rig.stream, [&] {
        for (int slice = 0; slice <= calls; slice++) {
            queue_spacer(spacer, slice, calls);
            if (slice < calls) {
                void *written = call(input(slice), results(slice));
                answers.push_back({written, slice, written != results(slice)});
            }
        }
    });
    return replay(graph, answers, replays) - time_spacers(spacer, calls);
}

double Trial::in_long_graph(const Call &call, Spacer spacer)
{
    call(input(0), results(0)); // loads the kernels, outside any capture
    rig.space();
    queue_spacer(spacer, 0, 1);
    double once = in_graph(call, Spacer::NONE, 1, 1);
    if (once > REPLAY_BUDGET) // lest a stray delay be taken for a slow peer
        once = in_graph(call, Spacer::NONE, 1, 1);
    if (once > REPLAY_BUDGET)
        return once;
    return in_graph(call, spacer, std::min<double>(slices, REPLAY_BUDGET / once), STREAM_REPLAYS);
}

double Trial::between(const Call &call)
{
    return in_long_graph(call, Spacer::EMPTY);
}

double Trial::after_writer(const Call &call)
{
    return in_long_graph(call, Spacer::WRITER);
}

double Trial::stream(const Call &call)
{
    return in_long_graph(call, Spacer::NONE);
}

double Trial::alone(const Call &call)
{
    double wait; // leaves out the host's part of a first call, which may compile kernels
    reference.verify({{results(0), 0}}, [&] {
        call(input(0), results(0));
        wait = host_time([&] { CHECK(cudaStreamSynchronize(rig.stream)); });
    });
    if (wait > SINGLE_CALL_TIME)
        return wait;
    std::vector<double> samples;
    for (int i = 0; i < ALONE_CALLS; i++) {
        int slice = i % slices;
        reference.verify({{results(slice), slice}}, [&] {
            samples.push_back(rig.time_cold([&] { call(input(slice), results(slice)); }));
        });
        if (i == 1 && std::min(samples[0], samples[1]) > REPLAY_BUDGET)
            return std::min(samples[0], samples[1]);
    }
    return median(samples);
}

// Each turn writes the first slice's own values again, so the reference still holds.
double Trial::warm(const Call &call)
{
    call(input(0), results(0));
    std::vector<Answer> answers;
    Graph graph(rig.stream, [&] {
        for (int turn = 0; turn < std::min(WARM_TURNS, slices); turn++) {
            fill_random(input(0), problem.parsed.type, problem.input_bytes, rig.stream);
            answers.push_back({call(input(0), results(turn)), 0});
            rig.read(input(0), problem.input_bytes, answers.back().results);
        }
    });
    return replay(graph, answers, STREAM_REPLAYS);
}

// A graph may give a copy to a slower engine than a stream does, so the faster way counts.
double Trial::copy()
{
    size_t bytes = (problem.read_bytes + problem.written_bytes) / 2;
    size_t stride = round_up(bytes, SLICE_ALIGNMENT);
    int calls = std::min<size_t>(slices, rig.input_bytes / stride);
    if (calls == 0)
        throw std::runtime_error("the copy is larger than the benchmark's buffer");
    auto target = device_array(calls * stride);
    auto copies = [&] {
        rig.space();
        for (int i = 0; i < calls; i++) {
            CHECK(cudaMemcpyAsync(target.get() + i * stride, input_ + i * stride, bytes,
                                  cudaMemcpyDeviceToDevice, rig.stream));
            rig.space();
        }
    };
    Graph graph(rig.stream, copies);
    std::vector<double> queued, replayed;
    for (int i = 0; i < STREAM_REPLAYS; i++) {
        queued.push_back(rig.time_cold(copies));
        replayed.push_back(rig.time_cold([&] { graph.replay(); }));
    }
    return std::min(median(queued), median(replayed)) / calls - time_spacers(Spacer::EMPTY, calls);
}
