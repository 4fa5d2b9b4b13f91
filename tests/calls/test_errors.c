/* Bad input gets an error that names its cause, and nothing is written. */
#include "tests/support/gpu.h"

#include <pthread.h>
#include <stdlib.h>

enum { BYTES = 4096 };
static char *input, *result;

static int set_up(void **state)
{
    gpu_open(state);
    input = gpu_ramp(BYTES / sizeof(int32_t));
    result = gpu_poisoned(BYTES);
    return 0;
}

#define assert_invalid(call, words)                                                                \
    do {                                                                                           \
        assert_refused(call, GSUM_ERROR_INVALID, words);                                           \
        assert_poisoned(result, BYTES);                                                            \
    } while (0)

/* Tries a problem at every entrance. */
static void assert_bad_problem(gsum_problem problem, const char *words)
{
    int64_t host = 7;
    gsum_plan *plan = (gsum_plan *)&host;
    assert_invalid(gsum_reduce(&problem, input, result, NULL, gpu_stream), words);
    assert_invalid(gsum_reduce_to_host(&problem, input, &host, NULL, gpu_stream), words);
    assert_int_equal(host, 7);
    assert_invalid(gsum_plan_create(&plan, &problem, 0), words);
    assert_null(plan);
}

static const gsum_problem matrix = {.type = GSUM_I32, .ndim = 2, .shape = {4, 6}};
static const gsum_problem rows = {GSUM_SUM, GSUM_I32, 2, .shape = {4, 6}, .naxes = 1, .axes = {1}};

/* Changes some fields of a good problem, which is called `p`. */
#define assert_bad_after(good, words, ...)                                                         \
    do {                                                                                           \
        gsum_problem p = (good);                                                                   \
        __VA_ARGS__;                                                                               \
        assert_bad_problem(p, words);                                                              \
    } while (0)

TEST(unknown_types_operators_and_layouts_are_refused)
{
    assert_bad_after(matrix, "type 99", p.type = 99);
    assert_bad_after(matrix, "type", p.type = GSUM_TYPE_DEFAULT);
    assert_bad_after(matrix, "type", p.type = -1);
    assert_bad_after(matrix, "result type 99", p.result_type = 99);
    assert_bad_after(matrix, "op 99", p.op = 99);
    assert_bad_after(matrix, "layout 99", p.layout = 99);
    assert_bad_after(rows, "result layout 99", p.result_layout = 99);
    assert_invalid(gsum_sum(input, 99, 4, result, gpu_stream), "type 99");
}

TEST(fields_that_must_be_zero_are_checked)
{
    assert_bad_after(matrix, "flags", p.flags = 1U << 31);
    assert_bad_after(matrix, "reserved", p.reserved[COUNT(p.reserved) - 1] = 1);
    assert_bad_after(matrix, "shape", p.shape[2] = 5);
    assert_bad_after(matrix, "strides", p.strides[0] = 6);
    assert_bad_after(matrix, "axes", p.axes[0] = 1);
    assert_bad_after(rows, "result strides", p.result_strides[0] = 2);
    gsum_extras extras = {.reserved[0] = 1};
    assert_invalid(gsum_reduce(&matrix, input, result, &extras, gpu_stream), "reserved");
}

TEST(bad_axes_and_dimensions_are_refused)
{
    assert_bad_after(rows, "axis|axes 2 range", p.axes[0] = 2);
    assert_bad_after(rows, "axis|axes -3 range", p.axes[0] = -3);
    assert_bad_after(rows, "axis|axes range", p.axes[0] = INT32_MIN);
    assert_bad_after(rows, "axis|axes twice|repeated", p.naxes = 2, p.axes[1] = 1);
    assert_bad_after(rows, "axis|axes twice|repeated", p.naxes = 2, p.axes[1] = -1);
    assert_bad_after(rows, "axes", p.naxes = 1000);
    assert_bad_after(matrix, "axes", p.naxes = -2);
    assert_bad_after(matrix, "ndim|dimensions 9", p.ndim = 9);
    assert_bad_after(matrix, "ndim|dimensions -1", p.ndim = -1);
}

