#include "tuner/run/check.h"

#include "base/error.h"
#include "db/write/history.h"
#include "runtime/select/class.h"
#include "tools/cli/cli.h"
#include "tuner/run/jobs.h"
#include "tuner/search/configs.h"
#include "tuner/search/digest.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct listing {
    journal *journal;
    const options *options;
    class_name *classes; /* of the named problems */
} listing;

static const form *find_named(const listing *l, const char *class)
{
    const workload *named = &l->options->problems;
    for (size_t i = 0; i < named->count; i++)
        if (strcmp(l->classes[i].text, class) == 0)
            return &named->forms[i];
    return NULL;
}

/* The problem that was measured. The database holds no code, so that comes from `named`. */
static gsum_status stored_form(const db_tuning *tuning, const form *named, form *out)
{
    gsum_problem problem;
    TRY(gsum_problem_parse(&problem, tuning->problem));
    problem.map = named ? named->operation.map : NULL;
    problem.code = named ? named->operation.code : NULL;
    return form_from_problem(out, &problem);
}

static void note_stored(job *b, const char *winner, double us, const db_run *then,
                        const db_run *now)
{
    snprintf(b->winner.text, sizeof b->winner.text, "%s", winner);
    b->stored_us = us;
    b->was_quick = jobs_effort_is_quick(then->effort);
    b->stale = then->driver_version != now->driver_version ||
               then->nvrtc_version != now->nvrtc_version ||
               !digest_is_current(then->template_version, winner);
}

static gsum_status add_winner(const db_search *stored, void *context)
{
    const listing *l = context;
    journal *j = l->journal;
    const form *named = find_named(l, stored->tuning.class_name);
    form f;
    if (!gpu_same_model(&stored->run.gpu, &j->run.gpu) || (l->options->problems.count && !named))
        return GSUM_OK;
    if (j->count == CHECK_MAX_WINNERS)
        return FAIL(GSUM_ERROR_UNSUPPORTED, "there are too many winners: name those to check");
    if (stored_form(&stored->tuning, named, &f) != GSUM_OK) {
        cli_warn("passing over '%s': %s", stored->tuning.class_name, gsum_last_error());
        return GSUM_OK;
    }
    job *b = &j->jobs[j->count++];
    *b = job_new(&f, l->options);
    const db_measurement *winner = &stored->tuning.measurements[stored->tuning.winner];
    note_stored(b, winner->config, winner->times.between_us, &stored->run, &j->run);
    if (!named && strstr(stored->tuning.class_name, CLASS_CODE)) {
        snprintf(b->class.text, sizeof b->class.text, "%s", stored->tuning.class_name);
        job_end(b, JOB_SKIPPED, "the database holds no code: name the problem with its code");
    }
    return GSUM_OK;
}

/* The sample that took longest with a config of the pool, whose time is the steadiest. */
typedef struct longest {
    const char *pool;
    form form;
    config config;
    double us;
    char seen[256]; /* the last sample that had such a config; its first was its fastest */
} longest;

static gsum_status note_longest(const char *problem, const char *text, const db_timing *t,
                                void *context)
{
    longest *l = context;
    form f;
    if (!strstr(l->pool, text) || strncmp(problem, l->seen, sizeof l->seen - 1) == 0)
        return GSUM_OK;
    snprintf(l->seen, sizeof l->seen, "%s", problem);
    if (t->between_us > l->us &&
        stored_form(&(db_tuning){.problem = problem}, NULL, &f) == GSUM_OK) {
        l->form = f;
        l->us = t->between_us;
        snprintf(l->config.text, sizeof l->config.text, "%s", text);
    }
    return GSUM_OK;
}

/* A selector is checked by one of the timings that it was fitted to. */
static gsum_status add_selector(const db_survey *stored, void *context)
{
    const listing *l = context;
    journal *j = l->journal;
    longest found = {.pool = stored->pool};
    config_list adapted;
    if (!stored->current || !gpu_same_model(&stored->run.gpu, &j->run.gpu) ||
        j->count == j->capacity)
        return GSUM_OK;
    TRY(db_visit_timings(l->options->db.text, stored->id, note_longest, &found));
    if (found.us == 0)
        return GSUM_OK;
    TRY(configs_adapted(&found.form, &j->run.gpu, &(const config *){&found.config}, 1, &adapted));
    job *b = &j->jobs[j->count++];
    *b = job_new(&found.form, l->options);
    note_stored(b, *adapted.items->text ? adapted.items->text : found.config.text, found.us,
                &stored->run, &j->run);
    b->was_quick = true;
    b->is_sample = true;
    free(adapted.items);
    return GSUM_OK;
}

static bool is_listed(const journal *j, const form *f)
{
    class_name name = class_of(f);
    for (size_t i = 0; i < j->count; i++)
        if (strcmp(j->jobs[i].class.text, name.text) == 0)
            return true;
    return false;
}

gsum_status check_list(journal *j, const options *o)
{
    listing l = {j, o, calloc(o->problems.count + 1, sizeof *l.classes)};
    if (!l.classes)
        return FAIL_NO_MEMORY();
    for (size_t i = 0; i < o->problems.count; i++)
        l.classes[i] = class_of(&o->problems.forms[i]);
    gsum_status status = db_visit_searches(o->db.text, DB_WINNERS, add_winner, &l);
    free(l.classes);
    TRY(status);
    if (o->problems.count == 0)
        TRY(db_visit_surveys(o->db.text, add_selector, &l));
    for (const form *f = o->problems.forms; f < o->problems.forms + o->problems.count; f++) {
        if (is_listed(j, f))
            continue;
        job *b = &j->jobs[j->count++];
        *b = job_new(f, o);
        if (b->state != JOB_SKIPPED)
            job_end(b, JOB_FAILED, "it has no winner on this GPU model");
    }
    if (j->count == 0)
        return FAIL(GSUM_ERROR_FILE, "%s has no winners for %s, and no survey's times", o->db.text,
                    j->run.gpu.name);
    return GSUM_OK;
}

double check_drift(const job *b)
{
    double drift = b->timing.between_us / b->stored_us - 1;
    return fabs(drift) <= 0.0005 ? 0 : drift; /* which would be printed as -0.0% */
}

static gsum_status time_again(job *b, race *r)
{
    config c;
    r->brief = b->was_quick;
    TRY(generate_config(&b->form, &r->rig->device->model, b->winner.text, &c));
    TRY(race_begin(r, &b->form));
    TRY(race_enter(r, &c, 1, INFINITY));
    race_prepare_final(r, 0);
    if (race_finish(r, 0) != GSUM_OK)
        return FAIL(GSUM_ERROR_UNSUPPORTED, "it no longer gives right results in a credible time");
    b->timing = r->winner->timing;
    b->disturbed = r->disturbed;
    return GSUM_OK;
}

void check_job(job *b, race *r)
{
    /* Whole processes differ by up to 0.35 µs in every launch of a kernel. */
    const double most_drift = 0.05, tie_us = 0.5;
    if (time_again(b, r) != GSUM_OK) {
        job_end(b, JOB_FAILED, gsum_last_error());
        return;
    }
    if (b->stored_us == 0) {
        job_end(b, JOB_SKIPPED,
                "it is right, but its stored time is of another kind: tune it again");
        return;
    }
    double drift = check_drift(b);
    bool drifted = fabs(drift) > fmax(most_drift, tie_us / b->stored_us);
    b->state = drifted ? JOB_DRIFTED : JOB_STEADY;
    snprintf(b->note, sizeof b->note, "%+.1f%% in time%s", 100 * drift,
             b->is_sample ? ", on a problem from a selector's survey" : "");
}
