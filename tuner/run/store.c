#include "tuner/run/store.h"

#include "base/error.h"
#include "runtime/problem/text.h"
#include "tuner/run/jobs.h"

#include <stdlib.h>

gsum_status store_race(journal *j, const options *o, const form *f, const race *r)
{
    if (r->cut_short && !j->short_run.id) {
        j->short_run = j->run;
        j->short_run.effort = jobs_effort_name(o->effort, true);
        TRY(db_begin_run(o->db.text, &j->short_run));
    }
    db_measurement *all = calloc(r->count, sizeof *all);
    if (!all)
        return FAIL_NO_MEMORY();
    gsum_problem problem = form_to_problem(f);
    problem_text text = problem_print(&problem);
    class_name name = class_of(f);
    db_tuning tuning = {name.text, text.text, form_bytes(f), all, r->count, 0, 0};
    for (size_t i = 0; i < r->count; i++) {
        const candidate *c = r->field[i];
        const timing *t = &c->timing;
        all[i] = (db_measurement){
            c->config.text, c->outcome, {.between_us = t->between_us}, t->spread, t->samples};
        if (c == r->winner)
            tuning.winner = i;
        if (c == r->family_default)
            tuning.family_default = i;
    }
    gsum_status status =
        db_record_tuning(o->db.text, r->cut_short ? &j->short_run : &j->run, &tuning);
    free(all);
    return status;
}

gsum_status store_crashes(const journal *j, const options *o, const form *f, const race *r)
{
    gsum_problem problem = form_to_problem(f);
    for (size_t i = 0; i < r->count; i++)
        if (r->field[i]->outcome == DB_CRASHED)
            TRY(db_record_crash(o->db.text, &j->run, class_of(f).text, problem_print(&problem).text,
                                r->field[i]->config.text));
    return GSUM_OK;
}
