#include "tuner/verify/trial.h"

#include "base/error.h"
#include "base/hash.h"
#include "tuner/verify/serial.h"

#include <math.h>
#include <stdlib.h>

enum { POISON = 0xa5, SAMPLED_RESULTS = 16, MARKER_RUNS = 6 };

/* Counts elements from the start of the rig's arrays. */
typedef struct place {
    int64_t input, output;
} place;

/* A marker, and two places in the first input for it. */
typedef struct marking {
    number marker; /* NaN for none */
    int64_t places[2];
} marking;

static const marking unmarked = {NAN, {0}};

static place advance(place at, const form_axis *axes, int naxes, int64_t index)
{
    for (int i = 0; i < naxes; index /= axes[i++].extent) {
        at.input += index % axes[i].extent * axes[i].strides[ROLE_X];
        at.output += index % axes[i].extent * axes[i].strides[ROLE_RESULT];
    }
    return at;
}

/* Where a result is, and where its elements start. */
static place locate(const trial *t, int64_t result)
{
    const form *f = &t->expectation->form;
    int64_t start = RIG_MARGIN + t->shift;
    int64_t turned =
        f->kind == KIND_DENSE ? 0 : f->operands[ROLE_X].start - f->operands[ROLE_X].low;
    return advance((place){start + turned,
                           start + f->operands[ROLE_RESULT].start - f->operands[ROLE_RESULT].low},
                   f->kept, f->nkept, result);
}

/* The first index, then the last, then seeded ones. */
static int64_t pick(const trial *t, int turn, int64_t count)
{
    if (turn < 2)
        return turn * (count - 1);
    return (int64_t)(hash_word(hash_word((uint64_t)turn, (uint64_t)t->shift), (uint64_t)count) %
                     (uint64_t)count);
}

static size_t output_length(const trial *t, int output)
{
    return (size_t)t->expectation->form.operands[ROLE_RESULT + output].length +
           2 * (size_t)RIG_MARGIN;
}

static number marker_for(const trial *t, int output, int turn)
{
    const expectation *y = t->expectation;
    return pattern_marker(&y->form, y->tables ? y->tables[output].op : y->form.op, turn);
}

static gsum_status plant(const trial *t, const marking *m, bool restore)
{
    const rig_array *input = &t->rig->inputs[0];
    unsigned char marker[LARGEST_ELEMENT_BYTES];
    if (isnan(creall(m->marker)))
        return GSUM_OK;
    value_store(input->type, m->marker, marker);
    for (int i = 0; i < 2; i++) {
        const unsigned char *usual = t->rig->data[0].bytes + m->places[i] % PERIOD * input->size;
        TRY(CU(MemcpyHtoDAsync, rig_address(input, m->places[i]), restore ? usual : marker,
               input->size, t->rig->stream));
    }
    return GSUM_OK;
}

static gsum_status queue_run(const trial *t, const gsum_plan *plan, const marking *m)
{
    rig *r = t->rig;
    for (int o = 0; o < r->noutputs; o++)
        TRY(CU(MemsetD8Async, r->outputs[o].start, POISON, output_length(t, o) * r->outputs[o].size,
               r->stream));
    TRY(plant(t, m, false));
    gsum_status status = rig_run_shifted(r, plan, t->shift, t->expectation->lengths);
    TRY(plant(t, m, true));
    return status;
}

/* Runs the plan on trial, or the expectation's, into poisoned outputs. */
static gsum_status run(const trial *t, const gsum_plan *plan, const marking *m)
{
    rig_watch(t->rig, plan == t->plan ? t->suspect : NULL);
    return rig_wait(t->rig, queue_run(t, plan, m));
}

/* Copies elements of an output to the start of the rig's host memory. */
static gsum_status fetch(const trial *t, int output, int64_t first, size_t count)
{
    rig *r = t->rig;
    const rig_array *array = &r->outputs[output];
    return rig_wait(
        r, CU(MemcpyDtoHAsync, r->host, rig_address(array, first), count * array->size, r->stream));
}

static bool complain(gsum_type type, const void *got, const void *wanted)
{
    number a = value_load(type, got), b = value_load(type, wanted);
    if (value_is(type, CATEGORY_STRUCT))
        error_set("it gave another struct than a serial run");
    else if (value_is(type, CATEGORY_COMPLEX))
        error_set("it gave %.17Lg%+.17Lgi in place of %.17Lg%+.17Lgi", creall(a), cimagl(a),
                  creall(b), cimagl(b));
    else
        error_set("it gave %.20Lg in place of %.20Lg", creall(a), creall(b));
    return false;
}

