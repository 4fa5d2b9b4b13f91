/* Tells a framework that traces a call what it will give, by libgsum's own rules. */
#include "python/extension/frameworks.h"

#include "base/error.h"
#include "runtime/problem/operation.h"
#include "runtime/problem/text.h"

/* The extension has its own copy of those rules, whose refusals come here. */
void error_set(const char *format, ...)
{
    char message[512];
    va_list values;
    va_start(values, format);
    PyOS_vsnprintf(message, sizeof message, format, values);
    va_end(values);
    raise_reworded(PyExc_ValueError, message);
}

/* Its role, the operator that gives it, and its type. */
static PyObject *describe_result(const call *c, const operation *does, int place)
{
    gsum_op op = c->problem.op;
    gsum_op member = does->stats                     ? c->stats[place]
                     : catalog_op_has(op, OP_SECOND) ? operation_member(does, op, place)
                                                     : op;
    bool is_value = place == 1 && catalog_op_has(op, OP_ARG);
    return Py_BuildValue("ssi", roles[result_role(c, place)].name,
                         is_value ? "value" : catalog_op(member)->name,
                         is_value ? does->second_type : operation_member_type(does, member));
}

PyObject *describe_call(call *c)
{
    operation does = {0};
    if (operation_from_problem(&does, &c->problem) != GSUM_OK)
        return NULL;
    PyObject *results = HOLD(c, PyTuple_New(c->results));
    for (int i = 0; results && i < c->results; i++) {
        PyObject *result = describe_result(c, &does, i);
        if (!result || PyTuple_SetItem(results, i, result) != 0)
            return NULL;
    }
    return results ? Py_BuildValue("sO", problem_print(&c->problem).text, results) : NULL;
}
