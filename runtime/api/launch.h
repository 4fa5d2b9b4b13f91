/* Runs a plan: binds the arguments and scratch memory to its kernels, and launches them. */
#pragma once

#include "runtime/api/arguments.h"
#include "runtime/api/plan.h"
#include "runtime/cuda/context.h"
#include "runtime/problem/catalog.h"

/* The arguments must have been checked, and the plan be for the scope's device. A call that will
 * wait passes a zeroed `note` that the GPU can write. With NULL, a later call tells any fault. */
gsum_status launch_plan(const gsum_plan *plan, const arguments *args, fault_note *note,
                        const stream_scope *where);

/* The address so many elements from `pointer`. */
static inline CUdeviceptr launch_address(const void *pointer, int64_t elements, gsum_type type)
{
    return (CUdeviceptr)pointer +
           (elements ? (uint64_t)elements * (size_t)catalog_type(type)->bytes : 0);
}
