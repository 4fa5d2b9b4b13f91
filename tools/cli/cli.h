/* The tools' command lines: arguments' values, versions, usage errors and exit statuses. */
#pragma once

#include "gsum.h"

#include <stddef.h>

enum { CLI_SUCCESS = 0, CLI_FAILURE = 1, CLI_USAGE = 2 };

/* Each of these returns the status for main to return. Messages are safe for a terminal. */

/* Prints "TOOL VERSION". */
int cli_version(void);

/* Prints a mistake in the command line, and where to find help. */
int cli_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For when getopt_long gives '?' or ':'. Start its option string with ':' to keep it quiet. */
int cli_bad_option(int code, char *const *argv);

/* Prints gsum_last_error if `status` is a failure. Also fails if standard output was not written.
 */
int cli_exit(gsum_status status);

/* Prints "TOOL: message" on standard error. */
void cli_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A missing database counts as empty, which would hide a mistyped name. `file` may be NULL. */
void cli_warn_if_no_database(const char *label, const char *file);

/* Refuses to let an output replace a file that begins with none of `openings`, which end with NULL.
 * `what` is what such a file is: "a gsum report". */
gsum_status cli_check_replaceable(const char *file, const char *const *openings, const char *what);

/* Reads the argument of `option`: a whole number from 0 to INT_MAX. */
gsum_status cli_parse_number(const char *option, const char *text, int *number);

/* Reads a count such as 4096, 2^12, 2**12, 4e3 or 4_096. */
gsum_status cli_parse_count(const char *text, int64_t *count);

/* Reads an SM version: 90, 9.0, sm_90 and sm_90a all give 90. */
gsum_status cli_parse_sm(const char *text, int *sm);

/* Adds the argument of a --set to those of the earlier ones. */
gsum_status cli_add_settings(char *settings, size_t capacity, const char *more);

/* Leaves one space between words, and none at the ends. Gives `text`. */
char *cli_tidy_spaces(char *text);
