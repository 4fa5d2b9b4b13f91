#include "tuner/run/standard.h"

#include "base/error.h"
#include "runtime/problem/catalog.h"

#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Problems lend their winners to the searches after them, so similar ones stay together. */

/* Whole arrays: the powers of two from `first` to `last` in steps, and the largest that fits. */
static const struct series {
    const char *problem;
    int first, last, step;
} wholes[] = {
    {"sum f32", 10, 50, 1},    {"sum f64", 10, 50, 2},  {"sum f16", 10, 50, 2},
    {"sum i8", 10, 50, 2},     {"sum i32", 10, 50, 4},  {"max f32", 10, 50, 4},
    {"argmax f32", 18, 26, 4}, {"norm f32", 18, 26, 4}, {"dot f32", 18, 26, 4},
};

/* Each is reduced along both of its axes. */
static const char *const squares[] = {
    "sum f32 4x4",         "sum f32 32x32",     "sum f32 128x128",   "sum f32 500x500",
    "sum f32 1000x1000",   "sum f32 2000x2000", "sum f32 4000x4000", "sum f32 8000x8000",
    "sum f32 16000x16000", "sum f32 509x509",   "sum f32 1021x1021", "sum f32 2039x2039",
    "sum f32 4093x4093",   "sum f32 8191x8191", "sum f64 1000x1000", "sum f64 4000x4000",
    "sum f16 2000x2000",   "sum f16 8192x8192", "sum u8 8192x8192",  "argmax f32 8000x8000",
};

/* Each is taken tall and wide, and reduced along both axes. */
static const struct oblong {
    const char *problem, *long_side, *short_side;
} oblongs[] = {
    {"sum f32", "2^25", "2"},    {"sum f32", "2^24", "3"},   {"sum f32", "2^24", "4"},
    {"sum f32", "2^23", "8"},    {"sum f32", "2^22", "16"},  {"sum f32", "2^21", "32"},
    {"sum f32", "2^20", "64"},   {"sum f32", "2^19", "128"}, {"sum f32", "2^18", "256"},
    {"sum f32", "2^16", "1024"}, {"sum f32", "400001", "3"}, {"sum f32", "100001", "25"},
    {"sum f32", "40001", "301"},
};

static const char *const others[] = {
    "sum u8 2^25x3 axes=0",        "sum u8 2^25x3 axes=1",       "sum f32 128x128x3136 axes=0,2",
    "sum f32 64x256x196 axes=0,2", "sum f32 64x512x49 axes=0,2", "sum f32 2048x2048x16 axes=1",
    "sum f32 64x500x200 axes=1",   "sum f32 100000x8x12 axes=1", "sum f32 64x32x500x6 axes=0,2",
    "sum f32 2^23 strides=2",      "argmax f16 64x2^17 axes=1",
};

/* Adds a problem, if its input fits. */
static gsum_status add(workload *w, const char *text, int64_t max_bytes, bool *fits)
{
    TRY(workload_add(w, text));
    const form *f = &w->forms[w->count - 1];
    *fits = f->operands[ROLE_X].length <=
            max_bytes / catalog_type(f->type)->bytes / (1 + f->operation.nothers);
    w->count -= !*fits;
    return GSUM_OK;
}

static gsum_status add_series(workload *w, const struct series *s, int64_t max_bytes)
{
    bool fits = true;
    for (int power = s->first; fits && power <= s->last; power++) {
        char text[64];
        snprintf(text, sizeof text, "%s 2^%d", s->problem, power);
        TRY(add(w, text, max_bytes, &fits));
        /* A power between steps stays only until a larger one is found to fit. */
        if (fits && power > s->first && (power - 1 - s->first) % s->step != 0) {
            w->count--;
            w->forms[w->count - 1] = w->forms[w->count];
        }
    }
    return GSUM_OK;
}

static gsum_status add_matrices(workload *w, int axis, int64_t max_bytes)
{
    char text[64];
    bool fits = false;
    for (size_t i = 0; i < COUNT(squares); i++) {
        snprintf(text, sizeof text, "%s axes=%d", squares[i], axis);
        TRY(add(w, text, max_bytes, &fits));
    }
    for (size_t i = 0; i < 2 * COUNT(oblongs); i++) {
        const struct oblong *o = &oblongs[i % COUNT(oblongs)];
        bool tall = i < COUNT(oblongs);
        snprintf(text, sizeof text, "%s %sx%s axes=%d", o->problem,
                 tall ? o->long_side : o->short_side, tall ? o->short_side : o->long_side, axis);
        TRY(add(w, text, max_bytes, &fits));
    }
    return GSUM_OK;
}

gsum_status standard_set(workload *w, int64_t max_bytes)
{
    bool fits = false;
    for (size_t i = 0; i < COUNT(wholes); i++)
        TRY(add_series(w, &wholes[i], max_bytes));
    for (int axis = 0; axis < 2; axis++)
        TRY(add_matrices(w, axis, max_bytes));
    for (size_t i = 0; i < COUNT(others); i++)
        TRY(add(w, others[i], max_bytes, &fits));
    return GSUM_OK;
}
