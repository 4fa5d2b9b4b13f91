/* Plans: a problem bound to the loaded kernels of one config. */
#pragma once

#include "runtime/cuda/device.h"
#include "runtime/select/select.h"

#include <stdatomic.h>

struct gsum_plan {
    /* Nothing after `functions` changes once a plan is made. */
    atomic_int references;

    /* The kernels as loaded in the first context that ran them, which launch more cheaply. */
    atomic_flag functions_claimed;
    _Atomic(const struct context *) functions_context;
    CUfunction functions[VARIANT_MAX_PASSES];

    const device *device;
    CUkernel kernels[VARIANT_MAX_PASSES];
    uint64_t source_hash;
    form form;
    variant variant; /* without its source */
    selection selection;
};

/* These need no current context. Threads that make plans compile side by side. */

/* `settings` forces a config, as in generate_config; NULL selects one. */
gsum_status plan_create(gsum_plan **out, const form *f, const device *dev, const char *settings);

/* The same for a config whose variant is made. The caller keeps its source. */
gsum_status plan_of_variant(gsum_plan **out, const form *f, const device *dev, const config *c,
                            const variant *v);

/* Selects a config, and gives its recipe too. The caller frees the recipe, even after a failure. */
gsum_status plan_select(gsum_plan **out, const form *f, const device *dev, recipe **r);

/* A plan for other sizes. NULL if its recipe does not serve them, or memory ran out. */
gsum_plan *plan_resize(const gsum_plan *plan, const recipe *r, const form *f);

/* A list uses gsum's own scratch memory, since a graph must keep its table there. */
static inline size_t plan_workspace_bytes(const gsum_plan *plan)
{
    return plan->form.list ? 0 : scratch_bytes(plan->variant.scratch);
}

/* Equal for plans of one problem that launch the same code the same way. */
uint64_t plan_fingerprint(const gsum_plan *plan);
