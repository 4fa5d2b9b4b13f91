#include "tools/gsum-db/decision.h"

#include "base/error.h"
#include "db/write/surveys.h"
#include "runtime/select/select.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_TIMINGS = 6 };

static const table_column path_columns[] = {
    {.key = "feature", .heading = "feature"},
    {.key = "value", .heading = "value", .decimals = 1},
    {.key = "is_below", .heading = "under"},
    {.key = "below", .heading = "limit", .decimals = 1},
    {.key = "problems", .heading = "problems left"},
};

static const table_column choice_columns[] = {
    {.key = "config", .heading = "the selector offers"},
    {.key = "problems", .heading = "problems"},
    {.key = "slowdown", .heading = "slowdown", .decimals = 3, .unit = "x"},
    {.key = "verdict", .heading = "verdict"},
};

static const table_column timing_columns[] = {
    {.key = "between_us", .heading = "µs", .decimals = 2},
    {.key = "registers", .heading = "registers"},
    {.key = "occupancy", .heading = "occupancy"},
    {.key = "config", .heading = "config"},
};

static void add_path(table *t, const selector_path *way, const features *of)
{
    for (int i = 0; i + 1 < way->depth; i++) {
        const selector_node *node = way->nodes[i];
        table_text(t, feature_names[node->feature]);
        table_number(t, of->values[node->feature]);
        table_flag(t, of->values[node->feature] < node->below);
        table_number(t, node->below);
        table_number(t, way->nodes[i + 1]->problems);
    }
}

static void add_choices(table *t, const offer *o, const config_choice *made)
{
    for (size_t i = o->nrows; i < made->count && i <= made->index; i++) {
        const selector_node *node = o->choices[i - o->nrows];
        table_text(t, node->config.text);
        table_number(t, node->problems);
        table_number(t, node->slowdown > 0 ? node->slowdown : NAN);
        table_text(t, i == made->index ? "chosen" : made->candidates[i].refusal);
    }
}

typedef struct comparing {
    decision *out;
    const gpu_model *measured_on;
    features wanted;
    double least;
    int most_rows, rows;
    char problem[256]; /* the one in hand */
    bool is_nearest;
} comparing;

/* In doublings, summed over the features. */
static double distance_to(const comparing *c, const char *problem)
{
    form f;
    if (form_from_stored(&f, problem) != GSUM_OK)
        return INFINITY;
    features of = features_of(&f, c->measured_on);
    double distance = 0;
    for (int i = 0; i < FEATURES; i++)
        distance += fabs(log2((of.values[i] + 0.25) / (c->wanted.values[i] + 0.25)));
    return distance;
}

static gsum_status note_timing(const char *problem, const char *text, const db_timing *t,
                               void *context)
{
    comparing *c = context;
    if (strncmp(problem, c->problem, sizeof c->problem - 1) != 0) {
        double distance = distance_to(c, problem);
        snprintf(c->problem, sizeof c->problem, "%s", problem);
        c->is_nearest = distance < c->least;
        if (c->is_nearest) {
            c->least = distance;
            c->rows = 0;
            table_clear(&c->out->timings);
            snprintf(c->out->nearest.text, sizeof c->out->nearest.text, "%s", problem);
        }
    }
    if (c->is_nearest && c->rows++ < c->most_rows) {
        table_number(&c->out->timings, t->between_us);
        table_number(&c->out->timings, t->registers);
        table_number(&c->out->timings, t->occupancy);
        table_text(&c->out->timings, text);
    }
    return GSUM_OK;
}

static gsum_status retrace(const request *r, const form *f, const gpu_model *gpu, const offer *o,
                           decision *out)
{
    candidate_config candidates[OFFER_MOST_CONFIGS];
    config_choice made = {.candidates = candidates};
    TRY(select_among(o, f, gpu, &made));
    if (!o->selector || made.index < o->nrows)
        return GSUM_OK;
    comparing c = {out, &o->selector->gpu, features_of(f, gpu), INFINITY,
                   .most_rows = r->runners_up < 0 ? USUAL_TIMINGS : r->runners_up + 1};
    add_path(&out->path, &o->path, &c.wanted);
    add_choices(&out->choices, o, &made);
    path buffer;
    const char *file = NULL;
    TRY(db_source_file(o->selector->source, r->db, &buffer, &file));
    return db_visit_timings(file, o->selector->survey, note_timing, &c);
}

gsum_status decision_make(const request *r, const form *f, const gpu_model *gpu, decision *out)
{
    *out = (decision){.path = {.columns = path_columns, .ncolumns = COUNT_OF(path_columns)},
                      .choices = {.columns = choice_columns, .ncolumns = COUNT_OF(choice_columns)},
                      .timings = {.columns = timing_columns, .ncolumns = COUNT_OF(timing_columns)}};
    const tunings *t = NULL;
    offer o;
    TRY(tunings_get(gpu->sm, &t));
    select_offer(t, f, gpu, &o);
    gsum_status status = retrace(r, f, gpu, &o, out);
    tunings_release(t);
    return status;
}

void decision_free(decision *d)
{
    table_clear(&d->path);
    table_clear(&d->choices);
    table_clear(&d->timings);
}
