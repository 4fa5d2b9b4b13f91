#include "tuner/measure/rig.h"

#include "base/error.h"
#include "tools/cli/cli.h"

#include <math.h>
#include <unistd.h>

enum { FLUSH_L2_MULTIPLE = 3, LEAST_L2_BYTES = 4096, FLUSH_FILL = 0x3b, PARAMETER_VALUE = 2 };

static void *as_pointer(CUdeviceptr address)
{
    return (void *)(uintptr_t)address;
}

static gsum_status reserve(rig_buffer *buffer, size_t bytes)
{
    if (bytes <= buffer->capacity)
        return GSUM_OK;
    if (buffer->capacity)
        TRY(CU(MemFree, buffer->start));
    buffer->capacity = 0;
    TRY(CU(MemAlloc, &buffer->start, bytes));
    buffer->capacity = bytes;
    return GSUM_OK;
}

static gsum_status reserve_host(rig *r, size_t bytes)
{
    if (bytes <= r->host_capacity)
        return GSUM_OK;
    if (r->host_capacity)
        TRY(CU(MemFreeHost, r->host));
    r->host_capacity = 0;
    void *host = NULL;
    TRY(CU(MemHostAlloc, &host, bytes, 0));
    r->host = host;
    r->host_capacity = bytes;
    return GSUM_OK;
}

/* Reading leaves L2 clean. Writing would leave lines that the timed kernel must write back.
 * The loads are ordinary ones: with cache=no_l1, small inputs are timed as if still in L2. */
static gsum_status prepare_flush(rig *r)
{
    int64_t count = FLUSH_L2_MULTIPLE * r->l2_bytes / (int64_t)sizeof(float);
    form f;
    TRY(form_from_problem(&f, &(gsum_problem){.type = GSUM_F32, .ndim = 1, .shape = {count}}));
    TRY(plan_create(&r->flush, &f, r->device, "cache=default"));
    TRY(form_from_problem(&f, &(gsum_problem){.type = GSUM_F32, .ndim = 1, .shape = {2}}));
    TRY(plan_create(&r->tiny, &f, r->device, ""));
    TRY(reserve(&r->flush_data, RIG_MARGIN + (size_t)count * sizeof(float)));
    return CU(MemsetD8Async, r->flush_data.start, FLUSH_FILL, r->flush_data.capacity, r->stream);
}

gsum_status rig_open(rig *r, const device *dev, int64_t memory_limit, watch *w)
{
    CUcontext context = NULL;
    size_t free_bytes = 0, total_bytes = 0;
    r->device = dev;
    r->watch = w;
    r->l2_bytes = dev->model.l2_bytes > LEAST_L2_BYTES ? dev->model.l2_bytes : LEAST_L2_BYTES;
    TRY(device_primary_context(dev, &context));
    TRY(CU(CtxPushCurrent, context));
    TRY(CU(MemGetInfo, &free_bytes, &total_bytes));
    r->memory_limit = memory_limit ? memory_limit : (int64_t)(free_bytes / 2);
    TRY(CU(StreamCreate, &r->stream, CU_STREAM_NON_BLOCKING));
    for (int i = 0; i < RIG_EVENTS; i++)
        TRY(CU(EventCreate, &r->events[i], CU_EVENT_DEFAULT));
    return prepare_flush(r);
}

static size_t array_bytes(const rig *r, const rig_array *a)
{
    return (size_t)((r->slices * a->pitch + 2 * (int64_t)RIG_MARGIN) * a->size);
}

/* Copies one period to the device, and doubles it there. */
static gsum_status fill_input(rig *r, int input)
{
    const rig_array *a = &r->inputs[input];
    size_t bytes = array_bytes(r, a), period = (size_t)(PERIOD * a->size);
    size_t filled = bytes < period ? bytes : period;
    pattern_make(&r->data[input], &r->form, input);
    TRY(CU(MemcpyHtoDAsync, a->start, r->data[input].bytes, filled, r->stream));
    for (; filled < bytes; filled *= 2) {
        size_t more = bytes - filled < filled ? bytes - filled : filled;
        TRY(CU(MemcpyDtoDAsync, a->start + filled, a->start, more, r->stream));
    }
    return GSUM_OK;
}

static rig_array describe_array(gsum_type type, form_span span)
{
    return (rig_array){.type = type,
                       .size = catalog_type(type)->bytes,
                       .pitch = (span.length + RIG_MARGIN - 1) / RIG_MARGIN * RIG_MARGIN};
}

