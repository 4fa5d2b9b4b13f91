// The CUDA runtime for C++: a failed call throws, and memory and graphs free themselves.
#pragma once

#include "gsum.h"

#include <cuda_runtime.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#define CHECK(call) check((call), #call)

inline void check(cudaError_t status, const char *call)
{
    if (status == cudaSuccess)
        return;
    cudaGetLastError(); // or the next launch would be blamed too
    throw std::runtime_error(std::string(call) + ": " + cudaGetErrorString(status));
}

inline void check(gsum_status status, const char *)
{
    if (status != GSUM_OK)
        throw std::runtime_error(std::string("gsum: ") + gsum_last_error());
}

// After a kernel has faulted, only a new process can use the GPU.
inline bool gpu_is_usable()
{
    return cudaDeviceSynchronize() == cudaSuccess;
}

template <class T = char>
std::shared_ptr<T> device_array(size_t count)
{
    T *memory;
    CHECK(cudaMalloc(&memory, std::max<size_t>(count, 1) * sizeof(T)));
    return {memory, cudaFree};
}

template <class T>
std::shared_ptr<T> pinned_array(size_t count)
{
    T *memory;
    CHECK(cudaMallocHost(&memory, count * sizeof(T)));
    return {memory, cudaFreeHost};
}

constexpr size_t ARRAY_ALIGNMENT = 256; // as cudaMalloc gives

inline size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

constexpr int BLOCK = 256;

// Enough blocks for a grid-stride loop over `count` items.
inline unsigned blocks_for(int64_t count)
{
    return std::clamp<int64_t>((count + BLOCK - 1) / BLOCK, 1, 2048);
}

#define FOR_EACH_IN_GRID(i, count)                                                                 \
    for (int64_t i = blockIdx.x * int64_t(blockDim.x) + threadIdx.x; i < (count);                  \
         i += gridDim.x * int64_t(blockDim.x))

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, cudaStream_t stream, Arguments... arguments)
{
    cudaLaunchConfig_t config = {grid, BLOCK, 0, stream, nullptr, 0};
    CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
}

// Whatever `work` queues on a stream, captured for replay there.
class Graph
{
  public:
    Graph(cudaStream_t stream, const std::function<void()> &work) : stream_(stream)
    {
        // Relaxed, so that a peer's memory pool may grow meanwhile.
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
        try {
            work();
        } catch (...) {
            end_capture();
            cudaGetLastError();
            throw;
        }
        CHECK(end_capture());
        cudaGraphExec_t executable;
        CHECK(cudaGraphInstantiate(&executable, handle(), 0));
        executable_.reset(executable, cudaGraphExecDestroy);
        CHECK(cudaGraphUpload(executable, stream));
    }

    void replay() const
    {
        CHECK(cudaGraphLaunch(executable_.get(), stream_));
    }

    cudaGraph_t handle() const
    {
        return graph_.get();
    }

  private:
    cudaError_t end_capture()
    {
        cudaGraph_t graph;
        cudaError_t status = cudaStreamEndCapture(stream_, &graph);
        if (status == cudaSuccess)
            graph_.reset(graph, cudaGraphDestroy);
        return status;
    }

    cudaStream_t stream_;
    std::shared_ptr<CUgraph_st> graph_;
    std::shared_ptr<CUgraphExec_st> executable_;
};
