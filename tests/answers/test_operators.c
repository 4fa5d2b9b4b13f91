/* Every operator on every type, over whole arrays.
 * tests/run: slow, sanitize, 7 shards */
#include "tests/support/families.h"
#include "tests/support/trial.h"

#include <math.h>

/* A trial of one size, under the one config that all sizes share. */
static trial whole(gsum_op op, gsum_type type, int64_t count)
{
    static config configs[MOST_OPS][GSUM_C128 + 1];
    config *c = &configs[op][type];
    if (!*c->text)
        *c = config_for_many_blocks("N", op, type, &gpu_device->model);
    return (trial){
        .problem = shape_problem("N", op, type, count), .config = c->text, .seed = count};
}

/* A GPU takes every pair of an operator and a type. Slower devices take f32 and a few more. */
static bool is_tried(gsum_op op, gsum_type type)
{
    rng random = rng_seeded(op * 100 + type);
    if (!op_takes(op, type))
        return false;
    return type == GSUM_F32 || (op == GSUM_SUM && by_scale(false, true, true)) ||
           rng_one_in(&random, by_scale(12, 5, 1));
}

#define EACH_TRIED(op, type)                                                                       \
    EACH_TYPE_WITH_COMPLEX (type)                                                                  \
        if (is_tried(op, type))

static void check_sizes_and_data(trial t, rng *random)
{
    const int64_t counts[] = {by_scale(9001, 20003, 70001), 1, 2, 37, 1000};
    for (int i = 0; i < by_scale(1, COUNT(counts), COUNT(counts)); i++) {
        t.problem.shape[0] = counts[i];
        for (t.data = 0; t.data < by_scale(1, DATA_KINDS, DATA_KINDS); t.data++)
            trial_run_variations(t, random);
    }
}

TEST(every_operator_is_right_for_every_type)
{
    rng random = rng_seeded(1);
    EACH_OP (op)
        EACH_TRIED (op, type)
            check_sizes_and_data(whole(op, type, 0), &random);
}

TEST(skipnan_leaves_out_some_nans_or_all)
{
    rng random = rng_seeded(2);
    EACH_OP (op)
        for (int i = 0; i < by_scale(op % 4 == 0, 1, 2) && !op_has(op, ONLY_INTEGERS); i++) {
            gsum_type last = i && op_takes(op, GSUM_C128) ? GSUM_C128 : GSUM_F64;
            trial t = whole(op, rng_between(&random, i ? GSUM_F64 : GSUM_F16, last), 5000);
            t.problem.flags = GSUM_SKIPNAN;
            t.problem.ddof = op_has(op, TAKES_DDOF);
            check_sizes_and_data(t, &random);
            t.values = &(value){NAN};
            t.nvalues = 1;
            t.initial_value = 3;
            for (t.initial = INITIAL_NONE; t.initial <= op_has(op, TAKES_INITIAL); t.initial++)
                trial_run(&t);
        }
}

TEST(a_skipped_complex_nan_leaves_no_trace)
{
    const gsum_op ops[] = {GSUM_MIN, GSUM_MINMAX, GSUM_ARGMAX};
    EACH_SPECIMEN (s, &gpu_device->model)
        for (int i = 0; i < COUNT(ops) && by_scale(s->first && i == 0, true, true); i++) {
            trial t = {shape_problem(s->shape, ops[i], GSUM_C64, 200), VALUES(2, NAN)};
            t.problem.flags = GSUM_SKIPNAN;
            config c;
            if (!config_of_family(&t.problem, &gpu_device->model, s->family, &c))
                continue;
            t.config = c.text;
            t.initial_value = 3;
            for (t.initial = INITIAL_NONE; t.initial <= op_has(ops[i], TAKES_INITIAL); t.initial++)
                trial_run(&t);
        }
}

TEST(every_misalignment_of_every_type_is_right)
{
    EACH_TRIED (GSUM_SUM, type)
        for (int shift = 1; shift * type_bytes(type) <= 16; shift++) {
            const int64_t counts[] = {4099, 2, 16 / type_bytes(type) * 3 - shift};
            for (int i = 0; i < COUNT(counts); i += (int)by_scale(COUNT(counts), 1, 1)) {
                trial t = whole(GSUM_SUM, type, counts[i]);
                t.input_shift = t.result_shift = shift;
                trial_run(&t);
            }
        }
}

