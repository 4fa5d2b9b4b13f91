#include "tuner/search/race.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/hash.h"
#include "runtime/problem/catalog.h"
#include "tools/cli/cli.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

enum { MAX_CONTENDERS = 5, BATCH = 64 };

static int compare_configs(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    return strcmp(a->config.text, b->config.text);
}

static int compare_fingerprints(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    return (plan_fingerprint(a->plan) > plan_fingerprint(b->plan)) -
           (plan_fingerprint(a->plan) < plan_fingerprint(b->plan));
}

static int compare_kernels(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    uintptr_t first = (uintptr_t)a->plan->kernels[0], second = (uintptr_t)b->plan->kernels[0];
    return (first > second) - (first < second);
}

static double score_of(const candidate *c)
{
    return c->outcome == DB_RIGHT ? c->timing.between_us : INFINITY;
}

static int compare_scores(const void *left, const void *right)
{
    const candidate *a = *(candidate *const *)left, *b = *(candidate *const *)right;
    int order = (score_of(a) > score_of(b)) - (score_of(a) < score_of(b));
    return order ? order : compare_configs(a, b);
}

static void rank(candidate **candidates, size_t count)
{
    if (count > 1)
        qsort((void *)candidates, count, sizeof(candidate *), compare_scores);
}

candidate *race_fastest(const race *r, const candidate *except)
{
    candidate *best = NULL;
    for (size_t i = 0; i < r->count; i++) {
        candidate *c = r->field[i];
        if (c->outcome == DB_RIGHT && (!except || compare_kernels(c, except) != 0) &&
            (!best || c->timing.between_us < best->timing.between_us))
            best = c;
    }
    return best;
}

const candidate *race_find(const race *r, const config *c)
{
    candidate **found =
        (candidate **)tfind(&(candidate){.config = *c}, &r->by_config, compare_configs);
    return found ? *found : NULL;
}

/* A few configs get one each, though a crash starts the race again. */
static bool claim_warning(watch *w, const config *c)
{
    uint64_t hash = hash_bytes(0, c->text, strlen(c->text));
    for (int i = 0; i < w->nwarned; i++)
        if (w->warned[i] == hash)
            return false;
    if (w->nwarned == WATCH_MAX_WARNINGS)
        return false;
    w->warned[w->nwarned++] = hash;
    return true;
}

/* Any outcome but DB_RIGHT takes the candidate out, for the reason in gsum_last_error. */
static void set_outcome(race *r, candidate *c, db_outcome outcome)
{
    static const char *const verdicts[] = {
        [DB_WRONG] = "is wrong", [DB_FAILED] = "failed", [DB_CRASHED] = "crashed"};
    c->outcome = outcome;
    r->rejected += outcome != DB_RIGHT;
    if (outcome != DB_RIGHT && claim_warning(r->rig->watch, &c->config))
        cli_warn("%s %s: %s", c->config.text, verdicts[outcome], gsum_last_error());
}

/* The least time in which the input can come from memory. Results may stay in L2, and a map
 * need not read all that it is given. */
static double least_microseconds(const race *r)
{
    const double clock_tolerance = 1.02;
    const form *f = &r->rig->form;
    double elements = 1;
    for (int i = 0; i < f->nkept + f->nreduced; i++) {
        form_axis axis = *form_axis_at(f, i);
        elements *= axis.strides[ROLE_X] ? (double)axis.extent : 1;
    }
    double bytes =
        fmin(elements, (double)f->operands[ROLE_X].length) * catalog_type(f->type)->bytes;
    return r->bandwidth > 0 && !f->operation.map ? 1e6 * bytes / (clock_tolerance * r->bandwidth)
                                                 : 0;
}

static db_outcome judge_timing(const race *r, const timing *t)
{
    if (!t->samples)
        return DB_FAILED;
    double microseconds = t->between_us;
    if (microseconds > least_microseconds(r))
        return DB_RIGHT;
    return FAIL(DB_FAILED, "its time of %.3g µs is impossible at %.0f GB/s (see --bandwidth)",
                microseconds, r->bandwidth / 1e9);
}

/* Times the candidates, and ranks them. */
static gsum_status time_candidates(race *r, measure_stage stage, candidate **candidates,
                                   size_t count)
{
    double start = clock_seconds();
    const candidate *leader = stage == MEASURE_SCREEN ? r->leader : NULL;
    measure_round round = {stage, r->brief, r->strict, leader ? leader->timing.first_us : INFINITY};
    for (size_t first = 0; first < count; first += MEASURE_MAX_PLANS) {
        const gsum_plan *plans[MEASURE_MAX_PLANS];
        timing timings[MEASURE_MAX_PLANS];
        candidate **group = &candidates[first];
        int size = count - first < MEASURE_MAX_PLANS ? (int)(count - first) : MEASURE_MAX_PLANS;
        for (int i = 0; i < size; i++)
            plans[i] = group[i]->plan;
        compilers_attend();
        TRY(measure_plans(r->rig, round, plans, size, timings));
        for (int i = 0; i < size; i++) {
            group[i]->timing = timings[i];
            set_outcome(r, group[i], judge_timing(r, &timings[i]));
        }
    }
    rank(candidates, count);
    r->spent->measure += clock_seconds() - start;
    return GSUM_OK;
}

