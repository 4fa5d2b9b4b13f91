#include "runtime/api/list.h"

#include "base/error.h"
#include "runtime/api/launch.h"
#include "runtime/api/pointers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The driver takes a copy of up to this size with it, and so does not wait for the stream. */
enum { MOST_COPIED_AT_ONCE = 64 << 10 };

typedef struct reader {
    list_table *table;
    const form *form;
    const array_list *others;
    const stream_scope *where;

    int ninputs;
    operand_role roles[ROLE_INDEX];
    const gsum_array *lists[ROLE_INDEX];
    size_t entry_words;

    int64_t place;   /* in the list */
    int blamed;      /* the input that a failure is about */
    int64_t index;   /* of the next element, among those of all the arrays */
    int64_t longest; /* of all the arrays, so that the first call of several refuses for them all */
} reader;

static gsum_status count_elements(const gsum_array *a, int64_t *count)
{
    *count = a->shape ? 1 : a->count;
    if (a->shape ? a->count != 0 : a->ndim != 0 || a->strides)
        return INVALID("it must have either a count, or a shape with its ndim and strides");
    if (a->ndim < 0 || a->ndim > GSUM_MAX_DIMS)
        return INVALID("ndim is %d: an array has 0 to %d dimensions", a->ndim, GSUM_MAX_DIMS);
    for (int i = 0; i < a->ndim && *count >= 0; i++)
        if (a->shape[i] < 0 || __builtin_mul_overflow(*count, a->shape[i], count))
            *count = -1;
    if (*count < 0 || *count > FORM_LARGEST)
        return INVALID("its size is negative, or more than 2^52");
    return (unsigned)a->is_left_out > 1 ? INVALID("is_left_out must be 0 or 1") : GSUM_OK;
}

static bool is_row_major(const gsum_array *a)
{
    uint64_t step = 1;
    for (int i = a->shape && a->strides ? a->ndim - 1 : -1; i >= 0; step *= (uint64_t)a->shape[i--])
        if (a->shape[i] > 1 && (uint64_t)a->strides[i] != step)
            return false;
    return true;
}

/* Finds how many elements the inputs have at this place, and which of them gives their shape. That
 * is NULL if they are all row-major. */
static gsum_status read_shapes(reader *r, int64_t *count, const gsum_array **strided)
{
    const gsum_array *shaped = NULL;
    for (r->blamed = 0; r->blamed < r->ninputs; r->blamed++) {
        const gsum_array *a = &r->lists[r->blamed][r->place];
        int64_t own = 0;
        TRY(count_elements(a, &own));
        if (r->blamed > 0 && own != *count)
            return INVALID("it has %" PRId64 " elements, and the input has %" PRId64, own, *count);
        if (a->shape && shaped &&
            (a->ndim != shaped->ndim || memcmp(a->shape, shaped->shape, a->ndim * sizeof own) != 0))
            return INVALID("its shape is not that of the inputs before it");
        *count = own;
        shaped = a->shape ? a : shaped;
        *strided = is_row_major(a) ? *strided : a;
    }
    r->blamed = 0;
    return GSUM_OK;
}

/* The form of a reduction of these arrays alone, as if their elements were bytes. */
static gsum_status find_form(const reader *r, const gsum_array *shaped, form *out)
{
    gsum_problem p = {.ndim = shaped->ndim};
    p.op = r->form->operation.indexed ? GSUM_ARGMAX : GSUM_SUM;
    memcpy(p.shape, shaped->shape, p.ndim * sizeof *p.shape);
    for (int n = 0; n < r->ninputs; n++) {
        const int64_t *strides = r->lists[n][r->place].strides;
        ROLE_TYPE(&p, r->roles[n]) = GSUM_BOOL;
        ROLE_LAYOUT(&p, r->roles[n]) = strides ? GSUM_STRIDED : GSUM_ROW_MAJOR;
        if (strides)
            memcpy(ROLE_STRIDES(&p, r->roles[n]), strides, p.ndim * sizeof *strides);
    }
    return form_from_problem(out, &p);
}

static gsum_status check_array(const reader *r, const form *own, int64_t count)
{
    operand_role role = r->roles[r->blamed];
    operand o = own ? own->operands[role] : (operand){.length = count};
    o.type = r->form->operands[role].type;
    own = own ? own : r->form;
    array_range array;
    TRY(arguments_range(&array, role, r->lists[r->blamed][r->place].data, o, "its data"));
    for (const array_range *b = r->others->arrays; b < r->others->arrays + r->others->count; b++) {
        if (!b->is_written || array.low >= b->end || b->low >= array.end)
            continue;
        footprint read = arguments_footprint(&array, own);
        footprint written = arguments_footprint(b, r->form);
        if (footprints_meet(&read, &written))
            return INVALID("%s overlaps it", b->name);
    }
    return r->where ? pointers_check_array(&array, own, r->where) : GSUM_OK;
}

static gsum_status make_room(list_table *t, size_t words)
{
    if (t->count + words <= t->capacity)
        return GSUM_OK;
    size_t capacity = 2 * t->capacity + words;
    int64_t *grown = realloc(t->words, capacity * sizeof *grown);
    if (!grown)
        return FAIL_NO_MEMORY();
    t->words = grown;
    t->capacity = capacity;
    return GSUM_OK;
}

