/* Kernels loaded into the driver: from memory, the site's cache, the user's cache, or else NVRTC.
 */
#pragma once

#include "runtime/codegen/recipe.h"
#include "runtime/cuda/driver.h"

/* The library belongs to no context. It is never unloaded, since a graph may still launch it.
 * Sizes are arguments, not source, so any number of them needs only a few libraries. */
gsum_status library_get(const variant *v, int sm, CUlibrary *out);
