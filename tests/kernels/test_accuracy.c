/* Float totals keep their error bound where one thread takes the most elements.
 * tests/run: slow, 4 shards */
#include "tests/support/families.h"
#include "tests/support/trial.h"

#include "runtime/api/plan.h"
#include "runtime/problem/text.h"

#include <math.h>
#include <stdlib.h>

/* Chains are longest with the fewest threads and, among equals, with the smallest tiles. */
static uint64_t breadth_of(const form *f, const config *c)
{
    variant v;
    assert_ok(generate_variant(f, &gpu_device->model, c, &v));
    free(v.source);
    uint64_t numbers = 0;
    for (const char *next = c->text; (next = strchr(next, '='));)
        numbers += strtoull(++next, NULL, 10);
    return ((uint64_t)v.passes[0].blocks * v.passes[0].threads << 20) + numbers;
}

static config with_longest_chain(const gsum_problem *problem, config best)
{
    form f = form_of(problem);
    uint64_t least = breadth_of(&f, &best);
    for (uint64_t before = UINT64_MAX; least < before;) {
        before = least;
        config_list near = configs_of(problem, &gpu_device->model, CONFIGS_NEIGHBOURS, &best);
        for (size_t i = 0; i < near.count; i++) {
            uint64_t breadth = breadth_of(&f, &near.items[i]);
            if (breadth < least) {
                least = breadth;
                best = near.items[i];
            }
        }
        free(near.items);
    }
    return best;
}

/* The input repeats a short pattern, so a count of each value gives the answer. */
enum { PERIOD = 13 };

static value pattern_value(gsum_op op, int k)
{
    return op == GSUM_VAR ? 100 + 0.1L * k : op == GSUM_LOGSUMEXP ? 0.1L * k : 0.1L;
}

static value right_answer(const reference *r, const void *pattern, int64_t index)
{
    int64_t counts[PERIOD] = {0}, start = walk_offset(&r->kept, index), n = walk_count(&r->reduced);
    for (int64_t i = 0; i < n; i++)
        counts[(start + walk_offset(&r->reduced, i)) % PERIOD]++;
    value sum = 0, squares = 0, exponentials = 0, deviations = 0;
    for (int k = 0; k < PERIOD; k++) {
        value x = value_load(r->type, pattern, k);
        sum += counts[k] * x;
        squares += counts[k] * x * x;
        exponentials += counts[k] * expl(x);
    }
    for (int k = 0; k < PERIOD; k++)
        deviations += counts[k] * powl(value_load(r->type, pattern, k) - sum / n, 2);
    const value right[] = {[GSUM_SUM] = sum,
                           [GSUM_SUMSQ] = squares,
                           [GSUM_DOT] = squares,
                           [GSUM_NORM] = sqrtl(squares),
                           [GSUM_VAR] = deviations / n,
                           [GSUM_LOGSUMEXP] = logl(exponentials)};
    return right[r->op];
}

static void check_pattern(const gsum_problem *problem, const config *c)
{
    reference r = reference_of(problem);
    size_t size = type_bytes(r.type), bytes = walk_length(&r.input) * size;
    double pattern[PERIOD], results[512];
    for (int k = 0; k < PERIOD; k++)
        value_store(r.type, pattern, k, pattern_value(r.op, k));
    void *input = gpu_allocate(bytes);
    gpu_fill(input, bytes, pattern, PERIOD * size);

    form f = form_of(problem);
    gsum_plan *plan = NULL;
    gsum_extras extras = {.others = {r.op == GSUM_DOT ? input : NULL}};
    assert_true(walk_count(&r.result) <= COUNT(results));
    assert_ok(plan_create(&plan, &f, gpu_device, c->text));
    assert_ok(gsum_plan_run_to_host(plan, input, results, &extras, gpu_stream));
    gsum_plan_destroy(plan);
    gpu_free(input);

    value bound = r.type == GSUM_F64 ? 1e-13L + 0x1p-53L : 1e-5L + 0x1p-24L;
    for (int64_t i = 0; i < walk_count(&r.result); i++) {
        value right = right_answer(&r, pattern, i);
        value error = fabsl(value_load(r.result_type, results, i) - right);
        if (!(error <= bound * (r.op == GSUM_LOGSUMEXP ? 1 : right)))
            fail_test("'%s' --set %s misses %Lg by %Lg", problem_print(problem).text, c->text,
                      right, error);
    }
}

