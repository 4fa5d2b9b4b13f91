/* GSUM_EXACT gives the true value, rounded once, whatever the data and the config.
 * tests/run: slow, sanitize, 14 shards */
#include "tests/support/digest.h"
#include "tests/support/families.h"
#include "tests/support/trial.h"
#include "tests/support/views.h"

#include "runtime/problem/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const gsum_op exact_ops[] = {GSUM_SUM, GSUM_MEAN, GSUM_SUMABS, GSUM_SUMSQ, GSUM_DOT};
static const char *const methods[] = {"bounds", "split"};
static const label complete = {"complete"};

static trial_record run(const trial *t)
{
    trial_record record = trial_run(t);
    digest_add(record.hash);
    return record;
}

#define RUN(...) run(&(const trial){.problem = __VA_ARGS__})

static void run_every_trap(trial t, rng *random)
{
    for (t.trap = by_scale(TRAP_MIXED, TRAP_BELL, TRAP_BELL); t.trap < TRAPS; t.trap++) {
        reference r = reference_of(&t.problem);
        bool few_ties = t.trap == TRAP_TIE && walk_count(&r.kept) < 8;
        for (int left = few_ties ? 6 : 1; left > 0; left--) {
            t.in_graph = rng_one_in(random, 5);
            digest_add(trial_run_variations(t, random).hash);
        }
    }
}

static config config_with(const gsum_problem *problem, label family, const char *method)
{
    char settings[sizeof(config)];
    snprintf(settings, sizeof settings, "family=%s%s%s", family.text, method ? ",method=" : "",
             method ? method : "");
    config c;
    if (!config_for(problem, &gpu_device->model, settings, &c))
        fail_test("'%s' --set %s: %s", problem_print(problem).text, settings, gsum_last_error());
    return c;
}

static bool can_split(const gsum_problem *problem)
{
    reference r = reference_of(problem);
    return type_part(r.value_type) != GSUM_F64 && type_part(r.result_type) != GSUM_F64;
}

static gsum_problem random_operation(gsum_op op, bool narrow, rng *random)
{
    for (;;) {
        gsum_problem p = {.op = op, .type = rng_between(random, GSUM_F16, GSUM_C128)};
        p.flags = GSUM_EXACT | (rng_one_in(random, 4) ? GSUM_SKIPNAN : 0);
        p.result_type = rng_one_in(random, 2) ? op_random_result_type(op, p.type, random)
                                              : op_result_type(op, p.type);
        bool refused =
            type_is_integer(p.result_type) || (op == GSUM_SUMABS && type_is_complex(p.type));
        if (!refused && (!narrow || can_split(&p)))
            return p;
    }
}

/* `method` is NULL for the complete family. */
static void check_family(label family, const char *method, gsum_op op, rng *random)
{
    trial t = {0};
    config c;
    int draws = 0;
    do { /* a family may have no room for the largest accumulators */
        if (++draws > 10)
            fail_test("%s serves no shape of '%s'", family.text, problem_print(&t.problem).text);
        t.problem = random_operation(op, method == methods[1], random);
    } while (!family_try_place(family, &t.problem, by_scale(3000, 4000, 20000), random, &c));
    c = config_with(&t.problem, family, method);
    t.config = c.text;
    run_every_trap(t, random);
}

/* The answers here are worked out by hand, so they also test the reference. */
static void check_by_hand(trial t)
{
    run(&t);
    reference r = reference_of(&t.problem);
    double input[16];
    for (int i = 0; i < walk_count(&r.input); i++)
        value_store(r.type, input, i, t.values[i % t.nvalues]);
    any_value initial = t.initial_value;
    operands given = {{input, input}, .initial = t.initial ? &initial : NULL};
    assert_true(answer_allows(reference_answers(&r, &given, 0).of[0][0], *t.expected));
}

#define BY_HAND(text, ...) check_by_hand((trial){problem_of(text " exact"), __VA_ARGS__})

