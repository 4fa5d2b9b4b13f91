/* A partial state as it is stored: its size, its released formats, and what is refused as one.
 * tests/run: slow, sanitize, 2 shards */
#include "tests/support/gpu.h"
#include "tests/support/reference/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The second state is bad: the host is told, the device gets all ones, and a state stays bad. */
static void check_bad_pair(const char *text, const char *pair, size_t bytes)
{
    gsum_problem merge = problem_of("%s merge", text);
    gsum_problem fold = problem_of("%s merge partial", text);
    char *states = gpu_copy_of(pair, 2 * bytes), *folded = gpu_copy_of(pair, 2 * bytes);
    int64_t host = 7, *result = gpu_poisoned(sizeof host);
    assert_refused(gsum_reduce_to_host(&merge, states, &host, NULL, gpu_stream), GSUM_ERROR_INVALID,
                   "state");
    assert_ok(gsum_reduce(&merge, states, result, NULL, gpu_stream));
    assert_refused(gsum_synchronize(gpu_stream), GSUM_ERROR_EARLIER, "input[1] state");
    assert_int_equal(gpu_read_i64(result), -1);
    assert_ok(gsum_reduce(&fold, states, folded + bytes, NULL, gpu_stream));
    assert_refused(gsum_synchronize(gpu_stream), GSUM_ERROR_EARLIER, "input[1] state");
    assert_refused(gsum_reduce_to_host(&merge, folded, &host, NULL, gpu_stream), GSUM_ERROR_INVALID,
                   "state");
    assert_int_equal(host, 7);
    gpu_free(states);
    gpu_free(folded);
    gpu_free(result);
}

static void check_bad_states(const char *text)
{
    enum { TAG_BYTES = 8 };
    gsum_problem partial = problem_of("%s partial", text), merge = problem_of("%s merge", text);
    size_t bytes = 0;
    assert_ok(gsum_state_bytes(&partial, &bytes));
    char *input = gpu_copy_of((double[]){1, 2}, 2 * sizeof(double)), *pair = allocate(2 * bytes);
    assert_ok(gsum_reduce_to_host(&partial, input, pair, NULL, gpu_stream));
    for (int i = 0; i < TAG_BYTES; i++) {
        memcpy(pair + bytes, pair, bytes);
        pair[bytes + i] ^= 2;
        check_bad_pair(text, pair, bytes);
    }
    for (int filler = 0; filler <= 0xff; filler += 0x55) {
        memset(pair + bytes, filler, bytes);
        check_bad_pair(text, pair, bytes);
    }
    char *states = gpu_allocate(2 * bytes);
    gpu_fill(states, 2 * bytes, pair, bytes);
    double total = 0;
    assert_ok(gsum_reduce_to_host(&merge, states, &total, NULL, gpu_stream));
    assert_true(total == 6);
    free(pair);
    gpu_free(input);
    gpu_free(states);
}

TEST(a_state_of_another_kind_or_version_or_garbage_never_gives_an_answer)
{
    if (shard_takes("bad"))
        check_bad_states("sum f64 2");
    if (shard_takes("bad and exact") && by_scale(false, false, true))
        check_bad_states("sum f64 2 exact");
}

static void check_stored(const char *text, char *const hex[2], char *expected)
{
    gsum_problem merge = problem_of("%s", text);
    size_t bytes = 0;
    assert_ok(gsum_state_bytes(&merge, &bytes));
    unsigned char *pair = allocate(2 * bytes);
    for (size_t i = 0; i < 2 * bytes; i++) {
        assert_int_equal(strlen(hex[i / bytes]), 2 * bytes);
        const char *digits = hex[i / bytes] + 2 * (i % bytes);
        pair[i] = (unsigned char)strtoul((char[]){digits[0], digits[1], 0}, NULL, 16);
    }
    reference r = reference_of(&merge);
    gsum_type types[] = {r.result_type, r.second_type};
    double got[2][2];
    void *states = gpu_copy_of(pair, 2 * bytes);
    gsum_extras extras = {.second_result = r.second_type ? got[1] : NULL};
    assert_ok(gsum_reduce_to_host(&merge, states, got[0], &extras, gpu_stream));
    for (int which = 0; which < 2 && types[which]; which++)
        for (int part = 0; part < type_parts(types[which]); part++) {
            value x = value_load(type_part(types[which]), got[which], part);
            if (!value_same(x, strtold(expected, &expected)))
                fail_test("the stored states of '%s' gave %La", text, x);
        }
    gpu_free(states);
    free(pair);
}

