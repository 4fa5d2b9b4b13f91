/* A quick 64-bit hash, for tables, file names and checksums. It resists accidents, not attacks. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 29);
}

/* Continues `hash`, which starts at 0, over some bytes. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const char *next = bytes;
    uint64_t word = 0;
    hash = hash_word(hash, size);
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_word(hash, word);
    }
    word = 0;
    memcpy(&word, next, size);
    return hash_word(hash, word);
}
