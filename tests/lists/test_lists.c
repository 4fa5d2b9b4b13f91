/* Lists of arrays, against the reference for the same elements in a row.
 * tests/run: slow, sanitize, 4 shards */
#include "runtime/api/plan.h"
#include "runtime/problem/text.h"
#include "tests/support/data.h"
#include "tests/support/gpu.h"
#include "tests/support/ops.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARRAYS = 48, INPUTS = 3, RESULT_BYTES = 16 };

/* x, y or the mask: its elements in a row on the host, and in scattered arrays on the device. */
typedef struct input {
    gsum_type type;
    char *joined;
    gsum_array arrays[MOST_ARRAYS];
    int64_t strides[MOST_ARRAYS][GSUM_MAX_DIMS];
    void *buffers[MOST_ARRAYS];
} input;

typedef struct sample {
    gsum_problem problem;
    int count;
    walk shapes[MOST_ARRAYS];
    int64_t starts[MOST_ARRAYS + 1];
    input inputs[INPUTS];
} sample;

static gsum_problem as_vector(gsum_problem problem, int64_t length)
{
    problem.list = GSUM_NO_LIST;
    problem.shape[0] = length;
    return problem;
}

static walk draw_shape(rng *random, int64_t most, bool may_be_empty)
{
    walk w = {.ndim = (int)rng_between(random, 1, 3)};
    int64_t left = rng_one_in(random, 3) ? most : rng_between(random, 1, 40);
    for (int i = 0; i < w.ndim; left /= w.shape[i++])
        w.shape[i] = rng_between(random, 1, i + 1 < w.ndim && left > 7 ? 7 : left);
    w.shape[0] *= !(may_be_empty && rng_one_in(random, 6));
    return w;
}

/* Half are row-major. The rest have their axes turned round, reversed, or with gaps. */
static bool draw_strides(walk *w, rng *random)
{
    bool is_plain = rng_one_in(random, 2), is_turned = !is_plain && rng_one_in(random, 2);
    int64_t step = 1;
    for (int n = 0; n < w->ndim; n++) {
        int i = is_turned ? n : w->ndim - 1 - n;
        step += !is_plain && rng_one_in(random, 3);
        w->strides[i] = !is_plain && rng_one_in(random, 4) ? -step : step;
        step *= w->shape[i];
    }
    return is_plain;
}

static void scatter(const sample *s, input *in, int n, rng *random)
{
    walk w = s->shapes[n];
    bool is_plain = draw_strides(&w, random);
    int64_t bytes = type_bytes(in->type), count = walk_count(&w);
    int64_t shift = count ? rng_between(random, 0, 5) - walk_lowest(&w) : 0;
    size_t size = (size_t)((shift + walk_lowest(&w) + walk_length(&w)) * bytes);
    char *data = NULL;
    if (count > 0) {
        char *host = memset(allocate(size), POISON, size);
        for (int64_t i = 0; i < count; i++)
            memcpy(host + (shift + walk_offset(&w, i)) * bytes,
                   in->joined + (s->starts[n] + i) * bytes, (size_t)bytes);
        data = (char *)(in->buffers[n] = gpu_copy_of(host, size)) + shift * bytes;
        free(host);
    }
    memcpy(in->strides[n], w.strides, sizeof w.strides);
    in->arrays[n] =
        is_plain && rng_one_in(random, 2)
            ? (gsum_array){.data = data, .count = count}
            : (gsum_array){data,   0, s->shapes[n].shape, is_plain ? NULL : in->strides[n],
                           w.ndim, 0};
}

static void fill(const sample *s, input *in, int64_t first, int64_t end, rng *random)
{
    gsum_problem vector = as_vector(s->problem, end - first);
    vector.op = vector.stats ? GSUM_SUM : vector.op, vector.stats = 0;
    reference r = reference_of(&vector);
    char *at = in->joined + first * type_bytes(in->type);
    if (in == &s->inputs[INPUTS - 1])
        for (int64_t i = 0; i < end - first; i++)
            at[i] = (char)!rng_one_in(random, 3);
    else if (end > first)
        data_fill(&r, in->type, r.exact ? DATA_SPECIAL : DATA_TELLING, random, at, end - first);
}

