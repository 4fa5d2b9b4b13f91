/* A variant as a self-contained CUDA C++ header: see docs/headers.md. */
#pragma once

#include "runtime/codegen/generate.h"

typedef struct header_request {
    const char *name;             /* the namespace */
    const char *problem, *origin; /* for its heading */
    const char *tuned, *settings; /* a whole config or "", and changes to it */
} header_request;

typedef struct exported {
    char *source; /* the caller frees it */
    config config;
} exported;

/* `f` must have results, and be neither exact, partial nor a merge. */
gsum_status export_header(const form *f, const gpu_model *gpu, const header_request *wanted,
                          exported *out);
