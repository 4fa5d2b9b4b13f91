#include "tests/support/trial.h"

#include "base/hash.h"
#include "runtime/api/plan.h"
#include "runtime/problem/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { GUARD_BYTES = 256 };

typedef enum role {
    ARRAY_INPUT,
    ARRAY_WHERE = ARRAY_INPUT + 1 + GSUM_MAX_OTHERS,
    ARRAY_RESULT,
    ARRAY_SECOND,
    ARRAY_INITIAL,
    ARRAY_OFFSETS,
    ARRAY_ENDS,
    ARRAY_INDICES,
    ARRAY_KEYS,
    ARRAY_WORKSPACE,
    ARRAYS
} role;

/* The same bytes on the host and on the device. */
typedef struct array {
    unsigned char *host, *device;
    size_t bytes;
    size_t origin; /* where the element whose indices are all 0 lies */
} array;

typedef struct stage {
    const trial *t;
    reference r;
    gsum_plan *plan;
    array arrays[ARRAYS];
    unsigned char *got[2]; /* the results and the second results, with the bytes around them */
    double parameters[GSUM_MAX_PARAMETERS][2];
} stage;

static _Noreturn void fail_trial(const stage *s, const char *what)
{
    const trial *t = s->t;
    const char *map = t->problem.map;
    fail_test("%s\n#   '%s%s%s%s' --set %s\n#   data %d, trap %d, seed %" PRIu64
              ", shifts %d and %d, "
              "initial %d (%Lg), to_host %d, own_workspace %d",
              what, problem_print(&t->problem).text, map ? " map=\"" : "", map ? map : "",
              map ? "\"" : "",
              s->plan     ? s->plan->selection.config.text
              : t->config ? t->config
                          : "''",
              t->data, t->trap, t->seed, t->input_shift, t->result_shift, t->initial,
              t->initial_value, t->to_host, t->own_workspace);
}

static void require(const stage *s, gsum_status status)
{
    if (status != GSUM_OK)
        fail_trial(s, gsum_last_error());
}

/* The emulator and the sanitizer see past the end of a buffer, so they get one of the exact size.
 * A bare GPU does not, and allocates slowly, so there buffers are kept and inputs have a guard. */
static bool exact_buffers(void)
{
    return by_scale(true, true, false);
}

static void *device_buffer(role which, size_t bytes)
{
    static struct {
        void *buffer;
        size_t bytes;
    } kept[ARRAYS];
    if (exact_buffers() || !kept[which].buffer || bytes > kept[which].bytes) {
        gpu_free(kept[which].buffer);
        kept[which].buffer = NULL;
        kept[which].bytes = exact_buffers() ? bytes : 2 * bytes;
        kept[which].buffer = gpu_allocate(kept[which].bytes);
    }
    return kept[which].buffer;
}

static array new_array(const walk *w, gsum_type type, size_t before, size_t after, int filler)
{
    size_t size = type_bytes(type);
    array a = {.bytes = before + walk_length(w) * size + after};
    a.origin = before - walk_lowest(w) * size;
    a.host = memset(allocate(a.bytes), filler, a.bytes);
    return a;
}

/* Bytes of 0xff around the input are NaN in every float type, and are 0 in no type. */
static void make_input(stage *s, int which, const walk *w, gsum_type type)
{
    const trial *t = s->t;
    size_t before = (size_t)t->input_shift * (1 + which) * type_bytes(type);
    array a = new_array(w, type, before, exact_buffers() ? 0 : GUARD_BYTES, 0xff);
    int64_t length = walk_length(w);
    rng random = rng_seeded(t->seed + 1000 * (uint64_t)which);
    if (t->values)
        for (int64_t i = 0; i < length * type_parts(type); i++)
            value_store(type_part(type), a.host + before, i, t->values[i % t->nvalues]);
    else if (!t->trap)
        data_fill(&s->r, type, t->data, &random, a.host + before, length);
    s->arrays[ARRAY_INPUT + which] = a;
}

