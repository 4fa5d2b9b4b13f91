#include "runtime/api/to_host.h"

#include "base/error.h"
#include "runtime/cuda/staging.h"
#include "runtime/problem/catalog.h"

#include <string.h>

/* Copies the results, and not what lies between them. Both arrays have the result's layout. */
static void copy_results(const form *f, gsum_type type, const char *from, char *to)
{
    int64_t size = catalog_type(type)->bytes;
    if (f->result.length == f->results) {
        memcpy(to + f->result.low * size, from + f->result.low * size, (size_t)(f->results * size));
        return;
    }
    for (int64_t i = 0; i < f->results; i++) {
        int64_t offset = f->result_start;
        int64_t rest = i;
        for (int axis = 0; axis < f->nkept; rest /= f->kept[axis++].extent)
            offset += rest % f->kept[axis].extent * f->kept[axis].result_stride;
        memcpy(to + offset * size, from + offset * size, (size_t)size);
    }
}

static size_t staged_bytes(const form *f, gsum_type type)
{
    return ((size_t)f->result.length * (size_t)catalog_type(type)->bytes + 15) / 16 * 16;
}

gsum_status to_host_run(const gsum_plan *plan, const arguments *args, const stream_scope *where)
{
    const form *f = &plan->form;
    if (where->capturing)
        return FAIL(GSUM_ERROR_CAPTURE, "a host result cannot be waited for during graph capture: "
                                        "use the call without _to_host");
    if (f->results == 0)
        return GSUM_OK;

    void *second = args->extras ? args->extras->second_result : NULL;
    gsum_type second_type = f->operation.second_type;
    size_t first_bytes = staged_bytes(f, f->result_type);
    size_t bytes = first_bytes + (second ? staged_bytes(f, second_type) : 0);
    staging_buffer *buffer = NULL;
    TRY(staging_take(&where->context->staging, where->stream, bytes + sizeof(fault_note), &buffer));
    fault_note *note = (fault_note *)((char *)buffer->memory + bytes);

    gsum_extras extras;
    arguments staged = *args;
    staged.result = (void *)launch_address(buffer->memory, -f->result.low, f->result_type);
    if (second) {
        extras = *args->extras;
        extras.second_result = (void *)launch_address((char *)buffer->memory + first_bytes,
                                                      -f->result.low, second_type);
        staged.extras = &extras;
    }
    gsum_status status = staging_zero(buffer, note, sizeof *note);
    if (status == GSUM_OK)
        status = launch_plan(plan, &staged, note, where);
    status = staging_wait(buffer, status);
    if (status == GSUM_OK)
        status = faults_take(&where->context->faults, where->stream_id);
    if (status == GSUM_OK)
        status = faults_read(staging_on_host(buffer, note));
    if (status == GSUM_OK)
        copy_results(f, f->result_type, staging_on_host(buffer, staged.result), args->result);
    if (status == GSUM_OK && second)
        copy_results(f, second_type, staging_on_host(buffer, extras.second_result), second);
    staging_give_back(&where->context->staging, buffer);
    return status;
}
