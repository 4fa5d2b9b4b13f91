#include "db/write/surveys.h"

#include "db/write/rows.h"

#include <math.h>

static void store_sample(db_connection *c, int64_t survey, int number, const db_sample *sample)
{
    int64_t id = db_execute(c,
                            "INSERT INTO samples (survey, number, problem, before_us)"
                            " VALUES (?, ?, ?, nullif(round(?, 3), 0)) RETURNING id",
                            DB_VALUES(DB_INTEGER(survey), DB_INTEGER(number),
                                      DB_TEXT(sample->problem), DB_REAL(sample->before_us)));
    for (size_t i = 0; i < sample->count; i++) {
        const db_timing *t = &sample->timings[i];
        db_execute(c, "INSERT INTO timings VALUES (?, ?, max(round(?, 3), 0.001), ?, ?)",
                   DB_VALUES(DB_INTEGER(id), DB_INTEGER(t->candidate), DB_REAL(t->between_us),
                             DB_INTEGER(t->registers), DB_INTEGER(t->occupancy)));
    }
}

static void store_node(db_connection *c, int64_t survey, int rank, const db_node *n)
{
    double slowdown = n->slowdown < 1e15 ? n->slowdown : NAN; /* which SQLite stores as NULL */
    db_value values[] = {DB_INTEGER(survey), DB_INTEGER(n->number ? n->number : rank),
                         DB_TEXT(n->config), DB_INTEGER(n->problems),
                         DB_REAL(slowdown),  DB_TEXT(n->feature),
                         DB_REAL(n->below),  {0}};
    if (!*n->feature)
        values[5] = (db_value){0}; /* the rest stay NULL */
    db_execute(
        c,
        n->number ? "INSERT INTO nodes (survey, number, config, problems, slowdown, feature, below)"
                    " VALUES (?, ?, nullif(?, ''), ?, round(?, 3), ?, ?)"
                  : "INSERT INTO pool VALUES (?, ?, ?, ?, round(?, 3))",
        values);
}

gsum_status db_record_survey(const char *file, const db_run *run, const db_survey *survey,
                             const db_survey_rows *rows)
{
    db_connection c = db_open(file, DB_WRITE);
    int64_t gpu = db_store_run(&c, run);
    int64_t id =
        db_execute(&c,
                   "INSERT INTO surveys"
                   " (gpu, run, region, problems, held_out, slowdown, worst_slowdown, gain, time)"
                   " SELECT ?1, ?2, ?3, ?4, ?5, nullif(round(?6, 3), 0), nullif(round(?7, 3), 0),"
                   " nullif(round(?8, 3), 0), " DB_LATEST_TIME
                   " FROM surveys WHERE gpu = ?1 AND region = ?3 RETURNING id",
                   DB_VALUES(DB_INTEGER(gpu), DB_INTEGER(run->id), DB_TEXT(survey->region),
                             DB_INTEGER(survey->problems), DB_INTEGER(survey->held_out),
                             DB_REAL(survey->slowdown), DB_REAL(survey->worst_slowdown),
                             DB_REAL(survey->gain)));
    for (int i = 0; i < (int)rows->ncandidates; i++)
        db_execute(&c, "INSERT INTO candidates VALUES (?, ?, ?, ?)",
                   DB_VALUES(DB_INTEGER(id), DB_INTEGER(i), DB_TEXT(rows->candidates[i].config),
                             DB_TEXT(db_outcome_name(rows->candidates[i].outcome))));
    for (int i = 0; i < survey->problems; i++)
        store_sample(&c, id, i, &rows->samples[i]);
    for (int i = 0; i < (int)rows->nnodes; i++)
        store_node(&c, id, i, &rows->nodes[i]);
    return db_close(&c);
}

static sqlite3_stmt *query_surveys(db_connection *c)
{
    return db_query(
        c,
        "SELECT s.id, region, problems, held_out, slowdown, worst_slowdown, gain, s.time,"
        " (SELECT group_concat(config, char(10)) FROM pool WHERE survey = s.id),"
        " s.id IN (SELECT id FROM selectors), " DB_RUN_COLUMNS
        " FROM surveys AS s JOIN runs AS r ON r.id = s.run JOIN gpus AS g ON g.id = s.gpu"
        " ORDER BY g.sm, g.name, g.multiprocessors, g.bus_bits, s.time",
        NULL);
}

static db_survey read_survey(sqlite3_stmt *row)
{
    return (db_survey){.id = sqlite3_column_int64(row, 0),
                       .region = db_column_text(row, 1),
                       .problems = sqlite3_column_int(row, 2),
                       .held_out = sqlite3_column_int(row, 3),
                       .slowdown = sqlite3_column_double(row, 4),
                       .worst_slowdown = sqlite3_column_double(row, 5),
                       .gain = sqlite3_column_double(row, 6),
                       .time = db_column_text(row, 7),
                       .pool = db_column_text(row, 8),
                       .current = sqlite3_column_int(row, 9),
                       .run = db_column_run(row, 10)};
}

gsum_status db_visit_surveys(const char *file, db_survey_visitor visit, void *context)
{
    db_connection c = db_open_source(file, DB_READ);
    for (sqlite3_stmt *row = query_surveys(&c); db_next(&c, row);) {
        db_survey survey = read_survey(row);
        c.status = visit(&survey, context);
    }
    return db_close(&c);
}

gsum_status db_visit_timings(const char *file, int64_t survey, db_timing_visitor visit,
                             void *context)
{
    db_connection c = db_open_source(file, DB_READ);
    sqlite3_stmt *row =
        db_query(&c,
                 "SELECT problem, config, candidate, between_us, registers, occupancy"
                 " FROM samples AS s JOIN timings ON sample = s.id"
                 " JOIN candidates AS c ON c.survey = s.survey AND c.number = candidate"
                 " WHERE s.survey = ? ORDER BY s.number, between_us",
                 DB_VALUES(DB_INTEGER(survey)));
    while (db_next(&c, row))
        c.status = visit(db_column_text(row, 0), db_column_text(row, 1),
                         &(db_timing){sqlite3_column_int(row, 2), sqlite3_column_double(row, 3),
                                      sqlite3_column_int(row, 4), sqlite3_column_int(row, 5)},
                         context);
    return db_close(&c);
}

void db_remove_surveys(db_connection *c, db_survey_test is_doomed, void *context)
{
    db_execute(c, "CREATE TEMP TABLE doomed_surveys (id INTEGER PRIMARY KEY)", NULL);
    for (sqlite3_stmt *row = query_surveys(c); db_next(c, row);) {
        db_survey survey = read_survey(row);
        if (is_doomed(&survey, context))
            db_execute(c, "INSERT INTO doomed_surveys VALUES (?)",
                       DB_VALUES(DB_INTEGER(survey.id)));
    }
    db_execute(c, "DELETE FROM surveys WHERE id IN doomed_surveys", NULL);
}
