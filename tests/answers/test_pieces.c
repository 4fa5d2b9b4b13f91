/* A reduction that stops at partial states, and merges them, gives the single call's answer.
 * tests/run: slow, sanitize, 8 shards */
#include "tests/support/families.h"
#include "tests/support/trial.h"
#include "tests/support/views.h"

#include "runtime/problem/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PIECES = 6, RESULT_ROOM = 16 };

/* A dense problem with one reduced axis, which is cut into pieces. */
typedef struct job {
    gsum_problem problem;
    const char *config; /* for each piece that it suits */
    data_kind data;
    trap trap;
    host_map map;
    gsum_op custom_is;

    /* job_begin sets the rest. */
    reference r;
    int64_t results, cuts[PIECES + 1];
    size_t state_bytes;
    char *host[2], *device[2]; /* x, and y if there is one */
    char *states;              /* PIECES x results */
} job;

static int cut_axis(const job *j)
{
    return j->problem.axes[0];
}

/* The first piece and a middle one are empty, and one is short. */
static void draw_cuts(job *j, rng *random)
{
    int64_t length = j->problem.shape[cut_axis(j)], *cuts = j->cuts;
    cuts[2] = cuts[3] = rng_between(random, length / 8, length / 2);
    cuts[4] = cuts[3] + rng_between(random, by_scale(2, 2, 1), 3) * (length > 8);
    cuts[5] = rng_between(random, (cuts[4] + length) / 2, length - length / 8);
    cuts[6] = length;
}

static void job_begin(job *j, rng *random)
{
    j->r = reference_of(&j->problem);
    j->r.op = j->r.op == GSUM_CUSTOM ? j->custom_is : j->r.op;
    j->results = walk_count(&j->r.kept);
    draw_cuts(j, random);
    int64_t length = walk_length(&j->r.input);
    size_t bytes = length * type_bytes(j->r.type);
    int inputs = j->r.others[0].type ? 2 : 1;
    for (int i = 0; i < inputs; i++) {
        j->host[i] = allocate(bytes);
        data_fill(&j->r, j->r.type, j->data, random, j->host[i], length);
    }
    if (j->trap)
        traps_fill(&j->r, j->trap, random, j->host[0], j->host[1]);
    for (int i = 0; i < inputs; i++)
        j->device[i] = gpu_copy_of(j->host[i], bytes);
    assert_ok(gsum_state_bytes(&j->problem, &j->state_bytes));
    j->states = gpu_poisoned(PIECES * j->results * j->state_bytes);
}

static void job_end(job *j)
{
    for (int i = 0; i < 2; i++) {
        free(j->host[i]);
        gpu_free(j->device[i]);
    }
    gpu_free(j->states);
}

static char *states_at(const job *j, int place)
{
    return j->states + place * j->results * j->state_bytes;
}

static void reduce_piece(const job *j, int piece, char *states)
{
    gsum_problem p = j->problem;
    p.flags |= GSUM_PARTIAL;
    p.ddof = 0;
    p.layout = GSUM_STRIDED;
    memcpy(p.strides, j->r.input.strides, sizeof p.strides);
    p.shape[cut_axis(j)] = j->cuts[piece + 1] - j->cuts[piece];
    size_t skipped = j->cuts[piece] * p.strides[cut_axis(j)] * type_bytes(p.type);
    int64_t before = j->cuts[piece];
    for (int i = 1; i < p.naxes; i++)
        before *= p.shape[p.axes[i]];
    gsum_extras extras = {.others = {j->device[1] ? j->device[1] + skipped : NULL},
                          .index_offset = op_has(j->r.op, HAS_INDEX) ? before : 0};
    config c;
    bool forced = j->config && config_for(&p, &gpu_device->model, j->config, &c);
    gsum_plan *plan = plan_with(&p, forced ? c.text : NULL);
    assert_ok(gsum_plan_run(plan, j->device[0] + skipped, states, &extras, gpu_stream));
    gsum_plan_destroy(plan);
}

/* For `pieces` states of each result, with a piece's states side by side. */
static gsum_problem merge_of(const job *j, int64_t pieces)
{
    gsum_problem merge = j->problem,
                 view = problem_of("sum f32 %" PRId64 "x%" PRId64 " axes=0", pieces, j->results);
    problem_take_view(&merge, &view);
    merge.flags |= GSUM_MERGE;
    return merge;
}

