/* Reductions along axes, in the layouts that callers have.
 * tests/run: slow, sanitize, 3 shards */
#include "tests/support/families.h"
#include "tests/support/trial.h"

#include <math.h>

static void check_texts(const char *const *texts, int count)
{
    for (int i = 0; i < count; i++) {
        TRIAL(problem_of("%s", texts[i]), .seed = i);
        TRIAL(problem_of("%s", texts[i]), .seed = i, .input_shift = 1, .to_host = true);
    }
}

TEST(a_small_matrix_gives_the_answers_worked_out_by_hand)
{
    static const struct {
        const char *text;
        int64_t expected[3];
    } cases[] = {
        {"sum i32 2x3 axes=0", {5, 7, 9}},          {"sum i32 2x3 axes=1", {6, 15}},
        {"sum i32 2x3 axes=-1", {6, 15}},           {"sum i32 2x3 axes=1,0", {21}},
        {"sum i32 2x3 axes=0 order=F", {3, 7, 11}}, {"sum i32 2x3 axes=1 order=F", {9, 12}},
    };
    void *input = gpu_ramp(6);
    for (int i = 0; i < COUNT(cases); i++) {
        gsum_problem problem = problem_of("%s", cases[i].text);
        int64_t got[3] = {0};
        assert_ok(gsum_reduce_to_host(&problem, input, got, NULL, gpu_stream));
        assert_memory_equal(got, cases[i].expected, sizeof got);
    }
    gpu_free(input);
}

TEST(every_set_of_axes_is_right_in_both_orders)
{
    gsum_problem problem = problem_of("sum i32 5x9x17");
    for (problem.layout = GSUM_ROW_MAJOR; problem.layout <= GSUM_COLUMN_MAJOR; problem.layout++)
        for (int set = 0; set < 8; set++) {
            trial t = {.problem = problem, .seed = set};
            for (int axis = 0; axis < 3; axis++)
                if (set >> axis & 1)
                    t.problem.axes[t.problem.naxes++] = axis;
            if (set == 0)
                t.problem.naxes = GSUM_NO_AXES;
            trial_run(&t);
        }
}

TEST(padded_sliced_transposed_reversed_and_broadcast_views_are_right)
{
    static const char *const texts[] = {
        "sum i32 20x70 strides=73,1",          "sum i32 20x70 strides=73,1 axes=0",
        "sum i32 20x70 strides=73,1 axes=1",   "sum i32 20x70 strides=140,2 axes=1",
        "sum i32 20x2 strides=1,32 axes=0",    "sum i32 1400 strides=-1",
        "sum i32 20x70 strides=-70,1 axes=1",  "sum i32 20x70 strides=70,-1 axes=0",
        "sum i32 20x70 strides=-70,-1 axes=0", "sum i32 20x70 strides=0,1 axes=0",
        "sum i32 20x70 strides=0,1 axes=1",    "sum i32 20x70 strides=0,0",
        "sum i32 20x70 strides=1,1 axes=1",    "sum i32 2x3x2x3x2x3x2x3 axes=0,2,4,6",
        "sum i32 1x20x1x70x1 axes=0,3",        "sum i32 20x1 axes=1",
    };
    check_texts(texts, COUNT(texts));
}

TEST(results_follow_their_own_strides_and_leave_the_gaps_alone)
{
    static const int64_t strides[][2] = {{9, 1}, {1, 5}, {12, 1}, {40, 3}, {-9, 1}, {2, -10}};
    for (int axis = 0; axis < 3; axis += 2)
        for (int i = 0; i < COUNT(strides); i++) {
            trial t = {.problem = problem_of(axis ? "sum i32 5x9x17" : "sum i32 17x5x9")};
            t.problem.naxes = 1;
            t.problem.axes[0] = axis;
            t.problem.result_layout = GSUM_STRIDED;
            t.problem.result_strides[0] = strides[i][0];
            t.problem.result_strides[1] = strides[i][1];
            trial_run(&t);
            t.to_host = true;
            trial_run(&t);
        }
}

