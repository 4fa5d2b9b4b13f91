/* Pools of driver objects, in which a stale or wild handle is told from a live one. */
#include "tests/emulator/driver/entry.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

pool contexts, allocations, streams, events, graphs, user_objects, libraries;

static size_t slot_of(const pool *in, const void *object)
{
    return ((uintptr_t)object - (uintptr_t)in->objects) / in->object_size;
}

void *pool_take(pool *from, size_t object_size)
{
    if (!from->objects) {
        from->objects = must(calloc(POOL_CAPACITY, object_size));
        from->object_size = object_size;
    }
    const bool *vacant = memchr(from->taken, false, POOL_CAPACITY);
    if (!vacant)
        die("more than %d objects of one kind are alive", POOL_CAPACITY);
    size_t slot = (size_t)(vacant - from->taken);
    from->taken[slot] = true;
    from->used += slot == from->used;
    from->live++;
    return memset(from->objects + slot * object_size, 0, object_size);
}

void pool_give(pool *to, const void *object)
{
    to->taken[slot_of(to, object)] = false;
    to->live--;
}

bool pool_holds(const pool *in, const void *object)
{
    if (!in->objects)
        return false;
    size_t slot = slot_of(in, object);
    return slot < in->used && in->taken[slot] && object == in->objects + slot * in->object_size;
}

void *pool_next(const pool *in, const void *after)
{
    for (size_t slot = after ? slot_of(in, after) + 1 : 0; slot < in->used; slot++)
        if (in->taken[slot])
            return in->objects + slot * in->object_size;
    return NULL;
}

unsigned long long fresh_id(void)
{
    static unsigned long long last;
    return ++last;
}
