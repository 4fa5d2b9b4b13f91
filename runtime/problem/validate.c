#include "runtime/problem/validate.h"

#include "base/error.h"
#include "runtime/problem/catalog.h"
#include "runtime/problem/operands.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_ARRAYS = 1 << 24 }; /* in a list, so that 32 bits can count the words of its table */

static gsum_status check_reserved(const void *words, size_t bytes, const char *owner)
{
    static const gsum_problem zero; /* which has the most */
    if (memcmp(words, zero.reserved, bytes) != 0)
        return INVALID("%s.reserved is not zero: start the struct from zero, or use a gsum newer "
                       "than " GSUM_VERSION,
                       owner);
    return GSUM_OK;
}

static gsum_status check_shape(const gsum_problem *p)
{
    if (p->ndim < 0 || p->ndim > GSUM_MAX_DIMS)
        return INVALID("ndim is %d: an array has 0 to %d dimensions", p->ndim, GSUM_MAX_DIMS);
    for (int i = 0; i < GSUM_MAX_DIMS; i++) {
        if (p->shape[i] < 0)
            return INVALID("shape[%d] is negative: %" PRId64, i, p->shape[i]);
        if (i >= p->ndim && p->shape[i] != 0)
            return INVALID("shape[%d] is set, but ndim is %d", i, p->ndim);
    }
    return GSUM_OK;
}

/* `prefix` turns the names of the input's fields into the result's. */
static gsum_status check_layout(gsum_layout layout, const int64_t *strides, int ndim,
                                const char *prefix)
{
    if ((unsigned)layout > GSUM_STRIDED)
        return INVALID("unknown %slayout %d", prefix, (int)layout);
    for (int i = 0; i < GSUM_MAX_DIMS; i++) {
        if (strides[i] != 0 && layout != GSUM_STRIDED)
            return INVALID("%sstrides are set, but %slayout is not GSUM_STRIDED", prefix, prefix);
        if (strides[i] != 0 && i >= ndim)
            return INVALID("%sstrides[%d] is set, but that array has only %d %s", prefix, i, ndim,
                           ndim == 1 ? "axis" : "axes");
    }
    return GSUM_OK;
}

static gsum_status check_axes(const gsum_problem *p, bool reduced[GSUM_MAX_DIMS])
{
    if (p->naxes < GSUM_NO_AXES || p->naxes > GSUM_MAX_DIMS)
        return INVALID("naxes is %d: at most %d axes can be named", p->naxes, GSUM_MAX_DIMS);
    for (int i = 0; i < GSUM_MAX_DIMS; i++) {
        reduced[i] = p->naxes == 0 && p->list != GSUM_LIST_EACH;
        if (i >= p->naxes && p->axes[i] != 0)
            return INVALID("axes[%d] is set, but naxes is %d", i, p->naxes);
    }
    for (int i = 0; i < p->naxes; i++) {
        int ndim = p->ndim > 0 ? p->ndim : 1; /* as in NumPy, a scalar has an axis to reduce */
        int axis = p->axes[i] < 0 ? p->axes[i] + ndim : p->axes[i];
        if (axis < 0 || axis >= ndim)
            return INVALID("axis %d is out of range for %d dimension%s", p->axes[i], p->ndim,
                           p->ndim == 1 ? "" : "s");
        if (reduced[axis])
            return INVALID("axis %d is repeated", axis);
        reduced[axis] = true;
    }
    return GSUM_OK;
}

static gsum_status check_integer_type(gsum_type type, const char *name)
{
    if (type < GSUM_I8 || type > GSUM_U64)
        return INVALID("%s must have a type of integer, such as i32 or i64%s%s", name,
                       catalog_type(type) ? ", not " : "",
                       catalog_type(type) ? catalog_type(type)->name : "");
    return GSUM_OK;
}

static gsum_status check_keys(const gsum_segments *s)
{
    if (s->offset_type || s->offset_stride || s->has_ends || s->index_type || s->index_count ||
        s->index_stride || s->gathers_all)
        return INVALID("groups come from keys, or from offsets and indices, but not from both");
    return check_integer_type(s->key_type, "the keys");
}

