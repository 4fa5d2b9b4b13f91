/* Runs a kernel's threads. */
#pragma once

#include "tests/emulator/driver/library.h"
#include "tests/emulator/driver/work.h"

/* False if the kernel faulted, which has then been reported. */
bool grid_run(const launch_work *launch, const gpu *device, void **parameters);
