#include "runtime/api/arguments.h"

#include "base/error.h"
#include "runtime/problem/catalog.h"
#include "runtime/problem/validate.h"

#include <inttypes.h>

gsum_status arguments_range(array_range *out, operand_role role, const void *address, operand o,
                            const char *name)
{
    int bytes = catalog_type(o.type)->bytes;
    int alignment = (bytes | 16) & -(bytes | 16);
    uintptr_t pointer = (uintptr_t)address;
    uintptr_t low = pointer + (uintptr_t)(o.low * bytes);
    uintptr_t end = low + (uintptr_t)(o.length * bytes);
    if (!pointer)
        return INVALID("%s is null", name);
    if (pointer & (uintptr_t)(alignment - 1))
        return INVALID("%s %p is not aligned to %d bytes", name, address, alignment);
    if (low > pointer || end < pointer)
        return INVALID("%s overflows the address space", name);
    *out = (array_range){role, o.type, o.is_written, pointer, low, end, name};
    return GSUM_OK;
}

static inline gsum_status add_array(array_list *list, operand_role role, const void *address,
                                    operand o, const form *f)
{
    if (o.length == 0)
        return GSUM_OK;
    if (role == ROLE_X && f->segments.is_open_ended)
        o.length = 1;
    bool is_stat = f->operation.stats && role >= ROLE_RESULT && role < ROLE_INITIAL;
    const char *name =
        is_stat
            ? catalog_op(operation_member(&f->operation, f->op, (int)(role - ROLE_RESULT)))->name
            : roles[role].argument;
    TRY(arguments_range(&list->arrays[list->count], role, address, o, name));
    list->count++;
    return GSUM_OK;
}

/* For an array that is given, though the problem has no place for it. */
__attribute__((cold)) static gsum_status refuse_array(operand_role role, const form *f)
{
    const char *op = catalog_op(f->op)->name;
    if (role == ROLE_SECOND && f->operation.partial)
        return INVALID("a partial state has no second_result: ask the merge for it");
    if (role == ROLE_SECOND)
        return INVALID("second_result is given, but %s has none", op);
    if (role > ROLE_INITIAL && catalog_op_has(f->op, OP_CUTS))
        return INVALID("%s is given, but %s takes none: its keys are its input, and its offsets "
                       "its second_result",
                       roles[role].argument, op);
    if (role > ROLE_INITIAL)
        return INVALID("%s is given, but the problem %s", roles[role].argument,
                       !form_has_segments(f)  ? "has no segments"
                       : f->kind == KIND_KEYS ? "has keys"
                       : role == ROLE_ENDS    ? "does not set has_ends in its segments"
                       : role == ROLE_KEYS    ? "has no key_type in its segments"
                                              : "has no index_type in its segments");
    if (role != ROLE_INITIAL)
        return INVALID("%s is given, but the problem has no such input", roles[role].argument);
    if (f->operation.partial)
        return INVALID("a partial state takes no initial value: give it to the merge");
    return INVALID("%s takes no initial value%s", op,
                   f->op == GSUM_CUSTOM                ? " if it has accumulator_bytes"
                   : catalog_op_has(f->op, OP_INITIAL) ? " if it makes a real result complex"
                                                       : "");
}

static gsum_status add_initial(array_list *list, const arguments *args, bool to_host, const form *f)
{
    const gsum_extras *extras = &args->extras;
    if (extras->initial_place == GSUM_INITIAL_ON_HOST)
        return GSUM_OK;
    if (to_host && extras->initial == args->result)
        return INVALID("initial is the host result, but initial_place says that it is on the "
                       "device: only a single value may be on the host");

    /* A result may replace its own initial value, but not another's. */
    bool per_result = extras->initial_place == GSUM_INITIAL_PER_RESULT || f->results <= 1;
    if (per_result && extras->initial == args->result && !extras->second_result)
        return GSUM_OK;
    return add_array(
        list, ROLE_INITIAL, extras->initial,
        per_result ? f->operands[ROLE_INITIAL] : (operand){.type = f->result_type, .length = 1}, f);
}

static gsum_status check_parameters(const gsum_extras *extras, const form *f)
{
    for (int i = 0; i < GSUM_MAX_PARAMETERS; i++)
        if ((extras->parameters[i] != NULL) != (i < f->operation.nparameters))
            return INVALID("parameters[%d] is %s, but the problem has %d", i,
                           extras->parameters[i] ? "given" : "null", f->operation.nparameters);
    return GSUM_OK;
}

static gsum_status check_index_offset(int64_t offset, const form *f)
{
    if (offset != 0 && !(f->operation.partial && (f->operation.traits & OP_ARG)))
        return INVALID("index_offset is only for the partial state of argmin or argmax");
    if (offset < 0 || offset > INT64_C(1) << 62)
        return INVALID("index_offset is %" PRId64 ": it must be from 0 to 2^62", offset);
    return GSUM_OK;
}

