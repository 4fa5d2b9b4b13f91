/* The two 8-bit floats, which only inputs may have.
 * tests/run: sanitize */
#include "tests/support/gpu.h"
#include "tests/support/values.h"

#include <math.h>

static const struct format {
    const char *name;
    int fraction_bits, bias;
} formats[] = {{"e4m3", 3, 7}, {"e5m2", 2, 15}};

/* As the OCP's specification of 8-bit floats defines them. */
static float decoded(const struct format *f, int bits)
{
    int exponent = (bits & 127) >> f->fraction_bits, fraction = bits % (1 << f->fraction_bits);
    float size = exponent ? ldexpf((float)((1 << f->fraction_bits) + fraction),
                                   exponent - f->bias - f->fraction_bits)
                          : ldexpf((float)fraction, 1 - f->bias - f->fraction_bits);
    if ((bits & 127) == 127 || (exponent == 31 && fraction))
        return NAN;
    return (exponent == 31 ? INFINITY : size) * (bits & 128 ? -1.0F : 1.0F);
}

static void *every_code(int times)
{
    unsigned char codes[256];
    for (int i = 0; i < 256; i++)
        codes[i] = (unsigned char)i;
    void *x = gpu_allocate(256 * (size_t)times);
    gpu_fill(x, 256 * (size_t)times, codes, sizeof codes);
    return x;
}

TEST(every_code_has_its_value)
{
    void *x = every_code(40);
    for (const struct format *f = formats; f < formats + COUNT(formats); f++) {
        gsum_problem problem = problem_of("max %s 40x256 axes=0", f->name);
        float got[256];
        assert_ok(gsum_reduce_to_host(&problem, x, got, NULL, gpu_stream));
        for (int i = 0; i < 256; i++)
            assert_true(value_same(got[i], decoded(f, i)));
    }
    gpu_free(x);
}

TEST(operators_take_them_as_f32)
{
    static const struct {
        const char *op, *options;
        int first, count;
        double right[2];
    } cases[] = {
        {"absmax", "skipnan", 128, 124, {352, 57344}},
        {"count_nan", "", 0, 1024, {8, 24}},
        {"argmin", "skipnan", 1, 1000, {253, 251}},
        {"sum", "exact", 1, 4, {10 * 0x1p-9, 10 * 0x1p-16}},
        {"dot", "", 1, 3, {14 * 0x1p-18, 14 * 0x1p-32}},
    };
    char *x = every_code(4);
    for (int i = 0; i < 2 * COUNT(cases); i++) {
        gsum_problem problem =
            problem_of("%s %s %d %s result=f64", cases[i / 2].op, formats[i % 2].name,
                       cases[i / 2].count, cases[i / 2].options);
        const char *first = x + cases[i / 2].first;
        gsum_extras extras = {.others = {problem.op == GSUM_DOT ? first : NULL}};
        double got = 0;
        assert_ok(gsum_reduce_to_host(&problem, first, &got, &extras, gpu_stream));
        assert_true(got == cases[i / 2].right[i % 2]);
    }
    float sum = 0;
    assert_ok(gsum_sum_to_host(x, GSUM_E4M3, 4, &sum, gpu_stream));
    assert_true(sum == 6 * 0x1p-9F);
    gpu_free(x);
}

TEST(nothing_but_an_input_may_be_one)
{
    static const char *const problems[] = {"max f32 9 result=e4m3", "sum f32 9 map_type=e5m2",
                                           "runs e4m3 9"};
    for (int i = 0; i < COUNT(problems); i++)
        assert_refused(gsum_problem_parse(&(gsum_problem){0}, problems[i]), GSUM_ERROR_INVALID,
                       "8-bit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_has_its_value),
        cmocka_unit_test(operators_take_them_as_f32),
        cmocka_unit_test(nothing_but_an_input_may_be_one),
    };
    return RUN_SUITE(tests, gpu_open);
}
