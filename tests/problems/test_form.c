/* The canonical form: equal work has an equal form, and the form does the same work.
 * tests/run: host */
#include "tests/support/families.h"
#include "tests/support/reference/reference.h"
#include "tests/support/views.h"

#include "runtime/problem/text.h"
#include "runtime/select/class.h"

#include <math.h>
#include <stdlib.h>

enum { CASES = 3000 };

static bool same_axes(const form_axis *a, const form_axis *b, int count)
{
    for (int i = 0; i < count; i++)
        if (a[i].extent != b[i].extent || a[i].strides[ROLE_X] != b[i].strides[ROLE_X] ||
            a[i].strides[ROLE_RESULT] != b[i].strides[ROLE_RESULT])
            return false;
    return true;
}

static bool same_work(const form *a, const form *b)
{
    return a->op == b->op && a->type == b->type && a->result_type == b->result_type &&
           a->layout == b->layout && a->count == b->count && a->results == b->results &&
           a->nkept == b->nkept && a->nreduced == b->nreduced &&
           same_axes(a->kept, b->kept, a->nkept) && same_axes(a->reduced, b->reduced, a->nreduced);
}

static void assert_same_form(gsum_problem a, gsum_problem b)
{
    form fa = form_of(&a), fb = form_of(&b);
    if (!same_work(&fa, &fb) || strcmp(class_of(&fa).text, class_of(&fb).text) != 0)
        fail_test("'%s' and '%s' differ in form", problem_print(&a).text, problem_print(&b).text);
}

static gsum_problem random_problem(rng *random)
{
    gsum_problem problem = random_view(random, 500);
    randomise_result_layout(&problem, random);
    return problem;
}

TEST(common_spellings_of_equal_work_have_an_equal_form)
{
    static const char *const pairs[][2] = {
        {"6000", "20x300"},
        {"6000", "20x300 order=F axes=1,0"},
        {"6000", "1x6000x1 strides=7,-1,0"},
        {"20x300 axes=0", "300x20 axes=1 order=F"},
        {"20x300 axes=0", "4x5x300 axes=0,1"},
        {"20x300 axes=1", "4x5x300 axes=-1"},
        {"20x300 axes=1", "20x300 axes=1 strides=300,-1"},
        {"20x300 axes=1", "20x300 axes=1 result=f32"},
    };
    for (int i = 0; i < COUNT(pairs); i++)
        assert_same_form(problem_of("sum f32 %s", pairs[i][0]),
                         problem_of("sum f32 %s", pairs[i][1]));
}

TEST(random_spellings_of_equal_work_have_an_equal_form)
{
    rng random = rng_seeded(1);
    for (int i = 0; i < CASES; i++) {
        gsum_problem problem = random_problem(&random);
        assert_same_form(problem, respell(&problem, &random));
    }
}

TEST(the_plainest_problem_of_a_form_has_that_form)
{
    rng random = rng_seeded(2);
    for (int i = 0; i < CASES; i++) {
        gsum_problem problem = random_problem(&random);
        form f = form_of(&problem);
        assert_same_form(problem, form_to_problem(&f));
    }
}

TEST(the_text_of_a_form_with_segments_has_that_form)
{
    rng random = rng_seeded(9);
    for (int i = 0; i < CASES; i++) {
        gsum_problem problem = random_problem(&random);
        gsum_segments segments;
        problem.op = i % 2 ? GSUM_ARGMAX : GSUM_SUM;
        randomise_segments(&problem, &segments, &random);
        form f = form_of(&problem);
        gsum_problem plainest = form_to_problem(&f);
        gsum_problem read = problem_of("%s", problem_print(&plainest).text);
        form again = form_of(&read);
        assert_memory_equal(&again.segments, &f.segments, sizeof f.segments);
        if (f.results > 0) {
            assert_int_equal(again.sources, f.sources);
            assert_same_form(problem, read);
        }
    }
}

