/* What a survey does without a GPU: it draws problems, lists candidates, and fits a selector.
 * tests/run: host */
#include "tests/support/families.h"
#include "tests/support/values.h"

#include "runtime/problem/text.h"
#include "tuner/survey/draw.h"
#include "tuner/survey/predict.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

/* ---- Made-up times. The last two candidates are launches of one kernel. */

enum { LOSER, COMPROMISE, SMALL, NARROW, WIDE_FEW, WIDE_MANY, CANDIDATES };
static config candidates[CANDIDATES] = {{"family=loser,grid=8"}, {"family=compromise,grid=8"},
                                        {"family=small,grid=8"}, {"family=narrow,grid=8"},
                                        {"family=wide,grid=2"},  {"family=wide,grid=32"}};

static double value_of(const features *of, const char *name)
{
    int place = features_find_name(feature_names, FEATURES, name);
    assert_true(place >= 0);
    return of->values[place];
}

/* The rule that a fit must find. */
static int best_for(const features *of)
{
    return value_of(of, "bytes_per_multiprocessor") < 8      ? SMALL
           : value_of(of, "alignment") < 16                  ? NARROW
           : value_of(of, "results_per_multiprocessor") < 16 ? WIDE_FEW
                                                             : WIDE_MANY;
}

static features random_features(rng *random)
{
    features of;
    for (int i = 0; i < FEATURES; i++)
        of.values[i] = 1 << rng_between(random, 0, 7);
    return of;
}

static fit_data blank_data(size_t count)
{
    fit_data d = {{candidates, CANDIDATES}, {0}, allocate(count * sizeof(sample)), count, 0};
    memset(d.usable, true, CANDIDATES);
    return d;
}

/* Each time is up to `noise` too long. */
static fit_data made_up(size_t count, double noise)
{
    rng random = rng_seeded(1);
    fit_data d = blank_data(count);
    for (sample *s = d.samples; s < d.samples + count; s++) {
        s->features = random_features(&random);
        int best = best_for(&s->features);
        double us = (double)rng_between(&random, 2, 500);
        for (int c = 0; c < CANDIDATES; c++) {
            double cost = c == best ? 1 : c == COMPROMISE ? 1.1 : c == LOSER ? 3 : 2;
            cost *= 1 + noise * (double)rng_between(&random, 0, 100) / 100;
            s->timings[c].between_us = us * cost;
        }
        s->fastest_us = s->timings[best].between_us;
    }
    return d;
}

/* A digit for each candidate. */
static void assert_usable(const fit_data *d, const char *expected)
{
    char got[CANDIDATES + 1] = "";
    for (int c = 0; c < CANDIDATES; c++)
        got[c] = d->usable[c] ? '1' : '0';
    assert_string_equal(got, expected);
}

static const char *first_choice(const selector *s, const features *of)
{
    const selector_node *choices[SELECTOR_MOST_CHOICES];
    selector_path way = selector_walk(s, of);
    assert_true(selector_choices(s, &way, choices) > 0);
    return choices[0]->config.text;
}

static bool mentions(const selector *s, int c)
{
    for (size_t i = 0; i < s->count; i++)
        if (strcmp(s->nodes[i].config.text, candidates[c].text) == 0)
            return true;
    return false;
}

TEST(a_pool_holds_the_kernels_that_win_somewhere_and_no_others)
{
    for (int room = 3; room <= 10; room += 7) {
        fit_data d = made_up(300, 0.01);
        fit_pool(&d, room);
        assert_usable(&d, "001111");
        assert_int_equal(fit_count_kernels(&d), 3);
        free(d.samples);
    }
}

TEST(a_pool_has_no_more_kernels_than_asked_and_a_lone_one_is_the_best_compromise)
{
    for (int room = 1; room <= 2; room++) {
        fit_data d = made_up(300, 0.01);
        fit_pool(&d, room);
        assert_int_equal(fit_count_kernels(&d), room);
        if (room == 1)
            assert_usable(&d, "010000");
        free(d.samples);
    }
}

TEST(a_candidate_that_failed_is_left_out_however_fast_it_was)
{
    fit_data d = made_up(300, 0.01);
    selector s = {0};
    d.usable[SMALL] = d.usable[WIDE_FEW] = false;
    fit_pool(&d, 10);
    assert_usable(&d, "010101");
    assert_ok(fit_selector(&d, true, &s));
    assert_false(mentions(&s, SMALL) || mentions(&s, WIDE_FEW));
    free(s.nodes);
    free(d.samples);
}

