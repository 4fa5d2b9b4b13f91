/* Reads a problem from its text form. */
#include "base/error.h"
#include "runtime/problem/catalog.h"
#include "runtime/problem/form.h"
#include "runtime/problem/intern.h"
#include "runtime/problem/spelling.h"
#include "runtime/problem/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool find_op(spelling_search *search, gsum_op *op)
{
    for (*op = GSUM_SUM; catalog_op(*op); ++*op)
        if (spelling_matches(search, catalog_op(*op)->name, catalog_op(*op)->aliases))
            return true;
    return false;
}

static gsum_status parse_op(const char *word, gsum_op *op)
{
    spelling_search search = {.word = word};
    if (find_op(&search, op))
        return GSUM_OK;
    if (strncmp(word, "nan", 3) == 0 && find_op(&(spelling_search){.word = word + 3}, op))
        return INVALID("unknown operator '%s': use %s, with skipnan after the shape", word,
                       catalog_op(*op)->name);
    return spelling_unknown(&search, "operator");
}

static gsum_status parse_type(const char *word, gsum_type *type)
{
    spelling_search search = {.word = word};
    if (spelling_matches(&(spelling_search){.word = word}, "int", "uint long ulong unsigned"))
        return INVALID("type '%s' differs between languages: give its bits, as in i32 or u64",
                       word);
    if (strncmp(word, "struct", strlen("struct")) == 0) {
        for (*type = GSUM_STRUCT(1); catalog_type(*type); ++*type)
            if (strcmp(word, catalog_type(*type)->name) == 0)
                return GSUM_OK;
        return INVALID("unknown type '%.40s': a struct is named by its size, struct1 to struct128",
                       word);
    }
    for (*type = GSUM_BOOL; catalog_type(*type); ++*type)
        if (spelling_matches(&search, catalog_type(*type)->name, catalog_type(*type)->aliases))
            return GSUM_OK;
    return spelling_unknown(&search, "type");
}

typedef struct list {
    int count;
    int64_t values[GSUM_MAX_DIMS];
} list;

/* Reads numbers that any of `separators` divide, perhaps in brackets. */
static gsum_status parse_list(char *text, const char *separators, const char *what, list *out)
{
    size_t length = strlen(text);
    bool bracketed = length >= 2 && ((*text == '(' && text[length - 1] == ')') ||
                                     (*text == '[' && text[length - 1] == ']'));
    *out = (list){0};
    if (bracketed) {
        text[length - 1 - (text[length - 2] == ',')] = '\0';
        if (!*++text)
            return GSUM_OK;
        separators = ",x";
    }
    for (char *item; (item = strsep(&text, separators)); out->count++) {
        if (out->count == GSUM_MAX_DIMS)
            return INVALID("%s: more than %d dimensions", what, GSUM_MAX_DIMS);
        if (spelling_integer(item, &out->values[out->count]) != GSUM_OK)
            return INVALID("%s: %s", what, gsum_last_error());
    }
    return GSUM_OK;
}

static gsum_status parse_shape(gsum_problem *p, char *text)
{
    if (!strchr("([", *text) && strchr(text, ','))
        return INVALID("shape '%s' is ambiguous: write 1000x1000 for a matrix, or 1_000_000", text);
    if (strchr(text, '*'))
        return INVALID("shape '%s' is ambiguous: write x between axes, or multiply it out", text);
    list shape;
    TRY(parse_list(text, "x", "shape", &shape));
    p->ndim = shape.count;
    memcpy(p->shape, shape.values, sizeof p->shape);
    return GSUM_OK;
}

static gsum_status parse_axes(gsum_problem *p, char *text)
{
    if (strcmp(text, "all") == 0 || strcmp(text, "none") == 0) /* as NumPy's axis=None */
        return GSUM_OK;
    list axes;
    TRY(parse_list(text, ",", "axes", &axes));
    p->naxes = axes.count ? axes.count : GSUM_NO_AXES;
    for (int i = 0; i < axes.count; i++) {
        if (axes.values[i] < INT32_MIN || axes.values[i] > INT32_MAX)
            return INVALID("axis %" PRId64 " is out of range", axes.values[i]);
        p->axes[i] = (int32_t)axes.values[i];
    }
    return GSUM_OK;
}

int problem_result_ndim(const gsum_problem *p)
{
    if (p->segments || p->list == GSUM_LIST_EACH)
        return p->ndim;
    if (p->naxes == 0 || p->ndim == 0)
        return 0;
    return p->naxes == GSUM_NO_AXES ? p->ndim : p->ndim - p->naxes;
}

static gsum_status set_layout(gsum_layout *layout, gsum_layout value)
{
    if (*layout != GSUM_LAYOUT_DEFAULT)
        return INVALID("an array has an order or strides, not both");
    *layout = value;
    return GSUM_OK;
}

