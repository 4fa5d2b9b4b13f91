/* Loaded programs and their kernels. */
#pragma once

#include "tests/emulator/abi.h"
#include "tests/emulator/driver/context.h"

struct CUlib_st {
    unsigned long long id;
    int sm;
    bool is_ptx;
    char *source;
    void *object; /* from dlopen */
    size_t shared_bytes;
};

/* A CUfunction is one of these too, bound to a context. */
struct CUkern_st {
    CUlibrary library;
    const emu_kernel *code;
    char name[128];
    unsigned long long context_id; /* 0 for a CUkernel */
};

/* Checks that `kernel` is alive, and can run in `context`. */
CUresult kernel_check(CUkernel kernel, CUcontext context);

/* The calling thread's copy of the program's shared memory. */
void *kernel_shared_memory(CUkernel kernel);