TEST(the_tree_recovers_the_rule_on_unseen_problems)
{
    fit_data d = made_up(600, 0.01);
    selector s = {0};
    fit_pool(&d, 10);
    assert_ok(fit_selector(&d, true, &s));
    rng random = rng_seeded(2);
    for (int i = 0; i < 1000; i++) {
        features of = random_features(&random);
        assert_string_equal(first_choice(&s, &of), candidates[best_for(&of)].text);
    }
    free(s.nodes);
    free(d.samples);
}

TEST(a_tree_asks_nothing_where_times_differ_only_by_noise)
{
    fit_data d = blank_data(200);
    selector s = {0};
    rng random = rng_seeded(3);
    for (sample *each = d.samples; each < d.samples + d.count; each++) {
        each->features = random_features(&random);
        each->fastest_us = 1000;
        for (int c = 0; c < CANDIDATES; c++)
            each->timings[c].between_us = (double)rng_between(&random, 1000, 1010);
    }
    assert_ok(fit_selector(&d, true, &s));
    assert_true(s.count > 0);
    for (size_t i = 0; i < s.count; i++)
        assert_true(s.nodes[i].feature < 0);
    free(s.nodes);
    free(d.samples);
}

TEST(a_trial_fit_learns_nothing_from_the_problems_that_are_held_out)
{
    fit_data d = made_up(300, 0);
    for (sample *each = d.samples; each < d.samples + d.count; each++) {
        if (best_for(&each->features) == SMALL)
            each->before_us = 3 * each->fastest_us;
        else
            each->timings[SMALL].between_us = 0;
    }
    for (int with_held_out = 0; with_held_out < 2; with_held_out++) {
        selector s = {0};
        assert_ok(fit_selector(&d, with_held_out, &s));
        assert_int_equal(mentions(&s, SMALL), with_held_out);
        free(s.nodes);
    }
    free(d.samples);
}

static void assert_close(double got, double expected)
{
    if (!(fabs(got - expected) <= 1e-9))
        fail_test("got %.12g, and expected %.12g", got, expected);
}

TEST(the_figures_are_geometric_means_over_the_problems_that_are_held_out)
{
    /* The selector tries SMALL and then NARROW. The comments give its slowdown and its gain. */
    static const struct {
        double small, narrow, fastest, before;
    } times[] = {{90, 90, 1, 0},   /* not held out */
                 {10, 50, 10, 40}, /* 1, 4 */
                 {20, 10, 10, 80}, /* 2, 4 */
                 {0, 40, 10, 160}, /* 4, 4 */
                 {0, 0, 10, 20},   /* 2, 1 */
                 {6, 3, 3, 3}};    /* 2, 1/2 */
    selector_node pool[] = {{.config = candidates[SMALL]}, {.config = candidates[NARROW]}};
    const selector s = {.nodes = pool, .count = COUNT(pool)};
    fit_data d = blank_data(COUNT(times));
    for (int i = 0; i < COUNT(times); i++) {
        d.samples[i].timings[SMALL].between_us = times[i].small;
        d.samples[i].timings[NARROW].between_us = times[i].narrow;
        d.samples[i].fastest_us = times[i].fastest;
        d.samples[i].before_us = times[i].before;
    }
    db_survey figures = {0};
    /* In doublings the gains are 2, 2, 2, 0 and -1: their mean is 1, and their variance 2. */
    assert_close(fit_judge(&d, &s, &figures), exp2(1 - 2 * sqrt(2.0 / 5)));
    assert_int_equal(figures.held_out, 5);
    assert_close(figures.slowdown, 2);
    assert_close(figures.worst_slowdown, 4);
    assert_close(figures.gain, 2);

    d.count = 4; /* too few to promise a gain, though they agree */
    figures = (db_survey){0};
    assert_close(fit_judge(&d, &s, &figures), 0);
    assert_close(figures.gain, 4);
    free(d.samples);
}

TEST(a_selector_that_was_judged_on_few_problems_is_used_only_for_a_clear_gain)
{
    assert_false(fit_is_worth_using(&(db_survey){.held_out = 6, .gain = 1.002}, 0.99, false));
    assert_false(fit_is_worth_using(&(db_survey){.held_out = 19, .gain = 1.2}, 0.95, true));
    assert_true(fit_is_worth_using(&(db_survey){.held_out = 6, .gain = 1.2}, 1.05, true));

    assert_true(fit_is_worth_using(&(db_survey){.held_out = 20, .gain = 1.002}, 0.99, true));
    assert_true(fit_is_worth_using(&(db_survey){.held_out = 20, .gain = 0.99}, 0.95, false));
    assert_false(fit_is_worth_using(&(db_survey){.held_out = 20, .gain = 0.99}, 0.95, true));
    assert_false(fit_is_worth_using(&(db_survey){.held_out = 20, .gain = 1.1}, 0.85, true));
}

/* ---- Problems and candidates. */

