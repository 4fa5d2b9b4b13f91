/* A mistake that only the GPU can see is told once, to the stream that made it.
 * tests/run: sanitize */
#include "tests/support/gpu.h"

enum { ROOM = 4096 };

static char *states, *result;
static int32_t *ramp;

static int set_up(void **state)
{
    gpu_open(state);
    states = gpu_poisoned(ROOM);
    result = gpu_poisoned(ROOM);
    ramp = gpu_ramp(300);
    return 0;
}

static void make_state(int place, const char *text, const void *input, int64_t index_offset)
{
    gsum_problem piece = problem_of("%s partial", text);
    gsum_extras extras = {.index_offset = index_offset};
    size_t bytes = 0;
    assert_ok(gsum_state_bytes(&piece, &bytes));
    assert_ok(gsum_reduce(&piece, input, states + place * bytes, &extras, gpu_stream));
    assert_ok(gsum_synchronize(gpu_stream));
}

static gsum_status merge_on(const char *text, CUstream stream)
{
    gsum_problem merge = problem_of("%s merge", text);
    return gsum_reduce(&merge, states, result, NULL, stream);
}

/* Both to the device and to the host. */
static void assert_merge_fails(const char *text, const char *words)
{
    assert_ok(merge_on(text, gpu_stream));
    assert_refused(gsum_synchronize(gpu_stream), GSUM_ERROR_EARLIER, words);
    assert_ok(gsum_synchronize(gpu_stream));
    gsum_problem merge = problem_of("%s merge", text);
    int64_t host[4] = {7};
    assert_refused(gsum_reduce_to_host(&merge, states, host, NULL, gpu_stream), GSUM_ERROR_INVALID,
                   words);
    assert_int_equal(host[0], 7);
    assert_ok(gsum_synchronize(gpu_stream));
}

static double merged_f64(const char *text)
{
    gsum_problem merge = problem_of("%s merge", text);
    double host = 0;
    assert_ok(gsum_reduce_to_host(&merge, states, &host, NULL, gpu_stream));
    return host;
}

TEST(a_foreign_state_is_named_by_its_position)
{
    make_state(0, "all f32 4", ramp, 0);
    make_state(1, "all f32 4", ramp, 0);
    make_state(2, "all f32 4 skipnan", ramp, 0);
    assert_merge_fails("all f32 3", "input[2] all state");
    make_state(0, "sum f64 2 exact", ramp, 0);
    make_state(1, "sumabs f64 2 exact", ramp, 0);
    assert_merge_fails("sum f64 2 exact", "input[1] state");
}

TEST(an_extreme_of_only_empty_pieces_is_a_mistake)
{
    for (int place = 0; place < 4; place++)
        make_state(place, place == 2 ? "min i32 4" : "min i32 0", ramp, 0);
    assert_merge_fails("min i32 2", "result[0] empty");
    assert_merge_fails("min i32 2x2 axes=0", "result[1] empty");
    assert_ok(merge_on("min i32 4", gpu_stream));
    assert_ok(gsum_synchronize(gpu_stream));
}

TEST(a_missing_index_offset_or_too_narrow_a_result_is_a_mistake)
{
    make_state(0, "argmax i32 100", ramp, 0);
    make_state(1, "argmax i32 100", ramp + 100, 0);
    assert_merge_fails("argmax i32 2", "input[1] index_offset");
    make_state(1, "argmax i32 100", ramp + 100, 100);
    assert_merge_fails("argmax i32 2 result=i8", "result[0] narrow");
    assert_true(merged_f64("argmax i32 2 result=f64") == 199);
    make_state(0, "count_nonzero i32 200", ramp, 0);
    make_state(1, "count_nonzero i32 56", ramp, 0);
    assert_merge_fails("count_nonzero i32 2 result=u8", "result[0] narrow");
}

#define CUSTOM(count, sign)                                                                        \
    "custom i32 " count " code=\"__device__ int identity() { return 0; }"                          \
    "__device__ int combine(int a, int b) { return a " sign " b; }\""

TEST(a_count_that_its_initial_value_makes_too_large_is_a_mistake)
{
    gsum_problem problem = problem_of("count_nonzero i32 200 result=u8");
    uint8_t initial = 55, count = 0;
    gsum_extras extras = {.initial = &initial};
    assert_ok(gsum_reduce_to_host(&problem, ramp + 1, &count, &extras, gpu_stream));
    assert_int_equal(count, 255);
    initial++;
    assert_refused(gsum_reduce_to_host(&problem, ramp + 1, &count, &extras, gpu_stream),
                   GSUM_ERROR_INVALID, "result[0] count_nonzero narrow");
    assert_ok(gsum_reduce(&problem, ramp + 1, result, &extras, gpu_stream));
    assert_refused(gsum_synchronize(gpu_stream), GSUM_ERROR_EARLIER, "result[0] narrow");
}