/* Where the open extent is a kept one, the chain is as long as the shape's other extents. */
static int64_t longest_extent(const char *shape, gsum_type type)
{
    gsum_problem two = shape_problem(shape, GSUM_SUM, type, 2);
    gsum_problem three = shape_problem(shape, GSUM_SUM, type, 3);
    if (form_of(&two).results != form_of(&three).results)
        return 500;
    return shape_extent(shape, by_scale(0, 1 << 21, 1 << 22));
}

/* It tries one family in `rarity`. */
static void check_longest_chains(gsum_op op, gsum_type type, int64_t rarity)
{
    rng random = rng_seeded(op * 100 + type);
    label_set done = {0};
    for (int64_t least = 1000; least >= 0; least -= 1000) /* long chains first, if it has any */
        EACH_SPECIMEN (s, &gpu_device->model) {
            int64_t extent = longest_extent(s->shape, type);
            gsum_problem problem = shape_problem(s->shape, op, type, extent);
            config c;
            if (type == GSUM_F16)
                problem.result_type = GSUM_F32;
            if (extent < least || label_set_has(&done, s->family) ||
                !config_of_family(&problem, &gpu_device->model, s->family, &c))
                continue;
            label_set_add(&done, s->family);
            if (!rng_one_in(&random, rarity) || !shard_takes("%d %d %s", op, type, c.text))
                continue;
            c = with_longest_chain(&problem, c);
            check_pattern(&problem, &c);
        }
    EACH_SPECIMEN (s, &gpu_device->model)
        assert_true(label_set_has(&done, s->family));
}

TEST(sums_of_tenths_stay_within_the_bound_at_each_familys_longest_chain)
{
    check_longest_chains(GSUM_SUM, GSUM_F32, 1);
    check_longest_chains(GSUM_SUM, GSUM_F64, 1);
    check_longest_chains(GSUM_SUM, GSUM_F16, by_scale(1, 3, 1));
}

TEST(dots_squares_norms_variances_and_logsumexps_do_too)
{
    static const gsum_op ops[] = {GSUM_DOT, GSUM_SUMSQ, GSUM_NORM, GSUM_VAR, GSUM_LOGSUMEXP};
    for (int i = 0; i < COUNT(ops); i++) {
        check_longest_chains(ops[i], GSUM_F32, by_scale(1, 4, 1));
        check_longest_chains(ops[i], GSUM_F64, by_scale(1, 4, 2));
    }
}

TEST(a_norm_stays_within_the_bound_when_one_thread_adds_millions_of_terms)
{
    gsum_problem problem = problem_of("norm f64 %d", (int)by_scale(20000, 4194306, 4194306));
    config c;
    assert_true(config_for(&problem, &gpu_device->model,
                           "family=strided,block=32,team=1,rows=1,items=1,finish=one", &c));
    check_pattern(&problem, &c);
}

static any_value rising(const any_value *in, int64_t i, const any_value *p)
{
    (void)in, (void)p;
    return 1 + i * 0x1p-20L;
}

/* A running maximum or mean then moves at every tile, and each move rounds. */
TEST(steadily_rising_values_stay_within_the_bound_at_the_longest_chain)
{
    static const gsum_op ops[] = {GSUM_LOGSUMEXP, GSUM_VAR};
    for (int i = 0; i < COUNT(ops); i++)
        for (gsum_type type = GSUM_F32; type <= GSUM_F64; type++) {
            gsum_problem problem =
                problem_of("sum none 2^21 map_type=f32 map=\"1 + i / 1048576.0\"");
            problem.op = ops[i];
            problem.map_type = type;
            config c;
            assert_true(config_for(&problem, &gpu_device->model, "", &c));
            c = with_longest_chain(&problem, c);
            TRIAL(problem, .config = c.text, .map = rising);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_of_tenths_stay_within_the_bound_at_each_familys_longest_chain),
        cmocka_unit_test(dots_squares_norms_variances_and_logsumexps_do_too),
        cmocka_unit_test(a_norm_stays_within_the_bound_when_one_thread_adds_millions_of_terms),
        cmocka_unit_test(steadily_rising_values_stay_within_the_bound_at_the_longest_chain),
    };
    return RUN_SUITE(tests, gpu_open);
}
