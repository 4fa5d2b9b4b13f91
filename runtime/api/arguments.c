#include "runtime/api/arguments.h"

#include "base/error.h"
#include "runtime/problem/catalog.h"
#include "runtime/problem/validate.h"

#include <inttypes.h>

const char *arguments_role_name(array_role role)
{
    static const char *const names[ROLES] = {
        "input",  "extras.others[0]", "extras.others[1]", "extras.others[2]",
        "result", "second_result",    "initial",          "workspace"};
    return names[role];
}

static inline gsum_status add_array(array_list *list, array_role role, const void *address,
                                    gsum_type type, form_span span)
{
    if (span.length == 0)
        return GSUM_OK;
    int bytes = catalog_type(type)->bytes;
    int alignment = (bytes | 16) & -(bytes | 16);
    uintptr_t pointer = (uintptr_t)address;
    uintptr_t low = pointer + (uintptr_t)(span.low * bytes);
    uintptr_t end = low + (uintptr_t)(span.length * bytes);
    if (!pointer)
        return INVALID("%s is null", arguments_role_name(role));
    if (pointer & (uintptr_t)(alignment - 1))
        return INVALID("%s %p is not aligned to %d bytes", arguments_role_name(role), address,
                       alignment);
    if (low > pointer || end < pointer)
        return INVALID("%s overflows the address space", arguments_role_name(role));
    list->arrays[list->count++] = (array_range){role, type, pointer, low, end};
    return GSUM_OK;
}

static gsum_status add_others(array_list *list, const gsum_extras *extras, const form *f)
{
    for (int i = 0; i < GSUM_MAX_OTHERS; i++) {
        if (extras->others[i] && i >= f->operation.nothers)
            return INVALID("extras.others[%d] is given, but the problem has no such input", i);
        TRY(add_array(list, ROLE_INPUT + 1 + i, extras->others[i], form_input_type(f, 1 + i),
                      form_input_span(f, 1 + i)));
    }
    for (int i = 0; i < GSUM_MAX_PARAMETERS; i++)
        if ((extras->parameters[i] != NULL) != (i < f->operation.nparameters))
            return INVALID("parameters[%d] is %s, but the problem has %d", i,
                           extras->parameters[i] ? "given" : "null", f->operation.nparameters);
    return GSUM_OK;
}

static gsum_status add_second(array_list *list, const gsum_extras *extras, const form *f)
{
    if (!extras->second_result && (!catalog_op_has(f->op, OP_SECOND) || f->operation.partial))
        return GSUM_OK;
    if (f->operation.partial)
        return INVALID("a partial state has no second_result: ask the merge for it");
    if (f->operation.second_type == GSUM_TYPE_DEFAULT)
        return INVALID("second_result is given, but %s has none", catalog_op(f->op)->name);
    return add_array(list, ROLE_SECOND, extras->second_result, f->operation.second_type, f->result);
}

static gsum_status add_initial(array_list *list, const arguments *args, const gsum_extras *extras,
                               const form *f)
{
    if (!extras->initial)
        return GSUM_OK;
    if (f->operation.partial)
        return INVALID("a partial state takes no initial value: give it to the merge");
    if (!f->operation.takes_initial)
        return INVALID("%s takes no initial value%s", catalog_op(f->op)->name,
                       f->op == GSUM_CUSTOM                ? " if it has accumulator_bytes"
                       : catalog_op_has(f->op, OP_INITIAL) ? " if it makes a real result complex"
                                                           : "");
    if (extras->initial_place == GSUM_INITIAL_ON_HOST)
        return GSUM_OK;

    if (args->to_host && extras->initial == args->result)
        return INVALID("initial is the host result, but initial_place says that it is on the "
                       "device: only a single value may be on the host");

    /* A result may replace its own initial value, but not another's. */
    bool per_result = extras->initial_place == GSUM_INITIAL_PER_RESULT || f->results <= 1;
    if (per_result && extras->initial == args->result && !extras->second_result)
        return GSUM_OK;
    return add_array(list, ROLE_INITIAL, extras->initial, f->result_type,
                     per_result ? f->result : (form_span){0, 1});
}