TEST(the_state_of_other_code_is_foreign)
{
    make_state(0, CUSTOM("4", "+"), ramp, 0);
    make_state(1, CUSTOM("4", "|"), ramp, 0);
    assert_merge_fails(CUSTOM("2", "+"), "input[1] code");
}

TEST(a_state_keeps_a_total_that_outgrows_64_bits)
{
    int64_t *large = gpu_copy_of((int64_t[]){1LL << 62, 1LL << 62, 1LL << 62}, 24);
    for (int place = 0; place < 2; place++)
        make_state(place, "sum i64 3 result=f64", large, 0);
    assert_true(merged_f64("sum i64 2 result=f64") == 6 * 0x1p62);
    make_state(1, "sum i64 3", large, 0);
    assert_merge_fails("sum i64 2 result=f64", "input[1] wrapped result_type");
    double *ends = gpu_copy_of((double[]){0x1p1000, 0x1p1000, 0x1p-1000, 0x1p-999}, 32);
    make_state(0, "prod f64 2", ends, 0);
    make_state(1, "prod f64 2", ends + 2, 0);
    assert_true(merged_f64("prod f64 2") == 2);
    gpu_free(large);
    gpu_free(ends);
}

TEST(a_state_keeps_the_digits_that_cancel_in_the_merge)
{
    const int64_t most = INT64_MAX;
    int64_t *whole = gpu_copy_of((int64_t[]){most, most, 1, -most, -most, 1LL << 62}, 48);
    make_state(0, "sum i64 3 result=f64", whole, 0);
    make_state(1, "sum i64 2 result=f64", whole + 3, 0);
    assert_true(merged_f64("sum i64 2 result=f64") == 1);
    make_state(0, "sumsq i64 1 result=f64", whole + 5, 0);
    make_state(1, "sumsq i64 5 result=f64", whole, 0);
    assert_true(merged_f64("sumsq i64 2 result=f64") == 0x1p128 + 0x1p124);

    double *floats = gpu_copy_of((double[]){0x1p60, 1, 2}, 24);
    make_state(0, "sum f64 2 result=i64", floats, 0);
    make_state(1, "sum f64 1 result=i64", floats + 2, 0);
    assert_ok(merge_on("sum f64 2 result=i64", gpu_stream));
    assert_int_equal(gpu_read_i64(result), (1LL << 60) + 3);
    assert_true(merged_f64("sum f64 2") == 0x1p60);
    gpu_free(whole);
    gpu_free(floats);
}

/* Merges the first state into a new one, which takes its place. */
static void merge_again(const char *text)
{
    char state[16];
    assert_ok(merge_on(text, gpu_stream));
    gpu_read(state, result, sizeof state);
    gpu_write(states, state, sizeof state);
}

TEST(a_state_stays_wrapped_or_spoilt_through_later_merges)
{
    int64_t *factors = gpu_copy_of((int64_t[]){1LL << 32, 1LL << 32}, 16);
    make_state(0, "prod i64 2", factors, 0);
    merge_again("prod i64 1 partial");
    assert_merge_fails("prod i64 1 result=f64", "input[0] wrapped");
    merge_again("sum i64 1 partial");
    assert_refused(gsum_synchronize(gpu_stream), GSUM_ERROR_EARLIER, "operator");
    assert_merge_fails("sum i64 1", "input[0] spoilt");
    gpu_free(factors);
}

TEST(ddof_is_refused_on_a_piece)
{
    gsum_problem piece = problem_of("var i32 4 ddof=1 partial");
    assert_refused(gsum_reduce(&piece, ramp, states, NULL, gpu_stream), GSUM_ERROR_INVALID,
                   "ddof merge");
}

static void spoil_states(void)
{
    gpu_fill(states, ROOM, &(char){(char)POISON}, 1);
}

