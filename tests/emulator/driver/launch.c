/* Checks a launch, copies its parameters, and applies GSUM_EMU_RULES when it runs. */
#include "tests/emulator/driver/grid.h"
#include "tests/emulator/driver/memory.h"
#include "tests/emulator/driver/stream.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Points at each parameter's place in the launch. False if they do not fit. */
static bool lay_out(launch_work *launch, void *places[EMU_MAX_PARAMETERS])
{
    const emu_kernel *code = launch->kernel->code;
    size_t offset = 0;
    for (unsigned i = 0; i < code->parameter_count; i++) {
        if (offset + code->parameter_sizes[i] > MAX_PARAMETER_BYTES)
            return false;
        places[i] = launch->parameters + offset;
        offset += (code->parameter_sizes[i] + 15) & ~15U;
    }
    return true;
}

static void execute(launch_work *launch, gpu *device, bool wrong)
{
    CUkernel kernel = launch->kernel;
    void *parameters[EMU_MAX_PARAMETERS];
    lay_out(launch, parameters);
    kernel->code->machine->flip = wrong ? 0x1515151515151515U : 0;
    if (!grid_run(launch, device, parameters))
        return;
    const allocation *victim = memory_find_overrun();
    if (victim)
        work_fault(CUDA_ERROR_ILLEGAL_ADDRESS, "%s: a write just outside the %zu bytes at %p",
                   kernel->name, victim->size, (void *)victim->start);
}

static void run_launch(work *job, gpu *device)
{
    launch_work *launch = &job->launch;
    CUkernel kernel = launch->kernel;
    if (!pool_holds(&libraries, kernel->library) || kernel->library->id != launch->library_id) {
        work_fault(CUDA_ERROR_LAUNCH_FAILED, "a graph launches a kernel that was unloaded");
        return;
    }
    char facts[256];
    snprintf(facts, sizeof facts, "@kernel=%s @grid=%u @block=%u @device=%d", kernel->name,
             launch->grid, launch->block, device->ordinal);
    verdict rules = rules_judge(kernel->library->source, facts);
    kernel->code->machine->bytes_read = 0;
    kernel->code->machine->polls = 0;
    if (rules.fault)
        work_fault(CUDA_ERROR_ILLEGAL_ADDRESS, "%s: a fault, by GSUM_EMU_RULES", kernel->name);
    else if (rules.hang)
        device->hung = true;
    else if (!rules.skip)
        execute(launch, device, rules.wrong);
    device->clock_us += rules.time_factor * work_microseconds(kernel->code->machine->bytes_read);
}

static bool starts_early(const CUlaunchConfig *config)
{
    for (unsigned i = 0; i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            return config->attrs[i].value.programmaticStreamSerializationAllowed;
    return false;
}

static CUresult check_config(const CUlaunchConfig *config, CUkernel kernel, const gpu *device)
{
    REQUIRE(config->gridDimX && config->gridDimY && config->gridDimZ, INVALID_VALUE);
    REQUIRE(config->blockDimX && config->blockDimY && config->blockDimZ, INVALID_VALUE);
    REQUIRE(config->gridDimX <= INT_MAX && config->blockDimX <= EMU_MAX_THREADS, INVALID_VALUE);
    REQUIRE(config->blockDimX <= kernel->code->launch_bound, INVALID_VALUE);
    REQUIRE((config->gridDimY | config->gridDimZ | config->blockDimY | config->blockDimZ) == 1,
            NOT_SUPPORTED);
    REQUIRE(config->sharedMemBytes == 0 ||
                config->sharedMemBytes <= kernel_allowed_shared_bytes(kernel, device->ordinal),
            INVALID_VALUE);
    REQUIRE(config->numAttrs == 0 || config->attrs, INVALID_VALUE);
    for (unsigned i = 0; i < config->numAttrs; i++) {
        CUlaunchAttributeID id = config->attrs[i].id;
        REQUIRE(id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION ||
                    id == CU_LAUNCH_ATTRIBUTE_IGNORE,
                NOT_SUPPORTED);
    }
    REQUIRE(device->sm >= 90 || !starts_early(config), NOT_SUPPORTED);
    return CUDA_SUCCESS;
}

static CUresult submit(const CUlaunchConfig *config, CUkernel kernel, void **parameters)
{
    CUstream stream = config->hStream;
    CHECK(stream_use(&stream));
    CHECK(kernel_check(kernel, stream->context));
    CHECK(check_config(config, kernel, stream->context->device));
    work job = {.run = run_launch,
                .launch = {kernel,
                           kernel->library->id,
                           config->gridDimX,
                           config->blockDimX,
                           starts_early(config),
                           {0}}};
    void *places[EMU_MAX_PARAMETERS] = {0};
    REQUIRE(lay_out(&job.launch, places), INVALID_VALUE);
    for (unsigned i = 0; i < EMU_MAX_PARAMETERS && places[i]; i++) {
        REQUIRE(parameters && parameters[i], INVALID_VALUE);
        memcpy(places[i], parameters[i], kernel->code->parameter_sizes[i]);
    }
    return stream_submit(stream, &job);
}

API(LaunchKernelEx, 11060, , const CUlaunchConfig *config, CUfunction function, void **parameters,
    void **extra)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(config, INVALID_VALUE);
    REQUIRE(!extra, NOT_SUPPORTED);
    return submit(config, (CUkernel)function, parameters);
}

API(LaunchKernel, 4000, , CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
    unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,
    void **parameters, void **extra)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(!extra, NOT_SUPPORTED);
    CUlaunchConfig config = {grid_x,  grid_y,       grid_z, block_x, block_y,
                             block_z, shared_bytes, stream, NULL,    0};
    return submit(&config, (CUkernel)function, parameters);
}
