#include "runtime/problem/catalog.h"

#include <pthread.h>
#include <stdio.h>

static const type_facts types[] = {
    [GSUM_BOOL] = {"bool", 1, CATEGORY_BOOL, 1, "boolean"},
    [GSUM_I8] = {"i8", 1, CATEGORY_SIGNED, 7, "int8 int8_t s8"},
    [GSUM_I16] = {"i16", 2, CATEGORY_SIGNED, 15, "int16 int16_t s16 short"},
    [GSUM_I32] = {"i32", 4, CATEGORY_SIGNED, 31, "int32 int32_t s32"},
    [GSUM_I64] = {"i64", 8, CATEGORY_SIGNED, 63, "int64 int64_t s64"},
    [GSUM_U8] = {"u8", 1, CATEGORY_UNSIGNED, 8, "uint8 uint8_t uchar"},
    [GSUM_U16] = {"u16", 2, CATEGORY_UNSIGNED, 16, "uint16 uint16_t ushort"},
    [GSUM_U32] = {"u32", 4, CATEGORY_UNSIGNED, 32, "uint32 uint32_t"},
    [GSUM_U64] = {"u64", 8, CATEGORY_UNSIGNED, 64, "uint64 uint64_t"},
    [GSUM_F16] = {"f16", 2, CATEGORY_FLOAT, 11, "float16 fp16 half"},
    [GSUM_BF16] = {"bf16", 2, CATEGORY_FLOAT, 8, "bfloat16"},
    [GSUM_F32] = {"f32", 4, CATEGORY_FLOAT, 24, "float32 fp32 float single"},
    [GSUM_F64] = {"f64", 8, CATEGORY_FLOAT, 53, "float64 fp64 double"},
    [GSUM_C64] = {"c64", 8, CATEGORY_COMPLEX, 24, "complex64 cfloat"},
    [GSUM_C128] = {"c128", 16, CATEGORY_COMPLEX, 53, "complex128 cdouble"},
    [GSUM_NO_INPUT] = {"none", 4, CATEGORY_NONE, 0, ""},
    [GSUM_E4M3] = {"e4m3", 1, CATEGORY_FLOAT, 4, "float8_e4m3fn e4m3fn"},
    [GSUM_E5M2] = {"e5m2", 1, CATEGORY_FLOAT, 3, "float8_e5m2"},
};

