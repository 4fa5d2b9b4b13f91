/* Copies and fills, whose device ranges must lie within one allocation. */
#include "tests/emulator/driver/memory.h"
#include "tests/emulator/driver/stream.h"

#include <string.h>

static bool in_bounds(CUdeviceptr address, size_t size, bool on_device)
{
    return address && (memory_find(address, size) || (!on_device && !memory_find(address, 1)));
}

static bool is_valid(const copy_work *copy)
{
    if (!in_bounds(copy->to, copy->size, copy->to_device))
        return false;
    return copy->pattern_size ? copy->to % copy->pattern_size == 0
                              : in_bounds(copy->from, copy->size, copy->from_device);
}

static void run_copy(work *job, gpu *device)
{
    const copy_work *copy = &job->copy;
    char *to = host_pointer(copy->to);
    if (!is_valid(copy))
        work_fault(CUDA_ERROR_ILLEGAL_ADDRESS, "a graph copies or fills memory that was freed");
    else if (copy->pattern_size == 0)
        memmove(to, host_pointer(copy->from), copy->size);
    else if (copy->pattern_size == 1)
        memset(to, (int)copy->pattern, copy->size);
    else
        for (size_t i = 0; i < copy->size; i += copy->pattern_size)
            memcpy(to + i, &copy->pattern, copy->pattern_size);
    device->clock_us += work_microseconds(copy->size);
}

static CUresult submit(copy_work copy, CUstream stream, bool waits)
{
    CHECK(stream_use(&stream));
    if (copy.size == 0)
        return CUDA_SUCCESS;
    REQUIRE(is_valid(&copy), INVALID_VALUE);
    work job = {.run = run_copy, .copy = copy};
    CHECK(stream_submit(stream, &job));
    if (waits || (!stream->capture && !memory_find(copy.to, 1)))
        device_wait(stream->context->device);
    return CUDA_SUCCESS;
}

/* Each of these defines a call that waits, and its Async twin. */
#define BOTH(name, version, suffix, async_suffix, description, ...)                                \
    API(name, version, suffix, __VA_ARGS__)                                                        \
    {                                                                                              \
        ENTER(NEEDS_CONTEXT);                                                                      \
        return submit(description, NULL, true);                                                    \
    }                                                                                              \
    API(name##Async, version, async_suffix, __VA_ARGS__, CUstream stream)                          \
    {                                                                                              \
        ENTER(NEEDS_CONTEXT);                                                                      \
        return submit(description, stream, false);                                                 \
    }

#define COPY(name, version, suffix, To, is_to_device, From, is_from_device)                        \
    BOTH(name, version, suffix, suffix,                                                            \
         ((copy_work){(CUdeviceptr)to, (CUdeviceptr)from, size, is_to_device, is_from_device, 0,   \
                      0}),                                                                         \
         To to, From from, size_t size)

#define FILL(name, Pattern)                                                                        \
    BOTH(name, 3020, _v2, ,                                                                        \
         ((copy_work){to, 0, count * sizeof pattern, true, false, pattern, sizeof pattern}),       \
         CUdeviceptr to, Pattern pattern, size_t count)

COPY(Memcpy, 4000, , CUdeviceptr, false, CUdeviceptr, false)
COPY(MemcpyHtoD, 3020, _v2, CUdeviceptr, true, const void *, false)
COPY(MemcpyDtoH, 3020, _v2, void *, false, CUdeviceptr, true)
COPY(MemcpyDtoD, 3020, _v2, CUdeviceptr, true, CUdeviceptr, true)
FILL(MemsetD8, unsigned char)
FILL(MemsetD16, unsigned short)
FILL(MemsetD32, unsigned)