static drawing drawing_of(int region, double most_bytes, uint64_t seed)
{
    rng random = rng_seeded(seed);
    return (drawing){region, INT_MAX, INT_MAX, most_bytes, {0, 0, (uint16_t)rng_next(&random)}};
}

static form next_form(drawing *d)
{
    form f;
    assert_ok(draw_problem(d, &f));
    return f;
}

/* Reads the region from a problem's strides. Its innermost axis is the one with the smallest. */
static void assert_in_region(const gsum_problem *p, const char *name)
{
    int inner = 0;
    bool inner_is_reduced = false;
    for (int i = 0; i < p->ndim; i++)
        inner = p->strides[i] < p->strides[inner] ? i : inner;
    for (int i = 0; i < p->naxes; i++)
        inner_is_reduced |= p->axes[i] == inner;
    const char *layout = p->op == GSUM_RUNS ? "runs"
                         : p->segments && p->segments->key_type
                             ? (inner_is_reduced ? "keys" : "wide keys")
                         : p->segments           ? (inner_is_reduced ? "segments" : "wide segments")
                         : p->strides[inner] > 1 ? "strided"
                         : !inner_is_reduced     ? "columns"
                         : p->naxes > 1          ? "nested rows"
                         : p->ndim > 1           ? "rows"
                                                 : "whole";
    if (strncmp(name, layout, strlen(layout)) != 0 ||
        !strstr(name, type_bytes(p->type) > 2 ? "large" : "small"))
        fail_test("'%s' was drawn for '%s'", problem_print(p).text, name);
}

/* The same problem, with its strides and its axes spelt out. */
static gsum_problem spelt_out(const form *f)
{
    gsum_problem p = {.op = f->op, .type = f->type, .layout = GSUM_STRIDED};
    int nkept = form_kept_in_inputs(f);
    p.segments = f->kind == KIND_DENSE ? NULL : &f->segments;
    for (; p.ndim < nkept + f->nreduced; p.ndim++) {
        bool is_kept = p.ndim < nkept;
        const form_axis *axis = is_kept ? &f->kept[p.ndim] : &f->reduced[p.ndim - nkept];
        p.shape[p.ndim] = is_kept || !p.segments ? axis->extent : f->sources;
        p.strides[p.ndim] = axis->strides[ROLE_X];
        if (!is_kept)
            p.axes[p.naxes++] = p.ndim;
    }
    return p;
}

TEST(drawn_problems_are_of_the_region_asked_for_and_fill_but_keep_the_memory_limit)
{
    for (int region = 0; region < REGIONS; region++)
        for (int64_t limit = 1 << 15; limit <= 1 << 29; limit <<= 7) {
            drawing d = drawing_of(region, (double)limit, 1);
            int64_t largest = 0;
            for (int i = 0; i < 300; i++) {
                form f = next_form(&d);
                gsum_problem p = spelt_out(&f);
                assert_in_region(&p, region_names[region]);
                int64_t span = 1;
                for (int axis = 0; axis < p.ndim; axis++)
                    span += (p.shape[axis] - 1) * p.strides[axis];
                int64_t bytes = span * (int64_t)type_bytes(p.type);
                int64_t for_keys = f.kind == KIND_KEYS ? 16 * f.count : 0; /* and their sort */
                bytes = for_keys > bytes ? for_keys : bytes;
                largest = bytes > largest ? bytes : largest;
            }
            assert_true(limit / 2 < largest && largest <= limit);
        }
}

static bool same_problem(form a, form b)
{
    gsum_problem first = form_to_problem(&a), second = form_to_problem(&b);
    return strcmp(problem_print(&first).text, problem_print(&second).text) == 0;
}

TEST(a_seed_gives_the_same_problems_again_and_another_seed_gives_others)
{
    for (int region = 0; region < REGIONS; region++) {
        drawing d = drawing_of(region, 1 << 29, 1), again = d, other = d;
        other.seed[1]++;
        int repeats = 0;
        for (int i = 0; i < 50; i++) {
            form f = next_form(&d);
            assert_true(same_problem(f, next_form(&again)));
            repeats += same_problem(f, next_form(&other));
        }
        assert_true(repeats < 3);
    }
}

TEST(the_regions_shares_of_the_time_make_up_the_whole)
{
    double total = 0;
    for (int region = 0; region < REGIONS; region++)
        total += draw_share(region);
    assert_close(total, 1);
}

/* Crosses off the candidates that suit a problem, and gives one that is left, or NULL. */
static const config *cross_off(const form *f, const config **left, size_t count)
{
    const config *any = NULL;
    config_list adapted;
    assert_ok(configs_adapted(f, &sample_gpu, left, count, &adapted));
    assert_int_equal(adapted.count, count);
    for (size_t c = 0; c < count; c++) {
        left[c] = *adapted.items[c].text ? NULL : left[c];
        any = left[c] ? left[c] : any;
    }
    free(adapted.items);
    return any;
}

