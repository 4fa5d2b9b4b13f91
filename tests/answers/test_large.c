/* Counts and offsets past 2^31 and 2^32.
 * tests/run: gpu, slow */
#include "tests/support/families.h"
#include "tests/support/gpu.h"
#include "tests/support/reference/reference.h"

#include "runtime/api/plan.h"
#include "runtime/problem/text.h"

#include <inttypes.h>
#include <stdlib.h>

static const int64_t two_32 = INT64_C(1) << 32;

/* One buffer at a time, which only grows, so that a failed test leaves none behind. */
static char *big_buffer(size_t bytes)
{
    static char *buffer;
    static size_t size;
    if (bytes <= size)
        return buffer;
    size_t available = 0, total = 0;
    assert_ok(CU(MemGetInfo, &available, &total));
    if (available + size < bytes + bytes / 8)
        skip_test("this GPU has too little free memory");
    gpu_free(buffer);
    buffer = NULL;
    size = 0;
    buffer = gpu_allocate(bytes);
    size = bytes;
    return buffer;
}

static void fill(void *buffer, gsum_type type, int64_t count, value x)
{
    double element = 0;
    value_store(type, &element, 0, x);
    gpu_fill(buffer, count * type_bytes(type), &element, type_bytes(type));
}

/* Every result must be `usual`, but the last. `settings` may be NULL. */
static void check(gsum_problem problem, const char *settings, const void *input, value usual,
                  value last)
{
    reference r = reference_of(&problem);
    form f = form_of(&problem);
    gsum_plan *plan = NULL;
    int64_t count = walk_count(&r.result);
    void *results = allocate(count * sizeof(double));
    assert_ok(plan_create(&plan, &f, gpu_device, settings));
    assert_ok(gsum_plan_run_to_host(plan, input, results, NULL, gpu_stream));
    for (int64_t i = 0; i < count; i++) {
        value got = value_load(r.result_type, results, i), right = i < count - 1 ? usual : last;
        if (got != right)
            fail_test("result %" PRId64 " of '%s' --set %s is %.20Lg, not %.20Lg", i,
                      problem_print(&problem).text, plan->selection.config.text, got, right);
    }
    gsum_plan_destroy(plan);
    free(results);
}

/* With giants at its ends, the same sum is left to the complete method. */
TEST(an_exact_sum_counts_2147483647_ones)
{
    const int64_t count = INT32_MAX;
    double *input = (double *)big_buffer(count * sizeof *input);
    gsum_problem problem = problem_of("sum f64 2147483647 exact");
    fill(input, GSUM_F64, count, 1);
    check(problem, NULL, input, count, count);
    fill(input, GSUM_F64, 1, 1e300);
    fill(input + count - 1, GSUM_F64, 1, -1e300);
    check(problem, NULL, input, count - 2, count - 2);
}

/* Each value is the largest of its binade, so every digit of the accumulator must carry. */
TEST(an_exact_mean_carries_past_2_to_the_32_elements)
{
    const value x = 0x1.fffffep-5;
    char *input = big_buffer(5000000000 * sizeof(float));
    fill(input, GSUM_F32, 5000000000, x);
    check(problem_of("mean f32 5e9 result=f64 exact"), "family=complete", input, x, x);
    check(problem_of("mean f32 5e9 exact"), NULL, input, x, x);
}

TEST(five_billion_spins_sum_to_f64_in_one_call)
{
    static const int8_t spins[] = {1, 1, -1, 1, -1, 1, 1, -1, 1, 1};
    char *input = big_buffer(5000000000);
    gpu_fill(input, 5000000000, spins, sizeof spins);
    gsum_problem problem = problem_of("sum i8 5e9 result=f64");
    double sum = 0;
    assert_ok(gsum_reduce_to_host(&problem, input, &sum, NULL, gpu_stream));
    assert_true(sum == 2e9);
}

TEST(operators_reach_the_last_of_more_than_2_to_the_32_elements)
{
    int64_t count = two_32 + 5;
    char *input = big_buffer(count + 1) + 1;
    fill(input, GSUM_U8, count, 1);
    fill(input + count - 1, GSUM_U8, 1, 200);
    check(problem_of("sum u8 %" PRId64, count), NULL, input, 0, count + 199);
    check(problem_of("prod u8 %" PRId64, count), NULL, input, 0, 200);
    check(problem_of("max u8 %" PRId64, count), NULL, input, 0, 200);
    check(problem_of("min i8 %" PRId64, count), NULL, input, 0, 200 - 256);
    check(problem_of("argmax u8 %" PRId64, count), NULL, input, 0, count - 1);
    check(problem_of("argmin u8 %" PRId64 " strides=-1", count), NULL, input + count - 1, 0, 1);
    check(problem_of("count_nonzero u8 %" PRId64, count), NULL, input, 0, count);
    check(problem_of("sumsq u8 %" PRId64, count), NULL, input, 0, count + 39999);
    check(problem_of("xor u8 %" PRId64, count), NULL, input, 0, 200);
    check(problem_of("sum bool %" PRId64, count), NULL, input, 0, count);
    check(problem_of("sum u8 %" PRId64 " strides=-1", count), NULL, input + count - 1, 0,
          count + 199);
    fill(input, GSUM_U8, count, 255);
    check(problem_of("sum u8 %" PRId64, count), NULL, input, 0, 255.0L * count);
    check(problem_of("mean u8 2^32"), NULL, input, 0, 255);
}

