#include "runtime/select/class.h"

#include "runtime/problem/catalog.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Past this difference in shape, a family's own rule is a better guide than a tuning. */
static const double FARTHEST_WHOLE = 4.5, FARTHEST_ALONG_AXES = 2;

enum { VECTOR_BYTES = 16, SMALL_RUN = 8 };

/* What decides which config is best. */
typedef struct features {
    int64_t run;   /* the extent of the axis with the smallest stride */
    int alignment; /* bytes that divide the start of every run */
    bool nested;   /* there are axes of the run's kind, kept or reduced, outside it */
} features;

static features features_of(const form *f)
{
    bool run_is_kept = f->layout == LAYOUT_COLUMNS ||
                       (f->layout == LAYOUT_STRIDED && f->nkept > 0 &&
                        (f->nreduced == 0 || f->kept[0].stride < f->reduced[0].stride));
    int64_t strides = 0;
    for (int i = run_is_kept; i < f->nkept; i++)
        strides |= f->kept[i].stride;
    for (int i = !run_is_kept; i < f->nreduced; i++)
        strides |= f->reduced[i].stride;
    int64_t bytes = strides * catalog_type(f->type)->bytes | VECTOR_BYTES;
    return (features){.run = run_is_kept ? f->kept[0].extent : f->reduced[0].extent,
                      .alignment = (int)(bytes & -bytes),
                      .nested = (run_is_kept ? f->nkept : f->nreduced) > 1};
}

static double log_of(int64_t n)
{
    return n > 1 ? log2((double)n) : 0;
}

static const char *way_of(const operation *does)
{
    if (does->merges)
        return does->exact ? " exact merge" : " merge";
    return !does->exact ? "" : does->partial ? " exact partial" : " exact";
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
    if (f->layout != LAYOUT_WHOLE) {
        features has = features_of(f);
        bool small = has.run <= SMALL_RUN;
        snprintf(axes, sizeof axes, " results=2^%ld run=%s%ld align=%d%s",
                 lround(log_of(f->results)), small ? "" : "2^",
                 small ? (long)has.run : lround(log_of(has.run)), has.alignment,
                 has.nested ? " nested" : "");
    }

    class_name name;
    snprintf(name.text, sizeof name.text, "%s %s%s%s%s%s%s %s 2^%ld%s", catalog_op(f->op)->name,
             catalog_type(does->input_type)->name, other, result, does->skipnan ? " skipnan" : "",
             way_of(does), code, form_layout_name(f->layout), lround(log_of(f->count)), axes);
    return name;
}

/* Doublings between two sizes. Outside [2^low, 2^high], size no longer changes what wins. */
static double gap(int64_t a, int64_t b, double low, double high)
{
    return fabs(fmin(fmax(log_of(a), low), high) - fmin(fmax(log_of(b), low), high));
}

static double shape_distance(const form *a, const form *b)
{
    int64_t size_a = catalog_type(a->type)->bytes;
    int64_t size_b = catalog_type(b->type)->bytes;
    double total = gap(a->count * a->results * size_a, b->count * b->results * size_b, 12, 32);
    if (a->layout == LAYOUT_WHOLE)
        return total;
    features has_a = features_of(a);
    features has_b = features_of(b);
    return 0.4 * total + gap(has_a.run * size_a, has_b.run * size_b, 0, 18) +
           0.5 * gap(a->results, b->results, 0, 16) + 0.5 * gap(a->count, b->count, 0, 10) +
           gap(has_a.alignment, has_b.alignment, 0, 4) + (has_a.nested != has_b.nested);
}

/* An operator that needs many registers can run at half speed with a plain sum's winner, and its
 * own winner may have too few threads for a sum. */
static double op_distance(const form *a, const form *b)
{
    const unsigned needs_registers = OP_ARG | OP_DDOF | OP_PAIRS;
    if (((catalog_op(a->op)->traits ^ catalog_op(b->op)->traits) & needs_registers) ||
        (a->op == GSUM_LOGSUMEXP) != (b->op == GSUM_LOGSUMEXP) ||
        (catalog_op_has(b->op, OP_TWO_PASSES) && !catalog_op_has(a->op, OP_TWO_PASSES)))
        return INFINITY;
    return 0.3 * (a->op != b->op) + 0.1 * (a->operation.skipnan != b->operation.skipnan);
}

/* An exact sum's fast pass moves its data as a plain one does. */
static double way_distance(const form *borrower, const form *lender)
{
    const char *wanted = way_of(&borrower->operation);
    const char *offered = way_of(&lender->operation);
    if (strcmp(wanted, offered) == 0)
        return 0;
    return strcmp(wanted, " exact") == 0 && !*offered ? 1 : INFINITY;
}

/* A whole array's winner may use every register. A larger tile would spill from them, as would one
 * that takes more work, and run several times as slowly. */
static bool may_spill(const form *borrower, const form *lender)
{
    if (borrower->layout != LAYOUT_WHOLE || !catalog_op_has(borrower->op, OP_TWO_PASSES))
        return false;
    const operation *does = &borrower->operation, *did = &lender->operation;
    const type_facts *own = catalog_type(borrower->type), *lent = catalog_type(lender->type);
    return !catalog_op_has(lender->op, OP_TWO_PASSES) || own->category != lent->category ||
           own->bytes < lent->bytes || (does->skipnan && !did->skipnan) ||
           (!has_default_result(borrower) && does->result_type != did->result_type);
}

double class_distance(const form *a, const form *b)
{
    double shape = a->layout == b->layout ? shape_distance(a, b) : INFINITY;
    if (shape > (a->layout == LAYOUT_WHOLE ? FARTHEST_WHOLE : FARTHEST_ALONG_AXES) ||
        may_spill(a, b))
        return INFINITY;
    double types = gap(catalog_type(a->type)->bytes, catalog_type(b->type)->bytes, 0, 4);
    return shape + types + 0.4 * (a->type != b->type) + op_distance(a, b) + way_distance(a, b) +
           0.1 * (a->operation.result_type != b->operation.result_type);
}