TEST(a_second_result_lies_as_the_first_does_on_the_device_and_the_host)
{
    static const char *const texts[] = {
        "argmax i8 5x9x17 axes=2 result_strides=-20,2",
        "argmin c128 17x5x9 axes=0 order=F result=u8",
        "minmax f16 17x5x9 axes=0 result_strides=1,7",
        "meanvar i16 5x17x9 axes=1 result_order=F",
    };
    check_texts(texts, COUNT(texts));
}

TEST(transposed_results_whose_neighbours_are_many_tiles_apart_are_all_written)
{
    static const char *const texts[] = {
        "sum u8 2x3x131101 axes=0 result_order=F",
        "minmax f16 2x2x131072 axes=0 result_strides=-1,2",
        "max i8 2x3x131075x2 axes=3 result_strides=393225,1,3",
        "sum f32 2x2x3x43700 axes=0 result_order=F exact",
    };
    check_texts(texts, COUNT(texts));
}

TEST(dots_second_array_may_have_a_layout_of_its_own)
{
    static const char *const texts[] = {
        "dot f32 3000 y_strides=-1",          "dot i8 20x70 axes=1 y_strides=0,1",
        "dot f16 20x70 axes=0 y_strides=1,0", "dot c64 20x70 y_order=F",
        "dot i32 20x70 strides=-73,1 axes=1",
    };
    check_texts(texts, COUNT(texts));
}

TEST(a_scalar_is_its_own_sum)
{
    TRIAL((gsum_problem){.type = GSUM_I32}, VALUES(-5), EXPECT(-5));
}

TEST(an_empty_axis_gives_identities_and_an_empty_result_gives_nothing)
{
    TRIAL(problem_of("sum i32 0x300 axes=0"), EXPECT(0));
    TRIAL(problem_of("prod f32 5x0 axes=1"), EXPECT(1));
    TRIAL(problem_of("mean f32 5x0 axes=1"), EXPECT(NAN));
    TRIAL(problem_of("sum i32 0x300 axes=1"));
    TRIAL(problem_of("min f32 0x2 axes=1"));
    TRIAL(problem_of("min f32 0x2 axes=1"), .to_host = true);
    TRIAL(problem_of("argmin f32 0x2 axes=1"));
    TRIAL(problem_of("minmax f32 0x2 axes=1"), .to_host = true);
}

TEST(every_split_of_a_power_of_two_is_right_along_both_axes)
{
    int power = (int)by_scale(12, 12, 18);
    for (int i = 0; i <= power; i += (int)by_scale(3, 3, 1))
        for (int axis = 0; axis < 2; axis++)
            TRIAL(problem_of("sum f32 2^%dx2^%d axes=%d", i, power - i, axis), .seed = i);
    TRIAL(problem_of("sum f64 %dx2 axes=1", (int)by_scale(1000, 10000, 1000000)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_matrix_gives_the_answers_worked_out_by_hand),
        cmocka_unit_test(every_set_of_axes_is_right_in_both_orders),
        cmocka_unit_test(padded_sliced_transposed_reversed_and_broadcast_views_are_right),
        cmocka_unit_test(results_follow_their_own_strides_and_leave_the_gaps_alone),
        cmocka_unit_test(a_second_result_lies_as_the_first_does_on_the_device_and_the_host),
        cmocka_unit_test(transposed_results_whose_neighbours_are_many_tiles_apart_are_all_written),
        cmocka_unit_test(dots_second_array_may_have_a_layout_of_its_own),
        cmocka_unit_test(a_scalar_is_its_own_sum),
        cmocka_unit_test(an_empty_axis_gives_identities_and_an_empty_result_gives_nothing),
        cmocka_unit_test(every_split_of_a_power_of_two_is_right_along_both_axes),
    };
    return RUN_SUITE(tests, gpu_open);
}
