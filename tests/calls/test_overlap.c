/* Kernels overlap their neighbours in the stream only under GSUM_OVERLAP, and then wait for them.
 * tests/run: slow, sanitize */
#include "tests/support/families.h"
#include "tests/support/reference/reference.h"
#include "tests/support/trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const finishes[] = {"", ",finish=one", ",finish=last", ",finish=two"};

static int set_up(void **state)
{
    gpu_open(state);
    gpu_count_launches();
    return 0;
}

static void begin(bool may_overlap)
{
    if (gpu_device->model.sm < 90 || driver_version() < 12030)
        skip_test("kernels overlap only from sm_90, and in graphs from CUDA 12.3");
    setenv("GSUM_EMU_OVERLAP", may_overlap ? "1" : "0", 1);
    gpu_launches = gpu_dependent_launches = 0;
}

static bool config_with(const specimen *s, const char *finish, const gsum_problem *problem,
                        config *out)
{
    char settings[96];
    snprintf(settings, sizeof settings, "family=%s%s", s->family.text, finish);
    return config_for(problem, &gpu_device->model, settings, out);
}

static bool releases_early(const gsum_problem *problem, const config *c)
{
    form f = form_of(problem);
    variant v;
    assert_ok(generate_variant(&f, &gpu_device->model, c, &v));
    bool found = strstr(v.source, "let_next_kernel_start();") != NULL;
    free(v.source);
    return found;
}

TEST(only_the_flag_makes_a_kernel_release_the_next_one_early)
{
    int seen = 0;
    EACH_SPECIMEN (s, &gpu_device->model)
        for (int i = 0; i < 2 * COUNT(finishes); i++) {
            gsum_problem problem = shape_problem(s->shape, GSUM_SUM, GSUM_F32, USUAL_EXTENT);
            problem.flags = i % 2 ? GSUM_EXACT : 0;
            config c;
            if (!config_with(s, finishes[i / 2], &problem, &c))
                continue;
            assert_false(releases_early(&problem, &c));
            problem.flags |= GSUM_OVERLAP;
            assert_true(releases_early(&problem, &c));
            seen++;
        }
    assert_true(seen > 0);
}

static void call_in_every_way(unsigned flags)
{
    for (int i = 1; i < COUNT(finishes); i++)
        for (int way = 0; way < 4; way++) {
            trial t = {problem_of("sum f32 30000%s", i == 2 ? " exact" : ""), finishes[i] + 1,
                       .in_graph = way == 1, .own_workspace = way == 2, .to_host = way == 3};
            t.problem.flags |= flags;
            trial_run(&t);
        }
    assert_true(gpu_launches > 0);
}

TEST(no_launch_is_dependent_by_default)
{
    begin(false);
    call_in_every_way(0);
    assert_int_equal(gpu_dependent_launches, 0);
}

TEST(every_launch_is_dependent_under_the_flag)
{
    begin(true);
    call_in_every_way(GSUM_OVERLAP);
    assert_int_equal(gpu_dependent_launches, gpu_launches);
}

/* A slow call that lets the next kernel start while it has tiles left to do. Result i is the
 * largest of a window of the ramp, which is i + window. */
static gsum_plan *slow_writer(int64_t results, int64_t window)
{
    gsum_problem problem =
        problem_of("max i32 %" PRId64 "x%" PRId64 " strides=1,1 axes=1 overlap", results, window);
    return plan_with(&problem, "family=strided,block=32,team=1,rows=1,items=1,finish=one,grid=1");
}

static void check_waits(const gsum_problem *problem, const char *settings)
{
    reference r = reference_of(problem);
    int64_t length = walk_length(&r.input), count = walk_count(&r.kept);
    int64_t window = by_scale(2, 2, 2000);
    gsum_plan *writer = slow_writer(length, window), *reader = plan_with(problem, settings);
    int32_t *ramp = gpu_ramp(length + window), *input = gpu_poisoned(length * sizeof *input);
    int64_t *results = gpu_poisoned(count * sizeof *results), *got = allocate(count * sizeof *got);

    /* The first run of a plan loads its kernels, which would give the writer time to end. */
    assert_ok(gsum_plan_run(reader, input, results, NULL, gpu_stream));
    assert_ok(gsum_plan_run(writer, ramp, input, NULL, gpu_stream));
    assert_ok(gsum_plan_run(reader, input, results, NULL, gpu_stream));
    gpu_read(got, results, count * sizeof *got);
    for (int64_t i = 0; i < count; i++) {
        int64_t sum = 0;
        for (int64_t k = 0; k < walk_count(&r.reduced); k++)
            sum += walk_offset(&r.kept, i) + walk_offset(&r.reduced, k) + window;
        if (got[i] != sum)
            fail_test("%s: result %" PRId64 " is %" PRId64 ", not %" PRId64, settings, i, got[i],
                      sum);
    }
    free(got);
    gpu_free(results), gpu_free(input), gpu_free(ramp);
    gsum_plan_destroy(reader), gsum_plan_destroy(writer);
}

TEST(each_family_waits_for_the_kernel_that_writes_its_input)
{
    begin(true);
    EACH_SPECIMEN (s, &gpu_device->model)
        for (int i = 0; i < COUNT(finishes) && by_scale(false, s->first, true); i++) {
            gsum_problem problem = shape_problem(s->shape, GSUM_SUM, GSUM_I32, USUAL_EXTENT);
            problem.flags = GSUM_OVERLAP;
            config c;
            if (config_with(s, finishes[i], &problem, &c))
                check_waits(&problem, c.text);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_flag_makes_a_kernel_release_the_next_one_early),
        cmocka_unit_test(no_launch_is_dependent_by_default),
        cmocka_unit_test(every_launch_is_dependent_under_the_flag),
        cmocka_unit_test(each_family_waits_for_the_kernel_that_writes_its_input),
    };
    return RUN_SUITE(tests, set_up);
}
