#include "tests/support/families.h"

#include "tests/support/gpu.h"
#include "tests/support/reference/reference.h"
#include "tests/support/views.h"

#include "runtime/problem/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const gpu_model sample_gpu = {"Sample GPU", 90, 132, 5120, 2619000, 50 << 20};

const char *const shapes[] = {
    "N",
    "3xN axes=1",
    "37xN axes=1",
    "Nx3 axes=1",
    "Nx32 axes=1",
    "Nx301 axes=1",
    "Nx3 axes=0",
    "Nx32 axes=0",
    "Nx301 axes=0",
    "3xN axes=0",
    "37xN axes=0",
    "3x5xN axes=0,2",
    "Nx37x12 axes=0,2",
    "3xNx16 axes=1",
    "N strides=3",
    "Nx5 strides=11,2 axes=0",
    "Nx5 strides=11,2 axes=1",
    "1xN axes=0", /* last, or it would stand for a family that can do more */
};
const int shape_count = COUNT(shapes);

gsum_problem shape_problem(const char *shape, gsum_op op, gsum_type type, int64_t extent)
{
    int before = (int)strcspn(shape, "N");
    gsum_problem problem =
        problem_of("sum f32 %.*s%" PRId64 "%s", before, shape, extent, shape + before + 1);
    problem.op = op;
    problem.type = type;
    return problem;
}

int64_t shape_extent(const char *shape, int64_t elements)
{
    gsum_problem unit = shape_problem(shape, GSUM_SUM, GSUM_F32, 1);
    reference r = reference_of(&unit);
    return elements / walk_count(&r.input) + 2;
}

const specimen *specimens(const gpu_model *gpu)
{
    static specimen found[256];
    if (found[0].shape)
        return found;
    int count = 0;
    label_set everywhere = {0};
    for (int i = 0; i < shape_count; i++) {
        gsum_problem problem = shape_problem(shapes[i], GSUM_SUM, GSUM_F32, USUAL_EXTENT);
        config_list starts = configs_of(&problem, gpu, CONFIGS_STARTS, NULL);
        label_set here = {0};
        for (size_t j = 0; j < starts.count; j++) {
            label family = config_family(&starts.items[j]);
            assert_true(count < COUNT(found) - 1);
            if (label_set_add(&here, family))
                found[count++] = (specimen){family, shapes[i], label_set_add(&everywhere, family)};
        }
        free(starts.items);
        if (here.count == 0)
            fail_test("no family serves %s", shapes[i]);
    }
    return found;
}

bool family_try_place(label family, gsum_problem *problem, int64_t elements, rng *random,
                      config *out)
{
    for (int attempt = 0; attempt < 400; attempt++) {
        const char *shape = shapes[rng_between(random, 0, shape_count - 1)];
        int64_t most = shape_extent(shape, elements);
        gsum_problem placed = shape_problem(shape, 0, 0, rng_between(random, most / 2 + 1, most));
        problem_take_view(problem, &placed);
        if (config_of_family(problem, &gpu_device->model, family, out))
            return true;
    }
    return false;
}

config family_place(label family, gsum_problem *problem, int64_t elements, rng *random)
{
    config c;
    if (!family_try_place(family, problem, elements, random, &c))
        fail_test("%s serves no shape of '%s'", family.text, problem_print(problem).text);
    return c;
}

config config_for_many_blocks(const char *shape, gsum_op op, gsum_type type, const gpu_model *gpu)
{
    gsum_problem large = shape_problem(shape, op, type, shape_extent(shape, 1 << 20));
    config c;
    assert_true(config_for(&large, gpu, "", &c));
    return c;
}
