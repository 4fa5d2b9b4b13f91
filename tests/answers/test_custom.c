/* Users' own reductions, over numbers and over structs of awkward sizes.
 * tests/run: slow, sanitize, 3 shards */
#include "tests/support/families.h"
#include "tests/support/trial.h"

#include "runtime/api/plan.h"
#include "runtime/problem/text.h"

#include <stdio.h>
#include <stdlib.h>

/* A struct of unsigned words. Each word combines as a + b - 1, so the identity is not all zeros. */
typedef struct record {
    const char *word;
    int word_bytes, words;
} record;

static const char *code_of(record shape)
{
    static char code[512];
    snprintf(code, sizeof code,
             "constexpr int N = %d;\n"
             "struct Input { unsigned %s w[N]; };\n"
             "__device__ Input identity() {\n"
             "    Input a;\n"
             "    for (int k = 0; k < N; k++) a.w[k] = 1;\n"
             "    return a;\n"
             "}\n"
             "__device__ Input combine(Input a, Input b) {\n"
             "    for (int k = 0; k < N; k++) a.w[k] += b.w[k] - 1;\n"
             "    return a;\n"
             "}\n",
             shape.words, shape.word);
    return code;
}

static void combine_on_host(record shape, unsigned char *total, const unsigned char *element)
{
    for (int at = 0; at < shape.words * shape.word_bytes; at += shape.word_bytes) {
        uint64_t a = 0, b = 0;
        memcpy(&a, total + at, shape.word_bytes);
        memcpy(&b, element + at, shape.word_bytes);
        a += b - 1;
        memcpy(total + at, &a, shape.word_bytes);
    }
}

/* Each result starts as the initial value or the identity, with a poisoned struct on each side. */
static unsigned char *right_records(record shape, const reference *r, const unsigned char *input,
                                    int shift)
{
    size_t size = (size_t)shape.words * shape.word_bytes, bytes = (walk_count(&r->kept) + 2) * size;
    unsigned char *right = memset(allocate(bytes), POISON, bytes);
    for (int64_t i = 0; i < walk_count(&r->kept); i++) {
        unsigned char *total = right + (1 + i) * size;
        for (size_t at = 0; at < size; at++)
            total[at] = at % shape.word_bytes == 0;
        if (shift > 0)
            memcpy(total, input - shift * size, size);
        for (int64_t j = 0; j < walk_count(&r->reduced); j++)
            combine_on_host(shape, total,
                            input +
                                (walk_offset(&r->kept, i) + walk_offset(&r->reduced, j)) * size);
    }
    return right;
}

/* The input starts `shift` structs into its allocation. A first struct before it is the initial
 * value. */
static void check_records(record shape, const gsum_problem *problem, const char *settings,
                          int shift)
{
    gsum_problem of_bytes = *problem;
    of_bytes.type = GSUM_U8;
    reference r = reference_of(&of_bytes);
    size_t size = (size_t)shape.words * shape.word_bytes;
    size_t bytes = (walk_length(&r.input) + shift) * size;
    size_t result_bytes = (walk_count(&r.kept) + 2) * size;
    unsigned char *host = allocate(bytes), *got = allocate(result_bytes);
    rng random = rng_seeded(bytes);
    for (size_t i = 0; i < bytes; i++)
        host[i] = (unsigned char)rng_next(&random);
    char *input = gpu_copy_of(host, bytes), *result = gpu_poisoned(result_bytes);

    form f = form_of(problem);
    gsum_plan *plan = NULL;
    gsum_extras extras = {.initial = shift == 1 ? (void *)host : shift ? input : NULL};
    extras.initial_place = shift > 1 ? GSUM_INITIAL_ON_DEVICE : GSUM_INITIAL_ON_HOST;
    assert_ok(plan_create(&plan, &f, gpu_device, settings));
    assert_ok(gsum_plan_run(plan, input + shift * size, result + size, &extras, gpu_stream));
    gpu_read(got, result, result_bytes);
    unsigned char *right = right_records(shape, &r, host + shift * size, shift);
    if (memcmp(got, right, result_bytes) != 0)
        fail_test("'%s' --set %s is wrong for %d of unsigned %s, at a shift of %d",
                  problem_print(problem).text, plan->selection.config.text, shape.words, shape.word,
                  shift);
    gsum_plan_destroy(plan);
    gpu_free(input);
    gpu_free(result);
    free(right);
    free(got);
    free(host);
}

