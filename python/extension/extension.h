/* One call from Python, and its steps. A step that gives false or NULL has raised an exception. */
#pragma once

#include "python/extension/objects.h"

#include "runtime/problem/catalog.h"
#include "runtime/problem/operands.h"

enum { MOST_AXES = 64, NO_DEVICE = -1, MOST_LIST_STREAMS = 32 };
#define LEGACY_STREAM ((gsum_stream)1)

/* The arguments that follow the arrays, which are numbered and named as their roles are. */
/* clang-format off */
#define OPTIONS(X)                                                                                 \
    X(axis) X(dtype) X(out) X(keepdims) X(stream) X(exact) X(skipnan) X(ddof) X(values) X(op)      \
    X(map) X(code) X(others) X(parameters) X(map_dtype) X(accumulator_bytes) X(struct)             \
    X(result_fields) X(groups) X(ops) X(each)
#define NUMBERED(name) ARG_##name,
enum { ARG_last_role = ROLES - 1, OPTIONS(NUMBERED) ARGUMENTS };
/* clang-format on */

typedef struct layout {
    int ndim;
    int64_t shape[MOST_AXES + 1], strides[MOST_AXES + 1]; /* one more, for result_fields */
} layout;

/* Where an array's elements are. Its strides count elements. */
typedef struct view {
    PyObject *library; /* a Library of gsum/_libraries.py; NULL for a tensor that was borrowed */
    void *address;
    gsum_type type;
    int device;         /* an empty array may have NO_DEVICE */
    gsum_stream stream; /* where its library queues work on it */
    bool read_only;
    bool must_wait; /* its library cannot be told when gsum's work ends */
    layout layout;
} view;

/* What a call knows of its lists. The first array of each stands for it in `given` and `views`. */
typedef struct list_reading {
    PyObject *tuples[ROLE_INDEX];
    PyObject *kept;     /* a list of what must last as long as the call */
    Py_ssize_t place;   /* that is being read */
    uint8_t *types;     /* of x's arrays */
    uint32_t type_set;  /* a bit for each of those */
    bool ignores_signs; /* the array that is being read may be lazily negated or conjugated */
    bool must_wait;
    int nstreams;
    gsum_stream streams[MOST_LIST_STREAMS];
    bool meets_out; /* some array's span of memory does */
} list_reading;

typedef struct call {
    PyObject *given[ARGUMENTS]; /* NULL for one that was left out */
    PyObject *host_initial;
    int results, device, ndim;
    gsum_op stats[MOST_RESULTS]; /* in the order that they were asked for */
    bool keepdims, known_eager;
    bool only_counts;       /* x stands for the keys */
    uint64_t reduced;       /* a bit for each of x's `ndim` axes */
    int64_t fields[ROLES];  /* of the struct that an array's last axis holds, or 0 */
    gsum_type result_dtype; /* of the result's array; GSUM_TYPE_DEFAULT until it is settled */
    char name[32];          /* of one of `out`, or of a list */
    gsum_stream stream;
    gsum_problem problem;
    gsum_segments segments; /* if the problem points at them */
    list_reading list;
    arguments arguments;
    gsum_plan *plan;
    gsum_plan_info info;
    references held;   /* from its objects on, a call does not start as zero */
    layout result;     /* row-major */
    view views[ROLES]; /* of the roles that are given */
} call;

#define TYPE_OF(c, dtype) ((gsum_type)integer_of(CALL(c, hooks, "type_number", "(O)", dtype)))
#define TYPE_NAME(c, type) CALL(c, hooks, "type_name", "(i)", type)

/* module.c */
extern PyObject *library_error; /* gsum.Error */
extern PyObject *hooks;         /* the module gsum._hooks */
bool check_status(gsum_status status);
bool blame(const char *argument); /* names it in the pending exception, and gives false */
PyMODINIT_FUNC PyInit__core(void);

/* reduction.c */
bool add_reduction_type(PyObject *module);
void begin_call(call *c);
PyObject *end_call(call *c, PyObject *result); /* which may be NULL, and is passed on */

/* problem.c: fills in all of the call's problem, and the addresses of the arrays that are given. */
bool read_problem(call *c);
bool read_arrays(call *c);                       /* which is one of its steps */
const char *name_of(call *c, operand_role role); /* as the caller wrote it */
bool is_sequence(call *c, PyObject *value);      /* which an array is not */

/* The role of the result that the caller gets at this place. Those of stats go by their numbers. */
static inline operand_role result_role(const call *c, int place)
{
    uint32_t set = c->problem.stats;
    return ROLE_RESULT + (set ? __builtin_popcount(set & (GSUM_STAT(c->stats[place]) - 1)) : place);
}

/* axes.c: the first sets `reduced` and `result`, and the second the problem's shape and strides. */
bool read_axes(call *c);
bool set_dimensions(call *c);
void set_row_major(layout *l);
bool same_shape(const layout *a, const layout *b);
bool same_steps(const layout *a, const layout *b); /* for two of one shape */

/* segments.c: the first comes before the arrays are read, and the second after. */
bool assign_segments(call *c);
bool read_segments(call *c);
bool check_key_count(call *c, int64_t extent); /* of the axis that they go along */
PyObject *find_runs(PyObject *module, PyObject *args);
PyObject *make_grouping(PyObject *module, PyObject *args);

/* lists.c: likewise, and the last takes the place of driver_launch. */
bool assign_list(call *c);
bool read_members(call *c);
bool launch_types(call *c);

/* arrays.c */
struct dlpack_tensor;
bool read_array(call *c, operand_role role, bool written);
bool read_dlpack_tensor(const struct dlpack_tensor *t, view *v); /* raises nothing */

/* torch.c: false, with no exception, leaves the tensor to the Library. */
PyObject *use_torch(PyObject *module, PyObject *args);
bool torch_borrow(call *c, operand_role role, bool written);
bool torch_make_result(call *c, operand_role role, gsum_type type);

/* run.c */
bool create_plan(call *c); /* for the problem as it now is */
bool plan_call(call *c);
gsum_type nearest_type(call *c, gsum_type type); /* that x's library has */
bool make_result(call *c, operand_role role, gsum_type type);
PyObject *run_call(call *c);
PyObject *explain_call(call *c);

/* driver.c */
bool driver_launch(call *c, bool to_host);
int driver_device_of(const void *address); /* or NO_DEVICE; for NULL, the current one or 0 */
extern PyMethodDef driver_functions[];
