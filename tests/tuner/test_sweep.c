/* What the exhaustive search lists, and what it leaves out.
 * tests/run: host */
#include "tests/support/families.h"

#include <stdlib.h>

static const gpu_model large_gpu = {"Large", 90, 132, 5120, 1000000, 50 << 20};
static const config usual = {""};

static config_layer layer_of(const char *text, const gpu_model *gpu, const char *name,
                             config centre)
{
    gsum_problem problem = problem_of("%s", text);
    form f = form_of(&problem);
    config_layer layer;
    assert_ok(configs_layer(&f, gpu, name, &centre, &layer));
    return layer;
}

static int count_with(const char *text, const char *name, config centre, const char *settings)
{
    config_list list = layer_of(text, &large_gpu, name, centre).configs;
    int count = 0;
    for (size_t i = 0; i < list.count; i++)
        count += strstr(list.items[i].text, settings) != NULL;
    free(list.items);
    return count;
}

/* A shape may be launched in several ways, which are listed together. */
static int count_shapes_with(const char *text, const char *settings)
{
    config_list list = layer_of(text, &large_gpu, "shapes", usual).configs;
    int count = 0;
    for (size_t i = 0; i < list.count; i++) {
        const char *each = list.items[i].text, *previous = i ? list.items[i - 1].text : "";
        size_t shape = strstr(each, "cache=") - each;
        count += strstr(each, settings) && strncmp(each, previous, shape) != 0;
    }
    free(list.items);
    return count;
}

TEST(the_stated_size_is_that_of_the_whole_space)
{
    static const char text[] = "sum f64 1000 strides=2";
    const gpu_model old_gpu = {"Old", 50, 4, 128, 1000000, 1 << 20};
    gsum_problem problem = problem_of("%s", text);
    config_list all = configs_of(&problem, &old_gpu, CONFIGS_ALL, NULL);
    config_layer listed = layer_of(text, &old_gpu, "shapes", usual);
    assert_int_equal(listed.space, all.count);
    free(listed.configs.items);
    free(all.items);
}

TEST(a_large_array_meets_every_shape_and_a_small_one_none_that_is_half_idle)
{
    const int blocks = 6, items = 5, unrolls = 4, vectors = 3;
    assert_int_equal(count_shapes_with("sum f32 2^26", "family=whole"),
                     blocks * items * unrolls * vectors);
    const char *just_full = "family=whole,block=64,items=4,unroll=1,vector=16,";
    assert_int_equal(count_with("sum f32 1024", "shapes", usual, just_full), 1);
    assert_int_equal(count_with("sum f32 512", "shapes", usual, just_full), 0);
}

TEST(grids_that_give_the_same_blocks_count_once)
{
    /* There are 512 steps, which 1, 2 and 4 blocks for each SM take in 4, 2 and 1 turns. */
    const config centre = {"block=128,items=4,unroll=1,vector=16"};
    assert_int_equal(count_with("sum f32 2^20", "splits", centre, "finish=two"), 3);
    assert_int_equal(count_with("sum f32 2^20", "splits", centre, "finish=last"), 3);
}

TEST(one_block_gets_no_large_input_and_one_step_is_never_split)
{
    assert_int_equal(count_with("sum f32 2^20", "splits", usual, "finish=one"), 0);
    assert_int_equal(count_with("sum f32 2^16", "splits", usual, "finish=one"), 1);
    assert_int_equal(count_with("sum f32 100", "splits", usual, "family"), 1);
}

TEST(step_varies_only_where_threads_combine)
{
    const char *text = "sum f32 2^20x100 axes=1";
    assert_int_equal(count_with(text, "kernels", (config){"family=rows,lanes=1"}, "step=tree"), 0);
    assert_int_equal(count_with(text, "kernels", (config){"family=rows,lanes=2"}, "step=tree"), 5);
}

TEST(centres_share_a_heading_if_they_differ_only_in_what_the_layer_ignores)
{
    const config centres[] = {{"block=128,grid=2"}, {"block=128,grid=4"}, {"block=256,grid=2"}};
    config_layer layers[COUNT(centres)];
    for (int i = 0; i < COUNT(centres); i++) {
        layers[i] = layer_of("sum f32 2^24", &large_gpu, "kernels", centres[i]);
        free(layers[i].configs.items);
    }
    assert_string_equal(layers[0].heading.text, layers[1].heading.text);
    assert_string_not_equal(layers[0].heading.text, layers[2].heading.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_stated_size_is_that_of_the_whole_space),
        cmocka_unit_test(a_large_array_meets_every_shape_and_a_small_one_none_that_is_half_idle),
        cmocka_unit_test(grids_that_give_the_same_blocks_count_once),
        cmocka_unit_test(one_block_gets_no_large_input_and_one_step_is_never_split),
        cmocka_unit_test(step_varies_only_where_threads_combine),
        cmocka_unit_test(centres_share_a_heading_if_they_differ_only_in_what_the_layer_ignores),
    };
    return RUN_SUITE(tests, NULL);
}
