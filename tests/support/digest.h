/* One number for all of a suite's results, however many shards it ran in. */
#pragma once

#include <stdint.h>

/* The order of the calls does not matter. */
void digest_add(uint64_t hash);

/* Call it at the end. Of several shards, the last to end prints. */
void digest_print(const char *suite);