TEST(ties_go_to_even_and_the_least_speck_breaks_them)
{
    BY_HAND("sum f64 4", VALUES(1, 0x1p-53, 0, 0), EXPECT(1));
    BY_HAND("sum f64 4", VALUES(1, 0x1p-53, 0x1p-52, 0), EXPECT(1 + 0x1p-51));
    BY_HAND("sum f64 4", VALUES(1, 0x1p-53, 0x1p-1074, 0), EXPECT(1 + 0x1p-52));
    BY_HAND("sum f64 4", VALUES(1, -0x1p-54, -0x1p-1074, 0), EXPECT(1 - 0x1p-53));
    BY_HAND("mean f64 3", VALUES(3, 0x3p-53, 0), EXPECT(1));
    BY_HAND("mean f64 3", VALUES(3, 0x3p-53, 0x1p-1074), EXPECT(1 + 0x1p-52));
}

TEST(a_narrow_result_is_not_rounded_twice)
{
    BY_HAND("sum f64 4 result=f16", VALUES(1, 0x1p-11, 0x1p-90, 0), EXPECT(1 + 0x1p-10));
    BY_HAND("sum f64 4 result=f16", VALUES(65504, 16, -0x1p-90, 0), EXPECT(65504));
    BY_HAND("sum f64 4 result=f16", VALUES(65504, 16, 0, 0), EXPECT(INFINITY));
    BY_HAND("sum f64 4 result=f16", VALUES(0x1p-25, 0x1p-900, 0, 0), EXPECT(0x1p-24));
}

TEST(only_the_total_can_overflow_or_underflow)
{
    BY_HAND("sum f64 4", VALUES(DBL_MAX, DBL_MAX, -DBL_MAX, 0), EXPECT(DBL_MAX));
    BY_HAND("sum f64 4", VALUES(DBL_MAX, 0x1p970, 0, 0), EXPECT(INFINITY));
    BY_HAND("sum f64 4", VALUES(DBL_MAX, 0x1p970, -0x1p-1074, 0), EXPECT(DBL_MAX));
    BY_HAND("sum f64 4", VALUES(DBL_MAX, DBL_MAX, -INFINITY, 0), EXPECT(-INFINITY));
    BY_HAND("mean f64 3", VALUES(DBL_MAX), EXPECT(DBL_MAX));
    BY_HAND("dot f64 4", VALUES(0x1p-538), EXPECT(0x1p-1074));
    BY_HAND("dot f64 4", VALUES(0x1p512, 0, 0, 0), .initial = INITIAL_ON_HOST,
            .initial_value = -DBL_MAX, EXPECT(0x1p971));
}

TEST(a_zero_total_is_positive_and_a_speck_keeps_its_sign)
{
    BY_HAND("sum f64 4", VALUES(-0.0), EXPECT(0.0));
    BY_HAND("sum f64 4", VALUES(-0.0), .initial = INITIAL_ON_HOST, .initial_value = -0.0,
            EXPECT(0.0));
    BY_HAND("sum f64 4", VALUES(-1, 1), EXPECT(0.0));
    BY_HAND("sum f64 4 result=f16", VALUES(-0x1p-30), EXPECT(-0.0));
    BY_HAND("mean f64 3", VALUES(-0x1p-1074, 0, 0), EXPECT(-0.0));
}

TEST(every_nan_has_the_same_bits)
{
    static const uint64_t causes[][4] = {{0x7ff8000000000000},
                                         {0xfff8000000001234},
                                         {0x7ff0000000000001, 0xffffffffffffffff},
                                         {0x7ff0000000000000, 0xfff0000000000000}};
    static const char *const settings[] = {"", "family=complete"};
    gsum_problem problem = problem_of("sum f64 4 exact");
    char *input = gpu_copy_of(causes, sizeof causes);
    double sums[COUNT(settings)][COUNT(causes)] = {{0}};
    for (int i = 0; i < COUNT(settings) && shard_takes("nan"); i++) {
        gsum_plan *plan = plan_with(&problem, settings[i]);
        for (int j = 0; j < COUNT(causes); j++) {
            assert_ok(gsum_plan_run_to_host(plan, input + j * sizeof *causes, &sums[i][j], NULL,
                                            gpu_stream));
            assert_true(isnan(sums[i][j]));
            assert_memory_equal(&sums[i][j], &sums[0][0], sizeof(double));
        }
        gsum_plan_destroy(plan);
    }
    gpu_free(input);
}

