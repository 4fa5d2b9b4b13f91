/* A new size is planned with no Lua, and gets just the plan that selecting anew would give it.
 * tests/run: emulator, slow */
#include "tests/support/families.h"
#include "tests/support/gpu.h"
#include "tests/support/ops.h"
#include "tests/support/selectors.h"
#include "tests/support/views.h"

#include "runtime/api/plan.h"
#include "runtime/problem/text.h"

#include <stdlib.h>
#include <string.h>

/* The shipped tunings give its problems winners and selectors. */
static const gpu_model h200 = {"NVIDIA H200", 90, 132, 6016, 3201000, 60 << 20};

/* Its selectors have no config that suits, so it gets the defaults. */
static const gpu_model plain = {"Plain", 62, 20, 256, 1000000, 1 << 20};

/* Its selectors ask about sizes, and their configs suit only some sizes. */
static const gpu_model fussy = {"Fussy", 61, 20, 256, 1000000, 1 << 20};

#define SPLIT "cache=default,step=shuffle,finish=last,grid=4"
#define UNSPLIT "cache=default,step=shuffle,finish=one,grid=1024"

static void store_selectors(void)
{
    for (int i = 0; i < REGIONS; i++) {
        STORE_SELECTOR(getenv("GSUM_DB"), &plain, region_names[i], IN_POOL("family=none"));
        STORE_SELECTOR(getenv("GSUM_DB"), &fussy, region_names[i],
                       IN_POOL("family=whole,block=256,items=4,unroll=1,vector=16," SPLIT),
                       IN_POOL("family=rows,block=256,lanes=256,rows=1,items=4,vector=16," SPLIT),
                       IN_POOL("family=columns,block=256,lanes=32,items=4,vector=8," SPLIT),
                       IN_POOL("family=strided,block=256,team=32,rows=1,items=8," UNSPLIT),
                       QUESTION(1, "elements_per_result", 100, ""),
                       LEAF(2, "family=strided,block=128,team=1,rows=2,items=8," UNSPLIT),
                       QUESTION(3, "alignment", 16, ""),
                       LEAF(6, "family=strided,block=256,team=256,rows=1,items=8," SPLIT));
    }
    assert_ok(gsum_reload_tunings());
}

static int lua_runs;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's names
gsum_status __real_script_run(script_task task, void *request);
gsum_status __wrap_script_run(script_task task, void *request);

