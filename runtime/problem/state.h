/* The size and tag of a partial state. They are a stored format: see docs/pieces.md. */
#pragma once

#include "runtime/problem/operation.h"

int state_bytes(gsum_op op, const operation *does);

/* A state's first 8 bytes, which say what it is. */
uint64_t state_tag(gsum_op op, const operation *does);
