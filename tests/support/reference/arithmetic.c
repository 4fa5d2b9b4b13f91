#include "tests/support/reference/arithmetic.h"

#include "tests/support/ops.h"

#include <math.h>

static const answer any_zero = {-0.0L, 0.0L};

static bool in_f64(const reference *r)
{
    return type_part(r->value_type) == GSUM_F64 || type_part(r->result_type) == GSUM_F64 ||
           type_is_integer(r->value_type) ||
           (type_is_integer(r->result_type) && type_bytes(r->result_type) >= 4);
}

/* The documented bound on a sum's error, as a share of its terms' magnitudes. */
static value bound(const slice *s)
{
    return in_f64(s->r) ? 1e-13L : 1e-5L;
}

/* The error of a few roundings. */
static value slack(const slice *s)
{
    return in_f64(s->r) ? 0x1p-51L : 0x1p-22L;
}

static answer converted(gsum_type type, value x, value error)
{
    if (error == 0 || !isfinite(x))
        return (answer){value_convert(type, x), value_convert(type, x)};
    if (type == GSUM_BOOL && fabsl(x) <= error)
        return (answer){0, 1};
    return (answer){value_convert(type, x - error), value_convert(type, x + error)};
}

static answer within(const slice *s, value x, value error)
{
    return converted(type_part(s->r->result_type), x, error);
}

static answer from_integer(gsum_type type, value x)
{
    return converted(type, type_is_float(type) ? x : value_wrap(type, value_bits(x)), 0);
}

static answers only(answer a)
{
    return (answers){{{a}}};
}

/* ---- Integer arithmetic, modulo 2^64. */

static uint64_t integer_term(gsum_op op, const item *it)
{
    if (op_has(op, TESTS_TRUTH))
        return op == GSUM_COUNT_NAN ? any_value_is_nan(it->x) : op == GSUM_COUNT || it->x != 0;
    uint64_t x = value_bits(op == GSUM_SUMABS ? fabsl(creall(it->x)) : creall(it->x));
    return op == GSUM_SUMSQ ? x * x : op == GSUM_DOT ? x * value_bits(creall(it->y)) : x;
}

static uint64_t integer_combine(gsum_op op, uint64_t a, uint64_t b)
{
    if (op == GSUM_AND || op == GSUM_ALL)
        return a & b;
    if (op == GSUM_OR || op == GSUM_ANY)
        return a | b;
    return op == GSUM_XOR ? a ^ b : op == GSUM_PROD ? a * b : a + b;
}

static answers wrapped_total(const slice *s)
{
    gsum_op op = s->r->op;
    gsum_type own = op_result_type(op, s->r->value_type), type = s->r->result_type;
    uint64_t total = op == GSUM_AND ? UINT64_MAX : op == GSUM_PROD || op == GSUM_ALL;
    for (int64_t i = 0; i < s->count; i++)
        total = integer_combine(op, total, integer_term(op, &s->items[i]));
    value x = value_wrap(own, total);
    if (!s->initial)
        return only(from_integer(type, x));
    value initial = creall(*s->initial);
    if (op == GSUM_ANY || op == GSUM_ALL)
        return only(from_integer(type, integer_combine(op, total, initial != 0)));
    if (type_is_float(type) || (type == GSUM_BOOL && !op_has(op, ONLY_INTEGERS)))
        return only(within(s, op == GSUM_PROD ? x * initial : x + initial, 0));
    return only(from_integer(type, integer_combine(op, value_bits(x), value_bits(initial))));
}

