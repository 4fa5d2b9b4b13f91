/* The runs of equal keys, and reductions by them.
 * tests/run: sanitize */
#include "tests/support/configs.h"
#include "tests/support/cuts.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Checks every output, and that nothing after them is written. */
static void check_runs(const gsum_problem *problem, const char *settings, const void *keys)
{
    gsum_type type = problem->type;
    gsum_type offset_type = problem->segments->offset_type;
    int64_t count = problem->shape[0], room = problem->segments->count;
    int64_t stride = problem->layout == GSUM_STRIDED ? problem->strides[0] : 1, runs = 0;
    size_t size = type_bytes(type), offset_size = type_bytes(offset_type);
    char *x = gpu_copy_of(keys, count ? ((count - 1) * stride + 1) * size : 0);
    char *unique = gpu_poisoned(room * size), *offsets = gpu_poisoned((room + 1) * offset_size);
    gsum_extras extras = {.second_result = offsets, .segment_count = gpu_poisoned(8)};
    gsum_plan *plan = plan_with(problem, settings);
    assert_ok(gsum_plan_run(plan, x, unique, &extras, gpu_stream));
    assert_ok(gsum_synchronize(gpu_stream));

    char *got_keys = allocate(room * size + 1), *got_offsets = allocate((room + 1) * offset_size);
    gpu_read(got_keys, unique, room * size);
    gpu_read(got_offsets, offsets, (room + 1) * offset_size);
    for (int64_t i = 0; i < count; i++) {
        if (i > 0 &&
            any_value_load(type, keys, i * stride) == any_value_load(type, keys, (i - 1) * stride))
            continue;
        assert_int_equal((int64_t)value_load(offset_type, got_offsets, runs), i);
        assert_memory_equal(got_keys + runs++ * size, (const char *)keys + i * stride * size, size);
    }
    assert_int_equal((int64_t)value_load(offset_type, got_offsets, runs), count);
    assert_int_equal(gpu_read_i64(extras.segment_count), runs);
    assert_poisoned(unique + runs * size, (room - runs) * size);
    assert_poisoned(offsets + (runs + 1) * offset_size, (room - runs) * offset_size);
    gsum_plan_destroy(plan);
    gpu_free(x), gpu_free(unique), gpu_free(offsets), gpu_free(extras.segment_count);
    free(got_keys), free(got_offsets);
}

static void *draw_keys(gsum_type type, int64_t count, int64_t mean_length, rng *random)
{
    static const value floats[] = {0.0L, -0.0L, NAN, 1, INFINITY};
    void *keys = allocate(count * type_bytes(type) + 1);
    any_value key = 0;
    for (int64_t i = 0; i < count; i++) {
        if (rng_one_in(random, mean_length))
            key = type_is_integer(type) ? rng_between(random, 0, 3)
                                        : __builtin_complex(floats[rng_between(random, 0, 4)],
                                                            (value)rng_between(random, 0, 1));
        any_value_store(type, keys, i, key);
    }
    return keys;
}

TEST(keys_of_every_type_give_their_runs)
{
    rng random = rng_seeded(1);
    EACH_TYPE_WITH_COMPLEX (type)
        for (int turn = 0; turn < 6; turn++) {
            int64_t count = rng_between(&random, 2, by_scale(9000, 40000, 3000000));
            gsum_problem problem =
                problem_of("runs i8 %" PRId64 " segments=%" PRId64, count, count + turn);
            problem.type = type;
            void *keys = draw_keys(type, count, INT64_C(1) << 3 * turn, &random);
            check_runs(&problem, NULL, keys);
            free(keys);
        }
}

TEST(runs_may_end_around_every_edge_in_any_config)
{
    static const int64_t edges[] = {1, 32, 128, 1024, 2048, 8192, 16384};
    static const char *const configs[] = {"", "block=32,items=1,grid=1", "block=512,items=4"};
    rng random = rng_seeded(2);
    for (int c = 0; c < COUNT(configs); c++)
        for (int e = 0; e < COUNT(edges); e++)
            for (int64_t count = edges[e] - 1; count <= edges[e] + 1; count++) {
                gsum_problem problem =
                    problem_of("runs i32 %" PRId64 " strides=%d", count, 1 + c % 2);
                int32_t *keys = draw_keys(GSUM_I32, 2 * count, 2, &random);
                check_runs(&problem, configs[c], keys);
                memset(keys, 0, 2 * count * sizeof *keys); /* one run, across every warp */
                check_runs(&problem, configs[c], keys);
                free(keys);
            }
}

