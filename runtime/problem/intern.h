/* What a problem points at, kept once for the life of the process, as the kernels made from it are.
 */
#pragma once

#include "gsum.h"

enum { INTERN_LONGEST = 1 << 20, INTERN_MOST_TEXTS = 1 << 14, INTERN_MOST_BYTES = 64 << 20 };

/* Equal texts give equal pointers. NULL and "" give NULL. `name` is for the error message. */
gsum_status intern(const char *text, const char *name, const char **out);

enum { INTERN_MOST_SEGMENTS = 1 << 18 };

/* For a problem that was parsed. */
gsum_status intern_segments(const gsum_segments *segments, const gsum_segments **out);
