/* A piece of work for a stream: run at once, or kept in a graph to run later. */
#pragma once

#include "tests/emulator/abi.h"
#include "tests/emulator/driver/context.h"

enum { MAX_PARAMETER_BYTES = 4096 };

typedef struct copy_work {
    CUdeviceptr to, from; /* `from` is 0 for a fill */
    size_t size;
    bool to_device, from_device;
    unsigned pattern, pattern_size;
} copy_work;

typedef struct launch_work {
    CUkernel kernel;
    unsigned long long library_id;
    unsigned grid, block;
    bool starts_early; /* a programmatic dependent launch */
    _Alignas(16) char parameters[MAX_PARAMETER_BYTES];
} launch_work;

typedef struct work {
    void (*run)(struct work *, gpu *); /* also advances the device's clock */
    union {
        copy_work copy;
        launch_work launch;
    };
} work;

/* The scripted time of one piece of work that moves so many bytes. */
double work_microseconds(size_t bytes);

/* The next of the numbers that GSUM_EMU_SEED decides. */
uint64_t work_random(void);

/* Runs `job`, unless earlier work has faulted or hung. */
void work_run(work *job, gpu *device);

/* Faults the GPU: reports the message, and lets no more work run. */
void work_fault(CUresult error, const char *format, ...) __attribute__((format(printf, 2, 3)));
