/* What every family must do, on every shape that it serves.
 * tests/run: slow, sanitize, 7 shards */
#include "tests/support/edges.h"
#include "tests/support/trial.h"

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

/* A team of 16 has room for five runs of three vectors, and one thread over. */
TEST(a_stack_is_right_around_its_steps_and_with_idle_threads)
{
    static const char *const stacks[] = {"Nx37x12 axes=0,2", "3x2xNx5x12 axes=0,2,4"};
    for (int i = 0; i < COUNT(stacks); i++)
        for (int runs = 19; runs <= 41; runs++) {
            trial t = {shape_problem(stacks[i], GSUM_SUM, GSUM_F32, runs), .seed = runs};
            t.config = i ? "family=stacks,block=64,team=16,items=4,vector=16,finish=one"
                         : "family=stacks,block=64,team=16,items=4,vector=16,finish=last";
            t.input_shift = runs % 3;
            trial_run(&t);
        }
}

/* A block's loads hold 256 floats, so a tile's rows seldom number a power of two. */
/* The last tile may end before its first whole vector. */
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_default_is_right_around_its_tiles),
        cmocka_unit_test(each_family_is_right_around_its_tiles_for_other_element_sizes),
        cmocka_unit_test(a_stack_is_right_around_its_steps_and_with_idle_threads),
        cmocka_unit_test(every_operator_is_right_in_every_family),
        cmocka_unit_test(the_same_config_gives_the_same_bits_at_each_run),
    };
    return RUN_SUITE(tests, gpu_open);
}
