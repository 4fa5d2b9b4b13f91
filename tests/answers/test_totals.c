/* A result that fits its type is not spoilt on the way, and one that cannot fit is refused.
 * tests/run: slow, 4 shards */
#include "tests/support/families.h"
#include "tests/support/trial.h"

#include <math.h>

/* Runs the values, repeated, through the first family and a draw of the others. */
static void in_families(const char *text, const value *values, int count)
{
    gsum_problem work = problem_of("%s", text);
    rng random = rng_seeded((uint64_t)work.op * 1000 + (uint64_t)work.type * 20 + work.result_type);
    EACH_FAMILY (s, &gpu_device->model) {
        if (s != specimens(&gpu_device->model) && !rng_one_in(&random, by_scale(100, 16, 3)))
            continue;
        trial t = {work, .values = values, .nvalues = count};
        config c = family_place(s->family, &t.problem, 12000, &random);
        t.config = c.text;
        trial_run(&t);
    }
}

#define IN_FAMILIES(operation, ...)                                                                \
    in_families(operation, (const value[]){__VA_ARGS__}, COUNT(((const value[]){__VA_ARGS__})))

TEST(integers_do_not_wrap_into_a_float_result)
{
    TRIAL(problem_of("sum i64 6 result=f64"), VALUES(1.7e18L), EXPECT(1.02e19));
    TRIAL(problem_of("sum u64 4 result=f32"), VALUES(0x1p63), EXPECT(0x1p65));
    TRIAL(problem_of("sum i64 5 result=f64"), VALUES(0x1p62, 0x1p62, 1, -0x1p62, -0x1p62),
          EXPECT(1));
    TRIAL(problem_of("sumabs i64 1 result=f64"), VALUES(-0x1p63), EXPECT(0x1p63));
    TRIAL(problem_of("sumsq i64 8 result=f64"), VALUES(-0x1p63), EXPECT(0x1p129));
    TRIAL(problem_of("sumsq i32 8 result=f64"), VALUES(-0x1p31), EXPECT(0x1p65));
    TRIAL(problem_of("dot u32 64 result=bf16"), VALUES(0x1p31), EXPECT(0x1p68));
    TRIAL(problem_of("sum i64 4 result=bool"), VALUES(0x1p62), EXPECT(1));
    TRIAL(problem_of("sum i64 4 result=c128"), VALUES(0x1p62), EXPECT(0x1p64));
    TRIAL(problem_of("sum i64 4"), VALUES(0x1p62), EXPECT(0));
    TRIAL(problem_of("sum i64 2 result=f64"), VALUES(0x1p60, 1), .initial = INITIAL_ON_HOST,
          .initial_value = -0x1p60, EXPECT(1));
    TRIAL(problem_of("sum i64 2 result=f64"), VALUES(-7, 1), .initial = INITIAL_ON_HOST,
          .initial_value = -0.75, EXPECT(-6.75));
    IN_FAMILIES("sum i64 1 result=f64", 1.7e18L, -3, 9e18L);
    IN_FAMILIES("dot i64 1 result=f32", -9e18L, 5, 1e9L);
}

TEST(a_product_of_integers_does_not_wrap_into_a_float_result)
{
    value factors[25];
    for (int i = 0; i < COUNT(factors); i++)
        factors[i] = i + 1;
    TRIAL(problem_of("prod i32 25 result=f32"), .values = factors, .nvalues = 25,
          EXPECT(15511210043330985984e6F));
    TRIAL(problem_of("prod i32 25 result=f64"), .values = factors, .nvalues = 25);
    TRIAL(problem_of("prod i32 20 result=f64"), .values = factors, .nvalues = 20,
          EXPECT(2432902008176640000.0));
    TRIAL(problem_of("prod u8 70 result=bool"), VALUES(2), EXPECT(1));
    TRIAL(problem_of("prod i64 99 result=f64"), VALUES(-0x1p62, 0x1p62, 0), EXPECT(0));
}

