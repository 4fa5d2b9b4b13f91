#include "runtime/select/class.h"

#include "runtime/problem/catalog.h"
#include "runtime/select/features.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL_RUN = 8 }; /* a class knows the very extent of such a run */

static int doublings(int64_t n)
{
    return n > 1 ? (int)lround(log2((double)n)) : 0;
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
    innermost run = features_innermost(f);
    bool is_small = run.extent <= SMALL_RUN;
    if (f->layout != LAYOUT_WHOLE)
        snprintf(axes, sizeof axes, " results=2^%d run=%s%d align=%d%s", doublings(f->results),
                 is_small ? "" : "2^", is_small ? (int)run.extent : doublings(run.extent),
                 run.alignment, (run.is_kept ? f->nkept : f->nreduced) > 1 ? " nested" : "");

    class_name name;
    snprintf(name.text, sizeof name.text, "%s %s%s%s%s%s%s%s %s 2^%d%s", catalog_op(f->op)->name,
             catalog_type(does->input_type)->name, other, result, does->skipnan ? " skipnan" : "",
             does->exact ? " exact" : "",
             does->merges                   ? " merge"
             : does->exact && does->partial ? " partial"
                                            : "",
             code, form_layout_name(f->layout), doublings(f->count), axes);
    return name;
}

uint32_t class_code_digest(const class_name *name)
{
    const char *code = strstr(name->text, CLASS_CODE);
    return code ? (uint32_t)strtoul(code + strlen(CLASS_CODE), NULL, 16) : 0;
}
