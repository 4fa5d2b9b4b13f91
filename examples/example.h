/* What the C examples share: checks that stop at the first error, and the driver's start-up. */
#pragma once

#include <cuda.h>
#include <gsum.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(int holds, const char *complaint)
{
    if (!holds) {
        fprintf(stderr, "error: %s\n", complaint);
        exit(EXIT_FAILURE);
    }
}

static inline void check_gsum(gsum_status status)
{
    require(status == GSUM_OK, gsum_last_error());
}

static inline void check_cuda(CUresult result)
{
    if (result == CUDA_SUCCESS)
        return;
    const char *text = NULL; /* the driver has none for a code that it does not know */
    cuGetErrorString(result, &text);
    fprintf(stderr, "error: the CUDA driver gave %d: %s\n", (int)result, text ? text : "unknown");
    exit(EXIT_FAILURE);
}

/* A program on the runtime API needs none of this: cudaMalloc does it. */
static inline CUdevice use_first_gpu(void)
{
    CUdevice device;
    CUcontext context;
    check_cuda(cuInit(0));
    check_cuda(cuDeviceGet(&device, 0));
    check_cuda(cuDevicePrimaryCtxRetain(&context, device));
    check_cuda(cuCtxSetCurrent(context));
    return device;
}

/* New device memory, filled from `host` unless that is NULL. It lasts until the program ends. */
static inline void *device_array(const void *host, size_t bytes)
{
    CUdeviceptr address;
    check_cuda(cuMemAlloc(&address, bytes));
    if (host)
        check_cuda(cuMemcpyHtoD(address, host, bytes));
    return (void *)address;
}