static void check_answer(const job *j, int64_t index, int which, const void *got,
                         const any_value *initial)
{
    operands given = {{j->host[0], j->host[1]}, .initial = initial, .map = j->map};
    answers right = reference_answers(&j->r, &given, index);
    gsum_type type = which ? j->r.second_type : j->r.result_type;
    for (int part = 0; part < type_parts(type); part++) {
        value x = any_value_part(any_value_load(type, got, index), part);
        answer a = right.of[which][part];
        if (!answer_allows(a, x))
            fail_test("'%s' --set '%s', data %d, trap %d: part %d of %sresult %" PRId64
                      " is %.20Lg, not in [%.20Lg, %.20Lg]",
                      problem_print(&j->problem).text, j->config ? j->config : "", j->data, j->trap,
                      part, which ? "second " : "", index, x, a.low, a.high);
    }
}

static void check_merge(const job *j, const gsum_problem *merge, const char *states, bool starts)
{
    any_value initial = j->r.result_type == GSUM_BOOL ? j->r.op == GSUM_ALL : 3;
    double stored[2];
    any_value_store(j->r.result_type, stored, 0, initial);
    char *got[2] = {allocate(j->results * RESULT_ROOM), allocate(j->results * RESULT_ROOM)};
    gsum_extras extras = {.initial = starts ? stored : NULL,
                          .second_result = j->r.second_type ? got[1] : NULL};
    assert_ok(gsum_reduce_to_host(merge, states, got[0], &extras, gpu_stream));
    for (int64_t i = 0; i < j->results; i++)
        for (int which = 0; which <= (j->r.second_type != 0); which++)
            check_answer(j, i, which, got[which], starts ? &initial : NULL);
    free(got[0]);
    free(got[1]);
}

static bool is_mine(const job *j)
{
    const gsum_problem *p = &j->problem;
    return shard_takes("%d %d %u %s", p->op, p->type, p->flags, j->config ? j->config : "");
}

/* The states lie in the reverse of the pieces' order, which must not matter. */
static void check_pieces(job j, uint64_t seed)
{
    if (!is_mine(&j))
        return;
    rng random = {seed};
    job_begin(&j, &random);
    for (int piece = 0; piece < PIECES; piece++)
        reduce_piece(&j, piece, states_at(&j, PIECES - 1 - piece));
    gsum_problem merge = merge_of(&j, PIECES);
    check_merge(&j, &merge, j.states, false);
    if (op_has(j.r.op, TAKES_INITIAL) && !j.problem.accumulator_bytes)
        check_merge(&j, &merge, j.states, true);
    job_end(&j);
}

static void check_every_kind_of_data(job j, rng *random)
{
    bool traps = j.problem.flags & GSUM_EXACT && !type_is_integer(j.problem.type);
    for (j.trap = TRAP_BELL; traps && j.trap < TRAPS; j.trap++)
        check_pieces(j, rng_next(random));
    j.trap = TRAP_NONE;
    for (j.data = 0; !traps && j.data < by_scale(1, DATA_KINDS, DATA_KINDS); j.data++)
        check_pieces(j, rng_next(random));
}

/* The pieces share a config where they can, so that there are few kernels to compile. */
static void check_operation(gsum_problem work, rng *random)
{
    static const char *const views[] = {"3000 axes=0", "5x700 axes=1", "700x5 axes=0"};
    gsum_problem view = problem_of("sum f32 %s", views[rng_between(random, 0, COUNT(views) - 1)]);
    job j = {.problem = work};
    problem_take_view(&j.problem, &view);
    gsum_problem partial = j.problem;
    partial.flags |= GSUM_PARTIAL;
    config c;
    bool strided = by_scale(false, !(work.flags & GSUM_EXACT), false);
    assert_true(
        config_for(&partial, &gpu_device->model, strided ? "family=strided,finish=one" : "", &c));
    j.config = c.text;
    check_every_kind_of_data(j, random);
}

