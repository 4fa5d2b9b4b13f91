/* gsum-db prune: removes searches and surveys from the user's database. */
#include "base/error.h"
#include "tools/gsum-db/advise.h"
#include "tools/gsum-db/stale.h"
#include "tuner/search/digest.h"

typedef struct pruning {
    const request *request;
    entries winners;
    gpu_model gpu; /* that `in_use` is for */
    versions in_use;
    size_t searches, lost_winners, measurements, surveys;
} pruning;

static bool is_stale(pruning *p, const db_search *search)
{
    const db_run *run = &search->run;
    if (!gpu_same_model(&p->gpu, &run->gpu)) {
        p->gpu = run->gpu;
        p->in_use = stale_versions_in_use(p->request, &p->winners, &run->gpu);
    }
    bool same_templates = false;
    const db_tuning *t = &search->tuning;
    for (size_t i = 0; i < t->count; i++) /* its winner counts or, without one, what crashed */
        if (search->finished ? i == t->winner : t->measurements[i].outcome == DB_CRASHED)
            same_templates |= digest_is_current(run->template_version, t->measurements[i].config);
    return stale_since(same_templates, (versions){run->driver_version, run->nvrtc_version},
                       p->in_use) != NULL;
}

static bool has_invalid_winner(const db_search *search)
{
    const db_tuning *t = &search->tuning;
    entry e = {.gpu = search->run.gpu, .config = (char *)t->measurements[t->winner].config};
    e.understood = form_from_stored(&e.form, t->problem) == GSUM_OK;
    return !stale_still_valid(&e);
}

/* A record of a crash is kept while it is fresh, since it warns the tuner off that config. */
static bool is_unwanted(pruning *p, const db_search *search)
{
    const request *r = p->request;
    if (r->all || (search->finished && !search->current))
        return true;
    if (!search->finished)
        return is_stale(p, search);
    return r->stale && (is_stale(p, search) || has_invalid_winner(search));
}

static bool is_doomed(const db_search *search, void *context)
{
    pruning *p = context;
    const filter *f = &p->request->filter;
    const db_tuning *t = &search->tuning;
    if (!filter_takes_gpu(f, &search->run.gpu) ||
        !filter_takes_problem(f, class_today(t->class_name, t->problem).text, t->problem) ||
        !is_unwanted(p, search))
        return false;
    p->searches++;
    p->lost_winners += search->current;
    p->measurements += t->count;
    return true;
}

static gsum_status only_count(const db_search *search, void *context)
{
    is_doomed(search, context);
    return GSUM_OK;
}

/* A survey that gave no selector is kept while it is fresh, so that the tuner does not repeat it.
 */
static bool is_doomed_survey(const db_survey *survey, void *context)
{
    pruning *p = context;
    const request *r = p->request;
    const db_run *run = &survey->run;
    if (!filter_takes_gpu(&r->filter, &run->gpu) || filter_names_problems(&r->filter))
        return false;
    bool stale = stale_since(digest_is_current_for_all(run->template_version, survey->pool),
                             (versions){run->driver_version, run->nvrtc_version},
                             stale_versions_in_use(r, &p->winners, &run->gpu));
    bool doomed = r->all || (survey->current ? r->stale && stale : *survey->pool || stale);
    p->surveys += doomed;
    return doomed;
}

static gsum_status only_count_survey(const db_survey *survey, void *context)
{
    is_doomed_survey(survey, context);
    return GSUM_OK;
}

static gsum_status prune(pruning *p, const char *file)
{
    const request *r = p->request;
    TRY(entries_add(&p->winners, file, DB_USER, &r->filter));
    TRY(r->dry_run ? db_visit_searches(file, DB_EVERYTHING, only_count, p)
                   : db_prune(file, is_doomed, is_doomed_survey, p));
    TRY(r->dry_run ? db_visit_surveys(file, only_count_survey, p) : GSUM_OK);
    if (!p->searches)
        advise_on_filter(&r->filter, &p->winners);
    if (r->format == TABLE_JSON)
        printf("{\"dry_run\": %s, \"searches\": %zu, \"winners\": %zu, \"measurements\": %zu, "
               "\"surveys\": %zu}\n",
               r->dry_run ? "true" : "false", p->searches, p->lost_winners, p->measurements,
               p->surveys);
    else
        printf("Searches %s: %zu (winners among them: %zu; measurements: %zu). Surveys: %zu.\n",
               r->dry_run ? "that would be removed" : "removed", p->searches, p->lost_winners,
               p->measurements, p->surveys);
    return GSUM_OK;
}

gsum_status command_prune(const request *r)
{
    path buffer;
    const char *file = NULL;
    TRY(db_source_file(DB_USER, r->db, &buffer, &file));
    pruning p = {.request = r};
    gsum_status status = prune(&p, file);
    return entries_finish(&p.winners, status);
}
