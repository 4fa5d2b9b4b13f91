/* The true value of a sum, rounded once, by schoolbook arithmetic on long integers. */
#pragma once

#include "tests/support/reference/arithmetic.h"

/* Whether the problem asks for GSUM_EXACT, and that changes its answer. */
bool exact_applies(const reference *r);

answers exact_answers(const slice *s);
