/* Arrays that grow an item at a time. */
#pragma once

#include <stdlib.h>

/* Gives the array, perhaps moved, with room for one more item. If memory runs out, it gives NULL
 * and changes nothing. */
static inline void *array_with_room(void *items, size_t count, size_t *capacity, size_t item_bytes)
{
    if (count < *capacity)
        return items;
    size_t larger = 2 * *capacity + 64;
    void *grown = reallocarray(items, larger, item_bytes);
    if (grown)
        *capacity = larger;
    return grown;
}