/* The positions cover a misaligned head, each lane of a vector, and a tail. */
static void check_needle(gsum_op op, gsum_type type, value hay, value needle)
{
    value values[35];
    int count = 32 / type_bytes(type) + 3;
    if (!is_tried(op, type))
        return;
    for (int position = 0; position < count; position += (int)by_scale(17, 1, 1)) {
        for (int i = 0; i < count; i++)
            values[i] = i == position ? needle : hay;
        trial t = whole(op, type, count);
        t.values = values;
        t.nvalues = count;
        t.input_shift = 16 / type_bytes(type) - 1;
        value index = position;
        if (op_has(op, HAS_INDEX) && hay != needle)
            t.expected = &index;
        else if (!op_has(op, HAS_INDEX | TESTS_TRUTH) && op != GSUM_MINMAX)
            t.expected = &needle;
        trial_run(&t);
    }
}

TEST(one_element_decides_the_answer_wherever_it_lies)
{
    EACH_TYPE (type) {
        check_needle(GSUM_MIN, type, 1, type_lowest(type));
        check_needle(GSUM_MAX, type, 0, type_highest(type));
        check_needle(GSUM_ARGMIN, type, 1, type_lowest(type));
        check_needle(GSUM_ARGMAX, type, 0, type_highest(type));
        check_needle(GSUM_MINMAX, type, 0, type_highest(type));
        check_needle(GSUM_ANY, type, -0.0, type_lowest(type) + !type_lowest(type));
        check_needle(GSUM_ALL, type, type_highest(type), -0.0);
    }
}

TEST(one_nan_anywhere_reaches_the_result)
{
    EACH_OP (op)
        EACH_FLOAT (type)
            check_needle(op, type, 1, NAN);
}

TEST(minus_zero_is_below_plus_zero_but_not_for_an_index)
{
    EACH_FLOAT (type) {
        check_needle(GSUM_MIN, type, 0.0, -0.0);
        check_needle(GSUM_MAX, type, -0.0, 0.0);
        for (int i = 0; i < 2; i++) {
            check_needle(GSUM_MINMAX, type, i ? 0.0 : -0.0, i ? -0.0 : 0.0);
            check_needle(GSUM_ARGMIN + i, type, i ? -0.0 : 0.0, i ? 0.0 : -0.0);
        }
    }
}

static void check_values(trial t, value first, value second, const value *expected)
{
    t.values = (const value[]){first, second};
    t.nvalues = 2;
    t.expected = expected;
    if (is_tried(t.problem.op, t.problem.type))
        trial_run(&t);
}

TEST(no_identity_hides_an_array_of_extremes)
{
    EACH_TYPE (type) {
        value top = type_is_float(type) ? INFINITY : type_highest(type);
        value bottom = type_is_float(type) ? -INFINITY : type_lowest(type);
        check_values(whole(GSUM_MIN, type, 10), top, top, &top);
        check_values(whole(GSUM_MAX, type, 10), bottom, bottom, &bottom);
        check_values(whole(GSUM_ARGMIN, type, 5000), top, top, &(value){0});
        check_values(whole(GSUM_ARGMAX, type, 5000), bottom, bottom, &(value){0});
        check_values(whole(GSUM_MINMAX, type, 10), top, top, &top);
        check_values(whole(GSUM_MINMAX, type, 10), bottom, bottom, &bottom);
    }
}

TEST(infinities_and_zeros_follow_ieee_arithmetic)
{
    static const struct {
        gsum_op op;
        value first, second, expected;
    } cases[] = {
        {GSUM_SUM, INFINITY, 1, INFINITY},
        {GSUM_SUM, 1, -INFINITY, -INFINITY},
        {GSUM_SUM, INFINITY, -INFINITY, NAN},
        {GSUM_SUM, -0.0, -0.0, 0.0},
        {GSUM_MEAN, INFINITY, 1, INFINITY},
        {GSUM_MEAN, -0.0, -0.0, 0.0},
        {GSUM_PROD, INFINITY, 0, NAN},
        {GSUM_PROD, INFINITY, -1, -INFINITY},
        {GSUM_PROD, -0.0, 1, -0.0},
        {GSUM_MIN, -INFINITY, NAN, NAN},
        {GSUM_MAX, INFINITY, NAN, NAN},
        {GSUM_ARGMAX, INFINITY, NAN, 1},
        {GSUM_ARGMIN, -INFINITY, NAN, 1},
        {GSUM_ANY, -0.0, 0.0, 0},
        {GSUM_ALL, NAN, -INFINITY, 1},
        {GSUM_SUMABS, INFINITY, -INFINITY, INFINITY},
        {GSUM_SUMABS, -0.0, -0.0, 0.0},
        {GSUM_SUMSQ, -INFINITY, 1, INFINITY},
        {GSUM_DOT, -INFINITY, 0, INFINITY},
        {GSUM_NORM, -INFINITY, INFINITY, INFINITY},
        {GSUM_NORM, INFINITY, NAN, NAN},
        {GSUM_NORM, -0.0, -0.0, 0.0},
        {GSUM_VAR, INFINITY, INFINITY, NAN},
        {GSUM_VAR, 0.1, 0.1, 0.0},
        {GSUM_STD, 1, -INFINITY, NAN},
        {GSUM_STD, -0.0, 0.0, 0.0},
        {GSUM_MEANVAR, 1, INFINITY, INFINITY},
        {GSUM_MEANVAR, -INFINITY, INFINITY, NAN},
        {GSUM_LOGSUMEXP, -INFINITY, -INFINITY, -INFINITY},
        {GSUM_LOGSUMEXP, INFINITY, INFINITY, INFINITY},
        {GSUM_LOGSUMEXP, -INFINITY, INFINITY, INFINITY},
        {GSUM_LOGSUMEXP, INFINITY, NAN, NAN},
        {GSUM_LOGSUMEXP, -INFINITY, NAN, NAN},
    };
    EACH_FLOAT (type)
        for (int i = 0; i < COUNT(cases); i++) {
            trial t = whole(cases[i].op, type, by_scale(2, 20002, 20002));
            check_values(t, cases[i].first, cases[i].second, &cases[i].expected);
        }
}

