#include "tuner/verify/reference.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Terms: what an element contributes. */

static number itself(number x)
{
    return x;
}

static number truth(number x)
{
    return x != 0;
}

static number one(number x)
{
    (void)x;
    return 1;
}

static number magnitude(number x)
{
    return cabsl(x);
}

static number square(number x)
{
    return creall(x) * creall(x) + cimagl(x) * cimagl(x);
}

static number exponential(number x)
{
    return expl(creall(x));
}

/* ---- Rules: how two totals combine. */

typedef enum rule { ADD, MULTIPLY, LEAST, GREATEST, BIT_AND, BIT_OR, BIT_XOR } rule;

static uint64_t bits_of(number x)
{
    return (uint64_t)creall(value_wrap(GSUM_U64, x));
}

static number multiply(const form *f, number a, number b)
{
    if (value_is_inexact(f->type))
        return a * b;
    return value_wrap(value_has_sign(f->type) ? GSUM_I64 : GSUM_U64, bits_of(a) * bits_of(b));
}

static bool is_below(number a, number b)
{
    return creall(a) < creall(b) || (creall(a) == creall(b) && cimagl(a) < cimagl(b));
}

static inline number apply(const form *f, rule how, number a, number b)
{
    switch (how) {
    case ADD:
        return a + b;
    case MULTIPLY:
        return multiply(f, a, b);
    case LEAST:
        return is_below(b, a) ? b : a;
    case GREATEST:
        return is_below(a, b) ? b : a;
    case BIT_AND:
        return bits_of(a) & bits_of(b);
    case BIT_OR:
        return bits_of(a) | bits_of(b);
    default:
        return bits_of(a) ^ bits_of(b);
    }
}

/* ---- Finishes: from a total of at least one element to the result. */

static number total(const form *f, tally t)
{
    (void)f;
    return t.value;
}

static number position(const form *f, tally t)
{
    (void)f;
    return t.index;
}

static number mean(const form *f, tally t)
{
    (void)f;
    return t.value / (long double)t.count;
}

static number root(const form *f, tally t)
{
    return sqrtl(creall(total(f, t)));
}

static number logarithm(const form *f, tally t)
{
    return logl(creall(total(f, t)));
}

static number variance(const form *f, tally t)
{
    long double deviations = fmaxl(t.squares - creall(square(t.value)) / t.count, 0);
    return deviations / fmaxl((long double)t.count - f->operation.ddof, 0);
}

static number deviation(const form *f, tally t)
{
    return sqrtl(creall(variance(f, t)));
}

static const struct model {
    number (*term)(number x);
    rule combine;
    number (*finish)(const form *f, tally t);
    float empty; /* the result if every element is a skipped NaN */
    bool rounds; /* even on small whole numbers */
} models[] = {
    [GSUM_SUM] = {itself, ADD, total, 0, false},
    [GSUM_PROD] = {itself, MULTIPLY, total, 1, false},
    [GSUM_MIN] = {itself, LEAST, total, NAN, false},
    [GSUM_MAX] = {itself, GREATEST, total, NAN, false},
    [GSUM_MEAN] = {itself, ADD, mean, NAN, true},
    [GSUM_ARGMIN] = {itself, LEAST, position, -1, false},
    [GSUM_ARGMAX] = {itself, GREATEST, position, -1, false},
    [GSUM_ANY] = {truth, GREATEST, total, 0, false},
    [GSUM_ALL] = {truth, LEAST, total, 1, false},
    [GSUM_COUNT_NONZERO] = {truth, ADD, total, 0, false},
    [GSUM_COUNT] = {one, ADD, total, 0, false},
    [GSUM_ABSMAX] = {magnitude, GREATEST, total, 0, false},
    [GSUM_AND] = {itself, BIT_AND, total, 0, false},
    [GSUM_OR] = {itself, BIT_OR, total, 0, false},
    [GSUM_XOR] = {itself, BIT_XOR, total, 0, false},
    [GSUM_SUMABS] = {magnitude, ADD, total, 0, false},
    [GSUM_SUMSQ] = {square, ADD, total, 0, false},
    [GSUM_NORM] = {square, ADD, root, 0, true},
    [GSUM_DOT] = {itself, ADD, total, 0, false},
    [GSUM_VAR] = {itself, ADD, variance, NAN, true},
    [GSUM_STD] = {itself, ADD, deviation, NAN, true},
    [GSUM_LOGSUMEXP] = {exponential, ADD, logarithm, -INFINITY, true},
};

/* An operator with two results is two operators. */
static const struct pair {
    gsum_op op, parts[2];
} pairs[] = {
    {GSUM_ARGMIN, {GSUM_ARGMIN, GSUM_MIN}},
    {GSUM_ARGMAX, {GSUM_ARGMAX, GSUM_MAX}},
    {GSUM_MINMAX, {GSUM_MIN, GSUM_MAX}},
    {GSUM_MEANVAR, {GSUM_MEAN, GSUM_VAR}},
};

