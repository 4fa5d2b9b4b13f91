#include "tuner/verify/lengths.h"

#include "base/hash.h"
#include "runtime/problem/catalog.h"

static int64_t at_most(int64_t n, int64_t most)
{
    return n < most ? n : most;
}

static int64_t largest_of(gsum_type type)
{
    return (INT64_C(1) << at_most(catalog_type(type)->digits, 62)) - 1;
}

static uint64_t random_at(int64_t place)
{
    return hash_word(hash_word(1, (uint64_t)place), 2);
}

static int64_t offset_at(const form *f, lengths kind, int64_t segment)
{
    int64_t count = f->segments.count;
    int64_t elements = at_most(f->count, largest_of(f->segments.offset_type));
    double jitter = segment % count ? (double)(random_at(segment) >> 48) * 0x1p-16 : 0;
    double share = kind == LENGTHS_EVEN     ? ((double)segment + jitter) / (double)count
                   : kind == LENGTHS_SKEWED ? 1 / (double)(count - segment + 1)
                   : segment > count / 2    ? 0.99
                                            : 0.01;
    return (int64_t)(share * (double)elements);
}

int64_t lengths_end(const form *f, lengths kind, int64_t segment)
{
    int64_t overlap = f->segments.has_ends && kind != LENGTHS_EVEN ? segment % 4 : 0;
    return at_most(offset_at(f, kind, segment + 1) + overlap,
                   offset_at(f, kind, f->segments.count));
}

static int64_t key_at(const form *f, lengths kind, int64_t place)
{
    uint64_t groups = (uint64_t)at_most(f->segments.count, largest_of(f->segments.key_type));
    uint64_t bits = random_at(place % LENGTHS_PERIOD), any = (bits >> 8) % groups;
    bool has_sign = catalog_type(f->segments.key_type)->category == CATEGORY_SIGNED;
    if (kind == LENGTHS_GIANT)
        return has_sign && bits % 8 == 0 ? -1 : (int64_t)groups / 2;
    return (int64_t)(kind == LENGTHS_SKEWED ? groups / (any + 1) - 1 : any);
}

int64_t lengths_value(const form *f, lengths kind, operand_role role, int64_t place)
{
    if (role == ROLE_KEYS)
        return key_at(f, kind, place);
    if (role == ROLE_INDICES)
        return (int64_t)(random_at(place % LENGTHS_PERIOD) %
                         (uint64_t)at_most(f->sources, largest_of(f->segments.index_type)));
    return role == ROLE_ENDS ? lengths_end(f, kind, place) : offset_at(f, kind, place);
}
