#include "runtime/api/plan.h"

#include "base/error.h"
#include "base/hash.h"
#include "runtime/compile/library.h"
#include "runtime/cuda/scratch.h"
#include "runtime/problem/catalog.h"
#include "runtime/problem/state.h"

#include <stdlib.h>

static gsum_status load_kernels(gsum_plan *plan)
{
    const variant *v = &plan->variant;
    CUlibrary library = NULL;
    if (v->npasses > 0)
        TRY(library_get(v, plan->device->model.sm, &library));
    for (int i = 0; i < v->npasses; i++) {
        TRY(CU(LibraryGetKernel, &plan->kernels[i], library, v->passes[i].kernel));
        if (v->passes[i].shared_bytes > 0)
            TRY(CU(KernelSetAttribute, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                   (int)v->passes[i].shared_bytes, plan->kernels[i], plan->device->handle));
    }
    plan->source_hash = hash_bytes(0, v->source, strlen(v->source));
    return GSUM_OK;
}

static gsum_status create(gsum_plan **out, const form *f, const device *dev, const selection *s,
                          const variant *v)
{
    gsum_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return FAIL_NO_MEMORY();
    atomic_init(&plan->references, 1);
    plan->device = dev;
    plan->form = *f;
    plan->variant = *v;
    plan->selection = *s;
    CUstreamCaptureMode mode = driver_relax_capture();
    gsum_status status = load_kernels(plan);
    driver_restore_capture(mode);
    plan->variant.source = NULL;
    if (status == GSUM_OK)
        *out = plan;
    else
        free(plan);
    return status;
}

gsum_status plan_of_variant(gsum_plan **out, const form *f, const device *dev, const config *c,
                            const variant *v)
{
    *out = NULL;
    return create(out, f, dev,
                  &(selection){*c, GSUM_RUNG_PINNED, .reason = "pinned: given by the caller"}, v);
}

gsum_status plan_select(gsum_plan **out, const form *f, const device *dev, recipe **r)
{
    config_choice choice = {.builds = true};
    selection chosen;
    *out = NULL;
    gsum_status status = select_choice(f, &dev->model, &choice, &chosen);
    *r = choice.recipe;
    if (status == GSUM_OK)
        status = create(out, f, dev, &chosen, &choice.variant);
    free(choice.variant.source);
    return status;
}

gsum_status plan_create(gsum_plan **out, const form *f, const device *dev, const char *settings)
{
    recipe *r = NULL;
    config c;
    variant v;
    *out = NULL;
    if (!settings) {
        gsum_status status = plan_select(out, f, dev, &r);
        free(r);
        return status;
    }
    TRY(generate_config(f, &dev->model, settings, &c));
    TRY(generate_variant(f, &dev->model, &c, &v));
    gsum_status status = plan_of_variant(out, f, dev, &c, &v);
    free(v.source);
    return status;
}

gsum_plan *plan_resize(const gsum_plan *plan, const recipe *r, const form *f)
{
    gsum_plan *resized = malloc(sizeof *resized);
    /* The memory is seldom in a cache, so the unused ends of the long members are left alone. */
    if (resized)
        memcpy(&resized->variant, &plan->variant, offsetof(variant, sizes));
    if (!resized || !recipe_apply(r, f, &resized->variant)) {
        free(resized);
        return NULL;
    }
    const struct context *home = plan->functions_context;
    memset(resized, 0, offsetof(gsum_plan, form));
    atomic_init(&resized->references, 1);
    if (home) {
        memcpy(resized->functions, plan->functions, sizeof plan->functions);
        atomic_init(&resized->functions_context, home);
    }
    resized->device = plan->device;
    resized->source_hash = plan->source_hash;
    memcpy(resized->kernels, plan->kernels, sizeof plan->kernels);
    resized->form = *f;
    memcpy(&resized->selection, &plan->selection,
           offsetof(selection, reason) + strlen(plan->selection.reason) + 1);
    return resized;
}

uint64_t plan_fingerprint(const gsum_plan *plan)
{
    const variant *v = &plan->variant;
    uint64_t hash = plan->source_hash;
    for (int i = 0; i < v->npasses; i++)
        hash = hash_word(hash_word(hash, v->passes[i].blocks), v->passes[i].threads);
    return hash_bytes(hash, v->sizes, (size_t)v->nsizes * sizeof *v->sizes);
}

void gsum_plan_destroy(gsum_plan *plan)
{
    if (plan && atomic_fetch_sub(&plan->references, 1) == 1)
        free(plan);
}

gsum_status gsum_plan_describe(const gsum_plan *plan, gsum_plan_info *info)
{
    if (!plan || !info)
        return FAIL(GSUM_ERROR_INVALID, "%s is null", plan ? "info" : "plan");
    const operation *does = &plan->form.operation;
    *info = (gsum_plan_info){
        .config = plan->selection.config.text,
        .reason = plan->selection.reason,
        .rung = plan->selection.rung,
        .result_type = does->result_type,
        .second_type = plan->form.operands[ROLE_SECOND].type,
        .results = catalog_op_has(plan->form.op, OP_CUTS) ? plan->form.operands[ROLE_RESULT].length
                                                          : plan->form.results,
        .bytes = form_bytes(&plan->form),
        .workspace_bytes = plan_workspace_bytes(plan),
        .result_bytes = (size_t)catalog_type(plan->form.result_type)->bytes,
        .rung_name = select_rung_name(plan->selection.rung),
    };
    for (gsum_op op = GSUM_SUM; does->stats >> op; op++)
        info->stat_types[op] = does->stats >> op & 1 ? operation_member_type(does, op) : 0;
    return GSUM_OK;
}

gsum_status gsum_state_bytes(const gsum_problem *problem, size_t *bytes)
{
    if (!bytes)
        return FAIL(GSUM_ERROR_INVALID, "bytes is null");
    form f;
    TRY(form_for_call(&f, problem));
    if (f.op == GSUM_STATS)
        return INVALID("each operator of stats has states of its own: ask for each one's size");
    *bytes = (size_t)state_bytes(f.op, &f.operation);
    return GSUM_OK;
}
