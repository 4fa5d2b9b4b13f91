/* Keeps a folder of files that can be made again within a size. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* If the plain files with our names hold more than `most_bytes`, removes those used longest ago
 * until a quarter of that is free. Other files are neither counted nor touched. */
void evict_oldest(const char *folder, bool (*is_ours)(const char *name), int64_t most_bytes);
