/* Prints a problem in its text form. */
#include "runtime/problem/catalog.h"
#include "runtime/problem/spelling.h"
#include "runtime/problem/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void append(problem_text *out, const char *format, ...)
{
    size_t used = strlen(out->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out->text + used, sizeof out->text - used, format, arguments);
    va_end(arguments);
}

static void print_shape(problem_text *out, const gsum_problem *p)
{
    int64_t smallest_power = p->ndim == 1 ? 1024 : 65536;
    if (p->ndim == 0)
        append(out, " ()");
    for (int i = 0; i < p->ndim; i++) {
        int64_t n = p->shape[i];
        if (n >= smallest_power && (n & (n - 1)) == 0)
            append(out, "%s2^%d", i ? "x" : " ", __builtin_ctzll((uint64_t)n));
        else
            append(out, "%s%" PRId64, i ? "x" : " ", n);
    }
}

static void print_layout(problem_text *out, const char *prefix, gsum_layout layout,
                         const int64_t *strides, int ndim)
{
    if (layout == GSUM_ROW_MAJOR || layout == GSUM_COLUMN_MAJOR)
        append(out, " %sorder=%s", prefix, layout == GSUM_ROW_MAJOR ? "C" : "F");
    if (layout != GSUM_STRIDED)
        return;
    append(out, " %sstrides=%s", prefix, ndim ? "" : "()");
    for (int i = 0; i < ndim; i++)
        append(out, "%s%" PRId64, i ? "," : "", strides[i]);
}

static void print_list(problem_text *out, const char *name, gsum_type type, int64_t stride)
{
    if (type != GSUM_I32)
        append(out, " %s_type=%s", name, catalog_type(type)->name);
    if (stride != 0 && stride != 1)
        append(out, " %s_stride=%" PRId64, name, stride);
}

static void print_segments(problem_text *out, const gsum_segments *s)
{
    if (s->key_type) {
        append(out, " groups=%" PRId64, s->count);
        print_list(out, "key", s->key_type, s->key_stride);
        return;
    }
    append(out, " segments=%" PRId64 "%s", s->count, s->has_ends ? " ends" : "");
    print_list(out, "offset", s->offset_type, s->offset_stride);
    if (!s->index_type)
        return;
    append(out, " indices=%" PRId64 "%s", s->index_count, s->gathers_all ? " gathers_all" : "");
    print_list(out, "index", s->index_type, s->index_stride);
}

static void print_operation(problem_text *out, const gsum_problem *p)
{
    for (uint32_t left = p->stats; left; left &= left - 1)
        append(out, "%s%s", left == p->stats ? " of=" : ",", catalog_op(__builtin_ctz(left))->name);
    for (int i = 0; i < GSUM_MAX_OTHERS; i++) {
        const char prefix[] = {"yzw"[i], '_', '\0'};
        if (p->others[i].type != GSUM_TYPE_DEFAULT)
            append(out, " %c=%s", *prefix, catalog_type(p->others[i].type)->name);
        print_layout(out, prefix, p->others[i].layout, p->others[i].strides, p->ndim);
    }
    append(out, "%s", p->where.type ? " where" : "");
    print_layout(out, "where_", p->where.layout, p->where.strides, p->ndim);
    if (p->map_type != GSUM_TYPE_DEFAULT)
        append(out, " map_type=%s", catalog_type(p->map_type)->name);
    for (int i = 0; i < GSUM_MAX_PARAMETERS && p->parameter_types[i] != GSUM_TYPE_DEFAULT; i++)
        append(out, "%s%s", i ? "," : " parameters=", catalog_type(p->parameter_types[i])->name);
    if (p->accumulator_bytes)
        append(out, " accumulator=%d", p->accumulator_bytes);
    if (p->ddof != 0 || p->ddof_fraction != 0) {
        char ddof[32];
        spelling_print_real(p->ddof + p->ddof_fraction, ddof, sizeof ddof);
        append(out, " ddof=%s", ddof);
    }
    append(out, "%s%s%s%s%s", p->flags & GSUM_SKIPNAN ? " skipnan" : "",
           p->flags & GSUM_EXACT ? " exact" : "", p->flags & GSUM_PARTIAL ? " partial" : "",
           p->flags & GSUM_MERGE ? " merge" : "", p->flags & GSUM_OVERLAP ? " overlap" : "");
}

problem_text problem_print(const gsum_problem *p)
{
    problem_text out = {""};
    append(&out, "%s %s", catalog_op(p->op)->name, catalog_type(p->type)->name);
    print_shape(&out, p);
    if (p->layout == GSUM_STRIDED)
        print_layout(&out, "", p->layout, p->strides, p->ndim);
    if (p->naxes == GSUM_NO_AXES)
        append(&out, " axes=()");
    for (int i = 0; i < p->naxes; i++)
        append(&out, "%s%d", i ? "," : " axes=", p->axes[i]);
    if (p->layout != GSUM_STRIDED)
        print_layout(&out, "", p->layout, p->strides, p->ndim);
    if (p->list)
        append(&out, " list=%s", p->list == GSUM_LIST_EACH ? "each" : "all");
    if (p->segments)
        print_segments(&out, p->segments);
    if (p->result_type != GSUM_TYPE_DEFAULT)
        append(&out, " result=%s", catalog_type(p->result_type)->name);
    print_layout(&out, "result_", p->result_layout, p->result_strides, problem_result_ndim(p));
    print_operation(&out, p);
    return out;
}
