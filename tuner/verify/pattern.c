#include "tuner/verify/pattern.h"

#include "base/hash.h"

#include <math.h>

/* Every type but bool holds the whole numbers up to LARGEST, and the signed ones their negatives.
 */
enum { LARGEST = 127, SMALL_LIMIT = 8, GAP_SPACING = 17, F16_LEAST_EXPONENT = -24 };

/* `draw` tells apart the random numbers of one index. */
static int random_below(int limit, int index, int draw)
{
    return (int)(hash_word(hash_word(1 + (uint64_t)draw, (uint64_t)index), 2) % (uint64_t)limit);
}

/* Where a NaN is, for skipnan. */
static bool is_gap(const form *f, int index)
{
    return f->operation.skipnan && value_is_inexact(f->type) && index % GAP_SPACING == 5;
}

/* 1 or -1, or also i or -i, as far as the type allows. */
static number direction(gsum_type type, int index)
{
    static const number directions[] = {1, -1, I, -I};
    int choices = value_is(type, CATEGORY_COMPLEX) ? 4 : 1 + value_has_sign(type);
    return directions[random_below(choices, index, 0)];
}

/* The height of a closed random walk that stands still only at a gap. */
static int height(const form *f, int index, int draw)
{
    index = (index - is_gap(f, index - 1)) % PERIOD;
    return index == 0 ? LARGEST : 2 * random_below(LARGEST / 2, index, draw) + index % 2;
}

/* The walk's steps. A run of them, however long, has a sum that even bf16 holds exactly. */
static number addend(const form *f, int index)
{
    long double step = height(f, index + 1, 1) - height(f, index, 1);
    if (f->type == GSUM_BOOL)
        return step > 0;
    if (!value_has_sign(f->type))
        return fabsl(step);
    return step + I * (height(f, index + 1, 2) - height(f, index, 2));
}

/* The second input of dot. */
static number partner(const form *f, int index)
{
    if (value_has_sign(f->type))
        return direction(f->type, index);
    return random_below(3, index, 0) + (f->type != GSUM_BOOL);
}

/* Its product with its own partner is an addend. */
static number paired(const form *f, int index)
{
    return addend(f, index) * conjl(direction(f->type, index));
}

/* Odd factors never vanish modulo 2^64. Only a magnitude of 1 keeps a float finite in any order. */
static number factor(const form *f, int index)
{
    bool wraps = !value_is_inexact(f->type) && !value_is_inexact(f->result_type);
    return direction(f->type, index) * (wraps ? 3 + 2 * random_below(LARGEST / 2, index, 1) : 1);
}

/* True for so few elements that most results meet none. */
static bool is_rare(const form *f, int index)
{
    int64_t count = form_mean_count(f) + (f->kind != KIND_DENSE);
    return count < PERIOD && random_below(4 * (int)count, index, 1) == 0;
}

static number mostly_zeros(const form *f, int index)
{
    return is_rare(f, index) << random_below(7, index, 2);
}

static number mostly_true(const form *f, int index)
{
    return !is_rare(f, index) << random_below(7, index, 2);
}

static number mostly_ones(const form *f, int index)
{
    return f->type == GSUM_BOOL ? mostly_true(f, index) : LARGEST - mostly_zeros(f, index);
}

/* Anything strictly between the markers of min and max. A long run has many ties. The sign
 * is the one that makes 0 a wrong identity; the markers have the other. */
static number contender(const form *f, int index)
{
    bool seeks_least = f->op == GSUM_MIN || f->op == GSUM_ARGMIN;
    if (f->type == GSUM_BOOL)
        return seeks_least ? !is_rare(f, index) : is_rare(f, index);
    int sign = value_has_sign(f->type) && !seeks_least ? -1 : 1;
    return sign * (1 + random_below(LARGEST - 1, index, 1)) + I * random_below(3, index, 2);
}

/* 1, 3, 5 or 7, which suit a logarithm, a divisor and an integer product alike. */
static number small_of(gsum_type type, int index, int draw)
{
    if (type == GSUM_BOOL)
        return random_below(2, index, draw);
    return 1 + 2 * random_below(SMALL_LIMIT / 2, index, draw) +
           I * random_below(SMALL_LIMIT, index + PERIOD, draw);
}

static number small(const form *f, int index)
{
    return small_of(f->type, index, 1);
}

static number sometimes_zero(const form *f, int index)
{
    return random_below(4, index, 2) ? direction(f->type, index) : 0;
}

/* The exponent of the one element that weighs as much as `count` ones. */
static int weight(const form *f, gsum_op op)
{
    int bits = ilogb((double)f->count);
    return op == GSUM_SUMABS || op == GSUM_MEAN ? bits : bits / 2;
}

