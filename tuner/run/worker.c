#include "tuner/run/worker.h"

#include "base/clock.h"
#include "base/error.h"
#include "runtime/compile/compile.h"
#include "runtime/select/class.h"
#include "runtime/select/tunings.h"
#include "tools/cli/cli.h"
#include "tuner/measure/ceiling.h"
#include "tuner/run/check.h"
#include "tuner/run/jobs.h"
#include "tuner/run/region.h"
#include "tuner/run/report.h"
#include "tuner/run/store.h"
#include "tuner/search/compilers.h"
#include "tuner/search/digest.h"

#include <math.h>
#include <stdlib.h>

/* Every timing needs this kernel, so it runs once alone, where a fault can only be its own. */
static gsum_status try_flush(journal *j, rig *r)
{
    journal_name_read(j, "empties L2", r->flush);
    rig_watch(r, NULL);
    return rig_wait(r, rig_flush(r));
}

static gsum_status begin_run(journal *j, const options *o, const device *dev)
{
    j->bandwidth = o->bandwidth > 0 ? 1e9 * o->bandwidth : gpu_bandwidth(&dev->model);
    j->run.gpu = dev->model;
    j->run.driver_version = driver_version();
    j->run.effort = jobs_effort_name(o->effort, false);
    TRY(compile_version((compile_target){dev->model.sm, driver_version(), false},
                        &j->run.nvrtc_version));
    return o->check ? GSUM_OK : db_begin_run(o->db.text, &j->run);
}

static size_t jobs_left(const journal *j)
{
    size_t left = 0;
    for (size_t i = j->next; i < j->count; i++)
        left += j->jobs[i].state == JOB_WAITING;
    return left;
}

static const form *following_problem(const journal *j)
{
    for (size_t i = j->next + 1; i < j->count; i++)
        if (j->jobs[i].state == JOB_WAITING)
            return &j->jobs[i].form;
    return NULL;
}

static const char *caveat(const race *r)
{
    selection today;
    if (r->cut_short)
        return JOB_CUT_SHORT_NOTE;
    bool pinned = select_config(&r->rig->form, &r->rig->device->model, &today) == GSUM_OK &&
                  today.rung == GSUM_RUNG_PINNED;
    return pinned ? "a pin overrides this winner; see 'gsum-db unpin'" : "";
}

static void note_winner(job *b, const race *r)
{
    b->winner = r->winner->config;
    b->timing = r->winner->timing;
    if (r->incumbent->outcome == DB_RIGHT)
        b->incumbent_timing = r->incumbent->timing;
    b->cut_short = r->cut_short;
    b->configs = r->count;
    b->kernels = r->kernels;
    b->space = r->space;
    b->rejected = r->rejected;
    b->disturbed = r->disturbed;
    job_end(b, JOB_TUNED, caveat(r));
}

/* Leaves the job waiting if it is to be tried again without the user's families. A config that does
 * not compile only leaves the race, so a search that fails that way met an error in Lua. */
static gsum_status run_search(journal *j, const options *o, job *b, const search *s, race *r)
{
    gsum_status status = race_begin(r, &b->form);
    if (status == GSUM_OK) {
        status = search_run(s, r);
        if (status == GSUM_ERROR_COMPILE && path_setting("GSUM_TEMPLATES")) {
            cli_warn("%s\ntuning this problem with only the built-in families", gsum_last_error());
            j->built_in_only = true;
            return GSUM_OK;
        }
    }
    if (status != GSUM_OK) {
        job_end(b, JOB_FAILED, gsum_last_error());
        return store_crashes(j, o, &b->form, r);
    }
    TRY(store_race(j, o, &b->form, r));
    note_winner(b, r);
    return GSUM_OK;
}

static double time_to_widen(const options *o, double now, double deadline)
{
    const double without_a_budget = 2.5;
    if (o->effort == SEARCH_QUICK)
        return 0;
    if (isfinite(deadline))
        return now + (deadline - now) / 2;
    return now + without_a_budget;
}

/* Only a database that cannot be written is a failure of the whole run. */
static gsum_status tune(journal *j, const options *o, rig *g, job *b)
{
    double now = clock_seconds(), time_left = j->start + o->budget - now;
    if (time_left <= 0) {
        job_end(b, JOB_SKIPPED, "the budget ran out");
        return GSUM_OK;
    }
    race r = {.rig = g, .spent = &j->spent, .bandwidth = j->bandwidth};
    if (b->surveys)
        return region_tune(j, o, b, &r);
    /* A share is kept back, since a search overruns by its final. */
    search s = {.effort = o->effort, .deadline = now + time_left / ((double)jobs_left(j) + 0.25)};
    s.widen_until = time_to_widen(o, now, s.deadline);
    s.next = following_problem(j);
    gsum_status status = GSUM_OK;
    if (o->check)
        check_job(b, &r);
    else
        status = run_search(j, o, b, &s, &r);
    race_end(&r);
    return status;
}

static gsum_status has_earlier_twin(const device *dev, bool *found)
{
    for (int ordinal = 0; ordinal < dev->ordinal && !*found; ordinal++) {
        const device *earlier = NULL;
        TRY(device_get(ordinal, &earlier));
        *found = gpu_same_model(&earlier->model, &dev->model);
    }
    return GSUM_OK;
}

static gsum_status prepare(journal *j, const options *o, const device *dev, rig *g)
{
    j->run.template_version = digest_of_families();
    if (!j->begun)
        TRY(begin_run(j, o, dev));
    /* Selection reads the database once. */
    TRY(tunings_use_database(o->db.text));
    TRY(rig_open(g, dev, (int64_t)o->max_memory, &j->watch));
    if (j->begun)
        return GSUM_OK;
    TRY(o->check ? check_list(j, o) : jobs_list(j, o));
    if (jobs_left(j) > 0)
        TRY(try_flush(j, g));
    j->begun = true;
    report_start(j, jobs_left(j));
    if (jobs_left(j) > 0 && ceiling_measure(j, g) != GSUM_OK)
        cli_warn("going on without a read ceiling: %s", gsum_last_error());
    *j->errand = '\0';
    return GSUM_OK;
}

gsum_status worker_run(journal *j, const options *o)
{
    static rig g;
    const device *dev = NULL;
    /* A process reads the families once, so it takes a new worker to drop them or get them back. */
    const bool built_in_only = j->built_in_only;
    if (built_in_only)
        unsetenv("GSUM_TEMPLATES");
    compilers_start();
    TRY(device_count(&j->devices));
    TRY(device_get(j->ordinal, &dev));
    if (o->device == ALL_DEVICES)
        TRY(has_earlier_twin(dev, &j->duplicate));
    if (j->duplicate)
        return GSUM_OK;
    TRY(prepare(j, o, dev, &g));
    for (; j->next < j->count && j->built_in_only == built_in_only; j->next++) {
        double start = clock_seconds();
        if (j->jobs[j->next].state == JOB_WAITING)
            TRY(tune(j, o, &g, &j->jobs[j->next]));
        if (j->jobs[j->next].state == JOB_WAITING)
            break;
        report_progress(j, clock_seconds() - start);
        j->built_in_only = j->watch.careful = false;
        j->watch.ncrashed = j->watch.nwarned = 0;
    }
    return GSUM_OK;
}
