#include "runtime/api/pointers.h"

#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/uio.h>
#include <unistd.h>

/* What the driver knows of an address. All zero for ordinary host memory. */
typedef struct allocation {
    CUdeviceptr on_device, start, mapping_start;
    size_t bytes, mapping_bytes; /* the first counts a whole reserved range, mapped or not */
    unsigned type, managed;
} allocation;

/* Each attribute costs time, so the usual check asks for only the first five. */
enum { WHERE = 5, WHERE_AND_WHAT = 7 };

static gsum_status look_up(uintptr_t address, unsigned attribute_count, allocation *out)
{
    CUpointer_attribute attributes[] = {
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR,
        CU_POINTER_ATTRIBUTE_MAPPING_SIZE,   CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void *values[] = {&out->on_device,     &out->start, &out->bytes,  &out->mapping_start,
                      &out->mapping_bytes, &out->type,  &out->managed};
    *out = (allocation){0};
    return CU(PointerGetAttributes, attribute_count, attributes, values, address);
}

/* 0 if this process can read the address, and otherwise errno: EFAULT, unless asking is forbidden.
 */
static int host_read_error(uintptr_t address)
{
    char byte = 0;
    struct iovec to = {&byte, 1};
    struct iovec from = {(void *)address, 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 ? 0 : errno;
}

/* For memory that the driver does not know. */
static bool may_be_reachable(const array_range *array, const stream_scope *where)
{
    int error = host_read_error(array->low);
    if (where->capturing && error != 0)
        return true; /* memory allocated during a capture has only an address until it runs */
    return where->context->device->reads_pageable_memory && error != EFAULT &&
           host_read_error(array->end - 1) != EFAULT;
}

static gsum_status judge_unreached(const array_range *array, const stream_scope *where)
{
    const device *dev = where->context->device;
    const char *name = array->name;
    allocation found;
    TRY(look_up(array->low, WHERE_AND_WHAT, &found));
    if (found.type != 0)
        return INVALID("%s 0x%" PRIxPTR " is memory that device %d cannot reach at that address",
                       name, array->pointer, dev->ordinal);
    if (may_be_reachable(array, where))
        return GSUM_OK;
    TRY(look_up(array->pointer, WHERE, &found));
    if (found.on_device == array->pointer && found.start > array->low)
        return INVALID("%s starts %llu bytes before its allocation: with a negative stride, point "
                       "at the element whose indices are all 0",
                       name, found.start - array->low);
    return INVALID("%s 0x%" PRIxPTR " is not memory that the GPU can reach: use device, managed or "
                   "mapped pinned memory%s",
                   name, array->pointer, array->role == ROLE_RESULT ? ", or a _to_host call" : "");
}

/* Where the memory that is known to be there ends. */
static uintptr_t end_of(const allocation *found)
{
    uintptr_t end = found->bytes ? found->start + found->bytes : UINTPTR_MAX;
    uintptr_t mapped = found->mapping_start + found->mapping_bytes;
    return found->mapping_bytes && mapped < end ? mapped : end;
}

/* An array may span mappings that lie side by side. Its gaps need not be mapped at all. */
gsum_status pointers_check_array(const array_range *array, const form *f, const stream_scope *where)
{
    allocation found;
    TRY(look_up(array->low, WHERE, &found));
    if (found.on_device != array->low)
        return judge_unreached(array, where);
    for (uintptr_t end = 0; end_of(&found) < array->end && end_of(&found) > end;) {
        end = end_of(&found);
        uintptr_t next = arguments_has_gaps(array, f) ? array->end - 1 : end;
        TRY(look_up(next, WHERE, &found));
        if (found.on_device != next)
            return INVALID("%s runs %" PRIuPTR " bytes past the end of its allocation", array->name,
                           array->end - end);
    }
    return GSUM_OK;
}

static gsum_status check_host_reaches(uintptr_t pointer, const char *name, const char *advice)
{
    allocation found;
    TRY(look_up(pointer, WHERE_AND_WHAT, &found));
    if (found.type == CU_MEMORYTYPE_DEVICE && !found.managed)
        return INVALID("%s 0x%" PRIxPTR " is device memory: %s", name, pointer, advice);
    return GSUM_OK;
}

gsum_status pointers_check_table(const void *result)
{
    return result ? check_host_reaches((uintptr_t)result, "result",
                                       "stats takes a host array of pointers")
                  : GSUM_OK;
}

static gsum_status check_host_values(const gsum_extras *extras)
{
    if (extras->initial && extras->initial_place == GSUM_INITIAL_ON_HOST)
        TRY(check_host_reaches((uintptr_t)extras->initial, "initial", "say so in initial_place"));
    for (int i = 0; i < GSUM_MAX_PARAMETERS && extras->parameters[i]; i++)
        TRY(check_host_reaches((uintptr_t)extras->parameters[i], "the parameter at",
                               "pass it as another input, with strides of 0"));
    return GSUM_OK;
}

gsum_status pointers_check(const arguments *args, bool to_host, const array_list *list,
                           const form *f, const stream_scope *where)
{
    for (const array_range *array = list->arrays; array < list->arrays + list->count; array++) {
        if (to_host && array->is_written && array->role != ROLE_WORKSPACE)
            TRY(check_host_reaches(array->pointer, array->name, "use the call without _to_host"));
        else
            TRY(pointers_check_array(array, f, where));
    }
    for (operand_role role = ROLE_X; f->list && role < ROLE_INDEX; role++)
        if (ROLE_POINTER(args, role))
            TRY(check_host_reaches((uintptr_t)ROLE_POINTER(args, role), roles[role].argument,
                                   "a list is a host array of gsum_array"));
    return check_host_values(&args->extras);
}
