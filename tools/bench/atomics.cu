// Hand-written sums by key with float atomics, in global memory and in shared memory.
#include "tools/bench/peers.cuh"

#include <climits>

namespace
{

constexpr int PACK_BYTES = 16, WARP = 32;
constexpr int SHARED_BLOCK = 1024, MAX_COPIES = 128;

// Each thread loads packs of neighbouring values.
struct Packs {
    unsigned count, in_row; // a vector has 0 in a row
    size_t keys_at;

    __device__ const int *keys(const void *input) const
    {
        return reinterpret_cast<const int *>(static_cast<const char *>(input) + keys_at);
    }

    // The pack of the results that a pack of a row goes to.
    __device__ unsigned target(const void *input, unsigned pack) const
    {
        return keys(input)[pack / in_row] * in_row + pack % in_row;
    }
};

// There are none unless the values fill whole packs.
Packs packs_of(const Problem &problem)
{
    const Segments &s = problem.segments;
    int64_t values = PACK_BYTES / bytes_of(problem.parsed.type);
    bool fills = s.width > 1 ? s.width % values == 0
                             : s.rows % values == 0 && problem.parsed.type == GSUM_F32;
    if (!fills || std::max(problem.elements(), problem.results) > INT_MAX)
        return {};
    return {unsigned(problem.elements() / values), unsigned(s.width / values), s.list_at};
}

// Gives `add` each f32 of a pack, after the place of its result.
template <class Add>
__device__ void add_each(const float4 *input, Packs packs, unsigned pack, Add add)
{
    float4 x = input[pack];
    int first = packs.in_row ? 4 * packs.target(input, pack) : 0;
    int4 places = packs.in_row ? int4{first, first + 1, first + 2, first + 3}
                               : reinterpret_cast<const int4 *>(packs.keys(input))[pack];
    add(places.x, x.x);
    add(places.y, x.y);
    add(places.z, x.z);
    add(places.w, x.w);
}

// From sm_90, one atomic adds a whole pack of a row.
__global__ void global_f32_kernel(const void *input, void *results, Packs packs)
{
    unsigned pack = blockIdx.x * blockDim.x + threadIdx.x;
    auto *values = static_cast<const float4 *>(input);
    if (pack >= packs.count)
        return;
#if __CUDA_ARCH__ >= 900
    if (packs.in_row) {
        atomicAdd(static_cast<float4 *>(results) + packs.target(input, pack), values[pack]);
        return;
    }
#endif
    add_each(values, packs, pack,
             [&](int place, float x) { atomicAdd(static_cast<float *>(results) + place, x); });
}

__global__ void global_bf16_kernel(const void *input, void *results, Packs packs)
{
    unsigned pack = blockIdx.x * blockDim.x + threadIdx.x;
    if (pack >= packs.count)
        return;
    uint4 x = static_cast<const uint4 *>(input)[pack];
    uint4 *target = static_cast<uint4 *>(results) + packs.target(input, pack);
#if __CUDA_ARCH__ >= 900
    asm volatile("red.global.add.noftz.v4.bf16x2 [%0], {%1, %2, %3, %4};"
                 :
                 : "l"(__cvta_generic_to_global(target)), "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w)
                 : "memory");
#else
    __nv_bfloat162_raw pairs[4];
    memcpy(pairs, &x, sizeof x);
    for (int i = 0; i < 4; i++)
        atomicAdd(reinterpret_cast<__nv_bfloat162 *>(target) + i, __nv_bfloat162(pairs[i]));
#endif
}

// Each result has `copies` neighbouring cells, a power of two, so that threads seldom collide.
__global__ void __launch_bounds__(SHARED_BLOCK, 2)
    shared_kernel(const float4 *input, float *results, Packs packs, int cell_count, int copies)
{
    extern __shared__ float cells[];
    for (int i = threadIdx.x; i < cell_count; i += SHARED_BLOCK)
        cells[i] = 0;
    __syncthreads();
    float *own = cells + threadIdx.x % copies;
    FOR_EACH_IN_GRID(pack, packs.count)
    {
        add_each(input, packs, pack,
                 [&](int place, float x) { atomicAdd(own + place * copies, x); });
    }
    __syncthreads();
    int lanes = min(copies, WARP), lane = threadIdx.x % WARP;
    for (int i = threadIdx.x; i - lane < cell_count; i += SHARED_BLOCK) { // whole warps shuffle
        float sum = i < cell_count ? cells[i] : 0;
        for (int distance = lanes / 2; distance > 0; distance /= 2)
            sum += __shfl_xor_sync(~0U, sum, distance);
        if (lane % lanes == 0 && sum != 0)
            atomicAdd(results + i / copies, sum);
    }
}

} // namespace

Call global_atomics(const Trial &trial)
{
    Packs packs = packs_of(trial.problem);
    if (packs.count == 0)
        return nullptr;
    auto kernel = trial.problem.parsed.type == GSUM_F32 ? global_f32_kernel : global_bf16_kernel;
    return [=, bytes = trial.problem.result_bytes, stream = trial.rig.stream](const void *input,
                                                                              void *results) {
        CHECK(cudaMemsetAsync(results, 0, bytes, stream));
        launch(kernel, (packs.count + BLOCK - 1) / BLOCK, stream, input, results, packs);
        return results;
    };
}

Call shared_atomics(const Trial &trial)
{
    const Problem &problem = trial.problem;
    Packs packs = packs_of(problem);
    size_t bytes = problem.result_bytes, room = trial.rig.device.sharedMemPerBlockOptin;
    if (packs.count == 0 || problem.parsed.type != GSUM_F32 || bytes > room)
        return nullptr;
    int copies = MAX_COPIES, resident;
    while (copies > 1 && copies * bytes > room / 2) // two blocks should share a multiprocessor
        copies /= 2;
    int cell_count = copies * problem.results;
    CHECK(cudaFuncSetAttribute(shared_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, room));
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, shared_kernel, SHARED_BLOCK,
                                                        copies * bytes));
    unsigned blocks = std::min<unsigned>(resident * trial.rig.device.multiProcessorCount,
                                         (packs.count + SHARED_BLOCK - 1) / SHARED_BLOCK);
    cudaLaunchConfig_t config = {blocks,           SHARED_BLOCK, copies * bytes,
                                 trial.rig.stream, nullptr,      0};
    return [=](const void *input, void *results) {
        CHECK(cudaMemsetAsync(results, 0, bytes, config.stream));
        CHECK(cudaLaunchKernelEx(&config, shared_kernel, static_cast<const float4 *>(input),
                                 static_cast<float *>(results), packs, cell_count, copies));
        return results;
    };
}
