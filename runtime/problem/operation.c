#include "runtime/problem/operation.h"

#include "base/error.h"
#include "base/hash.h"
#include "runtime/problem/catalog.h"
#include "runtime/problem/intern.h"

#include <math.h>

#define MAP_TYPE "map_type (map_dtype in Python)"

static type_category category_of(gsum_type type)
{
    return catalog_type(type)->category;
}

static bool is_number(gsum_type type)
{
    return catalog_type(type) && category_of(type) <= CATEGORY_COMPLEX;
}

static bool is_public(gsum_type type)
{
    return catalog_type(type) && type <= GSUM_STRUCT(CATALOG_LARGEST_STRUCT);
}

static bool is_stored(gsum_type type)
{
    return is_public(type) && type != GSUM_NO_INPUT;
}

static bool is_name_character(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool mentions_index(const char *map)
{
    for (const char *at = map; (at = strchr(at, 'i')); at++)
        if ((at == map || !is_name_character(at[-1])) && !is_name_character(at[1]))
            return true;
    return false;
}

/* Kernels are cached by their text, so a change in an included file would go unseen. */
static gsum_status check_no_include(const char *text, const char *name)
{
    for (const char *at = text; at && (at = strchr(at, '#')); at++)
        if (strncmp(at + 1 + strspn(at + 1, " \t"), "include", strlen("include")) == 0)
            return INVALID("%s may not #include a file: put the file's text in code", name);
    return GSUM_OK;
}

static gsum_status read_code(operation *out, const gsum_problem *p)
{
    TRY(intern(p->map, "map", &out->map));
    TRY(intern(p->code, "code", &out->code));
    TRY(check_no_include(out->map, "map"));
    TRY(check_no_include(out->code, "code"));
    out->indexed = (out->traits & OP_ARG) || (out->map && mentions_index(out->map));
    return GSUM_OK;
}

static gsum_status read_others(operation *out, const gsum_problem *p)
{
    bool pairs = catalog_op_has(p->op, OP_PAIRS);
    for (int i = 0; i < GSUM_MAX_OTHERS; i++) {
        gsum_type type = p->others[i].type;
        if (type == GSUM_TYPE_DEFAULT && pairs && i == 0)
            type = p->type;
        if (type == GSUM_TYPE_DEFAULT && p->others[i].layout == GSUM_LAYOUT_DEFAULT)
            continue;
        if (!is_stored(type))
            return INVALID("unknown type %d in others[%d]", (int)type, i);
        if (out->nothers != i || p->type == GSUM_NO_INPUT)
            return INVALID("others[%d] is set, but an input before it is not", i);
        out->other_types[out->nothers++] = type;
    }
    if (pairs && (out->nothers != 1 || !is_number(p->type) || !is_number(out->other_types[0]) ||
                  out->map || p->map_type))
        return INVALID("%s takes two arrays of numbers and no map: use sum with the map x * y",
                       catalog_op(p->op)->name);
    return GSUM_OK;
}

static gsum_status read_mask(operation *out, const gsum_problem *p)
{
    out->has_mask = p->where.type || p->where.layout;
    if (out->has_mask && p->where.type != GSUM_BOOL)
        return INVALID("where must have the type bool");
    if (out->has_mask && (p->type == GSUM_NO_INPUT || catalog_op_has(p->op, OP_CUTS)))
        return INVALID("where is only for a reduction of an input array");
    return GSUM_OK;
}

static gsum_status read_parameters(operation *out, const gsum_problem *p)
{
    for (int i = 0; i < GSUM_MAX_PARAMETERS; i++) {
        gsum_type type = p->parameter_types[i];
        if (type == GSUM_TYPE_DEFAULT)
            continue;
        if (!is_number(type) || catalog_read_as(type) != type)
            return INVALID("parameter_types[%d] is not a type of number: %d", i, (int)type);
        if (out->nparameters != i)
            return INVALID("parameter_types[%d] is set, but one before it is not", i);
        out->parameter_types[out->nparameters++] = type;
    }
    return GSUM_OK;
}

static gsum_status read_custom(operation *out, const gsum_problem *p)
{
    if (p->map_type != GSUM_TYPE_DEFAULT)
        return INVALID("custom takes no " MAP_TYPE ": its map gives what combine takes");
    if (p->flags & GSUM_SKIPNAN)
        return INVALID("custom does not take skipnan: let its map give the identity for a NaN");
    if (p->accumulator_bytes < 0 || p->accumulator_bytes > OPERATION_LARGEST_ACCUMULATOR)
        return INVALID("accumulator_bytes is %d: the limit is %d", p->accumulator_bytes,
                       OPERATION_LARGEST_ACCUMULATOR);
    if (out->result_type == GSUM_NO_INPUT)
        return INVALID("with no input, custom needs a result_type");
    out->accumulator_bytes = p->accumulator_bytes;
    out->takes_initial = p->accumulator_bytes == 0;
    return GSUM_OK;
}

static gsum_status read_built_in(operation *out, const gsum_problem *p)
{
    gsum_type result_type = out->result_type;
    const char *name = catalog_op(p->op)->name;
    type_category category = category_of(out->value_type);
    if (p->accumulator_bytes != 0)
        return INVALID("accumulator_bytes is only for custom, not %s", name);
    if (category > CATEGORY_COMPLEX)
        return INVALID("%s of type %s needs a map and its " MAP_TYPE, name,
                       catalog_type(p->type)->name);
    if ((category == CATEGORY_FLOAT && catalog_op_has(p->op, OP_NO_FLOAT)) ||
        (category == CATEGORY_COMPLEX && catalog_op_has(p->op, OP_NO_COMPLEX)))
        return INVALID("%s does not take type %s", name, catalog_type(out->value_type)->name);
    out->complex_total = category == CATEGORY_COMPLEX && !catalog_op_has(p->op, OP_REAL);
    if (!is_number(result_type) ||
        (out->complex_total && category_of(result_type) != CATEGORY_COMPLEX) ||
        (catalog_op_has(p->op, OP_NO_FLOAT) && category_of(result_type) >= CATEGORY_FLOAT) ||
        (catalog_op_has(p->op, OP_ARG) && category_of(result_type) == CATEGORY_COMPLEX))
        return INVALID("%s of %s cannot have a result of type %s", name,
                       catalog_type(out->value_type)->name, catalog_type(result_type)->name);
    /* Only sums, products and truths have a rule that joins a complex number to a real total. */
    result_rule gives = catalog_op(p->op)->result;
    bool joins = out->complex_total || category_of(result_type) != CATEGORY_COMPLEX ||
                 (gives != RESULT_AS_INPUT && gives != RESULT_FLOAT);
    out->takes_initial = catalog_op_has(p->op, OP_INITIAL) && joins;
    out->skipnan = (p->flags & GSUM_SKIPNAN) && category >= CATEGORY_FLOAT;
    if (catalog_op_has(p->op, OP_ARG | OP_SECOND))
        out->second_type = catalog_op_has(p->op, OP_ARG) ? out->value_type : result_type;
    return GSUM_OK;
}

static gsum_status read_cuts(operation *out, const gsum_problem *p)
{
    const char *name = catalog_op(p->op)->name;
    bool groups = p->op == GSUM_GROUP;
    if (groups ? p->type < GSUM_I8 || p->type > GSUM_U64 : !is_number(p->type))
        return INVALID("%s needs keys that are %s, not %s", name, groups ? "integers" : "numbers",
                       catalog_type(p->type)->name);
    if (out->map || out->code || out->nothers || out->nparameters || p->map_type ||
        p->accumulator_bytes || (p->flags & ~(GSUM_EXACT | GSUM_OVERLAP)) || out->has_ends ||
        out->index_type || out->key_type)
        return INVALID("%s takes only keys, as its input: no map, other input, skipnan, state, "
                       "ends, indices or key_type",
                       name);
    out->second_type = out->offset_type;
    out->result_type = groups ? out->offset_type : p->type;
    if (p->result_type && p->result_type != out->result_type)
        return INVALID("the result of %s has the %s' type, not %s", name,
                       groups ? "offsets" : "keys", catalog_type(p->result_type)->name);
    return GSUM_OK;
}

static bool is_long_integer(gsum_type type)
{
    return type == GSUM_I64 || type == GSUM_U64;
}

static gsum_status read_exact(operation *out, gsum_op op)
{
    const op_facts *facts = catalog_op(op);
    const char *value = catalog_type(out->value_type)->name;
    type_category category = category_of(out->value_type);
    bool whole_numbers = category < CATEGORY_FLOAT && facts->result == RESULT_WIDE_INTEGER;
    bool gives_float = category_of(out->result_type) >= CATEGORY_FLOAT;
    if ((whole_numbers && !gives_float) || !catalog_op_has(op, OP_ADDS | OP_ROUNDS))
        return GSUM_OK;
    if (whole_numbers && op != GSUM_SUM)
        return INVALID("to be exact, %s of %s needs a result of integer type, not %s", facts->name,
                       value, catalog_type(out->result_type)->name);
    if (operation_mixes_types(out, op) && category >= CATEGORY_FLOAT &&
        (is_long_integer(out->input_type) || is_long_integer(out->other_types[0])))
        return INVALID("%s cannot be exact where it rounds 64-bit integers to %s", facts->name,
                       value);
    if (catalog_op_has(op, OP_ROUNDS) || (op == GSUM_SUMABS && category == CATEGORY_COMPLEX))
        return INVALID("%s of %s cannot be exact", facts->name, value);
    if (!gives_float)
        return INVALID("an exact %s of %s needs a result of float type, not %s", facts->name, value,
                       catalog_type(out->result_type)->name);
    out->exact = true;
    return GSUM_OK;
}

int operation_members(const operation *does, gsum_op op)
{
    return catalog_op_has(op, OP_SECOND) ? 2 : __builtin_popcount(does->stats);
}

gsum_op operation_member(const operation *does, gsum_op op, int n)
{
    if (op != GSUM_STATS)
        return catalog_op(op)->members[n];
    uint32_t left = does->stats;
    while (n-- > 0)
        left &= left - 1;
    return (gsum_op)__builtin_ctz(left);
}

gsum_type operation_member_type(const operation *does, gsum_op member)
{
    result_rule gives = catalog_op(member)->result;
    if (!does->stats)
        return does->result_type;
    return does->stats_type && gives != RESULT_BOOL && gives != RESULT_INDEX
               ? does->stats_type
               : catalog_default_result(member, does->value_type);
}

operation operation_of_member(const operation *does, gsum_op member)
{
    operation alone = *does;
    alone.result_type = operation_member_type(does, member);
    alone.exact = does->exact_stats & GSUM_STAT(member);
    alone.stats = alone.exact_stats = 0;
    return alone;
}

static gsum_status read_traits(operation *out, const gsum_problem *p)
{
    if (p->stats && p->op != GSUM_STATS)
        return INVALID("only stats has a set of operators, and this is %s",
                       catalog_op(p->op)->name);
    if (!p->stats && p->op == GSUM_STATS)
        return INVALID("stats needs at least one operator: in text, of=min,max");
    out->stats = p->stats;
    out->traits = catalog_op(p->op)->traits;
    for (uint32_t left = p->stats; left; left &= left - 1) {
        gsum_op op = (gsum_op)__builtin_ctz(left);
        if (!catalog_op(op))
            return INVALID("unknown operator %d in stats: make its bits with GSUM_STAT", (int)op);
        if (op == GSUM_CUSTOM || op == GSUM_STATS ||
            catalog_op_has(op, OP_SECOND | OP_PAIRS | OP_CUTS))
            return INVALID("stats takes built-in operators of one input and one result, not %s",
                           catalog_op(op)->name);
        out->traits |= catalog_op(op)->traits;
    }
    if ((p->ddof != 0 || p->ddof_fraction != 0) && !(out->traits & OP_DDOF))
        return INVALID("%s takes no ddof%s", catalog_op(p->op)->name,
                       p->stats ? " without var or std" : "");
    return GSUM_OK;
}

/* Each of its operators is checked as if it were alone. If some of them add, the exact flag is
 * for just those. */
static gsum_status read_stats(operation *out, const gsum_problem *p)
{
    if (p->flags & GSUM_MERGE)
        return INVALID("stats does not merge: merge each operator's states with that operator");
    out->stats_type = p->result_type;
    gsum_problem alone = *p;
    for (int n = 0; n < operation_members(out, p->op); n++) {
        alone.op = operation_member(out, p->op, n);
        operation member = operation_of_member(out, alone.op);
        TRY(read_built_in(&member, &alone));
        if ((p->flags & GSUM_EXACT) &&
            (catalog_op_has(alone.op, OP_ADDS) || !(out->traits & OP_ADDS)))
            TRY(read_exact(&member, alone.op));
        out->exact_stats |= member.exact ? GSUM_STAT(alone.op) : 0;
        out->skipnan = member.skipnan;
        out->result_type = n == 0 ? member.result_type : out->result_type;
    }
    out->exact = out->exact_stats != 0;
    return GSUM_OK;
}

/* The pieces have been through the map already. */
static void forget_map(operation *out, gsum_op op)
{
    out->input_type = out->value_type;
    out->value_type_given = out->indexed = out->has_mask = false;
    out->nothers = out->nparameters = 0;
    memset(out->other_types, 0, sizeof out->other_types);
    memset(out->parameter_types, 0, sizeof out->parameter_types);
    out->map = NULL;
    out->code = op == GSUM_CUSTOM ? out->code : NULL;
}

static uint32_t digest_of(const char *map, const char *code)
{
    if (!map && !code)
        return 0;
    map = map ? map : "";
    code = code ? code : "";
    return (uint32_t)hash_bytes(hash_bytes(0, map, strlen(map)), code, strlen(code)) | 1;
}

static gsum_status check_struct_sizes(const gsum_problem *p)
{
    const gsum_type types[] = {p->type, p->result_type, p->others[0].type, p->others[1].type,
                               p->others[2].type};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if ((int)types[i] >= (int)GSUM_STRUCT(0) && !is_public(types[i]))
            return INVALID("a struct type has 1 to %d bytes, not %d", CATALOG_LARGEST_STRUCT,
                           (int)types[i] - (int)GSUM_STRUCT(0));
    return GSUM_OK;
}

static gsum_status check_fields(const gsum_problem *p)
{
    TRY(check_struct_sizes(p));
    if (!catalog_op(p->op))
        return INVALID("unknown operator %d in op", (int)p->op);
    if (!is_public(p->type))
        return INVALID("unknown type %d: name the input's, such as GSUM_F32", (int)p->type);
    if (p->result_type != GSUM_TYPE_DEFAULT && !is_stored(p->result_type))
        return INVALID("unknown result_type %d", (int)p->result_type);
    if (p->map_type != GSUM_TYPE_DEFAULT && !is_number(p->map_type))
        return INVALID("map_type is not a type of number: %d", (int)p->map_type);
    if (catalog_read_as(p->result_type) != p->result_type ||
        catalog_read_as(p->map_type) != p->map_type ||
        (catalog_op_has(p->op, OP_CUTS) && catalog_read_as(p->type) != p->type))
        return INVALID("only the elements to reduce may be 8-bit floats");
    if (p->flags & ~(GSUM_SKIPNAN | GSUM_EXACT | GSUM_PARTIAL | GSUM_MERGE | GSUM_OVERLAP))
        return INVALID("unknown flags 0x%x", (unsigned)p->flags);
    if (!(fabs(p->ddof_fraction) < 1))
        return INVALID("ddof_fraction must lie between -1 and 1: put the whole part in ddof");
    return GSUM_OK;
}

gsum_status operation_from_problem(operation *out, const gsum_problem *p)
{
    TRY(check_fields(p));
    TRY(read_traits(out, p));
    TRY(read_code(out, p));
    TRY(read_others(out, p));
    TRY(read_mask(out, p));
    TRY(read_parameters(out, p));
    out->ddof = p->ddof + p->ddof_fraction;
    out->value_type_given = p->map_type != GSUM_TYPE_DEFAULT;
    out->value_type =
        out->map && p->op != GSUM_CUSTOM ? catalog_promoted(p->type) : catalog_read_as(p->type);
    if (p->op == GSUM_COUNT && p->type == GSUM_NO_INPUT)
        out->value_type = GSUM_I32;
    if (out->value_type_given)
        out->value_type = p->map_type;
    if (catalog_op_has(p->op, OP_PAIRS))
        out->value_type =
            catalog_common_type(catalog_read_as(p->type), catalog_read_as(out->other_types[0]));
    out->input_type = p->type;
    out->result_type = p->result_type != GSUM_TYPE_DEFAULT
                           ? p->result_type
                           : catalog_default_result(p->op, out->value_type);
    if (p->segments) {
        out->has_ends = p->segments->has_ends;
        out->offset_type = p->segments->offset_type;
        out->index_type = p->segments->index_type;
        out->gathers_all = p->segments->gathers_all;
        out->key_type = p->segments->key_type;
    }
    TRY((p->op == GSUM_CUSTOM             ? read_custom
         : p->op == GSUM_STATS            ? read_stats
         : catalog_op_has(p->op, OP_CUTS) ? read_cuts
                                          : read_built_in)(out, p));
    if (p->flags & GSUM_EXACT)
        TRY(read_exact(out, p->op));
    out->partial = p->flags & GSUM_PARTIAL;
    out->merges = p->flags & GSUM_MERGE;
    out->overlap = p->flags & GSUM_OVERLAP;
    if (out->merges)
        forget_map(out, p->op);
    out->digest = digest_of(out->map, out->code);
    return GSUM_OK;
}

gsum_status operation_check_code(const operation *does, gsum_op op, gsum_type input)
{
    bool other_inputs = does->nothers > 0 && !catalog_op_has(op, OP_PAIRS);
    if (op == GSUM_CUSTOM && !does->code)
        return INVALID("custom needs code that defines identity and combine");
    if (op != GSUM_CUSTOM && does->code && !does->map)
        return INVALID("code is given, but %s would use it only through a map: did you mean the "
                       "operator custom?",
                       catalog_op(op)->name);
    if (!does->map &&
        (other_inputs || does->nparameters > 0 || (input == GSUM_NO_INPUT && op != GSUM_COUNT)))
        return INVALID("a problem with %s needs a map", other_inputs        ? "other inputs"
                                                        : does->nparameters ? "parameters"
                                                                            : "no input");
    return GSUM_OK;
}

bool operation_mixes_types(const operation *does, gsum_op op)
{
    return catalog_op_has(op, OP_PAIRS) && !does->merges &&
           does->other_types[0] != does->input_type;
}

int64_t operation_largest_result(const operation *does, gsum_op op)
{
    const type_facts *result = catalog_type(does->result_type);
    bool is_index = catalog_op_has(op, OP_ARG);
    bool only_truth = !is_index && result->category == CATEGORY_BOOL;
    if (catalog_op(op)->result != RESULT_INDEX || only_truth || result->digits > 52)
        return INT64_MAX;
    /* The index -1, where no element is present, takes an unsigned type's largest value. */
    bool reserves_one = is_index &&
                        (does->skipnan || does->has_mask || does->offset_type || does->key_type) &&
                        result->category != CATEGORY_SIGNED;
    return (INT64_C(1) << result->digits) -
           (result->category < CATEGORY_FLOAT ? 1 + reserves_one : 0);
}

int64_t operation_most_count(const operation *does, gsum_op op)
{
    int64_t largest = operation_largest_result(does, op);
    return largest + (largest < INT64_MAX && catalog_op_has(op, OP_ARG));
}

void operation_to_problem(const operation *does, gsum_problem *p)
{
    bool pairs = catalog_op_has(p->op, OP_PAIRS);
    p->type = does->input_type;
    if (does->result_type != catalog_default_result(p->op, does->value_type))
        p->result_type = does->result_type;
    p->result_type = does->stats ? does->stats_type : p->result_type;
    p->stats = does->stats;
    if (!pairs && (does->value_type_given || (does->value_type != catalog_read_as(p->type) &&
                                              (does->map || p->op != GSUM_COUNT))))
        p->map_type = does->value_type;
    for (int i = 0; i < does->nothers && (!pairs || operation_mixes_types(does, p->op)); i++)
        p->others[i].type = does->other_types[i];
    memcpy(p->parameter_types, does->parameter_types, sizeof p->parameter_types);
    p->where.type = does->has_mask ? GSUM_BOOL : GSUM_TYPE_DEFAULT;
    p->map = does->map;
    p->code = does->code;
    p->accumulator_bytes = does->accumulator_bytes;
    p->ddof = (int32_t)does->ddof;
    p->ddof_fraction = does->ddof - p->ddof;
    p->flags = (does->skipnan ? GSUM_SKIPNAN : 0) | (does->exact ? GSUM_EXACT : 0) |
               (does->partial ? GSUM_PARTIAL : 0) | (does->merges ? GSUM_MERGE : 0) |
               (does->overlap ? GSUM_OVERLAP : 0);
}