/* Gives the word at which it starts, or 0 if the elements turn out to be consecutive. */
static gsum_status add_layout(reader *r, const form *own, int64_t *at)
{
    list_table *t = r->table;
    const int64_t *consecutive = r->form->reduced[0].strides;
    if (own->nreduced == 1 &&
        memcmp(own->reduced[0].strides, consecutive, sizeof own->reduced[0].strides) == 0)
        return GSUM_OK;
    TRY(make_room(t, 1 + (size_t)own->nreduced * (1 + ROLE_RESULT)));
    *at = (int64_t)t->count;
    t->words[t->count++] = own->nreduced;
    for (const form_axis *axis = own->reduced; axis < own->reduced + own->nreduced; axis++) {
        t->words[t->count++] = axis->extent;
        for (operand_role role = ROLE_X; role < ROLE_RESULT; role++)
            if (consecutive[role])
                t->words[t->count++] = axis->strides[role];
    }
    return GSUM_OK;
}

/* `own` is NULL for arrays that are row-major. */
static gsum_status add_entry(reader *r, const form *own, int64_t count)
{
    list_table *t = r->table;
    int64_t layout = 0;
    for (r->blamed = 0; r->blamed < r->ninputs && count > 0; r->blamed++)
        TRY(check_array(r, own, count));
    r->blamed = 0;
    if (own)
        TRY(add_layout(r, own, &layout));
    /* Of the partial states of one list, only one may count from 0. */
    bool joined = r->form->list == GSUM_LIST_ALL;
    if (joined && t->entries == 0 && r->form->operation.partial && !r->form->operation.map)
        t->index_offset = r->index;
    int64_t *word = t->words + t->entries++ * r->entry_words;
    *word++ = t->elements;
    *word++ = layout | r->place << 32;
    for (int n = 0; n < r->ninputs; n++)
        *word++ = (int64_t)launch_address(r->lists[n][r->place].data,
                                          own ? own->operands[r->roles[n]].start : 0,
                                          r->form->operands[r->roles[n]].type);
    if (r->form->operation.indexed)
        *word =
            (joined ? r->index - t->index_offset : 0) + (own ? own->operands[ROLE_INDEX].start : 0);
    t->elements += count;
    return GSUM_OK;
}

static gsum_status add_strided_entry(reader *r, const gsum_array *shaped, int64_t count)
{
    form own;
    TRY(find_form(r, shaped, &own));
    return add_entry(r, &own, count);
}

static gsum_status read_place(reader *r)
{
    int64_t count = 0;
    const gsum_array *strided = NULL;
    TRY(read_shapes(r, &count, &strided));
    if (r->index + count > FORM_LARGEST)
        return INVALID("it takes the list past 2^52 elements");
    if (!r->lists[0][r->place].is_left_out && (count > 0 || r->form->list == GSUM_LIST_EACH))
        TRY(strided && count > 0 ? add_strided_entry(r, strided, count)
                                 : add_entry(r, NULL, count));
    r->index += count;
    r->longest = count > r->longest ? count : r->longest;
    return GSUM_OK;
}

__attribute__((cold)) static gsum_status name_the_array(const reader *r, gsum_status status)
{
    char why[256];
    snprintf(why, sizeof why, "%s", gsum_last_error());
    return FAIL(status, "%s[%" PRId64 "]: %s", roles[r->roles[r->blamed]].argument, r->place, why);
}

static gsum_status check_answer(const reader *r, const arguments *args)
{
    const form *f = r->form;
    bool is_index = catalog_op_has(f->op, OP_ARG);
    if (f->list == GSUM_LIST_EACH) { /* an unsigned index of -1 takes the type's largest value */
        bool is_signed = catalog_type(f->operation.result_type)->category == CATEGORY_SIGNED;
        return form_check_count(f, r->longest + (is_index && !is_signed));
    }
    if (r->table->elements == 0)
        TRY(arguments_check_empty(args, f));
    return form_check_count(f, is_index ? r->index : r->table->elements);
}

gsum_status list_read(list_table *table, const arguments *args, const form *f,
                      const array_list *others, const stream_scope *where)
{
    reader r = {.table = table, .form = f, .others = others, .where = where};
    for (operand_role role = ROLE_X; role < ROLE_INDEX; role++) {
        if (!f->operands[role].type)
            continue;
        if (!ROLE_POINTER(args, role) && f->arrays > 0)
            return INVALID("%s is null", roles[role].argument);
        r.lists[r.ninputs] = ROLE_POINTER(args, role);
        r.roles[r.ninputs++] = role;
    }
    r.entry_words = 2 + (size_t)r.ninputs + f->operation.indexed;
    TRY(make_room(table, (size_t)(f->arrays + 1) * r.entry_words));
    table->count = table->capacity;
    memset(table->words, 0, list_bytes(table));
    for (; r.place < f->arrays; r.place++) {
        gsum_status status = read_place(&r);
        if (status != GSUM_OK)
            return name_the_array(&r, status);
    }
    table->words[table->entries * r.entry_words] = table->elements;
    return check_answer(&r, args);
}

typedef struct delivery {
    const list_table *table;
    CUdeviceptr to;
} delivery;

static gsum_status copy(const void *what, CUstream stream)
{
    const delivery *d = what;
    for (size_t at = 0, bytes = list_bytes(d->table); at < bytes; at += MOST_COPIED_AT_ONCE)
        TRY(CU(MemcpyHtoDAsync, d->to + at, (const char *)d->table->words + at,
               bytes - at < MOST_COPIED_AT_ONCE ? bytes - at : MOST_COPIED_AT_ONCE, stream));
    return GSUM_OK;
}

/* A graph owns its scratch memory, so its table goes there now, and its launches copy nothing. */
gsum_status list_send(const list_table *table, CUdeviceptr to, const stream_scope *where)
{
    delivery d = {table, to};
    return where->capturing ? driver_do_now(copy, &d) : copy(&d, where->stream);
}