TEST(every_candidate_suits_some_problem_that_is_drawn_for_its_region)
{
    for (int region = 0; region < REGIONS; region++) {
        drawing d = drawing_of(region, 500 << 20, 1);
        form f = next_form(&d);
        config_list all;
        assert_ok(configs_candidates(&f, &sample_gpu, &all));
        assert_in_range(all.count, 1, FIT_MOST_CANDIDATES);
        const config *left[FIT_MOST_CANDIDATES];
        for (size_t c = 0; c < all.count; c++)
            left[c] = &all.items[c];
        int tries = 0;
        for (const config *unsuited; (unsuited = cross_off(&f, left, all.count)); f = next_form(&d))
            if (++tries == 2000)
                fail_test("%s suits no problem of '%s'", unsuited->text, region_names[region]);
        free(all.items);
    }
}

/* A made-up GPU, on which each load of a full multiprocessor takes a tenth of a microsecond. */
static double made_up_us(const config_launch *l)
{
    double loads = l->tiles * l->steps * l->threads * l->loads;
    return 2 + 0.1 * loads / (2048 * fmin(l->blocks, sample_gpu.multiprocessors));
}

TEST(predictions_follow_the_launches_and_learn_nothing_from_what_is_held_out)
{
    enum { TIMED = 300, PREDICTED = 100 };
    drawing from = drawing_of(2 * REGION_ROWS + 1, 500 << 20, 1);
    fit_data d = {.samples = calloc(TIMED + PREDICTED, sizeof(sample)), .count = TIMED};
    predictor p;
    assert_non_null(d.samples);
    for (sample *s = d.samples; s < d.samples + TIMED; s++) {
        s->form = next_form(&from);
        s->features = features_of(&s->form, &sample_gpu);
    }
    assert_ok(configs_candidates(&d.samples->form, &sample_gpu, &d.candidates));
    for (size_t c = 0; c < d.candidates.count; c += 3)
        d.usable[c] = true;
    assert_ok(predict_prepare(&p, &d, &sample_gpu, &from, PREDICTED));
    for (size_t i = 0; i < TIMED * p.nmembers; i++) {
        sample *s = &d.samples[i / p.nmembers];
        s->before_us = i / p.nmembers % 4 == 0;
        if (p.launches[i].blocks > 0)
            s->timings[p.members[i % p.nmembers]].between_us =
                s->before_us > 0 ? 1e6 : made_up_us(&p.launches[i]);
    }
    assert_ok(predict_times(&p, &d, false));
    double error = 0, spread = 0, count = 0;
    for (size_t i = TIMED * p.nmembers; i < (TIMED + PREDICTED) * p.nmembers; i++) {
        double us = d.samples[i / p.nmembers].timings[p.members[i % p.nmembers]].between_us;
        assert_true((us > 0) == (p.launches[i].blocks > 0));
        if (us > 0) {
            error += fabs(log(us / made_up_us(&p.launches[i])));
            spread += fabs(log(2 / made_up_us(&p.launches[i])));
            count++;
        }
    }
    assert_true(count > PREDICTED && error < spread / 5); /* a constant 2 would err by `spread` */
    free(p.launches);
    free(d.candidates.items);
    free(d.samples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pool_holds_the_kernels_that_win_somewhere_and_no_others),
        cmocka_unit_test(
            a_pool_has_no_more_kernels_than_asked_and_a_lone_one_is_the_best_compromise),
        cmocka_unit_test(a_candidate_that_failed_is_left_out_however_fast_it_was),
        cmocka_unit_test(the_tree_recovers_the_rule_on_unseen_problems),
        cmocka_unit_test(a_tree_asks_nothing_where_times_differ_only_by_noise),
        cmocka_unit_test(a_trial_fit_learns_nothing_from_the_problems_that_are_held_out),
        cmocka_unit_test(the_figures_are_geometric_means_over_the_problems_that_are_held_out),
        cmocka_unit_test(a_selector_that_was_judged_on_few_problems_is_used_only_for_a_clear_gain),
        cmocka_unit_test(
            drawn_problems_are_of_the_region_asked_for_and_fill_but_keep_the_memory_limit),
        cmocka_unit_test(a_seed_gives_the_same_problems_again_and_another_seed_gives_others),
        cmocka_unit_test(the_regions_shares_of_the_time_make_up_the_whole),
        cmocka_unit_test(every_candidate_suits_some_problem_that_is_drawn_for_its_region),
        cmocka_unit_test(predictions_follow_the_launches_and_learn_nothing_from_what_is_held_out),
    };
    return RUN_SUITE(tests, NULL);
}