TEST(floats_lose_no_digits_that_an_integer_result_holds)
{
    TRIAL(problem_of("sum f32 4 result=i64"), VALUES(16777216, 1, 1, 1), EXPECT(16777219));
    TRIAL(problem_of("sum f32 4 result=i32"), VALUES(16777216, 1, 1, 1), EXPECT(16777219));
    TRIAL(problem_of("sum f64 4 result=i64"), VALUES(0x1p60, 1, 1, 1), EXPECT(0x1p60L + 3));
    TRIAL(problem_of("sum f64 2 result=u64"), VALUES(0x1p64, -1), EXPECT(0x1p64L - 1));
    TRIAL(problem_of("sumsq f32 3 result=i64"), VALUES(4097), EXPECT(3 * 4097 * 4097));
    TRIAL(problem_of("dot f16 4096 result=i64"), VALUES(2047), EXPECT(4096.0L * 2047 * 2047));
    TRIAL(problem_of("mean f32 4 result=i32"), VALUES(0x1p26, 4, 4, 4), EXPECT(16777219));
    TRIAL(problem_of("sum f64 2 result=i64"), VALUES(0x1p53, -0.5), EXPECT(0x1p53 - 1));
    TRIAL(problem_of("sum f64 2 result=i64"), VALUES(-0x1p60, 2.5), EXPECT(3 - 0x1p60L));
    TRIAL(problem_of("sum f64 2 result=i64"), VALUES(1, -1e-30), EXPECT(0));
    TRIAL(problem_of("sum f64 2 result=i64"), VALUES(1.5, -1e-30), EXPECT(1));
    IN_FAMILIES("sum f32 1 result=i64", 16777216, 1, 1, 3, 1);
}

TEST(a_variance_tells_large_integers_apart)
{
    TRIAL(problem_of("var i64 2"), VALUES(0x1p62L + 1, 0x1p62L + 3), EXPECT(1));
    TRIAL(problem_of("std u64 2"), VALUES(0x1p64L - 1, 0x1p64L - 5), EXPECT(2));
    TRIAL(problem_of("var i64 2"), VALUES(-0x1p63L, 0x1p63L - 1), EXPECT(0x1p126));
    TRIAL(problem_of("var i64 9000"), VALUES(-0x1p63L + 1), EXPECT(0));
    TRIAL(problem_of("var u32 2^20"), VALUES(0x1p32 - 1, 0x1p32 - 3), EXPECT(1));
    TRIAL(problem_of("var i32 2^20"), VALUES(-0x1p31, -0x1p31 + 2), EXPECT(1));
    TRIAL(problem_of("var u16 2^20"), VALUES(65535, 65533), EXPECT(1));
    IN_FAMILIES("var i64 1", 1700000000123456789.0L, 1700000000123456790.0L,
                1700000000123456700.0L);
    IN_FAMILIES("meanvar u64 1", 0x1p64L - 1, 0x1p64L - 2, 0x1p64L - 1500);
}

TEST(a_mean_of_integers_into_an_integer_is_exact)
{
    const value stamp = 1700000000123456789.0L;
    TRIAL(problem_of("mean i64 3 result=i64"), VALUES(stamp), EXPECT(stamp));
    TRIAL(problem_of("mean i64 1000 result=i64"), VALUES(stamp, stamp + 3), EXPECT(stamp + 1));
    TRIAL(problem_of("mean i64 1000 result=i64"), VALUES(-stamp, -stamp - 3), EXPECT(-stamp - 1));
    TRIAL(problem_of("mean i64 5 result=i64"), VALUES(-0x1p63), EXPECT(-0x1p63));
    TRIAL(problem_of("mean i64 0 result=i64"), EXPECT(0));
    TRIAL(problem_of("mean u64 6 result=u64"), VALUES(0x1p64L - 1, 0x1p64L - 3),
          EXPECT(0x1p64L - 2));
    TRIAL(problem_of("mean i32 2 result=i8"), VALUES(-300), EXPECT(-128));
    TRIAL(problem_of("mean i32 2 result=i8"), VALUES(300), EXPECT(127));
    TRIAL(problem_of("mean i32 2 result=u8"), VALUES(-3), EXPECT(0));
}

static void check_mean_of_meanvar(const char *options, const int64_t *x, int count, double wanted,
                                  int64_t whole)
{
    void *input = gpu_copy_of(x, count * sizeof *x);
    gsum_problem piece = problem_of("meanvar i64 2 partial %s", options);
    size_t bytes = 0;
    assert_ok(gsum_state_bytes(&piece, &bytes));
    char *states = gpu_poisoned(3 * bytes);
    assert_ok(gsum_reduce(&piece, input, states, NULL, gpu_stream));
    piece.shape[0] = count - 2;
    assert_ok(gsum_reduce(&piece, (int64_t *)input + 2, states + bytes, NULL, gpu_stream));
    gsum_problem fold = problem_of("meanvar i64 2 merge partial %s", options);
    assert_ok(gsum_reduce(&fold, states, states + 2 * bytes, NULL, gpu_stream));
    for (int merges = 0; merges < 2; merges++) {
        gsum_problem problem =
            problem_of("meanvar i64 %d %s %s", merges ? 1 : count, merges ? "merge" : "", options);
        union {
            double real;
            int64_t whole;
        } mean, variance;
        assert_ok(gsum_reduce_to_host(&problem, merges ? states + 2 * bytes : input, &mean,
                                      &(gsum_extras){.second_result = &variance}, gpu_stream));
        assert_true(problem.result_type == GSUM_I64 ? mean.whole == whole : mean.real == wanted);
    }
    gpu_free(input), gpu_free(states);
}