gsum_status __wrap_script_run(script_task task, void *request)
{
    lua_runs++;
    return __real_script_run(task, request);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

static gsum_problem random_problem(rng *random)
{
    gsum_problem p = random_view(random, INT64_C(1) << rng_between(random, 0, 28));
    p.op = op_at(rng_between(random, 0, op_count() - 1));
    p.type = op_random_type(p.op, random);
    op_randomise_options(&p, random);
    p.flags |= rng_one_in(random, 8) ? GSUM_PARTIAL : rng_one_in(random, 8) ? GSUM_MERGE : 0;
    p.flags |= (p.op == GSUM_SUM || p.op == GSUM_MEAN) && rng_one_in(random, 2) ? GSUM_EXACT : 0;
    if (rng_one_in(random, 2)) { /* a dense array, whose strides then follow its shape */
        p.layout = rng_one_in(random, 2) ? GSUM_ROW_MAJOR : GSUM_COLUMN_MAJOR;
        memset(p.strides, 0, sizeof p.strides);
    }
    p.result_layout = GSUM_LAYOUT_DEFAULT;
    memset(p.result_strides, 0, sizeof p.result_strides);
    return p;
}

static gsum_problem resized(gsum_problem p, rng *random)
{
    int axis = (int)rng_between(random, 0, p.ndim ? p.ndim - 1 : 0);
    int64_t *size = p.layout == GSUM_STRIDED && rng_one_in(random, 2) ? p.strides : p.shape;
    int64_t step = INT64_C(1) << rng_between(random, 0, 4), most = llabs(size[axis]) / 3 / step + 1;
    size[axis] += step * rng_between(random, -most, most);
    return p;
}

static bool is_alike(const form *a, const form *b, const gpu_model *gpu)
{
    offer_key of_a, of_b;
    assert_ok(select_key(a, gpu, &of_a));
    assert_ok(select_key(b, gpu, &of_b));
    return memcmp((const char *)a, (const char *)b, offsetof(form, count)) == 0 &&
           memcmp(&of_a, &of_b, sizeof of_a) == 0;
}

/* Selection and generate_variant work on plain numbers here, so they share nothing with a recipe.
 */
static void assert_same_as_anew(const config_choice *made, const selection *first,
                                const gsum_problem *problem, const gpu_model *gpu)
{
    form f = form_of(problem);
    variant got = made->variant, wanted;
    selection anew;
    assert_true(recipe_apply(made->recipe, &f, &got));
    assert_ok(select_config(&f, gpu, &anew));
    assert_ok(generate_variant(&f, gpu, &anew.config, &wanted));
    bool same = strcmp(first->config.text, anew.config.text) == 0 &&
                strcmp(first->reason, anew.reason) == 0 && strcmp(got.source, wanted.source) == 0 &&
                got.npasses == wanted.npasses && got.nsizes == wanted.nsizes &&
                got.scratch.zeroed == wanted.scratch.zeroed &&
                got.scratch.plain == wanted.scratch.plain &&
                memcmp(got.sizes, wanted.sizes, got.nsizes * sizeof *got.sizes) == 0;
    for (int i = 0; same && i < got.npasses; i++)
        same = got.passes[i].blocks == wanted.passes[i].blocks &&
               got.passes[i].threads == wanted.passes[i].threads;
    if (!same)
        fail_test("'%s': a recipe gives %s, and selection %s", problem_print(problem).text,
                  first->config.text, anew.config.text);
    free(wanted.source);
}

TEST(a_recipe_gives_what_selection_would_for_every_size_that_it_serves)
{
    const gpu_model gpus[] = {h200, sample_gpu, plain, fussy};
    int on_rung[GSUM_RUNG_DEFAULT + 1] = {0};
    rng random = rng_seeded(1);
    store_selectors();
    int served = 0, turned_away = 0, problems = (int)by_scale(20, 600, 600);
    for (int i = 0; i < problems; i++) {
        const gpu_model *gpu = &gpus[i % COUNT(gpus)];
        gsum_problem problem = random_problem(&random);
        gsum_segments segments = {0}, other_segments;
        if (i % 5 == 0)
            randomise_segments(&problem, &segments, &random);
        config_choice made = {.builds = true};
        selection first;
        form f, other;
        if (form_from_problem(&f, &problem) != GSUM_OK)
            continue;
        assert_ok(select_choice(&f, gpu, &made, &first));
        assert_same_as_anew(&made, &first, &problem, gpu);
        on_rung[first.rung]++;
        for (int turn = 0; turn < 8; turn++) {
            gsum_problem near = resized(problem, &random);
            if (near.segments && turn % 2) {
                other_segments = segments;
                other_segments.count += rng_between(&random, 0, segments.count / 2);
                near.segments = &other_segments;
            }
            if (form_from_problem(&other, &near) != GSUM_OK || !is_alike(&f, &other, gpu))
                continue;
            variant copy = made.variant;
            bool serves = recipe_apply(made.recipe, &other, &copy);
            if (serves)
                assert_same_as_anew(&made, &first, &near, gpu);
            served += serves && other.count * other.results != f.count * f.results;
            turned_away += !serves;
        }
        free(made.variant.source);
        free(made.recipe);
    }
    assert_true(served > problems / 2 && turned_away > 0);
    assert_true(on_rung[GSUM_RUNG_NEAREST] > 0 && on_rung[GSUM_RUNG_DEFAULT] > 0);
}

TEST(a_new_size_or_stride_runs_no_lua_and_is_right)
{
    STORE_SELECTOR(getenv("GSUM_DB"), &gpu_device->model, "whole, large elements",
                   IN_POOL("family=whole,block=256,items=4,unroll=1,vector=16," SPLIT));
    STORE_SELECTOR(getenv("GSUM_DB"), &gpu_device->model, "rows, large elements",
                   IN_POOL("family=rows,block=64,lanes=32,rows=1,items=4,vector=16," UNSPLIT));
    assert_ok(gsum_reload_tunings());
    int32_t *ramp = gpu_ramp(70000);
    for (int64_t n = 0; n < 40; n++) {
        gsum_problem rows = problem_of("sum i32 2x%d strides=%d,1 axes=1", 1000, 2000 + 4 * (int)n);
        int64_t count = 60001 + 7 * n, sum = 0, sums[2] = {0};
        lua_runs = 0;
        assert_ok(gsum_sum_to_host(ramp, GSUM_I32, count, &sum, gpu_stream));
        assert_ok(gsum_reduce_to_host(&rows, ramp, sums, NULL, gpu_stream));
        assert_int_equal(lua_runs, n == 0 ? 2 : 0);
        assert_int_equal(sum, ramp_sum(count));
        assert_int_equal(sums[1] - sums[0], 1000 * rows.strides[0]);
    }
    gpu_free(ramp);
}

TEST(sizes_on_each_side_of_a_question_keep_their_own_configs)
{
    static const char *const configs[] = {
        "family=whole,block=64,items=4,unroll=1,vector=16," SPLIT,
        "family=whole,block=128,items=4,unroll=1,vector=16," SPLIT};
    STORE_SELECTOR(getenv("GSUM_DB"), &gpu_device->model, "whole, large elements",
                   IN_POOL(configs[1]), QUESTION(1, "elements_per_result", 60000, ""),
                   LEAF(2, configs[0]));
    assert_ok(gsum_reload_tunings());
    lua_runs = 0;
    for (int n = 0; n < 20; n++) {
        gsum_problem problem = problem_of("sum i32 %d", n % 2 ? 60000 + n : 59999 - n);
        gsum_plan *plan = NULL;
        assert_ok(gsum_plan_create(&plan, &problem, GSUM_CURRENT_DEVICE));
        assert_string_equal(plan->selection.config.text, configs[n % 2]);
        gsum_plan_destroy(plan);
    }
    assert_int_equal(lua_runs, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recipe_gives_what_selection_would_for_every_size_that_it_serves),
        cmocka_unit_test(a_new_size_or_stride_runs_no_lua_and_is_right),
        cmocka_unit_test(sizes_on_each_side_of_a_question_keep_their_own_configs),
    };
    return RUN_SUITE(tests, gpu_open);
}