TEST(a_later_call_on_the_stream_tells_of_it_once_and_does_nothing)
{
    CUstream guilty = gpu_new_stream(), innocent = gpu_new_stream();
    int64_t *sum = gpu_poisoned(sizeof *sum);
    spoil_states();
    assert_ok(merge_on("sum i32 2", guilty));
    assert_ok(CU(StreamSynchronize, guilty));
    assert_int_equal(gpu_read_i64(result), -1);
    assert_ok(gsum_synchronize(innocent));
    assert_refused(gsum_sum(ramp, GSUM_I32, 4, sum, guilty), GSUM_ERROR_EARLIER,
                   "earlier stream input[0]");
    assert_ok(gsum_synchronize(guilty));
    assert_poisoned(sum, sizeof *sum);
    assert_ok(gsum_sum(ramp, GSUM_I32, 4, sum, guilty));
    assert_ok(gsum_synchronize(guilty));
    assert_int_equal(gpu_read_i64(sum), 10);
    gpu_free(sum);
    assert_ok(CU(StreamDestroy, guilty));
    assert_ok(CU(StreamDestroy, innocent));
}

TEST(a_call_that_waits_tells_of_an_earlier_mistake)
{
    int64_t sum = 7;
    spoil_states();
    assert_ok(merge_on("sum i32 2", gpu_stream));
    assert_refused(gsum_sum_to_host(ramp, GSUM_I32, 4, &sum, gpu_stream), GSUM_ERROR_EARLIER,
                   "earlier");
    assert_int_equal(sum, 7);
    assert_ok(gsum_sum_to_host(ramp, GSUM_I32, 4, &sum, gpu_stream));
}

TEST(each_of_many_streams_is_told_of_its_own)
{
    enum { STREAMS = 300, ABANDONED = 150 };
    CUstream streams[STREAMS];
    spoil_states();
    for (int i = 0; i < ABANDONED; i++) {
        CUstream stream = gpu_new_stream();
        assert_ok(merge_on("sum i32 2", stream));
        assert_ok(CU(StreamDestroy, stream));
    }
    for (int i = 0; i < STREAMS; i++) {
        streams[i] = gpu_new_stream();
        if (i % 2)
            assert_ok(merge_on("sum i32 2", streams[i]));
    }
    for (int i = 0; i < STREAMS; i++) {
        assert_int_equal(gsum_synchronize(streams[i]), i % 2 ? GSUM_ERROR_EARLIER : GSUM_OK);
        assert_ok(CU(StreamDestroy, streams[i]));
    }
}

TEST(a_graph_tells_of_a_mistake_at_each_replay_that_has_one)
{
    CUgraph graph = NULL;
    CUgraphExec runnable = NULL;
    assert_ok(CU(StreamBeginCapture, gpu_stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(merge_on("sum i32 1", gpu_stream));
    assert_refused(gsum_synchronize(gpu_stream), GSUM_ERROR_CAPTURE, "capture");
    assert_ok(CU(StreamEndCapture, gpu_stream, &graph));
    assert_ok(CU(GraphInstantiateWithFlags, &runnable, graph, 0));
    for (int replay = 0; replay < 4; replay++) {
        make_state(0, replay == 2 ? "sum i32 4" : "max i32 4", ramp, 0);
        assert_ok(CU(GraphLaunch, runnable, gpu_stream));
        assert_refused(gsum_synchronize(gpu_stream), replay == 2 ? GSUM_OK : GSUM_ERROR_EARLIER,
                       replay == 2 ? "" : "graph input[0]");
    }
    assert_ok(CU(GraphExecDestroy, runnable));
    assert_ok(CU(GraphDestroy, graph));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_foreign_state_is_named_by_its_position),
        cmocka_unit_test(an_extreme_of_only_empty_pieces_is_a_mistake),
        cmocka_unit_test(a_missing_index_offset_or_too_narrow_a_result_is_a_mistake),
        cmocka_unit_test(a_count_that_its_initial_value_makes_too_large_is_a_mistake),
        cmocka_unit_test(the_state_of_other_code_is_foreign),
        cmocka_unit_test(a_state_keeps_a_total_that_outgrows_64_bits),
        cmocka_unit_test(a_state_keeps_the_digits_that_cancel_in_the_merge),
        cmocka_unit_test(a_state_stays_wrapped_or_spoilt_through_later_merges),
        cmocka_unit_test(ddof_is_refused_on_a_piece),
        cmocka_unit_test(a_later_call_on_the_stream_tells_of_it_once_and_does_nothing),
        cmocka_unit_test(a_call_that_waits_tells_of_an_earlier_mistake),
        cmocka_unit_test(each_of_many_streams_is_told_of_its_own),
        cmocka_unit_test(a_graph_tells_of_a_mistake_at_each_replay_that_has_one),
    };
    return RUN_SUITE(tests, set_up);
}
