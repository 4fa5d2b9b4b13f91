/* The tuning database, as the tuner writes it. */
#pragma once

#include "db/db.h"

/* One run of the tuner on one GPU model. */
typedef struct db_run {
    gpu_model gpu;
    int driver_version, nvrtc_version; /* 13000 for 13.0 */
    const char *template_version;
    double ceiling_gbs; /* the measured read bandwidth, or 0 */
    int64_t id;         /* set by db_begin_run */
    const char *effort; /* how hard it searches, such as "quick"; may be NULL */
} db_run;

/* This ends the effort of a run whose searches and surveys a budget cut short. */
#define DB_CUT_SHORT ", cut short"

static inline bool db_run_was_cut_short(const db_run *run)
{
    return strstr(run->effort, DB_CUT_SHORT) != NULL;
}

typedef enum db_outcome {
    DB_RIGHT,  /* it has passed its checks so far; once stored, it has been timed too */
    DB_WRONG,  /* it disagreed with the reference */
    DB_FAILED, /* it did not compile or launch */
    DB_CRASHED /* it faulted or hung */
} db_outcome;

/* As stored: "timed" for DB_RIGHT, then "wrong", "failed" and "crashed". */
const char *db_outcome_name(db_outcome outcome);

/* A measurement has its first time or, if a version 1 file held it, the other two. The rest are 0.
 */
typedef struct db_times {
    double between_us;          /* a call between two ordinary kernels */
    double stream_us, alone_us; /* a call among many that overlap, and one between two events */
} db_times;

/* The time that is shown, and the name of its kind: "between" or "stream". */
double db_time_us(db_times t);
const char *db_time_kind(db_times t);

/* How many times as fast `t` is as `other`, by the measure that ranked them. */
double db_gain(db_times t, db_times other);

typedef struct db_measurement {
    const char *config;
    db_outcome outcome;
    db_times times; /* only for DB_RIGHT */
    double spread;  /* of the samples, as a fraction of the time */
    int samples;
} db_measurement;

/* Everything that one search found. */
typedef struct db_tuning {
    const char *class_name, *problem;
    int64_t bytes; /* read plus written */
    const db_measurement *measurements;
    size_t count;
    size_t winner, family_default; /* indices into `measurements` */
} db_tuning;

/* Creates the database and its folders if need be, and adds the run. Fails if the file cannot be
 * written, or is not gsum's. No connection stays open between calls. */
gsum_status db_begin_run(const char *file, db_run *run);

/* Stores the measurements and makes the winner its class's, in one transaction. Of several
 * measurements of one config, it keeps the winner or the default, or else the last. */
gsum_status db_record_tuning(const char *file, const db_run *run, const db_tuning *tuning);

/* Stores a config that faulted or hung in a search that failed; the class's winner stays as it is.
 * db/write/history.h reads these back, and the winners with their runs and measurements. */
gsum_status db_record_crash(const char *file, const db_run *run, const char *class_name,
                            const char *problem, const char *config);
