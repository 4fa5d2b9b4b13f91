#include "tuner/search/sweep.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_CENTRES = 64, MOST_RANKED = 4 * MEASURE_MAX_PLANS };

static gsum_status list_layer(const race *r, const char *name, const candidate *centre,
                              config_layer *out)
{
    return configs_layer(&r->rig->form, &r->rig->device->model, name, &centre->config, out);
}

/* So that a deadline leaves a fair sample. */
static void shuffle(config *configs, size_t count)
{
    for (size_t i = count; i > 1; i--) {
        size_t other = hash_word(hash_word(1, i), 2) % i;
        config last = configs[i - 1];
        configs[i - 1] = configs[other];
        configs[other] = last;
    }
}

static gsum_status try_shapes(race *r, double deadline)
{
    config_layer shapes;
    TRY(list_layer(r, "shapes", r->leader, &shapes));
    config_list list = shapes.configs;
    r->space = shapes.space;
    fprintf(stderr, "  the space has %" PRId64 " configs\n", r->space);
    shuffle(list.items, list.count);
    gsum_status status = race_enter(r, list.items, list.count, deadline);
    free(list.items);
    return status;
}

/* The neighbourhoods of several centres, no two with the same heading. */
typedef struct gathering {
    config headings[MOST_CENTRES];
    size_t centres;
    config_list configs;
} gathering;

static gsum_status gather(gathering *g, const config_layer *more)
{
    for (size_t i = 0; i < g->centres; i++)
        if (strcmp(g->headings[i].text, more->heading.text) == 0)
            return GSUM_OK;
    size_t room = g->configs.count + more->configs.count + 1; /* a size of 0 would free them */
    config *items = reallocarray(g->configs.items, room, sizeof *items);
    if (!items)
        return FAIL_NO_MEMORY();
    g->configs.items = items;
    g->headings[g->centres++] = more->heading;
    for (size_t i = 0; i < more->configs.count; i++)
        items[g->configs.count++] = more->configs.items[i];
    return GSUM_OK;
}

gsum_status sweep_one(race *r, sweep_layer layer, double deadline)
{
    if (clock_seconds() >= deadline)
        return GSUM_OK;
    gathering g = {0};
    gsum_status status = race_rank(r, r->strict ? MOST_RANKED : MEASURE_MAX_PLANS);
    for (size_t i = 0; i < r->count && g.centres < layer.centres && status == GSUM_OK; i++) {
        const candidate *c = r->field[i];
        if (c->outcome != DB_RIGHT ||
            c->timing.between_us > layer.slowest * r->leader->timing.between_us)
            break;
        config_layer more;
        status = list_layer(r, layer.name, c, &more);
        if (status == GSUM_OK)
            status = gather(&g, &more);
        free(more.configs.items);
    }
    if (status == GSUM_OK)
        status = race_enter(r, g.configs.items, g.configs.count, deadline);
    free(g.configs.items);
    return status;
}

gsum_status sweep_all(race *r, double deadline)
{
    static const sweep_layer layers[] = {
        {"shapes", 0, 0}, /* which has no centres */
        {"splits", MOST_CENTRES, 1.5},
        {"kernels", 32, 1.25},
        {"launches", 12, 1.15},
    };
    r->strict = true;
    for (size_t i = 0; i < sizeof layers / sizeof *layers && r->leader; i++) {
        size_t configs_before = r->count, kernels_before = r->kernels;
        double start = clock_seconds();
        if (start >= deadline)
            break;
        TRY(layers[i].centres ? sweep_one(r, layers[i], deadline) : try_shapes(r, deadline));
        fprintf(stderr,
                "  %s: %zu more configs and %zu more kernels in %.1f s; the best takes %.2f µs\n",
                layers[i].name, r->count - configs_before, r->kernels - kernels_before,
                clock_seconds() - start, r->leader ? r->leader->timing.between_us : 0);
    }
    return race_rank(r, MOST_RANKED);
}
