/* Tells whether a tuning was measured with the templates in use. */
#pragma once

#include <stdbool.h>

/* What a run stores as its templates: "columns=1a2b3c4d,rows=...", with a digest for each family.
 * It is empty if memory ran out. For one thread at a time. */
const char *digest_of_families(void);

/* Whether such a list has the present digest for the family of a config. */
bool digest_is_current(const char *stored, const char *winner);

/* The same for all of some configs, a line each. With none, the whole list must be the present one.
 */
bool digest_is_current_for_all(const char *stored, const char *configs);
