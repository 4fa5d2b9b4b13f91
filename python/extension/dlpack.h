/* The layouts that version 1 of DLPack fixes, as far as gsum reads them. */
#pragma once

#include <stdint.h>

enum { DLPACK_MAJOR = 1, DLPACK_READ_ONLY = 1, DLPACK_COPIED = 2 };
enum { DLPACK_CUDA = 2, DLPACK_MANAGED = 13 };

/* An unversioned capsule starts with one of these. */
typedef struct dlpack_tensor {
    char *data;
    int32_t device_kind, device, ndim;
    uint8_t type_kind, type_bits;
    uint16_t type_lanes;
    const int64_t *shape, *strides; /* no strides means row-major */
    uint64_t byte_offset;
} dlpack_tensor;

typedef struct dlpack_versioned {
    uint32_t major, minor;
    void *owner, *deleter;
    uint64_t flags;
    dlpack_tensor tensor;
} dlpack_versioned;

/* The table behind a type's __dlpack_c_exchange_api__. */
typedef struct dlpack_exchange {
    uint32_t major, minor;
    void *older, *allocate, *export_managed, *import_managed;
    int (*borrow)(void *array, dlpack_tensor *out); /* may be null; nonzero if it raised */
} dlpack_exchange;
