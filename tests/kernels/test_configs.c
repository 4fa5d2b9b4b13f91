/* Every value of every parameter of every family gives right answers, at sizes around its tiles.
 * tests/run: slow, sanitize, 3 shards */
#include "tests/support/edges.h"
#include "tests/support/gpu.h"

#include <stdlib.h>

static bool same_family(const specimen *a, const specimen *b)
{
    return strcmp(a->family.text, b->family.text) == 0;
}

/* The next of the family's shapes, going round, that this config suits. */
static const specimen *next_shape(const specimen *after, gsum_type type, const config *c)
{
    for (const specimen *s = after;;) {
        s = s[1].shape ? s + 1 : specimens(&gpu_device->model);
        gsum_problem problem = shape_problem(s->shape, GSUM_SUM, type, USUAL_EXTENT);
        config same;
        if (s == after ||
            (same_family(s, after) && config_for(&problem, &gpu_device->model, c->text, &same)))
            return s;
    }
}

/* Values that do not suit the family's first shape may suit a later one. */
static void check_family(const specimen *first, gsum_type type)
{
    label_set seen = {0};
    rng random = rng_seeded(type);
    const specimen *turn = first;
    for (const specimen *s = first; s->shape; s++) {
        gsum_problem problem = shape_problem(s->shape, GSUM_SUM, type, USUAL_EXTENT);
        config start;
        if (!same_family(s, first) ||
            !config_of_family(&problem, &gpu_device->model, s->family, &start))
            continue;
        config_list cover = config_cover(&problem, &gpu_device->model, start, &seen, &random);
        for (size_t i = 0; i < cover.count; i++) {
            turn = next_shape(turn, type, &cover.items[i]);
            check_tile_edges(turn->shape, type, &cover.items[i]);
        }
        free(cover.items);
    }
    assert_true(seen.count > 1);
}

TEST(every_value_of_every_parameter_is_right_around_its_tiles)
{
    EACH_SPECIMEN (s, &gpu_device->model)
        if (s->first)
            check_family(s, GSUM_F32);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_value_of_every_parameter_is_right_around_its_tiles),
    };
    return RUN_SUITE(tests, gpu_open);
}