TEST(the_mean_of_a_meanvar_of_integers_is_exact_also_through_states)
{
    const int64_t big = INT64_C(1) << 62, edge = INT64_C(1) << 53;
    const struct {
        int64_t x[5];
        int count;
        double real;
        int64_t whole;
    } cases[] = {{{33, -29, 5, -10, 16}, 5, 3, 3},
                 {{big + 1, big + 3}, 2, 0x1p62, big + 2},
                 {{edge + 1, -edge}, 2, 0.5, 0},
                 {{INT64_MAX, INT64_MIN, big + 77, -big, -111}, 5, -7, -7},
                 {{INT64_MIN, INT64_MIN, INT64_MIN + 3}, 3, -0x1p63, INT64_MIN + 1}};
    for (int i = 0; i < 2 * COUNT(cases); i++)
        check_mean_of_meanvar(i % 2 ? "result=i64" : "", cases[i / 2].x, cases[i / 2].count,
                              cases[i / 2].real, cases[i / 2].whole);
    TRIAL(problem_of("meanvar i32 5 result=i64"), VALUES(33, -29, 5, -10, 16));
}

TEST(a_sum_of_narrow_floats_does_not_overflow_on_the_way)
{
    TRIAL(problem_of("mean f32 1000"), VALUES(3e38F), EXPECT(3e38F));
    TRIAL(problem_of("mean bf16 1000"), VALUES(0x1p127), EXPECT(0x1p127));
    TRIAL(problem_of("mean f32 1000 skipnan"), VALUES(0x1p127, NAN), EXPECT(0x1p127));
    TRIAL(problem_of("mean c64 1000"), VALUES(0x1p127, -0x1p127), EXPECT(0x1p127));
    TRIAL(problem_of("sum f32 1001"), VALUES(0x1p127, -0x1p127), EXPECT(0x1p127));
    TRIAL(problem_of("sum f32 1000"), VALUES(0x1p127), EXPECT(INFINITY));
    TRIAL(problem_of("sum f32 1000"), VALUES(0x1p-149), EXPECT(1000 * 0x1p-149));
    TRIAL(problem_of("sumsq f32 4096"), VALUES(0x1p-80), EXPECT(0x1p-148));
    TRIAL(problem_of("dot c64 4"), VALUES(0x1p100, 0, 0, 0x1p100), EXPECT(0));
    IN_FAMILIES("mean f32 1", 3e38L, 3.3e38L, 2e38L);
    IN_FAMILIES("mean bf16 1", -3e38L);
}

TEST(a_product_of_floats_neither_overflows_nor_underflows_on_the_way)
{
    static value ramp[1000];
    for (int i = 0; i < COUNT(ramp); i++)
        ramp[i] = i;
    EACH_FLOAT (type) {
        trial t = {problem_of("prod f32 1000"), .values = ramp, .nvalues = 1000, EXPECT(0)};
        t.problem.type = type;
        trial_run(&t);
    }
    TRIAL(problem_of("prod f32 1000"), VALUES(0x1p120, 0x1p-120), EXPECT(1));
    TRIAL(problem_of("prod f64 1000"), VALUES(0x1p1000, 0x1p-1000), EXPECT(1));
    TRIAL(problem_of("prod f64 1001"), VALUES(0x1p-1074, 0x1p537, 0x1p537), EXPECT(0x1p-537));
    TRIAL(problem_of("prod c128 1000"), VALUES(0x1p1000, 0, 0x1p-1000, 0), EXPECT(1));
    TRIAL(problem_of("prod f64 1000"), VALUES(0x1p1000), EXPECT(INFINITY));
    TRIAL(problem_of("prod f64 1000"), VALUES(0, INFINITY), EXPECT(NAN));
    TRIAL(problem_of("prod f64 2"), VALUES(0x1p1000), .initial = INITIAL_ON_HOST,
          .initial_value = 0x1p-1000, EXPECT(0x1p1000));
}

