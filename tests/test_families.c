/* What every family must do, on every shape that it serves.
 * tests/run: slow, sanitize, 7 shards */
#include "tests/support/edges.h"
#include "tests/support/reference.h"
#include "tests/support/trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static config default_of(const specimen *s, gsum_op op, gsum_type type, gsum_problem *problem)
{
    config c = {0};
    *problem = shape_problem(s->shape, op, type, shape_extent(s->shape, 1 << 16));
    if (config_of_family(problem, &gpu_device->model, s->family, &c))
        return c;
    *problem = shape_problem(s->shape, op, type, USUAL_EXTENT);
    if (!config_of_family(problem, &gpu_device->model, s->family, &c))
        fail_test("%s serves %s for f32 sums only: %s", s->family.text, s->shape,
                  gsum_last_error());
    return c;
}

TEST(each_default_is_right_around_its_tiles)
{
    gsum_problem problem;
    EACH_SPECIMEN (s, &gpu_device->model) {
        if (!by_scale(s->first, true, true))
            continue;
        config c = default_of(s, GSUM_SUM, GSUM_F32, &problem);
        check_tile_edges(s->shape, GSUM_F32, &c);
    }
}

TEST(each_family_is_right_around_its_tiles_for_other_element_sizes)
{
    static const gsum_type types[] = {GSUM_I8, GSUM_F16, GSUM_F64};
    gsum_problem problem;
    EACH_SPECIMEN (s, &gpu_device->model)
        for (int i = 0; s->first && i < COUNT(types) && (i == 0 || by_scale(false, false, true));
             i++) {
            config c = default_of(s, GSUM_SUM, types[i], &problem);
            check_tile_edges(s->shape, types[i], &c);
        }
}

static void check_operator(label family, gsum_op op, gsum_type type, rng *random)
{
    trial t = {.problem = {.op = op, .type = type}};
    op_randomise_options(&t.problem, random);
    config c = family_place(family, &t.problem, by_scale(5000, 12000, 40000), random);
    t.config = c.text;
    for (t.data = 0; t.data < by_scale(1, DATA_KINDS, DATA_KINDS); t.data++)
        trial_run_variations(t, random);
}

/* A GPU gives each pair a float, with its NaNs, infinities and zeros, and half of them another
 * type. */
TEST(every_operator_is_right_in_every_family)
{
    rng random = rng_seeded(1);
    EACH_FAMILY (s, &gpu_device->model)
        EACH_OP (op) {
            gsum_type any = op_random_type(op, &random);
            gsum_type inexact = rng_between(&random, GSUM_F16, GSUM_F64);
            if (by_scale(false, false, op_takes(op, inexact)))
                check_operator(s->family, op, inexact, &random);
            if (rng_one_in(&random, by_scale(3, 1, op_takes(op, inexact) ? 2 : 1)))
                check_operator(s->family, op, any, &random);
        }
}

/* The emulator runs blocks and threads in another order at each launch. */
TEST(the_same_config_gives_the_same_bits_at_each_run)
{
    EACH_SPECIMEN (s, &gpu_device->model) {
        if (!by_scale(false, s->first, true))
            continue;
        trial t = {.data = DATA_NORMAL};
        config c = default_of(s, GSUM_SUM, GSUM_F32, &t.problem);
        t.config = c.text;
        uint64_t first = trial_run(&t).hash;
        for (int run = 0; run < by_scale(0, 2, 4); run++) {
            t.own_workspace = run == 1;
            assert_int_equal(trial_run(&t).hash, first);
        }
    }
}

/* A slow call that lets the next kernel start at once. Result i is the largest of a window of the
 * ramp, which is i + window. */
static gsum_plan *slow_writer(int64_t results, int64_t window)
{
    gsum_problem problem =
        problem_of("max i32 %" PRId64 "x%" PRId64 " strides=1,1 axes=1", results, window);
    return plan_with(&problem, "family=strided,block=32,team=1,rows=1,items=1,finish=one,grid=1,"
                               "release=start");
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
    static const char *const finishes[] = {"", ",finish=one", ",finish=last", ",finish=two"};
    if (gpu_device->model.sm < 90)
        skip_test("kernels overlap only from sm_90");
    EACH_SPECIMEN (s, &gpu_device->model)
        for (int i = 0; i < COUNT(finishes) && by_scale(false, s->first, true); i++) {
            gsum_problem problem = shape_problem(s->shape, GSUM_SUM, GSUM_I32, USUAL_EXTENT);
            char settings[96];
            config c;
            snprintf(settings, sizeof settings, "family=%s%s", s->family.text, finishes[i]);
            if (shard_takes("%s", settings) &&
                config_for(&problem, &gpu_device->model, settings, &c))
                check_waits(&problem, c.text);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_default_is_right_around_its_tiles),
        cmocka_unit_test(each_family_is_right_around_its_tiles_for_other_element_sizes),
        cmocka_unit_test(every_operator_is_right_in_every_family),
        cmocka_unit_test(the_same_config_gives_the_same_bits_at_each_run),
        cmocka_unit_test(each_family_waits_for_the_kernel_that_writes_its_input),
    };
    return RUN_SUITE(tests, gpu_open);
}
