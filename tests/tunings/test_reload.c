/* A running process takes up new tunings when it asks to. */
#include "tests/support/families.h"
#include "tests/support/gpu.h"

#include "db/write/history.h"
#include "runtime/api/plan_cache.h"
#include "runtime/select/class.h"

#include <stdlib.h>

static gsum_rung rung_of_one_call(const gsum_problem *problem, const device *dev)
{
    gsum_plan *plan = NULL;
    assert_ok(plan_cache_get(problem, dev, &plan));
    gsum_rung rung = plan->selection.rung;
    gsum_plan_destroy(plan);
    return rung;
}

TEST(a_reload_shows_a_new_pin_to_later_calls_and_leaves_plans_working)
{
    const char *text = "sum i32 100";
    gsum_problem problem = problem_of("%s", text);
    form f = form_of(&problem);
    const device *dev = NULL;
    gsum_plan *old = NULL;
    assert_ok(device_get(0, &dev));
    assert_ok(plan_cache_get(&problem, dev, &old));
    class_name name = class_of(&f);
    db_choice pin = {dev->model, name.text, text, old->selection.config.text, true};
    assert_ok(db_pin(getenv("GSUM_DB"), &pin));
    assert_int_not_equal(rung_of_one_call(&problem, dev), GSUM_RUNG_PINNED);

    assert_ok(gsum_reload_tunings());
    assert_int_equal(rung_of_one_call(&problem, dev), GSUM_RUNG_PINNED);
    assert_int_not_equal(old->selection.rung, GSUM_RUNG_PINNED);

    int64_t sum = 0;
    void *input = gpu_ramp(100);
    assert_ok(gsum_plan_run_to_host(old, input, &sum, NULL, gpu_stream));
    assert_int_equal(sum, 5050);
    gpu_free(input);
    gsum_plan_destroy(old);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reload_shows_a_new_pin_to_later_calls_and_leaves_plans_working),
    };
    return RUN_SUITE(tests, gpu_open);
}