static gsum_status read_order(const char *text, gsum_layout *layout)
{
    spelling_search search = {.word = text};
    if (spelling_matches(&search, "c", "row row-major row_major"))
        return set_layout(layout, GSUM_ROW_MAJOR);
    if (spelling_matches(&search, "f", "fortran column column-major column_major"))
        return set_layout(layout, GSUM_COLUMN_MAJOR);
    return INVALID("unknown order '%s': use C or F", text);
}

static gsum_status read_strides(char *text, const char *what, int ndim, gsum_layout *layout,
                                int64_t *strides)
{
    list given;
    TRY(parse_list(text, ",", what, &given));
    if (given.count != ndim)
        return INVALID("%s: %d given for %d dimensions", what, given.count, ndim);
    memcpy(strides, given.values, sizeof given.values);
    return set_layout(layout, GSUM_STRIDED);
}

/* An option's value, and where it goes. */
typedef struct setting {
    gsum_problem *problem;
    gsum_segments *segments;
    const char *name;
    char *text;
    int which; /* a role, a flag, or a list of segments */
} setting;

static gsum_status set_axes(setting s)
{
    return parse_axes(s.problem, s.text);
}

static gsum_status set_list(setting s)
{
    s.problem->list = strcmp(s.text, "each") == 0 ? GSUM_LIST_EACH : GSUM_LIST_ALL;
    if (s.problem->list == GSUM_LIST_ALL && strcmp(s.text, "all") != 0)
        return INVALID("unknown list '%s': use list=all or list=each", s.text);
    return GSUM_OK;
}

static gsum_status set_order(setting s)
{
    return read_order(s.text, &s.problem->layout);
}

static gsum_status set_strides(setting s)
{
    return read_strides(s.text, s.name, s.problem->ndim, &s.problem->layout, s.problem->strides);
}

static gsum_status set_result(setting s)
{
    return parse_type(s.text, &s.problem->result_type);
}

static gsum_status set_result_order(setting s)
{
    return read_order(s.text, &s.problem->result_layout);
}

static gsum_status set_result_strides(setting s)
{
    return read_strides(s.text, s.name, problem_result_ndim(s.problem), &s.problem->result_layout,
                        s.problem->result_strides);
}

static gsum_status set_other(setting s)
{
    return parse_type(s.text, &ROLE_TYPE(s.problem, s.which));
}

static gsum_status set_other_order(setting s)
{
    return read_order(s.text, &ROLE_LAYOUT(s.problem, s.which));
}

static gsum_status set_other_strides(setting s)
{
    return read_strides(s.text, s.name, s.problem->ndim, &ROLE_LAYOUT(s.problem, s.which),
                        ROLE_STRIDES(s.problem, s.which));
}

static gsum_status set_map_type(setting s)
{
    return parse_type(s.text, &s.problem->map_type);
}

static gsum_status set_parameters(setting s)
{
    for (int i = 0; s.text; i++) {
        if (i == GSUM_MAX_PARAMETERS)
            return INVALID("more than %d parameters", GSUM_MAX_PARAMETERS);
        TRY(parse_type(strsep(&s.text, ","), &s.problem->parameter_types[i]));
    }
    return GSUM_OK;
}

static gsum_status read_integer(setting s, int64_t *out)
{
    return spelling_integer(s.text, out) == GSUM_OK ? GSUM_OK
                                                    : INVALID("%s: %s", s.name, gsum_last_error());
}

static gsum_status read_small_integer(setting s, int32_t *out)
{
    int64_t value = 0;
    TRY(read_integer(s, &value));
    *out = (int32_t)value;
    return *out == value ? GSUM_OK : INVALID("%s is out of range", s.name);
}

static gsum_status set_accumulator(setting s)
{
    return read_small_integer(s, &s.problem->accumulator_bytes);
}

static gsum_status set_ddof(setting s)
{
    double ddof = 0;
    int64_t whole = 0;
    if (spelling_integer(s.text, &whole) == GSUM_OK)
        ddof = (double)whole;
    else if (spelling_real(s.text, &ddof) != GSUM_OK)
        return INVALID("%s: %s", s.name, gsum_last_error());
    if (!(fabs(ddof) <= INT32_MAX))
        return INVALID("%s is out of range: its size must be under 2^31", s.name);
    s.problem->ddof = (int32_t)ddof;
    s.problem->ddof_fraction = ddof - s.problem->ddof;
    return GSUM_OK;
}

static gsum_status set_flag(setting s)
{
    s.problem->flags |= (uint32_t)s.which;
    return *s.text ? INVALID("%s takes no value", s.name) : GSUM_OK;
}

