/* An arg reduction gives the first extreme in row-major order, however memory and work are laid
 * out. tests/run: slow, sanitize, 2 shards */
#include "tests/support/families.h"
#include "tests/support/trial.h"
#include "tests/support/views.h"

#include <math.h>
#include <stdlib.h>

/* With equal elements, every lane, block and split holds a tie. */
static void check_ties(trial t, rng *random)
{
    for (int i = 0; i < by_scale(1, 3, 3); i++) {
        t.data = i == 2 ? DATA_SPECIAL : DATA_TELLING;
        trial_run_variations(t, random);
    }
    t.nvalues = 1;
    t.expected = &(value){0};
    const value all[] = {1, t.problem.op == GSUM_ARGMAX ? -INFINITY : INFINITY, NAN};
    for (int i = 0; i < by_scale(1, COUNT(all), COUNT(all)); i++) {
        t.values = &all[i];
        trial_run(&t);
    }
}

TEST(the_first_tie_wins_in_reversed_transposed_and_column_major_arrays)
{
    static const char *const texts[] = {
        "20011 strides=-1",
        "150x131 order=F",
        "150x131 strides=-131,1",
        "150x131 strides=1,-150",
        "5x4001 strides=4001,-1 axes=1",
        "4001x5 strides=-5,1 axes=0",
        "700x6 strides=6,-1 axes=1",
        "40x7x50 order=F axes=2,0",
        "7x40x50 order=F axes=1,2",
        "150x131 strides=0,1",
        "150x131 strides=2,0",
    };
    rng random = rng_seeded(1);
    for (int i = 0; i < COUNT(texts); i += (int)by_scale(3, 1, 1))
        check_ties(
            (trial){.problem = problem_of("%s f32 %s", i % 2 ? "argmin" : "argmax", texts[i])},
            &random);
}

/* Keeps the memory and its order, and renumbers the elements. */
static gsum_problem renumbered(gsum_problem problem, label family, rng *random, config *c)
{
    for (int attempt = 0; attempt < 100; attempt++) {
        gsum_problem other = respell(&problem, random);
        if (config_of_family(&other, &gpu_device->model, family, c))
            return other;
    }
    fail_test("%s serves no other spelling of an arg reduction", family.text);
}

TEST(the_first_tie_wins_in_every_family_under_random_configs)
{
    rng random = rng_seeded(2);
    EACH_FAMILY (s, &gpu_device->model)
        for (int i = 0; i < by_scale(1, 2, 6); i++) {
            trial t = {.problem.op = GSUM_ARGMIN + rng_one_in(&random, 2)};
            t.problem.type = op_random_type(t.problem.op, &random);
            config c = family_place(s->family, &t.problem, by_scale(9000, 30000, 60000), &random);
            if (i % 3 != 1)
                t.problem = renumbered(t.problem, s->family, &random, &c);
            c = config_wander(&t.problem, &gpu_device->model, c, &random);
            t.config = c.text;
            check_ties(t, &random);
        }
}

/* Each pattern's length is odd, so its extreme falls in both halves of a word. */
static void check_pairs(trial t, rng *random)
{
    value least = t.problem.type == GSUM_F16 ? 0x1p-24 : 0x1p-133;
    const value patterns[][5] = {{-0.0, 0.0, -0.0, -0.0, 0.0},
                                 {0, least, -least, 2 * least, -2 * least},
                                 {1, INFINITY, -INFINITY, NAN, 2}};
    check_ties(t, random);
    t.nvalues = COUNT(patterns[0]);
    for (int i = 0; i < COUNT(patterns); i++) {
        t.values = patterns[i];
        trial_run(&t);
    }
}

