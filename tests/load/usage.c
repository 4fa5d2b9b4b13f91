#include "tests/load/usage.h"

#include "runtime/codegen/script.h"
#include "tests/support/gpu.h"

#include <lua.h>
#include <malloc.h>
#include <stdatomic.h>

/* A sanitizer has a heap of its own. */
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

static driver_calls real;
static _Atomic int64_t allocations, device_bytes, pinned_bytes, kernels;

static CUresult allocate_on_device(CUdeviceptr *memory, size_t bytes)
{
    allocations++;
    device_bytes += (int64_t)bytes;
    return real.MemAlloc(memory, bytes);
}

static CUresult pin(void **memory, size_t bytes, unsigned flags)
{
    allocations++;
    pinned_bytes += (int64_t)bytes;
    return real.MemHostAlloc(memory, bytes, flags);
}

static CUresult load(CUlibrary *library, const void *code, CUjit_option *jit, void **jit_values,
                     unsigned njit, CUlibraryOption *options, void **values, unsigned noptions)
{
    kernels++;
    return real.LibraryLoadData(library, code, jit, jit_values, njit, options, values, noptions);
}

void usage_start(void)
{
    real = cu;
    cu.MemAlloc = allocate_on_device;
    cu.MemHostAlloc = pin;
    cu.LibraryLoadData = load;
}

static gsum_status collect_garbage(lua_State *lua, void *unused)
{
    (void)unused;
    lua_gc(lua, LUA_GCCOLLECT);
    return GSUM_OK;
}

/* glibc keeps up to 7 freed blocks of each small size for a thread, and counts them as in use. When
 * that cache is full, it weighs the same at every reading. */
static void fill_malloc_cache(void)
{
    enum { SIZE_STEP = 16, LARGEST_CACHED = 1032, BLOCKS = 32 };
    for (size_t size = LARGEST_CACHED; size > SIZE_STEP; size -= SIZE_STEP) {
        void *volatile blocks[BLOCKS]; /* or the compiler drops the calls */
        for (int i = 0; i < BLOCKS; i++)
            blocks[i] = malloc(size);
        for (int i = 0; i < BLOCKS; i++)
            free(blocks[i]);
    }
}

usage usage_read(void)
{
    assert_ok(script_run(collect_garbage, NULL));
    fill_malloc_cache();
    struct mallinfo2 heap = mallinfo2();
    size_t bytes = __sanitizer_get_current_allocated_bytes
                       ? __sanitizer_get_current_allocated_bytes()
                       : heap.uordblks + heap.hblkhd;
    return (usage){(int64_t)bytes, allocations, device_bytes, pinned_bytes, kernels};
}