/* The exponent that keeps a sum of magnitudes within an f16 result's range. */
static int scale(const form *f)
{
    bool needed = f->result_type == GSUM_F16 && value_is_inexact(f->type) &&
                  (f->op == GSUM_SUMABS || f->op == GSUM_SUMSQ || f->op == GSUM_NORM);
    return needed ? (int)fmax(-weight(f, f->op), F16_LEAST_EXPONENT) : 0;
}

static number scaled(const form *f, int index)
{
    return small(f, index) * direction(f->type, index) * scalbnl(1, scale(f));
}

/* Keys that make fewer runs than the problem has room for. */
static number key(const form *f, int index)
{
    bool has_room = f->segments.count > 4 * f->count / PERIOD + 8;
    return has_room ? index / (2 * form_mean_count(f) + 1) % 2 : 1;
}

/* Markers that depend on the problem. */
#define NONE NAN
#define HEAVY INFINITY

static const struct recipe {
    number (*element)(const form *f, int index);
    float marker;
} recipes[] = {
    [GSUM_SUM] = {addend, NONE},
    [GSUM_PROD] = {factor, 0},
    [GSUM_MIN] = {contender, -LARGEST},
    [GSUM_MAX] = {contender, LARGEST},
    [GSUM_MEAN] = {addend, HEAVY},
    [GSUM_ARGMIN] = {contender, -LARGEST},
    [GSUM_ARGMAX] = {contender, LARGEST},
    [GSUM_ANY] = {mostly_zeros, 1},
    [GSUM_ALL] = {mostly_true, 0},
    [GSUM_COUNT_NONZERO] = {sometimes_zero, NONE},
    [GSUM_AND] = {mostly_ones, 0},
    [GSUM_OR] = {mostly_zeros, LARGEST},
    [GSUM_XOR] = {small, NONE},
    [GSUM_SUMABS] = {scaled, HEAVY},
    [GSUM_SUMSQ] = {scaled, HEAVY},
    [GSUM_NORM] = {scaled, HEAVY},
    [GSUM_DOT] = {paired, NONE},
    [GSUM_VAR] = {small, HEAVY},
    [GSUM_STD] = {small, HEAVY},
    [GSUM_LOGSUMEXP] = {small, 40},
    [GSUM_MINMAX] = {contender, NONE},
    [GSUM_MEANVAR] = {small, NONE},
    [GSUM_COUNT] = {sometimes_zero, NONE},
    [GSUM_ABSMAX] = {small, LARGEST},
    [GSUM_RUNS] = {key, NONE},
};

bool pattern_is_predictable(const form *f)
{
    const operation *does = &f->operation;
    bool alike = true;
    for (int i = 0; does->nothers && i < f->nkept + f->nreduced; i++) {
        form_axis axis = *form_axis_at(f, i);
        alike &= axis.strides[ROLE_Y] == axis.strides[ROLE_X];
    }
    return alike && !does->has_mask && !does->digest && !operation_mixes_types(does, f->op) &&
           does->value_type == f->type && (size_t)f->op < sizeof recipes / sizeof *recipes &&
           recipes[f->op].element;
}

void pattern_make(pattern *out, const form *f, operand_role input)
{
    gsum_type type = f->operands[input].type;
    gsum_type unit = value_is(type, CATEGORY_STRUCT) ? value_part_type(type) : type;
    int count = PERIOD * (int)(value_size(type) / value_size(unit));
    bool predictable = pattern_is_predictable(f);
    for (int i = 0; i < count; i++) {
        number value = NAN;
        if (input > 0 || !is_gap(f, i))
            value = !predictable ? small_of(unit, i, (int)input)
                    : input > 0  ? partner(f, i)
                                 : recipes[f->op].element(f, i);
        value_store(unit, value, out->bytes + (size_t)i * value_size(unit));
    }
}

static long double heavy(const form *f, int exponent)
{
    const int f16_most_exponent = 15;
    return SMALL_LIMIT * scalbnl(1, f->type == GSUM_F16 && exponent > f16_most_exponent - 3
                                        ? f16_most_exponent - 3
                                        : exponent);
}

number pattern_marker(const form *f, gsum_op op, int turn)
{
    long double marker = NONE;
    if (!pattern_is_predictable(f))
        marker = (turn % 2 ? -1 : 1) * heavy(f, weight(f, GSUM_MEAN));
    else if (recipes[op].marker != HEAVY)
        marker = recipes[op].marker;
    else
        marker = value_is_inexact(f->type) ? heavy(f, weight(f, op) + scale(f)) : LARGEST;
    if (isnan(marker) || f->type == GSUM_NO_INPUT)
        return NONE;
    gsum_type part = value_part_type(f->type);
    return value_round(part, value_has_sign(part) ? marker : fmaxl(marker, 0));
}