static sample *draw_sample(const gsum_problem *problem, int64_t most, rng *random)
{
    sample *s = allocate(sizeof *s);
    s->problem = *problem;
    s->count = (int)problem->shape[0];
    bool each = problem->list == GSUM_LIST_EACH;
    for (int n = 0; n < s->count; n++) {
        s->shapes[n] = draw_shape(random, most, each || n != s->count / 2);
        s->starts[n + 1] = s->starts[n] + walk_count(&s->shapes[n]);
    }
    s->inputs[0].type = problem->type;
    s->inputs[1].type = problem->op == GSUM_DOT ? problem->type : GSUM_TYPE_DEFAULT;
    s->inputs[2].type = problem->where.type;
    for (input *in = s->inputs; in < s->inputs + INPUTS; in++) {
        if (!in->type)
            continue;
        in->joined = allocate((size_t)(s->starts[s->count] * type_bytes(in->type)) + 1);
        for (int n = 0; n < (each ? s->count : 1); n++)
            fill(s, in, s->starts[n], s->starts[each ? n + 1 : s->count], random);
        for (int n = 0; n < s->count; n++)
            scatter(s, in, n, random);
    }
    return s;
}

static void free_sample(sample *s)
{
    for (input *in = s->inputs; in < s->inputs + INPUTS; free(in++->joined))
        for (int n = 0; n < s->count; n++)
            if (in->buffers[n])
                gpu_free(in->buffers[n]);
    free(s);
}

/* An array of a list has the answer of a segment, which may be empty. */
static answers right_answers(const sample *s, gsum_op op, int n, reference *r)
{
    bool each = s->problem.list == GSUM_LIST_EACH;
    int64_t first = s->starts[n], offsets[] = {0, s->starts[each ? n + 1 : s->count] - first};
    gsum_problem vector = as_vector(s->problem, offsets[1]);
    vector.op = op, vector.stats = 0;
    vector.segments = &(gsum_segments){.count = 1, .offset_type = GSUM_I64};
    *r = reference_of(&vector);
    const char *at[INPUTS] = {0};
    for (int i = 0; i < INPUTS; i++)
        if (s->inputs[i].type)
            at[i] = s->inputs[i].joined + first * type_bytes(s->inputs[i].type);
    operands given = {{at[0], at[1]}, (const unsigned char *)at[2], .cut.offsets = offsets};
    return reference_answers(r, &given, 0);
}

static void assert_right(const sample *s, gsum_op op, int which, const void *results)
{
    char got[MOST_ARRAYS * RESULT_BYTES];
    gpu_read(got, results, sizeof got);
    int count = s->problem.list == GSUM_LIST_EACH ? s->count : 1;
    for (int n = 0; n < count; n++) {
        reference r;
        answers right = right_answers(s, op, n, &r);
        gsum_type type = which ? r.second_type : r.result_type;
        bool is_left_out = s->inputs[0].arrays[n].is_left_out;
        if (is_left_out)
            assert_poisoned((const char *)results + n * type_bytes(type), (size_t)type_bytes(type));
        for (int part = 0; part < type_parts(type) && !is_left_out; part++) {
            value found = any_value_part(any_value_load(type, got, n), part);
            if (!answer_allows(right.of[which][part], found))
                fail_test("'%s': %s number %d is %Lg, not %Lg", problem_print(&s->problem).text,
                          op_name(op), n, found, right.of[which][part].low);
        }
        if (n + 1 == count)
            assert_poisoned((const char *)results + count * type_bytes(type), RESULT_BYTES);
    }
}

static void *new_results(void)
{
    return gpu_poisoned((size_t)(MOST_ARRAYS + 1) * RESULT_BYTES);
}

