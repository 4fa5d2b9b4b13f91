/* Exported headers on the emulator: inside a user's kernel, and through their launchers.
 * tests/run: emulator */
#include "tests/header/record.h"
#include "tests/support/families.h"
#include "tests/support/gpu.h"

#include "base/paths.h"
#include "runtime/compile/compile.h"

#include <stdio.h>
#include <stdlib.h>

static CUlibrary library;

/* The emulator has no includes, and gives one prelude to all the headers. */
static void append(FILE *out, const char *variable, const char *folder, const char *name)
{
    path file;
    assert_true(path_format(&file, "%s/tests/%s/%s", getenv(variable), folder, name));
    FILE *in = fopen(file.text, "re");
    if (!in)
        fail_test("cannot read %s", file.text);
    char *line = NULL;
    bool in_prelude = false;
    for (size_t size = 0; getline(&line, &size, in) > 0;) {
        in_prelude |= strstr(line, "// ---- prelude") == line;
        if (!in_prelude && strstr(line, "#include") != line)
            fputs(line, out);
        in_prelude &= strstr(line, "// ---- end of prelude") != line;
    }
    free(line);
    fclose(in);
}

static int load_kernels(void **state)
{
    static const char *const headers[] = {"two.cuh",    "one.cuh",     "place.cuh",
                                          "mapped.cuh", "columns.cuh", "backwards.cuh",
                                          "pairs.cuh",  "last.cuh",    "overlapping.cuh"};
    gpu_open(state);
    char *source = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&source, &size);
    fputs("// ---- prelude ----\n// ---- end of prelude ----\n", out);
    append(out, "GSUM_SOURCE", "header", "record.h");
    append(out, "GSUM_SOURCE", "header", "runtime.cuh");
    for (int i = 0; i < COUNT(headers); i++)
        append(out, "BUILD", "exported", headers[i]);
    append(out, "GSUM_SOURCE", "header", "checks.cuh");
    append(out, "GSUM_SOURCE", "header", "emulated.cuh");
    fclose(out);

    cubin code;
    assert_ok(compile_source(source, (compile_target){.sm = gpu_device->model.sm}, &code, NULL));
    assert_ok(CU(LibraryLoadData, &library, code.bytes, NULL, NULL, 0, NULL, NULL, 0));
    free(code.bytes);
    free(source);
    return 0;
}

static void run(const char *name, unsigned blocks, unsigned threads, void **parameters)
{
    CUkernel kernel = NULL;
    CUlaunchConfig shape = {blocks, 1, 1, threads, 1, 1, 0, gpu_stream, NULL, 0};
    assert_ok(CU(LibraryGetKernel, &kernel, library, name));
    assert_ok(CU(LaunchKernelEx, &shape, (CUfunction)kernel, parameters, NULL));
    assert_ok(CU(StreamSynchronize, gpu_stream));
}

static void check_grid(int threads, int count)
{
    enum { BLOCKS = 3 };
    void *ramp = gpu_ramp(count < 40 ? 40 : count);
    int64_t *partials = gpu_poisoned(BLOCKS * sizeof *partials);
    void *wrong = gpu_copy_of(&(int64_t){0}, sizeof(int64_t));
    run("check", BLOCKS, (unsigned)threads, (void *[]){&ramp, &count, &partials, &wrong});
    if (gpu_read_i64(wrong) != 0)
        fail_test("%d threads got wrong answers from %d elements", threads, count);
    int64_t sum = 0;
    for (int block = 0; block < BLOCKS; block++)
        sum += gpu_read_i64(partials + block);
    assert_int_equal(sum, ramp_sum(count));
    gpu_free(ramp);
    gpu_free(partials);
    gpu_free(wrong);
}

TEST(blocks_of_any_size_reduce_a_users_types_again_and_again)
{
    static const int sizes[] = {1, 7, 32, 33, 96, 1000, 1024};
    for (int i = 0; i < COUNT(sizes); i++) {
        int tile = 8 * sizes[i]; /* as tests/header/export sets it */
        const int counts[] = {0, 1, tile - 1, tile + 1, 4 * tile + 3};
        for (int c = 0; c < COUNT(counts); c++)
            check_grid(sizes[i], counts[c]);
    }
}

/* Every result starts as 1000, and the input is 1, 2, ... */
typedef struct outcome {
    launcher_record record;
    int64_t results[5];
} outcome;

/* `header` is a letter from tests/header/emulated.cuh. */
static outcome launched(char header, int64_t count, int64_t input_length, int compiled_sm)
{
    outcome seen = {{.compiled_sm = compiled_sm}, {1000, 1000, 1000, 1000, 1000}};
    outcome *shared = gpu_copy_of(&seen, sizeof seen);
    void *bytes = gpu_poisoned(sizeof(size_t));
    run("workspace_bytes", 1, 1, (void *[]){&header, &bytes});
    void *workspace = gpu_read_i64(bytes) ? gpu_poisoned((size_t)gpu_read_i64(bytes)) : NULL;
    void *input = input_length ? gpu_ramp(input_length) : NULL;
    void *results = shared->results;
    run("call_launcher", 1, 1, (void *[]){&shared, &header, &input, &count, &results, &workspace});
    gpu_read(&seen, shared, sizeof seen);
    for (int i = 0; i < seen.record.nlaunches; i++) {
        const recorded_launch *launch = &seen.record.launches[i];
        run("replay", launch->blocks, launch->threads,
            (void *[]){&(void *){&shared->record.launches[i]}});
    }
    gpu_read(&seen, shared, sizeof seen);
    void *buffers[] = {shared, bytes, workspace, input};
    for (int i = 0; i < COUNT(buffers); i++)
        if (buffers[i])
            gpu_free(buffers[i]);
    return seen;
}