/* Only an integer result wraps. Below 2^63, the wrapped total is the true one. */
static answers integer_total(const slice *s)
{
    gsum_op op = s->r->op;
    gsum_type type = s->r->result_type;
    if (op_has(op, TESTS_TRUTH | ONLY_INTEGERS) || (type_is_integer(type) && type != GSUM_BOOL))
        return wrapped_total(s);
    value total = op == GSUM_PROD, size = total;
    for (const item *it = s->items; it < s->items + s->count; it++) {
        value x = creall(it->x), term = op == GSUM_SUMABS ? fabsl(x) : x;
        term *= op == GSUM_SUMSQ ? x : op == GSUM_DOT ? creall(it->y) : 1;
        total = op != GSUM_PROD ? total + term : total == 0 || x == 0 ? 0 : total * x;
        size = op == GSUM_PROD ? fabsl(total) : size + fabsl(term);
    }
    value initial = s->initial ? creall(*s->initial) : op == GSUM_PROD;
    if (op == GSUM_PROD && s->initial && (total == 0 || initial == 0))
        return only(type == GSUM_BOOL ? (answer){0, 0} : any_zero);
    if (size < 0x1p63L)
        return wrapped_total(s);
    if (op == GSUM_PROD)
        return only(within(s, total * initial, fabsl(total * initial) * s->count * 0x1p-53L));
    return only(within(s, total + initial, size * s->count * 0x1p-64L + fabsl(total) * 0x1p-52L));
}

/* ---- Sums of floats. */

typedef struct tally {
    value sum, lost, magnitude;
    bool rounded; /* some term is not a whole number, or cannot be computed exactly */
} tally;

static void add(tally *t, value x)
{
    value next = t->sum + x;
    if (isfinite(next))
        t->lost += fabsl(t->sum) > fabsl(x) ? t->sum - next + x : x - next + t->sum;
    t->sum = next;
    t->magnitude += fabsl(x);
    t->rounded = t->rounded || x != rintl(x);
}

static value total_of(const tally *t)
{
    return t->sum + t->lost;
}

/* Whole numbers that stay within the accumulator's precision add up exactly in any order. So with
 * such data there is no tolerance, in which a lost element could hide. */
static value error_of(const slice *s, const tally *t)
{
    bool exact = !t->rounded && t->magnitude <= (in_f64(s->r) ? 0x1p53L : 0x1p24L);
    return exact ? 0 : t->magnitude * bound(s);
}

static void add_term(const slice *s, tally *t, const item *it, int part)
{
    gsum_op op = s->r->op;
    bool has_parts = type_is_complex(s->r->value_type);
    value re = creall(it->x), im = cimagl(it->x);
    if (op == GSUM_DOT) {
        add(t, re * any_value_part(it->y, part));
        if (has_parts)
            add(t, (part ? im : -im) * any_value_part(it->y, !part));
    } else if (op == GSUM_SUMSQ || op == GSUM_NORM) {
        add(t, re * re + im * im);
    } else if (op == GSUM_SUMABS) {
        add(t, has_parts ? hypotl(re, im) : fabsl(re));
        t->rounded = t->rounded || has_parts;
    } else {
        add(t, part ? im : re);
    }
}

static tally tally_of(const slice *s, int part)
{
    tally t = {0};
    for (int64_t i = 0; i < s->count; i++)
        add_term(s, &t, &s->items[i], part);
    return t;
}

static answers sum(const slice *s)
{
    if (type_is_integer(s->r->value_type))
        return integer_total(s);
    answers right = {0};
    for (int part = 0; part < type_parts(s->r->result_type); part++) {
        tally t = tally_of(s, part);
        if (s->initial)
            add(&t, any_value_part(*s->initial, part));
        right.of[0][part] = within(s, total_of(&t), error_of(s, &t));
    }
    return right;
}

static answers mean(const slice *s)
{
    answers right = {0};
    for (int part = 0; part < type_parts(s->r->result_type); part++) {
        tally t = tally_of(s, part);
        t.rounded = t.rounded || (s->r->op == GSUM_MEANVAR && !type_is_integer(s->r->value_type));
        value error = error_of(s, &t) + fabsl(total_of(&t)) * slack(s);
        right.of[0][part] = within(s, total_of(&t) / s->count, error / s->count);
    }
    return right;
}

static answers norm(const slice *s)
{
    tally t = tally_of(s, 0);
    if (s->initial)
        add(&t, creall(*s->initial) * creall(*s->initial));
    value root = sqrtl(total_of(&t));
    return only(within(s, root, root * (error_of(s, &t) > 0 ? bound(s) : slack(s))));
}

