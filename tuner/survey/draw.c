#include "tuner/survey/draw.h"

#include "base/error.h"
#include "runtime/problem/catalog.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { OPERATIONS = 8, STRUCTURES = 5, LEAST_BYTES = 16 << 10, MOST_TRIES = 1000 };
enum { BYTES_FOR_A_KEY = 16 }; /* with its part of a sort's scratch memory */

/* For small elements and for large. The first four span the sizes and the costs. */
static const char *const operations[2][OPERATIONS] = {
    {"sum f16", "argmax u8", "var bf16", "sum u8", "argmax f16", "var i8", "logsumexp f16",
     "dot f16"},
    {"sum f32", "var f64", "argmax f32", "sum f64", "var f32", "max c128", "logsumexp f32",
     "dot f32"},
};
static const char *const key_operations[2][2] = {{"runs i16", "runs u8"}, {"runs i32", "runs i64"}};

/* A letter for each axis, the outermost first, says whether it is kept or reduced. A capital has
 * gaps between its elements, as a slice does. The axes s, g and e are reduced in segments: plain
 * ones, gathered ones, and ones with ends. The axis y has keys, and u is keys whose runs are found.
 */
typedef struct structure {
    const char *axes;
    int weight;
} structure;

static const struct {
    double share;
    structure structures[STRUCTURES];
} layouts[REGION_LAYOUTS] = {
    [REGION_WHOLE] = {0.08, {{"r", 1}}},
    [REGION_ROWS] = {0.11, {{"kr", 7}, {"Kr", 1}, {"Kkr", 2}}},
    [REGION_NESTED_ROWS] = {0.10, {{"rkr", 6}, {"Rr", 2}, {"krkr", 2}}},
    [REGION_COLUMNS] = {0.19, {{"rk", 12}, {"krk", 8}, {"Rk", 2}, {"rkrk", 3}}},
    [REGION_STRIDED] = {0.10, {{"kR", 3}, {"rK", 3}, {"R", 2}, {"krK", 1}, {"rkR", 1}}},
    [REGION_SEGMENTS] = {0.10, {{"s", 12}, {"g", 4}, {"ks", 2}, {"e", 2}}},
    [REGION_WIDE_SEGMENTS] = {0.10, {{"sk", 12}, {"gk", 6}, {"ksk", 1}, {"ek", 1}}},
    [REGION_KEYS] = {0.10, {{"y", 1}}},
    [REGION_WIDE_KEYS] = {0.10, {{"yk", 1}}},
    [REGION_RUNS] = {0.02, {{"u", 1}}},
};

double draw_share(int region)
{
    return layouts[region / 2].share / 2;
}

bool draw_is_costly(int region)
{
    return region / 2 >= REGION_SEGMENTS;
}

static int below(int limit, unsigned short seed[3])
{
    return limit > 0 ? (int)(nrand48(seed) % limit) : 0;
}

void draw_extents(gsum_problem *p, double bytes, unsigned short seed[3])
{
    double weights[GSUM_MAX_DIMS], total = 0;
    double doublings = log2(bytes / catalog_type(p->type)->bytes);
    bool is_round = below(2, seed); /* and nearer to square, as the sizes in programs often are */
    for (int i = 0; i < p->ndim; i++)
        total += weights[i] = -log(1 - erand48(seed)) + (is_round ? 0.5 : 0);
    for (int i = 0; i < p->ndim; i++) {
        int64_t extent = llround(exp2(1 + (doublings - p->ndim) * weights[i] / total));
        int64_t unit = !is_round ? 1 : extent < 16 ? 2 : extent < 64 ? 8 : 16;
        p->shape[i] = (extent + unit / 2) / unit * unit;
    }
}

static const char *draw_axes(drawing *d)
{
    const structure *all = layouts[d->region / 2].structures;
    int total = 0;
    for (int i = 0; i < d->structures && i < STRUCTURES; i++)
        total += all[i].weight;
    for (int left = below(total, d->seed); (left -= all->weight) >= 0;)
        all++;
    return all->axes;
}

static void lay_out(gsum_problem *p, const char *axes, unsigned short seed[3])
{
    int64_t stride = 1;
    p->layout = GSUM_STRIDED;
    for (int i = p->ndim - 1; i >= 0; i--) {
        if (axes[i] < 'a')
            stride += i == p->ndim - 1 ? 1 + below(3, seed) : INT64_C(1) << below(5, seed);
        p->strides[i] = stride;
        stride *= p->shape[i];
        if (strchr("rRsgeyu", axes[i]))
            p->axes[p->naxes++] = i;
    }
}

/* The host makes the offsets, so there are at most a few million segments. */
static void draw_segments(gsum_problem *p, gsum_segments *s, char kind, unsigned short seed[3])
{
    const double most = 0x1p22, least_mean = 2, doublings = 14;
    int64_t length = p->shape[p->axes[0]];
    double halvings = log2(1 + (double)length / 4);
    double mean =
        least_mean * exp2(fmin(kind == 'y' ? INFINITY : doublings, halvings) * erand48(seed));
    *s = (gsum_segments){.count = (int64_t)fmin(ceil((double)length / mean), most),
                         .has_ends = kind == 'e'};
    *(kind == 'y' ? &s->key_type : &s->offset_type) = GSUM_I32;
    if (kind == 'u')
        s->count = length;
    if (kind == 'g') {
        s->index_count = length;
        s->index_type = GSUM_I32;
    }
    p->segments = s;
}

gsum_status draw_problem(drawing *d, form *out)
{
    char text[32];
    int choices = d->operations < OPERATIONS ? d->operations : OPERATIONS;
    const char *what = operations[d->region % 2][below(choices, d->seed)];
    const char *axes = draw_axes(d);
    if (*axes == 'u')
        what = key_operations[d->region % 2][below(2, d->seed)];
    snprintf(text, sizeof text, "%s 1", what);
    double least = fmin(LEAST_BYTES, d->most_bytes / 4 / (*axes == 'y' ? BYTES_FOR_A_KEY : 1));
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        gsum_problem p;
        gsum_segments segments;
        TRY(gsum_problem_parse(&p, text));
        p.ndim = (int)strlen(axes);
        draw_extents(&p, least * pow(d->most_bytes / least, erand48(d->seed)), d->seed);
        lay_out(&p, axes, d->seed);
        if (strpbrk(axes, "sgeyu"))
            draw_segments(&p, &segments, *strpbrk(axes, "sgeyu"), d->seed);
        TRY(form_from_problem(out, &p));
        double bytes = (double)out->operands[ROLE_X].length * catalog_type(p.type)->bytes;
        if (out->kind == KIND_KEYS)
            bytes = fmax(bytes, (double)out->count * BYTES_FOR_A_KEY);
        if (bytes <= d->most_bytes && region_of(out) == d->region)
            return GSUM_OK;
    }
    return FAIL(GSUM_ERROR_NO_MEMORY, "too little memory is free for a survey");
}