/* Lists the problem's arrays, inputs first, and gives their number. */
static int describe_arrays(rig *r, rig_array **arrays)
{
    const form *f = &r->form;
    int count = 0;
    r->ninputs = f->type == GSUM_NO_INPUT ? 0 : 1 + f->operation.nothers;
    r->noutputs = 1 + (f->operation.second_type != GSUM_TYPE_DEFAULT);
    for (int i = 0; i < r->ninputs; i++) {
        r->inputs[i] = describe_array(form_input_type(f, i), form_input_span(f, i));
        arrays[count++] = &r->inputs[i];
    }
    for (int i = 0; i < r->noutputs; i++) {
        r->outputs[i] = describe_array(i ? f->operation.second_type : f->result_type, f->result);
        arrays[count++] = &r->outputs[i];
    }
    return count;
}

static gsum_status lay_out(rig *r, int slices)
{
    rig_array *arrays[RIG_INPUTS + RIG_OUTPUTS];
    int count = describe_arrays(r, arrays);
    double slice_bytes = 0;
    size_t bytes = 0;
    for (int i = 0; i < count; i++)
        slice_bytes += (double)(arrays[i]->pitch * arrays[i]->size);
    r->slices = (int)fmax(1, fmin(slices, (double)r->memory_limit / slice_bytes));
    r->next_slice = 0;
    for (int i = 0; i < count; i++)
        bytes += array_bytes(r, arrays[i]);
    TRY(reserve(&r->arena, bytes));
    for (int i = 0; i < count; i++)
        arrays[i]->start =
            i ? arrays[i - 1]->start + array_bytes(r, arrays[i - 1]) : r->arena.start;
    for (const rig_array *a = r->outputs; a < r->outputs + r->noutputs; a++)
        TRY(reserve_host(r, (size_t)((a->pitch + 2 * (int64_t)RIG_MARGIN) * a->size)));
    return GSUM_OK;
}

gsum_status rig_load(rig *r, const form *f, int slices)
{
    gsum_status status = GSUM_OK;
    r->form = *f;
    TRY(lay_out(r, slices));
    for (int i = 0; i < f->operation.nparameters; i++)
        value_store(f->operation.parameter_types[i], PARAMETER_VALUE, r->parameters[i]);
    rig_watch(r, NULL);
    for (int i = 0; i < r->ninputs && status == GSUM_OK; i++)
        status = fill_input(r, i);
    return rig_wait(r, status);
}

/* The user's pointer for an array whose lowest element is `shift` elements into a slice. */
static void *pointer_to(const rig_array *a, form_span span, int slice, int shift)
{
    return as_pointer(rig_address(a, RIG_MARGIN + slice * a->pitch + shift - span.low));
}

static gsum_status run(rig *r, const gsum_plan *plan, int slice, int shift, bool second)
{
    const form *f = &plan->form;
    gsum_extras extras = {0};
    for (int i = 1; i < r->ninputs; i++)
        extras.others[i - 1] = pointer_to(&r->inputs[i], form_input_span(f, i), slice, shift);
    for (int i = 0; i < f->operation.nparameters; i++)
        extras.parameters[i] = r->parameters[i];
    if (second)
        extras.second_result = pointer_to(&r->outputs[1], f->result, slice, shift);
    return gsum_plan_run(plan, r->ninputs ? pointer_to(r->inputs, f->input, slice, shift) : NULL,
                         pointer_to(r->outputs, f->result, slice, shift), &extras, r->stream);
}

gsum_status rig_run_shifted(rig *r, const gsum_plan *plan, int shift)
{
    return run(r, plan, 0, shift, r->noutputs > 1);
}

gsum_status rig_run_next(rig *r, const gsum_plan *plan)
{
    int slice = r->next_slice;
    r->next_slice = (slice + 1) % r->slices;
    return run(r, plan, slice, 0, catalog_op_has(plan->form.op, OP_SECOND));
}

static gsum_status read_flush_data(rig *r, const gsum_plan *plan)
{
    return gsum_plan_run(plan, as_pointer(r->flush_data.start + RIG_MARGIN),
                         as_pointer(r->flush_data.start), NULL, r->stream);
}

gsum_status rig_flush(rig *r)
{
    return read_flush_data(r, r->flush);
}

gsum_status rig_run_tiny(rig *r)
{
    return read_flush_data(r, r->tiny);
}

void rig_watch(rig *r, const gsum_plan *suspect)
{
    r->watch->suspect = suspect ? suspect->fingerprint : 0;
    r->watch->heartbeat++;
    r->watch->busy = true;
}

gsum_status rig_wait(rig *r, gsum_status status)
{
    if (CU(StreamSynchronize, r->stream) != GSUM_OK) {
        cli_warn("%s", gsum_last_error());
        _exit(CLI_FAILURE);
    }
    r->watch->busy = false;
    r->watch->suspect = 0;
    return status;
}
