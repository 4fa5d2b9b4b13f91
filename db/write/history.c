#include "db/write/history.h"

#include "base/error.h"
#include "db/write/rows.h"

#include <stdlib.h>
#include <unistd.h>

#define SEARCHES_WHERE(condition)                                                                  \
    "SELECT s.id, s.class, s.problem, s.bytes, s.time, s.winner, s.family_default,"                \
    " EXISTS (SELECT 1 FROM winners WHERE id = s.id) AS is_current,"                               \
    " " DB_RUN_COLUMNS                                                                             \
    " FROM searches AS s JOIN runs AS r ON r.id = s.run JOIN gpus AS g ON g.id = s.gpu"            \
    " WHERE " condition " ORDER BY g.sm, g.name, g.multiprocessors, g.bus_bits, s.class, s.time"

enum { ID, CLASS, PROBLEM, BYTES, TIME, WINNER, DEFAULT, CURRENT, RUN };

static const char *const searches_in[] = {
    [DB_WINNERS] = SEARCHES_WHERE("is_current"),
    [DB_CRASHES] = SEARCHES_WHERE(
        "EXISTS (SELECT 1 FROM measurements WHERE search = s.id AND outcome = 'crashed')"),
    [DB_EVERYTHING] = SEARCHES_WHERE("TRUE"),
};

static db_outcome outcome_named(const char *name)
{
    db_outcome outcome = DB_RIGHT;
    while (outcome < DB_CRASHED && strcmp(name, db_outcome_name(outcome)) != 0)
        outcome++;
    return outcome;
}

/* Gives an array that free_measurements frees. */
static db_measurement *read_measurements(db_connection *c, int64_t search, size_t *count)
{
    const db_value *key = DB_VALUES(DB_INTEGER(search));
    size_t room = (size_t)db_execute(c, "SELECT count(*) FROM measurements WHERE search = ?", key);
    db_measurement *all = calloc(room + 1, sizeof *all);
    if (!all) {
        c->status = FAIL_NO_MEMORY();
        return NULL;
    }
    sqlite3_stmt *row =
        db_query(c,
                 "SELECT config, outcome, between_us, stream_us, alone_us, spread, samples"
                 " FROM measurements AS m WHERE search = ? ORDER BY " DB_BEST_FIRST,
                 key);
    while (db_next(c, row) && *count < room) {
        char *config = strdup(db_column_text(row, 0));
        if (!config)
            c->status = FAIL_NO_MEMORY();
        else
            all[(*count)++] = (db_measurement){.config = config,
                                               .outcome = outcome_named(db_column_text(row, 1)),
                                               .times = {sqlite3_column_double(row, 2),
                                                         sqlite3_column_double(row, 3),
                                                         sqlite3_column_double(row, 4)},
                                               .spread = sqlite3_column_double(row, 5),
                                               .samples = sqlite3_column_int(row, 6)};
    }
    return all;
}

static void free_measurements(const db_tuning *tuning)
{
    for (size_t i = 0; i < tuning->count; i++)
        free((void *)tuning->measurements[i].config);
    free((void *)tuning->measurements);
}

static size_t index_of(const db_tuning *tuning, const char *config)
{
    size_t i = 0;
    while (i < tuning->count && strcmp(tuning->measurements[i].config, config) != 0)
        i++;
    return i;
}

static db_search read_search(db_connection *c, sqlite3_stmt *row)
{
    db_search search = {.run = db_column_run(row, RUN),
                        .tuning = {.class_name = db_column_text(row, CLASS),
                                   .problem = db_column_text(row, PROBLEM),
                                   .bytes = sqlite3_column_int64(row, BYTES)},
                        .time = db_column_text(row, TIME),
                        .finished = sqlite3_column_type(row, WINNER) != SQLITE_NULL,
                        .current = sqlite3_column_int(row, CURRENT)};
    db_tuning *t = &search.tuning;
    t->measurements = read_measurements(c, sqlite3_column_int64(row, ID), &t->count);
    t->winner = index_of(t, db_column_text(row, WINNER));
    t->family_default = index_of(t, db_column_text(row, DEFAULT));
    if (t->winner == t->count || t->family_default == t->count)
        search.finished = false; /* also where someone deleted a measurement in SQL */
    return search;
}

static void visit_rows(db_connection *c, sqlite3_stmt *row, db_scope scope, db_search_visitor visit,
                       void *context)
{
    while (db_next(c, row)) {
        db_search search = read_search(c, row);
        if (c->status == GSUM_OK && (search.finished || scope != DB_WINNERS))
            c->status = visit(&search, context);
        free_measurements(&search.tuning);
    }
}

