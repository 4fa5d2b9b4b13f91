/* Whether a tuning still describes the software in use. */
#pragma once

#include "tools/gsum-db/entries.h"

/* The driver and NVRTC in use with a GPU model; 0 where that is not known. */
typedef struct versions {
    int driver, nvrtc;
} versions;

/* Asks this machine if --device was given. Otherwise goes by the user's newest tuning of the model.
 */
versions stale_versions_in_use(const request *r, const entries *e, const gpu_model *gpu);

/* What has changed since a measurement: "templates", "driver", "NVRTC", or NULL. */
const char *stale_since(bool same_templates, versions then, versions in_use);

/* The same for an entry. A pin is never stale. */
const char *stale_cause(const entry *e, versions in_use);

/* Whether these templates accept the entry's config. The library skips it otherwise. */
bool stale_still_valid(const entry *e);