#pragma GCC diagnostic ignored "-Wmissing-field-initializers" /* few have members */
static const op_facts ops[] = {
    [GSUM_SUM] = {"sum", "sum", RESULT_WIDE_INTEGER, OP_INITIAL | OP_ADDS, 1, "add"},
    [GSUM_PROD] = {"prod", "prod", RESULT_WIDE_INTEGER, OP_INITIAL | OP_ROUNDS, 1, "product"},
    [GSUM_MIN] = {"min", "extreme", RESULT_AS_INPUT, OP_INITIAL | OP_NONEMPTY, 1, "amin minimum"},
    [GSUM_MAX] = {"max", "extreme", RESULT_AS_INPUT, OP_INITIAL | OP_NONEMPTY, 1, "amax maximum"},
    [GSUM_MEAN] = {"mean", "mean", RESULT_FLOAT, OP_ADDS, 2, "average avg"},
    [GSUM_ARGMIN] = {"argmin", "arg", RESULT_INDEX, OP_ARG | OP_NONEMPTY | OP_REAL, 2, ""},
    [GSUM_ARGMAX] = {"argmax", "arg", RESULT_INDEX, OP_ARG | OP_NONEMPTY | OP_REAL, 2, ""},
    [GSUM_ANY] = {"any", "logic", RESULT_BOOL, OP_INITIAL | OP_REAL, 1, ""},
    [GSUM_ALL] = {"all", "logic", RESULT_BOOL, OP_INITIAL | OP_REAL, 1, ""},
    [GSUM_COUNT_NONZERO] = {"count_nonzero", "sum", RESULT_INDEX, OP_INITIAL | OP_REAL, 1, "nnz"},
    [GSUM_AND] = {"and", "logic", RESULT_AS_INPUT, OP_INITIAL | OP_NO_FLOAT | OP_NO_COMPLEX, 1,
                  "bitwise_and"},
    [GSUM_OR] = {"or", "logic", RESULT_AS_INPUT, OP_INITIAL | OP_NO_FLOAT | OP_NO_COMPLEX, 1,
                 "bitwise_or"},
    [GSUM_XOR] = {"xor", "logic", RESULT_AS_INPUT, OP_INITIAL | OP_NO_FLOAT | OP_NO_COMPLEX, 1,
                  "bitwise_xor"},
    [GSUM_SUMABS] = {"sumabs", "sum", RESULT_WIDE_INTEGER, OP_INITIAL | OP_REAL | OP_ADDS, 1,
                     "asum"},
    [GSUM_SUMSQ] = {"sumsq", "sum", RESULT_WIDE_INTEGER, OP_INITIAL | OP_REAL | OP_ADDS, 1, ""},
    [GSUM_NORM] = {"norm", "norm", RESULT_FLOAT, OP_INITIAL | OP_REAL | OP_ROUNDS, 3, "nrm2"},
    [GSUM_DOT] = {"dot", "sum", RESULT_WIDE_INTEGER, OP_INITIAL | OP_PAIRS | OP_ADDS, 1, ""},
    [GSUM_VAR] = {"var", "variance", RESULT_FLOAT, OP_DDOF | OP_REAL | OP_ROUNDS | OP_COSTLY, 5,
                  "variance"},
    [GSUM_STD] = {"std", "variance", RESULT_FLOAT, OP_DDOF | OP_REAL | OP_ROUNDS | OP_COSTLY, 5,
                  "stddev"},
    [GSUM_LOGSUMEXP] = {"logsumexp", "logsumexp", RESULT_FLOAT,
                        OP_INITIAL | OP_NO_COMPLEX | OP_ROUNDS | OP_COSTLY, 2, ""},
    [GSUM_MINMAX] = {"minmax",
                     "product",
                     RESULT_AS_INPUT,
                     OP_INITIAL | OP_NONEMPTY | OP_SECOND,
                     2,
                     "aminmax",
                     {GSUM_MIN, GSUM_MAX}},
    [GSUM_MEANVAR] = {"meanvar",
                      "product",
                      RESULT_FLOAT,
                      OP_DDOF | OP_SECOND | OP_NO_COMPLEX | OP_ROUNDS | OP_COSTLY,
                      5,
                      "",
                      {GSUM_MEAN, GSUM_VAR}},
    [GSUM_CUSTOM] = {"custom", "custom", RESULT_AS_INPUT, OP_INITIAL | OP_ROUNDS, 0, ""},
    [GSUM_RUNS] = {"runs", "cuts", RESULT_AS_INPUT, OP_CUTS, 0, ""},
    [GSUM_GROUP] = {"group", "cuts", RESULT_INDEX, OP_CUTS, 0, ""},
    [GSUM_COUNT] = {"count", "sum", RESULT_INDEX, OP_INITIAL | OP_REAL, 1, ""},
    [GSUM_COUNT_NAN] = {"count_nan", "sum", RESULT_INDEX, OP_INITIAL | OP_REAL, 1, ""},
    [GSUM_ABSMAX] = {"absmax", "absmax", RESULT_WIDE_INTEGER, OP_INITIAL | OP_REAL, 1, "maxabs"},
    [GSUM_STATS] = {"stats", "product", RESULT_AS_INPUT, 0, 0, ""},
};
_Static_assert(sizeof ops / sizeof *ops < 32, "gsum_problem.stats has a bit for each operator");

static type_facts structs[CATALOG_LARGEST_STRUCT], states[CATALOG_LARGEST_STATE / 8 + 1];

