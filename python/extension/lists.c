/* A call whose x is a list or a tuple of arrays. */
#include "python/extension/extension.h"

/* A list has no segments, so this role is free to hold whichever array is being read or made. */
#define SPARE ROLE_OFFSETS

static bool is_list(PyObject *value)
{
    return value && (PyList_Check(value) || PyTuple_Check(value));
}

/* Numbers in a list are refused as any other array on the host is. */
static bool holds_numbers(call *c, PyObject *list)
{
    PyObject *first = PySequence_Size(list) > 0 ? HOLD(c, PySequence_GetItem(list, 0)) : NULL;
    return first && (PyLong_Check(first) || PyFloat_Check(first));
}

static bool check_options(call *c)
{
    static const struct {
        int number;
        const char *name;
    } refused[] = {{ARG_axis, "axis"},        {ARG_keepdims, "keepdims"},
                   {ARG_struct, "struct"},    {ARG_result_fields, "result_fields"},
                   {ROLE_OFFSETS, "offsets"}, {ROLE_INDICES, "indices"},
                   {ROLE_KEYS, "keys"}};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        PyObject *value = c->given[refused[i].number];
        if (is_given(value) && value != Py_False && value != Py_Ellipsis)
            return RAISE(PyExc_TypeError, "the arrays of a list are reduced whole, with no %s",
                         refused[i].name);
    }
    return true;
}

bool assign_list(call *c)
{
    bool each = is_true(c->given[ARG_each]);
    if (!is_list(c->given[ROLE_X]) || holds_numbers(c, c->given[ROLE_X]))
        return (!each && !PyErr_Occurred()) ||
               RAISE(PyExc_TypeError, "each=True needs a list of arrays");
    for (operand_role role = ROLE_X; role < ROLE_INDEX; role++) {
        if (!c->given[role])
            continue;
        if (!is_list(c->given[role]))
            return RAISE(PyExc_TypeError, "x is a list, so %s must be one too", name_of(c, role));
        PyObject *arrays = c->list.tuples[role] = HOLD(c, PySequence_Tuple(c->given[role]));
        if (!arrays || PyTuple_Size(arrays) == 0)
            return RAISE(PyExc_ValueError, "%s is an empty list", name_of(c, role));
        if (PyTuple_Size(arrays) != PyTuple_Size(c->list.tuples[ROLE_X]))
            return RAISE(PyExc_ValueError, "%s has %zd arrays, and x has %zd", name_of(c, role),
                         PyTuple_Size(arrays), PyTuple_Size(c->list.tuples[ROLE_X]));
        c->given[role] = PyTuple_GetItem(arrays, 0);
    }
    c->problem.list = each ? GSUM_LIST_EACH : GSUM_LIST_ALL;
    return check_options(c);
}

/* Memory that lasts as long as the call. */
static void *allocate(call *c, size_t bytes)
{
    PyObject *room = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)bytes);
    void *memory = room && PyList_Append(c->list.kept, room) == 0 ? PyBytes_AsString(room) : NULL;
    Py_XDECREF(room);
    return memory;
}

/* Reads an array into the spare view. What may own its memory is kept, and the rest let go. */
static bool read_member(call *c, PyObject *array)
{
    int held = c->held.count;
    c->given[SPARE] = array;
    if (!read_array(c, SPARE, false))
        return false;
    bool kept = true;
    while (c->held.count > held) {
        PyObject *object = c->held.objects[--c->held.count];
        kept = kept && (!c->views[SPARE].library || PyList_Append(c->list.kept, object) == 0);
        Py_DECREF(object);
    }
    return kept;
}

