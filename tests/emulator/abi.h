/* What the emulated driver and a kernel compiled for the host share. It includes nothing, since it
 * is also pasted in front of every kernel. */
#pragma once

enum {
    EMU_WARP = 32,
    EMU_MAX_THREADS = 1024,
    EMU_MAX_PARAMETERS = 32,
    EMU_BALLOT = -1,   /* in place of a source lane: gather one bit from each lane */
    EMU_GARBAGE = 0x7f /* fills fresh memory; huge or NaN in every type */
};

typedef struct emu_index {
    unsigned x, y, z;
} emu_index;

/* The running thread's view of the GPU. Each program has one, which the driver fills in. */
typedef struct emu_machine {
    emu_index thread, block, block_size, grid_size;
    unsigned long low, high;  /* the allocation that the last checked access fell in */
    unsigned long bytes_read; /* what the clock charges for */
    unsigned long polls;      /* of this launch */
    unsigned long long flip;  /* the bits that each load of the input gets wrong */
    unsigned char is_early[EMU_MAX_THREADS]; /* it has yet to wait for the kernel ahead */
    unsigned char forbids_overlap;           /* it may not let the next kernel start early */
    void (*check_access)(unsigned long address, unsigned size);
    unsigned (*meet_block)(int vote, int line); /* gives the number of true votes */
    unsigned (*meet_warp)(unsigned mask, unsigned value, int source, int line);
    void (*trap)(const char *cause);
} emu_machine;

/* A program exports one of these for each kernel, as emu_kernel_NAME. */
typedef struct emu_kernel {
    emu_machine *machine;
    void (*touch_shared)(void); /* makes the host thread's copy of shared memory exist */
    void (*run)(void **parameters);
    unsigned launch_bound;
    unsigned parameter_count;
    unsigned parameter_sizes[EMU_MAX_PARAMETERS];
} emu_kernel;
