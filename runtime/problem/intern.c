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
    char text[];
} entry;

static _Atomic(entry *) table[BUCKETS]; /* each list only ever grows at its head */
static atomic_size_t kept_texts, kept_bytes;

static const char *find(const entry *list, const char *text)
{
    while (list && strcmp(list->text, text) != 0)
        list = list->next;
    return list ? list->text : NULL;
}

static gsum_status add(_Atomic(entry *) *bucket, const char *text, size_t length, const char **out)
{
    entry *e = malloc(sizeof *e + length + 1);
    if (!e)
        return FAIL_NO_MEMORY();
    memcpy(e->text, text, length + 1);
    e->next = *bucket;
    while (!(*out = find(e->next, text))) {
        if (atomic_compare_exchange_strong(bucket, &e->next, e)) {
            kept_texts++;
            kept_bytes += length;
            *out = e->text;
            return GSUM_OK;
        }
    }
    free(e); /* another thread added it first */
    return GSUM_OK;
}

gsum_status intern(const char *text, const char *name, const char **out)
{
    *out = NULL;
    size_t length = text ? strnlen(text, INTERN_LONGEST + 1) : 0;
    if (length == 0)
        return GSUM_OK;
    if (length > INTERN_LONGEST)
        return FAIL(GSUM_ERROR_INVALID, "%s is longer than %d bytes", name, INTERN_LONGEST);

    _Atomic(entry *) *bucket = &table[hash_bytes(0, text, length) % BUCKETS];
    *out = find(*bucket, text);
    if (*out)
        return GSUM_OK;
    if (kept_texts >= INTERN_MOST_TEXTS || kept_bytes + length > INTERN_MOST_BYTES)
        return FAIL(GSUM_ERROR_UNSUPPORTED,
                    "%s is new, and a process may use at most %d different maps and codes, of %d "
                    "MiB in all: pass the values that change as parameters",
                    name, INTERN_MOST_TEXTS, INTERN_MOST_BYTES >> 20);
    return add(bucket, text, length, out);
}