static bool note_place(call *c, const view *v, bool *has_device)
{
    list_reading *list = &c->list;
    if (*has_device && v->device != NO_DEVICE && v->device != c->device)
        return RAISE(PyExc_ValueError, "it is on device %d, and others are on device %d", v->device,
                     c->device);
    c->device = v->device == NO_DEVICE ? c->device : v->device;
    *has_device |= v->device != NO_DEVICE;
    list->must_wait |= v->must_wait;
    for (int i = 0; i < list->nstreams; i++)
        if (list->streams[i] == v->stream)
            return true;
    if (list->nstreams == MOST_LIST_STREAMS)
        return RAISE(PyExc_ValueError, "a list may be on at most %d streams", MOST_LIST_STREAMS);
    list->streams[list->nstreams++] = v->stream;
    return true;
}

/* `shape` is x's, to which the array broadcasts. */
static bool describe(call *c, const view *v, const layout *shape, gsum_array *out)
{
    const layout *own = &v->layout;
    int64_t strides[MOST_AXES];
    uint64_t count = 1;
    bool is_row_major = true, fits = own->ndim <= shape->ndim;
    for (int i = shape->ndim - 1, j = own->ndim - 1; i >= 0; i--, j--) {
        bool repeats = j < 0 || own->shape[j] == 1;
        fits &= repeats || own->shape[j] == shape->shape[i];
        strides[i] = repeats ? 0 : own->strides[j];
        is_row_major &= shape->shape[i] == 1 || (uint64_t)strides[i] == count;
        if (__builtin_mul_overflow(count, shape->shape[i], &count))
            return RAISE(PyExc_ValueError, "the shape %R overflows", SHAPE(c, shape));
    }
    if (!fits)
        return RAISE(PyExc_ValueError, "its shape %R does not broadcast to %R", SHAPE(c, own),
                     SHAPE(c, shape));
    *out = (gsum_array){.data = v->address, .count = (int64_t)count};
    if (is_row_major || count == 0)
        return true;
    size_t bytes = (size_t)shape->ndim * sizeof *strides;
    char *kept = allocate(c, 2 * bytes);
    if (kept)
        *out = (gsum_array){
            v->address,  0, memcpy(kept, shape->shape, bytes), memcpy(kept + bytes, strides, bytes),
            shape->ndim, 0};
    return kept != NULL;
}

typedef struct span {
    uintptr_t low, end;
} span;

static span span_of(const view *v)
{
    uintptr_t bytes = (uintptr_t)catalog_type(v->type)->bytes;
    span s = {(uintptr_t)v->address, (uintptr_t)v->address + bytes};
    for (int i = 0; i < v->layout.ndim; i++) {
        if (v->layout.shape[i] == 0)
            return (span){0};
        uintptr_t reach = (uintptr_t)(v->layout.shape[i] - 1) * (uintptr_t)v->layout.strides[i];
        *(v->layout.strides[i] < 0 ? &s.low : &s.end) += reach * bytes;
    }
    return s;
}

static bool meets_an_out(const call *c, const view *v)
{
    for (int i = 0; i < c->results; i++) {
        operand_role role = result_role(c, i);
        if (!c->given[role])
            continue;
        span read = span_of(v), written = span_of(&c->views[role]);
        if (read.low < written.end && written.low < read.end)
            return true;
    }
    return false;
}

static bool read_place(call *c, Py_ssize_t place, bool *has_device)
{
    const view *v = &c->views[SPARE];
    layout shape;
    shape.ndim = 0;
    c->list.place = place;
    for (operand_role role = ROLE_X; role < ROLE_INDEX; role++) {
        if (!c->list.tuples[role])
            continue;
        if (!read_member(c, PyTuple_GetItem(c->list.tuples[role], place)))
            return blame(name_of(c, role));
        if (role == ROLE_X) {
            c->list.types[place] = (uint8_t)v->type;
            c->list.type_set |= 1U << v->type;
            for (; shape.ndim < v->layout.ndim; shape.ndim++)
                shape.shape[shape.ndim] = v->layout.shape[shape.ndim];
        } else if (v->type != c->views[role].type) {
            return RAISE(PyExc_TypeError, "%s is %S, and the first of its list is %S",
                         name_of(c, role), TYPE_NAME(c, v->type),
                         TYPE_NAME(c, c->views[role].type));
        }
        c->list.meets_out = c->list.meets_out || meets_an_out(c, v);
        gsum_array *arrays = ROLE_POINTER(&c->arguments, role);
        if (!note_place(c, v, has_device) || !describe(c, v, &shape, &arrays[place]))
            return blame(name_of(c, role));
    }
    return true;
}

