/* Compiled kernels on disk. The cache only saves time: whatever is wrong with it is a miss. */
#pragma once

#include "runtime/compile/compile.h"

#include <stdbool.h>

/* The user's cache, which writing keeps within a limit. A kernel from another NVRTC than the one
 * in use is a miss, unless none is in use. Drivers of different major versions do not share
 * kernels. */
bool cache_read(const char *source, compile_target target, cubin *out);
void cache_write(const char *source, compile_target target, cubin code);

/* The same in any folder, such as a site's, with no limit, and whatever NVRTC made the kernel. */
bool cache_read_from(const char *folder, const char *source, compile_target target, cubin *out);
gsum_status cache_write_to(const char *folder, const char *source, compile_target target,
                           cubin code);