static const int64_t counts[] = {0, 1, 5, 2047, 2048, 2049, 40001, 300007};

TEST(a_whole_arrays_launcher_takes_any_count)
{
    for (int i = 0; i < COUNT(counts); i++) {
        int64_t n = counts[i];
        assert_int_equal(launched('t', n, n, 90).results[0], ramp_sum(n));
        assert_int_equal(launched('l', n, n, 90).results[0], ramp_sum(n));
    }
    assert_int_equal((int32_t)launched('o', 40001, 40001, 90).results[0], 40001);
}

TEST(a_launcher_schedules_each_count_as_the_library_does)
{
    enum { NAMED_SIZES = 6 };
    const gpu_model gpu = {.sm = 90, .multiprocessors = 132};
    const config c = {"block=128,items=2,unroll=2,finish=two,grid=1"};
    for (int i = 1; i < COUNT(counts); i++) {
        gsum_problem problem = problem_of("sum i32 %lld", (long long)counts[i]);
        form f = form_of(&problem);
        variant v;
        assert_ok(generate_variant(&f, &gpu, &c, &v));
        outcome seen = launched('t', counts[i], counts[i], 90);
        assert_int_equal(seen.record.nlaunches, v.npasses);
        assert_int_equal(seen.record.launches[0].blocks, v.passes[0].blocks);
        assert_memory_equal(seen.record.launches[0].sizes, v.sizes, NAMED_SIZES * sizeof *v.sizes);
        free(v.source);
    }
}

TEST(a_kernel_may_start_early_only_if_that_was_asked_for_and_it_was_compiled_to_wait)
{
    for (int i = 0; i < 2; i++) {
        setenv("GSUM_EMU_OVERLAP", "1", 1);
        assert_int_equal(launched('v', 5, 5, 90).record.launches[i].dependent, 1);
        assert_int_equal(launched('v', 5, 5, 89).record.launches[i].dependent, 0);
        unsetenv("GSUM_EMU_OVERLAP");
        assert_int_equal(launched('t', 5, 5, 90).record.launches[i].dependent, 0);
    }
}

TEST(a_launcher_passes_on_further_inputs_parameters_and_results)
{
    enum { N = 9001 };
    assert_int_equal(launched('i', N, N, 90).results[0], 1000 + ramp_sum(N));
    assert_int_equal(launched('m', N, N + 1, 90).results[0], 3 * (2 * ramp_sum(N) + N));
    outcome largest = launched('a', N, N, 90);
    assert_int_equal(largest.results[0], N - 1);
    assert_int_equal(largest.results[1], N);
    assert_int_equal(launched('p', N, 2L * N, 90).results[0], (2L * N) << 32 | (2 * N - 1));
}

TEST(a_launcher_reduces_axes_in_either_direction)
{
    outcome columns = launched('c', 0, 5000, 90);
    outcome rows = launched('b', 0, 5000, 90);
    for (int64_t i = 0; i < 5; i++) {
        assert_int_equal(columns.results[i], 5 * ramp_sum(999) + 1000 * (i + 1));
        assert_int_equal(rows.results[i], ramp_sum(1000) + 1000000 * (4 - i));
    }
}

TEST(a_launcher_refuses_bad_arguments_and_launches_nothing)
{
    const outcome refused[] = {launched('t', -1, 5, 90), launched('t', 5, 0, 90),
                               launched('o', 0, 5, 90),  launched('a', 1L << 32, 5, 90),
                               launched('x', 5, 5, 90),  launched('w', 5, 5, 90)};
    for (int i = 0; i < COUNT(refused); i++) {
        assert_int_not_equal(refused[i].record.status, 0);
        assert_int_equal(refused[i].record.nlaunches, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_of_any_size_reduce_a_users_types_again_and_again),
        cmocka_unit_test(a_whole_arrays_launcher_takes_any_count),
        cmocka_unit_test(a_launcher_schedules_each_count_as_the_library_does),
        cmocka_unit_test(
            a_kernel_may_start_early_only_if_that_was_asked_for_and_it_was_compiled_to_wait),
        cmocka_unit_test(a_launcher_passes_on_further_inputs_parameters_and_results),
        cmocka_unit_test(a_launcher_reduces_axes_in_either_direction),
        cmocka_unit_test(a_launcher_refuses_bad_arguments_and_launches_nothing),
    };
    return RUN_SUITE(tests, load_kernels);
}
