#include "tuner/run/region.h"

#include "base/clock.h"
#include "tuner/run/jobs.h"
#include "tuner/run/store.h"
#include "tuner/survey/draw.h"

#include <math.h>

/* For all the regions together, including those that are skipped. */
static const double usual_seconds[] = {
    [SEARCH_QUICK] = 90, [SEARCH_NORMAL] = 280, [SEARCH_EXHAUSTIVE] = 1200};

enum { L2_MULTIPLE = 10 }; /* past this, size no longer changes what wins */

/* The shares of the jobs from `first` on that are to be done, or were. */
static double shares_from(const journal *j, size_t first)
{
    double total = 0;
    for (size_t i = first; i < j->count; i++)
        total += j->jobs[i].state == JOB_SKIPPED ? 0 : draw_share(j->jobs[i].region);
    return total;
}

static int following_region(const journal *j)
{
    for (size_t i = j->next + 1; i < j->count; i++)
        if (j->jobs[i].state == JOB_WAITING)
            return j->jobs[i].region;
    return -1;
}

static void end_tuned(job *b, const options *o, double usual_seconds_of_run)
{
    char note[256];
    snprintf(note, sizeof note, "%s%s%s",
             !b->cut_short ? ""
             : o->budget < usual_seconds_of_run
                 ? JOB_CUT_SHORT_NOTE
                 : "it had too little memory, so the next run tries again",
             b->cut_short && b->is_unused ? "; " : "",
             !b->is_unused     ? ""
             : b->kernels == 0 ? "no kernel of its pool passed the checks, so it is not used"
                               : "its selector was not shown to be better, so it is not used");
    job_end(b, JOB_TUNED, note);
}

gsum_status region_tune(journal *j, const options *o, job *b, const race *blank)
{
    const double kept_back = 0.04; /* for the last job's checks and its fit */
    double all = shares_from(j, 0), usual = usual_seconds[o->effort] * all;
    double now = clock_seconds(), left = j->start + (isfinite(o->budget) ? o->budget : usual) - now;
    double most_bytes =
        fmin((double)blank->rig->memory_limit, L2_MULTIPLE * (double)blank->rig->l2_bytes);
    survey s = {.blank = *blank,
                .region = b->region,
                .next_region = following_region(j),
                .quick = o->effort == SEARCH_QUICK,
                .most_bytes = o->max_memory > 0 ? o->max_memory : most_bytes,
                .deadline = now + left * draw_share(b->region) /
                                      (shares_from(j, j->next) + kept_back * all),
                .strict = isfinite(o->budget)};
    gsum_status status = GSUM_OK;
    if (survey_run(&s) == GSUM_OK) {
        b->cut_short = o->budget < usual || s.most_bytes < (double)blank->rig->l2_bytes;
        b->is_unused = s.selector.count == 0;
        b->survey = s.figures;
        b->kernels = (size_t)s.kernels;
        status = store_survey(j, o, &s, b->cut_short);
        end_tuned(b, o, usual);
    } else {
        job_end(b, JOB_FAILED, gsum_last_error());
    }
    survey_end(&s);
    return status;
}
