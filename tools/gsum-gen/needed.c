#include "tools/gsum-gen/needed.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/paths.h"
#include "runtime/problem/text.h"
#include "runtime/select/select.h"
#include "runtime/select/tunings.h"
#include "tuner/search/configs.h"
#include "tuner/survey/draw.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static gsum_status add_model(needed *d, const gpu_model *gpu)
{
    for (size_t i = 0; i < d->nmodels; i++)
        if (gpu_same_model(&d->models[i], gpu))
            return GSUM_OK;
    gpu_model *grown = reallocarray(d->models, d->nmodels + 1, sizeof *grown);
    if (!grown)
        return FAIL_NO_MEMORY();
    d->models = grown;
    grown[d->nmodels++] = *gpu;
    return GSUM_OK;
}

typedef struct model_search {
    needed *needed;
    const char *name;
    int sm;
} model_search;

static gsum_status take_model(const db_choice *choice, void *context)
{
    const model_search *search = context;
    bool wanted = !search->name || strcasestr(choice->gpu.name, search->name);
    return wanted ? add_model(search->needed, &choice->gpu) : GSUM_OK;
}

static gsum_status take_selector_model(const db_node *node, void *context)
{
    const model_search *search = context;
    return node->gpu.sm == search->sm ? take_model(&(db_choice){.gpu = node->gpu}, context)
                                      : GSUM_OK;
}

/* A database that cannot be read is a failure: the nodes may well be able to read it. */
static gsum_status find_models(int sm, const char *name, needed *d)
{
    model_search search = {d, name, sm};
    path buffer;
    const char *file = NULL;
    for (db_source source = 0; source < DB_SOURCES; source++)
        if (db_source_file(source, NULL, &buffer, &file) == GSUM_OK)
            TRY(db_visit_choices(file, sm, take_model, take_selector_model, &search));
    for (int count = 1; !name && count <= NEEDED_MOST_MULTIPROCESSORS; count++)
        TRY(add_model(d, &(gpu_model){.sm = sm, .multiprocessors = count}));
    return GSUM_OK;
}

static bool has_kernel(const needed *d, const needed_kernel *k)
{
    for (size_t i = 0; i < d->nkernels; i++)
        if (d->kernels[i].hash == k->hash && strcmp(d->kernels[i].source, k->source) == 0)
            return true;
    return false;
}

static gsum_status add_kernel(needed *d, const form *named, const form *f, const gpu_model *gpu,
                              const config *c)
{
    variant v;
    TRY(generate_variant(f, gpu, c, &v));
    needed_kernel k = {v.source, v.never_fuses, hash_bytes(0, v.source, strlen(v.source)), named};
    bool wanted = v.npasses > 0 && !has_kernel(d, &k);
    needed_kernel *grown = wanted ? reallocarray(d->kernels, d->nkernels + 1, sizeof k) : NULL;
    if (!grown) {
        free(v.source);
        return wanted ? FAIL_NO_MEMORY() : GSUM_OK;
    }
    d->kernels = grown;
    grown[d->nkernels++] = k;
    return GSUM_OK;
}

/* The source follows from the problem, the SM version and the config, and neighbouring models
 * mostly select the same config. */
static gsum_status add_problem(needed *d, const form *f)
{
    config previous = {""};
    for (size_t i = 0; i < d->nmodels; i++) {
        selection chosen;
        TRY(select_config(f, &d->models[i], &chosen));
        if (strcmp(chosen.config.text, previous.text) != 0)
            TRY(add_kernel(d, f, f, &d->models[i], &chosen.config));
        previous = chosen.config;
    }
    return GSUM_OK;
}

/* Adds all that a selector offers for one size, whichever it would put first. If nothing suits,
 * the default would run. */
static gsum_status add_offer(needed *d, const form *named, const form *f, const gpu_model *gpu)
{
    config_list list;
    gsum_status status = configs_offered(f, gpu, &list);
    bool suits = false;
    for (size_t i = 0; i < list.count && status == GSUM_OK; i++) {
        if (*list.items[i].text) {
            suits = true;
            status = add_kernel(d, named, f, gpu, &list.items[i]);
        }
    }
    free(list.items);
    if (status != GSUM_OK || suits)
        return status;
    config usual;
    TRY(generate_config(f, gpu, "", &usual));
    return add_kernel(d, named, f, gpu, &usual);
}

