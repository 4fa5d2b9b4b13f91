/* What released programs rely on. Lines are added to this list, and never changed or removed. */
#include <gsum.h>

#define CONSTANT(name, value) _Static_assert((name) == (value), #name)
#define SIZE(type, bytes) _Static_assert(sizeof(type) == (bytes), #type)
#define FIELD(type, name, offset, bytes)                                                           \
    _Static_assert(offsetof(type, name) == (offset) && sizeof((type){0}.name) == (bytes), #name)

gsum_status(gsum_sum)(const void *, gsum_type, int64_t, void *, gsum_stream);
gsum_status(gsum_sum_to_host)(const void *, gsum_type, int64_t, void *, gsum_stream);
gsum_status gsum_check_sum_result(gsum_type, size_t);
gsum_status gsum_reduce(const gsum_problem *, const void *, void *, const gsum_extras *,
                        gsum_stream);
gsum_status gsum_reduce_to_host(const gsum_problem *, const void *, void *, const gsum_extras *,
                                gsum_stream);
gsum_status gsum_problem_parse(gsum_problem *, const char *);
gsum_status gsum_state_bytes(const gsum_problem *, size_t *);
gsum_status gsum_plan_create(gsum_plan **, const gsum_problem *, int);
gsum_status gsum_plan_run(const gsum_plan *, const void *, void *, const gsum_extras *,
                          gsum_stream);
gsum_status gsum_plan_run_to_host(const gsum_plan *, const void *, void *, const gsum_extras *,
                                  gsum_stream);
void gsum_plan_destroy(gsum_plan *);
gsum_status gsum_plan_describe(const gsum_plan *, gsum_plan_info *);
gsum_status gsum_reload_tunings(void);
gsum_status gsum_synchronize(gsum_stream);
gsum_status gsum_device_bandwidth(int, double *);
const char *gsum_last_error(void);
const char *gsum_version(void);

CONSTANT(GSUM_MAX_DIMS, 8);
CONSTANT(GSUM_MAX_OTHERS, 3);
CONSTANT(GSUM_MAX_PARAMETERS, 8);
CONSTANT(GSUM_OK, 0);
CONSTANT(GSUM_ERROR_INVALID, 1);
CONSTANT(GSUM_ERROR_UNSUPPORTED, 2);
CONSTANT(GSUM_ERROR_NO_DRIVER, 3);
CONSTANT(GSUM_ERROR_NO_DEVICE, 4);
CONSTANT(GSUM_ERROR_NO_COMPILER, 5);
CONSTANT(GSUM_ERROR_COMPILE, 6);
CONSTANT(GSUM_ERROR_NO_MEMORY, 7);
CONSTANT(GSUM_ERROR_CUDA, 8);
CONSTANT(GSUM_ERROR_CAPTURE, 9);
CONSTANT(GSUM_ERROR_EARLIER, 10);
CONSTANT(GSUM_STATUS_32_BITS, 2147483647);
CONSTANT(GSUM_TYPE_DEFAULT, 0);
CONSTANT(GSUM_BOOL, 1);
CONSTANT(GSUM_I8, 2);
CONSTANT(GSUM_I16, 3);
CONSTANT(GSUM_I32, 4);
CONSTANT(GSUM_I64, 5);
CONSTANT(GSUM_U8, 6);
CONSTANT(GSUM_U16, 7);
CONSTANT(GSUM_U32, 8);
CONSTANT(GSUM_U64, 9);
CONSTANT(GSUM_F16, 10);
CONSTANT(GSUM_BF16, 11);
CONSTANT(GSUM_F32, 12);
CONSTANT(GSUM_F64, 13);
CONSTANT(GSUM_C64, 14);
CONSTANT(GSUM_C128, 15);
CONSTANT(GSUM_NO_INPUT, 16);
CONSTANT(GSUM_E4M3, 17);
CONSTANT(GSUM_E5M2, 18);
CONSTANT(GSUM_TYPE_32_BITS, 2147483647);
CONSTANT(GSUM_STRUCT(1), 257);
CONSTANT(GSUM_STRUCT(128), 384);
CONSTANT(GSUM_SUM, 0);
CONSTANT(GSUM_PROD, 1);
CONSTANT(GSUM_MIN, 2);
CONSTANT(GSUM_MAX, 3);
CONSTANT(GSUM_MEAN, 4);
CONSTANT(GSUM_ARGMIN, 5);
CONSTANT(GSUM_ARGMAX, 6);
CONSTANT(GSUM_ANY, 7);
CONSTANT(GSUM_ALL, 8);
CONSTANT(GSUM_COUNT_NONZERO, 9);
CONSTANT(GSUM_AND, 10);
CONSTANT(GSUM_OR, 11);
CONSTANT(GSUM_XOR, 12);
CONSTANT(GSUM_SUMABS, 13);
CONSTANT(GSUM_SUMSQ, 14);
CONSTANT(GSUM_NORM, 15);
CONSTANT(GSUM_DOT, 16);
CONSTANT(GSUM_VAR, 17);
CONSTANT(GSUM_STD, 18);
CONSTANT(GSUM_LOGSUMEXP, 19);
CONSTANT(GSUM_MINMAX, 20);
CONSTANT(GSUM_MEANVAR, 21);
CONSTANT(GSUM_CUSTOM, 22);
CONSTANT(GSUM_RUNS, 23);
CONSTANT(GSUM_GROUP, 24);
CONSTANT(GSUM_COUNT, 25);
CONSTANT(GSUM_COUNT_NAN, 26);
CONSTANT(GSUM_ABSMAX, 27);
CONSTANT(GSUM_STATS, 28);
CONSTANT(GSUM_STAT(GSUM_MIN), 4);
CONSTANT(GSUM_OP_32_BITS, 2147483647);
CONSTANT(GSUM_LAYOUT_DEFAULT, 0);
CONSTANT(GSUM_ROW_MAJOR, 1);
CONSTANT(GSUM_COLUMN_MAJOR, 2);
CONSTANT(GSUM_STRIDED, 3);
CONSTANT(GSUM_LAYOUT_32_BITS, 2147483647);
CONSTANT(GSUM_NO_AXES, -1);
CONSTANT(GSUM_SKIPNAN, 1);
CONSTANT(GSUM_EXACT, 2);
CONSTANT(GSUM_PARTIAL, 4);
CONSTANT(GSUM_MERGE, 8);
CONSTANT(GSUM_OVERLAP, 16);
CONSTANT(GSUM_INITIAL_ON_HOST, 0);
CONSTANT(GSUM_INITIAL_ON_DEVICE, 1);
CONSTANT(GSUM_INITIAL_PER_RESULT, 2);
CONSTANT(GSUM_INITIAL_32_BITS, 2147483647);
CONSTANT(GSUM_CURRENT_DEVICE, -1);
CONSTANT(GSUM_RUNG_PINNED, 0);
CONSTANT(GSUM_RUNG_TUNED, 1);
CONSTANT(GSUM_RUNG_NEAREST, 2);
CONSTANT(GSUM_RUNG_SAME_SM, 3);
CONSTANT(GSUM_RUNG_DEFAULT, 4);
CONSTANT(GSUM_RUNG_32_BITS, 2147483647);

SIZE(gsum_status, 4);
SIZE(gsum_type, 4);
SIZE(gsum_op, 4);
SIZE(gsum_layout, 4);
SIZE(gsum_initial_place, 4);
SIZE(gsum_rung, 4);

SIZE(gsum_other, 72);
FIELD(gsum_other, type, 0, 4);
FIELD(gsum_other, layout, 4, 4);
FIELD(gsum_other, strides, 8, 64);

SIZE(gsum_segments, 96);
FIELD(gsum_segments, count, 0, 8);
FIELD(gsum_segments, offset_type, 8, 4);
FIELD(gsum_segments, has_ends, 12, 4);
FIELD(gsum_segments, offset_stride, 16, 8);
FIELD(gsum_segments, index_count, 24, 8);
FIELD(gsum_segments, index_stride, 32, 8);
FIELD(gsum_segments, index_type, 40, 4);
FIELD(gsum_segments, gathers_all, 44, 4);
FIELD(gsum_segments, key_stride, 48, 8);
FIELD(gsum_segments, key_type, 56, 4);

SIZE(gsum_problem, 664);
FIELD(gsum_problem, op, 0, 4);
FIELD(gsum_problem, type, 4, 4);
FIELD(gsum_problem, ndim, 8, 4);
FIELD(gsum_problem, layout, 12, 4);
FIELD(gsum_problem, shape, 16, 64);
FIELD(gsum_problem, strides, 80, 64);
FIELD(gsum_problem, naxes, 144, 4);
FIELD(gsum_problem, axes, 148, 32);
FIELD(gsum_problem, result_type, 180, 4);
FIELD(gsum_problem, result_layout, 184, 4);
FIELD(gsum_problem, flags, 188, 4);
FIELD(gsum_problem, result_strides, 192, 64);
FIELD(gsum_problem, others, 256, 216);
FIELD(gsum_problem, map, 472, 8);
FIELD(gsum_problem, code, 480, 8);
FIELD(gsum_problem, map_type, 488, 4);
FIELD(gsum_problem, parameter_types, 492, 32);
FIELD(gsum_problem, accumulator_bytes, 524, 4);
FIELD(gsum_problem, ddof, 528, 4);
FIELD(gsum_problem, stats, 532, 4);
FIELD(gsum_plan_info, stat_types, 72, 32);
FIELD(gsum_problem, where, 576, 72);
FIELD(gsum_problem, segments, 648, 8);
FIELD(gsum_problem, ddof_fraction, 656, 8);
const gsum_problem with_axes = {GSUM_AXES(0, -1)};

SIZE(gsum_extras, 192);
FIELD(gsum_extras, initial, 0, 8);
FIELD(gsum_extras, initial_place, 8, 4);
FIELD(gsum_extras, workspace, 16, 8);
FIELD(gsum_extras, workspace_bytes, 24, 8);
FIELD(gsum_extras, others, 32, 24);
FIELD(gsum_extras, second_result, 56, 8);
FIELD(gsum_extras, parameters, 64, 64);
FIELD(gsum_extras, index_offset, 128, 8);
FIELD(gsum_extras, offsets, 136, 8);
FIELD(gsum_extras, ends, 144, 8);
FIELD(gsum_extras, indices, 152, 8);
FIELD(gsum_extras, segment_count, 160, 8);
FIELD(gsum_extras, keys, 168, 8);
FIELD(gsum_extras, where, 176, 8);

SIZE(gsum_plan_info, 120);
FIELD(gsum_plan_info, config, 0, 8);
FIELD(gsum_plan_info, reason, 8, 8);
FIELD(gsum_plan_info, rung, 16, 4);
FIELD(gsum_plan_info, result_type, 20, 4);
FIELD(gsum_plan_info, second_type, 24, 4);
FIELD(gsum_plan_info, results, 32, 8);
FIELD(gsum_plan_info, bytes, 40, 8);
FIELD(gsum_plan_info, workspace_bytes, 48, 8);
FIELD(gsum_plan_info, result_bytes, 56, 8);
FIELD(gsum_plan_info, rung_name, 64, 8);
