/* Users' maps: their inputs, index and parameters, and what happens when they are wrong.
 * tests/run: slow, sanitize, 3 shards */
#include "tests/support/families.h"
#include "tests/support/trial.h"
#include "tests/support/views.h"

#include <math.h>
#include <stdlib.h>

typedef struct twin_map {
    const char *text;
    host_map on_host;
} twin_map;

/* An expression that means the same in CUDA and, on real values, in C. */
#define MAP(name, expression)                                                                      \
    static any_value name##_on_host(const any_value *in, int64_t i, const any_value *p)            \
    {                                                                                              \
        value x = creall(in[0]), y = creall(in[1]), z = creall(in[2]), w = creall(in[3]);          \
        value p0 = creall(p[0]), p1 = creall(p[1]);                                                \
        (void)x, (void)y, (void)z, (void)w, (void)i, (void)p0, (void)p1;                           \
        return expression;                                                                         \
    }                                                                                              \
    static const twin_map name = {#expression, name##_on_host}

/* clang-format off */
MAP(of_one, x * x + i % 7);
MAP(of_two, x * y + x + i % 5 + p0);
MAP(of_three, x * y - z * p0 + 1);
MAP(of_four, x * y + z * 5 - w * x + i % 11 + p0 * p1);
MAP(of_none, i * 7 % 23 - p0);
MAP(the_index, i);
MAP(difference, x - y);
MAP(positive, x > 0);
MAP(halved, x * 0.5f);
MAP(harmonic, 1.0 / (i + 1));
/* clang-format on */

static trial mapped(gsum_problem problem, twin_map map)
{
    problem.map = map.text;
    return (trial){.problem = problem, .map = map.on_host, .parameters = {3, -2}};
}

/* u32 and u64 would make the expressions' arithmetic unsigned. */
static gsum_type random_operand_type(rng *random)
{
    static const gsum_type types[] = {GSUM_BOOL, GSUM_I8,  GSUM_I16,  GSUM_I32, GSUM_I64, GSUM_U8,
                                      GSUM_U16,  GSUM_F16, GSUM_BF16, GSUM_F32, GSUM_F64};
    return types[rng_between(random, 0, COUNT(types) - 1)];
}

/* As the first input lies, or in any order with any gaps, or broadcast along an axis. */
static void lay_out_other(const gsum_problem *problem, gsum_other *other, rng *random)
{
    gsum_problem kept = *problem;
    kept.naxes = GSUM_NO_AXES;
    randomise_result_layout(&kept, random);
    other->layout = kept.result_layout;
    memcpy(other->strides, kept.result_strides, sizeof other->strides);
    if (other->layout == GSUM_STRIDED && rng_one_in(random, 2))
        other->strides[rng_between(random, 0, problem->ndim - 1)] = 0;
}

static trial random_map(int inputs, rng *random)
{
    const twin_map maps[] = {of_none, of_one, of_two, of_three, of_four};
    static const int parameters[] = {1, 0, 1, 1, 2};
    static const gsum_type map_types[] = {GSUM_I32, GSUM_I64, GSUM_F32, GSUM_F64, GSUM_F16};
    gsum_problem p = {.type = inputs ? random_operand_type(random) : GSUM_NO_INPUT};
    do {
        p.op =
            rng_one_in(random, 3) ? GSUM_SUM : op_at(rng_between(random, GSUM_MIN, op_count() - 1));
        p.map_type = map_types[rng_between(random, 0, COUNT(map_types) - 1)];
    } while (p.op == GSUM_DOT || !op_takes(p.op, p.map_type));
    for (int i = 1; i < inputs; i++)
        p.others[i - 1].type = random_operand_type(random);
    for (int i = 0; i < parameters[inputs]; i++)
        p.parameter_types[i] = random_operand_type(random);
    trial t = mapped(p, maps[inputs]);
    t.parameters[0] = p.parameter_types[0] == GSUM_BOOL ? 1 : 3;
    t.parameters[1] = 1;
    return t;
}

static void run_twice(trial t, rng *random)
{
    for (int i = 0; i < by_scale(1, 2, 2); i++)
        trial_run_variations(t, random);
}

TEST(every_family_maps_one_to_four_inputs_of_mixed_types_and_alignments)
{
    rng random = rng_seeded(1);
    int turn = 0;
    EACH_FAMILY (s, &gpu_device->model)
        for (int i = 0; i < by_scale(1, 2, 4); i++) {
            trial t = random_map(4 - turn++ % 4, &random);
            config c = family_place(s->family, &t.problem, by_scale(5000, 20000, 40000), &random);
            c = config_wander(&t.problem, &gpu_device->model, c, &random);
            t.config = c.text;
            run_twice(t, &random);
        }
}

TEST(each_input_follows_its_own_strides_and_the_index_stays_row_major)
{
    rng random = rng_seeded(2);
    for (int i = 0; i < by_scale(5, 15, 40); i++) {
        trial t = random_map(i % 5, &random);
        gsum_problem view = random_view(&random, by_scale(3000, 10000, 30000));
        reference r = reference_of(&view);
        if (walk_count(&r.reduced) == 0)
            t.problem.op = GSUM_SUM;
        problem_take_view(&t.problem, &view);
        if (t.problem.type == GSUM_NO_INPUT && view.layout == GSUM_STRIDED) {
            t.problem.layout = GSUM_COLUMN_MAJOR;
            memset(t.problem.strides, 0, sizeof t.problem.strides);
        }
        for (int j = 0; j < GSUM_MAX_OTHERS && t.problem.others[j].type; j++)
            lay_out_other(&t.problem, &t.problem.others[j], &random);
        run_twice(t, &random);
    }
}

static void check(const char *text, twin_map map, const value *expected)
{
    trial t = mapped(problem_of("%s", text), map);
    t.expected = expected;
    trial_run(&t);
}

TEST(the_index_counts_over_all_axes_whatever_the_layout)
{
    check("sum none 100 map_type=i64", the_index, &(value){4950});
    check("max i8 30x40 order=F map_type=i32", the_index, &(value){1199});
    check("sum i8 30x40 strides=-1,30 axes=1 map_type=i64", the_index, NULL);
    check("argmax none 30x40 axes=0 map_type=i32", the_index, &(value){29});
    check("sum none 0 map_type=i32", the_index, &(value){0});
}

TEST(a_maps_value_has_the_widened_type_unless_map_type_says_otherwise)
{
    check("min u8 500 y=u8 y_strides=-1", difference, &(value){-3});
    check("min u16 500 y=u8 map_type=f32", difference, &(value){-3});
    check("min bool 500 y=bool", difference, &(value){-1});
    check("sum i32 500", positive, NULL);
    check("sum bf16 5001", halved, NULL);
    check("sum i16 5001 map_type=f32", halved, NULL);
}

TEST(skipnan_looks_at_the_maps_value)
{
    trial t = mapped(problem_of("mean f32 3000 y=f32 skipnan"), difference);
    t.values = (const value[]){INFINITY, 2, NAN};
    t.nvalues = 3;
    t.expected = &(value){0};
    trial_run(&t);
}

static any_value complex_on_host(const any_value *in, int64_t i, const any_value *p)
{
    (void)i;
    return conjl(in[0]) * in[1] - p[0] + in[0] * cimagl(in[1]);
}

static any_value eight_on_host(const any_value *in, int64_t i, const any_value *p)
{
    (void)i;
    return in[0] * p[0] + p[1] + p[2] + p[3] + p[4] + p[5] + cimagl(p[6]) + p[7];
}

TEST(complex_values_and_parameters_of_every_size_reach_the_map)
{
    trial t = mapped(problem_of("sum c64 3000 y=c64 parameters=c64"),
                     (twin_map){"conj(x) * y - p0 + x * y.im", complex_on_host});
    t.parameters[0] = 2 + 5 * I;
    trial_run(&t);
    TRIAL(problem_of("sum f64 3000 parameters=i8,f64,f16,i64,bool,bf16,c128,u32 "
                     "map=\"x * p0 + p1 + p2 + p3 + p4 + p5 + p6.im + p7\""),
          .map = eight_on_host, .parameters = {-7, 0x1p33, 2048, -0x1p35, 1, 512, 9 + 64 * I, 4e9});
}

static any_value distance_on_host(const any_value *in, int64_t i, const any_value *p)
{
    (void)i;
    return cabsl(in[0] - in[1]) * p[0];
}

TEST(the_manuals_examples_are_right)
{
    check("max f32 5000 y=f32 parameters=f32", (twin_map){"fabsf(x - y) * p0", distance_on_host},
          NULL);
    check("sum none 1e5 map_type=f64", harmonic, NULL);
}

static int64_t sum_of_ramp(const gsum_problem *problem)
{
    int64_t sum = 0;
    void *input = gpu_ramp(problem->shape[0]);
    assert_ok(gsum_reduce_to_host(problem, input, &sum, NULL, gpu_stream));
    gpu_free(input);
    return sum;
}

TEST(a_parameter_is_read_before_the_call_returns)
{
    enum { CALLS = 20 };
    gsum_problem problem = problem_of("sum i32 100 parameters=i32 map=\"x * p0\"");
    void *input = gpu_ramp(100);
    int64_t *sums = gpu_poisoned(CALLS * sizeof *sums);
    for (int32_t i = 0; i < CALLS; i++)
        assert_ok(
            gsum_reduce(&problem, input, sums + i, &(gsum_extras){.parameters = {&i}}, gpu_stream));
    for (int64_t i = 0; i < CALLS; i++)
        assert_int_equal(gpu_read_i64(sums + i), 5050 * i);
    gpu_free(input);
    gpu_free(sums);
}

TEST(text_may_change_or_be_freed_between_calls)
{
    char *map = strdup("x * K + 0"), *code = strdup("enum { K = 2 };");
    gsum_problem problem = {GSUM_SUM, GSUM_I32, 1, .shape = {100}, .map = map, .code = code};
    gsum_plan *plan = NULL;
    assert_ok(gsum_plan_create(&plan, &problem, 0));
    assert_int_equal(sum_of_ramp(&problem), 10100);
    *strchr(map, '0') = '1';
    assert_int_equal(sum_of_ramp(&problem), 10200);
    *strchr(code, '2') = '3';
    assert_int_equal(sum_of_ramp(&problem), 15250);
    free(map);
    free(code);

    int64_t sum = 0;
    void *input = gpu_ramp(100);
    assert_ok(gsum_plan_run_to_host(plan, input, &sum, NULL, gpu_stream));
    assert_int_equal(sum, 10100);
    gsum_plan_destroy(plan);
    gpu_free(input);
}

/* The templates have marks of their own, and names that a user may well choose too. */
TEST(text_reaches_the_compiler_as_it_was_written)
{
    gsum_problem problem = {GSUM_SUM, GSUM_I32, 1, .shape = {100}};
    problem.code = "/*\n@ error('no')\n${1 + nil} %s %1 \\\n*/\r\n"
                   "struct Acc { int Item; };\n"
                   "__device__ int map(Acc a) { return a.Item % 2; } // no newline";
    problem.map = "map({x})\n + 1 // odd ones count twice";
    assert_int_equal(sum_of_ramp(&problem), 150);
}

/* NVRTC writes map(1), and the emulator's compiler map:1:. */
TEST(an_include_is_refused_since_the_cache_could_not_see_it_change)
{
    gsum_problem problem = {GSUM_SUM, GSUM_I32, 1, .shape = {100}, .code = "\n # include \"k.h\""};
    gsum_plan *plan = NULL;
    assert_refused(gsum_plan_create(&plan, &problem, 0), GSUM_ERROR_INVALID, "code #include");
}

TEST(a_quoted_map_may_start_a_line)
{
    assert_string_equal(problem_of("sum f32 100\r\nmap=\"x\"").map, "x");
}

TEST(a_map_never_sees_an_index_outside_the_array)
{
    gsum_problem problem = problem_of("sum f32 300x301 axes=0 map=\"x * i\"");
    config c;
    assert_true(config_for(&problem, &sample_gpu, "family=columns,lanes=32,vector=4", &c));
    assert_false(config_for(&problem, &sample_gpu, "family=columns,lanes=32,vector=16", &c));
}

TEST(code_that_would_be_ignored_or_narrowed_is_refused)
{
    static const char *const cases[][2] = {
        {"sum i32 9 map=\"(long long)x * x\"", "map_type"},
        {"sum f32 9 result=f64 map=\"(double)x / 7\"", "map_type"},
        {"sum c64 9 result=c128 map=\"x.re / 7.0\"", "double c64 map_type"},
        {"max f32 9 map=\"x > 0 ? i : -1\"", "integer f32 map_type"},
        {"max f32 9 result=i64 map=\"(int)i\"", "integer f32 map_type"},
        {"max f32 9 result=i64 y=f64 map=\"y\"", "double f32 map_type"},
        {"sum f32 9 y=c64 map=\"x * y\"", "complex f32 map_type"},
        {"any i32 9 map=\"(long long)x << 32\"", "wider i32 map_type"},
        {"mean u32 9 map=\"x ? 1 : -1\"", "signed map_type"},
        {"min u64 9 map=\"x ? 1 : -1\"", "signed map_type"},
        {"sum i32 9 map=\"x + 1u\"", "unsigned map_type"},
        {"sum u8 9 map=\"(unsigned)x << 24\"", "unsigned map_type"},
        {"custom f32 9 code=\"__device__ int identity() { return 0; } "
         "__device__ float combine(float a, float b) { return a + b; }\"",
         "combine identity"},
    };
    gsum_plan *plan = NULL;
    gsum_problem problem = problem_of("sum f32 9 code=\"__device__ float identity();\"");
    assert_refused(gsum_plan_create(&plan, &problem, 0), GSUM_ERROR_INVALID, "code map custom");
    for (int i = 0; i < COUNT(cases); i++) {
        problem = problem_of("%s", cases[i][0]);
        assert_refused(gsum_plan_create(&plan, &problem, 0), GSUM_ERROR_COMPILE, cases[i][1]);
    }
}

TEST(a_map_may_change_the_sign_if_it_says_so_or_that_cannot_show)
{
    TRIAL(problem_of("sum u32 3 map_type=i32 map=\"x ? 1 : -1\""), VALUES(0, 0, 1), EXPECT(-1));
    TRIAL(problem_of("sum u32 3 map=\"x > 0\""), VALUES(0, 0, 7), EXPECT(1));
    TRIAL(problem_of("count_nonzero i32 3 map=\"x & 0x80000000\""), VALUES(-1, 0, -7), EXPECT(2));
    TRIAL(problem_of("count_nonzero f32 7 map=\"i %% 2\""), VALUES(1), EXPECT(3));
}

TEST(a_map_may_use_the_common_constants_and_sized_integers)
{
    gsum_problem problem = problem_of(
        "sum i32 100 map_type=i64 map=\"x < INFINITY && NAN != NAN ? (int64_t)(M_PI * 100) : 0\"");
    assert_int_equal(sum_of_ramp(&problem), 31400);
}

TEST(a_mistake_points_at_the_users_line_and_the_library_goes_on)
{
    static const char *const cases[][3] = {
        {"x + misspelt", NULL, "map(1)|map:1: misspelt"},
        {"x +\n1 +\ny", NULL, "map(3)|map:3:"},
        {"f(x)", "\n__device__ int f(int a) { return b; }", "code(2)|code:2:"},
    };
    gsum_problem problem = {GSUM_SUM, GSUM_I32, 1, .shape = {100}};
    void *input = gpu_ramp(100), *result = gpu_poisoned(sizeof(int64_t));
    for (int i = 0; i < COUNT(cases); i++) {
        gsum_plan *plan = NULL;
        problem.map = cases[i][0];
        problem.code = cases[i][1];
        if (!shard_takes("%s", problem.map))
            continue;
        assert_refused(gsum_reduce(&problem, input, result, NULL, gpu_stream), GSUM_ERROR_COMPILE,
                       cases[i][2]);
        assert_refused(gsum_plan_create(&plan, &problem, 0), GSUM_ERROR_COMPILE, cases[i][2]);
        assert_poisoned(result, sizeof(int64_t));
    }
    problem.map = "x + 1";
    problem.code = NULL;
    assert_int_equal(sum_of_ramp(&problem), 5150);
    gpu_free(input);
    gpu_free(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_family_maps_one_to_four_inputs_of_mixed_types_and_alignments),
        cmocka_unit_test(each_input_follows_its_own_strides_and_the_index_stays_row_major),
        cmocka_unit_test(the_index_counts_over_all_axes_whatever_the_layout),
        cmocka_unit_test(a_maps_value_has_the_widened_type_unless_map_type_says_otherwise),
        cmocka_unit_test(skipnan_looks_at_the_maps_value),
        cmocka_unit_test(complex_values_and_parameters_of_every_size_reach_the_map),
        cmocka_unit_test(the_manuals_examples_are_right),
        cmocka_unit_test(a_parameter_is_read_before_the_call_returns),
        cmocka_unit_test(text_may_change_or_be_freed_between_calls),
        cmocka_unit_test(text_reaches_the_compiler_as_it_was_written),
        cmocka_unit_test(a_mistake_points_at_the_users_line_and_the_library_goes_on),
        cmocka_unit_test(a_quoted_map_may_start_a_line),
        cmocka_unit_test(an_include_is_refused_since_the_cache_could_not_see_it_change),
        cmocka_unit_test(code_that_would_be_ignored_or_narrowed_is_refused),
        cmocka_unit_test(a_map_never_sees_an_index_outside_the_array),
        cmocka_unit_test(a_map_may_change_the_sign_if_it_says_so_or_that_cannot_show),
        cmocka_unit_test(a_map_may_use_the_common_constants_and_sized_integers),
    };
    return RUN_SUITE(tests, gpu_open);
}
