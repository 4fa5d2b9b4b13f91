/* Fibers: stacks that take turns on one host thread. */
#pragma once

#include <stddef.h>

#if (defined __x86_64__ || defined __aarch64__) && !defined FIBER_PORTABLE
typedef struct fiber {
    void *stack_pointer;
} fiber;
#else
#define FIBER_UCONTEXT
#include <ucontext.h>
typedef ucontext_t fiber;
#endif

/* The first switch to `self` calls `entry`, which must never return. */
void fiber_prepare(fiber *self, char *stack, size_t size, void (*entry)(void));

void fiber_switch(fiber *from, fiber *to);
