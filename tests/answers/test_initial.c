/* Initial values take part exactly once in each result, wherever they are kept.
 * tests/run: slow, sanitize, 2 shards */
#include "tests/support/families.h"
#include "tests/support/trial.h"

#include <math.h>

static void check_every_place(trial t)
{
    trial_initial last = op_has(t.problem.op, HAS_PAIR) ? INITIAL_PER_RESULT : INITIAL_IN_RESULT;
    for (t.initial = INITIAL_ON_HOST; t.initial <= last; t.initial++)
        trial_run(&t);
}

TEST(one_minus_two_and_three_give_2_and_with_10_give_12)
{
    for (gsum_type type = GSUM_I8; type <= GSUM_I64; type++) {
        gsum_problem problem = shape_problem("N", GSUM_SUM, type, 3);
        TRIAL(problem, VALUES(1, -2, 3), EXPECT(2));
        check_every_place(
            (trial){.problem = problem, VALUES(1, -2, 3), .initial_value = 10, EXPECT(12)});
    }
}

TEST(every_operator_takes_an_initial_value_from_every_place)
{
    static const value initials[] = {3, 100, -100, 0};
    EACH_OP (op) {
        if (!op_has(op, TAKES_INITIAL))
            continue;
        gsum_type type = op_takes(op, GSUM_F32) ? GSUM_F32 : GSUM_I16;
        config c = config_for_many_blocks("N", op, type, &gpu_device->model);
        trial t = {.problem = shape_problem("N", op, type, 20011), .config = c.text};
        for (int i = 0; i < COUNT(initials); i += (int)by_scale(COUNT(initials), 1, 1)) {
            t.initial_value = initials[i];
            check_every_place(t);
        }
    }
}

TEST(every_family_takes_it_once_however_many_blocks_share_a_result)
{
    EACH_SPECIMEN (s, &gpu_device->model) {
        int64_t extent = shape_extent(s->shape, by_scale(20000, 100000, 100000));
        trial t = {.problem = shape_problem(s->shape, GSUM_SUM, GSUM_I32, extent)};
        config c;
        if (!s->first || !config_of_family(&t.problem, &gpu_device->model, s->family, &c))
            continue;
        t.config = c.text;
        t.initial_value = 1000;
        check_every_place(t);
    }
}

TEST(an_empty_reduction_gives_the_initial_value)
{
    for (gsum_op op = GSUM_SUM; op <= GSUM_MAX; op++) {
        trial t = {.problem = shape_problem("N", op, GSUM_F32, 0), .initial_value = -7, EXPECT(-7)};
        check_every_place(t);
    }
    check_every_place((trial){.problem = problem_of("min i16 0x5 axes=0"), .initial_value = 9});
}

TEST(an_initial_value_joins_before_the_conversion)
{
    check_every_place((trial){.problem = problem_of("sum i8 3 result=f64"),
                              VALUES(1, -2, 3),
                              .initial_value = 0.5,
                              EXPECT(2.5)});
    check_every_place((trial){.problem = problem_of("sum f32 4 result=i8"),
                              VALUES(50),
                              .initial_value = -100,
                              EXPECT(100)});
    check_every_place((trial){.problem = problem_of("min i32 2 result=i8"),
                              VALUES(200, 300),
                              .initial_value = 5,
                              EXPECT(5)});
    check_every_place((trial){
        .problem = problem_of("sum f16 2"), VALUES(2048, 1), .initial_value = 1, EXPECT(2050)});
}

TEST(an_initial_nan_or_zero_counts_as_an_element_would)
{
    gsum_problem min = problem_of("min f32 4"), max = problem_of("max f32 4");
    check_every_place((trial){.problem = min, VALUES(1), .initial_value = NAN, EXPECT(NAN)});
    check_every_place((trial){.problem = max, VALUES(NAN), .initial_value = 1, EXPECT(NAN)});
    check_every_place((trial){.problem = min, VALUES(0.0), .initial_value = -0.0, EXPECT(-0.0)});
    static const value specials[] = {NAN, INFINITY, -INFINITY, 0x1p100};
    for (int i = 0; i < COUNT(specials); i++) {
        TRIAL(problem_of("norm f32 4"), .initial = INITIAL_ON_HOST, .initial_value = specials[i]);
        TRIAL(problem_of("logsumexp f32 4"), .initial = INITIAL_ON_HOST,
              .initial_value = specials[i]);
    }
}

TEST(a_nan_beats_an_infinite_initial_value_in_a_norm)
{
    TRIAL(problem_of("norm f32 3"), VALUES(1, NAN, 2), .initial = INITIAL_ON_HOST,
          .initial_value = INFINITY, EXPECT(NAN));
}

TEST(a_host_result_takes_an_initial_value_too)
{
    trial t = {.problem = problem_of("sum i32 40x7 axes=0"), .initial_value = 5, .to_host = true};
    for (t.initial = INITIAL_ON_HOST; t.initial <= INITIAL_PER_RESULT; t.initial++)
        trial_run(&t);
}

TEST(sums_chain_through_the_result_with_no_wait)
{
    enum { ELEMENTS = 70000, LINKS = 20 };
    gsum_problem problem = problem_of("sum i32 %d", ELEMENTS);
    void *input = gpu_ramp(ELEMENTS), *total = gpu_copy_of(&(int64_t){7}, sizeof(int64_t));
    for (int i = 0; i < LINKS; i++) {
        gsum_extras extras = {.initial = total};
        extras.initial_place = i % 2 ? GSUM_INITIAL_ON_DEVICE : GSUM_INITIAL_PER_RESULT;
        assert_ok(gsum_reduce(&problem, input, total, &extras, gpu_stream));
    }
    assert_int_equal(gpu_read_i64(total), 7 + LINKS * ramp_sum(ELEMENTS));
    gpu_free(input);
    gpu_free(total);
}

TEST(an_initial_value_on_the_host_is_read_before_the_call_returns)
{
    gsum_problem problem = problem_of("sum i32 3");
    void *input = gpu_ramp(3), *result = gpu_poisoned(sizeof(int64_t));
    volatile int64_t initial = 100;
    gsum_extras extras = {.initial = (const void *)&initial};
    assert_ok(gsum_reduce(&problem, input, result, &extras, gpu_stream));
    initial = -1;
    assert_int_equal(gpu_read_i64(result), 106);
    gpu_free(input);
    gpu_free(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_minus_two_and_three_give_2_and_with_10_give_12),
        cmocka_unit_test(every_operator_takes_an_initial_value_from_every_place),
        cmocka_unit_test(every_family_takes_it_once_however_many_blocks_share_a_result),
        cmocka_unit_test(an_empty_reduction_gives_the_initial_value),
        cmocka_unit_test(an_initial_value_joins_before_the_conversion),
        cmocka_unit_test(an_initial_nan_or_zero_counts_as_an_element_would),
        cmocka_unit_test(a_host_result_takes_an_initial_value_too),
        cmocka_unit_test(sums_chain_through_the_result_with_no_wait),
        cmocka_unit_test(an_initial_value_on_the_host_is_read_before_the_call_returns),
        cmocka_unit_test(a_nan_beats_an_infinite_initial_value_in_a_norm),
    };
    return RUN_SUITE(tests, gpu_open);
}
