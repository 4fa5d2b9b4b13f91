#include "runtime/codegen/recipe.h"

#include "base/error.h"
#include "runtime/codegen/lua_values.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FORMULAS = 2048, MOST_NUMBERS = 2 + VARIANT_MAX_PASSES + VARIANT_MAX_SIZES };

enum { INPUT, CONSTANT, ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, DIVIDE_UP, MIN, MAX };
static const char *const op_names[] = {"input", "constant", "+",   "-",   "*", "//",
                                       "%",     "ceil_div", "min", "max", NULL};

typedef struct formula {
    int op, b;
    int64_t a;         /* an earlier formula, as `b` is; or an input's offset, or a constant */
    int64_t low, high; /* the values for which the recipe holds */
} formula;

struct recipe {
    int nformulas;
    int16_t numbers[MOST_NUMBERS]; /* the formulas of the scratch memory, blocks and sizes */
    formula formulas[];
};

/* As in Lua, numbers wrap. A division's operands have ranges that keep them from being negative. */
static int64_t compute(int op, uint64_t a, uint64_t b)
{
    switch (op) {
    case ADD:
        return (int64_t)(a + b);
    case SUBTRACT:
        return (int64_t)(a - b);
    case MULTIPLY:
        return (int64_t)(a * b);
    case DIVIDE:
        return (int64_t)(a / b);
    case REMAINDER:
        return (int64_t)(a % b);
    case DIVIDE_UP:
        return (int64_t)((a + b - 1) / b);
    default:
        return (int64_t)(((int64_t)a < (int64_t)b) == (op == MIN) ? a : b);
    }
}

bool recipe_apply(const recipe *r, const form *f, variant *v)
{
    int64_t values[MOST_FORMULAS];
    for (int i = 0; i < r->nformulas; i++) {
        const formula *each = &r->formulas[i];
        if (each->op == INPUT)
            memcpy(&values[i], (const char *)f + each->a, sizeof *values);
        else if (each->op == CONSTANT)
            values[i] = each->a;
        else
            values[i] = compute(each->op, (uint64_t)values[each->a], (uint64_t)values[each->b]);
        if (values[i] < each->low || values[i] > each->high)
            return false;
    }
    /* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): each number is a formula's place */
    const int16_t *number = r->numbers;
    v->scratch.zeroed = (size_t)values[*number++];
    v->scratch.plain = (size_t)values[*number++];
    for (int i = 0; i < v->npasses; i++)
        v->passes[i].blocks = (unsigned)values[*number++];
    for (int i = 0; i < v->nsizes; i++)
        v->sizes[i] = values[*number++];
    /* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */
    return true;
}

static void read_passes(lua_State *lua, variant *v)
{
    v->npasses = push_list(lua, "passes", VARIANT_MAX_PASSES);
    for (variant_pass *pass = v->passes; pass < v->passes + v->npasses; pass++) {
        lua_geti(lua, -1, pass - v->passes + 1);
        get_string(lua, "kernel", pass->kernel, sizeof pass->kernel);
        pass->threads = (unsigned)get_integer(lua, "threads", 1, 1024);
        lua_getfield(lua, -1, "shared_bytes");
        pass->shared_bytes = (unsigned)luaL_optinteger(lua, -1, 0);
        lua_pop(lua, 1);
        pass->for_workspace = get_flag(lua, "for_workspace");
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

static void read_offsets(lua_State *lua, variant *v)
{
    static const char *const names[CALL_FIELDS] = {[FIELD_PLAIN] = "plain",
                                                   [FIELD_MAILBOXES] = "mailboxes",
                                                   [FIELD_SCRATCH] = "scratch",
                                                   [FIELD_PASS] = "pass",
                                                   [FIELD_INITIAL_PLACE] = "initial_place",
                                                   [FIELD_INITIAL_VALUE] = "initial_value",
                                                   [FIELD_INDEX_OFFSET] = "index_offset",
                                                   [FIELD_REPORT] = "report",
                                                   [FIELD_TABLE] = "table",
                                                   [FIELD_ENTRIES] = "entries",
                                                   [FIELD_PARAMETER] = "p0",
                                                   "p1",
                                                   "p2",
                                                   "p3",
                                                   "p4",
                                                   "p5",
                                                   "p6",
                                                   "p7"};
    v->call_bytes = (int)get_integer(lua, "call_bytes", 0, VARIANT_MAX_CALL_BYTES);
    lua_getfield(lua, -1, "offsets");
    for (int field = 0; field < CALL_FIELDS; field++) {
        lua_getfield(lua, -1, field < ROLES ? roles[field].name : names[field]);
        v->call_offsets[field] = (int16_t)luaL_optinteger(lua, -1, -1);
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

static void read_formulas(lua_State *lua, recipe *r)
{
    for (int i = 0; i < r->nformulas; i++) {
        formula *each = &r->formulas[i];
        lua_geti(lua, -1, i + 1);
        each->a = get_integer(lua, "a", INT64_MIN, INT64_MAX);
        each->b = (int)get_integer(lua, "b", 0, i);
        each->low = get_integer(lua, "low", INT64_MIN, INT64_MAX);
        each->high = get_integer(lua, "high", INT64_MIN, INT64_MAX);
        lua_getfield(lua, -1, "op");
        each->op = luaL_checkoption(lua, -1, NULL, op_names);
        lua_pop(lua, 2);
    }
    lua_pop(lua, 1);
}

gsum_status recipe_read(lua_State *lua, const form *f, variant *v, recipe **out)
{
    v->never_fuses = get_flag(lua, "never_fuses");
    v->dependent = get_flag(lua, "dependent");
    read_passes(lua, v);
    read_offsets(lua, v);
    int count = push_list(lua, "formulas", MOST_FORMULAS);
    recipe *r = *out = calloc(1, sizeof *r + (size_t)count * sizeof *r->formulas);
    if (!r)
        return FAIL_NO_MEMORY();
    r->nformulas = count;
    read_formulas(lua, r);
    int numbers = push_list(lua, "numbers", 2 + v->npasses + VARIANT_MAX_SIZES);
    for (int i = 0; i < numbers; i++) {
        lua_geti(lua, -1, i + 1);
        r->numbers[i] = (int16_t)pop_integer(lua, "a formula's place", 0, count - 1);
    }
    lua_pop(lua, 1);
    v->nsizes = numbers - 2 - v->npasses;
    recipe_apply(r, f, v);
    return get_copy(lua, "source", &v->source);
}