TEST(negative_and_overflowing_sizes_are_refused)
{
    static const char overflow[] = "overflow|large";
    assert_bad_after(matrix, "negative", p.shape[1] = -6);
    assert_bad_after(matrix, overflow, p.shape[0] = p.shape[1] = INT64_C(1) << 32);
    assert_bad_after(matrix, overflow, p.shape[0] = p.shape[1] = INT64_C(1) << 31);
    assert_bad_after(matrix, overflow, p.layout = GSUM_STRIDED, p.strides[0] = INT64_MAX / 2);
    assert_bad_after(matrix, overflow, p.layout = GSUM_STRIDED, p.strides[0] = INT64_MIN);
    assert_bad_after(matrix, overflow, p.layout = GSUM_STRIDED, p.shape[0] = INT64_MAX);
    assert_bad_after(rows, overflow, p.result_layout = GSUM_STRIDED,
                     p.result_strides[0] = INT64_MAX / 8);
    assert_bad_after(matrix, "2^52", p.shape[0] = (INT64_C(1) << 52) + 1, p.shape[1] = 1);
    assert_invalid(gsum_sum(input, GSUM_F64, INT64_MAX, result, gpu_stream), overflow);
    assert_invalid(gsum_sum(input, GSUM_F64, -1, result, gpu_stream), "negative");
}

TEST(a_result_that_overlaps_itself_is_refused)
{
    assert_bad_after(rows, "result overlap", p.result_layout = GSUM_STRIDED);
    assert_bad_after(matrix, "result overlap", p.naxes = GSUM_NO_AXES,
                     p.result_layout = GSUM_STRIDED, p.result_strides[0] = 5,
                     p.result_strides[1] = 1);
}

TEST(a_result_that_overlaps_the_input_is_refused_and_one_beside_it_is_not)
{
    gsum_plan *plan = NULL;
    assert_ok(gsum_plan_create(&plan, &rows, 0));
    char *middle = result + 1024; /* the input takes 96 bytes, and the result 32 */
    for (int offset = -24; offset < 96; offset += 8) {
        assert_invalid(gsum_reduce(&rows, middle, middle + offset, NULL, gpu_stream), "overlap");
        assert_invalid(gsum_plan_run(plan, middle, middle + offset, NULL, gpu_stream), "overlap");
    }
    gsum_problem reversed = problem_of("sum i32 24 strides=-1");
    assert_invalid(gsum_reduce(&reversed, middle, middle - 88, NULL, gpu_stream), "overlap");

    char *both = gpu_ramp(40);
    assert_ok(gsum_plan_run(plan, both + 32, both, NULL, gpu_stream));
    assert_ok(gsum_plan_run(plan, both + 32, both + 128, NULL, gpu_stream));
    assert_int_equal(gpu_read_i64(both), 9 + 10 + 11 + 12 + 13 + 14);
    gsum_plan_destroy(plan);
    gpu_free(both);
}

TEST(a_result_may_lie_in_the_padding_of_the_input)
{
    gsum_problem padded = problem_of("sum i32 4x6 strides=8,1 axes=1");
    padded.result_layout = GSUM_STRIDED;
    padded.result_strides[0] = 4;
    char *both = gpu_ramp(32);
    assert_ok(gsum_reduce(&padded, both, both + 24, NULL, gpu_stream));
    assert_int_equal(gpu_read_i64(both + 24 + 32), 9 + 10 + 11 + 12 + 13 + 14);
    gpu_free(both);
}

TEST(null_pointers_are_refused)
{
    gsum_plan *plan = NULL;
    gsum_plan_info info = {0};
    assert_invalid(gsum_sum(NULL, GSUM_I32, 4, result, gpu_stream), "input null");
    assert_invalid(gsum_sum(input, GSUM_I32, 4, NULL, gpu_stream), "result null");
    assert_invalid(gsum_sum_to_host(input, GSUM_I32, 4, NULL, gpu_stream), "result null");
    assert_invalid(gsum_reduce(NULL, input, result, NULL, gpu_stream), "problem null");
    assert_invalid(gsum_plan_create(NULL, &matrix, 0), "plan null");
    assert_invalid(gsum_plan_create(&plan, NULL, 0), "problem null");
    assert_invalid(gsum_plan_run(NULL, input, result, NULL, gpu_stream), "plan null");
    assert_invalid(gsum_plan_describe(NULL, &info), "plan null");
    assert_invalid(gsum_device_bandwidth(0, NULL), "null");
    gsum_plan_destroy(NULL);

    assert_ok(gsum_plan_create(&plan, &matrix, 0));
    assert_invalid(gsum_plan_run(plan, NULL, result, NULL, gpu_stream), "input null");
    assert_invalid(gsum_plan_describe(plan, NULL), "info null");
    gsum_plan_destroy(plan);
}

