#include "runtime/api/to_host.h"

#include "base/error.h"
#include "runtime/cuda/staging.h"
#include "runtime/problem/catalog.h"

#include <string.h>

/* Copies the results, and not what lies between them. Both arrays have the operand's layout. */
static void copy_results(const form *f, const operand *o, const char *from, char *to)
{
    int64_t size = catalog_type(o->type)->bytes;
    if (o->length == f->results || o->is_list) {
        memcpy(to + o->low * size, from + o->low * size, (size_t)(o->length * size));
        return;
    }
    for (int64_t i = 0; i < f->results; i++) {
        int64_t offset = o->start;
        int64_t rest = i;
        for (int axis = 0; axis < f->nkept; rest /= f->kept[axis++].extent)
            offset += rest % f->kept[axis].extent * f->kept[axis].strides[ROLE_RESULT];
        memcpy(to + offset * size, from + offset * size, (size_t)size);
    }
}

/* 0 for an array that is not a result of this call. */
static size_t staged_bytes(const form *f, const arguments *args, operand_role role)
{
    const operand *o = &f->operands[role];
    if (!o->type || !o->is_written || !ROLE_POINTER(args, role))
        return 0;
    return ((size_t)o->length * (size_t)catalog_type(o->type)->bytes + 15) / 16 * 16;
}

gsum_status to_host_run(const gsum_plan *plan, const arguments *args, const stream_scope *where)
{
    const form *f = &plan->form;
    if (where->capturing)
        return FAIL(GSUM_ERROR_CAPTURE, "a host result cannot be waited for during graph capture: "
                                        "use the call without _to_host");
    if (f->results == 0)
        return GSUM_OK;

    size_t starts[ROLES + 1] = {0};
    for (operand_role role = 0; role < ROLES; role++)
        starts[role + 1] = starts[role] + staged_bytes(f, args, role);
    staging_buffer *buffer = NULL;
    TRY(staging_take(&where->context->staging, where->stream, starts[ROLES] + sizeof(fault_note),
                     &buffer));
    char *memory = buffer->memory;
    fault_note *note = (fault_note *)(memory + starts[ROLES]);
    arguments staged = *args;
    for (operand_role role = 0; role < ROLES; role++)
        if (starts[role + 1] > starts[role])
            ROLE_POINTER(&staged, role) = (void *)launch_address(
                memory + starts[role], -f->operands[role].low, f->operands[role].type);

    gsum_status status = staging_zero(buffer, note, sizeof *note);
    if (status == GSUM_OK)
        status = launch_plan(plan, &staged, note, where);
    status = staging_wait(buffer, status);
    if (status == GSUM_OK)
        status = faults_take(&where->context->faults, where->stream_id);
    if (status == GSUM_OK)
        status = faults_read(staging_on_host(buffer, note));
    for (operand_role role = 0; role < ROLES && status == GSUM_OK; role++)
        if (starts[role + 1] > starts[role])
            copy_results(f, &f->operands[role],
                         staging_on_host(buffer, ROLE_POINTER(&staged, role)),
                         ROLE_POINTER(args, role));
    staging_give_back(&where->context->staging, buffer);
    return status;
}
