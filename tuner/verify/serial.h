/* The expectation for problems that the host cannot predict: the same operator, run on the GPU by
 * one thread for each result. */
#pragma once

#include "runtime/problem/form.h"

/* Whether a serial run ends soon enough. */
bool serial_is_affordable(const form *f);

/* The problem with its reduced axes cut down until it is affordable. */
gsum_status serial_shorten(form *out, const form *f);

/* The settings of the serial run or, where that is not affordable, of the stand-in. */
const char *serial_settings(const form *f);

/* The plainest parallel kernel. It is to be trusted once it has matched a shorter serial run. */
#define SERIAL_STAND_IN "family=strided"

/* Whether two results of one output differ only as the order of rounding explains. `typical` are
 * two other results, which give the scale of one whose terms happen to cancel. */
bool serial_agrees(const form *f, int output, gsum_type type, const void *got, const void *wanted,
                   const void *const typical[2]);
