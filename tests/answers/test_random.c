/* Seeded random shapes, strides, axes, types and configs agree with the reference.
 * tests/run: slow, sanitize, 5 shards */
#include "tests/support/families.h"
#include "tests/support/trial.h"
#include "tests/support/views.h"

#include <stdlib.h>

static void randomise_arithmetic(gsum_problem *problem, rng *random)
{
    reference r = reference_of(problem);
    do
        problem->op =
            rng_one_in(random, 6) ? GSUM_SUM : op_at(rng_between(random, 0, op_count() - 1));
    while (walk_count(&r.reduced) == 0 && op_has(problem->op, HAS_INDEX));
    problem->type = op_random_type(problem->op, random);
    if (rng_one_in(random, 5))
        problem->result_type = op_random_result_type(problem->op, problem->type, random);
    op_randomise_options(problem, random);
}

static void run_randomly(const gsum_problem *problem, const config *c, rng *random)
{
    trial t = {.problem = *problem, .config = c ? c->text : NULL};
    t.data = rng_one_in(random, 2) ? DATA_TELLING : rng_between(random, 0, DATA_KINDS - 1);
    trial_run_variations(t, random);
}

/* Each kernel gets several spellings of its problem, since compiling costs more than running.
 * Another spelling has other indices, which may need another kernel. */
static void run_spellings(const gsum_problem *problem, const config *c, rng *random)
{
    config same;
    run_randomly(problem, c, random);
    for (int i = 0; i < by_scale(0, 2, 2) && !op_has(problem->op, HAS_INDEX); i++) {
        gsum_problem other = respell(problem, random);
        if (!c || config_for(&other, &gpu_device->model, c->text, &same))
            run_randomly(&other, c, random);
    }
}

static gsum_problem random_problem(rng *random)
{
    int64_t most = by_scale(5000, 20000, 50000);
    gsum_problem problem = random_view(random, rng_one_in(random, 3) ? most / 50 : most);
    randomise_arithmetic(&problem, random);
    randomise_result_layout(&problem, random);
    return problem;
}

TEST(random_problems_are_right_with_the_config_that_is_chosen)
{
    rng random = rng_seeded(1);
    for (int i = 0; i < by_scale(15, 25, 60); i++) {
        gsum_problem problem = random_problem(&random);
        run_spellings(&problem, NULL, &random);
    }
}

/* Half of the draws start from a shape that the family serves, so that a rare one is met too. */
static gsum_problem draw_for(label family, rng *random, config *c)
{
    for (int attempt = 0; attempt < 1000; attempt++) {
        gsum_problem problem = random_problem(random);
        if (rng_one_in(random, 2)) {
            const char *shape = shapes[rng_between(random, 0, shape_count - 1)];
            int64_t most = shape_extent(shape, by_scale(5000, 30000, 80000));
            problem = shape_problem(shape, GSUM_SUM, GSUM_F32, rng_between(random, 2, most));
            randomise_arithmetic(&problem, random);
            randomise_result_layout(&problem, random);
        }
        if (config_of_family(&problem, &gpu_device->model, family, c))
            return problem;
    }
    fail_test("no random problem suits the family %s", family.text);
}

TEST(random_problems_are_right_with_random_configs_of_every_family)
{
    int families = 0;
    EACH_SPECIMEN (s, &gpu_device->model)
        families += s->first;
    rng random = rng_seeded(2);
    for (int done = 0; done < by_scale(30, 42, 105); done += families)
        EACH_SPECIMEN (s, &gpu_device->model) {
            if (!s->first)
                continue;
            config c;
            gsum_problem problem = draw_for(s->family, &random, &c);
            c = config_wander(&problem, &gpu_device->model, c, &random);
            run_spellings(&problem, &c, &random);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_problems_are_right_with_the_config_that_is_chosen),
        cmocka_unit_test(random_problems_are_right_with_random_configs_of_every_family),
    };
    return RUN_SUITE(tests, gpu_open);
}