static tally tally_of(const reference *r, number x)
{
    if (isnan(creall(x)))
        return (tally){0};
    return (tally){.value = models[r->op].term(x), .squares = creall(square(x)), .count = 1};
}

static tally tally_at(const reference *r, int phase)
{
    gsum_type type = r->form->type;
    size_t offset = (size_t)phase * value_size(type);
    number x = value_load(type, r->inputs[0].bytes + offset);
    return tally_of(r, r->op == GSUM_DOT ? x * value_load(type, r->inputs[1].bytes + offset) : x);
}

/* Adds `b`, whose indices lie `index_offset` further on. Of equal extremes, the first is kept. */
static inline void absorb(const reference *r, tally *a, const tally *b, int64_t index_offset)
{
    const struct model *m = &models[r->op];
    int64_t index = b->index + index_offset;
    if (b->count == 0)
        return;
    number value = a->count ? apply(r->form, m->combine, a->value, b->value) : b->value;
    if (m->finish == position &&
        (!a->count || value != a->value || (value == b->value && index < a->index)))
        a->index = index;
    a->value = value;
    a->squares += b->squares;
    a->count += b->count;
}

/* How a step along a reduced axis changes the row-major index over the reduced axes. */
static int64_t index_step(const form *f, int axis)
{
    int64_t own = f->reduced[axis].strides[ROLE_INDEX], step = (own > 0) - (own < 0);
    for (int i = 0; i < f->nreduced; i++)
        if (llabs(f->reduced[i].strides[ROLE_INDEX]) < llabs(own))
            step *= f->reduced[i].extent;
    return step;
}

/* The index of the element that is lowest in memory. */
static int64_t first_index(const form *f)
{
    int64_t index = 0;
    for (int i = 0; i < f->nreduced; i++)
        if (index_step(f, i) < 0)
            index -= index_step(f, i) * (f->reduced[i].extent - 1);
    return index;
}

/* Extends each total by the one of `more` that starts `steps` further along the axis. */
static void extend(reference *r, const tally *more, int axis, int64_t steps)
{
    int64_t index_offset = steps * index_step(r->form, axis);
    int q = (int)(steps % PERIOD * (r->form->reduced[axis].strides[ROLE_X] % PERIOD) % PERIOD);
    for (int p = 0; p < PERIOD; p++, q = q + 1 == PERIOD ? 0 : q + 1)
        absorb(r, &r->totals[p], &more[q], index_offset);
}

typedef struct spare_tables {
    tally single[PERIOD], halves[PERIOD];
} spare_tables;

/* Reduces one more axis, by doubling and adding, one bit of the extent at a time. */
static void reduce_axis(reference *r, int axis, spare_tables *t)
{
    int64_t extent = r->form->reduced[axis].extent;
    memcpy(t->single, r->totals, sizeof r->totals);
    for (int bit = 62 - __builtin_clzll((uint64_t)extent); bit >= 0; bit--) {
        int64_t done = extent >> (bit + 1);
        memcpy(t->halves, r->totals, sizeof r->totals);
        extend(r, t->halves, axis, done);
        if ((extent >> bit) & 1)
            extend(r, t->single, axis, 2 * done);
    }
}

/* Sums of the pattern's whole numbers are exact, unless a marker dwarfs them. */
static long double allowed_error(const reference *r, number result, bool marked)
{
    const form *f = r->form;
    const struct model *m = &models[r->op];
    bool inexact = value_is_inexact(f->type);
    bool narrow =
        inexact && value_part_type(f->type) != GSUM_F64 && value_part_type(r->type) != GSUM_F64;
    bool irrational = m->term == magnitude && value_is(f->type, CATEGORY_COMPLEX);
    long double size = cabsl(result);
    if (!isfinite(size) || !(m->rounds || irrational || (marked && inexact && m->combine == ADD)))
        return 0;
    if (f->operation.exact)
        return size * 0x1p-62L; /* the reference's own rounding */
    if (f->op == GSUM_MEAN && !marked)
        return size * (narrow ? 0x1p-22L : 0x1p-50L); /* one division */
    bool cancels = m->finish == variance || m->finish == deviation || m->finish == logarithm;
    return (size + cancels) * (narrow ? 1e-5L : 1e-11L);
}

