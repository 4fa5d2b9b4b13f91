/* GSUM_RECORD: notes the problems that a program meets, as a workload file. */
#pragma once

#include "runtime/problem/form.h"

/* These bound the memory that is used, and keep the file within what the tools read. */
enum { RECORDER_MOST_LINES = 1 << 16, RECORDER_MOST_BYTES = 32 << 20 };

/* Adds a problem to the file, unless it is there. `planned` is how making its plan ended: a faulty
 * problem is left out, but not one that only lacked NVRTC. Leaves gsum_last_error as it was. */
void recorder_note(const form *f, gsum_status planned);
