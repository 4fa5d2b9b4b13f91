/* Device 0, real or emulated, and buffers on it. Any failure fails the test. */
#pragma once

#include "runtime/cuda/device.h"
#include "tests/support/suite.h"

/* A byte that makes no answer of any type by accident. */
enum { POISON = 0xa5 };

/* Set by gpu_open. The stream is non-blocking; the functions below work on it and wait for it. */
extern const device *gpu_device;
extern CUcontext gpu_context;
extern CUstream gpu_stream;

/* A cmocka group set-up, which makes the device's primary context current. */
int gpu_open(void **state);

/* A buffer of exactly this size, so that the emulator and memcheck see any access past its end. */
void *gpu_allocate(size_t bytes);
void *gpu_poisoned(size_t bytes);
void *gpu_copy_of(const void *host, size_t bytes);
void gpu_free(void *buffer);

void gpu_write(void *buffer, const void *host, size_t bytes);
void gpu_read(void *host, const void *buffer, size_t bytes);

/* Fills a buffer of any size with repeats of a short pattern. */
void gpu_fill(void *buffer, size_t bytes, const void *pattern, size_t pattern_bytes);

void assert_poisoned(const void *buffer, size_t bytes);

/* The elements 1, 2, ... `count` as i32, and their sum. */
void *gpu_ramp(int64_t count);
int64_t ramp_sum(int64_t count);

int64_t gpu_read_i64(const void *buffer);

/* Call it once, after gpu_open. The library's launches then add to these counts. */
void gpu_count_launches(void);
extern int gpu_launches, gpu_dependent_launches;

CUstream gpu_new_stream(void);

/* A driver call that the library has no use for: `DRIVER_CALL(StreamWaitEvent, 3020)(...)`.
 * The version picks the signature. */
#define DRIVER_CALL(name, version) ((PFN_cu##name##_v##version)gpu_driver_call("cu" #name, version))
void *gpu_driver_call(const char *name, int version);

/* One of the controls in tests/emulator/control.h: `EMULATOR(calls)("nvrtc*")`. */
#define EMULATOR(name) ((__typeof__(&gsum_emu_##name))gpu_driver_symbol("gsum_emu_" #name))
void *gpu_driver_symbol(const char *name);