TEST(values_are_reduced_by_their_keys_in_one_graph)
{
    gsum_segments most = {.count = 6, .offset_type = GSUM_I32};
    gsum_problem runs = {
        .op = GSUM_RUNS, .type = GSUM_U8, .ndim = 1, .shape = {6}, .segments = &most};
    gsum_problem sums = {
        .op = GSUM_SUM, .type = GSUM_I32, .ndim = 1, .shape = {6}, .segments = &most};
    void *keys = UPLOAD(GSUM_U8, 7, 7, 2, 7, 7, 7), *x = gpu_ramp(6), *offsets = gpu_poisoned(28);
    int64_t *results = gpu_poisoned(48), *count = gpu_poisoned(8), got[3];
    CUgraph graph = NULL;
    CUgraphExec runnable = NULL;
    assert_ok(CU(StreamBeginCapture, gpu_stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(gsum_reduce(&runs, keys, NULL,
                          &(gsum_extras){.second_result = offsets, .segment_count = count},
                          gpu_stream));
    assert_ok(gsum_reduce(&sums, x, results,
                          &(gsum_extras){.offsets = offsets, .segment_count = count}, gpu_stream));
    assert_ok(CU(StreamEndCapture, gpu_stream, &graph));
    assert_ok(CU(GraphInstantiateWithFlags, &runnable, graph, 0));
    assert_ok(CU(GraphLaunch, runnable, gpu_stream));
    gpu_read(got, results, sizeof got);
    assert_memory_equal(got, ((int64_t[]){3, 3, 15}), sizeof got);
    assert_poisoned(results + 3, 24);
    assert_ok(CU(GraphExecDestroy, runnable));
    assert_ok(CU(GraphDestroy, graph));
    gpu_free(keys), gpu_free(x), gpu_free(offsets), gpu_free(results), gpu_free(count);
}

TEST(runs_that_have_no_room_are_reported_but_can_be_counted)
{
    gsum_problem problem = problem_of("runs i32 3000 segments=2");
    int32_t *keys = gpu_ramp(3000), unique[2], offsets[3];
    int64_t count = 0;
    gsum_extras extras = {.segment_count = &count};
    assert_ok(gsum_reduce_to_host(&problem, keys, NULL, &extras, gpu_stream));
    assert_int_equal(count, 3000);
    extras.second_result = offsets;
    assert_refused(gsum_reduce_to_host(&problem, keys, unique, &extras, gpu_stream),
                   GSUM_ERROR_INVALID, "input[2] room");
    problem.shape[0] = 2;
    assert_ok(gsum_reduce_to_host(&problem, keys, unique, &extras, gpu_stream));
    assert_true(count == 2 && unique[0] == 1 && unique[1] == 2 && offsets[1] == 1 &&
                offsets[2] == 2);
    gpu_free(keys);
}

TEST(what_runs_cannot_do_is_refused)
{
    static const char *const cases[][2] = {
        {"runs i32 4x5", "vector"},
        {"runs struct8 5", "numbers"},
        {"runs f32 5 skipnan", "only keys"},
        {"runs i32 5 segments=5 ends", "only keys"},
        {"runs i32 5 result=i64", "keys' type"},
        {"runs i32 128 segments=5 offset_type=i8", "narrow"},
    };
    for (int i = 0; i < COUNT(cases); i++)
        assert_refused(gsum_problem_parse(&(gsum_problem){0}, cases[i][0]), GSUM_ERROR_INVALID,
                       cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_of_every_type_give_their_runs),
        cmocka_unit_test(runs_may_end_around_every_edge_in_any_config),
        cmocka_unit_test(values_are_reduced_by_their_keys_in_one_graph),
        cmocka_unit_test(runs_that_have_no_room_are_reported_but_can_be_counted),
        cmocka_unit_test(what_runs_cannot_do_is_refused),
    };
    return RUN_SUITE(tests, gpu_open);
}
