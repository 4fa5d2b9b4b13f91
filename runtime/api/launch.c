#include "runtime/api/launch.h"

#include "base/error.h"
#include "runtime/api/list.h"
#include "runtime/problem/catalog.h"

enum { GRAPHS_HOLD_DEPENDENT_LAUNCHES = 12030 }; /* from this driver on */

enum { ON_STREAM, IN_GRAPH, IN_WORKSPACE }; /* whose a call's scratch memory is */

/* The kernels' first parameter, as a variant's call_offsets lay it out. */
typedef struct kernel_call {
    const int16_t *offsets;
    const int64_t *sizes;   /* their second */
    const list_table *list; /* or NULL */
    _Alignas(8) char bytes[VARIANT_MAX_CALL_BYTES];
} kernel_call;

static inline void put(kernel_call *call, int field, const void *value, size_t bytes)
{
    if (call->offsets[field] >= 0)
        memcpy(call->bytes + call->offsets[field], value, bytes);
}

#define PUT(call, field, type, value) put(call, field, &(type){value}, sizeof(type))

static size_t size_of(gsum_type type)
{
    return (size_t)catalog_type(type)->bytes;
}

static void bind_arguments(const form *f, const arguments *args, kernel_call *call)
{
    const gsum_extras *extras = &args->extras;
    for (operand_role role = 0; role < ROLES; role = form_next_role(f, role)) {
        const operand *o = &f->operands[role];
        const void *pointer = o->type ? ROLE_POINTER(args, role) : NULL;
        bool is_one_value =
            role == ROLE_INITIAL && extras->initial_place != GSUM_INITIAL_PER_RESULT;
        if (pointer)
            PUT(call, role, CUdeviceptr,
                launch_address(pointer, is_one_value ? 0 : o->start, o->type));
    }
    PUT(call, FIELD_INITIAL_PLACE, int32_t, extras->initial ? 1 + extras->initial_place : 0);
    if (extras->initial && extras->initial_place == GSUM_INITIAL_ON_HOST)
        put(call, FIELD_INITIAL_VALUE, extras->initial, size_of(f->result_type));
    PUT(call, FIELD_INDEX_OFFSET, int64_t, extras->index_offset);
    for (int i = 0; i < f->operation.nparameters; i++)
        put(call, FIELD_PARAMETER + i, extras->parameters[i],
            size_of(f->operation.parameter_types[i]));
}

/* Failure costs only time: a CUkernel launches in any context. */
__attribute__((cold)) static void find_functions(gsum_plan *plan, const context *current)
{
    if (atomic_flag_test_and_set(&plan->functions_claimed))
        return;
    bool found = true;
    CUstreamCaptureMode mode = driver_relax_capture();
    for (int i = 0; i < plan->variant.npasses; i++)
        found &= cu.KernelGetFunction(&plan->functions[i], plan->kernels[i]) == CUDA_SUCCESS;
    driver_restore_capture(mode);
    if (found)
        plan->functions_context = current;
}

static gsum_status launch_one(const gsum_plan *plan, int index, kernel_call *call,
                              const stream_scope *where)
{
    const variant_pass *pass = &plan->variant.passes[index];
    PUT(call, FIELD_PASS, int16_t, (int16_t)index);
    CUlaunchAttribute dependent = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                   .value.programmaticStreamSerializationAllowed = 1};
    bool starts_early = plan->variant.dependent &&
                        (!where->capturing || driver_version() >= GRAPHS_HOLD_DEPENDENT_LAUNCHES);
    CUlaunchConfig shape = {.gridDimX = pass->blocks,
                            .gridDimY = 1,
                            .gridDimZ = 1,
                            .blockDimX = pass->threads,
                            .blockDimY = 1,
                            .blockDimZ = 1,
                            .sharedMemBytes = pass->shared_bytes,
                            .hStream = where->stream,
                            .attrs = &dependent,
                            .numAttrs = starts_early};
    bool at_home = plan->functions_context == where->context;
    CUfunction function = at_home ? plan->functions[index] : (CUfunction)plan->kernels[index];
    void *parameters[] = {call->bytes, (void *)call->sizes};
    return CU(LaunchKernelEx, &shape, function, parameters, NULL);
}

