/* gsum-gen --precompile: fills a kernel cache for a workload, with no GPU. */
#pragma once

#include "tuner/run/workload.h"

#include <stdbool.h>

enum { PRECOMPILE_MOST_SMS = 32 };

typedef struct precompile_options {
    const char *folder;
    const char *gpu_name; /* part of the name of the only models to cover, or NULL */
    int sms[PRECOMPILE_MOST_SMS], nsms;
    bool pool; /* also what could be chosen for other sizes */
    bool json;
} precompile_options;

/* Prints what it covered. A kernel that does not compile is reported, and the rest still are. */
gsum_status precompile(const workload *problems, const precompile_options *options);