static gsum_status check_index_offset(int64_t offset, const form *f)
{
    if (offset != 0 && !(f->operation.partial && catalog_op_has(f->op, OP_ARG)))
        return INVALID("index_offset is only for the partial state of argmin or argmax");
    if (offset < 0 || offset > INT64_C(1) << 62)
        return INVALID("index_offset is %" PRId64 ": it must be from 0 to 2^62", offset);
    return GSUM_OK;
}

static gsum_status add_workspace(array_list *list, const gsum_extras *extras, size_t needed)
{
    if (!extras->workspace)
        return GSUM_OK;
    if (extras->workspace_bytes < needed)
        return INVALID("workspace has %zu bytes, and this problem needs %zu",
                       extras->workspace_bytes, needed);
    return add_array(list, ROLE_WORKSPACE, extras->workspace, GSUM_U8,
                     (form_span){0, (int64_t)needed});
}

static footprint footprint_of(const array_range *array, const form *f)
{
    int bytes = catalog_type(array->type)->bytes;
    int64_t length = (int64_t)(array->end - array->low) / bytes;
    if (array->role < ROLE_RESULT)
        return form_input_footprint(f, (int)array->role, (const void *)array->pointer);
    if (array->role == ROLE_WORKSPACE || length == 1)
        return (footprint){array->low, bytes, 1, {{length, 1}}};
    return form_result_footprint(f, array->type, (const void *)array->pointer);
}

bool arguments_has_gaps(const array_range *array, const form *f)
{
    footprint print = footprint_of(array, f);
    uint64_t bytes = (uint64_t)print.element_bytes;
    for (int i = 0; i < print.naxes; i++)
        bytes *= print.axes[i].stride ? (uint64_t)print.axes[i].extent : 1;
    return bytes < array->end - array->low;
}

static bool is_written(const array_range *array)
{
    return array->role >= ROLE_RESULT && array->role != ROLE_INITIAL;
}

__attribute__((cold)) static gsum_status check_pair(const array_range *a, const array_range *b,
                                                    const form *f)
{
    footprint print_a = footprint_of(a, f);
    footprint print_b = footprint_of(b, f);
    if (!(is_written(a) || is_written(b)) || !footprints_meet(&print_a, &print_b))
        return GSUM_OK;
    bool meant_to_chain = b->role == ROLE_INITIAL && !catalog_op_has(f->op, OP_SECOND);
    return INVALID("%s overlaps the %s%s", arguments_role_name(b->role),
                   arguments_role_name(a->role),
                   meant_to_chain ? ": to continue from the results, pass the same pointer with "
                                    "GSUM_INITIAL_PER_RESULT"
                                  : "");
}

gsum_status arguments_check(const arguments *args, const form *f, size_t workspace_bytes,
                            array_list *out)
{
    static const gsum_extras none;
    const gsum_extras *extras = args->extras ? args->extras : &none;
    const operation *does = &f->operation;
    bool plain = !args->extras && !does->nothers && !does->nparameters && !does->second_type;
    out->count = 0;
    if (f->type != GSUM_NO_INPUT)
        TRY(add_array(out, ROLE_INPUT, args->input, f->type, f->input));
    if (!plain) {
        TRY(validate_extras(extras));
        TRY(check_index_offset(extras->index_offset, f));
        TRY(add_others(out, extras, f));
    }
    TRY(add_array(out, ROLE_RESULT, args->result, f->result_type, f->result));
    if (!plain) {
        TRY(add_second(out, extras, f));
        TRY(add_initial(out, args, extras, f));
        TRY(add_workspace(out, extras, workspace_bytes));
    }
    if (f->count == 0 && !extras->initial && !does->partial && catalog_op_has(f->op, OP_NONEMPTY))
        return INVALID("the %s of an empty array %s", catalog_op(f->op)->name,
                       does->takes_initial ? "needs an initial value" : "does not exist");

    for (const array_range *b = out->arrays + 1; b < out->arrays + out->count; b++)
        for (const array_range *a = out->arrays; a < b; a++)
            if (b->role >= ROLE_RESULT && a->low < b->end && b->low < a->end)
                TRY(check_pair(a, b, f));
    return GSUM_OK;
}
