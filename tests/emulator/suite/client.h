/* A small client of the driver and NVRTC, for the emulator's own suite. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <cuda.h>
#include <nvrtc.h>

#define OK(call) assert_int_equal(call, CUDA_SUCCESS)
#define REFUSED(call, error) assert_int_equal(call, CUDA_ERROR_##error)

/* Compiles for sm_90. The caller frees `*out`: the image, or after a failure the log. */
nvrtcResult client_compile(const char *source, char **out);

/* The image of the suite's kernels, each of which takes (in, out, long long n). */
const char *client_image(void);

/* Makes device 0's primary context current, and loads the kernels. */
CUcontext client_start(void);

CUdeviceptr client_allocate(size_t bytes);
CUdeviceptr client_counting(unsigned count); /* 0, 1, 2 and so on, in 32 bits */
unsigned client_read(CUdeviceptr address);
CUstream client_stream(void);
CUevent client_event(void);

typedef struct launch {
    const char *kernel;
    unsigned grid, block;
    CUdeviceptr in, out;
    long long n;
    CUstream stream;
    int early; /* a programmatic dependent launch */
} launch;

CUresult client_launch(launch what);
#define LAUNCH(...) client_launch((launch){.kernel = __VA_ARGS__})

/* Checks that the launch faults with `error` for good, and with a message that has `words`. */
void client_expect_fault(launch what, CUresult error, const char *words);
#define FAULTS(error, words, ...)                                                                  \
    client_expect_fault((launch){.kernel = __VA_ARGS__}, CUDA_ERROR_##error, words)

/* A cmocka test that runs its state, a function, in a process of its own, since faults last. */
void client_isolate(void **state);
#define ISOLATED(test)                                                                             \
    {                                                                                              \
#test, client_isolate, NULL, NULL, (void *)(test)                                          \
    }
