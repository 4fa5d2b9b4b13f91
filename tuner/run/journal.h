/* The progress of one GPU's tuning. It is in memory that the supervisor shares with its workers,
 * so it outlives a worker that crashes. */
#pragma once

#include "db/write/surveys.h"
#include "runtime/select/class.h"
#include "tuner/measure/measure.h"
#include "tuner/run/spent.h"

#include <stdio.h>

typedef enum job_state {
    JOB_WAITING,
    JOB_TUNED,
    JOB_SKIPPED,
    JOB_FAILED,
    JOB_STEADY,
    JOB_DRIFTED
} job_state;

typedef struct job {
    form form;
    class_name class;
    bool surveys; /* it has a region in place of those two */
    int region;
    job_state state;
    char note[1024]; /* why it was skipped, failed or is unfinished */

    /* For JOB_TUNED. The incumbent's timing has no samples if it was rejected. */
    bool cut_short, is_unused;
    db_survey survey; /* a survey has only this and `kernels` */
    config winner;
    timing timing, incumbent_timing;
    size_t configs, kernels;
    int64_t space; /* 0 if it was not counted */
    int rejected;
    bool disturbed;

    /* For --check, which sets `winner` from the start, and ends in JOB_STEADY or JOB_DRIFTED. */
    double stored_us; /* 0 if it was not timed between two kernels */
    bool was_quick, is_sample;
    bool stale; /* it was tuned with another driver, NVRTC or template version */
} job;

typedef struct journal {
    watch watch;
    int ordinal, devices;
    bool checking;  /* the jobs are stored winners, to be timed again */
    bool duplicate; /* an earlier device is of the same model, so there is nothing to do */
    bool begun;     /* the run is in the database, and the jobs are listed */
    bool ended;     /* the worker stopped of its own accord, with this status and message */
    gsum_status status;
    char message[2048];

    char errand[384];   /* what the GPU is doing before the first job, or "" */
    bool built_in_only; /* a user's family failed, so the job in hand must do without them */

    db_run run;
    db_run short_run; /* has the searches that the budget cut short; its id is 0 until then */
    double bandwidth; /* theoretical, in bytes a second */
    double start;
    time_spent spent;

    size_t next, count, capacity;
    job jobs[];
} journal;

/* Makes the errand a read by this plan, so that a fault in it can be named. */
static inline void journal_name_read(journal *j, const char *purpose, const gsum_plan *plan)
{
    snprintf(j->errand, sizeof j->errand, "the read that %s (%s)", purpose,
             plan->selection.config.text);
}
