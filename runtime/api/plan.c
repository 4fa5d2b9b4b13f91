#include "runtime/api/plan.h"

#include "base/error.h"
#include "base/hash.h"
#include "runtime/compile/library.h"
#include "runtime/cuda/scratch.h"
#include "runtime/problem/catalog.h"
#include "runtime/problem/state.h"
#include "runtime/problem/text.h"
#include "runtime/select/recorder.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static gsum_status choose(gsum_plan *plan, const char *settings)
{
    selection *choice = &plan->selection;
    if (settings) {
        choice->rung = GSUM_RUNG_PINNED;
        snprintf(choice->reason, sizeof choice->reason, "pinned: given by the caller");
        return generate_config(&plan->form, &plan->device->model, settings, &choice->config);
    }
    TRY(select_config(&plan->form, &plan->device->model, choice));
    gsum_problem canonical = form_to_problem(&plan->form);
    error_log("%s runs %s (%s)", problem_print(&canonical).text, choice->config.text,
              choice->reason);
    return GSUM_OK;
}

static uint64_t fingerprint(const variant *v)
{
    uint64_t hash = hash_bytes(0, v->source, strlen(v->source));
    for (int i = 0; i < v->nlaunches; i++)
        hash = hash_word(hash_word(hash, v->launches[i].blocks), v->launches[i].threads);
    return hash_bytes(hash, v->sizes, (size_t)v->nsizes * sizeof *v->sizes);
}

static gsum_status load_kernels(gsum_plan *plan)
{
    const variant *v = &plan->variant;
    CUlibrary library = NULL;
    if (v->nlaunches > 0)
        TRY(library_get(v->source, plan->device->model.sm, &library));
    for (int i = 0; i < v->nlaunches; i++)
        TRY(CU(LibraryGetKernel, &plan->kernels[i], library, v->launches[i].kernel));
    plan->fingerprint = fingerprint(v);
    return GSUM_OK;
}

static gsum_status prepare(gsum_plan *plan, const char *settings)
{
    const gpu_model *gpu = &plan->device->model;
    TRY(choose(plan, settings));
    TRY(generate_variant(&plan->form, gpu, &plan->selection.config, &plan->variant));
    CUstreamCaptureMode mode = driver_relax_capture();
    gsum_status status = load_kernels(plan);
    driver_restore_capture(mode);
    free(plan->variant.source);
    plan->variant.source = NULL;
    return status;
}

gsum_status plan_create(gsum_plan **out, const form *f, const device *dev, const char *settings)
{
    *out = NULL;
    gsum_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return FAIL_NO_MEMORY();
    atomic_init(&plan->references, 1);
    plan->device = dev;
    plan->form = *f;
    int cancelling = 0; /* a thread that was cancelled in here would keep its locks */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    gsum_status status = prepare(plan, settings);
    if (!settings)
        recorder_note(f, status);
    pthread_setcancelstate(cancelling, &cancelling);
    if (status == GSUM_OK)
        *out = plan;
    else
        free(plan);
    return status;
}

gsum_status gsum_plan_create(gsum_plan **plan, const gsum_problem *problem, int ordinal)
{
    if (!plan)
        return FAIL(GSUM_ERROR_INVALID, "plan is null");
    *plan = NULL;
    form f;
    const device *dev = NULL;
    TRY(form_for_call(&f, problem));
    TRY(form_check_answer(&f));
    TRY(device_get(ordinal, &dev));
    return plan_create(plan, &f, dev, NULL);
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
        .second_type = does->partial ? GSUM_TYPE_DEFAULT : does->second_type,
        .results = plan->form.results,
        .bytes = form_bytes(&plan->form),
        .workspace_bytes = scratch_bytes(&plan->variant),
        .result_bytes = (size_t)catalog_type(plan->form.result_type)->bytes,
        .rung_name = select_rung_name(plan->selection.rung),
    };
    return GSUM_OK;
}

gsum_status gsum_state_bytes(const gsum_problem *problem, size_t *bytes)
{
    if (!bytes)
        return FAIL(GSUM_ERROR_INVALID, "bytes is null");
    form f;
    TRY(form_for_call(&f, problem));
    *bytes = (size_t)state_bytes(f.op, &f.operation);
    return GSUM_OK;
}