TEST(what_cannot_be_exact_is_refused_by_name)
{
    static const char *const refused[][2] = {{"prod f32 9", "prod"},
                                             {"norm f64 9", "norm"},
                                             {"var f32 9", "var"},
                                             {"std i32 9", "std"},
                                             {"meanvar f16 9", "meanvar"},
                                             {"logsumexp f32 9", "logsumexp"},
                                             {"sumabs c64 9", "sumabs"},
                                             {"prod i32 9 result=f64", "integer f64"},
                                             {"sumabs i32 9 result=f64", "integer f64"},
                                             {"sumsq i32 9 result=f64", "integer f64"},
                                             {"dot i32 9 result=f64", "integer f64"},
                                             {"sum f32 9 result=i32", "exact i32"}};
    gsum_plan *plan = NULL;
    for (int i = 0; i < COUNT(refused); i++) {
        gsum_problem problem = problem_of("%s", refused[i][0]);
        problem.flags = GSUM_EXACT;
        assert_refused(gsum_plan_create(&plan, &problem, 0), GSUM_ERROR_INVALID, refused[i][1]);
    }
}

TEST(what_is_exact_already_takes_the_flag)
{
    TRIAL(problem_of("sum i32 1000 exact"));
    TRIAL(problem_of("argmax f32 1000 exact"));
}

static int run_with_the_variable_set(void)
{
    gpu_open(NULL);
    TRIAL(problem_of("sum f64 4"), VALUES(0x1p500, 1, -0x1p500, 0x1.1p-53), EXPECT(1 + 0x1p-52));
    TRIAL(problem_of("prod f64 4"), VALUES(2), EXPECT(16));
    gsum_problem set = problem_of("stats f64 4 of=sum,var");
    double sum = 0, var = 0, *x = gpu_copy_of((double[]){0x1p500, 1, -0x1p500, 0x1.1p-53}, 32);
    void *results[32] = {[GSUM_SUM] = &sum, [GSUM_VAR] = &var};
    assert_ok(gsum_reduce_to_host(&set, x, (void *)results, NULL, gpu_stream));
    assert_true(sum == 1 + 0x1p-52 && fabs(var / 0x1p999 - 1) < 1e-13);
    gpu_free(x);
    return EXIT_SUCCESS;
}

TEST(the_environment_makes_exact_whatever_can_be)
{
    const char *const settings[] = {"GSUM_EXACT=1", "GSUM_TEST_SHARD=", NULL};
    if (shard_takes("environment"))
        assert_int_equal(run_self("variable", settings), EXIT_SUCCESS);
}

/* The first row lies at another alignment in each batch. */
TEST(a_row_has_the_same_bits_in_a_batch_of_any_size)
{
    enum { LENGTH = 201, LARGEST = 4096 };
    static const int batches[] = {LARGEST, 7, 1};
    static float rows[LARGEST][LENGTH], sums[COUNT(batches)][LARGEST];
    if (!shard_takes("batches"))
        return;
    rng random = rng_seeded(8);
    gsum_problem problem = problem_of("sum f32 %dx%d axes=1 exact", LARGEST, LENGTH);
    reference r = reference_of(&problem);
    traps_fill(&r, TRAP_BELL, &random, rows, NULL);
    float *input = gpu_copy_of(rows, sizeof rows);
    for (ptrdiff_t i = 0; i < COUNT(batches); i++) {
        problem.shape[0] = batches[i];
        assert_ok(gsum_reduce_to_host(&problem, input + i * LENGTH, sums[i], NULL, gpu_stream));
        assert_memory_equal(sums[i], &sums[0][i], batches[i] * sizeof(float));
    }
    for (int i = 0; i < LARGEST; i++)
        assert_true(answer_allows(reference_answer(&r, rows, i, NULL), sums[0][i]));
    gpu_free(input);
}