/* A list's table follows what the kernels keep in plain scratch memory. */
static size_t table_offset(const variant *v)
{
    return (v->scratch.plain + 15) / 16 * 16;
}

static gsum_status launch_passes(const gsum_plan *plan, kernel_call *call, int16_t owner,
                                 scratch_memory scratch, const stream_scope *where)
{
    const variant *v = &plan->variant;
    PUT(call, FIELD_SCRATCH, int16_t, owner);
    PUT(call, FIELD_MAILBOXES, CUdeviceptr, scratch.zeroed);
    PUT(call, FIELD_PLAIN, CUdeviceptr, scratch.plain);
    if (call->list) {
        PUT(call, FIELD_TABLE, CUdeviceptr, scratch.plain + table_offset(v));
        TRY(list_send(call->list, scratch.plain + table_offset(v), where));
    }
    for (int i = 0; i < v->npasses; i++)
        if (!v->passes[i].for_workspace || owner == IN_WORKSPACE)
            TRY(launch_one(plan, i, call, where));
    return GSUM_OK;
}

static gsum_status launch_with_scratch(const gsum_plan *plan, kernel_call *call,
                                       const stream_scope *where)
{
    scratch_pool *pool = where->context->scratch;
    scratch_size size = plan->variant.scratch;
    if (call->list)
        size.plain = table_offset(&plan->variant) + list_bytes(call->list);
    if (where->capturing) {
        scratch_memory memory;
        TRY(scratch_for_capture(pool, where->stream, size, &memory));
        return launch_passes(plan, call, IN_GRAPH, memory, where);
    }
    scratch_slot *slot = NULL;
    TRY(scratch_for_stream(pool, where->stream, where->stream_id, size, &slot));
    gsum_status status = launch_passes(plan, call, ON_STREAM, scratch_memory_of(slot), where);
    scratch_release(slot, where->stream);
    return status;
}

/* Only the call knows how many elements a list has, and that is the first of the sizes. */
static gsum_status launch_list(const gsum_plan *plan, kernel_call *call, int64_t index_offset,
                               const stream_scope *where)
{
    int64_t sizes[VARIANT_MAX_SIZES];
    memcpy(sizes, plan->variant.sizes, (size_t)plan->variant.nsizes * sizeof *sizes);
    sizes[0] = call->list->elements;
    kernel_call own = *call;
    own.sizes = sizes;
    PUT(&own, FIELD_ENTRIES, uint32_t, call->list->entries);
    PUT(&own, FIELD_INDEX_OFFSET, int64_t, index_offset + call->list->index_offset);
    return launch_with_scratch(plan, &own, where);
}

gsum_status launch_plan(const gsum_plan *plan, const arguments *args, fault_note *note,
                        const stream_scope *where)
{
    const variant *v = &plan->variant;
    kernel_call call;
    call.offsets = v->call_offsets;
    call.sizes = v->sizes;
    call.list = v->npasses > 0 ? args->list : NULL;
    memset(call.bytes, 0, (size_t)v->call_bytes);
    bind_arguments(&plan->form, args, &call);
    fault_report report = faults_report_to(note);
    if (!note && call.offsets[FIELD_REPORT] >= 0)
        TRY(faults_prepare(&where->context->faults, where->capturing ? NULL : &where->stream_id,
                           &report));
    put(&call, FIELD_REPORT, &report, sizeof report);
    if (!plan->functions_context)
        find_functions((gsum_plan *)plan, where->context);

    if (call.list)
        return launch_list(plan, &call, args->extras.index_offset, where);
    CUdeviceptr workspace = (CUdeviceptr)args->extras.workspace;
    if (!workspace && scratch_bytes(v->scratch) > 0)
        return launch_with_scratch(plan, &call, where);
    return launch_passes(plan, &call, IN_WORKSPACE,
                         (scratch_memory){workspace, workspace + v->scratch.zeroed}, where);
}
