/* Reads a text file of bounded size, however an editor saved it. */
#pragma once

#include "gsum.h"

#include <stdbool.h>

typedef struct textfile_rules {
    int most_mib;
    bool any_bytes; /* bytes that are not UTF-8 may pass, but for zero */
} textfile_rules;

/* For messages: the file's own name, or "standard input" for "-". */
const char *textfile_name(const char *file);

/* Gives UTF-8, from that or (with a byte-order mark) UTF-16. The caller frees `text`, even after a
 * failure. */
gsum_status textfile_read(const char *file, textfile_rules rules, char **text);

/* The number of the line that `place` is on. */
int textfile_line_at(const char *text, const char *place);