static gsum_status set_where(setting s)
{
    s.problem->where.type = GSUM_BOOL;
    return set_flag(s);
}

static gsum_status set_segments(setting s)
{
    s.problem->segments = s.segments;
    s.segments->offset_type = GSUM_I32;
    return read_integer(s, &s.segments->count);
}

static gsum_status set_groups(setting s)
{
    if (s.problem->segments)
        return s.problem->op == GSUM_RUNS ? INVALID("runs takes segments=COUNT, and not groups")
                                          : INVALID("a problem has segments or groups, not both");
    s.problem->segments = s.segments;
    *(s.problem->op == GSUM_GROUP ? &s.segments->offset_type : &s.segments->key_type) = GSUM_I32;
    return read_integer(s, &s.segments->count);
}

/* The options of segments are applied after `segments` itself. */
static gsum_status check_has_segments(setting s)
{
    return s.problem->segments ? GSUM_OK : INVALID("%s needs segments=COUNT as well", s.name);
}

static gsum_status set_ends(setting s)
{
    TRY(check_has_segments(s));
    s.segments->has_ends = 1;
    return set_flag(s);
}

static gsum_status set_indices(setting s)
{
    TRY(check_has_segments(s));
    s.segments->index_type = GSUM_I32;
    return read_integer(s, &s.segments->index_count);
}

static gsum_status set_gathers_all(setting s)
{
    TRY(check_has_segments(s));
    s.segments->gathers_all = 1;
    return set_flag(s);
}

enum { OF_OFFSETS, OF_INDICES, OF_KEYS };

static gsum_status check_has_list(setting s)
{
    if (s.which == OF_KEYS && catalog_op_has(s.problem->op, OP_CUTS))
        return INVALID("%s is not needed, since the keys are this operator's input", s.name);
    if (s.which == OF_KEYS)
        return s.segments->key_type ? GSUM_OK : INVALID("%s needs groups=COUNT as well", s.name);
    TRY(check_has_segments(s));
    return s.which == OF_OFFSETS || s.segments->index_type
               ? GSUM_OK
               : INVALID("%s needs indices=COUNT as well", s.name);
}

static gsum_status set_list_type(setting s)
{
    TRY(check_has_list(s));
    return parse_type(s.text, s.which == OF_OFFSETS ? &s.segments->offset_type
                              : s.which == OF_KEYS  ? &s.segments->key_type
                                                    : &s.segments->index_type);
}

static gsum_status set_list_stride(setting s)
{
    TRY(check_has_list(s));
    return read_integer(s, s.which == OF_OFFSETS ? &s.segments->offset_stride
                           : s.which == OF_KEYS  ? &s.segments->key_stride
                                                 : &s.segments->index_stride);
}

/* take_quoted has removed every one that was written properly. */
static gsum_status set_unquoted(setting s)
{
    return INVALID("%s needs double quotes, as in %s=\"...\"", s.name, s.name);
}

static gsum_status set_stats(setting s)
{
    for (gsum_op op = 0; s.text; s.problem->stats |= GSUM_STAT(op))
        TRY(parse_op(strsep(&s.text, ","), &op));
    return GSUM_OK;
}

/* They are applied in this order, whatever the order of the text. */
static const struct option {
    const char *name, *aliases;
    gsum_status (*set)(setting s);
    int which; /* a role, a flag, or a list of segments */
} options[] = {
    {"axes", "axis dim dims", set_axes, 0},
    {"list", "", set_list, 0},
    {"segments", "", set_segments, 0},
    {"groups", "", set_groups, 0},
    {"key_type", "", set_list_type, OF_KEYS},
    {"key_stride", "", set_list_stride, OF_KEYS},
    {"ends", "", set_ends, 0},
    {"gathers_all", "", set_gathers_all, 0},
    {"offset_type", "", set_list_type, OF_OFFSETS},
    {"offset_stride", "", set_list_stride, OF_OFFSETS},
    {"indices", "", set_indices, 0},
    {"index_type", "", set_list_type, OF_INDICES},
    {"index_stride", "", set_list_stride, OF_INDICES},
    {"order", "", set_order, 0},
    {"strides", "stride", set_strides, 0},
    {"result", "result_type dtype", set_result, 0},
    {"result_order", "", set_result_order, 0},
    {"result_strides", "result_stride", set_result_strides, 0},
    {"skipnan", "", set_flag, GSUM_SKIPNAN},
    {"exact", "", set_flag, GSUM_EXACT},
    {"partial", "", set_flag, GSUM_PARTIAL},
    {"merge", "", set_flag, GSUM_MERGE},
    {"overlap", "", set_flag, GSUM_OVERLAP},
    {"of", "", set_stats, 0},
    {"ddof", "", set_ddof, 0},
    {"map", "", set_unquoted, 0},
    {"code", "", set_unquoted, 0},
    {"map_type", "", set_map_type, 0},
    {"parameters", "", set_parameters, 0},
    {"accumulator", "accumulator_bytes", set_accumulator, 0},
    {"y", "", set_other, ROLE_Y},
    {"y_order", "", set_other_order, ROLE_Y},
    {"y_strides", "", set_other_strides, ROLE_Y},
    {"z", "", set_other, ROLE_Z},
    {"z_order", "", set_other_order, ROLE_Z},
    {"z_strides", "", set_other_strides, ROLE_Z},
    {"w", "", set_other, ROLE_W},
    {"w_order", "", set_other_order, ROLE_W},
    {"w_strides", "", set_other_strides, ROLE_W},
    {"where", "mask", set_where, 0},
    {"where_order", "", set_other_order, ROLE_WHERE},
    {"where_strides", "", set_other_strides, ROLE_WHERE},
};

