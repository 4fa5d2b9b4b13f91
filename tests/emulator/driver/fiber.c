/* Switches fibers with no system call on x86-64 and AArch64, and with ucontext elsewhere. */
#include "tests/emulator/driver/fiber.h"

#ifdef FIBER_UCONTEXT

void fiber_prepare(fiber *self, char *stack, size_t size, void (*entry)(void))
{
    getcontext(self);
    self->uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    makecontext(self, entry, 0);
}

void fiber_switch(fiber *from, fiber *to)
{
    swapcontext(from, to);
}

#else

/* A waiting fiber's stack ends in a frame of its saved registers and the address to go on at. */
#ifdef __x86_64__
enum { FRAME_WORDS = 8, RESUME_WORD = 6 };
#define SWITCH                                                                                     \
    ".irp r, rbp, rbx, r12, r13, r14, r15\n push %\\r\n .endr\n"                                   \
    "mov %rsp, (%rdi)\n mov (%rsi), %rsp\n"                                                        \
    ".irp r, r15, r14, r13, r12, rbx, rbp\n pop %\\r\n .endr\n"                                    \
    "ret\n"
#else
enum { FRAME_WORDS = 20, RESUME_WORD = 11 };
#define PAIRS(op)                                                                                  \
    op " x19, x20, [sp]\n" op " x21, x22, [sp, 16]\n" op " x23, x24, [sp, 32]\n" op                \
       " x25, x26, [sp, 48]\n" op " x27, x28, [sp, 64]\n" op " x29, x30, [sp, 80]\n" op            \
       " d8, d9, [sp, 96]\n" op " d10, d11, [sp, 112]\n" op " d12, d13, [sp, 128]\n" op            \
       " d14, d15, [sp, 144]\n"
#define SWITCH                                                                                     \
    "sub sp, sp, 160\n" PAIRS("stp") "mov x2, sp\n str x2, [x0]\n ldr x2, [x1]\n mov sp, "         \
                                     "x2\n" PAIRS("ldp") "add sp, sp, 160\n ret\n"
#endif

__asm__(".pushsection .text\n .p2align 4\n .globl fiber_switch\n .hidden fiber_switch\n"
        ".type fiber_switch, %function\n fiber_switch:\n" SWITCH ".popsection\n");

void fiber_prepare(fiber *self, char *stack, size_t size, void (*entry)(void))
{
    void **frame = (void **)(stack + size) - FRAME_WORDS;
    frame[RESUME_WORD] = (void *)entry;
    self->stack_pointer = (void *)frame;
}

#endif
