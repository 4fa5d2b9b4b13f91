#include "tuner/survey/survey.h"

#include "base/clock.h"
#include "base/error.h"
#include "tuner/survey/draw.h"
#include "tuner/survey/predict.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_SAMPLES = 4000, MOST_PREDICTED = 6000, PREDICTED_FOR_EACH = 6 };

/* For small elements, which need more kinds of load, and for large. */
static const int pool_kernels[2] = {12, 10};

/* So many problems ahead, and so many of the next survey's, have their kernels ordered, to keep
 * every compiler busy. */
enum { AHEAD = 24, NEXT_PROBLEMS = 60 };

typedef struct stage {
    int operations, structures;
    size_t least, most;  /* samples */
    double share;        /* of the time that is left */
    int hold_out_one_in; /* or 0 */
} stage;

/* Every candidate is timed on a few kinds of problem, and then the pool on all kinds. The rest of
 * the time is for the fit. */
static const stage stages[][2] = {
    /* The usual, then the quick. */
    {{4, 3, 60, 1000, 0.4, 0}, {1, 2, 10, 200, 0.45, 0}},
    {{INT_MAX, INT_MAX, 60, MOST_SAMPLES - 1000, 0.63, 4}, {4, INT_MAX, 12, 400, 0.8, 2}},
};

/* A sample whose kernels are ordered. */
typedef struct pending {
    race race;
    config_list adapted; /* what each candidate becomes for it */
    config before;       /* what would have run, if it is held out */
} pending;

/* Orders the kernels of the candidates that are `wanted`, and that suit a problem. */
static gsum_status order(const survey *s, const form *f, const bool *wanted, pending *p)
{
    const config *candidates[FIT_MOST_CANDIDATES];
    const config_list *all = &s->data.candidates;
    for (size_t c = 0; c < all->count; c++)
        candidates[c] = wanted[c] ? &all->items[c] : NULL;
    *p = (pending){.race = s->blank};
    TRY(configs_adapted(f, &s->blank.rig->device->model, candidates, all->count, &p->adapted));
    for (size_t c = 0; c < all->count; c++)
        if (*p->adapted.items[c].text)
            TRY(race_order(&p->race, f, &p->adapted.items[c], 1));
    return GSUM_OK;
}

static void release(pending *p)
{
    race_end(&p->race);
    free(p->adapted.items);
    *p = (pending){0};
}

static gsum_status enter(const survey *s, const form *f, pending *p)
{
    config *configs = calloc(p->adapted.count + 1, sizeof *configs);
    size_t count = 0;
    for (size_t c = 0; configs && c < p->adapted.count; c++) {
        if (!s->data.usable[c]) /* it has failed since it was ordered */
            *p->adapted.items[c].text = '\0';
        if (*p->adapted.items[c].text)
            configs[count++] = p->adapted.items[c];
    }
    if (configs && *p->before.text)
        configs[count++] = p->before;
    gsum_status status = configs ? race_begin(&p->race, f) : FAIL_NO_MEMORY();
    if (status == GSUM_OK)
        status = race_enter(&p->race, configs, count, INFINITY);
    free(configs);
    return status;
}

/* NULL for a blank. */
static const candidate *entrant(const pending *p, const config *c)
{
    const candidate *found = *c->text ? race_find(&p->race, c) : NULL;
    return found && found->twin ? found->twin : found;
}

static void drop_kernel(fit_data *d, size_t member)
{
    size_t end = fit_end_of_kernel(&d->candidates, member);
    for (size_t c = 0; c < end; c++)
        d->usable[c] &= fit_end_of_kernel(&d->candidates, c) != end;
}

/* One failure on one problem takes a kernel out for good. */
static void note_failures(survey *s, const pending *p)
{
    for (size_t c = 0; c < p->adapted.count; c++) {
        const candidate *e = entrant(p, &p->adapted.items[c]);
        if (e && e->outcome != DB_RIGHT) {
            s->incumbent_failed |= s->in_use[c];
            s->outcomes[c] = e->outcome;
            drop_kernel(&s->data, c);
        }
    }
}

