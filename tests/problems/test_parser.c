/* The text form of a problem, as people type it and as gsum prints it.
 * tests/run: host */
#include "tests/support/ops.h"
#include "tests/support/reference/reference.h"
#include "tests/support/views.h"

#include "runtime/problem/text.h"
#include "tools/cli/cli.h"

#include <stdlib.h>
#include <string.h>

static void assert_parses_as(const char *text, gsum_problem expected)
{
    gsum_problem got = problem_of("%s", text);
    if (memcmp(&got, &expected, sizeof got) != 0) /* NOLINT: a gsum_problem has no padding */
        fail_test("'%s' was read as '%s'", text, problem_print(&got).text);
}

TEST(each_part_of_the_text_sets_its_field)
{
    assert_parses_as("sum f32 2^24",
                     (gsum_problem){.type = GSUM_F32, .ndim = 1, .shape = {16777216}});
    assert_parses_as(
        "mean f32 4000x3000 axes=1 order=F",
        (gsum_problem){
            GSUM_MEAN, GSUM_F32, 2, GSUM_COLUMN_MAJOR, {4000, 3000}, .naxes = 1, .axes = {1}});
    assert_parses_as(
        "sum i8 5e9 result=f64",
        (gsum_problem){GSUM_SUM, GSUM_I8, 1, .shape = {5000000000}, .result_type = GSUM_F64});
    assert_parses_as(
        "max bf16 20x2 strides=-1,32 axes=0,1",
        (gsum_problem){
            GSUM_MAX, GSUM_BF16, 2, GSUM_STRIDED, {20, 2}, {-1, 32}, .naxes = 2, .axes = {0, 1}});
}

TEST(each_option_of_an_operator_sets_its_field)
{
    assert_parses_as("var f32 8 skipnan ddof=1", (gsum_problem){GSUM_VAR, GSUM_F32, 1, .shape = {8},
                                                                .flags = GSUM_SKIPNAN, .ddof = 1});
    assert_parses_as(
        "sum f32 8 y=i8 y_strides=-2 z=c64 z_order=F w=struct3 map_type=f64 parameters=u8,c128",
        (gsum_problem){GSUM_SUM, GSUM_F32, 1, .shape = {8},
                       .others = {{GSUM_I8, GSUM_STRIDED, {-2}},
                                  {GSUM_C64, GSUM_COLUMN_MAJOR, {0}},
                                  {.type = GSUM_STRUCT(3)}},
                       .map_type = GSUM_F64, .parameter_types = {GSUM_U8, GSUM_C128}});
    assert_parses_as("custom none 8 result=struct128 accumulator=256",
                     (gsum_problem){GSUM_CUSTOM, GSUM_NO_INPUT, 1, .shape = {8},
                                    .result_type = GSUM_STRUCT(128), .accumulator_bytes = 256});
}

TEST(quoted_code_is_kept_as_typed_and_outlives_the_text)
{
    char text[] =
        "sum f32 4x2 MAP = \"F(x)  ** 2 # axes=0\" axes=1 code=\"A\\n\\\"b\\\" \\\\\" # \"";
    gsum_problem problem;
    assert_ok(gsum_problem_parse(&problem, text));
    memset(text, 0, sizeof text);
    assert_string_equal(problem.map, "F(x)  ** 2 # axes=0");
    assert_string_equal(problem.code, "A\n\"b\" \\");
    assert_int_equal(problem.axes[0], 1);
}

TEST(the_manuals_examples_are_read)
{
    assert_string_equal(
        problem_of("max f32 2^24 y=f32 parameters=f32 map=\"fabsf(x - y) * p0\"").map,
        "fabsf(x - y) * p0");
    assert_int_equal(problem_of("sum none 1e9 map_type=f64 map=\"1.0 / (i + 1)\"").type,
                     GSUM_NO_INPUT);
    assert_string_equal(problem_of("custom struct8 1e6 result=struct16 map=\"{x, x}\" "
                                   "code=\"typedef float2 Input;\\n...\"")
                            .code,
                        "typedef float2 Input;\n...");
}

TEST(every_type_and_operator_has_its_name)
{
    static const char *const types[] = {"bool", "i8",  "i16",  "i32", "i64", "u8",  "u16", "u32",
                                        "u64",  "f16", "bf16", "f32", "f64", "c64", "c128"};
    EACH_TYPE_WITH_COMPLEX (type)
        assert_int_equal(problem_of("sum %s 4", types[type - GSUM_BOOL]).type, type);
    EACH_OP (op)
        assert_int_equal(problem_of("%s i32 4", op_name(op)).op, op);
}

