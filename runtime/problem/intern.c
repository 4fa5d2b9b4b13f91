/* It takes no lock, so that warm calls do not queue here and a forked child cannot find one held.
 */
#include "runtime/problem/intern.h"

#include "base/error.h"
#include "base/hash.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { BUCKETS = 1024 };

typedef struct entry {
    struct entry *next;
    size_t length;
    char bytes[];
} entry;

typedef struct table {
    _Atomic(entry *) buckets[BUCKETS]; /* each list only ever grows at its head */
    atomic_size_t count, bytes;
} table;

static void *find(entry *list, const void *bytes, size_t length)
{
    while (list && (list->length != length || memcmp(list->bytes, bytes, length) != 0))
        list = list->next;
    return list ? list->bytes : NULL;
}

/* Gives GSUM_ERROR_UNSUPPORTED, with no message, if the table is full. */
static gsum_status keep(table *t, size_t most, const void *bytes, size_t length, const void **out)
{
    _Atomic(entry *) *bucket = &t->buckets[hash_bytes(0, bytes, length) % BUCKETS];
    if ((*out = find(*bucket, bytes, length)))
        return GSUM_OK;
    if (t->count >= most || t->bytes + length > INTERN_MOST_BYTES)
        return GSUM_ERROR_UNSUPPORTED;
    entry *e = calloc(1, sizeof *e + length + 1);
    if (!e)
        return FAIL_NO_MEMORY();
    memcpy(e->bytes, bytes, e->length = length);
    e->next = *bucket;
    while (!(*out = find(e->next, bytes, length))) {
        if (atomic_compare_exchange_strong(bucket, &e->next, e)) {
            t->count++;
            t->bytes += length;
            *out = e->bytes;
            return GSUM_OK;
        }
    }
    free(e); /* another thread added it first */
    return GSUM_OK;
}

gsum_status intern(const char *text, const char *name, const char **out)
{
    static table texts;
    const void *kept = NULL;
    size_t length = text ? strnlen(text, INTERN_LONGEST + 1) : 0;
    if (length > INTERN_LONGEST)
        return FAIL(GSUM_ERROR_INVALID, "%s is longer than %d bytes", name, INTERN_LONGEST);
    gsum_status status = length ? keep(&texts, INTERN_MOST_TEXTS, text, length, &kept) : GSUM_OK;
    *out = kept;
    if (status == GSUM_ERROR_UNSUPPORTED)
        return FAIL(status,
                    "%s is new, and a process may use at most %d different maps and codes, of %d "
                    "MiB in all: pass the values that change as parameters",
                    name, INTERN_MOST_TEXTS, INTERN_MOST_BYTES >> 20);
    return status;
}

gsum_status intern_segments(const gsum_segments *segments, const gsum_segments **out)
{
    static table descriptions;
    const void *kept = NULL;
    gsum_status status =
        keep(&descriptions, INTERN_MOST_SEGMENTS, segments, sizeof *segments, &kept);
    *out = kept;
    if (status == GSUM_ERROR_UNSUPPORTED)
        return FAIL(status,
                    "a process may parse at most %d problems with different segments: fill in a "
                    "gsum_segments of your own",
                    INTERN_MOST_SEGMENTS);
    return status;
}