/* Configs of segments are compared with a plain one. The host checks some of its results. */
static gsum_status check_plain_segments(const trial *t, int output)
{
    enum { MOST_ELEMENTS = 100000, TURNS = 64 };
    const form *f = &t->expectation->form;
    const rig_array *array = &t->rig->outputs[output];
    reference *r = malloc(sizeof *r);
    if (!r)
        return FAIL_NO_MEMORY();
    reference_begin(r, f, t->rig->data, output == 1);
    bool is_right = true;
    for (int64_t turn = 0, left = MOST_ELEMENTS; turn < TURNS && is_right; turn++) {
        int64_t result = pick(t, (int)turn, f->results),
                segment = result / (f->results / f->segments.count);
        place at = locate(t, result);
        answer right;
        if (!reference_segment(r, t->expectation->lengths, at.input, segment, &left, &right))
            continue;
        const unsigned char *got = t->rig->host + at.output * array->size;
        is_right =
            reference_accepts(&right, array->type, got) || complain(array->type, got, right.bytes);
    }
    free(r);
    return is_right ? GSUM_OK
                    : FAIL(GSUM_ERROR_UNSUPPORTED, "the plainest kernel is wrong: %s",
                           gsum_last_error());
}

static gsum_status record(const trial *t)
{
    recording *kept = t->recording;
    if (!t->expectation->plan || (kept->of == t->expectation && kept->shift == t->shift))
        return GSUM_OK;
    kept->of = NULL;
    TRY(run(t, t->expectation->plan, &unmarked));
    for (int o = 0; o < t->rig->noutputs; o++) {
        size_t bytes = output_length(t, o) * t->rig->outputs[o].size;
        TRY(fetch(t, o, 0, output_length(t, o)));
        const form *f = &t->expectation->form;
        bool inputs_move_alike = !f->operation.index_type || !f->operation.nothers;
        if (form_reduces_segments(f) && pattern_is_predictable(f) && inputs_move_alike)
            TRY(check_plain_segments(t, o));
        free(kept->outputs[o]);
        if (!(kept->outputs[o] = malloc(bytes)))
            return FAIL_NO_MEMORY();
        memcpy(kept->outputs[o], t->rig->host, bytes);
    }
    kept->of = t->expectation;
    kept->shift = t->shift;
    return GSUM_OK;
}

/* Judges the result that belongs at a place. */
static bool is_right(const trial *t, int output, place at, const void *got)
{
    const expectation *y = t->expectation;
    const rig_array *array = &t->rig->outputs[output];
    if (y->tables) {
        answer *right = reference_answer(&y->tables[output], (int)(at.input % PERIOD));
        return reference_accepts(right, array->type, got) ||
               complain(array->type, got, right->bytes);
    }
    const unsigned char *all = t->recording->outputs[output],
                        *wanted = all + at.output * array->size;
    if (memcmp(got, wanted, array->size) == 0)
        return true;
    const void *typical[] = {all + locate(t, 0).output * array->size,
                             all + locate(t, y->form.results - 1).output * array->size};
    return serial_agrees(&y->form, output, array->type, got, wanted, typical) ||
           complain(array->type, got, wanted);
}

/* Judges the fetched results along one axis, and turns them back into poison. Consecutive results
 * that repeat with the data's period need judging only once. */
static bool line_is_right(const trial *t, int output, place at, form_axis axis)
{
    size_t size = t->rig->outputs[output].size;
    unsigned char *first = t->rig->host + at.output * size;
    int64_t count = axis.extent;
    if (t->expectation->tables && axis.strides[ROLE_RESULT] == 1 && count > PERIOD &&
        memcmp(first, first + PERIOD * size, (size_t)(count - PERIOD) * size) == 0) {
        memset(first + PERIOD * size, POISON, (size_t)(count - PERIOD) * size);
        count = PERIOD;
    }
    for (; count > 0;
         count--, at.input += axis.strides[ROLE_X], at.output += axis.strides[ROLE_RESULT]) {
        unsigned char *got = t->rig->host + at.output * size;
        if (!is_right(t, output, at, got))
            return false;
        memset(got, POISON, size);
    }
    return true;
}

static bool output_is_right(const trial *t, int output)
{
    const form *f = &t->expectation->form;
    const unsigned char *host = t->rig->host;
    size_t bytes = output_length(t, output) * t->rig->outputs[output].size;
    if (t->expectation->plan && memcmp(host, t->recording->outputs[output], bytes) == 0)
        return true;
    form_axis inner = f->nkept ? f->kept[0] : (form_axis){.extent = 1};
    for (int64_t result = 0; result < f->results; result += inner.extent)
        if (!line_is_right(t, output, locate(t, result), inner))
            return false;
    if (host[0] == POISON && memcmp(host, host + 1, bytes - 1) == 0)
        return true;
    error_set("it wrote outside its results");
    return false;
}

static number key_at(const trial *t, int64_t index)
{
    const rig_array *keys = &t->rig->inputs[0];
    int64_t at = locate(t, 0).input + index * t->expectation->form.reduced[0].strides[ROLE_X];
    return value_load(keys->type, t->rig->data[0].bytes + at % PERIOD * keys->size);
}

