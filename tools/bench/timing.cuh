// The ways of timing a reduction on the GPU. All times are in microseconds.
#pragma once

#include "tools/bench/reference.cuh"

#include <chrono>

double median(std::vector<double> samples);

template <class Work>
double host_time(const Work &work)
{
    auto start = std::chrono::steady_clock::now();
    work();
    auto end = std::chrono::steady_clock::now();
    return std::chrono::duration<double, std::micro>(end - start).count();
}

// The current GPU, with the stream and the input buffer that every row uses.
class Rig
{
  public:
    Rig();

    // The whole buffer, holding random values of the problem's type. The worst data is made for
    // the problem, once in every `stride` bytes. UNIFORM gives way to the usual data.
    // Each slice also gets the arrays of any segments.
    char *input(const Problem &problem, Data data, size_t stride);

    // Empties L2, then times what `work` queues, between two events.
    double time_cold(const std::function<void()> &work);

    // Waits, for a limited time, until reads are as fast as they were at the start.
    void settle();

    // Queues a kernel that reads an array and, unless it is null, one word more.
    void read(const void *array, size_t bytes, const void *word);

    // Queues an ordinary kernel that does nothing.
    void space();

    cudaDeviceProp device;
    cudaStream_t stream;
    size_t input_bytes;

  private:
    double time_reads();

    cudaEvent_t start_, end_;
    double usual_reads_;
    gsum_type input_type_ = GSUM_TYPE_DEFAULT;
    Data input_data_ = Data::UNIFORM;
    size_t flush_bytes_;
    std::shared_ptr<char> input_, flush_;
    std::shared_ptr<unsigned> sink_;
    std::shared_ptr<int> gate_;
};

// Queues one reduction on the rig's stream, and returns where its results will be. That is
// `results`, unless the peer can only allocate its own.
using Call = std::function<void *(const void *input, void *results)>;

// One problem's slices of the input, its outputs and its reference. Each timing throws if a
// result is wrong. A rig serves one trial at a time.
class Trial
{
  public:
    Trial(Rig &rig, const std::string &text, Data data = Data::UNIFORM);

    double between(const Call &call);      // two ordinary kernels, less their own time
    double after_writer(const Call &call); // the same, but the first has just written the input
    double stream(const Call &call);
    double alone(const Call &call);
    double warm(const Call &call); // one turn of the whole loop: write, reduce, read
    double copy();                 // as `between`, for a device copy that moves as many bytes

    bool fits_in_l2() const;
    char *input(int slice) const;
    char *results(int slice) const;

    Rig &rig;
    const Problem problem;

  private:
    size_t input_stride_, result_stride_;
    char *input_;

  public:
    const int slices;
    const Reference reference;

  private:
    enum class Spacer { NONE, EMPTY, WRITER };

    double replay(const Graph &graph, const std::vector<Answer> &answers, int times);
    double in_graph(const Call &call, Spacer spacer, int calls, int replays);
    double in_long_graph(const Call &call, Spacer spacer);
    void queue_spacer(Spacer spacer, int slice, int calls);
    double time_spacers(Spacer spacer, int calls);

    std::shared_ptr<char> results_;
};
