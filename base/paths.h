/* Where gsum's files live. */
#pragma once

#include "gsum.h"

#include <limits.h>
#include <stdbool.h>

typedef struct path {
    char text[PATH_MAX];
} path;

/* Formats a path; false if it is too long. */
bool path_format(path *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* An environment variable's value; NULL if it is unset or empty, or the program is set-uid. */
const char *path_setting(const char *variable);

/* These touch no file. They fail only if the environment names no place. */
gsum_status path_of_user_db(path *out); /* GSUM_DB, else XDG_DATA_HOME/gsum/tunings.db */
gsum_status path_of_site_db(path *out); /* GSUM_SITE_DB, else PREFIX/share/gsum/tunings.db */
gsum_status path_of_cache(path *out);   /* GSUM_CACHE, else XDG_CACHE_HOME/gsum */

/* The folder above the one that holds the library, or the tool that it is linked into. */
gsum_status path_of_prefix(path *out);

/* Makes every missing folder on the way to `file`. */
gsum_status path_make_parents(const char *file);

/* Code is not taken from where anyone could have put it: these refuse what everyone may write.
 * The caller frees `bytes`, which end with an extra NUL. */
gsum_status path_check_trusted(const char *name);
gsum_status path_read_trusted(const char *file, size_t largest, char **bytes, size_t *size);
