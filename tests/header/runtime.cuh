// Enough of the CUDA runtime API for an exported launcher to run on the emulator, inside a kernel
// of one thread. It only writes down what was asked for, for the suite to do through the driver.
#undef __CUDACC_RTC__

typedef int int32_t;
typedef long int64_t;
typedef unsigned long uintptr_t;
typedef void *cudaStream_t;

enum cudaError_t { cudaSuccess, cudaErrorInvalidValue };
enum { cudaLaunchAttributeProgrammaticStreamSerialization = 6 };

struct dim3 {
    unsigned x;
    dim3(unsigned size = 1) : x(size)
    {
    }
};

struct cudaFuncAttributes {
    int ptxVersion;
};

struct cudaLaunchAttribute {
    int id;
    struct {
        int programmaticStreamSerializationAllowed;
    } val;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    cudaStream_t stream;
    cudaLaunchAttribute *attrs;
    unsigned numAttrs;
};

static launcher_record *record;

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, Kernel)
{
    attributes->ptxVersion = record->compiled_sm;
    return cudaSuccess;
}

template <class Call, class Sizes>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *shape, void (*kernel)(Call, Sizes),
                               Call call, Sizes sizes)
{
    recorded_launch &launch = record->launches[record->nlaunches++];
    launch = {(void *)kernel, shape->gridDim.x, shape->blockDim.x, shape->numAttrs};
    launch.run = [](const recorded_launch *self) {
        ((void (*)(Call, Sizes))self->kernel)(*(Call *)self->call, *(Sizes *)self->sizes);
    };
    memcpy(launch.call, &call, sizeof call);
    memcpy(launch.sizes, &sizes, sizeof sizes);
    return cudaSuccess;
}

extern "C" __global__ void replay(const recorded_launch *launch)
{
    launch->run(launch);
}