static const record records[] = {{"char", 1, 1},      {"char", 1, 3},       {"int", 4, 3},
                                 {"long long", 8, 3}, {"long long", 8, 16}, {"short", 2, 5}};

TEST(every_family_reduces_structs_of_awkward_sizes_with_and_without_an_initial_value)
{
    rng random = rng_seeded(1);
    int turn = 0;
    EACH_FAMILY (s, &gpu_device->model)
        for (int i = 0; i < by_scale(1, 3, COUNT(records)); i++) {
            record shape = records[turn++ % COUNT(records)];
            gsum_problem problem = {.op = GSUM_CUSTOM, .code = code_of(shape)};
            problem.type = GSUM_STRUCT(shape.words * shape.word_bytes);
            config c;
            if (!family_try_place(s->family, &problem, by_scale(3000, 20000, 30000), &random, &c)) {
                assert_int_equal(problem.type, GSUM_STRUCT(128)); /* it may not fit in a tile */
                continue;
            }
            if (rng_one_in(&random, 2))
                c = config_wander(&problem, &gpu_device->model, c, &random);
            for (int shift = 0; shift < 3 && shard_takes("%d", turn); shift++)
                check_records(shape, &problem, c.text, shift);
        }
}

TEST(an_empty_reduction_gives_the_users_identity_or_the_initial_value)
{
    gsum_problem problem = problem_of("custom struct12 5x0 axes=1");
    problem.code = code_of(records[2]);
    for (int shift = 0; shift < 2 && shard_takes("empty"); shift++)
        check_records(records[2], &problem, NULL, shift);
}

#define ADDING(type)                                                                               \
    "__device__ " type " identity() { return 0; }\n"                                               \
    "__device__ " type " combine(" type " a, " type " b) { return a + b; }\n"

TEST(a_users_sum_maximum_and_mean_agree_with_the_built_in_ones)
{
    static const struct {
        const char *text, *code;
        gsum_op is;
    } cases[] = {
        {"f32 30011", ADDING("float"), GSUM_SUM},
        {"i16 37x900 axes=1 result=i64", ADDING("long long"), GSUM_SUM},
        {"f16 900x37 axes=0", ADDING("float"), GSUM_SUM},
        {"c128 9000", ADDING("c128"), GSUM_SUM},
        {"i8 3000x5 axes=1",
         "__device__ int identity() { return -128; }\n"
         "__device__ int combine(int a, int b) { return max(a, b); }",
         GSUM_MAX},
        {"f32 37x900 axes=1 accumulator=8",
         ADDING("double") "__device__ double finish(double a, long long n) { return a / n; }",
         GSUM_MEAN},
    };
    rng random = rng_seeded(2);
    for (int i = 0; i < COUNT(cases); i++) {
        trial t = {.problem = problem_of("custom %s", cases[i].text), .custom_is = cases[i].is};
        t.problem.code = cases[i].code;
        for (int run = 0; run < by_scale(1, 6, 6); run++)
            trial_run_variations(t, &random);
    }
}

TEST(the_initial_value_is_combined_before_finish)
{
    gsum_problem problem = problem_of("custom i32 3");
    problem.code =
        ADDING("int") "__device__ int finish(int a, long long n) { return a * 100 + n; }";
    TRIAL(problem, VALUES(1, 2, 3), .initial = INITIAL_ON_HOST, .initial_value = 10, EXPECT(1603));
}

static void reduce_floats(const gsum_problem *problem, const float *host, size_t bytes,
                          void *result)
{
    void *input = gpu_copy_of(host, bytes);
    assert_ok(gsum_reduce_to_host(problem, input, result, NULL, gpu_stream));
    gpu_free(input);
}

enum { POINTS = 9000 };

TEST(float4_pixels_sum_channel_by_channel)
{
    static float pixels[POINTS][4];
    float sums[3][4], right[3][4] = {0};
    for (int i = 0; i < POINTS; i++)
        for (int channel = 0; channel < 4; channel++) {
            pixels[i][channel] = (float)(i % (5 + channel));
            right[i % 3][channel] += pixels[i][channel];
        }
    gsum_problem problem = problem_of("custom struct16 %dx3 axes=0", POINTS / 3);
    problem.code = "typedef float4 Input;\n"
                   "__device__ float4 identity() { return {0, 0, 0, 0}; }\n"
                   "__device__ float4 combine(float4 a, float4 b) {\n"
                   "    return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};\n"
                   "}\n";
    reduce_floats(&problem, *pixels, sizeof pixels, sums);
    assert_memory_equal(sums, right, sizeof right);
}

