/* The text form of a problem, as people type it and as gsum prints it. */
#pragma once

#include "gsum.h"

/* Long enough for any problem. */
typedef struct problem_text {
    char text[1536];
} problem_text;

/* Prints a valid problem, so that gsum_problem_parse gives it back. `map` and `code` are left out:
 * this text goes to logs and databases, which hold no code. */
problem_text problem_print(const gsum_problem *problem);

/* The number of the result's axes. */
int problem_result_ndim(const gsum_problem *problem);
