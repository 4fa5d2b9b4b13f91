/* The reference that judges the kernels, checked against answers worked out by hand.
 * tests/run: host */
#include "tests/support/reference/reference.h"
#include "tests/support/suite.h"

#include <math.h>

static const int32_t one_to_six[] = {1, 2, 3, 4, 5, 6};

static answer answer_at(gsum_problem problem, const void *input, int64_t index)
{
    reference r = reference_of(&problem);
    return reference_answer(&r, input, index, NULL);
}

static void assert_only(answer a, value expected)
{
    if (!value_same(a.low, expected) || !value_same(a.high, expected))
        fail_test("the answer is [%Lg, %Lg], not %Lg", a.low, a.high, expected);
}

TEST(halves_have_their_standard_encodings)
{
    static const struct {
        value x;
        gsum_type type;
        uint16_t bits;
    } cases[] = {
        {1, GSUM_F16, 0x3c00},          {-2, GSUM_F16, 0xc000},
        {65504, GSUM_F16, 0x7bff},      {0x1p-24, GSUM_F16, 0x0001},
        {0x1p-14, GSUM_F16, 0x0400},    {-0.0, GSUM_F16, 0x8000},
        {INFINITY, GSUM_F16, 0x7c00},   {1, GSUM_BF16, 0x3f80},
        {3.140625, GSUM_BF16, 0x4049},  {0x1p-133, GSUM_BF16, 0x0001},
        {-INFINITY, GSUM_BF16, 0xff80}, {0x1.fep127, GSUM_BF16, 0x7f7f},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        uint16_t bits = 0;
        value_store(cases[i].type, &bits, 0, cases[i].x);
        assert_int_equal(bits, cases[i].bits);
        assert_true(value_same(value_load(cases[i].type, &bits, 0), cases[i].x));
    }
}

TEST(conversions_round_to_even_truncate_saturate_and_wrap)
{
    assert_true(value_convert(GSUM_F16, 2049) == 2048);
    assert_true(value_convert(GSUM_F16, 2051) == 2052);
    assert_true(value_convert(GSUM_F16, 2049.000001L) == 2050);
    assert_true(value_convert(GSUM_F16, 65519.9L) == 65504);
    assert_true(value_convert(GSUM_F16, 65520) == INFINITY);
    assert_true(value_convert(GSUM_BF16, 257) == 256);
    assert_true(value_convert(GSUM_I8, -3.9L) == -3);
    assert_true(value_convert(GSUM_I8, 300) == 127);
    assert_true(value_convert(GSUM_U64, -1) == 0);
    assert_true(value_convert(GSUM_I32, NAN) == 0);
    assert_true(value_convert(GSUM_BOOL, NAN) == 1);
    assert_true(value_wrap(GSUM_I8, 200) == -56);
    assert_true(value_wrap(GSUM_U16, 65537) == 1);
    assert_true(value_wrap(GSUM_BOOL, 256) == 1);
}

TEST(axes_layouts_and_strides_pick_the_elements_that_numpy_picks)
{
    gsum_problem p = {.type = GSUM_I32, .ndim = 2, .shape = {2, 3}};
    assert_only(answer_at(p, one_to_six, 0), 21);
    p.naxes = 1;
    assert_only(answer_at(p, one_to_six, 2), 3 + 6);
    p.axes[0] = -1;
    assert_only(answer_at(p, one_to_six, 1), 4 + 5 + 6);
    p.layout = GSUM_COLUMN_MAJOR;
    assert_only(answer_at(p, one_to_six, 1), 2 + 4 + 6);
    p.layout = GSUM_STRIDED;
    p.strides[0] = -2;
    assert_only(answer_at(p, &one_to_six[5], 1), 4 + 4 + 4);
}

TEST(each_operator_gives_its_own_answer)
{
    gsum_problem p = {.op = GSUM_PROD, .type = GSUM_I32, .ndim = 1, .shape = {6}};
    assert_only(answer_at(p, one_to_six, 0), 720);
    p.op = GSUM_MIN;
    assert_only(answer_at(p, one_to_six, 0), 1);
    p.op = GSUM_MAX;
    assert_only(answer_at(p, one_to_six, 0), 6);
    p.op = GSUM_MEAN;
    assert_true(answer_allows(answer_at(p, one_to_six, 0), 3.5));
    assert_false(answer_allows(answer_at(p, one_to_six, 0), 3.5 + 1e-14));
}

/* `nudge` is a change that the answer must not allow. */
static void assert_near(answer a, value expected, value nudge)
{
    if (!answer_allows(a, value_convert(GSUM_F32, expected)) || answer_allows(a, expected + nudge))
        fail_test("the answer is [%.9Lg, %.9Lg], not near %.9Lg", a.low, a.high, expected);
}

TEST(the_float_operators_agree_with_numpy)
{
    static const float input[] = {3, -4, NAN, 0, 12, 12};
    static const struct {
        const char *op;
        value first, second;
    } cases[] = {
        {"argmin", 1, -4},
        {"argmax", 4, 12},
        {"any", 1, 0},
        {"all", 0, 0},
        {"count_nonzero", 4, 0},
        {"sumabs", 31, 0},
        {"sumsq", 313, 0},
        {"dot", 313, 0},
        {"norm", 17.69180601, 0},
        {"var", 41.44, 0},
        {"std", 6.43739077, 0},
        {"minmax", -4, 12},
        {"logsumexp", 12.69321201, 0},
        {"meanvar", 4.6, 41.44},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        gsum_problem p = problem_of("%s f32 6 skipnan", cases[i].op);
        reference r = reference_of(&p);
        answers right = reference_answers(&r, &(operands){.inputs = {input, input}}, 0);
        assert_near(right.of[0][0], cases[i].first, 1e-3);
        assert_near(right.of[1][0], cases[i].second, 1e-3);
    }
    assert_only(answer_at(problem_of("argmax f32 6"), input, 0), 2);
    assert_only(answer_at(problem_of("argmax f32 2x3 order=F skipnan"), input, 0), 2);
    assert_only(answer_at(problem_of("xor i32 6"), one_to_six, 0), 7);
    assert_only(answer_at(problem_of("or i32 2"), one_to_six, 0), 3);
    assert_only(answer_at(problem_of("and i32 2"), one_to_six + 4, 0), 4);
}

TEST(a_float_sum_has_a_tolerance_only_where_order_matters)
{
    gsum_problem p = {.type = GSUM_F32, .ndim = 1, .shape = {2}};
    assert_only(answer_at(p, (float[]){4000000, 1}, 0), 4000001);
    assert_only(answer_at(p, (float[]){-0.0F, -0.0F}, 0), 0.0);
    answer a = answer_at(p, (float[]){0.75F, 0.25F}, 0);
    assert_true(answer_allows(a, 1 + 0.9e-5));
    assert_false(answer_allows(a, 1 + 1.1e-5));
    assert_false(answer_allows(a, NAN));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(halves_have_their_standard_encodings),
        cmocka_unit_test(conversions_round_to_even_truncate_saturate_and_wrap),
        cmocka_unit_test(axes_layouts_and_strides_pick_the_elements_that_numpy_picks),
        cmocka_unit_test(each_operator_gives_its_own_answer),
        cmocka_unit_test(the_float_operators_agree_with_numpy),
        cmocka_unit_test(a_float_sum_has_a_tolerance_only_where_order_matters),
    };
    return RUN_SUITE(tests, NULL);
}