TEST(subnormal_numbers_are_not_flushed_to_zero)
{
    static const value smallest[] = {[GSUM_F16] = 0x1p-24,
                                     [GSUM_BF16] = 0x1p-133,
                                     [GSUM_F32] = 0x1p-149,
                                     [GSUM_F64] = 0x1p-1074};
    EACH_FLOAT (type) {
        value tiny = smallest[type];
        check_values(whole(GSUM_SUM, type, 64), tiny, tiny, &(value){64 * tiny});
        check_values(whole(GSUM_MAX, type, 64), 0, tiny, &tiny);
        check_values(whole(GSUM_ARGMAX, type, 64), 0, tiny, &(value){1});
        check_values(whole(GSUM_COUNT_NONZERO, type, 64), 0, tiny, &(value){32});
        check_values(whole(GSUM_NORM, type, 64), tiny, -tiny, &(value){8 * tiny});
    }
}

TEST(integer_totals_of_extremes_wrap_only_as_promised)
{
    static const gsum_op ops[] = {GSUM_SUM, GSUM_MEAN, GSUM_SUMABS, GSUM_SUMSQ,
                                  GSUM_DOT, GSUM_NORM, GSUM_VAR};
    int64_t count = by_scale(3001, 140001, 300007);
    for (gsum_type type = GSUM_BOOL; type <= GSUM_U64; type++)
        for (int i = 0; i < COUNT(ops); i++) {
            value low = type_lowest(type), high = type_highest(type);
            check_values(whole(ops[i], type, count), high, high, NULL);
            check_values(whole(ops[i], type, count), low, ops[i] == GSUM_VAR ? high : low, NULL);
        }
    check_values(whole(GSUM_SUM, GSUM_U64, 2), UINT64_MAX, 3, &(value){2});
    check_values(whole(GSUM_SUM, GSUM_I64, 2), INT64_MAX, 1, &(value){INT64_MIN});
    check_values(whole(GSUM_MEAN, GSUM_I64, 4), INT64_MIN, INT64_MIN, &(value){-0x1p63});
    check_values(whole(GSUM_MEAN, GSUM_U64, 4), 0x1p63, 0x1p63, &(value){0x1p63});
}

TEST(an_empty_array_gives_the_documented_answer_or_the_initial_value)
{
    static const value documented[MOST_OPS] = {
        [GSUM_PROD] = 1,  [GSUM_MEAN] = NAN, [GSUM_ALL] = 1,       [GSUM_AND] = -1,
        [GSUM_VAR] = NAN, [GSUM_STD] = NAN,  [GSUM_MEANVAR] = NAN, [GSUM_LOGSUMEXP] = -INFINITY};
    EACH_OP (op) {
        gsum_type type = op_has(op, ONLY_INTEGERS) || op == GSUM_SUMSQ ? GSUM_I16 : GSUM_F32;
        gsum_problem problem = shape_problem(op % 2 ? "N" : "5xN axes=1", op, type, 0);
        value initial = op == GSUM_ALL ? 0 : op == GSUM_ANY ? 1 : 7;
        if (by_scale(op % 4, false, false))
            continue;
        if (!op_has(op, NEEDS_ELEMENTS))
            TRIAL(problem, .expected = &documented[op]);
        if (op_has(op, TAKES_INITIAL))
            TRIAL(problem, .initial = INITIAL_ON_HOST, .initial_value = initial,
                  .expected = &initial);
    }
}

