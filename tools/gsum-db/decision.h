/* How a selector comes to its choice for a problem, and the timings behind that. */
#pragma once

#include "runtime/problem/text.h"
#include "tools/gsum-db/command.h"

typedef struct decision {
    table path;    /* a row for each question */
    table choices; /* those that were passed over, and the one that was taken */
    problem_text
        nearest;   /* the most similar problem that the survey timed; empty if none is kept */
    table timings; /* that problem's */
} decision;

/* The tables are empty if no selector is asked. Call decision_free even if this fails. */
gsum_status decision_make(const request *r, const form *f, const gpu_model *gpu, decision *out);
void decision_free(decision *d);