/* Stands for "this element goes into this result". The sum over all pairs ignores their order. */
static uint64_t pair_digest(int64_t element, int64_t result)
{
    rng mixer = {(uint64_t)element * 1000003 + (uint64_t)result};
    return rng_next(&mixer);
}

static uint64_t digest(const reference *r, int64_t input_start, int64_t result_start)
{
    uint64_t sum = 0;
    for (int64_t i = 0; i < walk_count(&r->kept); i++)
        for (int64_t j = 0; j < walk_count(&r->reduced); j++)
            sum += pair_digest(input_start + walk_offset(&r->kept, i) + walk_offset(&r->reduced, j),
                               result_start + walk_offset(&r->result, i));
    return sum;
}

static walk walk_of(const form_axis *axes, int count, bool in_result)
{
    walk w = {.ndim = count};
    for (int i = 0; i < count; i++) {
        w.shape[i] = axes[i].extent;
        w.strides[i] = in_result ? axes[i].strides[ROLE_RESULT] : axes[i].strides[ROLE_X];
    }
    return w;
}

TEST(a_form_sends_the_same_elements_to_the_same_results)
{
    rng random = rng_seeded(3);
    for (int i = 0; i < CASES; i++) {
        gsum_problem problem = random_problem(&random);
        reference r = reference_of(&problem);
        form f = form_of(&problem);
        assert_int_equal(f.results, walk_count(&r.kept));
        if (walk_count(&r.input) == 0)
            continue;
        reference canonical = {.kept = walk_of(f.kept, f.nkept, false),
                               .reduced = walk_of(f.reduced, f.nreduced, false),
                               .result = walk_of(f.kept, f.nkept, true)};
        if (f.count != walk_count(&r.reduced) || f.operands[ROLE_X].low != walk_lowest(&r.input) ||
            f.operands[ROLE_X].length != walk_length(&r.input) ||
            f.operands[ROLE_RESULT].low != walk_lowest(&r.result) ||
            f.operands[ROLE_RESULT].length != walk_length(&r.result) ||
            digest(&canonical, f.operands[ROLE_X].low, f.operands[ROLE_RESULT].start) !=
                digest(&r, 0, 0))
            fail_test("the form of '%s' does other work", problem_print(&problem).text);
    }
}

static form form_of_text(const char *text)
{
    gsum_problem problem = problem_of("%s", text);
    return form_of(&problem);
}

TEST(the_axis_with_stride_1_decides_the_layout)
{
    assert_int_equal(form_of_text("sum f32 20x300").layout, LAYOUT_WHOLE);
    assert_int_equal(form_of_text("sum f32 20x300 strides=301,1").layout, LAYOUT_ROWS);
    assert_int_equal(form_of_text("sum f32 20x300 axes=1").layout, LAYOUT_ROWS);
    assert_int_equal(form_of_text("sum f32 20x300 axes=1 order=F").layout, LAYOUT_COLUMNS);
    assert_int_equal(form_of_text("sum f32 20x300 axes=1 strides=600,2").layout, LAYOUT_STRIDED);
}

TEST(a_class_holds_the_sizes_around_one_power_of_two)
{
    form f = form_of_text("sum f32 2^20"), near = form_of_text("sum f32 1200000");
    form far = form_of_text("sum f32 2^21");
    assert_string_equal(class_of(&f).text, class_of(&near).text);
    assert_string_not_equal(class_of(&f).text, class_of(&far).text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(common_spellings_of_equal_work_have_an_equal_form),
        cmocka_unit_test(random_spellings_of_equal_work_have_an_equal_form),
        cmocka_unit_test(the_plainest_problem_of_a_form_has_that_form),
        cmocka_unit_test(the_text_of_a_form_with_segments_has_that_form),
        cmocka_unit_test(a_form_sends_the_same_elements_to_the_same_results),
        cmocka_unit_test(the_axis_with_stride_1_decides_the_layout),
        cmocka_unit_test(a_class_holds_the_sizes_around_one_power_of_two),
    };
    return RUN_SUITE(tests, NULL);
}