/* A kernel's source also follows a few facts about the extents, so many of them are tried. The
 * unnamed models take turns. */
static gsum_status add_pool(needed *d, const form *named)
{
    enum { SIZES = 256, LEAST_DOUBLINGS = 14, MORE_DOUBLINGS = 20 };
    unsigned short seed[3] = {0};
    for (size_t i = 0; i < SIZES && d->nmodels > 0; i++) {
        gsum_problem problem = form_to_problem(named);
        form f;
        draw_extents(&problem, exp2(LEAST_DOUBLINGS + MORE_DOUBLINGS * erand48(seed)), seed);
        if (form_from_problem(&f, &problem) != GSUM_OK)
            continue;
        for (size_t m = 0; m < d->nmodels; m++)
            if (*d->models[m].name ||
                (size_t)d->models[m].multiprocessors == 1 + i % NEEDED_MOST_MULTIPROCESSORS)
                TRY(add_offer(d, named, &f, &d->models[m]));
    }
    return GSUM_OK;
}

typedef struct tuned_search {
    needed *needed;
    const form *named;
} tuned_search;

static gsum_status take_tuned_size(const db_choice *choice, void *context)
{
    const tuned_search *search = context;
    needed *d = search->needed;
    gsum_problem problem = {0};
    form f;
    if (gsum_problem_parse(&problem, choice->problem) != GSUM_OK ||
        form_from_problem(&f, &problem) != GSUM_OK ||
        memcmp((const char *)&f, (const char *)search->named, offsetof(form, count)) != 0)
        return GSUM_OK;
    for (size_t i = 0; i < d->nmodels; i++) {
        selection chosen;
        if (!gpu_same_model(&d->models[i], &choice->gpu))
            continue;
        TRY(select_config(&f, &choice->gpu, &chosen));
        TRY(add_kernel(d, search->named, &f, &choice->gpu, &chosen.config));
    }
    return GSUM_OK;
}

/* A size with a pin or a winner never comes to the selector. */
static gsum_status add_tuned_sizes(needed *d, const form *named, int sm)
{
    path buffer;
    const char *file = NULL;
    for (db_source source = 0; source < DB_SOURCES; source++)
        if (db_source_file(source, NULL, &buffer, &file) == GSUM_OK)
            TRY(db_visit_choices(file, sm, take_tuned_size, NULL, &(tuned_search){d, named}));
    return GSUM_OK;
}

static gsum_status add_problems(needed *d, const workload *problems, int sm, bool pool)
{
    for (size_t i = 0; i < problems->count; i++) {
        gsum_problem problem = form_to_problem(&problems->forms[i]);
        gsum_status status = add_problem(d, &problems->forms[i]);
        if (status == GSUM_OK && pool)
            status = add_pool(d, &problems->forms[i]);
        if (status == GSUM_OK && pool)
            status = add_tuned_sizes(d, &problems->forms[i], sm);
        if (status != GSUM_OK)
            return FAIL(status, "'%s': %s", problem_print(&problem).text, gsum_last_error());
    }
    return GSUM_OK;
}

static bool exists(db_source source)
{
    path buffer;
    const char *file = NULL;
    return db_source_file(source, NULL, &buffer, &file) == GSUM_OK &&
           (!file || access(file, F_OK) == 0);
}

/* A node may not see the database of the user who runs this, and may find the site's locked. */
gsum_status needed_find(const workload *problems, int sm, const char *gpu_name, bool pool,
                        needed *out)
{
    *out = (needed){0};
    TRY(find_models(sm, gpu_name, out));
    for (int first = DB_SHIPPED; first >= DB_USER; first--) {
        tunings_begin_at((db_source)first);
        if (exists((db_source)first))
            TRY(add_problems(out, problems, sm, pool));
    }
    return GSUM_OK;
}

void needed_free(needed *d)
{
    for (size_t i = 0; i < d->nkernels; i++)
        free(d->kernels[i].source);
    free(d->kernels);
    free(d->models);
}