static bool has_several_types(const call *c)
{
    return __builtin_popcount(c->list.type_set) > 1;
}

/* Every type's launch converts its elements to one that holds them all. */
static bool choose_common_type(call *c)
{
    gsum_problem *p = &c->problem;
    if (p->map || p->op == GSUM_CUSTOM || p->op == GSUM_DOT)
        return RAISE(PyExc_TypeError, "for dot, a map or code, the arrays must have one dtype");
    if (c->list.meets_out) /* libgsum would see it only after another type's launch had written */
        return RAISE(PyExc_ValueError, "out overlaps the memory of a list that has several dtypes");
    gsum_type common = catalog_read_as(p->type);
    for (uint32_t left = c->list.type_set; left; left &= left - 1)
        common = catalog_common_type(common, catalog_read_as((gsum_type)__builtin_ctz(left)));
    bool has_long = c->list.type_set & (1U << GSUM_I64 | 1U << GSUM_U64);
    if (has_long && !p->map_type && catalog_type(common)->category >= CATEGORY_FLOAT &&
        (p->flags & GSUM_EXACT))
        return RAISE(PyExc_TypeError, "no dtype holds both these 64-bit integers and the list's "
                                      "other elements, so it cannot be exact");
    p->map_type = p->map_type ? p->map_type : common;
    return true;
}

static void forget_spare(call *c)
{
    c->given[SPARE] = ROLE_POINTER(&c->arguments, SPARE) = NULL;
}

bool read_members(call *c)
{
    gsum_problem *p = &c->problem;
    Py_ssize_t count = PyTuple_Size(c->list.tuples[ROLE_X]);
    if (!(c->list.kept = HOLD(c, PyList_New(0))) || !(c->list.types = allocate(c, (size_t)count)))
        return false;
    bool has_device = false;
    for (operand_role role = ROLE_X; role < ROLES; role++) {
        has_device |= c->given[role] && c->views[role].device != NO_DEVICE;
        if (role < ROLE_INDEX && c->given[role] &&
            !(ROLE_POINTER(&c->arguments, role) = allocate(c, count * sizeof(gsum_array))))
            return false;
    }
    /* Asking PyTorch for a tensor's lazy sign takes as long as all the rest of reading it. */
    c->list.ignores_signs = !p->map && (p->op == GSUM_NORM || p->op == GSUM_SUMSQ ||
                                        p->op == GSUM_SUMABS || p->op == GSUM_ABSMAX);
    for (Py_ssize_t place = 0; place < count; place++)
        if (!read_place(c, place, &has_device))
            return false;
    c->list.ignores_signs = false;
    forget_spare(c);
    p->ndim = 1;
    p->shape[0] = c->result.shape[0] = count;
    c->result.ndim = p->list == GSUM_LIST_EACH;
    set_row_major(&c->result);
    const layout *out = &c->views[ROLE_RESULT].layout;
    if (c->given[ROLE_RESULT] && out->ndim == 1 && out->strides[0] != 1 && c->result.ndim == 1) {
        p->result_layout = GSUM_STRIDED;
        p->result_strides[0] = out->strides[0];
    }
    return !has_several_types(c) || choose_common_type(c);
}

static bool launch_type(call *c, gsum_type type, const arguments *args)
{
    gsum_array *arrays = (gsum_array *)args->input;
    for (int64_t place = 0; place < c->problem.shape[0]; place++)
        arrays[place].is_left_out = c->list.types[place] != type;
    c->problem.type = type;
    c->arguments = *args;
    return create_plan(c) && driver_launch(c, false);
}

