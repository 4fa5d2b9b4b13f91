/* Plans: a problem bound to the loaded kernels of one config. */
#ifndef RUNTIME_API_PLAN_H
#define RUNTIME_API_PLAN_H

#include "runtime/cuda/device.h"
#include "runtime/select/select.h"

#include <stdatomic.h>

struct gsum_plan {
    /* Nothing after `functions` changes once a plan is made. */
    atomic_int references;

    /* The kernels as loaded in the first context that ran them, which launch more cheaply. */
    atomic_flag functions_claimed;
    _Atomic(const struct context *) functions_context;
    CUfunction functions[VARIANT_MAX_LAUNCHES];

    const device *device;
    form form;
    variant variant; /* without its source */
    CUkernel kernels[VARIANT_MAX_LAUNCHES];
    uint64_t
        fingerprint; /* equal for plans of one problem that launch the same code the same way */
    selection selection;
};

/* As gsum_plan_create. `settings` forces a config, as in generate_config; NULL selects one.
 * Needs no current context. Threads that create plans compile side by side. */
gsum_status plan_create(gsum_plan **out, const form *f, const device *dev, const char *settings);

#endif
