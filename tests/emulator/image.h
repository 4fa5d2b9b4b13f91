/* The emulator's "cubin": a header, the source with its final NUL, and a host shared object. */
#pragma once

#include <stdint.h>

#define IMAGE_MAGIC "gsumemu"

typedef struct image_header {
    char magic[sizeof IMAGE_MAGIC];
    uint64_t sm;
    uint64_t is_ptx; /* so it runs on any later SM version too */
    uint64_t source_size, object_size;
    uint64_t sizes_checksum; /* so that damaged sizes are never followed */
    uint64_t body_checksum;
} image_header;