TEST(an_empty_input_may_be_null)
{
    int64_t sum = -1;
    assert_ok(gsum_sum_to_host(NULL, GSUM_I32, 0, &sum, gpu_stream));
    assert_int_equal(sum, 0);
}

TEST(pointers_that_the_gpu_cannot_reach_are_refused)
{
    if (gpu_device->reads_pageable_memory)
        skip_test("this GPU can reach all host memory");
    int64_t host[12] = {7};
    gsum_extras extras = {.initial = host, .initial_place = GSUM_INITIAL_ON_DEVICE};
    assert_invalid(gsum_sum(host, GSUM_I32, 4, result, gpu_stream), "input GPU");
    assert_invalid(gsum_sum(input, GSUM_I32, 4, host, gpu_stream), "result GPU");
    assert_invalid(gsum_reduce(&matrix, input, result, &extras, gpu_stream), "initial GPU");
    assert_int_equal(host[0], 7);
}

TEST(device_memory_is_refused_where_the_host_must_read_or_write)
{
    gsum_extras extras = {.initial = input, .initial_place = GSUM_INITIAL_ON_HOST};
    assert_invalid(gsum_sum_to_host(input, GSUM_I32, 4, result, gpu_stream), "result device");
    assert_invalid(gsum_reduce(&matrix, input, result, &extras, gpu_stream), "initial device");
}

