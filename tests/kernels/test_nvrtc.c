/* The real NVRTC compiles every family for every SM version that it supports, with no warning.
 * tests/run: host, slow, 4 shards */
#include "tests/support/families.h"
#include "tests/support/ops.h"

#include "runtime/compile/nvrtc.h"
#include "runtime/problem/text.h"

#include <stdio.h>
#include <stdlib.h>

static const nvrtc *compiler;

/* NVRTC also warns of SM versions that it will drop, as "nvrtc: warning". */
static bool has_warning(const char *log)
{
    return strstr(log, "): warning") || strstr(log, "ptxas warning");
}

static void assert_compiles(const gsum_problem *problem, const gpu_model *gpu, const config *c)
{
    form f = form_of(problem);
    variant v;
    cubin code = {0};
    char *log = NULL;
    if (!shard_takes("%s %d", problem_print(problem).text, gpu->sm))
        return;
    assert_ok(generate_variant(&f, gpu, c, &v));
    if (compile_source(v.source, (compile_target){gpu->sm, 0, v.never_fuses}, &code, &log) !=
            GSUM_OK ||
        has_warning(log))
        fail_test("'%s' --set %s --compile sm_%d: %s", problem_print(problem).text, c->text,
                  gpu->sm, log ? log : gsum_last_error());
    free(log);
    assert_true(code.size > 4 && memcmp(code.bytes, "\177ELF", 4) == 0);
    for (int i = 0; i < v.npasses; i++)
        assert_non_null(
            memmem(code.bytes, code.size, v.passes[i].kernel, strlen(v.passes[i].kernel)));
    free(code.bytes);
    free(v.source);
}

/* Each kernel has another operator, type and config, to reach more of the templates. */
static void compile_every_family(int sm, rng *random)
{
    static int turn;
    gpu_model gpu = sample_gpu;
    gpu.sm = sm;
    EACH_FAMILY (s, &sample_gpu) {
        gsum_op op = op_at(turn++ % op_count());
        gsum_problem problem =
            shape_problem(s->shape, op, op_random_type(op, random), USUAL_EXTENT);
        op_randomise_options(&problem, random);
        if (rng_one_in(random, 4))
            problem.result_type = op_random_result_type(op, problem.type, random);
        config c;
        assert_true(config_of_family(&problem, &gpu, s->family, &c));
        c = config_wander(&problem, &gpu, c, random);
        assert_compiles(&problem, &gpu, &c);
    }
}

TEST(a_products_size_includes_the_padding_between_unlike_members)
{
    extern const script_file test_scripts[];
    /* An f64 and an f32; a c128 and a c64; a u64 and an i32. */
    static const char *const cases[][2] = {{"f32", "16"}, {"c64", "32"}, {"i32", "16"}};
    for (int i = 0; i < COUNT(cases); i++) {
        gsum_problem problem = problem_of("minmax %s 99", cases[i][0]);
        form f = form_of(&problem);
        config_list size = {0};
        assert_ok(generate_ask(&(generate_request){test_scripts,
                                                   "products",
                                                   "sum_and_max",
                                                   &f,
                                                   &sample_gpu,
                                                   {NULL},
                                                   configs_read,
                                                   &size}));
        assert_string_equal(size.items[0].text, cases[i][1]);
        free(size.items);
    }
}

TEST(every_operator_compiles_and_so_does_every_family_for_every_supported_sm)
{
    rng random = rng_seeded(1);
    assert_true(compiler->narchs > 0);
    for (int i = 0; i < compiler->narchs; i++)
        if (compiler->archs[i] >= 50)
            compile_every_family(compiler->archs[i], &random);
}

/* These use inline PTX and directed rounding, which the emulator replaces. */
TEST(each_operators_own_instructions_compile_for_the_oldest_and_newest_sm)
{
    static const char *const texts[] = {"sum i8 2^24",
                                        "sum u8 2^24",
                                        "sum bool 2^24",
                                        "sum f16 2^24",
                                        "sum bf16 2^24",
                                        "min f32 2^24",
                                        "max f16 2^24",
                                        "max f64 2^24",
                                        "logsumexp f16 2^24",
                                        "sum f32 2^24 exact",
                                        "dot f64 2^24 exact",
                                        "mean c64 2^24 exact partial",
                                        "sum f64 7 exact merge",
                                        "argmax f16 2^24",
                                        "argmin bf16 2^24",
                                        "stats e4m3 2^24 of=absmax,argmax,std where",
                                        "norm f32 99 list=all",
                                        "dot f64 99 list=each exact",
                                        "argmax bf16 99 list=each where"};
    const int ends[] = {compiler->archs[0], compiler->archs[compiler->narchs - 1]};
    gpu_model gpu = sample_gpu;
    for (int end = 0; end < COUNT(ends); end++)
        for (int i = 0; i < COUNT(texts); i++) {
            gsum_problem problem = problem_of("%s", texts[i]);
            config c;
            gpu.sm = ends[end];
            assert_true(config_for(&problem, &gpu, "", &c));
            assert_compiles(&problem, &gpu, &c);
        }
}