TEST(an_empty_sum_is_its_initial_value_and_an_empty_mean_is_nan)
{
    RUN(problem_of("sum f64 0 exact"), EXPECT(0));
    RUN(problem_of("sum f64 0 exact"), .initial = INITIAL_IN_RESULT, .initial_value = 3, EXPECT(3));
    RUN(problem_of("mean f64 0 exact"), EXPECT(NAN));
}

/* The emulator gives each family one operation for each method. */
TEST(every_family_and_method_is_exact_for_every_operator)
{
    rng random = rng_seeded(1);
    int turn = 0;
    EACH_FAMILY (s, &gpu_device->model)
        for (int m = 0; m < COUNT(methods); m++)
            for (int left = (int)by_scale(1, 1, 2 * COUNT(exact_ops)); left > 0; left--) {
                gsum_op op = exact_ops[turn++ % COUNT(exact_ops)];
                check_family(s->family, methods[m], op, &random);
            }
}

TEST(the_complete_family_is_exact_for_every_operator)
{
    rng random = rng_seeded(2);
    for (int i = 0; i < by_scale(2, COUNT(exact_ops), 5 * COUNT(exact_ops)); i++) {
        gsum_op op = exact_ops[i % COUNT(exact_ops)];
        check_family(complete, NULL, op, &random);
    }
}

TEST(every_pair_of_types_is_rounded_once)
{
    rng random = rng_seeded(3);
    EACH_FLOAT (type)
        EACH_FLOAT (result_type) {
            trial t = {.problem = problem_of("sum f32 300x40 axes=1 exact")};
            t.problem.op = rng_one_in(&random, 2) ? GSUM_SUM : GSUM_MEAN;
            t.problem.type = type;
            t.problem.result_type = result_type;
            if (rng_one_in(&random, by_scale(16, 8, 1)))
                run_every_trap(t, &random);
        }
}

TEST(any_view_is_exact)
{
    rng random = rng_seeded(4);
    for (int i = 0; i < by_scale(1, 2, 20); i++) {
        trial t = {.problem = random_operation(exact_ops[i % COUNT(exact_ops)], false, &random)};
        gsum_problem view = random_view(&random, 5000);
        problem_take_view(&t.problem, &view);
        randomise_result_layout(&t.problem, &random);
        run_every_trap(t, &random);
    }
}

static any_value rounded_product(const any_value *in, int64_t i, const any_value *p)
{
    (void)i, (void)p;
    double product = (double)creall(in[0]) * (double)creall(in[1]);
    return product;
}

/* A compiler that fused this product with the addition after it would skip its rounding. */
TEST(a_map_is_rounded_before_its_values_are_summed)
{
    rng random = rng_seeded(5);
    run_every_trap((trial){problem_of("sum f64 40x300 axes=1 y=f64 exact map=\"x * y\""),
                           .map = rounded_product},
                   &random);
}

/* The square is 1 + 2^-29 + 2^-60, which loses its last term unless it is fused. */
TEST(a_maps_own_operations_are_not_fused)
{
    gsum_problem problem = problem_of("sum f64 1 exact map=\"x * x - 1\"");
    double x = 1 + 0x1p-30, sum = 0;
    void *input = gpu_copy_of(&x, sizeof x);
    assert_ok(gsum_reduce_to_host(&problem, input, &sum, NULL, NULL));
    assert_true(sum == 0x1p-29);
    gpu_free(input);
}

TEST(the_mean_of_integers_is_rounded_once)
{
    BY_HAND("mean i64 3", VALUES(0x3p60L, 384, 0), EXPECT(0x1p60));
    BY_HAND("mean i64 3", VALUES(0x3p60L, 384, 1), EXPECT(0x1p60 + 256));
    rng random = rng_seeded(6);
    EACH_TYPE (type) {
        trial t = {problem_of("mean i8 100x77 axes=1 exact"), .data = DATA_NORMAL};
        t.problem.type = type;
        t.problem.result_type = rng_between(&random, GSUM_F16, GSUM_F64);
        if (type_is_integer(type) && by_scale(false, type == GSUM_U64, true))
            run(&t);
    }
}