TEST(generated_sequences_pass_2_to_the_32_with_no_input)
{
    int64_t count = two_32 + 5;
    check(problem_of("sum none %" PRId64 " map_type=i32 map=\"1\"", count), NULL, NULL, 0, count);
    check(problem_of("sum none %" PRId64 " map_type=f32 result=f64 map=\"1\"", count), NULL, NULL,
          0, count);
    check(problem_of("max none %" PRId64 " map_type=i64 map=\"i\"", count), NULL, NULL, 0,
          count - 1);
    check(problem_of("max none 70001x65537 axes=1 map_type=i64 map=\"i / 65537 / 70000\""), NULL,
          NULL, 0, 1);
}

TEST(argmax_finds_the_last_of_2_to_the_32_floats)
{
    char *input = big_buffer(4 * two_32);
    fill(input, GSUM_F32, two_32, 0);
    fill(input + 4 * (two_32 - 1), GSUM_F32, 1, 1);
    check(problem_of("argmax f32 2^32"), NULL, input, 0, 4294967295);
}

TEST(f16_halves_of_opposite_sign_cancel_at_2_to_the_31)
{
    char *input = big_buffer(two_32);
    fill(input, GSUM_F16, two_32 / 4, 1);
    fill(input + two_32 / 2, GSUM_F16, two_32 / 4, -1);
    check(problem_of("sum f16 2^31"), NULL, input, 0, 0);
}

/* Shapes of few results, and of many, with a mark on the last element. */
TEST(every_family_reaches_offsets_past_2_to_the_32)
{
    static const char *const texts[] = {
        "4400000000",
        "3x1500000001 axes=1",
        "1500000001x3 axes=0",
        "70001x65537 axes=0",
        "70001x65537 axes=1",
        "4099x1025x1027 axes=0,2",
        "70001x1025x64 axes=0,2",
        "1025x300001x16 axes=1",
        "3x1000 strides=2200000000,1 axes=0",
        "1000x3 strides=4400000,1 axes=1",
        "1000x32 strides=4400000,2 axes=1",
    };
    char *input = big_buffer(5000000000);
    fill(input, GSUM_U8, 5000000000, 1);
    for (int i = 0; i < COUNT(texts); i++) {
        gsum_problem problem = problem_of("sum u8 %s", texts[i]);
        reference r = reference_of(&problem);
        char *last = input + walk_length(&r.input) - 1;
        value count = walk_count(&r.reduced);
        fill(last, GSUM_U8, 1, 8);
        EACH_SPECIMEN (s, &gpu_device->model) {
            config c;
            if (s->first && config_of_family(&problem, &gpu_device->model, s->family, &c))
                check(problem, c.text, input, count, count + 7);
        }
        fill(last, GSUM_U8, 1, 1);
    }
}

TEST(more_than_2_to_the_32_results_are_all_written)
{
    int64_t count = two_32 + 1000;
    char *input = big_buffer(3 * count), *result = input + 2 * count;
    gpu_fill(input, 2 * count, (const uint8_t[]){3, 4}, 2);
    fill(input + 2 * count - 1, GSUM_U8, 1, 10);
    gsum_problem problem = problem_of("sum u8 %" PRId64 "x2 axes=1 result=u8", count);
    static const char *const settings[] = {NULL, "family=short"};
    for (int i = 0; i < COUNT(settings); i++) {
        gsum_plan *plan = plan_with(&problem, settings[i]);
        fill(result, GSUM_U8, count, POISON);
        assert_ok(gsum_plan_run(plan, input, result, NULL, gpu_stream));
        check(problem_of("sum u8 %" PRId64, count), NULL, result, 0, 7.0L * count + 6);
        check(problem_of("max u8 %" PRId64, count - 1), NULL, result, 0, 7);
        gsum_plan_destroy(plan);
    }
}

TEST(each_of_50000_rows_of_100000_ones_sums_to_100000)
{
    char *input = big_buffer(20000000000);
    fill(input, GSUM_F32, 5000000000, 1);
    check(problem_of("sum f32 50000x100000 axes=1"), NULL, input, 100000, 100000);
    check(problem_of("sum f32 50000x100000 axes=0"), NULL, input, 50000, 50000);
}

TEST(five_billion_f32_tenths_stay_within_the_bound)
{
    char *input = big_buffer(20000000000);
    fill(input, GSUM_F32, 5000000000, 0.1L);
    float sum = 0;
    assert_ok(gsum_sum_to_host(input, GSUM_F32, 5000000000, &sum, gpu_stream));
    assert_in_range((uint64_t)sum, 499995000, 500005000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exact_sum_counts_2147483647_ones),
        cmocka_unit_test(an_exact_mean_carries_past_2_to_the_32_elements),
        cmocka_unit_test(five_billion_spins_sum_to_f64_in_one_call),
        cmocka_unit_test(operators_reach_the_last_of_more_than_2_to_the_32_elements),
        cmocka_unit_test(generated_sequences_pass_2_to_the_32_with_no_input),
        cmocka_unit_test(argmax_finds_the_last_of_2_to_the_32_floats),
        cmocka_unit_test(f16_halves_of_opposite_sign_cancel_at_2_to_the_31),
        cmocka_unit_test(every_family_reaches_offsets_past_2_to_the_32),
        cmocka_unit_test(more_than_2_to_the_32_results_are_all_written),
        cmocka_unit_test(each_of_50000_rows_of_100000_ones_sums_to_100000),
        cmocka_unit_test(five_billion_f32_tenths_stay_within_the_bound),
    };
    return RUN_SUITE(tests, gpu_open);
}