static answer to_answer(const reference *r, tally t, bool marked)
{
    const struct model *m = &models[r->op];
    result_rule gives = catalog_op(r->op)->result;
    t.index += first_index(r->form);
    number result = t.count ? m->finish(r->form, t) : m->empty;
    if (gives == RESULT_INDEX || (gives != RESULT_FLOAT && !value_is_inexact(r->form->type)))
        result = value_wrap(r->type, result);
    number error = allowed_error(r, result, marked) * (1 + I);
    answer a = {.low = value_round(r->type, result - error),
                .high = value_round(r->type, result + error)};
    value_store(r->type, result, a.bytes);
    return a;
}

void reference_begin(reference *out, const form *f, const pattern *inputs, bool second)
{
    out->form = f;
    out->inputs = inputs;
    out->type = second ? f->operation.second_type : f->result_type;
    out->op = f->op;
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (pairs[i].op == f->op)
            out->op = pairs[i].parts[second];
}

static int64_t source_of(const form *f, int64_t place)
{
    return f->operation.index_type ? lengths_value(f, LENGTHS_EVEN, ROLE_INDICES, place) : place;
}

bool reference_segment(const reference *r, lengths kind, int64_t line, int64_t segment,
                       int64_t *budget, answer *out)
{
    const form *f = r->form;
    bool is_keyed = f->kind == KIND_KEYS;
    int64_t begin = is_keyed ? 0 : lengths_value(f, kind, ROLE_OFFSETS, segment);
    int64_t end = is_keyed ? f->count : lengths_end(f, kind, segment), elements = 0;
    if (end - begin > *budget)
        return false;
    *budget -= end - begin;
    tally all = {0};
    for (int64_t place = begin; place < end; place++) {
        if (is_keyed && lengths_value(f, kind, ROLE_KEYS, place) != segment)
            continue;
        int64_t at = line + source_of(f, place) * f->reduced[0].strides[ROLE_X];
        tally next = tally_at(r, (int)(at % PERIOD));
        absorb(r, &all, &next, place);
        elements++;
    }
    all.index = source_of(f, all.index);
    *out = to_answer(r, all, false);
    return elements > 0;
}

gsum_status reference_compute(reference *out, const form *f, const pattern *inputs, bool second)
{
    spare_tables *spare = malloc(sizeof *spare);
    if (!spare)
        return FAIL_NO_MEMORY();
    reference_begin(out, f, inputs, second);
    for (int p = 0; p < PERIOD; p++)
        out->totals[p] = tally_at(out, p);
    for (int axis = 0; axis < f->nreduced; axis++)
        reduce_axis(out, axis, spare);
    memset(out->is_known, 0, sizeof out->is_known);
    free(spare);
    return GSUM_OK;
}

answer *reference_answer(reference *r, int phase)
{
    if (!r->is_known[phase])
        r->answers[phase] = to_answer(r, r->totals[phase], false);
    r->is_known[phase] = true;
    return &r->answers[phase];
}

/* Whether a result may read one element twice. */
static bool may_repeat(const form *f)
{
    int64_t reach = 0;
    for (int i = 0; i < f->nreduced; i++) {
        if (f->reduced[i].strides[ROLE_X] <= reach)
            return true;
        reach += (f->reduced[i].extent - 1) * f->reduced[i].strides[ROLE_X];
    }
    return false;
}

/* A sum gives back the element that was replaced. In any other total, the marker prevails over it.
 */
bool reference_marked(const reference *r, int phase, int64_t element, number marker, answer *out)
{
    const form *f = r->form;
    const struct model *m = &models[r->op];
    if (may_repeat(f) && (m->combine == ADD || m->finish == position))
        return false;
    int64_t offset = phase, index = 0;
    for (int i = 0; i < f->nreduced; element /= f->reduced[i++].extent) {
        offset += element % f->reduced[i].extent * f->reduced[i].strides[ROLE_X];
        index += element % f->reduced[i].extent * index_step(f, i);
    }
    tally rest = r->totals[phase], old = tally_at(r, (int)(offset % PERIOD));
    if (m->combine == ADD)
        rest =
            (tally){rest.value - old.value, rest.squares - old.squares, rest.count - old.count, 0};
    tally planted = tally_of(r, marker);
    absorb(r, &rest, &planted, index);
    *out = to_answer(r, rest, true);
    return true;
}

bool reference_accepts(answer *right, gsum_type type, const void *bytes)
{
    size_t size = value_size(type);
    if (memcmp(right->bytes, bytes, size) == 0)
        return true;
    number got = value_load(type, bytes);
    bool within = creall(right->low) <= creall(got) && creall(got) <= creall(right->high) &&
                  cimagl(right->low) <= cimagl(got) && cimagl(got) <= cimagl(right->high);
    if (type == GSUM_BOOL || !(isnan(creall(right->low)) ? isnan(creall(got)) : within))
        return false;
    memcpy(right->bytes, bytes, size); /* results of one phase tend to round alike */
    return true;
}