static gsum_status check_segments(const gsum_problem *p, int nreduced)
{
    const gsum_segments *s = p->segments;
    bool cuts = p->op == GSUM_RUNS || p->op == GSUM_GROUP;
    if (cuts && (p->ndim != 1 || nreduced != 1 || p->result_layout == GSUM_STRIDED))
        return INVALID("%s takes a vector of keys, and its results have no strides",
                       catalog_op(p->op)->name);
    if (!s)
        return cuts ? INVALID("%s needs segments, to give their count and the offsets' type; in "
                              "text, that is groups=COUNT for a grouping",
                              catalog_op(p->op)->name)
                    : GSUM_OK;
    TRY(check_reserved(s->reserved, sizeof s->reserved, "segments"));
    if (nreduced != 1)
        return INVALID("segments and keys lie along one axis, but %d are reduced: name the axis",
                       nreduced);
    if (p->flags & GSUM_MERGE)
        return INVALID("a merge takes no segments: its pieces have been cut into them already");
    if (s->count < 0 || s->index_count < 0)
        return INVALID("the count of %s is negative", s->count < 0 ? "segments" : "indices");
    if ((unsigned)(s->has_ends | s->gathers_all | s->is_open_ended) > 1)
        return INVALID("has_ends, gathers_all and is_open_ended must each be 0 or 1");
    if (s->is_open_ended && (cuts || s->key_type || p->ndim != 1 || p->layout == GSUM_STRIDED))
        return INVALID("is_open_ended is only for offsets into a vector of consecutive elements");
    if ((s->key_type || p->op == GSUM_GROUP) && s->count >= INT32_MAX)
        return INVALID("there are %" PRId64 " groups, and the limit is 2^31 - 2", s->count);
    if (s->key_type || s->key_stride)
        return check_keys(s);
    if (!s->offset_type && !cuts)
        return INVALID(
            "the offsets or the keys need a type of integer: set offset_type or key_type");
    if (s->gathers_all && !s->index_type)
        return INVALID("gathers_all is set, but there are no indices");
    TRY(check_integer_type(s->offset_type, "the offsets"));
    return s->index_type || s->index_count || s->index_stride
               ? check_integer_type(s->index_type, "the indices")
               : GSUM_OK;
}

static gsum_status check_list(const gsum_problem *p)
{
    if ((unsigned)p->list > GSUM_LIST_EACH)
        return INVALID("unknown list %d", (int)p->list);
    if (p->ndim != 1 || p->shape[0] > MOST_ARRAYS)
        return INVALID("a list's shape is only the number of its arrays, which is at most 2^24");
    if (p->naxes || p->segments)
        return INVALID("a list's arrays are reduced whole: it takes no axes, segments or keys");
    if (p->type == GSUM_NO_INPUT || (p->flags & GSUM_MERGE))
        return INVALID("a list must hold input arrays, and not states to merge");
    for (operand_role role = ROLE_X; role < ROLE_INDEX; role++)
        if (ROLE_LAYOUT(p, role))
            return INVALID("a list has no order or strides: each of its arrays has its own");
    return GSUM_OK;
}

gsum_status validate_problem(const gsum_problem *p, bool reduced[GSUM_MAX_DIMS])
{
    if (!p)
        return INVALID("problem is null");
    TRY(check_reserved(p->reserved, sizeof p->reserved, "problem"));
    TRY(check_shape(p));
    if (p->list)
        TRY(check_list(p));
    TRY(check_axes(p, reduced));
    int nkept = 0;
    for (int i = 0; i < p->ndim; i++)
        nkept += !reduced[i];
    TRY(check_segments(p, p->ndim - nkept));
    TRY(check_layout(p->layout, p->strides, p->ndim, ""));
    if (p->type == GSUM_NO_INPUT && p->layout == GSUM_STRIDED && !(p->flags & GSUM_MERGE))
        return INVALID("there is no input, so it can have no strides");
    for (int i = 0; i < GSUM_MAX_OTHERS; i++) {
        static const char *const names[] = {"others[0].", "others[1].", "others[2]."};
        TRY(check_layout(p->others[i].layout, p->others[i].strides, p->ndim, names[i]));
    }
    TRY(check_layout(p->where.layout, p->where.strides, p->ndim, "where."));
    return check_layout(p->result_layout, p->result_strides, p->segments ? p->ndim : nkept,
                        "result_");
}

gsum_status validate_extras(const gsum_extras *extras)
{
    TRY(check_reserved(extras->reserved, sizeof extras->reserved, "extras"));
    if ((unsigned)extras->initial_place > GSUM_INITIAL_PER_RESULT)
        return INVALID("unknown initial_place %d", (int)extras->initial_place);
    if (!extras->initial && extras->initial_place != GSUM_INITIAL_ON_HOST)
        return INVALID("initial_place is set, but initial is null");
    if (!extras->workspace && extras->workspace_bytes != 0)
        return INVALID("workspace_bytes is set, but workspace is null");
    if ((uintptr_t)extras->workspace % 16 != 0)
        return INVALID("workspace %p is not aligned to 16 bytes", extras->workspace);
    return GSUM_OK;
}
