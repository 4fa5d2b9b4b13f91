/* A GPU model: what tunings belong to, and what kernels are generated for. */
#pragma once

#include <stdbool.h>
#include <string.h>

typedef struct gpu_model {
    /* These four identify the model. */
    char name[128];
    int sm; /* 90 for sm_90 */
    int multiprocessors;
    int bus_bits;

    int memory_khz;
    int l2_bytes;
} gpu_model;

static inline bool gpu_same_model(const gpu_model *a, const gpu_model *b)
{
    return a->sm == b->sm && a->multiprocessors == b->multiprocessors &&
           a->bus_bits == b->bus_bits && strcmp(a->name, b->name) == 0;
}

/* The emulator's times are scripted, so they say nothing about a real GPU. */
static inline bool gpu_is_emulated(const gpu_model *gpu)
{
    static const char prefix[] = "emulated ";
    return strncmp(gpu->name, prefix, sizeof prefix - 1) == 0;
}

/* The theoretical bandwidth, in bytes a second. */
static inline double gpu_bandwidth(const gpu_model *gpu)
{
    return 2.0 * gpu->memory_khz * 1e3 * gpu->bus_bits / 8;
}
