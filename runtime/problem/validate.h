/* Checks the fields of the structs that callers fill in. */
#pragma once

#include "gsum.h"

#include <stdbool.h>

/* All but what operation_from_problem checks. Also says which axes are reduced. */
gsum_status validate_problem(const gsum_problem *problem, bool reduced[GSUM_MAX_DIMS]);

gsum_status validate_extras(const gsum_extras *extras);