TEST(other_spellings_give_the_same_problem_as_the_clean_one)
{
    static const char *const pairs[][2] = {
        {"sum f32 8", "sum float32 8"},
        {"sum f32 8", "sum float 8"},
        {"sum f32 8", "SUM FP32 8"},
        {"sum f32 8", "  sum \t f32   8  "},
        {"sum f32 8", "sum f32 8\r\n"},
        {"sum f32 8", "sum f32 8 # the residual"},
        {"sum f32 8", "\xef\xbb\xbfsum f32 8"},
        {"sum f32 1048576", "sum f32 2^20"},
        {"sum f32 1048576", "sum f32 2**20"},
        {"sum f32 1000000", "sum f32 1e6"},
        {"sum f32 1000000", "sum f32 1E6"},
        {"sum f32 1000000", "sum f32 1_000_000"},
        {"sum f32 4000x3000", "sum f32 4000×3000"},
        {"sum f32 4000x3000", "sum f32 4000X3000"},
        {"sum f32 4000x3000", "sum f32 4000 x 3000"},
        {"sum f32 4000x3000", "sum f32 (4000, 3000)"},
        {"sum f32 0x2", "sum f32 (0, 2)"},
        {"sum f32 16777216x3", "sum f32 2^24x3"},
        {"sum f32 4x3 axes=1", "sum f32 4x3 axis=1"},
        {"sum f32 4x3 axes=1", "sum f32 4x3 AXES = 1"},
        {"sum f32 4x3x2 axes=0,2", "sum f32 4x3x2 axes=(0, 2)"},
        {"sum f32 4x3 axes=1 order=F", "sum f32 4x3 order=f axes=1"},
        {"sum f32 4 result=f64", "sum f32 4 result=double"},
    };
    for (int i = 0; i < COUNT(pairs); i++)
        assert_parses_as(pairs[i][1], problem_of("%s", pairs[i][0]));
}

TEST(wrong_text_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        {"", "operator|empty"},
        {"sum", "type"},
        {"sum f32", "shape"},
        {"summ f32 8", "summ operator"},
        {"sum f33 8", "f33 type"},
        {"sum f32 8 result=f128", "f128"},
        {"sum f32 eight", "eight"},
        {"sum f32 -8", "-8"},
        {"sum f32 1.5", "1.5"},
        {"sum f32 8x", "8x|shape"},
        {"sum f32 3*2^20", "3*2^20 ambiguous"},
        {"sum f32 (3 * 4, 2) axes=1", "3*4 ambiguous"},
        {"sum f32 40 30 axes=1", "40x30"},
        {"nanmean f32 100", "skipnan"},
        {"sum 10 f32", "operator type shape"},
        {"sum f32 2^63", "2^63"},
        {"sum f32 1e19", "1e19"},
        {"sum f32 99999999999999999999", "99999999999999999999"},
        {"sum f32 1x1x1x1x1x1x1x1x1", "8"},
        {"sum f32 4x3 strides=1", "strides"},
        {"sum f32 4x3 strides=3,1 order=F", "strides order"},
        {"sum f32 4x3 order=Z", "order"},
        {"sum f32 4x3 axes=0 axes=1", "axes"},
        {"sum f32 4x3 axes=", "axes"},
        {"sum f32 4x3 axes=4294967296", "4294967296"},
        {"sum f32 4x3 colour=red", "colour"},
        {"sum f32 8 map=x", "map quotes"},
        {"sum f32 8 map=\"x", "map closed"},
        {"sum f32 8 map=\"x\" map=\"x\"", "map twice"},
        {"sum f32 8 axes=\"0\"", "quotes"},
        {"sum f32 8 skipnan=0", "skipnan"},
        {"var f32 8 ddof=2^40", "ddof range"},
        {"var f32 8 ddof=one", "ddof one"},
        {"custom struct129 8", "struct129"},
        {"sum f32 8 y=f32 y_strides=1,1", "y_strides"},
        {"sum f32 8 parameters=i8,i8,i8,i8,i8,i8,i8,i8,i8", "8 parameters"},
    };
    gsum_problem problem;
    for (int i = 0; i < COUNT(cases); i++)
        check_status(gsum_problem_parse(&problem, cases[i][0]), GSUM_ERROR_INVALID, cases[i][1],
                     cases[i][0], __FILE__, __LINE__);
    assert_refused(gsum_problem_parse(&problem, NULL), GSUM_ERROR_INVALID, "text null");
    assert_refused(gsum_problem_parse(NULL, "sum f32 8"), GSUM_ERROR_INVALID, "problem null");
}

TEST(a_near_miss_gets_a_suggestion)
{
    gsum_problem problem;
    assert_refused(gsum_problem_parse(&problem, "maen f32 8"), GSUM_ERROR_INVALID, "mean");
    assert_refused(gsum_problem_parse(&problem, "sum f32 8 stirdes=1"), GSUM_ERROR_INVALID,
                   "strides");
}

