#include "tests/support/gpu.h"

#include <dlfcn.h>
#include <stdlib.h>

const device *gpu_device;
CUcontext gpu_context;
CUstream gpu_stream;

int gpu_open(void **state)
{
    (void)state;
    assert_ok(device_get(0, &gpu_device));
    assert_ok(CU(DevicePrimaryCtxRetain, &gpu_context, gpu_device->handle));
    assert_ok(CU(CtxPushCurrent, gpu_context));
    gpu_stream = gpu_new_stream();
    return 0;
}

int gpu_launches, gpu_dependent_launches;
static PFN_cuLaunchKernelEx_v11060 launch_kernel;

static CUresult count_launch(const CUlaunchConfig *shape, CUfunction kernel, void **parameters,
                             void **extra)
{
    gpu_launches++;
    gpu_dependent_launches += (int)shape->numAttrs;
    return launch_kernel(shape, kernel, parameters, extra);
}

void gpu_count_launches(void)
{
    launch_kernel = cu.LaunchKernelEx;
    cu.LaunchKernelEx = count_launch;
}

CUstream gpu_new_stream(void)
{
    CUstream stream = NULL;
    assert_ok(CU(StreamCreate, &stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

void *gpu_allocate(size_t bytes)
{
    CUdeviceptr buffer = 0;
    assert_ok(CU(MemAlloc, &buffer, bytes ? bytes : 1));
    return (void *)buffer;
}

void *gpu_poisoned(size_t bytes)
{
    void *buffer = gpu_allocate(bytes);
    assert_ok(CU(MemsetD8Async, (CUdeviceptr)buffer, POISON, bytes, gpu_stream));
    assert_ok(CU(StreamSynchronize, gpu_stream));
    return buffer;
}

void *gpu_copy_of(const void *host, size_t bytes)
{
    void *buffer = gpu_allocate(bytes);
    gpu_write(buffer, host, bytes);
    return buffer;
}

void gpu_free(void *buffer)
{
    if (buffer)
        assert_ok(CU(MemFree, (CUdeviceptr)buffer));
}

void gpu_write(void *buffer, const void *host, size_t bytes)
{
    if (bytes > 0)
        assert_ok(CU(MemcpyHtoDAsync, (CUdeviceptr)buffer, host, bytes, gpu_stream));
    assert_ok(CU(StreamSynchronize, gpu_stream));
}

void gpu_read(void *host, const void *buffer, size_t bytes)
{
    if (bytes > 0)
        assert_ok(CU(MemcpyDtoHAsync, host, (CUdeviceptr)buffer, bytes, gpu_stream));
    assert_ok(CU(StreamSynchronize, gpu_stream));
}

void gpu_fill(void *buffer, size_t bytes, const void *pattern, size_t pattern_bytes)
{
    CUdeviceptr start = (CUdeviceptr)buffer;
    gpu_write(buffer, pattern, pattern_bytes < bytes ? pattern_bytes : bytes);
    for (size_t done = pattern_bytes; done < bytes; done *= 2) {
        size_t more = bytes - done < done ? bytes - done : done;
        assert_ok(CU(MemcpyDtoDAsync, start + done, start, more, gpu_stream));
    }
    assert_ok(CU(StreamSynchronize, gpu_stream));
}

void assert_poisoned(const void *buffer, size_t bytes)
{
    unsigned char *host = allocate(bytes);
    gpu_read(host, buffer, bytes);
    size_t intact = 0;
    while (intact < bytes && host[intact] == POISON)
        intact++;
    free(host);
    if (intact < bytes)
        fail_test("byte %zu was written, and should not have been", intact);
}

void *gpu_ramp(int64_t count)
{
    int32_t *host = allocate(count * sizeof *host);
    for (int32_t i = 0; i < count; i++)
        host[i] = i + 1;
    void *buffer = gpu_copy_of(host, count * sizeof *host);
    free(host);
    return buffer;
}

int64_t ramp_sum(int64_t count)
{
    return count * (count + 1) / 2;
}

int64_t gpu_read_i64(const void *buffer)
{
    int64_t host = 0;
    gpu_read(&host, buffer, sizeof host);
    return host;
}

void *gpu_driver_symbol(const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    void *symbol = driver ? dlsym(driver, name) : NULL;
    if (!symbol)
        fail_test("the driver has no %s", name);
    return symbol;
}

void *gpu_driver_call(const char *name, int version)
{
    PFN_cuGetProcAddress_v12000 find = gpu_driver_symbol("cuGetProcAddress_v2");
    void *call = NULL;
    if (find(name, &call, version, CU_GET_PROC_ADDRESS_DEFAULT, NULL) != CUDA_SUCCESS || !call)
        fail_test("the driver has no %s", name);
    return call;
}
