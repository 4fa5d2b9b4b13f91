/* What the worker tells its supervisor about the GPU's work, so that a fault or a hang can be
 * blamed on one variant; and what the supervisor remembers for the next worker. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { WATCH_MAX_CRASHES = 64, WATCH_MAX_WARNINGS = 5 };

typedef struct watch {
    atomic_uint heartbeat;
    atomic_bool busy;         /* the GPU has work, so a heartbeat is due */
    _Atomic uint64_t suspect; /* the fingerprint of the only plan at work, or 0 */

    /* These concern the problem in hand. */
    bool careful; /* a crash had no suspect, so plans must now run one at a time */
    int ncrashed;
    uint64_t crashed[WATCH_MAX_CRASHES];
    int nwarned;
    uint64_t warned[WATCH_MAX_WARNINGS]; /* the hashes of the configs that got a warning */
} watch;
