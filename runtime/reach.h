/* Asks the driver whether the GPU, or the host, can reach the memory that a call names. */
#ifndef RUNTIME_REACH_H
#define RUNTIME_REACH_H

#include "runtime/arguments.h"
#include "runtime/context.h"

gsum_status reach_check(const arguments *args, const array_list *list, const form *f,
                        const visit *where);

#endif