/* NULL for an array that the trial does not have. */
static void *origin_in(unsigned char *copy, const array *a)
{
    return a->host ? copy + a->origin : NULL;
}

static void make_list(stage *s, role which, const int64_t *values, walk w, gsum_type type)
{
    if (!values)
        return;
    w.strides[0] += w.strides[0] == 0;
    array a = s->arrays[which] = new_array(&w, type, 0, 0, 0xff);
    for (int64_t i = 0; i < w.shape[0]; i++)
        value_store(type, a.host + a.origin, i * w.strides[0], values[i]);
}

static void make_lists(stage *s)
{
    const gsum_segments *g = s->t->problem.segments;
    const cutting *cut = &s->t->cut;
    if (g->key_type) {
        walk keys = {1, {walk_count(&s->r.reduced)}, {g->key_stride}};
        make_list(s, ARRAY_KEYS, cut->keys, keys, g->key_type);
        return;
    }
    walk offsets = {1, {g->count + !g->has_ends}, {g->offset_stride}};
    make_list(s, ARRAY_OFFSETS, cut->offsets, offsets, g->offset_type);
    make_list(s, ARRAY_ENDS, cut->ends, offsets, g->offset_type);
    make_list(s, ARRAY_INDICES, cut->indices, (walk){1, {g->index_count}, {g->index_stride}},
              g->index_type);
}

/* It leaves in all, none, few or half of the elements. Any byte but 0 is true. */
static void make_mask(stage *s)
{
    static const int sixty_fourths[] = {32, 32, 1, 63, 0, 64, 8};
    size_t before = (size_t)s->t->input_shift;
    array a = s->arrays[ARRAY_WHERE] = new_array(&s->r.where.all, GSUM_BOOL, before, 0, 0xff);
    rng random = rng_seeded(s->t->seed + 77);
    int share = sixty_fourths[s->t->seed % COUNT(sixty_fourths)];
    for (size_t i = before; i < a.bytes; i++)
        a.host[i] =
            rng_between(&random, 0, 63) < share ? (unsigned char)rng_between(&random, 1, 255) : 0;
}

static void make_inputs(stage *s)
{
    if (s->r.where.type)
        make_mask(s);
    if (s->t->problem.segments)
        make_lists(s);
    const gsum_type *parameter_types = s->t->problem.parameter_types;
    if (s->r.type != GSUM_NO_INPUT)
        make_input(s, 0, &s->r.input, s->r.type);
    for (int i = 0; i < GSUM_MAX_OTHERS && s->r.others[i].type; i++)
        make_input(s, 1 + i, &s->r.others[i].all, s->r.others[i].type);
    rng random = rng_seeded(s->t->seed);
    const array *x = &s->arrays[ARRAY_INPUT], *y = x + 1;
    if (s->t->trap)
        traps_fill(&s->r, s->t->trap, &random, origin_in(x->host, x), origin_in(y->host, y));
    for (int i = 0; i < GSUM_MAX_PARAMETERS && parameter_types[i]; i++)
        any_value_store(parameter_types[i], s->parameters[i], 0, s->t->parameters[i]);
}

static gsum_type result_type(const stage *s, int which)
{
    return which ? s->r.second_type : s->r.result_type;
}

static int result_arrays(const stage *s)
{
    return s->r.second_type && !(s->t->no_second && op_has(s->r.op, HAS_INDEX)) ? 2 : 1;
}

static array new_result_array(const stage *s, gsum_type type)
{
    size_t before = GUARD_BYTES + (size_t)s->t->result_shift * type_bytes(type);
    return new_array(&s->r.result, type, before, GUARD_BYTES, POISON);
}

static any_value initial_of(const stage *s, int64_t index)
{
    value step = s->t->initial >= INITIAL_PER_RESULT ? index % 3 : 0;
    value x = s->t->initial_value;
    x = value_convert(type_part(s->r.result_type), step ? x + step : x);
    return __builtin_complex(x, type_is_complex(s->r.result_type) ? -2.0L : 0.0L);
}

