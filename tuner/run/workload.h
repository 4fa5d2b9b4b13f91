/* A list of problems to tune, from arguments and files. */
#pragma once

#include "runtime/problem/form.h"

typedef struct workload {
    form *forms; /* the caller frees it */
    size_t count, capacity;
    const char *code; /* for the maps and custom reductions added from now on, if they have none */
} workload;

/* Adds the problem as a program would run it, so GSUM_EXACT counts. */
gsum_status workload_add(workload *w, const char *text);

/* Adds a problem for each of a command's arguments, which end with NULL. */
gsum_status workload_add_arguments(workload *w, char *const *words);

/* Sets `code` to the text of a file. */
gsum_status workload_read_code(workload *w, const char *file);

/* Adds a problem for each line that has one. A file with none is an error. "-" is standard input.
 */
gsum_status workload_read(workload *w, const char *file);
