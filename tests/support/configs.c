#include "tests/support/configs.h"

#include "tests/support/gpu.h"

#include "runtime/api/plan.h"
#include "runtime/problem/text.h"

#include <stdio.h>
#include <stdlib.h>

form form_of(const gsum_problem *problem)
{
    form f;
    assert_ok(form_from_problem(&f, problem));
    return f;
}

bool config_for(const gsum_problem *problem, const gpu_model *gpu, const char *settings,
                config *out)
{
    form f = form_of(problem);
    gsum_status status = generate_config(&f, gpu, settings, out);
    if (status != GSUM_OK && status != GSUM_ERROR_INVALID && status != GSUM_ERROR_UNSUPPORTED)
        fail_test("'%s' --set '%s': %s", problem_print(problem).text, settings, gsum_last_error());
    return status == GSUM_OK;
}

bool config_of_family(const gsum_problem *problem, const gpu_model *gpu, label family, config *out)
{
    char settings[sizeof family.text + 8];
    snprintf(settings, sizeof settings, "family=%s", family.text);
    return config_for(problem, gpu, settings, out);
}

gsum_plan *plan_with(const gsum_problem *problem, const char *settings)
{
    form f = form_of(problem);
    gsum_plan *plan = NULL;
    assert_ok(plan_create(&plan, &f, gpu_device, settings));
    return plan;
}

config_list configs_of(const gsum_problem *problem, const gpu_model *gpu, config_set set,
                       const config *centre)
{
    form f = form_of(problem);
    config_list list = {0};
    extern const script_file test_scripts[];
    if (set == CONFIGS_STARTS)
        assert_ok(configs_starts(&f, gpu, &list));
    else
        assert_ok(generate_ask(&(generate_request){test_scripts,
                                                   "spaces",
                                                   set == CONFIGS_ALL ? "all" : "neighbours",
                                                   &f,
                                                   gpu,
                                                   {centre ? centre->text : NULL},
                                                   configs_read,
                                                   &list}));
    return list;
}

static int unseen_settings(const label_set *seen, const config *c)
{
    int count = 0;
    label setting;
    for (int position = 0; config_setting(c, position, &setting); position++)
        count += !label_set_has(seen, setting);
    return count;
}

/* Steps at random to neighbours with more unseen settings, for as long as there are any. */
static config climb(const gsum_problem *problem, const gpu_model *gpu, config c,
                    const label_set *seen, rng *random)
{
    for (int better = 1; better > 0;) {
        int here = unseen_settings(seen, &c);
        config_list near = configs_of(problem, gpu, CONFIGS_NEIGHBOURS, &c);
        better = 0;
        for (size_t i = 0; i < near.count; i++)
            if (unseen_settings(seen, &near.items[i]) > here && rng_one_in(random, ++better))
                c = near.items[i];
        free(near.items);
    }
    return c;
}

/* One value may need another, as many lanes need a large block. So where a climb finds nothing, the
 * next starts from a config that was found earlier. */
config_list config_cover(const gsum_problem *problem, const gpu_model *gpu, config start,
                         label_set *seen, rng *random)
{
    config_list cover = {allocate(COUNT(seen->items) * sizeof(config)), 0};
    for (int from = -1; from >= -1;) {
        config c = climb(problem, gpu, from < 0 ? start : cover.items[from], seen, random);
        if (unseen_settings(seen, &c) == 0) {
            from--;
            continue;
        }
        label setting;
        for (int position = 0; config_setting(&c, position, &setting); position++)
            label_set_add(seen, setting);
        from = (int)cover.count;
        cover.items[cover.count++] = c;
    }
    return cover;
}

config config_wander(const gsum_problem *problem, const gpu_model *gpu, config start, rng *random)
{
    for (int step = 0; step < 12; step++) {
        config_list near = configs_of(problem, gpu, CONFIGS_NEIGHBOURS, &start);
        if (near.count > 0)
            start = near.items[rng_next(random) % near.count];
        free(near.items);
    }
    return start;
}

label config_family(const config *c)
{
    label family = {0};
    if (sscanf(c->text, "family=%47[^,]", family.text) != 1)
        fail_test("the config '%s' does not start with its family", c->text);
    return family;
}

bool config_setting(const config *c, int position, label *out)
{
    const char *next = c->text;
    for (; position > 0; position--) {
        next = strchr(next, ',');
        if (!next++)
            return false;
    }
    return sscanf(next, "%47[^,]", out->text) == 1;
}

bool label_set_has(const label_set *set, label w)
{
    for (int i = 0; i < set->count; i++)
        if (strcmp(set->items[i].text, w.text) == 0)
            return true;
    return false;
}

bool label_set_add(label_set *set, label w)
{
    if (label_set_has(set, w))
        return false;
    assert_true(set->count < COUNT(set->items));
    set->items[set->count++] = w;
    return true;
}