TEST(sixteen_bit_floats_are_compared_in_pairs_as_they_are_singly)
{
    static const char *const places[][2] = {
        {"20011", "family=whole,items=2,vector=16"},
        {"20011 strides=-1", "family=whole,items=2,vector=16"},
        {"11x2003 axes=1", "family=rows,items=2,vector=16"},
        {"301x16 axes=1", "family=short"},
        {"301x264 axes=0", "family=columns,items=8"},
        {"301x37 strides=-37,1 axes=0", "family=columns,block=64,lanes=8,items=16,vector=8"},
        {"3001x3 axes=0", "family=narrow,block=32,items=4,vector=16"},
    };
    rng random = rng_seeded(3);
    for (int i = 0; i < COUNT(places); i++)
        for (int kind = 0; kind < 4; kind++)
            if (kind == i % 4 || by_scale(0, i >= 4, 1))
                check_pairs((trial){problem_of("%s %s %s", kind % 2 ? "argmin" : "argmax",
                                               kind / 2 ? "bf16" : "f16", places[i][0]),
                                    .config = places[i][1]},
                            &random);
}

/* Each place in the largest tile holds the only extreme of some result, or the first of two. */
TEST(bytes_are_compared_in_pairs_as_they_are_singly)
{
    static const char *const places[][2] = {
        {"20011 strides=-1", "family=whole,block=32,items=16,vector=16"},
        {"600x528 axes=1", "family=rows,lanes=2,rows=1,items=16,vector=16"},
        {"600x301 strides=301,-1 axes=1", "family=rows,lanes=4,rows=2,items=4,vector=4"},
        {"9x5x333 strides=-1665,333,1 axes=0,2", "family=runs,lanes=8,rows=1,items=2,vector=8"},
        {"70x9x16 strides=-144,16,1 axes=0,2", "family=stacks,team=2,items=8,vector=16"},
        {"67x608 axes=0", "family=columns,block=32,lanes=16,items=16,vector=16"},
        {"67x601 strides=-601,1 axes=0", "family=columns,block=64,lanes=8,items=4,vector=8"},
        {"3001x3 axes=0", "family=narrow,block=32,items=8,vector=4"},
    };
    enum { PERIOD = 541 };
    rng random = rng_seeded(4);
    for (int i = 0; i < COUNT(places); i++)
        for (int kind = 0; kind < 4; kind++) {
            if (kind != i % 4 && !by_scale(0, 1, 1))
                continue;
            trial t = {problem_of("%s %s %s", kind % 2 ? "argmin" : "argmax",
                                  kind / 2 ? "i8" : "u8", places[i][0]),
                       .config = places[i][1], .data = DATA_NORMAL};
            trial_run_variations(t, &random);
            value values[PERIOD];
            value best = kind % 2 ? type_lowest(t.problem.type) : type_highest(t.problem.type);
            value worst = kind % 2 ? type_highest(t.problem.type) : type_lowest(t.problem.type);
            for (int k = 0; k < PERIOD; k++)
                values[k] = k == 100 || k == 103 ? best : worst;
            t.values = values;
            for (t.nvalues = 1; t.nvalues <= PERIOD; t.nvalues += PERIOD - 1)
                trial_run(&t);
        }
}

TEST(a_tie_between_distant_blocks_goes_to_the_first)
{
    int count = (int)by_scale(200000, 1000000, 1000000);
    value *values = allocate(count * sizeof *values);
    values[1] = values[163840] = 1;
    TRIAL(problem_of("argmax f32 %d", count), .values = values, .nvalues = count, .no_second = true,
          EXPECT(1));
    free(values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_tie_wins_in_reversed_transposed_and_column_major_arrays),
        cmocka_unit_test(the_first_tie_wins_in_every_family_under_random_configs),
        cmocka_unit_test(sixteen_bit_floats_are_compared_in_pairs_as_they_are_singly),
        cmocka_unit_test(bytes_are_compared_in_pairs_as_they_are_singly),
        cmocka_unit_test(a_tie_between_distant_blocks_goes_to_the_first),
    };
    return RUN_SUITE(tests, gpu_open);
}
