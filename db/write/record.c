#include "db/write/record.h"

#include "base/error.h"
#include "db/write/rows.h"

#include <math.h>
#include <sys/random.h>

const char *db_outcome_name(db_outcome outcome)
{
    static const char *const names[] = {"timed", "wrong", "failed", "crashed"};
    return outcome <= DB_CRASHED ? names[outcome] : NULL;
}

double db_time_us(db_times t)
{
    return t.between_us > 0 ? t.between_us : t.stream_us > 0 ? t.stream_us : NAN;
}

const char *db_time_kind(db_times t)
{
    return t.between_us > 0 ? "between" : t.stream_us > 0 ? "stream" : NULL;
}

double db_gain(db_times t, db_times other)
{
    double gain = db_time_us(other) / db_time_us(t);
    return t.between_us > 0 ? gain : sqrt(gain * other.alone_us / t.alone_us);
}

gsum_status db_begin_run(const char *file, db_run *run)
{
    uint64_t bits = 0;
    if (getrandom(&bits, sizeof bits, 0) != sizeof bits)
        return FAIL(GSUM_ERROR_FILE, "cannot get a random id for the run: %m");
    run->id = (int64_t)(bits >> 11) + 1;
    db_connection c = db_open(file, DB_WRITE);
    db_store_run(&c, run);
    return db_close(&c);
}

static int64_t store_search(db_connection *c, const db_run *run, const db_tuning *tuning,
                            const char *winner, const char *family_default)
{
    int64_t gpu = db_store_run(c, run);
    return db_execute(
        c,
        "INSERT INTO searches (gpu, run, class, problem, bytes, winner, family_default, time)"
        " SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, " DB_LATEST_TIME
        " FROM searches WHERE gpu = ?1 AND class = ?3 RETURNING id",
        DB_VALUES(DB_INTEGER(gpu), DB_INTEGER(run->id), DB_TEXT(tuning->class_name),
                  DB_TEXT(tuning->problem), DB_INTEGER(tuning->bytes), DB_TEXT(winner),
                  DB_TEXT(family_default)));
}

static void store_measurement(db_connection *c, int64_t search, const db_measurement *m)
{
    db_value values[] = {DB_INTEGER(search),
                         DB_TEXT(m->config),
                         DB_TEXT(db_outcome_name(m->outcome)),
                         DB_REAL(m->times.between_us),
                         DB_REAL(m->spread),
                         DB_INTEGER(m->samples),
                         {0}};
    if (m->outcome != DB_RIGHT)
        values[3] = (db_value){0}; /* the rest stay NULL */
    db_execute(c,
               "REPLACE INTO measurements"
               " (search, config, outcome, between_us, spread, samples)"
               " VALUES (?, ?, ?, round(?, 4), round(?, 5), ?)",
               values);
}

gsum_status db_record_tuning(const char *file, const db_run *run, const db_tuning *tuning)
{
    const db_measurement *all = tuning->measurements;
    if (tuning->winner >= tuning->count || tuning->family_default >= tuning->count ||
        all[tuning->winner].outcome != DB_RIGHT)
        return FAIL(GSUM_ERROR_INVALID, "the tuning of %s needs a timed winner and a default",
                    tuning->problem);
    const db_measurement *winner = &all[tuning->winner];
    const db_measurement *family_default = &all[tuning->family_default];
    db_connection c = db_open(file, DB_WRITE);
    int64_t search = store_search(&c, run, tuning, winner->config, family_default->config);
    for (size_t i = 0; i < tuning->count; i++)
        store_measurement(&c, search, &all[i]);
    store_measurement(&c, search, family_default);
    store_measurement(&c, search, winner);
    return db_close(&c);
}

gsum_status db_record_crash(const char *file, const db_run *run, const char *class_name,
                            const char *problem, const char *config)
{
    db_tuning unfinished = {.class_name = class_name, .problem = problem};
    db_connection c = db_open(file, DB_WRITE);
    store_measurement(&c, store_search(&c, run, &unfinished, NULL, NULL),
                      &(db_measurement){.config = config, .outcome = DB_CRASHED});
    return db_close(&c);
}
