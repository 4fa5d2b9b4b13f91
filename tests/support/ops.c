#include "tests/support/ops.h"

#include "runtime/problem/catalog.h"

static const struct row {
    const char *name;
    gsum_type for_integers; /* the result's type; zero keeps the input's */
    unsigned facts;
} ops[MOST_OPS] = {
    [GSUM_SUM] = {"sum", GSUM_I64, TAKES_INITIAL},
    [GSUM_PROD] = {"prod", GSUM_I64, TAKES_INITIAL},
    [GSUM_MIN] = {"min", 0, TAKES_INITIAL | NEEDS_ELEMENTS | ORDERS},
    [GSUM_MAX] = {"max", 0, TAKES_INITIAL | NEEDS_ELEMENTS | ORDERS},
    [GSUM_MEAN] = {"mean", GSUM_F64, 0},
    [GSUM_ARGMIN] = {"argmin", GSUM_I64, HAS_INDEX | NEEDS_ELEMENTS | ORDERS},
    [GSUM_ARGMAX] = {"argmax", GSUM_I64, HAS_INDEX | NEEDS_ELEMENTS | ORDERS},
    [GSUM_ANY] = {"any", GSUM_BOOL, TAKES_INITIAL | TESTS_TRUTH},
    [GSUM_ALL] = {"all", GSUM_BOOL, TAKES_INITIAL | TESTS_TRUTH},
    [GSUM_COUNT_NONZERO] = {"count_nonzero", GSUM_I64, TAKES_INITIAL | TESTS_TRUTH},
    [GSUM_AND] = {"and", 0, TAKES_INITIAL | ONLY_INTEGERS},
    [GSUM_OR] = {"or", 0, TAKES_INITIAL | ONLY_INTEGERS},
    [GSUM_XOR] = {"xor", 0, TAKES_INITIAL | ONLY_INTEGERS},
    [GSUM_SUMABS] = {"sumabs", GSUM_I64, TAKES_INITIAL | GIVES_REAL},
    [GSUM_SUMSQ] = {"sumsq", GSUM_I64, TAKES_INITIAL | GIVES_REAL},
    [GSUM_NORM] = {"norm", GSUM_F64, TAKES_INITIAL | GIVES_REAL},
    [GSUM_DOT] = {"dot", GSUM_I64, TAKES_INITIAL},
    [GSUM_VAR] = {"var", GSUM_F64, TAKES_DDOF | GIVES_REAL},
    [GSUM_STD] = {"std", GSUM_F64, TAKES_DDOF | GIVES_REAL},
    [GSUM_LOGSUMEXP] = {"logsumexp", GSUM_F64, TAKES_INITIAL | ONLY_REALS},
    [GSUM_MINMAX] = {"minmax", 0, TAKES_INITIAL | NEEDS_ELEMENTS | HAS_PAIR | ORDERS},
    [GSUM_MEANVAR] = {"meanvar", GSUM_F64, TAKES_DDOF | HAS_PAIR | ONLY_REALS},
    [GSUM_COUNT] = {"count", GSUM_I64, TAKES_INITIAL | TESTS_TRUTH},
    [GSUM_COUNT_NAN] = {"count_nan", GSUM_I64, TAKES_INITIAL | TESTS_TRUTH},
    [GSUM_ABSMAX] = {"absmax", GSUM_I64, TAKES_INITIAL | GIVES_REAL},
    [GSUM_CUSTOM] = {"custom", 0, TAKES_INITIAL},
};

int op_count(void)
{
    int count = 0;
    while (catalog_op(op_at(count)))
        count++;
    return count;
}

gsum_op op_at(int64_t place)
{
    place += place >= GSUM_CUSTOM ? 3 : 0;
    return (gsum_op)(place + (place >= GSUM_STATS));
}

static const struct row *row_of(gsum_op op)
{
    if (!ops[op].name)
        fail_test("%s has no row in " __FILE__, catalog_op(op)->name);
    return &ops[op];
}

bool op_has(gsum_op op, unsigned facts)
{
    return (row_of(op)->facts & facts) != 0;
}

const char *op_name(gsum_op op)
{
    return row_of(op)->name;
}

bool op_takes(gsum_op op, gsum_type type)
{
    if (op_has(op, ONLY_INTEGERS))
        return type_is_integer(type);
    return !op_has(op, ONLY_REALS) || !type_is_complex(type);
}

gsum_type op_result_type(gsum_op op, gsum_type type)
{
    gsum_type usual = row_of(op)->for_integers;
    if (op_has(op, HAS_INDEX | TESTS_TRUTH))
        return usual;
    if (!type_is_integer(type) || !usual)
        return op_has(op, GIVES_REAL) ? type_part(type) : type;
    return usual == GSUM_I64 && type >= (op == GSUM_ABSMAX ? GSUM_I64 : GSUM_U8) ? GSUM_U64 : usual;
}

bool op_gives(gsum_op op, gsum_type type, gsum_type result_type)
{
    if (op_has(op, ONLY_INTEGERS))
        return type_is_integer(result_type);
    return type_is_complex(result_type) == type_is_complex(op_result_type(op, type));
}

void op_randomise_options(gsum_problem *problem, rng *random)
{
    problem->flags = rng_one_in(random, 4) ? GSUM_SKIPNAN : 0;
    problem->ddof = op_has(problem->op, TAKES_DDOF) ? (int32_t)rng_between(random, 0, 2) : 0;
}

/* Half of them are floats or complex, which have the most ways to go wrong. */
gsum_type op_random_type(gsum_op op, rng *random)
{
    for (;;) {
        gsum_type type = rng_one_in(random, 2) ? rng_between(random, GSUM_BOOL, GSUM_U64)
                                               : rng_between(random, GSUM_F16, GSUM_C128);
        if (op_takes(op, type))
            return type;
    }
}

gsum_type op_random_result_type(gsum_op op, gsum_type type, rng *random)
{
    for (;;) {
        gsum_type result_type = rng_between(random, GSUM_BOOL, GSUM_C128);
        bool holds_any_place = type_bytes(result_type) >= 4;
        if (op_gives(op, type, result_type) &&
            (holds_any_place || !(op_has(op, HAS_INDEX) || op == GSUM_COUNT_NONZERO ||
                                  op == GSUM_COUNT || op == GSUM_COUNT_NAN)))
            return result_type;
    }
}
