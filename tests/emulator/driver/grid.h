/* Runs a kernel's threads. */
#ifndef TESTS_EMULATOR_DRIVER_GRID_H
#define TESTS_EMULATOR_DRIVER_GRID_H

#include "tests/emulator/driver/library.h"
#include "tests/emulator/driver/work.h"

/* False if the kernel faulted, which has then been reported. */
bool grid_run(const launch_work *launch, const gpu *device, void **parameters);

#endif
