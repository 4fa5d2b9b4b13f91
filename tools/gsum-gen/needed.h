/* The kernels that the nodes of a cluster could ask for, when they run a workload. */
#pragma once

#include "base/gpu.h"
#include "tuner/run/workload.h"

/* A model that is in no database is covered if it has at most so many. */
enum { NEEDED_MOST_MULTIPROCESSORS = 256 };

typedef struct needed_kernel {
    char *source;
    bool never_fuses;
    uint64_t hash;
    const form *problem; /* the first that needs it */
} needed_kernel;

/* For one SM version. */
typedef struct needed {
    gpu_model *models; /* those with no name stand for the models that no database has */
    size_t nmodels;
    needed_kernel *kernels;
    size_t nkernels;
} needed;

/* Covers every model, or only those in a database whose name holds `gpu_name`. With `pool`, it
 * covers other sizes of each problem too. Call needed_free even if it fails. */
gsum_status needed_find(const workload *problems, int sm, const char *gpu_name, bool pool,
                        needed *out);

void needed_free(needed *d);