static role initial_role(const stage *s)
{
    return s->t->initial == INITIAL_IN_RESULT ? ARRAY_RESULT : ARRAY_INITIAL;
}

static void make_initial(stage *s)
{
    array *a = &s->arrays[initial_role(s)];
    if (!a->host)
        *a = new_result_array(s, s->r.result_type);
    if (s->t->initial < INITIAL_PER_RESULT)
        any_value_store(s->r.result_type, a->host + a->origin, 0, initial_of(s, 0));
    else
        for (int64_t i = 0; i < walk_count(&s->r.result); i++)
            any_value_store(s->r.result_type, a->host + a->origin, walk_offset(&s->r.result, i),
                            initial_of(s, i));
}

static void make_plan(stage *s)
{
    form f;
    gsum_plan_info info = {0};
    require(s, form_from_problem(&f, &s->t->problem));
    require(s, plan_create(&s->plan, &f, gpu_device, s->t->config));
    require(s, gsum_plan_describe(s->plan, &info));
    if (info.result_type != s->r.result_type || info.second_type != s->r.second_type ||
        info.results != walk_count(&s->r.result))
        fail_trial(s, "the plan describes other results");
    variant *v = &s->plan->variant;
    while (s->t->only_fast && v->npasses > 0 &&
           strstr(v->passes[v->npasses - 1].kernel, "gsum_complete"))
        v->npasses--;
    if (s->t->own_workspace) {
        walk bytes = {1, {(int64_t)info.workspace_bytes}, {1}};
        s->arrays[ARRAY_WORKSPACE] = new_array(&bytes, GSUM_U8, 16, 0, POISON);
    }
}

static void upload(stage *s)
{
    for (role which = 0; which < ARRAYS; which++) {
        array *a = &s->arrays[which];
        if (!a->host)
            continue;
        a->device = device_buffer(which, a->bytes);
        if (a->bytes > 0)
            require(s, CU(MemcpyHtoDAsync, (CUdeviceptr)a->device, a->host, a->bytes, gpu_stream));
    }
}

static void *result_pointer(const stage *s, int which)
{
    const array *a = &s->arrays[ARRAY_RESULT + which];
    return origin_in(s->t->to_host ? s->got[which] : a->device, a);
}

static void *on_device(const stage *s, role which)
{
    return origin_in(s->arrays[which].device, &s->arrays[which]);
}

static gsum_extras extras_of(const stage *s)
{
    gsum_extras extras = {.second_result = result_pointer(s, 1),
                          .offsets = on_device(s, ARRAY_OFFSETS),
                          .ends = on_device(s, ARRAY_ENDS),
                          .indices = on_device(s, ARRAY_INDICES),
                          .keys = on_device(s, ARRAY_KEYS),
                          .where = on_device(s, ARRAY_WHERE)};
    for (int i = 0; i < GSUM_MAX_OTHERS; i++)
        extras.others[i] = on_device(s, 1 + i);
    for (int i = 0; i < GSUM_MAX_PARAMETERS && s->t->problem.parameter_types[i]; i++)
        extras.parameters[i] = s->parameters[i];
    const array *initial = &s->arrays[initial_role(s)], *workspace = &s->arrays[ARRAY_WORKSPACE];
    if (s->t->initial == INITIAL_ON_HOST) {
        extras.initial = initial->host + initial->origin;
    } else if (s->t->initial != INITIAL_NONE) {
        extras.initial = initial->device + initial->origin;
        extras.initial_place =
            s->t->initial == INITIAL_ON_DEVICE ? GSUM_INITIAL_ON_DEVICE : GSUM_INITIAL_PER_RESULT;
    }
    if (workspace->bytes > workspace->origin) {
        extras.workspace = workspace->device + workspace->origin;
        extras.workspace_bytes = workspace->bytes - workspace->origin;
    }
    return extras;
}