TEST(a_sum_of_integers_into_a_float_does_not_wrap_and_is_rounded_once)
{
    BY_HAND("sum i64 4 result=f64", VALUES(0x1p62L), EXPECT(0x1p64));
    BY_HAND("sum i64 4 result=f64", VALUES(-0x1p63L, -0x1p63L, -2048, -1), EXPECT(-0x1p64 - 4096));
    BY_HAND("sum i64 4 result=f64", VALUES(0x1p53L, 1, 0, 0), .initial = INITIAL_ON_HOST,
            .initial_value = 0.5, EXPECT(0x1p53 + 2));
    rng random = rng_seeded(9);
    EACH_TYPE (type) {
        trial t = {problem_of("sum i8 100x77 axes=1 result=f64 exact"), .data = DATA_NORMAL};
        t.problem.type = type;
        t.problem.result_type = rng_between(&random, GSUM_F16, GSUM_F64);
        if (type_is_integer(type) && by_scale(false, type == GSUM_U64 || type == GSUM_BOOL, true))
            run(&t);
    }
}

/* Without its last kernel, a plan must leave just the buried results as they were, and none that
 * has a NaN or an infinity. */
static void check_fast_pass(trial t)
{
    reference r = reference_of(&t.problem);
    int64_t results = walk_count(&r.kept), buried = results > 1 ? results / 2 : 1;
    t.own_workspace = t.only_fast = true;
    t.trap = TRAP_BELL;
    int64_t ordinary = trial_run(&t).unwritten;
    t.trap = TRAP_BURIED;
    int64_t hard = trial_run(&t).unwritten;
    if (trial_is_mine(&t) && (ordinary > 0 || hard != buried))
        fail_test("'%s' --set %s left %ld ordinary results unproven, and %ld for %ld buried ones",
                  problem_print(&t.problem).text, t.config, (long)ordinary, (long)hard,
                  (long)buried);
    t.trap = 0;
    static const value specials[][3] = {{1, NAN, 2}, {-INFINITY, 1, 2}, {INFINITY, 1, -INFINITY}};
    for (int i = 0; i < COUNT(specials); i++) {
        trial special = t;
        special.values = specials[i], special.nvalues = COUNT(*specials);
        assert_int_equal(trial_run(&special).unwritten, 0);
    }
    t.trap = TRAP_BURIED;
    t.only_fast = false;
    t.initial = INITIAL_IN_RESULT;
    t.initial_value = 0.1L;
    for (int way = 0; way < 4; way++) {
        t.own_workspace = way % 2;
        t.in_graph = way / 2;
        run(&t);
    }
}

TEST(the_complete_method_gets_the_hard_results_and_no_others)
{
    enum { WAYS = 3, TOO_LONG_TO_PROVE = 32, NEEDS_LAST_KERNEL = 270000 };
    label_set done = {0};
    EACH_SPECIMEN (s, &gpu_device->model) {
        trial t = {.problem = shape_problem(s->shape, GSUM_SUM, GSUM_F32, USUAL_EXTENT)};
        t.problem.flags = GSUM_EXACT;
        reference r = reference_of(&t.problem);
        if (walk_count(&r.reduced) < TOO_LONG_TO_PROVE || !label_set_add(&done, s->family))
            continue;
        int64_t extent = shape_extent(s->shape, NEEDS_LAST_KERNEL);
        t.problem = shape_problem(s->shape, GSUM_SUM, GSUM_F32, extent);
        t.problem.flags = GSUM_EXACT;
        for (int way = 0; way < WAYS; way++) {
            t.problem.type = way == 2 ? GSUM_F64 : GSUM_F32;
            config c = config_with(&t.problem, s->family, methods[way % 2]);
            t.config = c.text;
            if (by_scale(false, way == done.count % WAYS, true))
                check_fast_pass(t);
        }
    }
    EACH_FAMILY (s, &gpu_device->model)
        assert_true(label_set_has(&done, s->family));
}

TEST(a_small_sum_takes_one_launch_whatever_its_data)
{
    static const char *const texts[] = {"sum f32 2^10", "sum f64 2^18", "mean f32 200x300 axes=0"};
    gpu_count_launches();
    for (int i = 0; i < COUNT(texts); i++) {
        trial t = {problem_of("%s exact", texts[i]), .trap = TRAP_BURIED};
        gpu_launches = 0;
        trial_run(&t);
        assert_int_equal(gpu_launches, trial_is_mine(&t));
    }
}

