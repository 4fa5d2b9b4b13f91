#include "runtime/cuda/device.h"

#include "base/error.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct record {
    device device; /* first, so that a device is its record */
    bool retained;
    struct record *next;
} record;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static record *records;

gsum_status device_count(int *count)
{
    TRY(driver_load());
    TRY(CU(DeviceGetCount, count));
    return *count > 0 ? GSUM_OK : FAIL(GSUM_ERROR_NO_DEVICE, "no GPU: the driver lists none");
}

static gsum_status describe(int ordinal, device *dev)
{
    int pageable = 0;
    int major = 0;
    int minor = 0;
    const struct {
        CUdevice_attribute attribute;
        int *value;
    } attributes[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &dev->model.multiprocessors},
        {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, &dev->model.bus_bits},
        {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, &dev->model.memory_khz},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &dev->model.l2_bytes},
        {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, &pageable},
    };
    dev->ordinal = ordinal;
    TRY(CU(DeviceGet, &dev->handle, ordinal));
    TRY(CU(DeviceGetName, dev->model.name, sizeof dev->model.name - 1, dev->handle));
    TRY(CU(DeviceTotalMem, &dev->memory_bytes, dev->handle));
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++)
        TRY(CU(DeviceGetAttribute, attributes[i].value, attributes[i].attribute, dev->handle));
    dev->model.sm = major * 10 + minor;
    dev->reads_pageable_memory = pageable;
    return GSUM_OK;
}

static gsum_status find_locked(int ordinal, const device **out)
{
    record *found = records;
    while (found && found->device.ordinal != ordinal)
        found = found->next;
    if (!found) {
        device described = {0};
        TRY(describe(ordinal, &described));
        found = malloc(sizeof *found);
        if (!found)
            return FAIL_NO_MEMORY();
        *found = (record){described, false, records};
        records = found;
    }
    *out = &found->device;
    return GSUM_OK;
}

static gsum_status current_ordinal(int *ordinal)
{
    CUcontext context = NULL;
    TRY(CU(CtxGetCurrent, &context));
    *ordinal = 0;
    return context ? CU(CtxGetDevice, ordinal) : GSUM_OK; /* a CUdevice is its ordinal */
}

gsum_status device_get(int ordinal, const device **out)
{
    int count = 0;
    TRY(device_count(&count));
    if (ordinal == GSUM_CURRENT_DEVICE)
        TRY(current_ordinal(&ordinal));
    if (ordinal < 0 || ordinal >= count)
        return FAIL(GSUM_ERROR_NO_DEVICE, "there is no device %d: this machine has %d, from 0",
                    ordinal, count);
    pthread_mutex_lock(&lock);
    gsum_status status = find_locked(ordinal, out);
    pthread_mutex_unlock(&lock);
    return status;
}

gsum_status device_primary_context(const device *dev, CUcontext *context)
{
    /* Retaining anew also revives a context that was reset. */
    TRY(CU(DevicePrimaryCtxRetain, context, dev->handle));
    record *own = (record *)dev;
    pthread_mutex_lock(&lock);
    bool had_reference = own->retained;
    own->retained = true;
    pthread_mutex_unlock(&lock);
    return had_reference ? CU(DevicePrimaryCtxRelease, dev->handle) : GSUM_OK;
}

gsum_status gsum_device_bandwidth(int ordinal, double *bytes_per_second)
{
    if (!bytes_per_second)
        return FAIL(GSUM_ERROR_INVALID, "bytes_per_second is null");
    const device *dev = NULL;
    TRY(device_get(ordinal, &dev));
    *bytes_per_second = gpu_bandwidth(&dev->model);
    return GSUM_OK;
}
