/* gsum-gen --header: exports a problem's tuned kernels as a CUDA C++ header. */
#pragma once

#include "runtime/codegen/generate.h"

typedef struct header_options {
    const char *name; /* the namespace; NULL for one such as gsum_sum_f32 */
    const char *file; /* NULL for standard output */
    const char *settings;
    gpu_model gpu; /* with no name, it stands for any model of its SM version */
    bool json;
} header_options;

/* GSUM_ERROR_INVALID means a mistake in the command line. No file is touched after one. */
gsum_status header_export(const gsum_problem *problem, const header_options *options);
