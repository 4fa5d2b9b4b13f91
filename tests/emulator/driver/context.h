/* Emulated devices and their contexts. */
#pragma once

#include "tests/emulator/abi.h"
#include "tests/emulator/driver/entry.h"

enum { MAX_SHARED_BYTES = 48 << 10, MEMORY_KHZ = 1000000, BUS_BITS = 256 };

enum { MAX_DEVICES = 16 };

typedef struct gpu {
    int ordinal, sm, multiprocessors;
    size_t memory_bytes, used_bytes;
    double clock_us; /* advanced by work, never by the host's time */
    bool hung;
    CUcontext primary;
    int primary_references;
} gpu;

struct CUctx_st {
    gpu *device;
    unsigned long long id; /* 0 for a primary context that is released or reset */
};

CUresult devices_start(void);
gpu *device_at(CUdevice ordinal); /* NULL if there is none */

CUcontext context_current(void);
CUresult context_check(CUcontext context);

/* Waits for the device's work, all of which is done unless a kernel hangs. */
void device_wait(const gpu *device);
