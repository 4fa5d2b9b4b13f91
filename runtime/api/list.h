/* Checks the arrays of a list, and tells the kernels where they are. */
#pragma once

#include "runtime/api/arguments.h"
#include "runtime/cuda/context.h"

/* The entries, one more that ends them, and then the layouts of the arrays that have gaps.
 * templates/kernels/lists/table.cu.in describes its words. */
typedef struct list_table {
    int64_t *words;
    size_t count, capacity;
    uint32_t entries;
    int64_t elements;     /* of the arrays that are not left out */
    int64_t index_offset; /* what the entries' indices lack, for a partial state to add */
} list_table;

/* `others` are the call's other arrays. With a scope, it also asks the driver about each address.
 * The table must start as zero, and the caller frees its words, even after a failure. */
gsum_status list_read(list_table *table, const arguments *args, const form *f,
                      const array_list *others, const stream_scope *where);

static inline size_t list_bytes(const list_table *table)
{
    return table->count * sizeof *table->words;
}

/* Puts the table in the call's own scratch memory, ahead of its kernels. */
gsum_status list_send(const list_table *table, CUdeviceptr to, const stream_scope *where);
