#include "tuner/run/jobs.h"

#include "base/error.h"
#include "db/write/history.h"
#include "runtime/problem/catalog.h"
#include "tuner/search/digest.h"
#include "tuner/survey/draw.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name, *cut_short;
    int thoroughness;
} efforts[] = {[SEARCH_QUICK] = {"quick", "quick" DB_CUT_SHORT, 1},
               [SEARCH_NORMAL] = {"normal", "normal" DB_CUT_SHORT, 2},
               [SEARCH_EXHAUSTIVE] = {"exhaustive", "exhaustive" DB_CUT_SHORT, 3}};

const char *jobs_effort_name(search_effort effort, bool cut_short)
{
    return cut_short ? efforts[effort].cut_short : efforts[effort].name;
}

bool jobs_effort_is_quick(const char *name)
{
    return strcmp(name, efforts[SEARCH_QUICK].name) == 0 ||
           strcmp(name, efforts[SEARCH_QUICK].cut_short) == 0;
}

/* 0 for a search that is not known to have ended. */
static int thoroughness(const char *effort)
{
    for (size_t i = 0; i < sizeof efforts / sizeof *efforts; i++)
        if (strcmp(effort, efforts[i].name) == 0)
            return efforts[i].thoroughness;
    return 0;
}

void job_end(job *b, job_state state, const char *note)
{
    b->state = state;
    snprintf(b->note, sizeof b->note, "%s", note);
}

static void skip_class(journal *j, size_t first, const char *name, const char *note)
{
    for (size_t i = first; i < j->count; i++)
        if (j->jobs[i].state == JOB_WAITING && strcmp(j->jobs[i].class.text, name) == 0)
            job_end(&j->jobs[i], JOB_SKIPPED, note);
}

typedef struct skipping {
    journal *journal;
    int enough; /* thoroughness */
} skipping;

/* A budget is best spent on what has no finished search. */
static skipping skipping_for(journal *j, const options *o)
{
    return (skipping){j, efforts[isfinite(o->budget) ? SEARCH_QUICK : o->effort].thoroughness};
}

static gsum_status skip_if_tuned(const db_search *stored, void *context)
{
    const skipping *s = context;
    const db_run *run = &s->journal->run;
    const db_tuning *t = &stored->tuning;
    const char *winner = t->measurements[t->winner].config;
    if (!gpu_same_model(&stored->run.gpu, &run->gpu) ||
        !digest_is_current(stored->run.template_version, winner) ||
        thoroughness(stored->run.effort) < s->enough)
        return GSUM_OK;
    for (job *b = s->journal->jobs; b < s->journal->jobs + s->journal->count; b++) {
        if (b->state != JOB_WAITING || strcmp(b->class.text, t->class_name) != 0)
            continue;
        /* A winner need not suit every member of its class, so the one that was measured decides.
         */
        gsum_problem problem;
        form measured;
        if (gsum_problem_parse(&problem, t->problem) == GSUM_OK &&
            form_from_problem(&measured, &problem) == GSUM_OK &&
            generate_config(&measured, &run->gpu, winner, &(config){0}) == GSUM_OK)
            skip_class(s->journal, 0, t->class_name, "already tuned; --force tunes it again");
        break;
    }
    return GSUM_OK;
}

/* A partial problem shares its class with the plain one, whose results can be judged. So does one
 * that overlaps, which gains nothing between two ordinary kernels. */
static form tuned_as(const form *f)
{
    uint32_t dropped = GSUM_OVERLAP | (f->operation.exact ? 0 : GSUM_PARTIAL);
    form plain;
    gsum_problem problem = form_to_problem(f);
    if (!(problem.flags & dropped))
        return *f;
    problem.flags &= ~dropped;
    return form_from_problem(&plain, &problem) == GSUM_OK ? plain : *f;
}

job job_new(const form *asked, const options *o)
{
    job b = {.form = tuned_as(asked), .class = class_of(asked)};
    const form *f = &b.form;
    double bytes = f->type == GSUM_NO_INPUT
                       ? 0
                       : (double)f->operands[ROLE_X].length * catalog_type(f->type)->bytes;
    if (f->list)
        job_end(&b, JOB_SKIPPED, "a list has no sizes until it is called");
    else if (f->count == 0 || f->results == 0)
        job_end(&b, JOB_SKIPPED, "it is empty");
    else if (f->kind == KIND_RUNS && f->segments.count == 0)
        job_end(&b, JOB_SKIPPED, "it only counts runs");
    else if (f->kind == KIND_GROUPING)
        job_end(&b, JOB_SKIPPED, "a grouping has nothing to tune");
    else if (f->operation.merges)
        job_end(&b, JOB_SKIPPED, "a merge needs no tuning");
    else if (f->operation.partial)
        job_end(&b, JOB_SKIPPED, "an exact partial state needs no tuning");
    else if (o->max_memory > 0 && bytes > o->max_memory)
        job_end(&b, JOB_FAILED, "its input is larger than --max-memory");
    return b;
}

static gsum_status list_workload(journal *j, const options *o, const workload *w)
{
    j->count = w->count;
    for (size_t i = 0; i < w->count; i++)
        j->jobs[i] = job_new(&w->forms[i], o);
    skipping s = skipping_for(j, o);
    if (!o->force)
        TRY(db_visit_searches(o->db.text, DB_WINNERS, skip_if_tuned, &s));
    for (size_t i = 0; i < w->count; i++)
        if (j->jobs[i].state == JOB_WAITING)
            skip_class(j, i + 1, j->jobs[i].class.text, "it shares an earlier problem's tuning");
    return GSUM_OK;
}

static gsum_status skip_if_surveyed(const db_survey *stored, void *context)
{
    const skipping *s = context;
    if (!gpu_same_model(&stored->run.gpu, &s->journal->run.gpu) ||
        !digest_is_current_for_all(stored->run.template_version, stored->pool) ||
        thoroughness(stored->run.effort) < s->enough)
        return GSUM_OK;
    for (job *b = s->journal->jobs; b < s->journal->jobs + s->journal->count; b++)
        if (strcmp(region_names[b->region], stored->region) == 0)
            job_end(b, JOB_SKIPPED, "already tuned; --force tunes it again");
    return GSUM_OK;
}

gsum_status jobs_list(journal *j, const options *o)
{
    if (o->problems.count > 0)
        return list_workload(j, o, &o->problems);
    /* Segments and keys may overrun their time. They go first, for the others to make that up, or
     * last, to be what a budget drops. */
    for (int i = 0; i < REGIONS; i++) {
        int region = isfinite(o->budget) ? i : REGIONS - 1 - i;
        if (strcasestr(region_names[region], o->region))
            j->jobs[j->count++] = (job){.surveys = true, .region = region};
    }
    for (job *b = j->jobs; b < j->jobs + j->count; b++)
        if (o->effort == SEARCH_QUICK && !o->force && !*o->region && draw_is_costly(b->region))
            job_end(b, JOB_SKIPPED, "too slow for --quick; --region or --force includes it");
    skipping s = skipping_for(j, o);
    return o->force ? GSUM_OK : db_visit_surveys(o->db.text, skip_if_surveyed, &s);
}
