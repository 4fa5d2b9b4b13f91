/* The emulated GPUs and their attributes. */
#include "tests/emulator/driver/context.h"

#include <limits.h>
#include <stdio.h>

static gpu devices[MAX_DEVICES];
static int device_count;

CUresult devices_start(void)
{
    device_count = (int)setting("GSUM_EMU_DEVICES", 1);
    if (device_count > MAX_DEVICES)
        die("GSUM_EMU_DEVICES is at most %d", MAX_DEVICES);
    for (int i = 0; i < device_count; i++)
        devices[i] = (gpu){
            .ordinal = i,
            .sm = (int)setting_at("GSUM_EMU_SM", i, 90),
            .multiprocessors = (int)setting_at("GSUM_EMU_MULTIPROCESSORS", i, 3),
            .memory_bytes = (size_t)(setting_at("GSUM_EMU_MEMORY_MIB", i, 256) * (1 << 20)),
        };
    return device_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

gpu *device_at(CUdevice ordinal)
{
    return ordinal >= 0 && ordinal < device_count ? &devices[ordinal] : NULL;
}

void device_wait(const gpu *device)
{
    if (device->hung)
        entry_wait_forever();
}

API(DeviceGetCount, 2000, , int *count)
{
    ENTER(NEEDS_INIT);
    REQUIRE(count, INVALID_VALUE);
    *count = device_count;
    return CUDA_SUCCESS;
}

API(DeviceGet, 2000, , CUdevice *device, int ordinal)
{
    ENTER(NEEDS_INIT);
    REQUIRE(device, INVALID_VALUE);
    REQUIRE(device_at(ordinal), INVALID_DEVICE);
    *device = ordinal;
    return CUDA_SUCCESS;
}

API(DeviceGetName, 2000, , char *name, int size, CUdevice device)
{
    ENTER(NEEDS_INIT);
    REQUIRE(name && size > 0, INVALID_VALUE);
    REQUIRE(device_at(device), INVALID_DEVICE);
    snprintf(name, (size_t)size, "emulated %s", setting_text("GSUM_EMU_NAME", "GPU"));
    return CUDA_SUCCESS;
}

API(DeviceTotalMem, 3020, _v2, size_t *bytes, CUdevice device)
{
    ENTER(NEEDS_INIT);
    REQUIRE(bytes, INVALID_VALUE);
    REQUIRE(device_at(device), INVALID_DEVICE);
    *bytes = devices[device].memory_bytes;
    return CUDA_SUCCESS;
}

#define ATTRIBUTE(name) [CU_DEVICE_ATTRIBUTE_##name]

API(DeviceGetAttribute, 2000, , int *value, CUdevice_attribute attribute, CUdevice device)
{
    ENTER(NEEDS_INIT);
    REQUIRE(value && attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX, INVALID_VALUE);
    REQUIRE(device_at(device), INVALID_DEVICE);
    const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR) = devices[device].sm / 10,
        ATTRIBUTE(COMPUTE_CAPABILITY_MINOR) = devices[device].sm % 10,
        ATTRIBUTE(MULTIPROCESSOR_COUNT) = devices[device].multiprocessors,
        ATTRIBUTE(PAGEABLE_MEMORY_ACCESS) = (int)setting("GSUM_EMU_PAGEABLE", 0),
        ATTRIBUTE(PCI_BUS_ID) = device,
        ATTRIBUTE(CLOCK_RATE) = 1000000,
        ATTRIBUTE(MEMORY_CLOCK_RATE) = MEMORY_KHZ,
        ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH) = BUS_BITS,
        ATTRIBUTE(L2_CACHE_SIZE) = 64 << 10,
        ATTRIBUTE(WARP_SIZE) = 32,
        ATTRIBUTE(MAX_THREADS_PER_BLOCK) = EMU_MAX_THREADS,
        ATTRIBUTE(MAX_BLOCK_DIM_X) = EMU_MAX_THREADS,
        ATTRIBUTE(MAX_GRID_DIM_X) = INT_MAX,
        ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR) = 2048,
        ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR) = 32,
        ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK) = MAX_SHARED_BYTES,
        ATTRIBUTE(MAX_REGISTERS_PER_BLOCK) = 64 << 10,
        ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR) = 64 << 10,
        ATTRIBUTE(UNIFIED_ADDRESSING) = 1,
        ATTRIBUTE(CAN_MAP_HOST_MEMORY) = 1,
        ATTRIBUTE(MANAGED_MEMORY) = 1,
        ATTRIBUTE(CONCURRENT_MANAGED_ACCESS) = 1,
        ATTRIBUTE(MEMORY_POOLS_SUPPORTED) = 1,
    };
    *value = values[attribute];
    return CUDA_SUCCESS;
}
