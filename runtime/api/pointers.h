/* Asks the driver whether the GPU, or the host, can reach the memory that a call names. */
#pragma once

#include "runtime/api/arguments.h"
#include "runtime/cuda/context.h"

gsum_status pointers_check(const arguments *args, bool to_host, const array_list *list,
                           const form *f, const stream_scope *where);

/* Refuses a `result` of stats that the host could not read. */
gsum_status pointers_check_table(const void *result);

/* For one array that is in no array_list. */
gsum_status pointers_check_array(const array_range *array, const form *f,
                                 const stream_scope *where);