TEST(very_long_text_is_refused)
{
    enum { LENGTH = 100000 };
    char *text = memset(allocate(LENGTH + 1), 'x', LENGTH);
    gsum_problem problem;
    gsum_status status = gsum_problem_parse(&problem, text);
    free(text);
    assert_int_equal(status, GSUM_ERROR_INVALID);
}

TEST(clean_text_is_printed_as_it_was_typed)
{
    static const char *const texts[] = {
        "sum f32 2^24",
        "mean f32 4000x4000 axes=1 order=F",
        "sum f64 20x2 strides=1,32 axes=0",
        "sum i8 7 result=f64",
        "std c64 7 ddof=1 skipnan",
        "var f32 7 ddof=-1.5",
        "sum f32 7 overlap",
        "dot f32 7 y=bool",
        "dot f16 7x3 axes=1 y_strides=0,1",
        "max i8 7x3 y=f32 y_order=F z=struct3 map_type=f32 parameters=f32,i64",
        "custom none 7 result=struct16 accumulator=24"};
    for (int i = 0; i < COUNT(texts); i++) {
        gsum_problem problem = problem_of("%s", texts[i]);
        assert_string_equal(problem_print(&problem).text, texts[i]);
    }
}

static bool same_walk(const walk *a, const walk *b)
{
    return a->ndim == b->ndim && memcmp(a->shape, b->shape, sizeof a->shape) == 0 &&
           memcmp(a->strides, b->strides, sizeof a->strides) == 0;
}

TEST(a_printed_problem_reads_back_as_the_same_problem)
{
    rng random = rng_seeded(1);
    for (int i = 0; i < 3000; i++) {
        gsum_problem problem = i ? random_view(&random, INT64_C(1) << 40) : (gsum_problem){0};
        problem.op = rng_between(&random, GSUM_SUM, GSUM_MEAN);
        problem.type = rng_between(&random, GSUM_BOOL, GSUM_F64);
        problem.result_type = rng_between(&random, GSUM_TYPE_DEFAULT, GSUM_F64);
        randomise_result_layout(&problem, &random);
        problem_text text = problem_print(&problem);
        gsum_problem again = problem_of("%s", text.text);
        reference a = reference_of(&problem), b = reference_of(&again);
        if (a.op != b.op || a.type != b.type || a.result_type != b.result_type ||
            !same_walk(&a.input, &b.input) || !same_walk(&a.kept, &b.kept) ||
            !same_walk(&a.result, &b.result))
            fail_test("'%s' reads back as another problem", text.text);
    }
}

TEST(counts_are_read_exactly)
{
    static const struct {
        const char *text;
        int64_t count;
    } cases[] = {{"0", 0},        {"4_096", 4096},
                 {"2**12", 4096}, {"2^62", INT64_C(4611686018427387904)},
                 {"2.5e3", 2500}, {"9007199254740993", INT64_C(9007199254740993)}};
    int64_t count = -1;
    for (int i = 0; i < COUNT(cases); i++) {
        assert_ok(cli_parse_count(cases[i].text, &count));
        assert_int_equal(count, cases[i].count);
    }
    assert_refused(cli_parse_count("12 apples", &count), GSUM_ERROR_INVALID, "apples");
}

TEST(sm_versions_have_several_spellings)
{
    static const char *const texts[] = {"90", "9.0", "sm_90", "SM_90", "sm_90a"};
    int sm = 0;
    for (int i = 0; i < COUNT(texts); i++) {
        assert_ok(cli_parse_sm(texts[i], &sm));
        assert_int_equal(sm, 90);
    }
    assert_ok(cli_parse_sm("12.1", &sm));
    assert_int_equal(sm, 121);
    assert_refused(cli_parse_sm("hopper", &sm), GSUM_ERROR_INVALID, "hopper");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_part_of_the_text_sets_its_field),
        cmocka_unit_test(each_option_of_an_operator_sets_its_field),
        cmocka_unit_test(quoted_code_is_kept_as_typed_and_outlives_the_text),
        cmocka_unit_test(the_manuals_examples_are_read),
        cmocka_unit_test(every_type_and_operator_has_its_name),
        cmocka_unit_test(other_spellings_give_the_same_problem_as_the_clean_one),
        cmocka_unit_test(wrong_text_is_refused_with_its_cause),
        cmocka_unit_test(a_near_miss_gets_a_suggestion),
        cmocka_unit_test(very_long_text_is_refused),
        cmocka_unit_test(clean_text_is_printed_as_it_was_typed),
        cmocka_unit_test(a_printed_problem_reads_back_as_the_same_problem),
        cmocka_unit_test(counts_are_read_exactly),
        cmocka_unit_test(sm_versions_have_several_spellings),
    };
    return RUN_SUITE(tests, NULL);
}