/* Lists the merge that finishes each operator of the call, in the order of their results' roles. */
static int list_merges(const call *c, gsum_problem merges[MOST_RESULTS])
{
    const gsum_problem *p = &c->problem;
    int count = 0;
    for (uint32_t left = p->stats ? p->stats : GSUM_STAT(p->op); left; left &= left - 1) {
        gsum_op op = (gsum_op)__builtin_ctz(left);
        bool has_ddof = catalog_op_has(op, OP_DDOF);
        merges[count++] =
            (gsum_problem){op,
                           p->map_type,
                           .ndim = 1,
                           .shape = {__builtin_popcount(c->list.type_set)},
                           .result_type = p->stats ? c->info.stat_types[op] : p->result_type,
                           .flags = p->flags | GSUM_MERGE,
                           .ddof = has_ddof ? p->ddof : 0,
                           .ddof_fraction = has_ddof ? p->ddof_fraction : 0};
    }
    return count;
}

/* Each type makes partial states, and one more launch for each operator merges those. */
static bool launch_and_merge(call *c, arguments whole)
{
    gsum_problem asked = c->problem, merges[MOST_RESULTS];
    size_t bytes[MOST_RESULTS], starts[MOST_RESULTS + 1] = {0};
    int count = list_merges(c, merges);
    for (int n = 0; n < count; n++) {
        if (asked.stats && gsum_state_bytes(&merges[n], &bytes[n]) != GSUM_OK)
            merges[n].flags &= ~(uint32_t)GSUM_EXACT; /* which only some of its operators take */
        if (!check_status(gsum_state_bytes(&merges[n], &bytes[n])))
            return false;
        starts[n + 1] = starts[n] + (bytes[n] * (size_t)merges[n].shape[0] + 15) / 16 * 16;
    }
    c->result = (layout){1, {(int64_t)starts[count]}, {1}};
    if (!make_result(c, SPARE, GSUM_U8))
        return false;
    char *states = c->views[SPARE].address;
    c->problem.flags |= GSUM_PARTIAL;
    c->problem.ddof = 0, c->problem.ddof_fraction = 0;
    arguments part = {.input = whole.input, .extras.where = whole.extras.where};
    for (uint32_t left = c->list.type_set, nth = 0; left; left &= left - 1, nth++) {
        for (int n = 0; n < count; n++)
            ROLE_POINTER(&part, ROLE_RESULT + n) = states + starts[n] + nth * bytes[n];
        if (!launch_type(c, (gsum_type)__builtin_ctz(left), &part))
            return false;
    }
    for (int n = 0; n < count; n++) {
        c->problem = merges[n];
        c->arguments = (arguments){.input = states + starts[n],
                                   .result = ROLE_POINTER(&whole, ROLE_RESULT + n)};
        if (count == 1) /* which may have an initial value, or a second result */
            c->arguments.extras = whole.extras;
        c->arguments.extras.where = NULL;
        if (!create_plan(c) || !driver_launch(c, false))
            return false;
    }
    c->problem = asked; /* which says where each result of stats is */
    return true;
}

static bool has_elements(const call *c)
{
    const gsum_array *arrays = c->arguments.input;
    for (int64_t place = 0; place < c->problem.shape[0]; place++)
        if (arrays[place].count > 0 || arrays[place].shape)
            return true;
    return false;
}

bool launch_types(call *c)
{
    if (!has_several_types(c) || !has_elements(c))
        return driver_launch(c, false);
    arguments whole = c->arguments;
    if (c->problem.list == GSUM_LIST_ALL)
        return launch_and_merge(c, whole);
    for (uint32_t left = c->list.type_set; left; left &= left - 1)
        if (!launch_type(c, (gsum_type)__builtin_ctz(left), &whole))
            return false;
    return true;
}
