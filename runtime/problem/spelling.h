/* Words and numbers as people type them, in any locale. */
#pragma once

#include "gsum.h"

#include <stdbool.h>

/* Copies a line as lower-case ASCII words with one space between them. It drops a byte-order mark,
 * a # comment and the spaces inside "4000 x 4000" or "axes = (0, 1)", and writes ** as ^. */
gsum_status spelling_tidy(const char *text, char *out, size_t capacity);

/* Reads a tidied integer: -3, 4_096, 2^12, 4e3 or 1.5e6. */
gsum_status spelling_integer(const char *word, int64_t *value);

/* Reads and writes a number such as 1.5, with a point whatever the locale. */
gsum_status spelling_real(const char *word, double *value);
void spelling_print_real(double value, char *out, size_t capacity);

/* NAME="value" in a line. In the value, \n, \r, \" and \\ are as in C. */
typedef struct spelling_quote {
    char name[16];     /* in lower case */
    const char *value; /* inside the line, which is changed to hold it; NULL if there is none */
    char *start;
    size_t length;
} spelling_quote;

/* Finds the first one before any # comment. */
gsum_status spelling_next_quote(char *line, spelling_quote *out);

/* A search for `word` among names, which remembers them for the error message. */
typedef struct spelling_search {
    const char *word;
    const char *nearest;
    int nearest_edits;
    char names[320];
} spelling_search;

/* `aliases` are separated by spaces. */
bool spelling_matches(spelling_search *search, const char *name, const char *aliases);

/* Fails with a suggestion, or with all the names that were tried. */
gsum_status spelling_unknown(const spelling_search *search, const char *what);
