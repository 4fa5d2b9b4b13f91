/* Where the last block of a launch finishes the sum, it must see what the others wrote. A race
 * shows only now and then, as a value left over from the call before.
 * tests/run: gpu, slow */
#include "tests/support/families.h"
#include "tests/support/gpu.h"
#include "tests/support/reference/reference.h"

#include "runtime/api/plan.h"

#include <stdlib.h>

enum { ELEMENTS = 1 << 19, BUSY_BYTES = 1 << 26 };

/* Looks for a config of one launch, whose blocks count themselves. */
static bool find_single_launch(const gsum_problem *problem, config *c)
{
    form f = form_of(problem);
    config_list near = configs_of(problem, &gpu_device->model, CONFIGS_NEIGHBOURS, c);
    bool found = false;
    for (size_t i = 0; i <= near.count && !found; i++) {
        variant v;
        if (i > 0)
            *c = near.items[i - 1];
        assert_ok(generate_variant(&f, &gpu_device->model, c, &v));
        free(v.source);
        found = v.scratch.zeroed > 0 && v.passes[0].blocks > 1;
    }
    free(near.items);
    return found;
}

/* Call i starts at element i of a ramp, so each of its results is i x count above the first's. */
static void check_sliding_sums(const gsum_problem *problem, const int64_t *got, int64_t calls)
{
    reference r = reference_of(problem);
    int64_t count = walk_count(&r.reduced), results = walk_count(&r.result);
    for (int64_t result = 0; result < results; result++) {
        int64_t first = 0;
        for (int64_t i = 0; i < count; i++)
            first += walk_offset(&r.kept, result) + walk_offset(&r.reduced, i) + 1;
        for (int64_t call = 0; call < calls; call++)
            assert_int_equal(got[call * results + result], first + call * count);
    }
}

static void run_beside_a_busy_stream(const gsum_problem *problem, const config *c, int64_t calls)
{
    form f = form_of(problem);
    gsum_plan *plan = NULL;
    assert_ok(plan_create(&plan, &f, gpu_device, c->text));
    size_t bytes = calls * f.results * sizeof(int64_t);
    int32_t *input = gpu_ramp(f.operands[ROLE_X].length + calls);
    int64_t *results = gpu_poisoned(bytes), *got = allocate(bytes);
    void *other = gpu_allocate(BUSY_BYTES);
    CUstream busy = gpu_new_stream();

    for (int64_t i = 0; i < calls; i++) {
        if (i % 10 == 0)
            assert_ok(CU(MemsetD8Async, (CUdeviceptr)other, 1, BUSY_BYTES, busy));
        assert_ok(gsum_plan_run(plan, input + i, results + i * f.results, NULL, gpu_stream));
    }
    gpu_read(got, results, bytes);
    assert_ok(CU(StreamSynchronize, busy));
    check_sliding_sums(problem, got, calls);

    assert_ok(CU(StreamDestroy, busy));
    gsum_plan_destroy(plan);
    gpu_free(other);
    gpu_free(results);
    gpu_free(input);
    free(got);
}

TEST(a_hundred_thousand_single_launch_sums_are_right_beside_a_busy_stream)
{
    label_set done = {0};
    EACH_SPECIMEN (s, &gpu_device->model) {
        int64_t extent = shape_extent(s->shape, ELEMENTS);
        gsum_problem problem = shape_problem(s->shape, GSUM_SUM, GSUM_I32, extent);
        config c;
        if (label_set_has(&done, s->family) || form_of(&problem).results > 512 ||
            !config_of_family(&problem, &gpu_device->model, s->family, &c) ||
            !find_single_launch(&problem, &c))
            continue;
        run_beside_a_busy_stream(&problem, &c, done.count == 0 ? 100000 : 10000);
        label_set_add(&done, s->family);
    }
    assert_true(done.count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hundred_thousand_single_launch_sums_are_right_beside_a_busy_stream),
    };
    return RUN_SUITE(tests, gpu_open);
}
