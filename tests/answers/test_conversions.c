/* Result types: the conversion happens once, at the end.
 * tests/run: slow, 4 shards */
#include "tests/support/families.h"
#include "tests/support/trial.h"

#include <math.h>

/* Limits of the integer types, ties and near-ties of the float types, and the ends of their ranges.
 * A near-tie becomes a tie, and then rounds the wrong way, if it passes through a wider type. */
/* clang-format off */
static const value edges[] = {
    0.0, -0.0, 0.4, -0.9, 1, -1, 2.5, -3.9, 127, 128, -128, -129, 255, 256, 257, 32767, 32768,
    -32769, 65504, 65519, 65520, 65535, 65536, 0x1p31L - 1, 0x1p31, -0x1p31L - 1, 0x1p32L - 1,
    0x1p32, 0x1p53L + 1, 0x1p63L - 1, 0x1p63, -0x1p63, 0x1p64L - 1, 0x1p64, 1e30, -1e30, 1e300,
    2049, 2051, 2049 + 0x1p-30L, 2051 - 0x1p-30L, -257 - 0x1p-30L, 259, 259 - 0x1p-30L,
    0x1p24L + 1, 0x1p30L + 0x1p22L + 1, 0x1p60L + 0x1p52L + 1, -0x1p60L - 0x1p52L - 1,
    0x1p60L + 0x1p36L + 1, 0x1p63L + 0x1p55L + 1, 0x1p63L + 0x1p39L + 1, 0x1p-24, 0x1p-25,
    0x1p-25L + 0x1p-60L, 0x1p-134, 0x1p-134L + 0x1p-170L, 0x1p-150, -1e-300, 0x1.ffp127,
    0x1.ffp127L - 0x1p80L, INFINITY, -INFINITY, NAN,
};
/* clang-format on */

/* Reduces no axis, so that each edge is converted by itself. */
static void check_edges(gsum_type from, gsum_type to)
{
    trial t = {.problem = shape_problem("N", GSUM_MAX, from, COUNT(edges))};
    t.problem.naxes = GSUM_NO_AXES;
    t.problem.result_type = to;
    t.values = edges;
    t.nvalues = COUNT(edges);
    trial_run(&t);
}

/* The widest types go to every other, and the narrow ones to some. */
static bool is_drawn(gsum_type from, gsum_type to)
{
    rng random = rng_seeded(from * 100 + to);
    return rng_one_in(&random, 4);
}

TEST(a_float_truncates_saturates_or_rounds_once_into_every_type)
{
    EACH_FLOAT (from)
        EACH_TYPE (to)
            if (by_scale(false, from == GSUM_F64 || (from == GSUM_F32 && to % 4 == 1),
                         from >= GSUM_F32 || is_drawn(from, to)))
                check_edges(from, to);
}

TEST(an_integer_wraps_or_rounds_once_into_every_type)
{
    for (gsum_type from = GSUM_BOOL; from <= GSUM_U64; from++)
        EACH_TYPE (to)
            if (by_scale(false, from == GSUM_I64 || (from == GSUM_U64 && to >= GSUM_BF16),
                         type_bytes(from) == 8 || is_drawn(from, to)))
                check_edges(from, to);
}

TEST(every_operator_takes_other_result_types)
{
    rng random = rng_seeded(1);
    for (int i = 0; i < by_scale(0, 1, 2); i++)
        EACH_OP (op) {
            trial t = {.problem = shape_problem("N", op, op_random_type(op, &random), 777)};
            t.problem.result_type = op_random_result_type(op, t.problem.type, &random);
            for (t.data = 0; t.data < DATA_KINDS; t.data++)
                trial_run_variations(t, &random);
        }
}

TEST(only_the_total_is_converted)
{
    TRIAL(problem_of("sum f32 4 result=i8"), VALUES(0.5), EXPECT(2));
    TRIAL(problem_of("sum f32 4 result=i8"), VALUES(1000, 1000, -1000, -995), EXPECT(5));
    TRIAL(problem_of("sum f32 4 result=i8"), VALUES(100), EXPECT(127));
    TRIAL(problem_of("sum f32 4 result=i8"), VALUES(INFINITY, -INFINITY), EXPECT(0));
    TRIAL(problem_of("sum i32 2 result=bool"), VALUES(5, -5), EXPECT(0));
    TRIAL(problem_of("sum i32 2 result=bool"), VALUES(128), EXPECT(1));
    TRIAL(problem_of("min i32 2 result=i8"), VALUES(200, 1), EXPECT(1));
    TRIAL(problem_of("sum f64 2 result=f16"), VALUES(2049, 0x1p-30), EXPECT(2050));
    TRIAL(problem_of("sum f64 2 result=bf16"), VALUES(257, 0x1p-30), EXPECT(258));
    TRIAL(problem_of("mean i32 49 result=i32"), VALUES(1), EXPECT(1));
    TRIAL(problem_of("mean i32 2 result=i32"), VALUES(-3, -4), EXPECT(-3));
}

TEST(a_wider_result_widens_the_accumulator)
{
    TRIAL(problem_of("sum f32 1000 result=f64"), VALUES(0x1p30, 1), EXPECT(500 * (0x1p30 + 1)));
    TRIAL(problem_of("sum f32 1000 result=f64"), VALUES(0x1p127), EXPECT(1000 * 0x1p127));
    TRIAL(problem_of("prod f32 4 result=f64"), VALUES(0x1p100), EXPECT(0x1p400));
    TRIAL(problem_of("sumsq f32 4 result=f64"), VALUES(0x1p100), EXPECT(0x1p202));
    TRIAL(problem_of("dot f32 4 result=f64"), VALUES(4097), EXPECT(4.0L * 4097 * 4097));
    TRIAL(problem_of("sum c64 1000 result=c128"), VALUES(0x1p30, 1, 1, 0x1p127));
    TRIAL(problem_of("sum f16 1000 result=f64"), VALUES(0x1p15, 0x1p-20),
          EXPECT(500 * (0x1p15 + 0x1p-20)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_float_truncates_saturates_or_rounds_once_into_every_type),
        cmocka_unit_test(an_integer_wraps_or_rounds_once_into_every_type),
        cmocka_unit_test(every_operator_takes_other_result_types),
        cmocka_unit_test(only_the_total_is_converted),
        cmocka_unit_test(a_wider_result_widens_the_accumulator),
    };
    return RUN_SUITE(tests, gpu_open);
}
