#include "tests/faults/heap.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

enum { MOST_BLOCKS = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks[MOST_BLOCKS]; /* listed, since free also gets Lua's and the C library's */
static int nblocks;

static heap_user victim;
static atomic_long countdown, refusals;
static atomic_bool lasts, exhausted;

void heap_refuse(heap_user user, long nth, bool lasting)
{
    victim = user;
    countdown = nth;
    lasts = lasting;
    exhausted = false;
}

long heap_refusals(void)
{
    return refusals;
}

long heap_blocks(void)
{
    int in_sqlite = 0, most = 0;
    sqlite3_status(SQLITE_STATUS_MALLOC_COUNT, &in_sqlite, &most, 0);
    return nblocks + in_sqlite;
}

static bool refuses(heap_user user)
{
    if (!exhausted && (user != victim || countdown == 0 || --countdown > 0))
        return false;
    exhausted = lasts;
    refusals++;
    errno = ENOMEM;
    return true;
}

static void *note(void *block)
{
    pthread_mutex_lock(&lock);
    if (nblocks == MOST_BLOCKS)
        abort();
    if (block)
        blocks[nblocks++] = block;
    pthread_mutex_unlock(&lock);
    return block;
}

static void forget(const void *block)
{
    pthread_mutex_lock(&lock);
    for (int i = 0; i < nblocks; i++)
        if (blocks[i] == block)
            blocks[i] = blocks[--nblocks];
    pthread_mutex_unlock(&lock);
}

WRAP(void *, malloc, size_t size)
{
    return refuses(HEAP_GSUM) ? NULL : note(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return refuses(HEAP_GSUM) ? NULL : note(__real_calloc(count, size));
}

WRAP(char *, strdup, const char *text)
{
    return refuses(HEAP_GSUM) ? NULL : note(__real_strdup(text));
}

WRAP(void *, reallocarray, void *block, size_t count, size_t size)
{
    if (refuses(HEAP_GSUM))
        return NULL;
    forget(block);
    return note(__real_reallocarray(block, count, size));
}

WRAP(void *, realloc, void *block, size_t size)
{
    return refuses(HEAP_LUA) ? NULL : __real_realloc(block, size);
}

WRAP(void, free, void *block)
{
    forget(block);
    __real_free(block);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *argument)
{
    return refuses(HEAP_GSUM) ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

/* SQLite is linked statically, so its own allocator would go through the wrappers above. */
static void *sqlite_resize(void *block, int size)
{
    return refuses(HEAP_SQLITE) ? NULL : __real_realloc(block, size);
}

static void *sqlite_allocate(int size)
{
    return sqlite_resize(NULL, size);
}

static int sqlite_size(void *block)
{
    return (int)malloc_usable_size(block);
}

void heap_watch_sqlite(void)
{
    sqlite3_mem_methods watched;
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &watched);
    watched.xMalloc = sqlite_allocate;
    watched.xRealloc = sqlite_resize;
    watched.xFree = __real_free;
    watched.xSize = sqlite_size;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &watched);
}
