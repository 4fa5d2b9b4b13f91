/* NVRTC: finds the newest one that suits, and compiles source to a cubin. Needs no GPU. */
#pragma once

#include "gsum.h"

#include <stdbool.h>

enum { COMPILE_OLDEST_VERSION = 12000 }; /* of the driver and NVRTC */

/* What a kernel must run on, and how it must be compiled. */
typedef struct compile_target {
    int sm;
    int driver_version; /* 0 if any NVRTC will do */
    bool never_fuses;   /* a product and a sum must each be rounded */
} compile_target;

/* It holds PTX for a GPU whose major SM version NVRTC does not know. */
typedef struct cubin {
    void *bytes; /* the caller frees it */
    size_t size;
    uint64_t compiler; /* the compile_identity that made it */
} cubin;

/* Many threads may compile at once. With `report`, also gives the assembler's account of
 * registers, shared memory and spills, which the caller frees. */
gsum_status compile_source(const char *source, compile_target target, cubin *out, char **report);

/* The version of the NVRTC that compile_source would use: 13000 for 13.0. */
gsum_status compile_version(compile_target target, int *version);

/* Tells that NVRTC from any other; 0 if there is none. */
uint64_t compile_identity(compile_target target);
