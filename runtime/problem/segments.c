#include "runtime/problem/segments.h"

#include "base/error.h"
#include "runtime/problem/catalog.h"

#include <inttypes.h>
#include <stdlib.h>

void segments_read(form *f, const gsum_problem *p)
{
    gsum_segments *s = &f->segments;
    f->kind = f->op == GSUM_RUNS      ? KIND_RUNS
              : f->op == GSUM_GROUP   ? KIND_GROUPING
              : f->operation.key_type ? KIND_KEYS
                                      : KIND_SEGMENTS;
    *s = *p->segments;
    s->offset_stride += s->offset_type && s->offset_stride == 0;
    s->key_stride += s->key_type && s->key_stride == 0;
    s->index_stride += s->index_type && s->index_stride == 0;
}

int64_t segments_in_list(const form *f, operand_role role)
{
    const gsum_segments *s = &f->segments;
    if (role == ROLE_SEGMENT_COUNT)
        return 1;
    if (role == ROLE_INDICES || role == ROLE_KEYS ||
        (role == ROLE_RESULT && f->kind == KIND_GROUPING))
        return f->count;
    return s->count + (role == ROLE_SECOND || (role == ROLE_OFFSETS && !s->has_ends));
}

static gsum_status add_list(form *f, operand_role role, gsum_type type, int64_t stride)
{
    operand *o = &f->operands[role];
    int64_t count = f->results > 0 ? segments_in_list(f, role) : 0, distance = 0;
    if (count > 0 && (__builtin_mul_overflow(count - 1, stride, &distance) ||
                      distance > FORM_LARGEST || distance < -FORM_LARGEST))
        return INVALID("%s overflow: they span more than 2^52 elements", roles[role].name);
    o->type = type;
    o->is_list = true;
    o->low = distance < 0 ? distance : 0;
    o->length = count > 0 ? llabs(distance) + 1 : 0;
    return GSUM_OK;
}

static gsum_status list_cuts(form *f)
{
    const type_facts *offset = catalog_type(f->segments.offset_type);
    if (f->segments.offset_stride != 1)
        return INVALID("the results of %s have no strides", catalog_op(f->op)->name);
    if (offset->digits < 63 && f->count >> offset->digits)
        return INVALID("offsets of type %s are too narrow for %" PRId64 " keys", offset->name,
                       f->count);
    TRY(add_list(f, ROLE_RESULT, f->result_type, 1));
    TRY(add_list(f, ROLE_SECOND, f->segments.offset_type, 1));
    f->operands[ROLE_RESULT].is_optional = f->operands[ROLE_SECOND].is_optional =
        f->kind == KIND_RUNS;
    f->operands[ROLE_SEGMENT_COUNT].is_written = true;
    return GSUM_OK;
}

int64_t segments_list_stride(const form *f, operand_role role)
{
    const gsum_segments *s = &f->segments;
    return role == ROLE_KEYS      ? s->key_stride
           : role == ROLE_INDICES ? s->index_stride
                                  : s->offset_stride;
}

gsum_status segments_list_operands(form *f)
{
    const gsum_segments *s = &f->segments;
    if (f->kind == KIND_KEYS)
        return add_list(f, ROLE_KEYS, s->key_type, s->key_stride);
    if (f->kind == KIND_GROUPING)
        return list_cuts(f);
    TRY(add_list(f, ROLE_SEGMENT_COUNT, GSUM_I64, 1));
    f->operands[ROLE_SEGMENT_COUNT].is_optional = true;
    if (f->kind == KIND_RUNS)
        return list_cuts(f);
    TRY(add_list(f, ROLE_OFFSETS, s->offset_type, s->offset_stride));
    if (s->has_ends)
        TRY(add_list(f, ROLE_ENDS, s->offset_type, s->offset_stride));
    return s->index_type ? add_list(f, ROLE_INDICES, s->index_type, s->index_stride) : GSUM_OK;
}
