#include "runtime/select/class.h"

#include "runtime/problem/catalog.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Past this difference in shape, a family's own rule is a better guide than a tuning. */
static const double FARTHEST_WHOLE = 4.5, FARTHEST_ALONG_AXES = 2;

enum { VECTOR_BYTES = 16, SMALL_RUN = 8 };

static int doublings(int64_t n)
{
    return n > 1 ? (int)lround(log2((double)n)) : 0;
}

class_sizes class_sizes_of(const form *f)
{
    class_sizes sizes = {.count = doublings(f->count)};
    if (f->layout == LAYOUT_WHOLE)
        return sizes;
    bool run_is_kept =
        f->layout == LAYOUT_COLUMNS ||
        (f->layout == LAYOUT_STRIDED && f->nkept > 0 &&
         (f->nreduced == 0 || f->kept[0].strides[ROLE_X] < f->reduced[0].strides[ROLE_X]));
    int64_t run = run_is_kept ? f->kept[0].extent : f->reduced[0].extent, strides = 0;
    for (int i = 0; i < f->nkept + f->nreduced; i++)
        strides |= i == (run_is_kept ? 0 : f->nkept) ? 0 : form_axis_at(f, i)->strides[ROLE_X];
    int64_t bytes = strides * catalog_type(f->type)->bytes | VECTOR_BYTES;
    sizes.results = doublings(f->results);
    sizes.run = doublings(run);
    sizes.small_run = run <= SMALL_RUN ? (int)run : -1;
    sizes.alignment = (int)(bytes & -bytes);
    sizes.nested = (run_is_kept ? f->nkept : f->nreduced) > 1;
    return sizes;
}

static bool has_default_result(const form *f)
{
    return f->operation.result_type == catalog_default_result(f->op, f->operation.value_type);
}

class_name class_of(const form *f)
{
    const operation *does = &f->operation;
    char result[32] = "";
    if (!has_default_result(f))
        snprintf(result, sizeof result, " result=%s", catalog_type(does->result_type)->name);

    char other[16] = "";
    if (operation_mixes_types(does, f->op))
        snprintf(other, sizeof other, " y=%s", catalog_type(does->other_types[0])->name);

    char code[32] = "";
    if (does->digest)
        snprintf(code, sizeof code, CLASS_CODE "%08x", does->digest);

    char axes[64] = "";
    class_sizes has = class_sizes_of(f);
    if (f->layout != LAYOUT_WHOLE)
        snprintf(axes, sizeof axes, " results=2^%d run=%s%d align=%d%s", has.results,
                 has.small_run < 0 ? "2^" : "", has.small_run < 0 ? has.run : has.small_run,
                 has.alignment, has.nested ? " nested" : "");

    class_name name;
    snprintf(name.text, sizeof name.text, "%s %s%s%s%s%s%s%s %s 2^%d%s", catalog_op(f->op)->name,
             catalog_type(does->input_type)->name, other, result, does->skipnan ? " skipnan" : "",
             does->exact ? " exact" : "",
             does->merges                   ? " merge"
             : does->exact && does->partial ? " partial"
                                            : "",
             code, form_layout_name(f->layout), has.count, axes);
    return name;
}

/* Doublings between two sizes. Outside [2^low, 2^high], size no longer changes what wins. */
static double gap(double a, double b, double low, double high)
{
    return fabs(fmin(fmax(a, low), high) - fmin(fmax(b, low), high));
}

static double shape_distance(const form *a, const form *b, double size_a, double size_b)
{
    class_sizes of_a = class_sizes_of(a), of_b = class_sizes_of(b);
    double total =
        gap(of_a.count + of_a.results + size_a, of_b.count + of_b.results + size_b, 12, 32);
    if (a->layout == LAYOUT_WHOLE)
        return total;
    return 0.4 * total + gap(of_a.run + size_a, of_b.run + size_b, 0, 18) +
           0.5 * gap(of_a.results, of_b.results, 0, 16) + 0.5 * gap(of_a.count, of_b.count, 0, 10) +
           abs(doublings(of_a.alignment) - doublings(of_b.alignment)) +
           (of_a.nested != of_b.nested);
}

/* An exact sum's fast pass moves its data as a plain one does. */
static double way_distance(const operation *borrower, const operation *lender)
{
    bool keeps_digits = borrower->exact && borrower->partial && !borrower->merges;
    if (borrower->merges != lender->merges ||
        keeps_digits != (lender->exact && lender->partial && !lender->merges))
        return INFINITY;
    return borrower->exact == lender->exact       ? 0
           : borrower->exact && !borrower->merges ? 1
                                                  : INFINITY;
}

double class_distance(const form *a, const form *b)
{
    if (a->kind != b->kind || a->layout != b->layout)
        return INFINITY;
    double size_a = log2(catalog_type(a->type)->bytes), size_b = log2(catalog_type(b->type)->bytes);
    double shape = shape_distance(a, b, size_a, size_b);
    if (shape > (a->layout == LAYOUT_WHOLE ? FARTHEST_WHOLE : FARTHEST_ALONG_AXES))
        return INFINITY;
    const operation *does = &a->operation, *did = &b->operation;
    return shape + gap(size_a, size_b, 0, 4) + 0.4 * (a->type != b->type) + 0.3 * (a->op != b->op) +
           way_distance(does, did) + 0.1 * (does->skipnan != did->skipnan) +
           0.1 * (does->result_type != did->result_type);
}

uint32_t class_code_digest(const class_name *name)
{
    const char *code = strstr(name->text, CLASS_CODE);
    return code ? (uint32_t)strtoul(code + strlen(CLASS_CODE), NULL, 16) : 0;
}
