/* Contexts: the primary ones, created ones, and each thread's stack of them. */
#include "tests/emulator/driver/context.h"

#include "tests/emulator/driver/memory.h"
#include "tests/emulator/driver/stream.h"

enum { MAX_DEPTH = 64 };

static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local int depth;

CUcontext context_current(void)
{
    return depth ? stack[depth - 1] : NULL;
}

CUresult context_check(CUcontext context)
{
    REQUIRE(context, INVALID_CONTEXT);
    REQUIRE(pool_holds(&contexts, context) && context->id, CONTEXT_IS_DESTROYED);
    return CUDA_SUCCESS;
}

static CUcontext new_context(gpu *device)
{
    CUcontext context = pool_take(&contexts, sizeof *context);
    *context = (struct CUctx_st){device, fresh_id()};
    return context;
}

static void empty_context(CUcontext context)
{
    streams_destroy_all(context);
    memory_free_all(context);
    context->id = 0;
}

static CUresult push(CUcontext context)
{
    REQUIRE(pool_holds(&contexts, context), INVALID_CONTEXT);
    if (depth == MAX_DEPTH)
        die("%d contexts were pushed and never popped", MAX_DEPTH);
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

API(DevicePrimaryCtxRetain, 7000, , CUcontext *context, CUdevice ordinal)
{
    ENTER(NEEDS_HEALTH);
    gpu *device = device_at(ordinal);
    REQUIRE(context, INVALID_VALUE);
    REQUIRE(device, INVALID_DEVICE);
    if (!device->primary)
        device->primary = new_context(device);
    if (!device->primary->id)
        device->primary->id = fresh_id();
    device->primary_references++;
    *context = device->primary;
    return CUDA_SUCCESS;
}

API(DevicePrimaryCtxRelease, 11000, _v2, CUdevice ordinal)
{
    ENTER(NEEDS_INIT);
    gpu *device = device_at(ordinal);
    REQUIRE(device, INVALID_DEVICE);
    REQUIRE(device->primary_references > 0, INVALID_CONTEXT);
    if (--device->primary_references == 0)
        empty_context(device->primary);
    return CUDA_SUCCESS;
}

/* The handle and its references survive, but it is unusable until it is retained again. */
API(DevicePrimaryCtxReset, 11000, _v2, CUdevice ordinal)
{
    ENTER(NEEDS_INIT);
    gpu *device = device_at(ordinal);
    REQUIRE(device, INVALID_DEVICE);
    if (device->primary)
        empty_context(device->primary);
    return CUDA_SUCCESS;
}

API(DevicePrimaryCtxGetState, 7000, , CUdevice ordinal, unsigned *flags, int *active)
{
    ENTER(NEEDS_INIT);
    const gpu *device = device_at(ordinal);
    REQUIRE(flags && active, INVALID_VALUE);
    REQUIRE(device, INVALID_DEVICE);
    *flags = 0;
    *active = device->primary && device->primary->id;
    return CUDA_SUCCESS;
}

API(CtxCreate, 3020, _v2, CUcontext *context, unsigned flags, CUdevice ordinal)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(context && flags <= CU_CTX_FLAGS_MASK, INVALID_VALUE);
    REQUIRE(device_at(ordinal), INVALID_DEVICE);
    *context = new_context(device_at(ordinal));
    return push(*context);
}

/* What a look-up at version 12000 finds. Limits on multiprocessors are not emulated. */
API(CtxCreate, 11040, _v3, CUcontext *context, CUexecAffinityParam *limits, int nlimits,
    unsigned flags, CUdevice ordinal)
{
    REQUIRE(!limits && nlimits == 0, INVALID_VALUE);
    return cuCtxCreate_3020(context, flags, ordinal);
}

#if CUDA_VERSION >= 12050
API(CtxCreate, 12050, _v4, CUcontext *context, CUctxCreateParams *parameters, unsigned flags,
    CUdevice ordinal)
{
    (void)parameters;
    return cuCtxCreate_3020(context, flags, ordinal);
}
#endif

API(CtxDestroy, 4000, _v2, CUcontext context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(pool_holds(&contexts, context) && context != context->device->primary, INVALID_CONTEXT);
    empty_context(context);
    pool_give(&contexts, context);
    depth -= context == context_current();
    return CUDA_SUCCESS;
}

API(CtxGetCurrent, 4000, , CUcontext *context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context, INVALID_VALUE);
    *context = context_current();
    return CUDA_SUCCESS;
}

API(CtxSetCurrent, 4000, , CUcontext context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(!context || pool_holds(&contexts, context), INVALID_CONTEXT);
    depth -= depth > 0;
    return context ? push(context) : CUDA_SUCCESS;
}

API(CtxPushCurrent, 4000, _v2, CUcontext context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context, INVALID_VALUE);
    return push(context);
}

API(CtxPopCurrent, 4000, _v2, CUcontext *context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(depth > 0, INVALID_CONTEXT);
    if (context)
        *context = context_current();
    depth--;
    return CUDA_SUCCESS;
}

API(CtxGetDevice, 2000, , CUdevice *device)
{
    ENTER(NEEDS_INIT);
    CUcontext context = context_current();
    REQUIRE(device, INVALID_VALUE);
    CHECK(context_check(context));
    *device = context->device->ordinal;
    return CUDA_SUCCESS;
}

API(CtxGetId, 12000, , CUcontext context, unsigned long long *id)
{
    ENTER(NEEDS_INIT);
    REQUIRE(id, INVALID_VALUE);
    if (!context)
        context = context_current();
    CHECK(context_check(context));
    *id = context->id;
    return CUDA_SUCCESS;
}

API(CtxSynchronize, 2000, , void)
{
    ENTER(NEEDS_CONTEXT);
    CHECK(capture_forbid_in(context_current()));
    device_wait(context_current()->device);
    return CUDA_SUCCESS;
}