static void describe_structs(void)
{
    static char names[CATALOG_LARGEST_STRUCT][sizeof "struct128"];
    for (int i = 0; i < CATALOG_LARGEST_STRUCT; i++) {
        snprintf(names[i], sizeof names[i], "struct%d", i + 1);
        structs[i] = (type_facts){names[i], i + 1, CATEGORY_STRUCT, 0, ""};
    }
    for (int bytes = 0; bytes <= CATALOG_LARGEST_STATE; bytes += 8)
        states[bytes / 8] = (type_facts){"state", bytes, CATEGORY_STRUCT, 0, ""};
}

const type_facts *catalog_type(gsum_type type)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (type != GSUM_TYPE_DEFAULT && (size_t)type < sizeof types / sizeof *types)
        return &types[type];
    bool is_state = type > CATALOG_STATE(0) && type <= CATALOG_STATE(CATALOG_LARGEST_STATE);
    if (!is_state && (type < GSUM_STRUCT(1) || type > GSUM_STRUCT(CATALOG_LARGEST_STRUCT)))
        return NULL;
    pthread_once(&once, describe_structs);
    return is_state ? &states[type - CATALOG_STATE(0)] : &structs[type - GSUM_STRUCT(1)];
}

const op_facts *catalog_op(gsum_op op)
{
    return (size_t)op < sizeof ops / sizeof *ops ? &ops[op] : NULL;
}

bool catalog_op_has(gsum_op op, unsigned traits)
{
    return (ops[op].traits & traits) != 0;
}

gsum_type catalog_read_as(gsum_type type)
{
    return type == GSUM_E4M3 || type == GSUM_E5M2 ? GSUM_F32 : type;
}

gsum_type catalog_promoted(gsum_type type)
{
    const type_facts *facts = catalog_type(type);
    if (facts->bytes >= 4 || facts->category == CATEGORY_STRUCT)
        return type;
    return facts->category == CATEGORY_FLOAT ? GSUM_F32 : GSUM_I32;
}

static bool holds(gsum_type type, gsum_type other)
{
    const type_facts *own = &types[type], *its = &types[other];
    if (own->category >= CATEGORY_FLOAT) /* bf16 has fewer digits than f16, but a wider range */
        return own->category >= its->category && own->digits >= its->digits &&
               !(type == GSUM_F16 && other == GSUM_BF16);
    return its->category < CATEGORY_FLOAT && own->digits >= its->digits &&
           (own->category == CATEGORY_SIGNED || its->category != CATEGORY_SIGNED);
}

gsum_type catalog_common_type(gsum_type a, gsum_type b)
{
    static const gsum_type narrowest_first[] = {GSUM_BOOL, GSUM_I8,  GSUM_U8,  GSUM_I16, GSUM_U16,
                                                GSUM_I32,  GSUM_U32, GSUM_I64, GSUM_U64, GSUM_F16,
                                                GSUM_BF16, GSUM_F32, GSUM_F64, GSUM_C64};
    for (size_t i = 0; i < sizeof narrowest_first / sizeof *narrowest_first; i++)
        if (holds(narrowest_first[i], a) && holds(narrowest_first[i], b))
            return narrowest_first[i];
    return types[a].category == CATEGORY_COMPLEX || types[b].category == CATEGORY_COMPLEX
               ? GSUM_C128
               : GSUM_F64;
}

gsum_type catalog_default_result(gsum_op op, gsum_type value)
{
    type_category category = catalog_type(value)->category;
    result_rule rule = ops[op].result;
    if (rule == RESULT_BOOL || rule == RESULT_INDEX)
        return rule == RESULT_BOOL ? GSUM_BOOL : GSUM_I64;
    if (category == CATEGORY_COMPLEX && catalog_op_has(op, OP_REAL))
        return value == GSUM_C64 ? GSUM_F32 : GSUM_F64;
    if (category >= CATEGORY_FLOAT || rule == RESULT_AS_INPUT)
        return value;
    if (rule == RESULT_FLOAT)
        return GSUM_F64;
    if (op == GSUM_ABSMAX && value == GSUM_I64) /* which cannot hold its own least magnitude */
        return GSUM_U64;
    return category == CATEGORY_UNSIGNED ? GSUM_U64 : GSUM_I64;
}