static void replay_capture(const stage *s)
{
    CUgraph graph = NULL;
    CUgraphExec runnable = NULL;
    require(s, CU(StreamEndCapture, gpu_stream, &graph));
    require(s, CU(GraphInstantiateWithFlags, &runnable, graph, 0));
    const array *out = &s->arrays[ARRAY_RESULT];
    for (int replay = 0; replay < 2; replay++) {
        gpu_write(out->device, out->host, out->bytes);
        require(s, CU(GraphLaunch, runnable, gpu_stream));
    }
    require(s, gsum_synchronize(gpu_stream));
    require(s, CU(GraphExecDestroy, runnable));
    require(s, CU(GraphDestroy, graph));
}

static void launch(const stage *s)
{
    const void *input = on_device(s, ARRAY_INPUT);
    gsum_extras extras = extras_of(s);
    bool to_host = s->t->to_host;
    void *result = result_pointer(s, 0);
    if (s->t->in_graph)
        require(s, CU(StreamBeginCapture, gpu_stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    if (s->plan)
        require(s, (to_host ? gsum_plan_run_to_host : gsum_plan_run)(s->plan, input, result,
                                                                     &extras, gpu_stream));
    else
        require(s, (to_host ? gsum_reduce_to_host : gsum_reduce)(&s->t->problem, input, result,
                                                                 &extras, gpu_stream));
    if (s->t->in_graph)
        replay_capture(s);
    if (to_host)
        return;
    for (int which = 0; which < result_arrays(s); which++) {
        const array *out = &s->arrays[ARRAY_RESULT + which];
        require(s, CU(MemcpyDtoHAsync, s->got[which], (CUdeviceptr)out->device, out->bytes,
                      gpu_stream));
    }
    require(s, gsum_synchronize(gpu_stream));
}

static answers answers_of(const stage *s, int64_t index)
{
    const trial *t = s->t;
    answers right = {0};
    any_value initial = initial_of(s, index);
    operands given = {.initial = t->initial ? &initial : NULL,
                      .map = t->map,
                      .parameters = t->parameters,
                      .cut = t->cut};
    given.where = origin_in(s->arrays[ARRAY_WHERE].host, &s->arrays[ARRAY_WHERE]);
    for (int i = 0; i < COUNT(given.inputs); i++)
        given.inputs[i] = origin_in(s->arrays[i].host, &s->arrays[i]);
    if (!t->expected || result_arrays(s) == 2 || type_is_complex(s->r.result_type))
        right = reference_answers(&s->r, &given, index);
    if (t->expected)
        right.of[0][0] = (answer){*t->expected, *t->expected};
    return right;
}

/* Poisons the result once it is checked. */
static void check_result(const stage *s, int which, int64_t index, const answer *right)
{
    gsum_type type = result_type(s, which);
    unsigned char *place = s->got[which] + s->arrays[ARRAY_RESULT + which].origin +
                           walk_offset(&s->r.result, index) * type_bytes(type);
    for (int part = 0; part < type_parts(type); part++) {
        value x = value_load(type == GSUM_BOOL ? GSUM_U8 : type_part(type), place, part);
        if (answer_allows(right[part], x))
            continue;
        char what[200];
        snprintf(what, sizeof what, "%s%sresult %" PRId64 " is %.20Lg, not in [%.20Lg, %.20Lg]",
                 part ? "the imaginary part of " : "", which ? "second " : "", index, x,
                 right[part].low, right[part].high);
        fail_trial(s, what);
    }
    memset(place, POISON, type_bytes(type));
}

static void check_only_poison_is_left(const stage *s, int which)
{
    const array *out = &s->arrays[ARRAY_RESULT + which];
    for (size_t i = 0; i < out->bytes; i++)
        if (s->got[which][i] != POISON) {
            char what[100];
            snprintf(what, sizeof what, "byte %td from the %sresult pointer was written",
                     (ptrdiff_t)(i - out->origin), which ? "second " : "");
            fail_trial(s, what);
        }
}

/* Poisons the result if it is as it was before the call. */
static bool take_if_unwritten(const stage *s, int64_t index)
{
    const array *out = &s->arrays[ARRAY_RESULT];
    size_t size = type_bytes(s->r.result_type);
    size_t at = out->origin + walk_offset(&s->r.result, index) * size;
    bool unwritten = memcmp(s->got[0] + at, out->host + at, size) == 0;
    if (unwritten)
        memset(s->got[0] + at, POISON, size);
    return unwritten;
}

/* Gives the number of results that were allowed to stay unwritten, and did. */
static int64_t check(const stage *s)
{
    int64_t unwritten = 0;
    for (int64_t i = 0; i < walk_count(&s->r.result); i++) {
        if (s->t->only_fast && take_if_unwritten(s, i)) {
            unwritten++;
            continue;
        }
        answers right = answers_of(s, i);
        for (int which = 0; which < result_arrays(s); which++)
            check_result(s, which, i, right.of[which]);
    }
    for (int which = 0; which < result_arrays(s); which++)
        check_only_poison_is_left(s, which);
    return unwritten;
}

static reference reference_for(const trial *t)
{
    reference r = reference_of(&t->problem);
    r.op = r.op == GSUM_CUSTOM ? t->custom_is : r.op;
    return r;
}

bool trial_is_mine(const trial *t)
{
    const gsum_problem *p = &t->problem;
    if (!t->config) {
        reference r = reference_of(p);
        return shard_takes("%d %d %" PRId64 " %" PRId64 " %s", p->op, p->type, walk_count(&r.kept),
                           walk_count(&r.reduced), p->map ? p->map : "");
    }
    return shard_takes("%d %d %d %u %s", p->op, p->type, p->result_type, p->flags, t->config);
}

trial_record trial_run(const trial *t)
{
    if (!trial_is_mine(t))
        return (trial_record){0};
    stage s = {.t = t, .r = reference_for(t)};
    make_inputs(&s);
    for (int which = 0; which < result_arrays(&s); which++) {
        array out = s.arrays[ARRAY_RESULT + which] = new_result_array(&s, result_type(&s, which));
        s.got[which] = memset(allocate(out.bytes), POISON, out.bytes);
    }
    if (t->initial != INITIAL_NONE)
        make_initial(&s);
    if (t->config)
        make_plan(&s);
    upload(&s);

    launch(&s);
    trial_record record = {.hash = hash_bytes(0, s.got[0], s.arrays[ARRAY_RESULT].bytes),
                           .blocks = s.plan ? s.plan->variant.passes[0].blocks : 0};
    record.unwritten = check(&s);

    free(s.got[0]);
    free(s.got[1]);
    for (role which = 0; which < ARRAYS; which++)
        free(s.arrays[which].host);
    gsum_plan_destroy(s.plan);
    return record;
}

trial_record trial_run_variations(trial t, rng *random)
{
    reference r = reference_for(&t);
    bool must_start = walk_count(&r.reduced) == 0 && r.cut_axis < 0 && !r.where.type &&
                      op_has(r.op, NEEDS_ELEMENTS);
    bool may_start = op_has(r.op, TAKES_INITIAL);
    trial_initial last = op_has(r.op, HAS_PAIR) ? INITIAL_PER_RESULT : INITIAL_IN_RESULT;
    t.seed = rng_next(random);
    t.input_shift = rng_one_in(random, 2) ? 0 : (int)rng_between(random, 1, 16);
    t.result_shift = rng_one_in(random, 2) ? 0 : (int)rng_between(random, 1, 16);
    if (must_start || (may_start && rng_one_in(random, 3)))
        t.initial = rng_between(random, INITIAL_ON_HOST, last);
    t.initial_value = rng_between(random, op_has(r.op, TESTS_TRUTH) ? 0 : 1, 5);
    t.to_host = t.initial != INITIAL_IN_RESULT && rng_one_in(random, 4) && !t.in_graph;
    t.own_workspace = t.config && rng_one_in(random, 3);
    t.no_second = rng_one_in(random, 4);
    return trial_run(&t);
}
