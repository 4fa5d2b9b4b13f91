/* gsum.partial and gsum.merge. A state is the last axis of an array of bytes. */
#include "python/extension/frameworks.h"

static bool add_flag(call *c, uint32_t flag, size_t *state_bytes)
{
    if (c->problem.list)
        return RAISE(PyExc_TypeError, "x must be one array: make a state for each of a list");
    c->problem.flags |= flag;
    return check_status(gsum_state_bytes(&c->problem, state_bytes));
}

PyObject *run_partial(call *c, PyObject *index_offset)
{
    size_t bytes = 0;
    c->arguments.extras.index_offset = integer_of(index_offset);
    if (PyErr_Occurred())
        return (void)blame("start"), NULL;
    c->result_dtype = GSUM_U8;
    if (!add_flag(c, GSUM_PARTIAL, &bytes) || !plan_call(c))
        return NULL;
    c->result.shape[c->result.ndim++] = (int64_t)bytes;
    set_row_major(&c->result);
    return make_result(c, ROLE_RESULT, GSUM_U8) && driver_launch(c, false)
               ? Py_NewRef(c->given[ROLE_RESULT])
               : NULL;
}

static bool check_states(call *c, size_t bytes)
{
    const view *states = &c->views[ROLE_X];
    layout packed = states->layout;
    set_row_major(&packed);
    if (states->type != GSUM_U8)
        return RAISE(PyExc_TypeError, "states must be uint8, not %S", TYPE_NAME(c, states->type));
    if (packed.shape[packed.ndim - 1] != (int64_t)bytes)
        return RAISE(PyExc_ValueError,
                     "a state of this call has %zu bytes, but states has shape %R: give merge the "
                     "op, exact and type of the pieces",
                     bytes, SHAPE(c, &packed));
    return same_steps(&states->layout, &packed) ||
           RAISE(PyExc_ValueError, "states must be contiguous");
}

/* The problem was read from a stand-in with the pieces' type. The states now take its place. */
PyObject *run_merge(call *c, PyObject *states)
{
    size_t bytes = 0;
    gsum_problem problem = c->problem;
    c->given[ROLE_X] = states;
    c->stream = NULL;
    if (!read_arrays(c))
        return NULL;
    c->problem = problem;
    if (catalog_op_has(problem.op, OP_PAIRS)) { /* whose second array went into the pieces */
        c->given[ROLE_Y] = states;
        c->views[ROLE_Y] = c->views[ROLE_X];
    }
    bool is_planned = add_flag(c, GSUM_MERGE, &bytes) && check_states(c, bytes) && plan_call(c);
    return is_planned ? run_call(c) : NULL;
}
