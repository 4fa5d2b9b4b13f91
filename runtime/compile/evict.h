/* Keeps a folder of files that can be made again within a size. */
#ifndef RUNTIME_COMPILE_EVICT_H
#define RUNTIME_COMPILE_EVICT_H

#include <stdbool.h>
#include <stdint.h>

/* If the plain files with our names hold more than `most_bytes`, removes those used longest ago
 * until a quarter of that is free. Other files are neither counted nor touched. */
void evict_oldest(const char *folder, bool (*is_ours)(const char *name), int64_t most_bytes);

#endif
