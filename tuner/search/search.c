#include "tuner/search/search.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/hash.h"
#include "tuner/search/sweep.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_BLUNDERS = 128 };

static const struct effort {
    int climbs;       /* how many times the search may move */
    bool from_second; /* the first climb also tries the runner-up's neighbours */
    int finalists;    /* beside the default; a search that may widen has as many as fit */
} efforts[] = {
    [SEARCH_QUICK] = {1, false, 2},
    [SEARCH_NORMAL] = {12, true, 4},
    [SEARCH_EXHAUSTIVE] = {12, true, MEASURE_MAX_PLANS - 1},
};

static bool has_time(const search *s)
{
    return clock_seconds() < s->deadline;
}

/* Appends the neighbours of a config or, for NULL, the starts. */
static gsum_status append(const race *r, const config *centre, config_list *list)
{
    config_list more = {0};
    const gpu_model *gpu = &r->rig->device->model;
    TRY(centre ? configs_nearby(&r->rig->form, gpu, centre, &more)
               : configs_starts(&r->rig->form, gpu, &more));
    config *items = reallocarray(list->items, list->count + more.count + 1, sizeof *items);
    if (items) {
        list->items = items;
        for (size_t i = 0; i < more.count; i++)
            items[list->count++] = more.items[i];
    }
    free(more.items);
    return items ? GSUM_OK : FAIL_NO_MEMORY();
}

static gsum_status start(const search *s, race *r, config_list *list)
{
    selection today;
    TRY(select_config(&r->rig->form, &r->rig->device->model, &today));
    TRY(append(r, NULL, list));
    TRY(race_order(r, &r->rig->form, &today.config, 1));
    TRY(race_order(r, &r->rig->form, list->items, list->count));
    TRY(race_enter(r, &today.config, 1, INFINITY));
    return race_enter(r, list->items, list->count, s->deadline);
}

/* Names the step from a config to its neighbour: a hash of the settings that it changes to. */
static uint64_t move_between(const config *from, const config *to)
{
    uint64_t hash = 0;
    for (const char *old = from->text, *next = to->text; *next;) {
        size_t old_length = strcspn(old, ","), next_length = strcspn(next, ",");
        if (old_length != next_length || memcmp(old, next, next_length) != 0)
            hash = hash_bytes(hash, next, next_length);
        old += old_length + (old[old_length] == ',');
        next += next_length + (next[next_length] == ',');
    }
    return hash;
}

/* Moves that made a leader much slower. They take the longest to time, so they are not repeated. */
typedef struct blunders {
    uint64_t moves[MAX_BLUNDERS];
    size_t count;
} blunders;

static bool is_blunder(const blunders *known, uint64_t move)
{
    for (size_t i = 0; i < known->count; i++)
        if (known->moves[i] == move)
            return true;
    return false;
}

static gsum_status append_neighbours(const race *r, const candidate *centre, const blunders *known,
                                     config_list *list)
{
    size_t kept = list->count;
    TRY(append(r, &centre->config, list));
    for (size_t i = kept; i < list->count; i++)
        if (!is_blunder(known, move_between(&centre->config, &list->items[i])))
            list->items[kept++] = list->items[i];
    list->count = kept;
    return GSUM_OK;
}

static void note_blunders(const race *r, const candidate *centre, const config *neighbours,
                          size_t count, blunders *known)
{
    const double much_slower = 1.5;
    for (size_t i = 0; i < count && known->count < MAX_BLUNDERS; i++) {
        const candidate *tried = race_find(r, &neighbours[i]);
        if (tried && tried->timing.between_us > much_slower * centre->timing.between_us)
            known->moves[known->count++] = move_between(&centre->config, &neighbours[i]);
    }
}

/* Tries the leaders' neighbours, for as long as that finds a better leader. */
static gsum_status climb(const search *s, race *r, config_list *list)
{
    /* Small gains may add up, but only a search with time to spare follows them. */
    const double least_gain = s->widen_until > 0 ? 0.001 : race_least_gain(r), least_gain_us = 0.03;
    const struct effort *e = &efforts[s->effort];
    blunders known = {0};
    for (int step = 0; step < e->climbs && has_time(s) && r->leader; step++) {
        const candidate *centre = r->leader, *second = race_fastest(r, centre);
        list->count = 0;
        TRY(append_neighbours(r, centre, &known, list));
        size_t count = list->count;
        if (step == 0 && e->from_second && second)
            TRY(append_neighbours(r, second, &known, list));
        TRY(race_enter(r, list->items, list->count, s->deadline));
        if (centre->outcome != DB_RIGHT || !r->leader)
            continue;
        note_blunders(r, centre, list->items, count, &known);
        double gain_us = centre->timing.between_us - r->leader->timing.between_us;
        if (gain_us < fmax(least_gain_us, least_gain * centre->timing.between_us))
            break;
    }
    return GSUM_OK;
}

/* A climb stops where only two changes at once would help. Launches need no compiling, so they are
 * tried first. */
static gsum_status widen(const search *s, race *r, config_list *list)
{
    static const sweep_layer layers[] = {
        {"launches", 1, 1},
        {"near_shapes", 3, 1.05},
        {"near_launches", 5, 1.05},
    };
    search patient = *s;
    patient.deadline = s->widen_until;
    for (size_t i = 0; i < sizeof layers / sizeof *layers; i++)
        TRY(sweep_one(r, layers[i], patient.deadline));
    return climb(&patient, r, list);
}

static gsum_status explore(const search *s, race *r, config_list *list)
{
    TRY(start(s, r, list));
    /* A start may only seem slow, for want of a launch that suits it. */
    TRY(sweep_one(r, (sweep_layer){"near_launches", 5, 1.15}, s->widen_until));
    TRY(climb(s, r, list));
    TRY(widen(s, r, list));
    if (s->effort != SEARCH_EXHAUSTIVE || !has_time(s) || !r->leader)
        return GSUM_OK;
    TRY(sweep_all(r, s->deadline));
    return climb(s, r, list);
}

/* Gives the compilers work for the time that the final takes. */
static void order_starts(const race *r, const form *next)
{
    double start = clock_seconds();
    const device *dev = r->rig->device;
    config_list list = {0};
    if (configs_starts(next, &dev->model, &list) == GSUM_OK)
        for (size_t i = 0; i < list.count; i++)
            compilers_order(dev, next, &list.items[i]);
    free(list.items);
    r->spent->compile += clock_seconds() - start;
}

gsum_status search_run(const search *s, race *r)
{
    config_list list = {0};
    r->brief = s->effort == SEARCH_QUICK;
    gsum_status status = explore(s, r, &list);
    free(list.items);
    TRY(status);
    r->cut_short = !has_time(s);
    int finalists = s->widen_until > 0 ? MEASURE_MAX_PLANS - 1 : efforts[s->effort].finalists;
    race_prepare_final(r, finalists);
    if (s->next)
        order_starts(r, s->next);
    return race_finish(r, finalists);
}
