/* What the libFuzzer targets share. */
#pragma once

#include "base/gpu.h"
#include "gsum.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: not %s; the last error is: %s\n", __FILE__, __LINE__,          \
                    #condition, gsum_last_error());                                                \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define FUZZ_GPU (&(const gpu_model){"fuzzed", 90, 132, 5120, 2619000, 50 << 20})