static gsum_status add_workspace(array_list *list, const gsum_extras *extras, size_t needed,
                                 const form *f)
{
    if (!extras->workspace)
        return GSUM_OK;
    if (extras->workspace_bytes < needed)
        return INVALID("workspace has %zu bytes, and this problem needs %zu",
                       extras->workspace_bytes, needed);
    return add_array(list, ROLE_WORKSPACE, extras->workspace,
                     (operand){.type = GSUM_U8, .is_written = true, .length = (int64_t)needed}, f);
}

footprint arguments_footprint(const array_range *array, const form *f)
{
    int bytes = catalog_type(array->type)->bytes;
    int64_t length = (int64_t)(array->end - array->low) / bytes;
    if (array->role == ROLE_WORKSPACE || length == 1 || (f->list && array->role < ROLE_INDEX))
        return (footprint){array->low, bytes, 1, {{length, 1}}};
    footprint print = form_footprint(f, array->role, (const void *)array->pointer);
    print.low = array->low, print.element_bytes = bytes; /* a list's array has a form of bytes */
    return print;
}

bool arguments_has_gaps(const array_range *array, const form *f)
{
    footprint print = arguments_footprint(array, f);
    uint64_t bytes = (uint64_t)print.element_bytes;
    for (int i = 0; i < print.naxes; i++)
        bytes *= print.axes[i].stride ? (uint64_t)print.axes[i].extent : 1;
    return bytes < array->end - array->low;
}

__attribute__((cold)) static gsum_status check_pair(const array_range *a, const array_range *b,
                                                    const form *f)
{
    footprint print_a = arguments_footprint(a, f);
    footprint print_b = arguments_footprint(b, f);
    if (!(a->is_written || b->is_written) || !footprints_meet(&print_a, &print_b))
        return GSUM_OK;
    bool meant_to_continue = b->role == ROLE_INITIAL && !catalog_op_has(f->op, OP_SECOND);
    return INVALID("%s overlaps the %s%s", b->name, a->name,
                   meant_to_continue ? ": to continue from the results, pass the same pointer with "
                                       "GSUM_INITIAL_PER_RESULT"
                                     : "");
}

gsum_status arguments_spread(arguments *args, const form *f)
{
    void *const *by_op = args->result;
    if (!by_op || args->extras.second_result)
        return INVALID("stats takes a host array of pointers as its result, and no second_result");
    for (int n = 0; n < operation_members(&f->operation, f->op); n++) {
        gsum_op member = operation_member(&f->operation, f->op, n);
        if (!by_op[member] && f->results > 0)
            return INVALID("result[%d], which is for %s, is null", member,
                           catalog_op(member)->name);
        ROLE_POINTER(args, ROLE_RESULT + n) = by_op[member];
    }
    return GSUM_OK;
}

gsum_status arguments_check_empty(const arguments *args, const form *f)
{
    const operation *does = &f->operation;
    if (does->has_mask || args->extras.initial || does->partial || !(does->traits & OP_NONEMPTY))
        return GSUM_OK;
    return INVALID("the %s of an empty array %s",
                   does->stats ? "least or greatest" : catalog_op(f->op)->name,
                   does->takes_initial ? "needs an initial value" : "does not exist");
}

gsum_status arguments_check(const arguments *args, const form *f, size_t workspace_bytes,
                            bool to_host, array_list *out)
{
    const gsum_extras *extras = &args->extras;
    TRY(validate_extras(extras));
    TRY(check_index_offset(extras->index_offset, f));
    TRY(check_parameters(extras, f));
    out->count = 0;
    for (operand_role role = 0; role < ROLE_WORKSPACE; role = form_next_role(f, role)) {
        const operand *o = &f->operands[role];
        const void *pointer = roles[role].argument ? ROLE_POINTER(args, role) : NULL;
        if (!o->type && pointer && role != ROLE_X)
            return refuse_array(role, f);
        if (o->type && (pointer || !o->is_optional))
            TRY(role == ROLE_INITIAL ? add_initial(out, args, to_host, f)
                                     : add_array(out, role, pointer, *o, f));
    }
    TRY(add_workspace(out, extras, workspace_bytes, f));
    if (f->count == 0 && f->kind == KIND_DENSE)
        TRY(arguments_check_empty(args, f));

    for (const array_range *b = out->arrays + 1; b < out->arrays + out->count; b++)
        for (const array_range *a = out->arrays; a < b; a++)
            if (b->role >= ROLE_RESULT && a->low < b->end && b->low < a->end)
                TRY(check_pair(a, b, f));
    return GSUM_OK;
}
