/* Compiles kernels ahead of need, into the disk cache. NVRTC scales badly across threads, so each
 * compiler is a process. The pool only saves time: plan_create compiles whatever it did not. */
#pragma once

#include "runtime/api/plan.h"

/* Call it once, before CUDA starts. The compilers die with the calling thread. */
void compilers_start(void);

typedef uint64_t compile_ticket;

/* Queues a config's kernels, unless they are cached or queued. It does not wait. */
compile_ticket compilers_order(const device *dev, const form *f, const config *c);
compile_ticket compilers_order_variant(const device *dev, const variant *v);

/* Gives idle compilers their next work. It does not wait. */
void compilers_attend(void);

/* Whether a compiler has nothing to do. */
bool compilers_have_room(void);

/* Drops the orders that no compiler has begun. */
void compilers_withdraw(void);

void compilers_wait(compile_ticket ticket);
