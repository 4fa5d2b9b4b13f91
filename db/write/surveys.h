/* Surveys and their selectors, as the tuner writes them and the tools read them. */
#pragma once

#include "db/write/record.h"

/* A survey without its rows. Its last three figures are 0 if no problem was held out. */
typedef struct db_survey {
    const char *region;
    int problems, held_out;
    double slowdown, worst_slowdown; /* the selector's time over the fastest that was measured */
    double gain;                     /* the time of what would have run, over the selector's */

    /* Only when it is read. The strings last only for the visit, and none is NULL. */
    int64_t id;
    db_run run;
    const char *time;
    const char *pool; /* its configs, a line each; empty if it gave no selector */
    bool current;     /* its selector is its region's */
} db_survey;

typedef struct db_timing {
    int candidate;
    double between_us;
    int registers, occupancy;
} db_timing;

typedef struct db_sample {
    const char *problem;
    double before_us; /* of what would have run; 0 unless it was held out */
    const db_timing *timings;
    size_t count;
} db_sample;

typedef struct db_survey_rows {
    const db_measurement *candidates; /* only their configs and outcomes */
    const db_sample *samples;         /* as many as the survey has problems */
    const db_node *nodes; /* the pool in its order, and the tree; none for no selector */
    size_t ncandidates, nnodes;
} db_survey_rows;

/* Stores it all in one transaction. */
gsum_status db_record_survey(const char *file, const db_run *run, const db_survey *survey,
                             const db_survey_rows *rows);

/* They come by GPU model, and then in the order in which they were made. */
typedef gsum_status (*db_survey_visitor)(const db_survey *survey, void *context);
gsum_status db_visit_surveys(const char *file, db_survey_visitor visit, void *context);

/* Visits a survey's timings, sample by sample and from the fastest. */
typedef gsum_status (*db_timing_visitor)(const char *problem, const char *config,
                                         const db_timing *timing, void *context);
gsum_status db_visit_timings(const char *file, int64_t survey, db_timing_visitor visit,
                             void *context);

/* For db_prune. */
struct db_connection;
typedef bool (*db_survey_test)(const db_survey *survey, void *context);
void db_remove_surveys(struct db_connection *c, db_survey_test is_doomed, void *context);
