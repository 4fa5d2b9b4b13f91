/* Python objects that last as long as one call, so that no step has references to give back.
 * Once an exception is set these do nothing and give NULL or 0, so a run of them needs one check.
 */
#pragma once

#define Py_LIMITED_API 0x030a0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdbool.h>

typedef struct references {
    int count;
    PyObject *objects[1024];
} references;

/* Takes a new reference, or NULL, which the end of the call gives back. */
static inline PyObject *hold(references *held, PyObject *object)
{
    if (object && held->count == sizeof held->objects / sizeof(PyObject *)) {
        Py_DECREF(object);
        return PyErr_NoMemory();
    }
    return object ? held->objects[held->count++] = object : NULL;
}

static inline PyObject *attribute(references *held, PyObject *owner, PyObject *name, bool optional)
{
    if (PyErr_Occurred())
        return NULL;
    PyObject *value = PyObject_GetAttr(owner, name);
    if (!value && optional && PyErr_ExceptionMatches(PyExc_AttributeError))
        PyErr_Clear();
    return hold(held, value);
}

static inline PyObject *invoke(references *held, PyObject *function, const char *tuple_format, ...)
{
    va_list values;
    va_start(values, tuple_format);
    PyObject *args = PyErr_Occurred() ? NULL : Py_VaBuildValue(tuple_format, values);
    va_end(values);
    PyObject *result = args ? PyObject_CallObject(function, args) : NULL;
    Py_XDECREF(args);
    return hold(held, result);
}

static inline PyObject *tuple_of(references *held, const int64_t *numbers, int count)
{
    PyObject *tuple = PyErr_Occurred() ? NULL : hold(held, PyTuple_New(count));
    for (int i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, i, number) != 0)
            return NULL;
    }
    return tuple;
}

static inline int64_t integer_of(PyObject *number)
{
    int64_t value = PyErr_Occurred() ? 0 : PyLong_AsLongLong(number);
    return PyErr_Occurred() ? 0 : value;
}

static inline bool is_true(PyObject *value)
{
    return value && !PyErr_Occurred() && PyObject_IsTrue(value) == 1;
}

static inline bool is_given(PyObject *value)
{
    return value && value != Py_None;
}

/* A string that is made once, since looking up an attribute by it is then several times faster. */
#define NAME(text)                                                                                 \
    ({                                                                                             \
        static PyObject *interned;                                                                 \
        interned ? interned : (interned = PyUnicode_InternFromString(text));                       \
    })

/* These take a `call`. FIND gives NULL, and raises nothing, if there is no such attribute. */
#define HOLD(c, object) (PyErr_Occurred() ? NULL : hold(&(c)->held, object))
#define GET(c, owner, name) attribute(&(c)->held, owner, NAME(name), false)
#define FIND(c, owner, name) attribute(&(c)->held, owner, NAME(name), true)
#define CALL(c, owner, name, ...) invoke(&(c)->held, GET(c, owner, name), __VA_ARGS__)
#define ADDRESS(number) ((void *)integer_of(number))
#define OR_NONE(value) ((value) ? (value) : Py_None)
#define SHAPE(c, layout) tuple_of(&(c)->held, (layout)->shape, (layout)->ndim)

/* Gives false. It leaves an exception that is already set, which is the first thing that failed. */
#define RAISE(type, ...) ((void)(PyErr_Occurred() || PyErr_Format(type, __VA_ARGS__)), false)