static gsum_status describe_kernel(const gsum_plan *plan, db_timing *out)
{
    CUfunction function = NULL;
    int pass = 0, blocks = 0;
    while (pass + 1 < plan->variant.npasses &&
           strcmp(plan->variant.passes[pass].kernel, "gsum_reduce") != 0)
        pass++;
    int threads = (int)plan->variant.passes[pass].threads;
    TRY(CU(KernelGetFunction, &function, plan->kernels[pass]));
    TRY(CU(FuncGetAttribute, &out->registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function));
    TRY(CU(OccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function, threads,
           plan->variant.passes[pass].shared_bytes));
    out->occupancy = blocks * threads;
    return GSUM_OK;
}

static gsum_status time_sample(survey *s, sample *out, pending *p)
{
    TRY(enter(s, &out->form, p));
    note_failures(s, p);
    const candidate *before = entrant(p, &p->before), *fastest = race_fastest(&p->race, NULL);
    s->incumbent_failed |= before && before->outcome != DB_RIGHT;
    out->features = features_of(&out->form, &s->blank.rig->device->model);
    out->fastest_us = fastest ? fastest->timing.between_us : 0;
    out->before_us = before && before->outcome == DB_RIGHT ? before->timing.between_us : 0;
    for (size_t c = 0; c < p->adapted.count; c++) {
        const candidate *e = entrant(p, &p->adapted.items[c]);
        if (e && e->outcome == DB_RIGHT) {
            out->timings[c] = (db_timing){.candidate = (int)c, .between_us = e->timing.between_us};
            TRY(describe_kernel(e->plan, &out->timings[c]));
        }
    }
    return GSUM_OK;
}

static gsum_status prepare_sample(survey *s, drawing *d, form *f, bool held_out, pending *p)
{
    selection today;
    TRY(draw_problem(d, f));
    verify_order_ahead(s->blank.rig->device, f);
    TRY(order(s, f, s->data.usable, p));
    if (!held_out)
        return GSUM_OK;
    TRY(select_config(f, &s->blank.rig->device->model, &today));
    p->before = today.config;
    return race_order(&p->race, f, &p->before, 1);
}

static drawing drawing_for(const survey *s, const stage *t, int region)
{
    return (drawing){region,
                     t->operations,
                     t->structures,
                     s->most_bytes,
                     {t->hold_out_one_in > 0, 1, (unsigned short)region}};
}

/* Gives idle compilers the kernels of one more of the next survey's first problems. */
static void order_next_region(const survey *s, drawing *d)
{
    const device *dev = s->blank.rig->device;
    const config *each[FIT_MOST_CANDIDATES];
    config_list all = {0}, adapted = {0};
    form f;
    if (draw_problem(d, &f) == GSUM_OK && configs_candidates(&f, &dev->model, &all) == GSUM_OK &&
        all.count <= FIT_MOST_CANDIDATES) {
        for (size_t c = 0; c < all.count; c++)
            each[c] = &all.items[c];
        configs_adapted(&f, &dev->model, each, all.count, &adapted);
        verify_order_ahead(dev, &f);
    }
    for (size_t c = 0; c < adapted.count; c++) {
        if (*adapted.items[c].text) {
            compilers_order(dev, &f, &adapted.items[c]);
            c = fit_end_of_kernel(&all, c) - 1;
        }
    }
    free(all.items);
    free(adapted.items);
}

