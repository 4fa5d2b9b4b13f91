/* The headers that are pasted in front of every kernel, as text. */
#pragma once

#include <stdint.h>

extern const struct pasted {
    const char *abi, *builtins, *prelude;
} pasted;

/* It seeds an image's checksum, so that a cache never serves a kernel made with other headers. */
uint64_t pasted_hash(void);