TEST(a_block_finishes_the_hard_results_of_each_of_its_tiles)
{
    for (trap kind = TRAP_MIXED; kind <= TRAP_BURIED; kind++)
        RUN(problem_of("sum f32 3000x80 axes=1 exact"), .trap = kind,
            .config = "family=rows,block=256,lanes=32,rows=1,finish=one,grid=1");
}

static void check_configs(const specimen *s, label family, rng *random)
{
    int64_t extent = shape_extent(s->shape, by_scale(5000, 20000, 60000));
    trial t = {.problem = shape_problem(s->shape, GSUM_SUM, GSUM_F32, extent)};
    t.problem.flags = GSUM_EXACT;
    config start;
    if (!config_of_family(&t.problem, &gpu_device->model, family, &start)) {
        t.problem = shape_problem(s->shape, GSUM_SUM, GSUM_F32, USUAL_EXTENT);
        t.problem.flags = GSUM_EXACT;
        start = config_with(&t.problem, family, NULL);
    }
    label_set seen = {0};
    config_list cover = {0};
    if (by_scale(false, false, true))
        cover = config_cover(&t.problem, &gpu_device->model, start, &seen, random);
    else
        start = config_wander(&t.problem, &gpu_device->model, start, random);
    for (size_t i = 0; i <= cover.count; i++) {
        t.config = i < cover.count ? cover.items[i].text : start.text;
        for (t.trap = TRAP_BELL; t.trap <= TRAP_TIE; t.trap++)
            trial_run(&t);
    }
    free(cover.items);
}

/* A GPU meets every setting of every family. The emulator draws a few configs. */
TEST(every_config_gives_the_same_bits)
{
    rng random = rng_seeded(7);
    check_configs(specimens(&gpu_device->model), complete, &random);
    EACH_FAMILY (s, &gpu_device->model)
        if (rng_one_in(&random, by_scale(7, 3, 1)))
            check_configs(s, s->family, &random);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "variable") == 0)
        return run_with_the_variable_set();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_go_to_even_and_the_least_speck_breaks_them),
        cmocka_unit_test(a_narrow_result_is_not_rounded_twice),
        cmocka_unit_test(only_the_total_can_overflow_or_underflow),
        cmocka_unit_test(a_zero_total_is_positive_and_a_speck_keeps_its_sign),
        cmocka_unit_test(every_nan_has_the_same_bits),
        cmocka_unit_test(what_cannot_be_exact_is_refused_by_name),
        cmocka_unit_test(what_is_exact_already_takes_the_flag),
        cmocka_unit_test(the_environment_makes_exact_whatever_can_be),
        cmocka_unit_test(a_row_has_the_same_bits_in_a_batch_of_any_size),
        cmocka_unit_test(an_empty_sum_is_its_initial_value_and_an_empty_mean_is_nan),
        cmocka_unit_test(every_family_and_method_is_exact_for_every_operator),
        cmocka_unit_test(the_complete_family_is_exact_for_every_operator),
        cmocka_unit_test(every_pair_of_types_is_rounded_once),
        cmocka_unit_test(any_view_is_exact),
        cmocka_unit_test(a_map_is_rounded_before_its_values_are_summed),
        cmocka_unit_test(a_maps_own_operations_are_not_fused),
        cmocka_unit_test(the_mean_of_integers_is_rounded_once),
        cmocka_unit_test(a_sum_of_integers_into_a_float_does_not_wrap_and_is_rounded_once),
        cmocka_unit_test(the_complete_method_gets_the_hard_results_and_no_others),
        cmocka_unit_test(a_small_sum_takes_one_launch_whatever_its_data),
        cmocka_unit_test(a_block_finishes_the_hard_results_of_each_of_its_tiles),
        cmocka_unit_test(every_config_gives_the_same_bits),
    };
    int status = RUN_SUITE(tests, gpu_open);
    digest_print("exact");
    return status;
}
