#include "runtime/api/launch.h"

#include "base/error.h"
#include "runtime/problem/catalog.h"

enum { GRAPHS_HOLD_DEPENDENT_LAUNCHES = 12030 }; /* from this driver on */

enum { ON_STREAM, IN_GRAPH, IN_WORKSPACE }; /* whose a call's scratch memory is */

/* The kernels' first parameter. Its twin in templates/kernels/fragments/call.cu.in stops after the
 * last field that the kernel needs, and the driver copies no more. */
typedef struct kernel_call {
    CUdeviceptr input, result, plain, mailboxes;
    int16_t scratch, has_initial;
    int32_t initial_place;
    uint64_t initial[CATALOG_LARGEST_STRUCT / 8]; /* the value's bytes, or its address */
    CUdeviceptr second_result, others[GSUM_MAX_OTHERS];
    int64_t index_offset;
    fault_report report;
    uint64_t parameters[GSUM_MAX_PARAMETERS][OPERATION_LARGEST_PARAMETER / 8];
} kernel_call;

static size_t size_of(gsum_type type)
{
    return (size_t)catalog_type(type)->bytes;
}

static void bind_extras(const form *f, const gsum_extras *extras, kernel_call *call)
{
    const operation *does = &f->operation;
    call->index_offset = extras->index_offset;
    call->has_initial = (int16_t)(extras->initial != NULL);
    call->initial_place = (int32_t)extras->initial_place;
    if (extras->initial_place == GSUM_INITIAL_PER_RESULT)
        call->initial[0] = launch_address(extras->initial, f->result_start, f->result_type);
    else if (extras->initial_place == GSUM_INITIAL_ON_DEVICE)
        call->initial[0] = (CUdeviceptr)extras->initial;
    else if (extras->initial)
        memcpy(call->initial, extras->initial, size_of(f->result_type));
    if (extras->second_result)
        call->second_result =
            launch_address(extras->second_result, f->result_start, does->second_type);
    for (int i = 0; i < does->nothers; i++)
        call->others[i] =
            launch_address(extras->others[i], f->companion_starts[i], does->other_types[i]);
    for (int i = 0; i < does->nparameters; i++)
        memcpy(call->parameters[i], extras->parameters[i], size_of(does->parameter_types[i]));
}

/* Failure costs only time: a CUkernel launches in any context. */
__attribute__((cold)) static void find_functions(gsum_plan *plan, const context *current)
{
    if (atomic_flag_test_and_set(&plan->functions_claimed))
        return;
    bool found = true;
    CUstreamCaptureMode mode = driver_relax_capture();
    for (int i = 0; i < plan->variant.nlaunches; i++)
        found &= cu.KernelGetFunction(&plan->functions[i], plan->kernels[i]) == CUDA_SUCCESS;
    driver_restore_capture(mode);
    if (found)
        plan->functions_context = current;
}

static gsum_status launch_one(const gsum_plan *plan, int index, kernel_call *call,
                              const stream_scope *where)
{
    const variant_launch *launch = &plan->variant.launches[index];
    CUlaunchAttribute dependent = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                   .value.programmaticStreamSerializationAllowed = 1};
    bool starts_early = launch->dependent &&
                        (!where->capturing || driver_version() >= GRAPHS_HOLD_DEPENDENT_LAUNCHES);
    CUlaunchConfig shape = {.gridDimX = launch->blocks,
                            .gridDimY = 1,
                            .gridDimZ = 1,
                            .blockDimX = launch->threads,
                            .blockDimY = 1,
                            .blockDimZ = 1,
                            .hStream = where->stream,
                            .attrs = &dependent,
                            .numAttrs = starts_early};
    bool at_home = plan->functions_context == where->context;
    CUfunction function = at_home ? plan->functions[index] : (CUfunction)plan->kernels[index];
    void *parameters[] = {call, (void *)plan->variant.sizes};
    return CU(LaunchKernelEx, &shape, function, parameters, NULL);
}

static gsum_status launch_kernels(const gsum_plan *plan, kernel_call *call, scratch_memory scratch,
                                  const stream_scope *where)
{
    const variant *v = &plan->variant;
    call->mailboxes = scratch.zeroed;
    call->plain = scratch.plain;
    for (int i = 0; i < v->nlaunches; i++)
        if (!v->launches[i].for_workspace || call->scratch == IN_WORKSPACE)
            TRY(launch_one(plan, i, call, where));
    return GSUM_OK;
}

static gsum_status launch_with_scratch(const gsum_plan *plan, kernel_call *call,
                                       const stream_scope *where)
{
    scratch_pool *pool = where->context->scratch;
    if (where->capturing) {
        scratch_memory memory;
        call->scratch = IN_GRAPH;
        TRY(scratch_for_capture(pool, where->stream, plan->variant.scratch, &memory));
        return launch_kernels(plan, call, memory, where);
    }
    scratch_slot *slot = NULL;
    TRY(scratch_for_stream(pool, where->stream, where->stream_id, plan->variant.scratch, &slot));
    gsum_status status = launch_kernels(plan, call, scratch_memory_of(slot), where);
    scratch_release(slot, where->stream);
    return status;
}

gsum_status launch_plan(const gsum_plan *plan, const arguments *args, fault_note *note,
                        const stream_scope *where)
{
    const form *f = &plan->form;
    kernel_call call = {.input = launch_address(args->input, f->input.low, f->type),
                        .result = launch_address(args->result, f->result_start, f->result_type)};
    if (args->extras)
        bind_extras(f, args->extras, &call);
    if (note)
        call.report = faults_report_to(note);
    else if (f->operation.merges)
        TRY(faults_prepare(&where->context->faults, where->capturing ? NULL : &where->stream_id,
                           &call.report));
    if (!plan->functions_context)
        find_functions((gsum_plan *)plan, where->context);

    CUdeviceptr workspace = args->extras ? (CUdeviceptr)args->extras->workspace : 0;
    if (!workspace && scratch_bytes(&plan->variant) > 0)
        return launch_with_scratch(plan, &call, where);
    size_t mailboxes = plan->variant.scratch.zeroed;
    call.scratch = IN_WORKSPACE;
    return launch_kernels(plan, &call, (scratch_memory){workspace, workspace + mailboxes}, where);
}