/* The first `count` unique keys or offsets, which must have been fetched. */
static bool runs_are_right(const trial *t, int output, int64_t count)
{
    const rig_array *array = &t->rig->outputs[output];
    const unsigned char *got = t->rig->host;
    int64_t keys = t->expectation->form.count;
    for (int64_t start = 0; count-- > 0 && start < keys + output; got += array->size) {
        number key = start < keys ? key_at(t, start) : 0;
        unsigned char wanted[LARGEST_NUMBER_BYTES];
        value_store(array->type, output ? start : key, wanted);
        if (memcmp(got, wanted, array->size) != 0)
            return complain(array->type, got, wanted);
        while (++start < keys && key_at(t, start) == key) {
        }
    }
    return true;
}

static db_outcome try_runs(const trial *t, int64_t most)
{
    if (run(t, t->plan, &unmarked) != GSUM_OK)
        return DB_FAILED;
    for (int o = 0; o < t->rig->noutputs; o++) {
        int64_t room = t->expectation->form.segments.count + o, count = room < most ? room : most;
        if (fetch(t, o, RIG_MARGIN + t->shift, (size_t)count) != GSUM_OK)
            return DB_FAILED;
        if (!runs_are_right(t, o, count))
            return DB_WRONG;
    }
    return DB_RIGHT;
}

db_outcome trial_all(const trial *t)
{
    if (t->expectation->form.kind == KIND_RUNS)
        return try_runs(t, INT64_MAX);
    /* Markers just outside the input show a read past either end. */
    int64_t start = RIG_MARGIN + t->shift;
    marking outside = {marker_for(t, 0, 0),
                       {start - 1, start + t->expectation->form.operands[ROLE_X].length}};
    if (record(t) != GSUM_OK || run(t, t->plan, &outside) != GSUM_OK)
        return DB_FAILED;
    for (int o = 0; o < t->rig->noutputs; o++) {
        if (fetch(t, o, 0, output_length(t, o)) != GSUM_OK)
            return DB_FAILED;
        if (!output_is_right(t, o))
            return DB_WRONG;
    }
    return DB_RIGHT;
}

db_outcome trial_sample(const trial *t)
{
    if (t->expectation->form.kind == KIND_RUNS)
        return try_runs(t, SAMPLED_RESULTS);
    if (record(t) != GSUM_OK || run(t, t->plan, &unmarked) != GSUM_OK)
        return DB_FAILED;
    for (int turn = 0; turn < SAMPLED_RESULTS; turn++) {
        int output = turn % t->rig->noutputs;
        place at = locate(t, pick(t, turn, t->expectation->form.results));
        if (fetch(t, output, at.output, 1) != GSUM_OK)
            return DB_FAILED;
        if (!is_right(t, output, at, t->rig->host))
            return DB_WRONG;
    }
    return DB_RIGHT;
}

static gsum_status run_for_one(const trial *t, const gsum_plan *plan, const marking *m, int output,
                               place at, void *result)
{
    TRY(run(t, plan, m));
    TRY(fetch(t, output, at.output, 1));
    memcpy(result, t->rig->host, t->rig->outputs[output].size);
    return GSUM_OK;
}

static db_outcome try_marker(const trial *t, int output, int turn)
{
    const expectation *y = t->expectation;
    const form *f = &y->form;
    gsum_type type = t->rig->outputs[output].type;
    int64_t element = pick(t, turn, f->count);
    place at = locate(t, pick(t, turn, f->results));
    int64_t spot = advance(at, f->reduced, f->nreduced, element).input;
    marking m = {marker_for(t, output, turn + t->shift), {spot, spot}};
    unsigned char got[LARGEST_ELEMENT_BYTES], wanted[LARGEST_ELEMENT_BYTES];
    answer right;
    if (isnan(creall(m.marker)) ||
        (y->tables && !reference_marked(&y->tables[output], (int)(at.input % PERIOD), element,
                                        m.marker, &right)))
        return DB_RIGHT;
    if (run_for_one(t, t->plan, &m, output, at, got) != GSUM_OK ||
        (!y->tables && run_for_one(t, y->plan, &m, output, at, wanted) != GSUM_OK))
        return DB_FAILED;
    if (y->tables ? reference_accepts(&right, type, got)
                  : serial_agrees(f, output, type, got, wanted, (const void *[]){wanted, wanted}))
        return DB_RIGHT;
    complain(type, got, y->tables ? right.bytes : wanted);
    return DB_WRONG;
}

db_outcome trial_markers(const trial *t)
{
    db_outcome outcome = DB_RIGHT;
    for (int o = 0; o < t->rig->noutputs && t->expectation->form.kind == KIND_DENSE; o++)
        for (int turn = 0; turn < MARKER_RUNS && outcome == DB_RIGHT; turn++)
            outcome = try_marker(t, o, turn);
    return outcome;
}