/* The graph is launched twice, after the host's descriptions have been overwritten. */
static void run_in_graph(const gsum_plan *plan, sample *s, void *result, const gsum_extras *extras)
{
    CUgraph graph = NULL;
    CUgraphExec runnable = NULL;
    input kept = s->inputs[0];
    assert_ok(CU(StreamBeginCapture, gpu_stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_ok(gsum_plan_run(plan, s->inputs[0].arrays, result, extras, gpu_stream));
    assert_ok(CU(StreamEndCapture, gpu_stream, &graph));
    memset(s->inputs[0].arrays, POISON, sizeof kept.arrays);
    assert_ok(CU(GraphInstantiateWithFlags, &runnable, graph, 0));
    for (int i = 0; i < 2; i++)
        assert_ok(CU(GraphLaunch, runnable, gpu_stream));
    assert_ok(gsum_synchronize(gpu_stream));
    assert_ok(CU(GraphExecDestroy, runnable));
    assert_ok(CU(GraphDestroy, graph));
    s->inputs[0] = kept;
}

/* Runs one plan on several lists, of which one is captured and one has arrays left out. */
static void try_lists(gsum_problem problem, const char *settings, rng *seeds)
{
    form f;
    gsum_plan *plan = NULL;
    rng own = rng_seeded(rng_next(seeds)), *random = &own;
    if (!shard_takes("%s", problem_print(&problem).text))
        return;
    problem.shape[0] = rng_between(random, 2, MOST_ARRAYS);
    assert_ok(form_from_problem(&f, &problem));
    assert_ok(plan_create(&plan, &f, gpu_device, settings));
    bool has_second = op_has(problem.op, HAS_INDEX | HAS_PAIR);
    for (int round = 0; round < 3; round++) {
        sample *s = draw_sample(&problem, round ? by_scale(9000, 30000, 60000) : 300, random);
        for (int n = 0; n < s->count && round == 2 && problem.list == GSUM_LIST_EACH; n++)
            s->inputs[0].arrays[n].is_left_out = rng_one_in(random, 3);
        void *result = new_results();
        gsum_extras extras = {.others = {s->inputs[1].type ? s->inputs[1].arrays : NULL},
                              .second_result = has_second ? new_results() : NULL,
                              .where = s->inputs[2].type ? s->inputs[2].arrays : NULL};
        if (round == 1)
            run_in_graph(plan, s, result, &extras);
        else
            assert_ok(gsum_plan_run(plan, s->inputs[0].arrays, result, &extras, gpu_stream));
        assert_right(s, problem.op, 0, result);
        if (has_second)
            assert_right(s, problem.op, 1, extras.second_result), gpu_free(extras.second_result);
        gpu_free(result), free_sample(s);
    }
    gsum_plan_destroy(plan);
}

TEST(every_operator_is_right_for_any_sizes_and_layouts)
{
    rng random = rng_seeded(1);
    EACH_OP (op)
        for (int round = 0; round < by_scale(1, 1, 2); round++) {
            gsum_problem problem = {op, op_random_type(op, &random), .ndim = 1};
            problem.list = (op + round) % 2 ? GSUM_LIST_ALL : GSUM_LIST_EACH;
            problem.where.type = rng_one_in(&random, 4) ? GSUM_BOOL : GSUM_TYPE_DEFAULT;
            op_randomise_options(&problem, &random);
            try_lists(problem, "", &random);
        }
}

TEST(other_configs_are_right)
{
    static const char *const cases[][2] = {
        {"sum i32 1 list=each", "block=32,items=1,vector=4,grid=64"},
        {"argmax f16 1 list=each", "block=1024,items=2,grid=1"},
        {"sum i32 1 list=all", "block=64,items=16,finish=two,step=tree"},
        {"mean f32 1 list=all", "finish=one"}};
    rng random = rng_seeded(2);
    for (int i = 0; i < COUNT(cases); i++)
        try_lists(problem_of("%s", cases[i][0]), cases[i][1], &random);
}

TEST(exact_sums_are_right_by_either_method)
{
    rng random = rng_seeded(3);
    try_lists(problem_of("sum f32 1 list=each exact"), "", &random);
    try_lists(problem_of("dot f64 1 list=all exact"), "", &random);
    try_lists(problem_of("mean c64 1 list=each exact"), "family=complete", &random);
}

TEST(stats_gives_each_operator_for_each_array)
{
    rng random = rng_seeded(4);
    gsum_problem problem = problem_of("stats bf16 40 list=each of=min,argmax,count,sum");
    sample *s = draw_sample(&problem, 20000, &random);
    void *results[MOST_OPS] = {0};
    EACH_OP (op)
        results[op] = problem.stats & GSUM_STAT(op) ? new_results() : NULL;
    assert_ok(gsum_reduce(&problem, s->inputs[0].arrays, (void *)results, NULL, gpu_stream));
    EACH_OP (op)
        if (results[op])
            assert_right(s, op, 0, results[op]), gpu_free(results[op]);
    free_sample(s);
}

/* Makes a state of the arrays at even places and one of the rest, and merges them. */
static void assert_halves_merge(const char *text, rng *random)
{
    gsum_problem whole = problem_of("%s", text), partial = whole, merge = as_vector(whole, 2);
    partial.flags |= GSUM_PARTIAL, merge.flags |= GSUM_MERGE;
    size_t bytes = 0;
    assert_ok(gsum_state_bytes(&partial, &bytes));
    sample *s = draw_sample(&whole, 20000, random);
    gsum_array *arrays = s->inputs[0].arrays;
    char *states = gpu_poisoned(2 * bytes), *result = new_results();
    for (int half = 0; half < 2; half++) {
        for (int n = 0; n < s->count; n++)
            arrays[n].is_left_out = n % 2 != half;
        assert_ok(gsum_reduce(&partial, arrays, states + half * bytes, NULL, gpu_stream));
    }
    arrays[0].is_left_out = 0;
    assert_ok(gsum_reduce(&merge, states, result, NULL, gpu_stream));
    assert_ok(gsum_synchronize(gpu_stream));
    assert_right(s, whole.op, 0, result);
    gpu_free(states), gpu_free(result), free_sample(s);
}

TEST(partial_states_of_lists_merge_into_the_answer_for_all)
{
    rng random = rng_seeded(5);
    assert_halves_merge("sumsq f32 30 list=all exact", &random);
    assert_halves_merge("argmin i32 30 list=all", &random);
}

TEST(a_hundred_thousand_arrays_take_one_launch)
{
    int count = (int)by_scale(5000, 100000, 100000);
    int32_t *ramp = gpu_ramp(7);
    gsum_array *arrays = allocate((size_t)count * sizeof *arrays);
    int64_t *sums = allocate((size_t)count * sizeof *sums), total = 0, wanted = 0;
    for (int n = 0; n < count; wanted += ramp_sum(n++ % 8))
        arrays[n] = (gsum_array){.data = ramp, .count = n % 8};
    gsum_problem each = problem_of("sum i32 %d list=each", count), all = each;
    all.list = GSUM_LIST_ALL;
    gpu_count_launches();
    assert_ok(gsum_reduce_to_host(&each, arrays, sums, NULL, gpu_stream));
    assert_ok(gsum_reduce_to_host(&all, arrays, &total, NULL, gpu_stream));
    assert_int_equal(gpu_launches, 2);
    assert_int_equal(total, wanted);
    for (int n = 0; n < count; n++)
        assert_int_equal(sums[n], ramp_sum(n % 8));
    gpu_free(ramp), free(arrays), free(sums);
}

TEST(counts_and_indices_pass_32_bits)
{
    if (!by_scale(0, 0, 1))
        skip_test("it needs a GPU's speed");
    enum { LENGTH = 1 << 28, ARRAYS = 18 };
    uint8_t *ones = gpu_allocate(LENGTH + 1);
    gpu_fill(ones, LENGTH + 1, "\1", 1);
    gpu_write(ones + LENGTH, "\2", 1);
    gsum_array arrays[ARRAYS];
    for (int n = 0; n < ARRAYS; n++)
        arrays[n] = (gsum_array){.data = ones, .count = LENGTH + (n == ARRAYS - 1)};
    static const char *const ops[] = {"argmax", "count", "sum"};
    for (int i = 0; i < 3; i++) {
        gsum_problem problem = problem_of("%s u8 %d list=all", ops[i], ARRAYS);
        int64_t got = 0;
        assert_ok(gsum_reduce_to_host(&problem, arrays, &got, NULL, gpu_stream));
        assert_int_equal(got, (int64_t)LENGTH * ARRAYS + i);
    }
    gpu_free(ones);
}

TEST(initial_values_result_strides_and_code_work_as_for_one_array)
{
    int32_t *ramp = gpu_ramp(9);
    gsum_array arrays[] = {{.data = ramp, .count = 3}, {0}, {.data = ramp + 7, .count = 2}};
    int64_t sums[5] = {0}, initial = 100;
    gsum_problem each = problem_of("sum i32 3 list=each result_strides=-2");
    gsum_extras extras = {.initial = &initial};
    assert_ok(gsum_reduce_to_host(&each, arrays, sums + 4, &extras, gpu_stream));
    assert_memory_equal(sums, ((int64_t[]){117, 0, 100, 0, 106}), sizeof sums);
    gsum_problem weighted = problem_of("sum i32 3 list=all map=\"x * (int)i\"");
    assert_ok(gsum_reduce_to_host(&weighted, arrays, sums, NULL, gpu_stream));
    assert_int_equal(sums[0], 2 * 1 + 3 * 2 + 8 * 3 + 9 * 4);
    gsum_problem custom =
        problem_of("custom i32 3 list=each result=i64 code=\"%s\"",
                   "__device__ long long identity() { return 1; } "
                   "__device__ long long combine(long long a, long long b) { return a * b; }");
    assert_ok(gsum_reduce_to_host(&custom, arrays, sums, NULL, gpu_stream));
    assert_memory_equal(sums, ((int64_t[]){6, 1, 72}), 3 * sizeof *sums);
    gsum_problem none = problem_of("sum i32 0 list=all");
    assert_ok(gsum_reduce_to_host(&none, NULL, sums, &extras, gpu_stream));
    assert_int_equal(sums[0], 100);
    gpu_free(ramp);
}

TEST(a_bad_array_is_named_by_its_place_and_nothing_is_written)
{
    int32_t *ramp = gpu_ramp(8), on_host[4] = {0};
    char *result = new_results();
    const int64_t shape[] = {2, -2};
    const struct {
        gsum_array array;
        const char *words;
    } cases[] = {{{.data = NULL, .count = 1}, "input[1] null"},
                 {{.data = (char *)ramp + 1, .count = 1}, "input[1] aligned"},
                 {{.data = ramp, .count = -1}, "input[1] negative"},
                 {{.data = ramp, .shape = shape, .ndim = 2}, "input[1] negative"},
                 {{.data = ramp, .count = 2, .shape = shape, .ndim = 1}, "input[1] either"},
                 {{.data = ramp, .shape = shape, .ndim = 9}, "input[1] ndim"},
                 {{.data = ramp, .count = 1 << 28}, "input[1] past|overlaps"},
                 {{.data = result + 8, .count = 1}, "input[1] result overlaps"},
                 {{.data = on_host, .count = 4}, "input[1] reach"}};
    gsum_problem problem = problem_of("sum i32 2 list=each");
    gsum_array arrays[2] = {{.data = ramp, .count = 8}};
    for (int i = 0; i < COUNT(cases) - gpu_device->reads_pageable_memory; i++) {
        arrays[1] = cases[i].array;
        assert_refused(gsum_reduce(&problem, arrays, result, NULL, gpu_stream), GSUM_ERROR_INVALID,
                       cases[i].words);
    }
    assert_refused(gsum_reduce(&problem, ramp, result, NULL, gpu_stream), GSUM_ERROR_INVALID,
                   "host gsum_array");
    assert_refused(gsum_reduce(&problem, NULL, result, NULL, gpu_stream), GSUM_ERROR_INVALID,
                   "input null");
    assert_poisoned(result, 16);
    gpu_free(ramp), gpu_free(result);
}

TEST(lists_that_have_no_answer_are_refused)
{
    void *x = gpu_poisoned(400), *result = new_results();
    gsum_array arrays[] = {{.data = x, .count = 100}, {.data = x, .count = 100}}, empty[2] = {{0}};
    gsum_problem narrow = problem_of("count_nonzero i32 2 list=all result=i8");
    assert_refused(gsum_reduce(&narrow, arrays, result, NULL, gpu_stream), GSUM_ERROR_INVALID,
                   "narrow 200");
    gsum_problem greatest = problem_of("max i32 2 list=all");
    assert_refused(gsum_reduce(&greatest, empty, result, NULL, gpu_stream), GSUM_ERROR_INVALID,
                   "empty initial");
    gsum_problem dot = problem_of("dot i32 2 list=all");
    assert_refused(gsum_reduce(&dot, arrays, result, &(gsum_extras){.others = {empty}}, gpu_stream),
                   GSUM_ERROR_INVALID, "others[0][0] 100");
    gsum_problem each = problem_of("sum i32 2 list=each");
    arrays[1].is_left_out = 1;
    assert_refused(gsum_reduce_to_host(&each, arrays, (int64_t[2]){0}, NULL, gpu_stream),
                   GSUM_ERROR_INVALID, "leave");
    assert_poisoned(result, 16);
    gpu_free(x), gpu_free(result);
}

TEST(the_text_form_is_kept_and_checked)
{
    static const char *const texts[] = {"norm f32 161 list=all", "sum i32 1 list=each",
                                        "sum i32 0 list=each where",
                                        "dot f32 5 list=each result_strides=-2 exact"};
    for (int i = 0; i < COUNT(texts); i++) {
        form f;
        gsum_problem problem = problem_of("%s", texts[i]);
        assert_ok(form_from_problem(&f, &problem));
        problem = form_to_problem(&f);
        assert_string_equal(problem_print(&problem).text, texts[i]);
    }
    static const char *const wrong[][2] = {{"sum f32 3x4 list=all", "number"},
                                           {"sum f32 3 list=some", "list=each"},
                                           {"sum f32 3 list=all axes=0", "axes"},
                                           {"sum f32 3 list=all strides=2", "strides"},
                                           {"sum f32 3 list=all merge", "merge"}};
    for (int i = 0; i < COUNT(wrong); i++)
        assert_refused(gsum_problem_parse(&(gsum_problem){0}, wrong[i][0]), GSUM_ERROR_INVALID,
                       wrong[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operator_is_right_for_any_sizes_and_layouts),
        cmocka_unit_test(other_configs_are_right),
        cmocka_unit_test(exact_sums_are_right_by_either_method),
        cmocka_unit_test(stats_gives_each_operator_for_each_array),
        cmocka_unit_test(partial_states_of_lists_merge_into_the_answer_for_all),
        cmocka_unit_test(a_hundred_thousand_arrays_take_one_launch),
        cmocka_unit_test(counts_and_indices_pass_32_bits),
        cmocka_unit_test(initial_values_result_strides_and_code_work_as_for_one_array),
        cmocka_unit_test(a_bad_array_is_named_by_its_place_and_nothing_is_written),
        cmocka_unit_test(lists_that_have_no_answer_are_refused),
        cmocka_unit_test(the_text_form_is_kept_and_checked),
    };
    return RUN_SUITE(tests, gpu_open);
}
