/* Which GPU models and problems a command is about. */
#pragma once

#include "base/gpu.h"
#include "runtime/select/class.h"

typedef struct filter {
    int sm;                  /* 0 for any */
    const char *gpu_name;    /* part of the name, in any case; or NULL */
    const gpu_model *device; /* or NULL */

    class_name only_class; /* if the words were a whole problem; otherwise empty */
    char words[1024];      /* otherwise, each of these must describe the problem */
} filter;

/* Takes a whole problem, which stands for its class, or some words of one. */
gsum_status filter_set_problem(filter *f, const char *text);

static inline bool filter_names_problems(const filter *f)
{
    return *f->only_class.text || *f->words;
}

bool filter_names_a_gpu(const filter *f);
bool filter_takes_gpu(const filter *f, const gpu_model *gpu);
bool filter_takes_problem(const filter *f, const char *class_text, const char *problem);

/* The canonical form of a problem from a database, and of one that a person named. Only the second
 * heeds GSUM_EXACT, as a program would. */
gsum_status form_from_stored(form *out, const char *text);
gsum_status form_from_named(form *out, const char *text);

/* The class of a stored problem; or its stored class, if this gsum cannot parse it or it had code,
 * which is not stored. */
class_name class_today(const char *stored_class, const char *problem);
