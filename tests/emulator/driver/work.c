/* Runs work, and keeps the scripted clock and the seeded randomness. */
#include "tests/emulator/driver/work.h"

#include "base/hash.h"

#include <stdarg.h>
#include <stdio.h>

static bool faulted;

uint64_t work_random(void)
{
    static uint64_t seed, drawn;
    uint64_t wanted = (uint64_t)setting("GSUM_EMU_SEED", 1);
    drawn = wanted == seed ? drawn + 1 : 0;
    seed = wanted;
    return hash_word(hash_word(hash_word(1, seed), drawn), 0);
}

double work_microseconds(size_t bytes)
{
    const double overhead = 2;
    const double efficiency = 0.8;
    const double bytes_per_microsecond = 2.0 * MEMORY_KHZ * BUS_BITS / 8 / 1e3;
    double spread = (double)(work_random() >> 11) * 0x1p-52 - 1;
    return (overhead + (double)bytes / (efficiency * bytes_per_microsecond)) *
           (1 + setting("GSUM_EMU_NOISE", 0) * spread);
}

void work_run(work *job, gpu *device)
{
    if (!faulted && !device->hung)
        job->run(job, device);
}

void work_fault(CUresult error, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    entry_poison(error, message);
    faulted = true;
}