static gsum_status take_samples(survey *s, const stage *t, pending *queue)
{
    double now = clock_seconds(), until = now + t->share * (s->deadline - now);
    drawing d = drawing_for(s, t, s->region),
            next = drawing_for(s, &stages[0][s->quick], s->next_region);
    int next_left = t->hold_out_one_in && s->next_region >= 0 ? NEXT_PROBLEMS : 0;
    sample *samples = &s->data.samples[s->data.count];
    bool is_costly = draw_is_costly(s->region) && !s->quick;
    size_t least = s->strict ? 1 : is_costly ? t->least / 2 : t->least;
    for (size_t done = 0, ordered = 0; done < t->most; done++, s->data.count++) {
        if (done >= least && clock_seconds() >= until)
            break;
        /* The queue grows by degrees, so that a short survey orders little in vain. */
        for (; ordered < t->most && ordered <= 4 * done + 3 && ordered < done + AHEAD; ordered++)
            TRY(prepare_sample(s, &d, &samples[ordered].form,
                               t->hold_out_one_in && ordered % (size_t)t->hold_out_one_in == 0,
                               &queue[ordered % AHEAD]));
        if (next_left > 0 && compilers_have_room()) {
            order_next_region(s, &next);
            next_left--;
        }
        TRY(time_sample(s, &samples[done], &queue[done % AHEAD]));
        release(&queue[done % AHEAD]);
    }
    return GSUM_OK;
}

static gsum_status run_stage(survey *s, const stage *t)
{
    pending *queue = calloc(AHEAD, sizeof *queue);
    gsum_status status = queue ? take_samples(s, t, queue) : FAIL_NO_MEMORY();
    compilers_withdraw();
    for (int i = 0; queue && i < AHEAD; i++)
        release(&queue[i]);
    free(queue);
    return status;
}

/* The sample on which most of some candidates can be checked. Many results are slow to compare. */
static const sample *best_to_check_on(const fit_data *d, const bool *unchecked)
{
    const sample *best = NULL;
    double most = 0;
    for (const sample *each = d->samples; each < d->samples + d->count; each++) {
        double count = 0;
        for (size_t c = 0; c < d->candidates.count; c++)
            count += unchecked[c] && each->timings[c].between_us > 0;
        count /= 1 + (double)verify_elements(&each->form) / 0x1p18;
        best = count > most ? each : best;
        most = fmax(most, count);
    }
    return best;
}

/* Checks each config of the pool as a winner is checked, on a problem that it suits. */
static gsum_status check_pool(survey *s)
{
    bool unchecked[FIT_MOST_CANDIDATES];
    memcpy(unchecked, s->data.usable, sizeof unchecked);
    gsum_status status = GSUM_OK;
    for (const sample *on; status == GSUM_OK && (on = best_to_check_on(&s->data, unchecked));) {
        pending p;
        status = order(s, &on->form, unchecked, &p);
        if (status == GSUM_OK)
            status = enter(s, &on->form, &p);
        if (status == GSUM_OK) {
            race_check_all(&p.race);
            note_failures(s, &p);
        }
        for (size_t c = 0; c < s->data.candidates.count; c++)
            unchecked[c] &= on->timings[c].between_us == 0;
        release(&p);
    }
    for (size_t c = 0; c < s->data.candidates.count; c++)
        s->data.usable[c] &= !unchecked[c]; /* it suited no sample */
    return status;
}

static gsum_status fit_with(survey *s, const predictor *p, bool with_held_out)
{
    s->selector.count = 0;
    TRY(predict_times(p, &s->data, with_held_out));
    return fit_selector(&s->data, with_held_out, &s->selector);
}

/* A trial fit says how good the fit to all the samples will be, at the least. */
static gsum_status fit_twice(survey *s, const predictor *p)
{
    s->figures = (db_survey){.region = region_names[s->region], .problems = (int)s->data.count};
    s->kernels = fit_count_kernels(&s->data);
    TRY(fit_with(s, p, false));
    double likely_gain = fit_judge(&s->data, &s->selector, &s->figures);
    s->selector.count = 0;
    bool is_good = fit_is_worth_using(&s->figures, likely_gain, s->has_own);
    return is_good || s->incumbent_failed ? fit_with(s, p, true) : GSUM_OK;
}

