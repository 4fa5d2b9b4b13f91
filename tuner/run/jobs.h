/* Lists a GPU's jobs, and marks those that need no tuning. */
#pragma once

#include "tuner/run/journal.h"
#include "tuner/run/options.h"

/* What the database calls a run's searches: those that ended, or those that the budget cut short.
 */
const char *jobs_effort_name(search_effort effort, bool cut_short);

/* Whether a stored name is that of a quick search, ended or cut short. */
bool jobs_effort_is_quick(const char *name);

/* The journal's run must have begun. */
gsum_status jobs_list(journal *j, const options *o);

/* A job that cannot be done has already ended. */
job job_new(const form *asked, const options *o);

#define JOB_CUT_SHORT_NOTE "the budget cut it short, so the next run tries again"

void job_end(job *b, job_state state, const char *note);