gsum_status db_visit_searches(const char *file, db_scope scope, db_search_visitor visit,
                              void *context)
{
    db_connection c = db_open_source(file, DB_READ);
    visit_rows(&c, db_query(&c, searches_in[scope], NULL), scope, visit, context);
    return db_close(&c);
}

gsum_status db_visit_winner(const char *file, const gpu_model *gpu, const char *class_name,
                            db_search_visitor visit, void *context)
{
    db_connection c = db_open_source(file, DB_READ);
    sqlite3_stmt *row = db_query(
        &c,
        SEARCHES_WHERE("(g.sm, g.name, g.multiprocessors, g.bus_bits, s.class) = (?, ?, ?, ?, ?)"
                       " AND is_current"),
        DB_VALUES(DB_INTEGER(gpu->sm), DB_TEXT(gpu->name), DB_INTEGER(gpu->multiprocessors),
                  DB_INTEGER(gpu->bus_bits), DB_TEXT(class_name)));
    visit_rows(&c, row, DB_WINNERS, visit, context);
    return db_close(&c);
}

gsum_status db_visit_pins(const char *file, db_choice_visitor visit, void *context)
{
    db_connection c = db_open_source(file, DB_READ);
    sqlite3_stmt *row = db_query(&c,
                                 "SELECT class, problem, config, " DB_GPU_COLUMNS
                                 " FROM pins JOIN gpus AS g ON g.id = gpu"
                                 " ORDER BY sm, name, multiprocessors, bus_bits, class",
                                 NULL);
    while (db_next(&c, row))
        c.status = visit(&(db_choice){.gpu = db_column_gpu(row, 3),
                                      .class_name = db_column_text(row, 0),
                                      .problem = db_column_text(row, 1),
                                      .config = db_column_text(row, 2),
                                      .pinned = true},
                         context);
    return db_close(&c);
}

gsum_status db_pin(const char *file, const db_choice *pin)
{
    db_connection c = db_open(file, DB_WRITE);
    int64_t gpu = db_store_gpu(&c, &pin->gpu);
    db_execute(&c, "REPLACE INTO pins (gpu, class, problem, config) VALUES (?, ?, ?, ?)",
               DB_VALUES(DB_INTEGER(gpu), DB_TEXT(pin->class_name), DB_TEXT(pin->problem),
                         DB_TEXT(pin->config)));
    return db_close(&c);
}

/* Removing rows is no reason to create a file. */
static db_connection open_to_remove(const char *file)
{
    return db_open(file, access(file, F_OK) == 0 ? DB_WRITE : DB_READ);
}

static void remove_unused_gpus(db_connection *c)
{
    db_execute(c,
               "DELETE FROM gpus WHERE id NOT IN (SELECT gpu FROM runs UNION SELECT gpu FROM pins)",
               NULL);
}

gsum_status db_unpin(const char *file, const gpu_model *gpu, const char *class_name)
{
    db_connection c = open_to_remove(file);
    int64_t id = db_store_gpu(&c, gpu);
    bool found = db_execute(&c, "DELETE FROM pins WHERE gpu = ? AND class = ? RETURNING TRUE",
                            DB_VALUES(DB_INTEGER(id), DB_TEXT(class_name)));
    if (!found && c.status == GSUM_OK)
        c.status =
            FAIL(GSUM_ERROR_INVALID, "%s has no pin for %s on %s", file, class_name, gpu->name);
    remove_unused_gpus(&c);
    return db_close(&c);
}

gsum_status db_prune(const char *file, db_search_test is_doomed, db_survey_test is_doomed_survey,
                     void *context)
{
    db_connection c = open_to_remove(file);
    db_execute(&c, "CREATE TEMP TABLE doomed (id INTEGER PRIMARY KEY)", NULL);
    for (sqlite3_stmt *row = db_query(&c, searches_in[DB_EVERYTHING], NULL); db_next(&c, row);) {
        db_search search = read_search(&c, row);
        if (c.status == GSUM_OK && is_doomed(&search, context))
            db_execute(&c, "INSERT INTO doomed VALUES (?)",
                       DB_VALUES(DB_INTEGER(sqlite3_column_int64(row, ID))));
        free_measurements(&search.tuning);
    }
    db_execute(&c, "DELETE FROM searches WHERE id IN doomed", NULL);
    if (is_doomed_survey)
        db_remove_surveys(&c, is_doomed_survey, context);
    db_execute(
        &c,
        "DELETE FROM runs WHERE id NOT IN (SELECT run FROM searches UNION SELECT run FROM surveys)",
        NULL);
    remove_unused_gpus(&c);
    if (c.status == GSUM_OK && !sqlite3_get_autocommit(c.sqlite)) {
        db_execute(&c, "COMMIT", NULL);
        db_execute(&c, "VACUUM", NULL);
    }
    return db_close(&c);
}