TEST(states_of_format_1_still_merge)
{
    enum { LINES_IN_A_CASE = 4, LONGEST_LINE = 2048 };
    static char path[4096], lines[LINES_IN_A_CASE][LONGEST_LINE];
    snprintf(path, sizeof path, "%s/tests/data/states-v1.txt", getenv("GSUM_SOURCE"));
    FILE *file = fopen(path, "r");
    if (!file)
        fail_test("cannot read %s", path);
    int count = 0;
    for (char *line = lines[0]; fgets(line, LONGEST_LINE, file);
         line = lines[count % LINES_IN_A_CASE]) {
        line[strcspn(line, "#\n")] = '\0';
        if (*line && ++count % LINES_IN_A_CASE == 0 && shard_takes("%s", lines[0]))
            check_stored(lines[0], (char *[]){lines[1], lines[2]}, lines[3]);
    }
    fclose(file);
    assert_true(count > 0 && count % LINES_IN_A_CASE == 0);
}

TEST(a_state_keeps_a_large_mean_of_integers_beside_a_small_spread)
{
    static uint32_t x[700];
    for (int i = 0; i < COUNT(x); i++)
        x[i] = UINT32_MAX - 10 + (i % 3 == 0);
    gsum_problem pieces = problem_of("var u32 7x100 axes=1 partial");
    gsum_problem merge = problem_of("var u32 7 merge");
    size_t bytes = 0;
    double var = 0;
    assert_ok(gsum_state_bytes(&merge, &bytes));
    void *input = gpu_copy_of(x, sizeof x), *states = gpu_allocate(7 * bytes);
    assert_ok(gsum_reduce(&pieces, input, states, NULL, gpu_stream));
    assert_ok(gsum_reduce_to_host(&merge, states, &var, NULL, gpu_stream));
    assert_true(fabs(var - 234.0 * 466 / (700 * 700)) < 1e-14);
    gpu_free(input), gpu_free(states);
}

/* A state's size is that of docs/pieces.md: a head of 16 bytes, and the total's room. */
TEST(a_plan_gives_the_size_of_a_result_as_it_is_stored)
{
    static const struct {
        const char *text;
        gsum_type finished;
        size_t bytes;
    } cases[] = {{"sum f32 8", GSUM_F32, 4},
                 {"sum f32 8 merge", GSUM_F32, 4},
                 {"sum f32 8 partial", GSUM_F32, 16 + 8},
                 {"sum f32 8 merge partial", GSUM_F32, 16 + 8},
                 {"sum f32 8 exact partial", GSUM_F32, 16 + 4 + 44},
                 {"argmax f32 3x8 axes=1", GSUM_I64, 8},
                 {"argmax f32 3x8 axes=1 partial", GSUM_I64, 16 + 16}};
    for (int i = 0; i < COUNT(cases); i++) {
        if (!shard_takes("%s", cases[i].text))
            continue;
        gsum_problem problem = problem_of("%s", cases[i].text);
        gsum_plan *plan = NULL;
        gsum_plan_info info = {0};
        assert_ok(gsum_plan_create(&plan, &problem, GSUM_CURRENT_DEVICE));
        assert_ok(gsum_plan_describe(plan, &info));
        assert_int_equal(info.result_type, cases[i].finished);
        assert_int_equal(info.result_bytes, cases[i].bytes);
        gsum_plan_destroy(plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_state_of_another_kind_or_version_or_garbage_never_gives_an_answer),
        cmocka_unit_test(states_of_format_1_still_merge),
        cmocka_unit_test(a_state_keeps_a_large_mean_of_integers_beside_a_small_spread),
        cmocka_unit_test(a_plan_gives_the_size_of_a_result_as_it_is_stored),
    };
    return RUN_SUITE(tests, gpu_open);
}