enum { OPTIONS = sizeof options / sizeof *options };

static bool takes_a_value(const struct option *o)
{
    return o->set != set_flag && o->set != set_where && o->set != set_ends &&
           o->set != set_gathers_all;
}

static gsum_status note_option(char *word, char *values[OPTIONS])
{
    char *name = strsep(&word, "=");
    spelling_search search = {.word = name};
    for (int i = 0; i < OPTIONS; i++) {
        if (!spelling_matches(&search, options[i].name, options[i].aliases))
            continue;
        if (values[i])
            return INVALID("%s is given twice", options[i].name);
        values[i] = word ? word : name + strlen(name);
        if (!*values[i] && takes_a_value(&options[i]))
            return INVALID("%s= needs a value", options[i].name);
        return GSUM_OK;
    }
    return spelling_unknown(&search, "option");
}

static gsum_status parse_words(gsum_problem *p, gsum_segments *segments, char *words)
{
    const char *op = strsep(&words, " ");
    const char *type = strsep(&words, " ");
    char *shape = strsep(&words, " ");
    if (*op)
        TRY(parse_op(op, &p->op));
    bool has_type = type && !(*type >= '0' && *type <= '9');
    if (has_type)
        TRY(parse_type(type, &p->type));
    if (!has_type || !shape)
        return INVALID("a problem is an operator, a type and a shape, as in 'sum f32 2^24'");
    if (words && *words >= '0' && *words <= '9')
        return INVALID("a shape's extents are joined by x: did you mean %.40sx%.*s?", shape,
                       (int)strcspn(words, " "), words);
    TRY(parse_shape(p, shape));

    if (p->op == GSUM_RUNS) { /* by default, there is room for a run for each key */
        *segments = (gsum_segments){.count = p->shape[0], .offset_type = GSUM_I32};
        p->segments = segments;
    }
    char *values[OPTIONS] = {0};
    while (words)
        TRY(note_option(strsep(&words, " "), values));
    for (int i = 0; i < OPTIONS; i++)
        if (values[i])
            TRY(options[i].set(
                (setting){p, segments, options[i].name, values[i], options[i].which}));
    return GSUM_OK;
}

/* Takes map="..." and code="..." out of the text, since tidying would spoil them. */
static gsum_status take_quoted(gsum_problem *p, char *text)
{
    spelling_quote quote;
    bool given[2] = {false, false}; /* an empty one leaves its field null */
    for (;;) {
        TRY(spelling_next_quote(text, &quote));
        if (!quote.value)
            return GSUM_OK;
        const char **field = strcmp(quote.name, "map") == 0    ? &p->map
                             : strcmp(quote.name, "code") == 0 ? &p->code
                                                               : NULL;
        if (!field)
            return INVALID("only map= and code= take a value in quotes");
        if (given[field == &p->code])
            return INVALID("%s is given twice", quote.name);
        given[field == &p->code] = true;
        TRY(intern(quote.value, quote.name, field));
        memset(quote.start, ' ', quote.length);
    }
}

gsum_status gsum_problem_parse(gsum_problem *problem, const char *text)
{
    if (!problem || !text)
        return INVALID("%s is null", problem ? "text" : "problem");
    gsum_problem parsed = {0};
    gsum_segments segments = {0};
    problem_text words;
    form checked;
    char *copy = strdup(text);
    gsum_status status = copy ? take_quoted(&parsed, copy) : FAIL_NO_MEMORY();
    if (status == GSUM_OK)
        status = spelling_tidy(copy, words.text, sizeof words.text);
    free(copy);
    TRY(status);
    TRY(parse_words(&parsed, &segments, words.text));
    TRY(form_from_problem(&checked, &parsed));
    if (parsed.segments)
        TRY(intern_segments(&segments, &parsed.segments));
    *problem = parsed;
    return GSUM_OK;
}
