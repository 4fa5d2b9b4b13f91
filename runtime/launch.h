/* Runs a plan: binds the arguments and scratch memory to its kernels, and launches them. */
#ifndef RUNTIME_LAUNCH_H
#define RUNTIME_LAUNCH_H

#include "runtime/arguments.h"
#include "runtime/catalog.h"
#include "runtime/context.h"
#include "runtime/plan.h"

/* The arguments must have been checked, and the plan be for the visit's device. A call that will
 * wait passes a zeroed `note` that the GPU can write. With NULL, a later call tells any fault. */
gsum_status launch_plan(const gsum_plan *plan, const arguments *args, fault_note *note,
                        const visit *where);

/* The address so many elements from `pointer`. */
static inline CUdeviceptr launch_address(const void *pointer, int64_t elements, gsum_type type)
{
    return (CUdeviceptr)pointer +
           (elements ? (uint64_t)elements * (size_t)catalog_type(type)->bytes : 0);
}

#endif