TEST(every_operator_merges_uneven_and_empty_pieces)
{
    rng random = rng_seeded(1);
    EACH_OP (op)
        for (int left = (int)by_scale(1, 1, 2); left > 0; left--) {
            gsum_problem work = {.op = op, .type = op_random_type(op, &random)};
            op_randomise_options(&work, &random);
            check_operation(work, &random);
        }
}

TEST(exact_states_lose_nothing)
{
    static const char *const operations[] = {
        "sum f32 1",   "dot f64 1",  "mean c64 1 skipnan",       "sum f64 1 result=bf16",
        "sumsq f16 1", "mean i64 1", "sumabs bf16 1 result=f64", "dot c128 1",
        "sumsq c64 1", "mean f64 1", "sum i64 1 result=f64"};
    rng random = rng_seeded(2);
    for (int i = 0; i < by_scale(1, 3, COUNT(operations)); i++)
        check_operation(problem_of("%s exact", operations[i]), &random);
}

TEST(every_family_makes_states)
{
    static const char *const operations[] = {"argmax f32 1", "var f64 1", "sum f32 1 exact"};
    rng random = rng_seeded(3);
    int turn = 0;
    EACH_FAMILY (s, &gpu_device->model)
        for (int i = 0; i < COUNT(operations); i++) {
            job j = {.problem = problem_of("%s", operations[i])};
            gsum_problem view = shape_problem(s->shape, 0, 0, USUAL_EXTENT);
            problem_take_view(&j.problem, &view);
            j.problem.naxes += view.naxes == 0;
            gsum_problem partial = j.problem;
            partial.flags |= GSUM_PARTIAL;
            config c;
            label family = j.problem.flags & GSUM_EXACT ? (label){"complete"} : s->family;
            assert_true(config_of_family(&partial, &gpu_device->model, family, &c));
            j.config = c.text;
            if (by_scale(false, turn++ % 10 == 0, true))
                check_pieces(j, rng_next(&random));
        }
}

static any_value difference(const any_value *in, int64_t i, const any_value *p)
{
    (void)i, (void)p;
    return in[0] - in[1];
}

TEST(a_map_is_applied_to_the_pieces_and_not_to_their_states)
{
    check_pieces((job){problem_of("sumsq i16 4x900 axes=1 y=i16 map=\"x - y\""), .map = difference},
                 4);
}

#define ADDING                                                                                     \
    "__device__ long long identity() { return 0; }"                                                \
    "__device__ long long combine(long long a, long long b) { return a + b; }"

TEST(a_custom_operator_merges_and_finishes_with_the_whole_count)
{
    job j = {problem_of("custom i32 4x900 axes=1 result=i64 code=\"" ADDING "\""),
             .custom_is = GSUM_SUM};
    check_pieces(j, 5);
    j.problem =
        problem_of("custom i32 4x900 axes=1 result=f64 accumulator=8 code=\"" ADDING
                   "__device__ double finish(long long a, long long n) { return 1.0 * a / n; }\"");
    j.custom_is = GSUM_MEAN;
    check_pieces(j, 6);
}

/* Places 0 and 1 hold the running state and the newest chunk's, and then 2 and 3 do, in turn. */
static void check_chunks(job j)
{
    if (!is_mine(&j))
        return;
    rng random = rng_seeded(7);
    job_begin(&j, &random);
    gsum_problem fold = merge_of(&j, 2), last = merge_of(&j, 1);
    fold.flags |= GSUM_PARTIAL;
    int running = 0;
    reduce_piece(&j, 0, states_at(&j, running));
    for (int chunk = 1; chunk < PIECES; chunk++, running ^= 2) {
        reduce_piece(&j, chunk, states_at(&j, running + 1));
        assert_ok(gsum_reduce(&fold, states_at(&j, running), states_at(&j, running ^ 2), NULL,
                              gpu_stream));
    }
    check_merge(&j, &last, states_at(&j, running), false);
    job_end(&j);
}

TEST(chunks_accumulate_in_a_running_state)
{
    static const char *const operations[] = {"argmin f32", "meanvar f32", "logsumexp f64",
                                             "minmax i8"};
    check_chunks((job){problem_of("mean f32 5x700 axes=1 exact"), .trap = TRAP_TIE});
    for (int i = 0; i < by_scale(0, 1, COUNT(operations)); i++)
        check_chunks((job){.problem = problem_of("%s 5x700 axes=1", operations[i])});
}

