#include "runtime/problem/state.h"

#include "runtime/problem/catalog.h"

enum { VERSION = 1, HEAD_BYTES = 16 };

static int parts_of(gsum_type type)
{
    return catalog_type(type)->category == CATEGORY_COMPLEX ? 2 : 1;
}

static int exact_part_bytes(gsum_op op, gsum_type value)
{
    bool narrow = value == GSUM_F16 || value == GSUM_BF16 || value == GSUM_F32 || value == GSUM_C64;
    bool multiplies = op == GSUM_SUMSQ || op == GSUM_DOT;
    return narrow ? (multiplies ? 88 : 48) : (multiplies ? 544 : 280);
}

static int total_bytes(gsum_op op, const operation *does)
{
    if (does->exact)
        return parts_of(does->result_type) * exact_part_bytes(op, does->value_type);
    if (op != GSUM_CUSTOM)
        return parts_of(does->value_type) * catalog_op(op)->state_words * 8;
    int bytes = does->accumulator_bytes;
    return ((bytes ? bytes : catalog_type(does->result_type)->bytes) + 7) / 8 * 8;
}

int state_bytes(gsum_op op, const operation *does)
{
    return op == GSUM_STATS ? state_member_bytes(does, operation_member(does, op, 0))
                            : HEAD_BYTES + total_bytes(op, does);
}

int state_member_bytes(const operation *does, gsum_op member)
{
    operation alone = operation_of_member(does, member);
    return HEAD_BYTES + total_bytes(member, &alone);
}

/* FNV-1a, which unlike base/hash.h may never change. It is never 0, which stands for any code. */
static uint64_t digest_of_code(const char *code)
{
    uint32_t hash = 0x811c9dc5;
    for (; code && *code; code++)
        hash = (hash ^ (unsigned char)*code) * 0x01000193;
    return 1 + hash % 0xfff;
}

uint64_t state_tag(gsum_op op, const operation *does)
{
    /* A custom operator has no flags, so 12 bits are free to tell its code from another's. */
    uint64_t type = op == GSUM_CUSTOM ? digest_of_code(does->code) : does->value_type;
    uint64_t flags = (does->skipnan ? GSUM_SKIPNAN : 0) | (does->exact ? GSUM_EXACT : 0);
    return 'g' | 's' << 8 | VERSION << 16 | (uint64_t)op << 24 | type << 32 | flags << 40 |
           (uint64_t)state_bytes(op, does) << 48;
}
