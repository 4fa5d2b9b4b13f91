/* The calls that differ from a plain one: described, partial, or passed on to a framework. */
#pragma once

#include "python/extension/extension.h"

/* module.c: raises a message of libgsum's, with Python's names for arguments. Gives false. */
bool raise_reworded(PyObject *type, const char *message);

/* describe.c: what a call would be and give. It needs no GPU, and makes no plan. */
PyObject *describe_call(call *c);

/* pieces.c: each plans and runs a call whose problem has been read. */
PyObject *run_partial(call *c, PyObject *index_offset);
PyObject *run_merge(call *c, PyObject *states);

/* torch.c: whether x is a plain tensor in an eager call, but for needing a gradient. */
bool torch_only_needs_gradient(call *c);

/* xla.c */
PyObject *xla_handler(PyObject *module, PyObject *args);
