/* How a driver call is defined and entered, and the pools that its handles come from.
 * One lock covers the whole driver, running kernels included. */
#pragma once

#include "tests/emulator/control.h"
#include "tests/emulator/settings.h"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <stddef.h>

typedef struct entry_point {
    const char *name;
    long version;
    void *function;
} entry_point;

/* Defines the symbol cu<name><suffix>, whose signature dates from `version`. It is checked
 * against the toolkit's type, and listed for cuGetProcAddress. */
#define API(name, version, suffix, ...)                                                            \
    EMU_PUBLIC CUresult cu##name##_##version(__VA_ARGS__) __asm__("cu" #name #suffix);             \
    _Static_assert(_Generic(cu##name##_##version, PFN_cu##name##_v##version : 1, default : 0),     \
                   "cu" #name " has the wrong signature");                                         \
    static const entry_point entry_##name##_##version                                              \
        __attribute__((used, section("entry_points"), aligned(8))) = {                             \
            "cu" #name, version, (void *)cu##name##_##version};                                    \
    CUresult cu##name##_##version(__VA_ARGS__)

/* What a call needs; each includes those before it. */
typedef enum needs { NEEDS_NOTHING, NEEDS_INIT, NEEDS_HEALTH, NEEDS_CONTEXT } needs;

CUresult entry_enter(const char *function, needs level);
void entry_leave(const CUresult *unused);

/* Starts a call, and holds the lock until it returns. */
#define ENTER(level)                                                                               \
    __attribute__((cleanup(entry_leave))) CUresult entered = entry_enter(__func__, level);         \
    CHECK(entered)

#define CHECK(call)                                                                                \
    do {                                                                                           \
        CUresult checked = (call);                                                                 \
        if (checked != CUDA_SUCCESS)                                                               \
            return checked;                                                                        \
    } while (0)

#define REQUIRE(condition, error) CHECK((condition) ? CUDA_SUCCESS : CUDA_ERROR_##error)

/* Runs a user's callback once the current call has let go of the lock. */
void entry_defer(CUhostFn callback, void *argument);

/* Never returns, and lets other threads use the driver meanwhile. */
_Noreturn void entry_wait_forever(void);

/* Reports a kernel's fault. From now on, every call that needs a healthy GPU gives `error`. */
void entry_poison(CUresult error, const char *message);

/* Objects of one kind. As in the real driver, a destroyed object's handle soon comes back. */
enum { POOL_CAPACITY = 1 << 16 };
typedef struct pool {
    size_t object_size;
    char *objects;
    size_t used; /* no slot from here on was ever taken */
    long live;
    bool taken[POOL_CAPACITY];
} pool;

extern pool contexts, allocations, streams, events, graphs, user_objects, libraries;

void *pool_take(pool *from, size_t object_size); /* zeroed */
void pool_give(pool *to, const void *object);
bool pool_holds(const pool *in, const void *object);
void *pool_next(const pool *in, const void *after); /* NULL starts and ends */

#define FOR_EACH(type, name, in)                                                                   \
    for (type name = pool_next(&(in), NULL); (name); (name) = pool_next(&(in), name))

/* A number that no context, stream or capture has had. */
unsigned long long fresh_id(void);