/* Two passes. The error allows for rounding each element, and the mean, in the last place of f64,
 * and so grows with the mean only as the problem's own condition does. Integers are not
 * rounded, so they count from the first. */
static answer spread(const slice *s)
{
    tally squares = {0};
    value size = 0;
    value origin = type_is_integer(s->r->value_type) && s->count ? creall(s->items[0].x) : 0;
    for (int part = 0; part < type_parts(s->r->value_type); part++) {
        tally t = {0};
        for (int64_t i = 0; i < s->count; i++)
            add(&t, any_value_part(s->items[i].x, part) - origin);
        value centre = total_of(&t) / s->count;
        size += fabsl(centre);
        for (int64_t i = 0; i < s->count; i++) {
            value deviation = any_value_part(s->items[i].x, part) - origin - centre;
            add(&squares, deviation * deviation);
        }
    }
    value total = s->count ? total_of(&squares) : NAN, divisor = fmaxl(s->count - s->r->ddof, 0);
    value error = total * bound(s) + sqrtl(total * s->count) * size * 0x1p-49L;
    if (s->r->op != GSUM_STD)
        return within(s, total / divisor, error / divisor);
    value root = sqrtl(total / divisor);
    return within(s, root, total > 0 ? root * error / total : 0);
}

static answers variance(const slice *s)
{
    return only(spread(s));
}

static answers mean_and_variance(const slice *s)
{
    answers right = mean(s);
    right.of[1][0] = spread(s);
    return right;
}

/* Counts the initial value as element -1. */
static any_value element(const slice *s, int64_t i)
{
    return i < 0 ? *s->initial : s->items[i].x;
}

#define EACH_ELEMENT(i, s) for (int64_t i = (s)->initial ? -1 : 0; (i) < (s)->count; (i)++)

static answers log_sum_exp(const slice *s)
{
    value top = -INFINITY;
    tally t = {0};
    EACH_ELEMENT (i, s)
        if (creall(element(s, i)) > top || any_value_is_nan(element(s, i)))
            top = creall(element(s, i));
    if (!isfinite(top))
        return only(within(s, top, 0));
    int tops = 0;
    EACH_ELEMENT (i, s)
        if (creall(element(s, i)) < top || tops++ > 0)
            add(&t, exp((double)(creall(element(s, i)) - top)));
    /* Near 0, the error shrinks with what the other terms add. */
    value rest = total_of(&t), share = fabsl(top) < 1 ? fminl(64 * rest + 0x1p-90L, 1) : 1;
    return only(within(s, top + log1pl(rest), bound(s) * share + fabsl(top) * slack(s)));
}

/* Only factors that are not powers of two can cause a rounding. The signs of a complex product's
 * zeros depend on the order. */
static answers product(const slice *s)
{
    if (type_is_integer(s->r->value_type))
        return integer_total(s);
    bool has_parts = type_is_complex(s->r->value_type);
    any_value total = 1;
    int64_t roundings = 0;
    EACH_ELEMENT (i, s) {
        int exponent = 0;
        total = has_parts ? total * element(s, i) : creall(total) * creall(element(s, i));
        roundings += frexpl(cabsl(element(s, i)), &exponent) != 0.5L;
    }
    answers right = {0};
    for (int part = 0; part < type_parts(s->r->result_type); part++) {
        value x = any_value_part(total, part), error = cabsl(total) * roundings * slack(s) / 2;
        right.of[0][part] = has_parts && x == 0 && error == 0 ? any_zero : within(s, x, error);
    }
    return right;
}

/* ---- Order. */

static bool is_below(any_value a, any_value b)
{
    return creall(a) < creall(b) || (creall(a) == creall(b) && cimagl(a) < cimagl(b));
}

static bool beats(any_value x, any_value best, bool least)
{
    if (any_value_is_nan(x) || any_value_is_nan(best))
        return !any_value_is_nan(best);
    return least ? is_below(x, best) : is_below(best, x);
}