/* Reserves three granules of addresses, and maps only the first and the last. */
static char *with_a_hole(size_t *granule)
{
    CUmemAllocationProp where = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemAccessDesc access = {where.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr range = 0;
    assert_int_equal(DRIVER_CALL(MemGetAllocationGranularity, 10020)(granule, &where, 0), 0);
    assert_int_equal(DRIVER_CALL(MemAddressReserve, 10020)(&range, 3 * *granule, 0, 0, 0), 0);
    for (CUdeviceptr at = range; at < range + 3 * *granule; at += 2 * *granule) {
        CUmemGenericAllocationHandle memory = 0;
        assert_int_equal(DRIVER_CALL(MemCreate, 10020)(&memory, *granule, &where, 0), 0);
        assert_int_equal(DRIVER_CALL(MemMap, 10020)(at, *granule, 0, memory, 0), 0);
        assert_int_equal(DRIVER_CALL(MemSetAccess, 10020)(at, *granule, &access, 1), 0);
        gpu_fill((void *)at, *granule, &(char){1}, 1);
    }
    return (char *)range;
}

TEST(addresses_that_are_only_reserved_are_refused)
{
    if (getenv("GSUM_EMULATED")) {
        setenv("GSUM_EMU_RESERVED", "1048576", 1);
        assert_invalid(gsum_sum(input, GSUM_U8, BYTES + 65536, (void *)result, gpu_stream),
                       "input past");
        unsetenv("GSUM_EMU_RESERVED");
        return;
    }
    size_t granule = 0;
    char *range = with_a_hole(&granule);
    int64_t length = (int64_t)granule, sum = 0;
    assert_invalid(gsum_sum(range, GSUM_U8, length + 1, (void *)result, gpu_stream), "input past");
    assert_invalid(gsum_sum(range, GSUM_U8, 3 * length, (void *)result, gpu_stream), "input past");
    gsum_problem ends = problem_of("sum u8 2x%zu strides=%zu,1", granule, 2 * granule);
    assert_ok(gsum_reduce_to_host(&ends, range, &sum, NULL, gpu_stream));
    assert_int_equal(sum, 2 * length);
}

TEST(an_array_that_runs_far_past_its_allocation_is_refused)
{
    gsum_problem reversed = problem_of("sum i32 2 strides=-274877906944");
    assert_invalid(gsum_reduce(&reversed, input, result, NULL, gpu_stream), "input before stride");
    assert_invalid(gsum_sum(input, GSUM_I32, INT64_C(1) << 36, result, gpu_stream), "input");
}

TEST(pointers_that_split_an_element_are_refused)
{
    assert_invalid(gsum_sum(input + 2, GSUM_I32, 4, result, gpu_stream), "input aligned");
    assert_invalid(gsum_sum(input, GSUM_I32, 4, result + 4, gpu_stream), "result aligned");
}

TEST(an_empty_min_or_max_needs_an_initial_value)
{
    gsum_problem min = problem_of("min f32 0x2 axes=0"), max = problem_of("max i8 0");
    assert_invalid(gsum_reduce(&min, input, result, NULL, gpu_stream), "empty min");
    assert_invalid(gsum_reduce(&max, input, result, NULL, gpu_stream), "empty max");
}

TEST(bad_initial_values_are_refused)
{
    gsum_problem mean = problem_of("mean i32 4");
    gsum_extras extras = {.initial = &(double){1}};
    assert_invalid(gsum_reduce(&mean, input, result, &extras, gpu_stream), "mean initial");
    extras.initial_place = 99;
    assert_invalid(gsum_reduce(&matrix, input, result, &extras, gpu_stream), "initial 99");
    extras = (gsum_extras){.initial = result + 8, .initial_place = GSUM_INITIAL_PER_RESULT};
    assert_invalid(gsum_reduce(&rows, input, result, &extras, gpu_stream), "initial overlap");
    int64_t host[4] = {0};
    extras.initial = host;
    assert_invalid(gsum_reduce_to_host(&rows, input, host, &extras, gpu_stream), "initial device");
}

TEST(operators_refuse_the_types_and_options_that_they_do_not_take)
{
    assert_bad_after(matrix, "xor f32", p.op = GSUM_XOR, p.type = GSUM_F32);
    assert_bad_after(matrix, "and c64", p.op = GSUM_AND, p.type = GSUM_C64);
    assert_bad_after(matrix, "logsumexp c64", p.op = GSUM_LOGSUMEXP, p.type = GSUM_C64);
    assert_bad_after(matrix, "meanvar c128", p.op = GSUM_MEANVAR, p.type = GSUM_C128);
    assert_bad_after(matrix, "result c64", p.op = GSUM_ARGMAX, p.result_type = GSUM_C64);
    assert_bad_after(matrix, "result f32", p.type = GSUM_C64, p.result_type = GSUM_F32);
    assert_bad_after(matrix, "result c64", p.op = GSUM_XOR, p.result_type = GSUM_C64);
    assert_bad_after(matrix, "result f32", p.op = GSUM_OR, p.result_type = GSUM_F32);
    assert_bad_after(matrix, "result struct8", p.result_type = GSUM_STRUCT(8));
    assert_bad_after(matrix, "result", p.result_type = GSUM_NO_INPUT);
    assert_bad_after(matrix, "struct type 128", p.type = GSUM_STRUCT(0));
    assert_bad_after(matrix, "struct type 128 129", p.type = GSUM_STRUCT(129));
    assert_bad_after(matrix, "struct 128 200", p.result_type = GSUM_STRUCT(200));
    assert_bad_after(matrix, "sum ddof", p.ddof = 1);
    assert_bad_after(matrix, "accumulator_bytes custom", p.accumulator_bytes = 8);
    assert_bad_after(matrix, "dot numbers", p.op = GSUM_DOT, p.others[0].type = GSUM_STRUCT(4));
    assert_bad_after(matrix, "sum ddof", p.ddof_fraction = 0.5);
    assert_bad_after(matrix, "ddof_fraction", p.op = GSUM_VAR, p.ddof_fraction = 1);
    assert_bad_after(matrix, "dot two", p.op = GSUM_DOT, p.others[1].type = GSUM_I32);
    assert_bad_after(matrix, "dot map", p.op = GSUM_DOT, p.map = "x");
}

static const gsum_problem with_map = {GSUM_SUM, GSUM_I32, 1, .shape = {6}, .map = "x"};
static const gsum_problem custom = {GSUM_CUSTOM, GSUM_I32, 1, .shape = {6},
                                    .code =
                                        "__device__ int identity() { return 0; }\n"
                                        "__device__ int combine(int a, int b) { return a + b; }"};

TEST(maps_with_missing_or_unknown_parts_are_refused)
{
    assert_bad_after(matrix, "other inputs map", p.others[0].type = GSUM_I32);
    assert_bad_after(matrix, "parameters map", p.parameter_types[0] = GSUM_I32);
    assert_bad_after(matrix, "no input map", p.type = GSUM_NO_INPUT, p.map_type = GSUM_I32);
    assert_bad_after(with_map, "map_type", p.type = GSUM_NO_INPUT);
    assert_bad_after(with_map, "struct8 map_type", p.type = GSUM_STRUCT(8));
    assert_bad_after(with_map, "map_type", p.map_type = GSUM_STRUCT(8));
    assert_bad_after(with_map, "others[0] 99", p.others[0].type = 99);
    assert_bad_after(with_map, "others[0] type", p.others[0].type = GSUM_NO_INPUT);
    assert_bad_after(with_map, "others[0] type", p.others[0].layout = GSUM_ROW_MAJOR);
    assert_bad_after(with_map, "others[1] before", p.others[1].type = GSUM_I32);
    assert_bad_after(with_map, "others[2] strides", p.others[2].strides[0] = 1);
    assert_bad_after(with_map, "overflow",
                     p.others[0] = (gsum_other){GSUM_I8, GSUM_STRIDED, {INT64_MAX}});
    assert_bad_after(with_map, "parameter_types[0]", p.parameter_types[0] = GSUM_STRUCT(4));
    assert_bad_after(with_map, "parameter_types[7] before", p.parameter_types[7] = GSUM_I32);
    gsum_problem generated = problem_of("sum none 6 map_type=i32 map=\"i\"");
    assert_bad_after(generated, "others[0] before", p.others[0].type = GSUM_I32);
    assert_bad_after(generated, "no input strides", p.layout = GSUM_STRIDED);

    static char endless[(1 << 20) + 2];
    assert_bad_after(with_map, "code longer", p.code = memset(endless, ' ', sizeof endless - 1));
}

TEST(custom_reductions_with_missing_or_wrong_parts_are_refused)
{
    assert_bad_after(custom, "code identity combine", p.code = NULL);
    assert_bad_after(custom, "code identity combine", p.code = "");
    assert_bad_after(custom, "map_type", p.map_type = GSUM_I32);
    assert_bad_after(custom, "skipnan", p.flags = GSUM_SKIPNAN);
    assert_bad_after(custom, "accumulator_bytes 257", p.accumulator_bytes = 257);
    assert_bad_after(custom, "accumulator_bytes -4", p.accumulator_bytes = -4);
    assert_bad_after(custom, "result_type", p.type = GSUM_NO_INPUT, p.map = "i");
}

#define assert_bad_extras(problem, words, ...)                                                     \
    assert_invalid(                                                                                \
        gsum_reduce(&(problem), input, result, &(gsum_extras){__VA_ARGS__}, gpu_stream), words)

TEST(other_inputs_and_parameters_must_match_the_problem)
{
    int32_t host[6] = {0};
    gsum_problem dot = problem_of("dot i32 6");
    gsum_problem scaled = problem_of("sum i32 6 parameters=i32 map=\"x * p0\"");
    assert_invalid(gsum_reduce(&dot, input, result, NULL, gpu_stream), "others[0] null");
    assert_bad_extras(dot, "others[0] aligned", .others = {input + 2});
    assert_bad_extras(dot, "others[0] overlaps", .others = {result});
    assert_bad_extras(dot, "others[1] no such", .others = {input, input});
    assert_bad_extras(matrix, "others[0] no such", .others = {input});
    assert_invalid(gsum_reduce(&scaled, input, result, NULL, gpu_stream), "parameters[0] null");
    assert_bad_extras(scaled, "parameters[1] given", .parameters = {host, host});
    assert_bad_extras(scaled, "parameter device", .parameters = {input});
    if (!gpu_device->reads_pageable_memory)
        assert_bad_extras(dot, "others[0] GPU", .others = {host});
}

TEST(second_results_must_match_the_operator)
{
    gsum_problem minmax = problem_of("minmax i32 6");
    int32_t host[2] = {0};
    assert_invalid(gsum_reduce(&minmax, input, result, NULL, gpu_stream), "second_result null");
    assert_bad_extras(matrix, "second_result sum", .second_result = result + 64);
    assert_bad_extras(minmax, "second_result overlaps", .second_result = result);
    assert_bad_extras(minmax, "second_result overlaps input", .second_result = input + 20);
    assert_bad_extras(minmax, "second_result aligned", .second_result = result + 66);
    assert_bad_extras(minmax, "initial overlaps", .second_result = result + 64, .initial = result,
                      .initial_place = GSUM_INITIAL_PER_RESULT);
    gsum_extras extras = {.second_result = result};
    assert_invalid(gsum_reduce_to_host(&minmax, input, host, &extras, gpu_stream),
                   "second_result device");
    if (!gpu_device->reads_pageable_memory)
        assert_bad_extras(minmax, "second_result GPU", .second_result = host);
}

TEST(arg_reductions_and_variances_take_no_initial_value_and_an_empty_array_has_no_index)
{
    gsum_problem argmax = problem_of("argmax f32 0x2 axes=0"), var = problem_of("var f32 6");
    gsum_problem minmax = problem_of("minmax i32 0"), finished = custom;
    finished.accumulator_bytes = 4;
    assert_bad_extras(argmax, "argmax empty", .initial = NULL);
    assert_bad_extras(minmax, "minmax empty initial", .second_result = result + 64);
    assert_bad_extras(argmax, "argmax initial", .initial = &(int64_t){0});
    assert_bad_extras(var, "var initial", .initial = &(float){0});
    assert_bad_extras(finished, "initial accumulator_bytes", .initial = &(int32_t){0});
}

TEST(a_wrong_device_number_is_refused)
{
    gsum_plan *plan = NULL;
    double bandwidth = 0;
    assert_refused(gsum_plan_create(&plan, &matrix, 999), GSUM_ERROR_NO_DEVICE, "device 999");
    assert_refused(gsum_plan_create(&plan, &matrix, -2), GSUM_ERROR_NO_DEVICE, "device -2");
    assert_refused(gsum_device_bandwidth(999, &bandwidth), GSUM_ERROR_NO_DEVICE, "device 999");
}

static void *fail_differently(void *unused)
{
    gsum_problem problem;
    gsum_problem_parse(&problem, "sum elsewhere 4");
    return unused;
}

TEST(each_thread_has_its_own_last_error)
{
    pthread_t thread;
    gsum_status status = gsum_sum(input, 99, 4, result, gpu_stream);
    assert_int_equal(pthread_create(&thread, NULL, fail_differently, NULL), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_refused(status, GSUM_ERROR_INVALID, "type 99");
}

TEST(the_library_works_after_all_those_errors)
{
    int64_t sum = 0;
    assert_ok(gsum_sum_to_host(input, GSUM_I32, 100, &sum, gpu_stream));
    assert_int_equal(sum, 5050);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unknown_types_operators_and_layouts_are_refused),
        cmocka_unit_test(fields_that_must_be_zero_are_checked),
        cmocka_unit_test(bad_axes_and_dimensions_are_refused),
        cmocka_unit_test(negative_and_overflowing_sizes_are_refused),
        cmocka_unit_test(a_result_that_overlaps_itself_is_refused),
        cmocka_unit_test(a_result_that_overlaps_the_input_is_refused_and_one_beside_it_is_not),
        cmocka_unit_test(a_result_may_lie_in_the_padding_of_the_input),
        cmocka_unit_test(null_pointers_are_refused),
        cmocka_unit_test(an_empty_input_may_be_null),
        cmocka_unit_test(pointers_that_the_gpu_cannot_reach_are_refused),
        cmocka_unit_test(device_memory_is_refused_where_the_host_must_read_or_write),
        cmocka_unit_test(addresses_that_are_only_reserved_are_refused),
        cmocka_unit_test(an_array_that_runs_far_past_its_allocation_is_refused),
        cmocka_unit_test(pointers_that_split_an_element_are_refused),
        cmocka_unit_test(an_empty_min_or_max_needs_an_initial_value),
        cmocka_unit_test(bad_initial_values_are_refused),
        cmocka_unit_test(operators_refuse_the_types_and_options_that_they_do_not_take),
        cmocka_unit_test(maps_with_missing_or_unknown_parts_are_refused),
        cmocka_unit_test(custom_reductions_with_missing_or_wrong_parts_are_refused),
        cmocka_unit_test(other_inputs_and_parameters_must_match_the_problem),
        cmocka_unit_test(second_results_must_match_the_operator),
        cmocka_unit_test(
            arg_reductions_and_variances_take_no_initial_value_and_an_empty_array_has_no_index),
        cmocka_unit_test(a_wrong_device_number_is_refused),
        cmocka_unit_test(each_thread_has_its_own_last_error),
        cmocka_unit_test(the_library_works_after_all_those_errors),
    };
    return RUN_SUITE(tests, set_up);
}
