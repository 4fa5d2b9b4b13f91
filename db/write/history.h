/* The tuning database in full, as the tools read and tidy it. */
#pragma once

#include "db/write/surveys.h"

/* A stored search. Its strings and measurements last only for the visit; no string is NULL. */
typedef struct db_search {
    db_run run;
    db_tuning tuning; /* timed measurements come first, from the fastest */
    const char *time; /* "2030-01-31T23:59:59.000Z" */
    bool finished;    /* if not, tuning.winner and tuning.family_default mean nothing */
    bool current;     /* its winner is its class's */
} db_search;

typedef enum db_scope {
    DB_WINNERS, /* the current search of each class */
    DB_CRASHES, /* the searches in which some config crashed */
    DB_EVERYTHING
} db_scope;

typedef gsum_status (*db_search_visitor)(const db_search *search, void *context);

/* These read as db_visit_choices does, but cover every SM version and wait longer for a lock.
 * Searches come by GPU model, then class, then time. */
gsum_status db_visit_searches(const char *file, db_scope scope, db_search_visitor visit,
                              void *context);
gsum_status db_visit_pins(const char *file, db_choice_visitor visit, void *context);

/* Visits the current search of one class on one model, if there is one. */
gsum_status db_visit_winner(const char *file, const gpu_model *gpu, const char *class_name,
                            db_search_visitor visit, void *context);

/* Fixes the config of a class on a GPU model, in place of any earlier pin. */
gsum_status db_pin(const char *file, const db_choice *pin);

/* Fails if there is no such pin. */
gsum_status db_unpin(const char *file, const gpu_model *gpu, const char *class_name);

/* Removes the searches and surveys that the tests pick, and the runs and models that are left with
 * nothing, in one transaction. Then shrinks the file. */
typedef bool (*db_search_test)(const db_search *search, void *context);
gsum_status db_prune(const char *file, db_search_test is_doomed, db_survey_test is_doomed_survey,
                     void *context);