TEST(the_manuals_bounding_box_holds_every_point_and_structs_reach_built_in_operators)
{
    static float points[POINTS][2];
    points[17][0] = -5, points[POINTS - 1][1] = -6, points[0][0] = 7, points[4321][1] = 8;
    gsum_problem p = {
        .op = GSUM_CUSTOM,
        .type = GSUM_STRUCT(8),
        .result_type = GSUM_STRUCT(16),
        .ndim = 1,
        .shape = {POINTS},
        .map = "{x, x}",
        .code = "typedef float2 Input;\n"
                "struct Box { float2 low, high; };\n"
                "__device__ Box identity() { return {{1e38f, 1e38f}, {-1e38f, -1e38f}}; }\n"
                "__device__ Box combine(Box a, Box b) {\n"
                "    return {{min(a.low.x, b.low.x), min(a.low.y, b.low.y)},\n"
                "            {max(a.high.x, b.high.x), max(a.high.y, b.high.y)}};\n"
                "}\n"};
    float box[4];
    reduce_floats(&p, *points, sizeof points, box);
    assert_memory_equal(box, ((float[]){-5, -6, 7, 8}), sizeof box);

    int64_t farthest = 0;
    p = problem_of("argmax struct8 %d map_type=f32 map=\"x.x * x.x + x.y * x.y\" "
                   "code=\"typedef float2 Input;\"",
                   POINTS);
    reduce_floats(&p, *points, sizeof points, &farthest);
    assert_int_equal(farthest, 4321);
}

TEST(the_largest_accumulator_counts_a_generated_sequence_in_64_bins)
{
    gsum_problem problem = problem_of("custom none 6403 result=i64 accumulator=256 map=\"one(i)\"");
    problem.code =
        "struct Bins { int n[64]; };\n"
        "__device__ Bins identity() { return {}; }\n"
        "__device__ Bins one(long long at) { Bins b = {}; b.n[at % 64] = 1; return b; }\n"
        "__device__ Bins combine(Bins a, Bins b) {\n"
        "    for (int k = 0; k < 64; k++) a.n[k] += b.n[k];\n"
        "    return a;\n"
        "}\n"
        "__device__ int finish(Bins b, long long) { return b.n[2] * 1000 + b.n[63]; }\n";
    int64_t got = 0;
    if (!shard_takes("bins"))
        return;
    assert_ok(gsum_reduce_to_host(&problem, NULL, &got, NULL, gpu_stream));
    assert_int_equal(got, 101100);
}

TEST(wrong_sizes_and_missing_functions_are_compile_errors)
{
    static const char *const cases[][3] = {
        {"f32 9", ADDING("double"), "accumulator_bytes"},
        {"f32 9 accumulator=8", ADDING("float"), "accumulator_bytes"},
        {"struct12 9 result=f32 map=\"x.x\"", "typedef float2 Input;" ADDING("float"), "12 bytes"},
        {"f32 9 result=struct12 accumulator=4", ADDING("float"), "result 12 bytes"},
        {"f32 9", "__device__ float identity() { return 0; }", "combine"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        gsum_plan *plan = NULL;
        gsum_problem problem = problem_of("custom %s", cases[i][0]);
        problem.code = cases[i][1];
        if (shard_takes("%d", i))
            assert_refused(gsum_plan_create(&plan, &problem, 0), GSUM_ERROR_COMPILE, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            every_family_reduces_structs_of_awkward_sizes_with_and_without_an_initial_value),
        cmocka_unit_test(an_empty_reduction_gives_the_users_identity_or_the_initial_value),
        cmocka_unit_test(a_users_sum_maximum_and_mean_agree_with_the_built_in_ones),
        cmocka_unit_test(the_initial_value_is_combined_before_finish),
        cmocka_unit_test(float4_pixels_sum_channel_by_channel),
        cmocka_unit_test(
            the_manuals_bounding_box_holds_every_point_and_structs_reach_built_in_operators),
        cmocka_unit_test(the_largest_accumulator_counts_a_generated_sequence_in_64_bins),
        cmocka_unit_test(wrong_sizes_and_missing_functions_are_compile_errors),
    };
    return RUN_SUITE(tests, gpu_open);
}
