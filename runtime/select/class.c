#include "runtime/select/class.h"

#include "runtime/problem/catalog.h"
#include "runtime/select/features.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SMALL_RUN = 8 };        /* a class knows the very extent of such a run */
enum { FEW_GROUPS = 1 << 15 }; /* and such a number, since one more may not fit in shared memory */

static int doublings(int64_t n)
{
    return n > 1 ? (int)lround(log2((double)n)) : 0;
}

static bool has_default_result(const form *f)
{
    return f->operation.result_type == catalog_default_result(f->op, f->operation.value_type);
}

/* Every new size asks for its class, and snprintf would take longer than all the rest of it. */
static char *append(char *end, const char *label, int number)
{
    end = stpcpy(end, label);
    if (number >= 10)
        *end++ = (char)('0' + number / 10);
    return stpcpy(end, (char[]){(char)('0' + number % 10), '\0'});
}

static char *append_operation(char *end, const form *f)
{
    const operation *does = &f->operation;
    end = stpcpy(stpcpy(end, catalog_op(f->op)->name), " ");
    end = stpcpy(end, catalog_type(does->input_type)->name);
    if (operation_mixes_types(does, f->op))
        end = stpcpy(stpcpy(end, " y="), catalog_type(does->other_types[0])->name);
    if (does->stats) /* whose names would not fit */
        end += sprintf(end, " set=%x", does->stats);
    gsum_type asked = does->stats             ? does->stats_type
                      : has_default_result(f) ? 0
                                              : does->result_type;
    if (asked)
        end = stpcpy(stpcpy(end, " result="), catalog_type(asked)->name);
    end = stpcpy(stpcpy(end, does->skipnan ? " skipnan" : ""), does->exact ? " exact" : "");
    end = stpcpy(end, does->has_mask ? " where" : "");
    end = stpcpy(end, does->merges ? " merge" : does->exact && does->partial ? " partial" : "");
    return does->digest ? end + sprintf(end, CLASS_CODE "%08x", does->digest) : end;
}

static void append_shape(char *end, const form *f)
{
    end = stpcpy(end, f->kind == KIND_SEGMENTS ? " segments" : f->kind == KIND_KEYS ? " keys" : "");
    end = stpcpy(end, f->operation.has_ends ? " ends" : "");
    end = stpcpy(end, f->operation.index_type ? " gathered " : " ");
    end = append(stpcpy(end, form_layout_name(f->layout)), " 2^", doublings(form_mean_count(f)));
    if (f->layout == LAYOUT_WHOLE)
        return;
    innermost run = features_innermost(f);
    if (f->kind == KIND_KEYS && f->results <= FEW_GROUPS)
        end += sprintf(end, " results=%d", (int)f->results);
    else
        end = append(end, " results=2^", doublings(f->results));
    end = run.extent <= SMALL_RUN ? append(end, " run=", (int)run.extent)
                                  : append(end, " run=2^", doublings(run.extent));
    end = append(end, " align=", run.alignment);
    stpcpy(end, (run.is_kept ? form_kept_in_inputs(f) : f->nreduced) > 1 ? " nested" : "");
}

class_name class_of(const form *f)
{
    char text[2 * sizeof(class_name)] = ""; /* which holds the longest */
    char *end = append_operation(text, f);
    if (catalog_op_has(f->op, OP_CUTS))
        append(end, " 2^", doublings(f->count));
    else if (f->list) /* whose sizes come with each call */
        stpcpy(end, f->list == GSUM_LIST_EACH ? " list=each" : " list=all");
    else
        append_shape(end, f);
    class_name name = {""};
    memcpy(name.text, text, sizeof name.text - 1);
    return name;
}