TEST(a_variance_divides_by_the_count_minus_ddof_or_by_zero)
{
    static const value expected[] = {1.6L, 8 / 3.0L, 8, INFINITY};
    trial t = whole(GSUM_VAR, GSUM_F32, 4);
    t.values = (const value[]){1, 3, 3, 5};
    t.nvalues = 4;
    for (t.problem.ddof = -1; t.problem.ddof <= 5; t.problem.ddof += 2) {
        t.expected = &(value){value_convert(GSUM_F32, expected[(t.problem.ddof + 1) / 2])};
        trial_run(&t);
    }
    t.problem.ddof = 5;
    check_values(t, 2, 2, &(value){NAN});
}

TEST(complex_numbers_give_the_answers_worked_out_by_hand)
{
    static const struct {
        gsum_op op;
        value parts[4], expected;
    } cases[] = {
        {GSUM_PROD, {1, 2, 3, 4}, -5},         {GSUM_DOT, {1, 2, 3, 4}, -10},
        {GSUM_SUMSQ, {1, 2, 3, 4}, 30},        {GSUM_NORM, {1, 2, 2, 4}, 5},
        {GSUM_VAR, {1, 2, 3, 6}, 5},           {GSUM_ARGMAX, {1, 2, 1, 3}, 1},
        {GSUM_ARGMAX, {1, 9, 2, 0}, 1},        {GSUM_ARGMAX, {9, 9, 1, NAN}, 1},
        {GSUM_COUNT_NONZERO, {0, 0, 0, 1}, 1},
    };
    for (int i = 0; i < by_scale(0, COUNT(cases), COUNT(cases)); i++) {
        trial t = whole(cases[i].op, GSUM_C64, 2);
        t.values = cases[i].parts;
        t.nvalues = 4;
        t.expected = &cases[i].expected;
        t.no_second = true;
        trial_run(&t);
    }
}

TEST(narrow_inputs_have_wide_accumulators)
{
    TRIAL(problem_of("sum f16 8"),
          VALUES(32000, 32000, 32000, 32000, -32000, -32000, -32000, -32000), EXPECT(0));
    TRIAL(problem_of("sum u8 256"), VALUES(1), EXPECT(256));
    check_values(whole(GSUM_MEAN, GSUM_F16, 4096), 60000, 60000, &(value){60000});
    check_values(whole(GSUM_SUM, GSUM_BF16, 4096), 1, 1, &(value){4096});
}

TEST(inputs_that_other_libraries_got_wrong_are_right)
{
    TRIAL(problem_of("min f32 10"), VALUES(INFINITY), EXPECT(INFINITY));
    TRIAL(problem_of("min f32 4"), VALUES(NAN, -1, 0, 1), EXPECT(NAN));
    TRIAL(problem_of("max f32 4"), VALUES(NAN, -1, 0, 1), EXPECT(NAN));
    TRIAL(problem_of("max f16 256"), VALUES(-3, -2), EXPECT(-2)); /* it ends its allocation */
    TRIAL(problem_of("sumabs f32 0"), EXPECT(0));
    TRIAL(problem_of("std f32 1000"), VALUES(1.1e20, 0.9e20));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operator_is_right_for_every_type),
        cmocka_unit_test(skipnan_leaves_out_some_nans_or_all),
        cmocka_unit_test(a_skipped_complex_nan_leaves_no_trace),
        cmocka_unit_test(every_misalignment_of_every_type_is_right),
        cmocka_unit_test(one_element_decides_the_answer_wherever_it_lies),
        cmocka_unit_test(one_nan_anywhere_reaches_the_result),
        cmocka_unit_test(minus_zero_is_below_plus_zero_but_not_for_an_index),
        cmocka_unit_test(no_identity_hides_an_array_of_extremes),
        cmocka_unit_test(infinities_and_zeros_follow_ieee_arithmetic),
        cmocka_unit_test(subnormal_numbers_are_not_flushed_to_zero),
        cmocka_unit_test(integer_totals_of_extremes_wrap_only_as_promised),
        cmocka_unit_test(an_empty_array_gives_the_documented_answer_or_the_initial_value),
        cmocka_unit_test(a_variance_divides_by_the_count_minus_ddof_or_by_zero),
        cmocka_unit_test(complex_numbers_give_the_answers_worked_out_by_hand),
        cmocka_unit_test(narrow_inputs_have_wide_accumulators),
        cmocka_unit_test(inputs_that_other_libraries_got_wrong_are_right),
    };
    return RUN_SUITE(tests, gpu_open);
}
