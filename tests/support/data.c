#include "tests/support/data.h"

#include "tests/support/ops.h"

#include <math.h>

typedef struct source {
    const reference *r;
    gsum_type type; /* of a part */
    bool has_parts;
    data_kind kind;
    int64_t count; /* in each result */
    rng *random;
} source;

static double uniform(const source *s)
{
    return (double)((rng_next(s->random) >> 11) + 1) * 0x1p-53;
}

/* True about this many times in each result. */
static bool rarely(const source *s, int times)
{
    return rng_one_in(s->random, s->count / times + 2);
}

static value with_any_sign(const source *s, value x)
{
    return type_lowest(s->type) < 0 && rng_one_in(s->random, 2) ? -x : x;
}

static value small_whole(const source *s)
{
    return with_any_sign(s, rng_between(s->random, 1, 4));
}

static bool repeats_elements(const walk *w)
{
    for (int axis = 0; axis < w->ndim; axis++)
        if (w->strides[axis] == 0 && w->shape[axis] > 1)
            return true;
    return false;
}

/* No part of the product may overflow, unless it is an integer's that wraps: there, odd factors
 * keep it from becoming 0. */
static value factor(const source *s)
{
    if (s->type == GSUM_BOOL)
        return !rng_one_in(s->random, 2 * s->count + 1);
    if (!type_is_float(s->type) && !type_is_float(s->r->result_type))
        return value_wrap(s->type, rng_next(s->random) | 1);
    value magnitude = 1;
    if (!repeats_elements(&s->r->reduced) && rarely(s, 6))
        magnitude = type_is_float(s->type) && rng_one_in(s->random, 2) ? 0.5 : 2;
    return with_any_sign(s, magnitude);
}

/* Each extreme comes a few times, so that ties lie far apart. */
static value tied(const source *s)
{
    if (s->type == GSUM_BOOL)
        return rarely(s, 3) == (s->r->op != GSUM_ARGMIN);
    return rarely(s, 6) ? 1 + 99 * rng_between(s->random, 0, 1) : rng_between(s->random, 10, 13);
}

/* One element decides a bit of the answer, or all of it. */
static value deciding(const source *s)
{
    gsum_op op = s->r->op;
    if (op == GSUM_ANY || op == GSUM_ALL || op == GSUM_COUNT_NONZERO) {
        bool odd_one = op == GSUM_COUNT_NONZERO ? rng_one_in(s->random, 2) : rarely(s, 1);
        bool is_true = odd_one == (op == GSUM_ANY);
        int top_bit = 8 * type_bytes(s->type) - 1;
        if (type_is_float(s->type))
            return with_any_sign(s, is_true ? 0.25L : 0.0L);
        return value_wrap(s->type, (uint64_t)is_true << rng_between(s->random, 0, top_bit));
    }
    int bits = s->type == GSUM_BOOL ? 1 : 8 * type_bytes(s->type);
    uint64_t mark = (uint64_t)rarely(s, bits / 2 + 1) << rng_between(s->random, 0, bits - 1);
    return value_wrap(s->type, op == GSUM_OR ? mark : ~mark & UINT64_MAX >> (64 - bits));
}

/* A total that becomes a float must not wrap first. */
static value integer(const source *s)
{
    gsum_op op = s->r->op;
    uint64_t bits = rng_next(s->random);
    if (s->type == GSUM_BOOL)
        return s->kind == DATA_POSITIVE || (s->kind != DATA_NEGATIVE && bits % 2);
    if (op == GSUM_LOGSUMEXP && s->kind == DATA_TELLING)
        return small_whole(s);
    value x = value_wrap(s->type, bits);
    int most = op == GSUM_SUMSQ || op == GSUM_DOT    ? 16
               : op == GSUM_SUM || op == GSUM_SUMABS ? 36
                                                     : 64;
    if (type_is_float(s->r->result_type) && 8 * type_bytes(s->type) > most)
        x = truncl(scalbnl(x, most - 8 * type_bytes(s->type)));
    if (s->kind == DATA_POSITIVE)
        return truncl(fabsl(x) / 2) + 1;
    return s->kind == DATA_NEGATIVE && type_lowest(s->type) < 0 ? -truncl(fabsl(x) / 2) - 1 : x;
}

static value real(const source *s, int part)
{
    if (s->kind == DATA_POSITIVE || s->kind == DATA_NEGATIVE)
        return s->kind == DATA_POSITIVE ? uniform(s) : -uniform(s);
    bool ties_are_wanted = s->has_parts && part == 0;
    if (s->kind == DATA_NORMAL || (op_has(s->r->op, ORDERS) && !ties_are_wanted))
        return sqrt(-2 * log(uniform(s))) * cos(2 * M_PI * uniform(s));
    return small_whole(s);
}

static value ordinary(const source *s, int part)
{
    gsum_op op = s->r->op;
    bool telling = s->kind == DATA_TELLING || s->kind == DATA_SPECIAL;
    if (s->r->mapped)
        return s->type == GSUM_BOOL ? rng_between(s->random, 0, 1) : small_whole(s);
    if (telling && op_has(op, HAS_INDEX))
        return tied(s);
    if (telling && (op_has(op, TESTS_TRUTH) || op == GSUM_AND || op == GSUM_OR))
        return deciding(s);
    return type_is_float(s->type) ? real(s, part) : integer(s);
}

/* Where the order of work would decide which part of a complex result is NaN, both are. */
static any_value with_special(const source *s, any_value x)
{
    static const value specials[] = {NAN, INFINITY, -INFINITY, 0.0, -0.0};
    value special = specials[rng_between(s->random, 0, COUNT(specials) - 1)];
    bool picks = s->r->op == GSUM_PROD || op_has(s->r->op, ORDERS);
    if (s->r->skipnan && rng_one_in(s->random, 2))
        special = NAN;
    if (!s->has_parts)
        return special;
    if (picks && isnan(special) && !s->r->skipnan)
        return __builtin_complex(special, special);
    if (s->r->op == GSUM_PROD && !isnan(special))
        return x;
    if ((picks && special == 0) || rng_one_in(s->random, 2))
        return __builtin_complex(creall(x), special);
    return __builtin_complex(special, cimagl(x));
}

static any_value draw(const source *s)
{
    bool multiplies = s->r->op == GSUM_PROD;
    value re = multiplies ? factor(s) : ordinary(s, 0), im = 0;
    if (s->has_parts && !multiplies)
        im = ordinary(s, 1);
    any_value x = __builtin_complex(re, im);
    if (s->has_parts && (multiplies || s->r->op == GSUM_ALL) && rng_one_in(s->random, 2))
        x = __builtin_complex(0.0L, re);
    if (!type_is_float(s->type))
        return x;
    if (s->r->skipnan && s->kind == DATA_TELLING && rng_one_in(s->random, 3))
        return NAN;
    return s->kind == DATA_SPECIAL && rarely(s, 2) ? with_special(s, x) : x;
}

void data_fill(const reference *r, gsum_type type, data_kind kind, rng *random, void *array,
               int64_t count)
{
    source s = {r, type_part(type), type_is_complex(type), kind, walk_count(&r->reduced), random};
    if (r->cut_axis >= 0 && r->op != GSUM_PROD)
        s.count /= r->result.shape[r->cut_axis] + 1;
    for (int64_t i = 0; i < count; i++) {
        any_value x = draw(&s);
        if (type == GSUM_BOOL && x != 0) /* any byte but 0 is true */
            value_store(GSUM_U8, array, i, rng_between(random, 1, 255));
        else
            any_value_store(type, array, i, x);
    }
}