/* Screens the newcomers with few samples. Those that come close race the leader with more. */
static gsum_status time_newcomers(race *r, candidate **newcomers, size_t count)
{
    const double close = 1.08;
    candidate *contenders[MAX_CONTENDERS + 1], *leader = r->leader;
    size_t size = 0;
    if (count == 0)
        return GSUM_OK;
    TRY(time_candidates(r, MEASURE_SCREEN, newcomers, count));
    double limit = close * fmin(score_of(newcomers[0]), leader ? score_of(leader) : INFINITY);
    for (; size < count && size < MAX_CONTENDERS && score_of(newcomers[size]) < limit; size++)
        contenders[size] = newcomers[size];
    if (size > 0 && leader)
        contenders[size++] = leader;
    return time_candidates(r, MEASURE_REFINE, contenders, size);
}

/* Gives a config's candidate. If that is new, its kernels are ordered. */
static gsum_status admit(race *r, const form *f, const config *c, candidate **out)
{
    candidate *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return FAIL_NO_MEMORY();
    fresh->config = *c;
    candidate **found = (candidate **)tsearch(fresh, &r->by_config, compare_configs);
    *out = found ? *found : NULL;
    if (*out != fresh) {
        free(fresh);
        return found ? GSUM_OK : FAIL_NO_MEMORY();
    }
    double start = clock_seconds();
    if (generate_variant(f, &r->rig->device->model, c, &fresh->variant) == GSUM_OK)
        fresh->ticket = compilers_order_variant(r->rig->device, &fresh->variant);
    r->spent->compile += clock_seconds() - start;
    return GSUM_OK;
}

gsum_status race_order(race *r, const form *f, const config *configs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        TRY(admit(r, f, &configs[i], &(candidate *){NULL}));
    return GSUM_OK;
}

/* Makes the candidate's plan, unless it is a twin. */
static void load(race *r, candidate *c)
{
    compilers_wait(c->ticket);
    const rig *g = r->rig;
    gsum_status status =
        c->variant.source /* if not, this gives the reason again */
            ? plan_of_variant(&c->plan, &g->form, g->device, &c->config, &c->variant)
            : plan_create(&c->plan, &g->form, g->device, c->config.text);
    free(c->variant.source);
    c->variant.source = NULL;
    if (status != GSUM_OK) {
        set_outcome(r, c, DB_FAILED);
        return;
    }
    candidate **first = (candidate **)tsearch(c, &r->by_fingerprint, compare_fingerprints);
    c->twin = first && *first != c ? *first : NULL;
    if (c->twin) {
        gsum_plan_destroy(c->plan);
        c->plan = NULL;
        return;
    }
    first = (candidate **)tsearch(c, &r->by_kernel, compare_kernels);
    r->kernels += first && *first == c;
}

static db_outcome first_run(race *r, const gsum_plan *plan)
{
    const watch *w = r->rig->watch;
    for (int i = 0; i < w->ncrashed; i++)
        if (w->crashed[i] == plan_fingerprint(plan))
            return FAIL(DB_CRASHED, "it faulted or hung, and is left out");
    double start = clock_seconds();
    db_outcome outcome = verify_briefly(&r->verifier, plan);
    r->spent->verify += clock_seconds() - start;
    return outcome;
}

static bool has_time(const race *r, double deadline)
{
    return r->count == 0 || clock_seconds() < deadline;
}

/* Enters those that have this source, or all for NULL. */
static gsum_status enter_batch(race *r, const config *configs, size_t count,
                               const compile_ticket *source, double deadline)
{
    candidate *right[BATCH], *c = NULL;
    size_t nright = 0;
    candidate **field =
        (candidate **)reallocarray((void *)r->field, r->count + count, sizeof(candidate *));
    if (!field)
        return FAIL_NO_MEMORY();
    r->field = field;
    for (size_t i = 0; i < count && has_time(r, deadline); i++) {
        TRY(admit(r, &r->rig->form, &configs[i], &c));
        if (c->has_entered || (source && c->ticket != *source))
            continue;
        c->has_entered = true;
        double start = clock_seconds();
        load(r, c);
        r->spent->compile += clock_seconds() - start;
        if (c->twin)
            continue;
        if (r->count == 0)
            r->incumbent = c;
        r->field[r->count++] = c;
        if (c->plan)
            set_outcome(r, c, first_run(r, c->plan));
        if (c->outcome == DB_RIGHT)
            right[nright++] = c;
    }
    TRY(time_newcomers(r, right, nright));
    r->leader = race_fastest(r, NULL);
    return GSUM_OK;
}