TEST(a_product_of_one_complex_infinity_is_itself)
{
    for (gsum_type type = GSUM_C64; type <= GSUM_C128; type++) {
        gsum_problem problem = {.op = GSUM_PROD, .type = type, .ndim = 1, .shape = {1}};
        double host[2] = {0}, got[2] = {0};
        value_store(type_part(type), host, 0, INFINITY);
        void *input = gpu_copy_of(host, sizeof host);
        assert_ok(gsum_reduce_to_host(&problem, input, got, NULL, gpu_stream));
        assert_true(value_load(type_part(type), got, 0) == INFINITY);
        assert_true(value_load(type_part(type), got, 1) == 0);
        gpu_free(input);
    }
}

TEST(logsumexp_keeps_what_small_terms_add)
{
    TRIAL(problem_of("logsumexp f64 2 result=f32"), VALUES(0, -40),
          EXPECT((float)4.248354255291589e-18));
    TRIAL(problem_of("logsumexp f64 2"), VALUES(0, -40));
    TRIAL(problem_of("logsumexp f32 2"), VALUES(-20, 0));
    TRIAL(problem_of("logsumexp f32 1"), VALUES(-20), .initial = INITIAL_ON_HOST);
    static value one_in_many[1009];
    for (int i = 0; i < COUNT(one_in_many); i++)
        one_in_many[i] = i == 517 ? 0 : -30 - i % 7;
    TRIAL(problem_of("logsumexp f32 1009"), .values = one_in_many, .nvalues = 1009);
    TRIAL(problem_of("logsumexp bf16 1009x4 axes=0"), .values = one_in_many, .nvalues = 1009);
    for (int i = 0; i < COUNT(one_in_many); i++)
        one_in_many[i] *= 10;
    TRIAL(problem_of("logsumexp i16 1009"), .values = one_in_many, .nvalues = 1009);
    TRIAL(problem_of("logsumexp i16 2"), VALUES(0, -700));
    TRIAL(problem_of("logsumexp i64 9000"), VALUES(-0x1p63L, 3, 0x1p63L - 1), EXPECT(0x1p63));
}

static gsum_status status_of(const char *text)
{
    gsum_problem problem = problem_of("%s", text);
    gsum_plan *plan = NULL;
    gsum_status status = gsum_plan_create(&plan, &problem, 0);
    gsum_plan_destroy(plan);
    return status;
}

TEST(a_type_too_narrow_for_an_index_or_a_count_is_refused)
{
    static const char *const refused[] = {
        "argmax f32 40001 result=i16",    "argmax f32 40001 result=f16",
        "argmin f32 258 result=bf16",     "argmax f32 129 result=i8",
        "count_nonzero u8 256 result=u8", "count_nonzero f32 2x16777217 axes=1 result=f32",
        "argmax f32 3 result=bool",       "argmax f32 256 result=u8 skipnan"};
    for (int i = 0; i < COUNT(refused); i++)
        assert_refused(status_of(refused[i]), GSUM_ERROR_INVALID, "narrow");
    static value ramp[256];
    for (int i = 0; i < COUNT(ramp); i++)
        ramp[i] = i;
    TRIAL(problem_of("argmax f32 256 result=u8"), .values = ramp, .nvalues = 256, EXPECT(255));
    TRIAL(problem_of("count_nonzero u8 255x300 axes=0 result=u8"), VALUES(1), EXPECT(255));
}

TEST(ddof_may_have_a_fraction)
{
    TRIAL(problem_of("var f64 4 ddof=1.5"), VALUES(1, 2, 3, 4), EXPECT(2));
    TRIAL(problem_of("var f32 4 ddof=1.0"), VALUES(1, 2, 3, 4), EXPECT(5 / 3.0F));
    TRIAL(problem_of("std f64 4 ddof=2.75"), VALUES(1, 2, 3, 4), EXPECT(2));
    TRIAL(problem_of("var f64 4 ddof=4.5"), VALUES(1, 2, 3, 4), EXPECT(INFINITY));
}