static void extreme(const slice *s, bool least, gsum_type type, answer *out)
{
    any_value best = s->initial || s->count ? element(s, s->initial ? -1 : 0) : NAN;
    EACH_ELEMENT (i, s) {
        any_value x = element(s, i);
        if (beats(x, best, least) || (x == best && !signbit(creall(x)) == !least))
            best = x;
    }
    for (int part = 0; part < type_parts(type); part++) {
        value x = any_value_part(best, part);
        if (type_is_integer(s->r->value_type))
            out[part] = from_integer(type, x);
        else
            out[part] = part && x == 0 ? any_zero : converted(type_part(type), x, 0);
    }
}

static answers extremes(const slice *s)
{
    answers right = {0};
    extreme(s, s->r->op != GSUM_MAX, s->r->result_type, right.of[0]);
    if (s->r->op == GSUM_MINMAX)
        extreme(s, false, s->r->result_type, right.of[1]);
    return right;
}

static answers greatest_magnitude(const slice *s)
{
    value best = 0;
    for (const item *it = s->items; it < s->items + s->count && !isnan(best); it++)
        best = any_value_is_nan(it->x) ? NAN : fmaxl(best, cabsl(it->x));
    answer a = type_is_integer(s->r->value_type)
                   ? from_integer(s->r->result_type, best)
                   : within(s, best, type_is_complex(s->r->value_type) ? best * 0x1p-51L : 0);
    value initial = s->initial ? creall(*s->initial) : -INFINITY;
    return only((answer){a.low < initial ? initial : a.low, a.high < initial ? initial : a.high});
}

static answers first_extreme(const slice *s)
{
    bool least = s->r->op == GSUM_ARGMIN;
    int64_t best = 0;
    for (int64_t i = 1; i < s->count; i++)
        if (beats(s->items[i].x, s->items[best].x, least))
            best = i;
    answers right = only(from_integer(s->r->result_type, s->count ? s->items[best].position : -1));
    extreme(s, least, s->r->second_type, right.of[1]);
    return right;
}

answers arithmetic_answers(const slice *s)
{
    static answers (*const rules[MOST_OPS])(const slice *) = {
        [GSUM_SUM] = sum,
        [GSUM_PROD] = product,
        [GSUM_MIN] = extremes,
        [GSUM_MAX] = extremes,
        [GSUM_MEAN] = mean,
        [GSUM_ARGMIN] = first_extreme,
        [GSUM_ARGMAX] = first_extreme,
        [GSUM_ANY] = integer_total,
        [GSUM_ALL] = integer_total,
        [GSUM_COUNT_NONZERO] = integer_total,
        [GSUM_COUNT] = integer_total,
        [GSUM_COUNT_NAN] = integer_total,
        [GSUM_ABSMAX] = greatest_magnitude,
        [GSUM_AND] = integer_total,
        [GSUM_OR] = integer_total,
        [GSUM_XOR] = integer_total,
        [GSUM_SUMABS] = sum,
        [GSUM_SUMSQ] = sum,
        [GSUM_NORM] = norm,
        [GSUM_DOT] = sum,
        [GSUM_VAR] = variance,
        [GSUM_STD] = variance,
        [GSUM_LOGSUMEXP] = log_sum_exp,
        [GSUM_MINMAX] = extremes,
        [GSUM_MEANVAR] = mean_and_variance,
    };
    if (!rules[s->r->op])
        fail_test("%s has no rule in " __FILE__, op_name(s->r->op));
    gsum_type type = s->r->result_type;
    if (!type_is_complex(type) || type_is_complex(op_result_type(s->r->op, s->r->value_type)))
        return rules[s->r->op](s);
    reference real = *s->r;
    real.result_type = type_part(type);
    answers right = rules[real.op](&(slice){&real, s->items, s->count, s->initial});
    right.of[0][1] = right.of[1][1] = any_zero;
    return right;
}