gsum_status race_enter(race *r, const config *configs, size_t count, double deadline)
{
    for (size_t done = 0; done < count && has_time(r, deadline);) {
        size_t left = count - done, size = left < BATCH ? left : BATCH;
        /* The compilers work on the next batch while this one is timed, and on this one while the
         * leader's kernel is timed with other launches. */
        TRY(race_order(r, &r->rig->form, &configs[done],
                       left < size + BATCH ? left : size + BATCH));
        if (r->leader)
            TRY(enter_batch(r, &configs[done], size, &r->leader->ticket, deadline));
        TRY(enter_batch(r, &configs[done], size, NULL, deadline));
        done += size;
    }
    if (!has_time(r, deadline))
        compilers_withdraw();
    return GSUM_OK;
}

gsum_status race_rank(race *r, size_t few)
{
    size_t count = 0;
    rank(r->field, r->count);
    while (count < few && count < r->count && r->field[count]->outcome == DB_RIGHT)
        count++;
    TRY(time_candidates(r, MEASURE_REFINE, r->field, count));
    rank(r->field, r->count);
    r->leader = race_fastest(r, NULL);
    return GSUM_OK;
}

static bool passes_in_full(race *r, candidate *c)
{
    double start = clock_seconds();
    verify_order(&r->verifier, &c->config, true);
    double compiled = clock_seconds();
    set_outcome(r, c, verify_fully(&r->verifier, c->plan, &c->config));
    r->spent->compile += compiled - start;
    r->spent->verify += clock_seconds() - compiled;
    return c->outcome == DB_RIGHT;
}

/* A time wanders this much only if something else uses the GPU, or its clocks change. */
static bool looks_disturbed(const timing *t)
{
    const double most_spread = 0.05, least_us = 0.5;
    return t->spread > most_spread && t->spread * t->between_us > least_us;
}

/* The incumbent and the fastest others, of those still in the race. */
static size_t pick_finalists(race *r, int finalists, candidate **final)
{
    size_t count = 0;
    rank(r->field, r->count);
    for (size_t i = 0; i < r->count && count < (size_t)finalists; i++)
        if (r->field[i] != r->incumbent && r->field[i]->outcome == DB_RIGHT)
            final[count++] = r->field[i];
    if (r->incumbent->outcome == DB_RIGHT)
        final[count++] = r->incumbent;
    return count;
}

void race_prepare_final(race *r, int finalists)
{
    double start = clock_seconds();
    candidate *final[MEASURE_MAX_PLANS];
    size_t count = pick_finalists(r, finalists, final);
    for (size_t i = 0; i < count; i++)
        verify_order(&r->verifier, &final[i]->config, false);
    r->spent->compile += clock_seconds() - start;
}

/* A wrong leader's neighbours tend to be wrong too, and checking them costs less than a final. */
static void drop_wrong_leaders(race *r)
{
    rank(r->field, r->count);
    for (size_t i = 0; i < r->count && r->field[i]->outcome == DB_RIGHT; i++)
        if (passes_in_full(r, r->field[i]))
            return;
}

/* A winner serves its whole class. Along axes, one that barely beats the incumbent on this shape
 * may fit the next one badly. */
double race_least_gain(const race *r)
{
    return r->rig->form.layout == LAYOUT_WHOLE ? 0.001 : 0.005;
}

gsum_status race_finish(race *r, int finalists)
{
    candidate *final[MEASURE_MAX_PLANS], *usual = r->incumbent;
    for (size_t count = 0; (count = pick_finalists(r, finalists, final)) > 0;) {
        TRY(time_candidates(r, MEASURE_CONFIRM, final, count));
        if (final[0]->outcome != DB_RIGHT)
            continue;
        bool keep = usual->outcome == DB_RIGHT &&
                    !measure_beats(&final[0]->timing, &usual->timing, race_least_gain(r));
        candidate *best = keep ? usual : final[0];
        if (passes_in_full(r, best)) {
            r->winner = best;
            r->disturbed = looks_disturbed(&best->timing);
            return GSUM_OK;
        }
        drop_wrong_leaders(r);
    }
    return FAIL(GSUM_ERROR_UNSUPPORTED, "none of %zu configs gave right results in a credible time",
                r->count);
}

void race_check_all(race *r)
{
    for (size_t i = 0; i < r->count; i++)
        if (r->field[i]->outcome == DB_RIGHT)
            verify_order(&r->verifier, &r->field[i]->config, false);
    for (size_t i = 0; i < r->count; i++)
        if (r->field[i]->outcome == DB_RIGHT)
            passes_in_full(r, r->field[i]);
}

gsum_status race_begin(race *r, const form *f)
{
    double start = clock_seconds();
    TRY(rig_load(r->rig, f, measure_slices(r->rig, f)));
    TRY(verify_prepare(&r->verifier, r->rig));
    r->spent->verify += clock_seconds() - start;
    return GSUM_OK;
}

static void keep_candidate(void *c)
{
    (void)c;
}

static void free_candidate(void *c)
{
    gsum_plan_destroy(((candidate *)c)->plan);
    free(((candidate *)c)->variant.source);
    free(c);
}

void race_end(race *r)
{
    tdestroy(r->by_fingerprint, keep_candidate);
    tdestroy(r->by_kernel, keep_candidate);
    tdestroy(r->by_config, free_candidate);
    free((void *)r->field);
    verify_end(&r->verifier);
}