/* With PTX's prefetch in them, NVRTC 12.9 crashes. */
TEST(blocks_with_few_results_compile_for_the_newest_sm)
{
    static const char *const settings[] = {"block=512,lanes=256,rows=1,items=1",
                                           "block=128,lanes=128,rows=2,items=4"};
    gpu_model gpu = sample_gpu;
    gpu.sm = compiler->archs[compiler->narchs - 1];
    gsum_problem problem = problem_of("sum i32 37x1000000 axes=1");
    for (int i = 0; i < COUNT(settings); i++) {
        char text[96];
        config c;
        snprintf(text, sizeof text, "family=rows,finish=last,%s", settings[i]);
        assert_true(config_for(&problem, &gpu, text, &c));
        assert_compiles(&problem, &gpu, &c);
    }
}

TEST(maps_and_custom_reductions_compile)
{
    static const char *const texts[] = {
        "sum none 1e9 map_type=f64 map=\"1.0 / (i + 1)\"",
        "sum u32 999 map=\"x > 7\"",
        "sum c64 999 map=\"x * x\"",
        "argmax f16 99x999 axes=1 y=c64 z=bool parameters=bf16,c128 map=\"x + magnitude(y)\"",
        ("custom struct12 999x99 axes=0 code=\"typedef float3 Input; "
         "__device__ Input identity() { return {}; } "
         "__device__ Input combine(Input a, Input b) { return {a.x + b.x, 0, 0}; }\""),
        ("custom u8 1e6 result=u32 code=\"__device__ unsigned identity() { return 0; } "
         "__device__ unsigned combine(unsigned a, unsigned b) { return a + b; }\""),
    };
    for (int i = 0; i < COUNT(texts); i++) {
        gsum_problem problem = problem_of("%s", texts[i]);
        config c;
        assert_true(config_for(&problem, &sample_gpu, "", &c));
        assert_compiles(&problem, &sample_gpu, &c);
    }
}

TEST(the_compilers_message_names_the_line_of_the_users_text)
{
    static const char *const cases[][2] = {{"map=\"x +\\nmisspelt\"", "map(2) misspelt"},
                                           {"map=\"x +\"", "map("},
                                           {"map=\"x\" code=\"\\n\\nwrong a;\"", "code(3) wrong"}};
    for (int i = 0; i < COUNT(cases); i++) {
        gsum_problem problem = problem_of("sum f32 1000 %s", cases[i][0]);
        form f = form_of(&problem);
        config c;
        variant v;
        cubin code = {0};
        assert_true(config_for(&problem, &sample_gpu, "", &c));
        assert_ok(generate_variant(&f, &sample_gpu, &c, &v));
        assert_refused(compile_source(v.source, (compile_target){.sm = sample_gpu.sm}, &code, NULL),
                       GSUM_ERROR_COMPILE, cases[i][1]);
        free(v.source);
    }
}

int main(void)
{
    if (nvrtc_find((compile_target){.sm = 80}, &compiler) != GSUM_OK) {
        printf("it needs the real NVRTC: %s\n", gsum_last_error());
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_products_size_includes_the_padding_between_unlike_members),
        cmocka_unit_test(every_operator_compiles_and_so_does_every_family_for_every_supported_sm),
        cmocka_unit_test(each_operators_own_instructions_compile_for_the_oldest_and_newest_sm),
        cmocka_unit_test(blocks_with_few_results_compile_for_the_newest_sm),
        cmocka_unit_test(maps_and_custom_reductions_compile),
        cmocka_unit_test(the_compilers_message_names_the_line_of_the_users_text),
    };
    return RUN_SUITE(tests, NULL);
}
