/* The size and tag of a partial state. They are a stored format: see docs/pieces.md. */
#pragma once

#include "runtime/problem/operation.h"

/* Each operator of stats has states of its own, and `state_bytes` is for the first. */
int state_bytes(gsum_op op, const operation *does);
int state_member_bytes(const operation *does, gsum_op member);

/* A state's first 8 bytes, which say what it is. */
uint64_t state_tag(gsum_op op, const operation *does);
