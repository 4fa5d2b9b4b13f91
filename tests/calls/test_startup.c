/* What a new process finds: the kernel cache, and machines that lack something.
 * tests/run: emulator */
#include "tests/emulator/control.h"
#include "tests/support/gpu.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- The roles of the new process. */

static long compilations(void)
{
    return EMULATOR(calls)("nvrtcCompileProgram");
}

static void sum_a_ramp(int64_t count)
{
    int64_t sum = 0;
    assert_ok(gsum_sum_to_host(gpu_ramp(count), GSUM_I32, count, &sum, gpu_stream));
    assert_int_equal(sum, ramp_sum(count));
}

static void compile_once(void)
{
    gpu_open(NULL);
    sum_a_ramp(1000);
    sum_a_ramp(999);
    assert_int_equal(compilations(), 1);
}

static void compile_nothing(void)
{
    gpu_open(NULL);
    sum_a_ramp(1000);
    assert_int_equal(compilations(), 0);
}

/* Two exact sums, each of two launches. */
static int captured_dependent_launches(void)
{
    gpu_open(NULL);
    gpu_count_launches();
    gsum_problem problem = problem_of("sum f32 2^19 exact overlap");
    void *input = gpu_ramp(1 << 19), *result = gpu_poisoned(4);
    CUstream stream = gpu_new_stream();
    CUgraph graph = NULL;
    assert_ok(CU(StreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int call = 0; call < 2; call++)
        assert_ok(gsum_reduce(&problem, input, result, NULL, stream));
    assert_ok(CU(StreamEndCapture, stream, &graph));
    return gpu_dependent_launches;
}

static void capture_ordinary_launches(void)
{
    assert_int_equal(captured_dependent_launches(), 0);
}

static void capture_dependent_launches(void)
{
    assert_int_equal(captured_dependent_launches(), 4);
}

/* Each entrance must fail alike, and go on failing. */
static void expect_failure(gsum_status status, const char *words)
{
    gsum_problem problem = problem_of("sum i32 4");
    gsum_plan *plan = NULL;
    int32_t input[4] = {0};
    int64_t result = 7;
    double bandwidth = 0;
    assert_refused(gsum_plan_create(&plan, &problem, 0), status, words);
    assert_refused(gsum_sum(input, GSUM_I32, 4, &result, NULL), status, words);
    assert_refused(gsum_reduce_to_host(&problem, input, &result, NULL, NULL), status, words);
    assert_refused(gsum_device_bandwidth(0, &bandwidth), status, words);
    assert_int_equal(result, 7);
}

static void find_no_driver(void)
{
    expect_failure(GSUM_ERROR_NO_DRIVER, "driver libcuda");
}

static void find_an_old_driver(void)
{
    expect_failure(GSUM_ERROR_NO_DRIVER, "driver 12");
}

static void find_no_gpu(void)
{
    expect_failure(GSUM_ERROR_NO_DEVICE, "GPU");
}

static void find_no_nvrtc(void)
{
    gpu_open(NULL);
    void *result = gpu_poisoned(8);
    assert_refused(gsum_sum(gpu_ramp(4), GSUM_I32, 4, result, gpu_stream), GSUM_ERROR_NO_COMPILER,
                   getenv("WORDS"));
    assert_poisoned(result, 8);
}

static const role_entry roles[] = {
    {"compile once", compile_once},
    {"ordinary", capture_ordinary_launches},
    {"dependent", capture_dependent_launches},
    {"compile nothing", compile_nothing},
    {"no driver", find_no_driver},
    {"old driver", find_an_old_driver},
    {"no GPU", find_no_gpu},
    {"no NVRTC", find_no_nvrtc},
};

/* ---- The tests. */

#define assert_new_process(role, ...)                                                              \
    assert_int_equal(run_self(role, (const char *const[]){__VA_ARGS__, NULL}), 0)

TEST(a_second_process_compiles_nothing)
{
    assert_new_process("compile once", "GSUM_CACHE=a/new/folder");
    assert_new_process("compile nothing", "GSUM_CACHE=a/new/folder");
}

TEST(a_kernel_for_one_sm_is_not_taken_for_another)
{
    assert_new_process("compile once", "GSUM_CACHE=two", "GSUM_EMU_SM=80");
    assert_new_process("compile once", "GSUM_CACHE=two", "GSUM_EMU_SM=86");
    assert_new_process("compile nothing", "GSUM_CACHE=two", "GSUM_EMU_SM=80");
}

TEST(a_kernel_of_another_nvrtc_is_compiled_again_unless_there_is_none)
{
    assert_new_process("compile once", "GSUM_CACHE=changed", "GSUM_EMU_NVRTC_VERSION=12080");
    assert_new_process("compile once", "GSUM_CACHE=changed", "GSUM_EMU_NVRTC_VERSION=12090");
    assert_new_process("compile nothing", "GSUM_CACHE=changed", "GSUM_EMU_NVRTC_VERSION=12090");
    assert_new_process("compile nothing", "GSUM_CACHE=changed", "GSUM_NVRTC=./absent.so");
}

static enum { FLIP_FIRST, FLIP_MIDDLE, FLIP_LAST, CUT_SHORT, EMPTY, DAMAGES } damage;
static int damaged_files;

static int damage_file(const char *name, const struct stat *facts, int kind)
{
    if (kind != FTW_F || facts->st_size == 0)
        return 0;
    damaged_files++;
    if (damage >= CUT_SHORT)
        return truncate(name, damage == EMPTY ? 0 : facts->st_size - 1);
    long place = (facts->st_size - 1) * damage / FLIP_LAST;
    FILE *file = fopen(name, "r+");
    if (!file)
        return -1;
    fseek(file, place, SEEK_SET);
    int byte = fgetc(file);
    fseek(file, place, SEEK_SET);
    fputc(byte ^ 1, file);
    return fclose(file);
}

TEST(a_damaged_cached_kernel_is_a_miss_and_is_replaced)
{
    assert_new_process("compile once", "GSUM_CACHE=damaged");
    for (damage = 0; damage < DAMAGES; damage++) {
        damaged_files = 0;
        assert_int_equal(ftw("damaged", damage_file, 8), 0);
        assert_true(damaged_files > 0);
        assert_new_process("compile once", "GSUM_CACHE=damaged");
    }
    assert_new_process("compile nothing", "GSUM_CACHE=damaged");
}

static void write_junk(const char *name)
{
    FILE *file = fopen(name, "w");
    assert_non_null(file);
    fputs("This is neither a folder, nor a library, nor a database.\n", file);
    fclose(file);
}

TEST(reductions_work_with_nowhere_to_keep_kernels_and_a_damaged_database)
{
    write_junk("junk");
    assert_new_process("compile once", "GSUM_CACHE=junk/cache", "GSUM_DB=junk");
    assert_new_process("compile once",
                       "GSUM_CACHE=", "GSUM_DB=", "XDG_CACHE_HOME=", "XDG_DATA_HOME=", "HOME=");
}

/* The loader stops at an unusable library, so this hides a real driver too. */
TEST(a_missing_or_old_driver_is_named)
{
    assert_int_equal(mkdir("broken", 0700), 0);
    write_junk("broken/libcuda.so.1");
    assert_new_process("no driver", "LD_LIBRARY_PATH=broken");
    assert_new_process("old driver", "GSUM_EMU_DRIVER_VERSION=11080");
}

TEST(a_missing_gpu_is_named)
{
    assert_new_process("no GPU", "GSUM_EMU_DEVICES=0");
}

TEST(a_missing_nvrtc_is_named)
{
    assert_new_process("no NVRTC", "GSUM_CACHE=none", "GSUM_NVRTC=./absent.so", "WORDS=NVRTC");
}

TEST(an_nvrtc_that_does_not_suit_gets_the_version_to_install)
{
    assert_new_process("no NVRTC", "GSUM_CACHE=none", "GSUM_EMU_SM=50", "WORDS=NVRTC 12 sm_50");
    assert_new_process("no NVRTC", "GSUM_CACHE=none", "GSUM_EMU_DRIVER_VERSION=12040",
                       "WORDS=NVRTC 12");
}

/* The emulator, like a driver, loads a cubin only on a GPU of the same major version. */
TEST(a_gpu_that_nvrtc_does_not_list_gets_a_near_cubin_or_ptx)
{
    static const char *const gpus[] = {"GSUM_EMU_SM=103", "GSUM_EMU_SM=121", "GSUM_EMU_SM=110",
                                       "GSUM_EMU_SM=130"};
    static const char *const roles_in_turn[] = {"compile once", "compile nothing"};
    for (int i = 0; i < 2 * COUNT(gpus); i++)
        assert_new_process(roles_in_turn[i % 2], "GSUM_CACHE=unlisted", gpus[i / 2],
                           "GSUM_EMU_NVRTC_VERSION=12080",
                           "GSUM_EMU_NVRTC_ARCHS=75,90,100,101,120");
}

TEST(ptx_that_is_newer_than_the_driver_is_refused)
{
    assert_new_process("no NVRTC", "GSUM_CACHE=none", "GSUM_EMU_SM=130", "WORDS=NVRTC sm_130",
                       "GSUM_EMU_NVRTC_VERSION=12090", "GSUM_EMU_DRIVER_VERSION=12080");
}

TEST(an_sm_50_gpu_works_with_cuda_12)
{
    assert_new_process("compile once", "GSUM_CACHE=old", "GSUM_EMU_SM=50",
                       "GSUM_EMU_DRIVER_VERSION=12000", "GSUM_EMU_NVRTC_VERSION=12000");
}

TEST(dependent_launches_are_captured_only_from_cuda_12_3)
{
    assert_new_process("ordinary", "GSUM_EMU_DRIVER_VERSION=12020", "GSUM_EMU_NVRTC_VERSION=12000");
    assert_new_process("dependent", "GSUM_EMU_DRIVER_VERSION=12030",
                       "GSUM_EMU_NVRTC_VERSION=12000");
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return play_role(argv[1], roles, COUNT(roles));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_process_compiles_nothing),
        cmocka_unit_test(a_kernel_for_one_sm_is_not_taken_for_another),
        cmocka_unit_test(a_kernel_of_another_nvrtc_is_compiled_again_unless_there_is_none),
        cmocka_unit_test(a_damaged_cached_kernel_is_a_miss_and_is_replaced),
        cmocka_unit_test(reductions_work_with_nowhere_to_keep_kernels_and_a_damaged_database),
        cmocka_unit_test(a_missing_or_old_driver_is_named),
        cmocka_unit_test(a_missing_gpu_is_named),
        cmocka_unit_test(a_missing_nvrtc_is_named),
        cmocka_unit_test(an_nvrtc_that_does_not_suit_gets_the_version_to_install),
        cmocka_unit_test(a_gpu_that_nvrtc_does_not_list_gets_a_near_cubin_or_ptx),
        cmocka_unit_test(ptx_that_is_newer_than_the_driver_is_refused),
        cmocka_unit_test(an_sm_50_gpu_works_with_cuda_12),
        cmocka_unit_test(dependent_launches_are_captured_only_from_cuda_12_3),
    };
    return RUN_SUITE(tests, NULL);
}
