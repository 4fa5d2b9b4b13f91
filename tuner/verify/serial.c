#include "tuner/verify/serial.h"

#include "tuner/verify/values.h"

#include <math.h>
#include <string.h>

enum { LONGEST_SERIAL_RUN = 8192 };

bool serial_is_affordable(const form *f)
{
    return f->count <= LONGEST_SERIAL_RUN;
}

gsum_status serial_shorten(form *out, const form *f)
{
    gsum_problem p = form_to_problem(f);
    for (int64_t count = f->count; count > LONGEST_SERIAL_RUN;) {
        int64_t *longest = &p.shape[p.axes[0]];
        for (int i = 0; i < (p.naxes ? p.naxes : p.ndim); i++) {
            int64_t *extent = &p.shape[p.naxes ? p.axes[i] : i];
            longest = *extent > *longest ? extent : longest;
        }
        count /= *longest;
        *longest = (*longest - 1) / 2 | 1;
        count *= *longest;
    }
    return form_from_problem(out, &p);
}

const char *serial_settings(const form *f)
{
    return serial_is_affordable(f) ? "family=strided,block=32,team=1,rows=1,items=1,finish=one"
                                   : SERIAL_STAND_IN;
}

typedef struct comparison {
    const form *form;
    const unsigned char *got, *wanted, *typical[2];
} comparison;

/* A fraction of the result. An accumulator of the user's own may be of floats, whatever it gives.
 */
static long double tolerance(const form *f, gsum_type part)
{
    const long double of_floats = 1e-4L, of_doubles = 1e-10L;
    if (part == GSUM_F16 || part == GSUM_BF16)
        return of_floats + (part == GSUM_F16 ? 0x1p-10L : 0x1p-7L);
    bool known = !f->operation.accumulator_bytes || value_is(f->result_type, CATEGORY_STRUCT);
    return part == GSUM_F64 && known ? of_doubles : of_floats;
}

/* Compares the real numbers at `offset`. Rounding may tip one that is then truncated. */
static bool is_close(const comparison *c, gsum_type part, size_t offset)
{
    long double got = creall(value_load(part, c->got + offset));
    long double wanted = creall(value_load(part, c->wanted + offset)), scale = fabsl(wanted);
    if (!isfinite(got) || !isfinite(wanted))
        return !isfinite(got) && !isfinite(wanted) && !(got < wanted || got > wanted);
    for (int i = 0; i < 2; i++) {
        long double other = cabsl(value_load(part, c->typical[i] + offset));
        scale = isfinite(other) ? fmaxl(scale, other) : scale;
    }
    return fabsl(got - wanted) <= tolerance(c->form, part) * scale + !value_is_inexact(part);
}

/* A struct's members are unknown. Bytes that differ must be close as a float or a double, and of a
 * size that rules out a small integer. */
static bool member_agrees(const comparison *c, gsum_type part, size_t offset, size_t size)
{
    const long double least = 1e-30L;
    offset -= offset % value_size(part);
    if (size % value_size(part) != 0)
        return false;
    return cabsl(value_load(part, c->wanted + offset)) + cabsl(value_load(part, c->got + offset)) >
               least &&
           is_close(c, part, offset);
}

static bool truncates_a_float(const form *f)
{
    result_rule gives = catalog_op(f->op)->result;
    return value_is_inexact(f->operation.value_type) && f->result_type != GSUM_BOOL &&
           (gives == RESULT_WIDE_INTEGER || gives == RESULT_FLOAT);
}

bool serial_agrees(const form *f, int output, gsum_type type, const void *got, const void *wanted,
                   const void *const typical[2])
{
    comparison c = {f, got, wanted, {typical[0], typical[1]}};
    gsum_type part = value_part_type(type);
    size_t size = value_size(type), step = value_size(part);
    const operation *does = &f->operation;
    if (does->stats ? does->exact_stats & GSUM_STAT(operation_member(does, f->op, output))
                    : does->exact)
        return memcmp(got, wanted, size) == 0;
    for (size_t at = 0; at < size; at += step) {
        if (memcmp(c.got + at, c.wanted + at, step) == 0)
            continue;
        if (value_is(type, CATEGORY_STRUCT)
                ? !member_agrees(&c, GSUM_F32, at, size) && !member_agrees(&c, GSUM_F64, at, size)
                : !(value_is_inexact(type) || truncates_a_float(f)) || !is_close(&c, part, at))
            return false;
    }
    return true;
}
