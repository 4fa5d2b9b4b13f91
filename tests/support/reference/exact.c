#include "tests/support/reference/exact.h"

#include <math.h>

typedef unsigned __int128 wide;

/* Room for 2^64 products of any two f64, with their 64-bit significands. */
enum { DIGITS = 72, POINT = 36 * 64 };

/* A natural number in base 2^64, lowest digit first, that counts units of 2^-POINT. */
typedef struct natural {
    uint64_t digits[DIGITS];
} natural;

typedef struct total {
    natural gains, losses;
    value beyond; /* the sum of the terms that are infinite or NaN */
} total;

static void add_at(natural *n, uint64_t amount, int bit)
{
    wide carry = (wide)amount << bit % 64;
    for (int i = bit / 64; carry != 0; i++) {
        carry += n->digits[i];
        n->digits[i] = (uint64_t)carry;
        carry >>= 64;
    }
}

/* Gives whether b was the greater, in which case a has wrapped. */
static bool subtract(natural *a, const natural *b)
{
    bool borrow = false;
    for (int i = 0; i < DIGITS; i++) {
        wide taken = (wide)b->digits[i] + borrow;
        borrow = taken > a->digits[i];
        a->digits[i] -= (uint64_t)taken;
    }
    return borrow;
}

/* Gives the remainder. */
static uint64_t divide(natural *n, uint64_t divisor)
{
    wide rest = 0;
    for (int i = DIGITS - 1; i >= 0 && divisor > 1; i--) {
        rest = rest << 64 | n->digits[i];
        n->digits[i] = (uint64_t)(rest / divisor);
        rest %= divisor;
    }
    return (uint64_t)rest;
}

/* Keeps 64 bits, and sets the last if anything was dropped. Rounding that to 62 bits or fewer gives
 * what rounding the whole number would. */
static value shorten(const natural *n, bool has_remainder)
{
    int top = DIGITS - 1;
    while (top > 1 && n->digits[top] == 0)
        top--;
    int spare = n->digits[top] ? __builtin_clzll(n->digits[top]) : 0;
    wide head = ((wide)n->digits[top] << 64 | n->digits[top - 1]) << spare;
    bool dropped = has_remainder || (uint64_t)head != 0;
    for (int i = 0; i < top - 1; i++)
        dropped = dropped || n->digits[i] != 0;
    return ldexpl((uint64_t)(head >> 64) | dropped, 64 * top - spare - POINT);
}

static void add_product(total *t, value a, value b)
{
    if (!isfinite(a) || !isfinite(b)) {
        t->beyond += a * b;
        return;
    }
    int power_a = 0, power_b = 0;
    wide product = (uint64_t)(frexpl(fabsl(a), &power_a) * 0x1p64L);
    product *= (uint64_t)(frexpl(fabsl(b), &power_b) * 0x1p64L);
    natural *side = (a < 0) == (b < 0) ? &t->gains : &t->losses;
    int bit = POINT + power_a + power_b - 128;
    add_at(side, (uint64_t)product, bit);
    add_at(side, (uint64_t)(product >> 64), bit + 64);
}

static value rounded(const total *t, int64_t divisor, gsum_type type)
{
    if (divisor == 0 || !isfinite(t->beyond))
        return divisor == 0 ? NAN : t->beyond;
    natural size = t->gains;
    bool negative = subtract(&size, &t->losses);
    if (negative) {
        size = t->losses;
        subtract(&size, &t->gains);
    }
    bool has_remainder = divide(&size, divisor) != 0;
    value magnitude = shorten(&size, has_remainder);
    return value_convert(type, negative ? -magnitude : magnitude);
}

static void add_item(total parts[2], const reference *r, item it)
{
    value a = creall(it.x), b = cimagl(it.x), c = creall(it.y), d = cimagl(it.y);
    bool has_parts = type_is_complex(r->value_type);
    if (r->op == GSUM_SUMSQ) {
        add_product(&parts[0], a, a);
        add_product(&parts[0], b, b);
    } else if (r->op == GSUM_DOT && has_parts) {
        add_product(&parts[0], a, c);
        add_product(&parts[0], -b, d);
        add_product(&parts[1], a, d);
        add_product(&parts[1], b, c);
    } else {
        add_product(&parts[0], r->op == GSUM_SUMABS ? fabsl(a) : a, r->op == GSUM_DOT ? c : 1);
        if (has_parts)
            add_product(&parts[1], b, 1);
    }
}

bool exact_applies(const reference *r)
{
    bool adds =
        r->op == GSUM_SUM || r->op == GSUM_SUMABS || r->op == GSUM_SUMSQ || r->op == GSUM_DOT;
    return r->exact && (r->op == GSUM_MEAN || (adds && !type_is_integer(r->result_type)));
}

answers exact_answers(const slice *s)
{
    total parts[2] = {0};
    for (int64_t i = 0; i < s->count; i++)
        add_item(parts, s->r, s->items[i]);
    answers right = {0};
    for (int part = 0; part < type_parts(s->r->result_type); part++) {
        if (s->initial)
            add_product(&parts[part], any_value_part(*s->initial, part), 1);
        value x = rounded(&parts[part], s->r->op == GSUM_MEAN ? s->count : 1,
                          type_part(s->r->result_type));
        right.of[0][part] = (answer){x, x};
    }
    return right;
}