/* Enough copies of one piece's state that many blocks must merge them. */
TEST(any_number_of_states_merge)
{
    if (!shard_takes("many"))
        return;
    static const double piece[] = {0x1p300, 0.1, -0x1p300};
    int64_t copies = INT64_C(1) << by_scale(8, 11, 17);
    gsum_problem partial = problem_of("sum f64 3 exact partial");
    gsum_problem merge = problem_of("sum f64 %" PRId64 " exact merge", copies);
    size_t bytes = 0;
    assert_ok(gsum_state_bytes(&partial, &bytes));
    char *input = gpu_copy_of(piece, sizeof piece), *one = allocate(bytes);
    char *states = gpu_allocate(copies * bytes);
    assert_ok(gsum_reduce_to_host(&partial, input, one, NULL, gpu_stream));
    gpu_fill(states, copies * bytes, one, bytes);
    double total = 0;
    assert_ok(gsum_reduce_to_host(&merge, states, &total, NULL, gpu_stream));
    assert_true(total == 0.1 * (double)copies);
    merge.shape[0] = 0;
    assert_ok(gsum_reduce_to_host(&merge, states, &total, NULL, gpu_stream));
    assert_true(value_same(total, 0));
    free(one);
    gpu_free(input);
    gpu_free(states);
}

TEST(a_state_takes_no_initial_value_and_only_an_arg_state_takes_an_offset)
{
    if (!shard_takes("bad"))
        return;
    gsum_problem partial = problem_of("sum f64 2 partial");
    char *buffer = gpu_poisoned(1024);
    gsum_extras extras = {.initial = &(double){1}};
    assert_refused(gsum_reduce(&partial, buffer, buffer + 512, &extras, gpu_stream),
                   GSUM_ERROR_INVALID, "initial");
    extras = (gsum_extras){.index_offset = 1};
    assert_refused(gsum_reduce(&partial, buffer, buffer + 512, &extras, gpu_stream),
                   GSUM_ERROR_INVALID, "index_offset");
    assert_refused(gsum_reduce(&partial, buffer, buffer + 513, NULL, gpu_stream),
                   GSUM_ERROR_INVALID, "aligned");
    assert_poisoned(buffer, 1024);
    gpu_free(buffer);
}

TEST(an_index_offset_has_64_bits_and_empty_pieces_alone_have_no_extreme)
{
    if (!shard_takes("offset"))
        return;
    gsum_problem partial = problem_of("argmax i32 9 partial"),
                 merge = problem_of("argmax i32 1 merge");
    char *input = gpu_ramp(9), *states = gpu_allocate(1024);
    gsum_extras extras = {.index_offset = INT64_C(5) << 40};
    int64_t index = 0;
    assert_ok(gsum_reduce(&partial, input, states, &extras, gpu_stream));
    assert_ok(gsum_reduce_to_host(&merge, states, &index, NULL, gpu_stream));
    assert_int_equal(index, extras.index_offset + 8);
    partial.shape[0] = 0;
    assert_ok(gsum_reduce(&partial, input, states, &extras, gpu_stream));
    assert_refused(gsum_reduce_to_host(&merge, states, &index, NULL, gpu_stream),
                   GSUM_ERROR_INVALID, "empty");
    gpu_free(input);
    gpu_free(states);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operator_merges_uneven_and_empty_pieces),
        cmocka_unit_test(exact_states_lose_nothing),
        cmocka_unit_test(every_family_makes_states),
        cmocka_unit_test(a_map_is_applied_to_the_pieces_and_not_to_their_states),
        cmocka_unit_test(a_custom_operator_merges_and_finishes_with_the_whole_count),
        cmocka_unit_test(chunks_accumulate_in_a_running_state),
        cmocka_unit_test(any_number_of_states_merge),
        cmocka_unit_test(a_state_takes_no_initial_value_and_only_an_arg_state_takes_an_offset),
        cmocka_unit_test(an_index_offset_has_64_bits_and_empty_pieces_alone_have_no_extreme),
    };
    return RUN_SUITE(tests, gpu_open);
}