TEST(an_array_with_no_dimensions_has_an_axis_to_reduce)
{
    void *input = gpu_copy_of(&(float){7}, sizeof(float));
    for (int axis = -2; axis <= 1; axis++) {
        float got = 0;
        gsum_problem problem = {.type = GSUM_F32, GSUM_AXES(axis)};
        gsum_status status = gsum_reduce_to_host(&problem, input, &got, NULL, gpu_stream);
        assert_int_equal(status, axis == -2 || axis == 1 ? GSUM_ERROR_INVALID : GSUM_OK);
        assert_true(got == (status == GSUM_OK ? 7 : 0));
    }
    gpu_free(input);
}

/* The common types are NumPy's, and for bf16, PyTorch's. */
TEST(a_dot_of_two_types_works_in_their_common_type)
{
    static const gsum_type cases[][3] = {
        {GSUM_F64, GSUM_F32, GSUM_F64},  {GSUM_BOOL, GSUM_F64, GSUM_F64},
        {GSUM_F32, GSUM_I32, GSUM_F64},  {GSUM_F16, GSUM_I8, GSUM_F16},
        {GSUM_F16, GSUM_BF16, GSUM_F32}, {GSUM_U8, GSUM_I8, GSUM_I64},
        {GSUM_U64, GSUM_I8, GSUM_F64},   {GSUM_F64, GSUM_C64, GSUM_C128}};
    enum { LENGTH = 301 };
    for (int i = 0; i < COUNT(cases); i++) {
        if (!shard_takes("dot %d", i))
            continue;
        static any_value host[2][LENGTH];
        void *arrays[2];
        any_value sum = 0, got = 0;
        for (int which = 0; which < 2; which++) {
            for (int k = 0; k < LENGTH; k++)
                any_value_store(cases[i][which], host[which], k, k % (5 + which) - 1 + k % 2 * I);
            arrays[which] = gpu_copy_of(host[which], (size_t)LENGTH * type_bytes(cases[i][which]));
        }
        for (int k = 0; k < LENGTH; k++)
            sum +=
                any_value_load(cases[i][0], host[0], k) * any_value_load(cases[i][1], host[1], k);
        gsum_problem problem = {.op = GSUM_DOT, .type = cases[i][0], .ndim = 1, .shape = {LENGTH}};
        problem.others[0].type = cases[i][1];
        gsum_extras extras = {.others = {arrays[1]}};
        assert_ok(gsum_reduce_to_host(&problem, arrays[0], &got, &extras, gpu_stream));
        assert_true(sum != 0 && any_value_load(cases[i][2], &got, 0) == sum);
        gpu_free(arrays[0]);
        gpu_free(arrays[1]);
    }
}

TEST(a_real_answer_can_have_a_complex_type)
{
    rng random = rng_seeded(9);
    TRIAL(problem_of("any f32 3 result=c64"), VALUES(0, 0, 2), EXPECT(1));
    TRIAL(problem_of("sum f32 3 result=c128"), VALUES(1, 2, 4), EXPECT(7));
    EACH_OP (op)
        if (!op_has(op, HAS_INDEX | ONLY_INTEGERS) && rng_one_in(&random, by_scale(9, 2, 1))) {
            trial t = {shape_problem("N", op, op % 2 ? GSUM_F32 : GSUM_I16, 77), .seed = op};
            t.problem.result_type = GSUM_C128;
            trial_run(&t);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_do_not_wrap_into_a_float_result),
        cmocka_unit_test(a_product_of_integers_does_not_wrap_into_a_float_result),
        cmocka_unit_test(floats_lose_no_digits_that_an_integer_result_holds),
        cmocka_unit_test(a_variance_tells_large_integers_apart),
        cmocka_unit_test(a_mean_of_integers_into_an_integer_is_exact),
        cmocka_unit_test(the_mean_of_a_meanvar_of_integers_is_exact_also_through_states),
        cmocka_unit_test(a_sum_of_narrow_floats_does_not_overflow_on_the_way),
        cmocka_unit_test(a_product_of_floats_neither_overflows_nor_underflows_on_the_way),
        cmocka_unit_test(a_product_of_one_complex_infinity_is_itself),
        cmocka_unit_test(logsumexp_keeps_what_small_terms_add),
        cmocka_unit_test(a_type_too_narrow_for_an_index_or_a_count_is_refused),
        cmocka_unit_test(ddof_may_have_a_fraction),
        cmocka_unit_test(an_array_with_no_dimensions_has_an_axis_to_reduce),
        cmocka_unit_test(a_dot_of_two_types_works_in_their_common_type),
        cmocka_unit_test(a_real_answer_can_have_a_complex_type),
    };
    return RUN_SUITE(tests, gpu_open);
}