static gsum_status fit(survey *s)
{
    predictor p;
    drawing d = {s->region, INT_MAX, INT_MAX, s->most_bytes, {2, 1, (unsigned short)s->region}};
    size_t count = PREDICTED_FOR_EACH * s->data.count;
    gsum_status status = predict_prepare(&p, &s->data, &s->blank.rig->device->model, &d,
                                         count < MOST_PREDICTED ? count : MOST_PREDICTED);
    if (status == GSUM_OK)
        status = fit_twice(s, &p);
    free(p.launches);
    return status;
}

/* Marks the candidates that the selector in use has. */
static gsum_status find_pool_in_use(survey *s, const form *any)
{
    const tunings *t = NULL;
    offer o;
    TRY(tunings_get(s->blank.rig->device->model.sm, &t));
    select_offer(t, any, &s->blank.rig->device->model, &o);
    for (size_t c = 0; c < s->data.candidates.count; c++)
        for (size_t i = 0; i < o.nchoices; i++)
            s->in_use[c] |=
                strcmp(o.choices[i]->config.text, s->data.candidates.items[c].text) == 0;
    s->has_own = o.selector && gpu_same_model(&o.selector->gpu, &s->blank.rig->device->model);
    tunings_release(t);
    return GSUM_OK;
}

/* Starts afresh from the usable candidates, and leaves usable those of the checked pool. */
static gsum_status find_pool(survey *s, bool takes_all)
{
    memset(s->data.samples, 0, s->data.count * sizeof *s->data.samples);
    s->data.count = 0;
    if (!takes_all) {
        TRY(run_stage(s, &stages[0][s->quick]));
        fit_pool(&s->data, pool_kernels[s->region % 2]);
    }
    TRY(run_stage(s, &stages[1][s->quick]));
    return check_pool(s);
}

/* Makes usable every kernel that has not failed, and counts them. */
static int use_sound_kernels(survey *s)
{
    memset(s->data.usable, true, s->data.candidates.count);
    for (size_t c = 0; c < s->data.candidates.count; c++)
        if (s->outcomes[c] != DB_RIGHT)
            drop_kernel(&s->data, c);
    return fit_count_kernels(&s->data);
}

/* With no pool there is no selector, and a faulty kernel would stay in use. */
static gsum_status replace_faulty_pool(survey *s)
{
    for (int before = INT_MAX; s->incumbent_failed && fit_count_kernels(&s->data) == 0;) {
        int sound = use_sound_kernels(s);
        if (sound == 0 || sound == before)
            return FAIL(GSUM_ERROR_UNSUPPORTED,
                        "a kernel in use is faulty, and no other passed its checks");
        before = sound;
        TRY(find_pool(s, false));
    }
    return GSUM_OK;
}

gsum_status survey_run(survey *s)
{
    form any;
    s->blank.brief = true;
    drawing d = drawing_for(s, &stages[0][0], s->region);
    TRY(draw_problem(&d, &any));
    TRY(configs_candidates(&any, &s->blank.rig->device->model, &s->data.candidates));
    if (s->data.candidates.count > FIT_MOST_CANDIDATES)
        return FAIL(GSUM_ERROR_UNSUPPORTED, "a survey has too many candidates");
    use_sound_kernels(s);
    s->data.samples = calloc(MOST_SAMPLES + MOST_PREDICTED, sizeof *s->data.samples);
    if (!s->data.samples)
        return FAIL_NO_MEMORY();
    TRY(find_pool_in_use(s, &any));
    bool keeps_pool = s->quick && memchr(s->in_use, true, sizeof s->in_use);
    if (keeps_pool) /* there is no time to find a better */
        memcpy(s->data.usable, s->in_use, sizeof s->in_use);
    TRY(find_pool(s, keeps_pool));
    TRY(replace_faulty_pool(s));
    return fit(s);
}

void survey_end(survey *s)
{
    free(s->data.candidates.items);
    free(s->data.samples);
    free(s->selector.nodes);
}
