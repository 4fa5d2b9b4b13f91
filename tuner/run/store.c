#include "tuner/run/store.h"

#include "base/error.h"
#include "runtime/problem/text.h"
#include "tuner/run/jobs.h"

#include <stdlib.h>

/* What the budget cut short belongs to a run of its own, which says so. */
static gsum_status find_run(journal *j, const options *o, bool cut_short, const db_run **out)
{
    *out = cut_short ? &j->short_run : &j->run;
    if (!cut_short || j->short_run.id)
        return GSUM_OK;
    j->short_run = j->run;
    j->short_run.effort = jobs_effort_name(o->effort, true);
    return db_begin_run(o->db.text, &j->short_run);
}

gsum_status store_race(journal *j, const options *o, const form *f, const race *r)
{
    const db_run *run = NULL;
    TRY(find_run(j, o, r->cut_short, &run));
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
        if (c == r->incumbent)
            tuning.family_default = i;
    }
    gsum_status status = db_record_tuning(o->db.text, run, &tuning);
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

/* Closes the gaps in its timings, and gives a text that the caller frees. */
static db_sample pack(sample *s, size_t candidates)
{
    gsum_problem problem = form_to_problem(&s->form);
    db_sample packed = {strdup(problem_print(&problem).text), s->before_us, s->timings, 0};
    for (size_t c = 0; c < candidates; c++)
        if (s->timings[c].between_us > 0)
            s->timings[packed.count++] = s->timings[c];
    return packed;
}

gsum_status store_survey(journal *j, const options *o, survey *s, bool cut_short)
{
    const db_run *run = NULL;
    TRY(find_run(j, o, cut_short, &run));
    db_measurement candidates[FIT_MOST_CANDIDATES];
    db_sample *samples = calloc(s->data.count + 1, sizeof *samples);
    db_node *nodes = calloc(s->selector.count + 1, sizeof *nodes);
    db_survey_rows rows = {candidates, samples, nodes, s->data.candidates.count, s->selector.count};
    bool whole = samples && nodes;
    for (size_t c = 0; c < rows.ncandidates; c++)
        candidates[c] =
            (db_measurement){.config = s->data.candidates.items[c].text, .outcome = s->outcomes[c]};
    for (size_t i = 0; whole && i < s->data.count; i++)
        whole = (samples[i] = pack(&s->data.samples[i], rows.ncandidates)).problem != NULL;
    for (size_t i = 0; whole && i < rows.nnodes; i++) {
        const selector_node *n = &s->selector.nodes[i];
        nodes[i] = (db_node){.number = n->number,
                             .feature = n->feature < 0 ? "" : feature_names[n->feature],
                             .below = n->below,
                             .config = n->config.text,
                             .problems = n->problems,
                             .slowdown = n->slowdown};
    }
    gsum_status status =
        whole ? db_record_survey(o->db.text, run, &s->figures, &rows) : FAIL_NO_MEMORY();
    for (size_t i = 0; samples && i < s->data.count; i++)
        free((void *)samples[i].problem);
    free(samples);
    free(nodes);
    return status;
}
