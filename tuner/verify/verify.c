#include "tuner/verify/verify.h"

#include "base/error.h"
#include "runtime/problem/text.h"
#include "tuner/search/compilers.h"
#include "tuner/verify/serial.h"

#include <stdlib.h>

enum { SMALL_OUTPUT = 16 << 10 };

/* The config with which the others are compared, for segments. */
static const char plainest[] = "family=segment_rows,items=1";

/* By how many elements each shape's arrays are misaligned, in turn. */
static const struct {
    int count, shifts[2];
} placings[VERIFY_SHAPES] = {{2, {0, 1}}, {1, {0}}, {1, {3}}, {1, {1}}};

static trial make_trial(verifier *v, int shape, const gsum_plan *plan)
{
    return (trial){v->rig, &v->expectations[shape], &v->recording, plan, plan, 0};
}

static db_outcome judge(const trial *t, db_outcome (*test)(const trial *))
{
    db_outcome outcome = test(t);
    if (outcome == DB_WRONG) {
        gsum_problem problem = form_to_problem(&t->expectation->form);
        error_set("%s, for %s at offset %d", gsum_last_error(), problem_print(&problem).text,
                  t->shift);
    }
    return outcome;
}

int64_t verify_elements(const form *f)
{
    return f->kind == KIND_RUNS ? f->count : f->operands[ROLE_RESULT].length;
}

db_outcome verify_briefly(verifier *v, const gsum_plan *plan)
{
    trial t = make_trial(v, SHAPE_TUNED, plan);
    return judge(&t, verify_elements(&plan->form) <= SMALL_OUTPUT ? trial_all : trial_sample);
}

static db_outcome judge_shape(verifier *v, int shape, const gsum_plan *plan,
                              const gsum_plan *suspect)
{
    db_outcome outcome = DB_RIGHT;
    trial t = make_trial(v, shape, plan);
    t.suspect = suspect;
    for (int i = 0; i < placings[shape].count && outcome == DB_RIGHT; i++) {
        t.shift = placings[shape].shifts[i];
        outcome = judge(&t, trial_all);
        if (outcome == DB_RIGHT)
            outcome = judge(&t, trial_markers);
    }
    return outcome;
}

static db_outcome judge_settings(verifier *v, int shape, const char *settings,
                                 const gsum_plan *suspect)
{
    gsum_plan *plan = NULL;
    if (plan_create(&plan, &v->expectations[shape].form, v->rig->device, settings) != GSUM_OK)
        return DB_FAILED;
    db_outcome outcome = judge_shape(v, shape, plan, suspect);
    gsum_plan_destroy(plan);
    return outcome;
}

static bool suits_shape(const verifier *v, int shape, const char *settings, config *out)
{
    return generate_config(&v->expectations[shape].form, &v->rig->device->model, settings, out) ==
           GSUM_OK;
}

static compile_ticket order(const verifier *v, int shape, const char *settings)
{
    config c;
    if (!suits_shape(v, shape, settings, &c))
        return 0;
    return compilers_order(v->rig->device, &v->expectations[shape].form, &c);
}

void verify_order(const verifier *v, const config *c, bool wait)
{
    compile_ticket tickets[VERIFY_SHAPES] = {0};
    for (int shape = SHAPE_RAGGED; shape < v->nshapes; shape++)
        tickets[shape] = order(v, shape, c->text);
    for (int shape = SHAPE_RAGGED; wait && shape < v->nshapes; shape++)
        compilers_wait(tickets[shape]);
}

static gsum_status compute_tables(const rig *r, expectation *y)
{
    reference *tables = malloc((size_t)r->noutputs * sizeof *tables);
    gsum_status status = tables ? GSUM_OK : FAIL_NO_MEMORY();
    for (int o = 0; o < r->noutputs && status == GSUM_OK; o++)
        status = reference_compute(&tables[o], &y->form, r->data, o == 1);
    if (status == GSUM_OK)
        y->tables = tables;
    else
        free(tables);
    return status;
}

db_outcome verify_fully(verifier *v, const gsum_plan *plan, const config *c)
{
    db_outcome outcome = judge_shape(v, SHAPE_TUNED, plan, plan);
    for (int shape = SHAPE_RAGGED; shape < v->nshapes && outcome == DB_RIGHT; shape++) {
        expectation *y = &v->expectations[shape];
        if (y->form.kind == KIND_DENSE && !y->plan && !y->tables &&
            compute_tables(v->rig, y) != GSUM_OK)
            return DB_FAILED;
        /* Selection never gives a config to a shape outside its space, so that needs no check. */
        if (suits_shape(v, shape, c->text, &(config){0}))
            outcome = judge_settings(v, shape, c->text, plan);
    }
    return outcome;
}

/* Takes `less` off the longest axis, or off every axis. Short axes shape the kernel, and stay. */
static gsum_status shrink(form *out, const form *f, int less, bool every_axis)
{
    enum { SHORT_AXIS = 4 };
    gsum_problem problem = form_to_problem(f);
    int longest = 0;
    for (int i = 1; i < problem.ndim; i++)
        if (problem.shape[i] > problem.shape[longest])
            longest = i;
    for (int i = 0; i < problem.ndim; i++)
        if ((every_axis || i == longest) && problem.shape[i] > SHORT_AXIS)
            problem.shape[i] -= less;
    return form_from_problem(out, &problem);
}

static gsum_status check_stand_in(verifier *v, compile_ticket ticket)
{
    compilers_wait(ticket);
    db_outcome outcome = judge_settings(v, SHAPE_SHORTENED, SERIAL_STAND_IN, NULL);
    if (outcome == DB_WRONG)
        error_set("a parallel run differs from a serial one: %s. Is combine associative and "
                  "commutative?",
                  gsum_last_error());
    return outcome == DB_RIGHT ? GSUM_OK : GSUM_ERROR_UNSUPPORTED;
}

static gsum_status prepare_serial_runs(verifier *v)
{
    compile_ticket tickets[VERIFY_SHAPES] = {0};
    bool too_long = !serial_is_affordable(&v->rig->form);
    if (too_long)
        TRY(serial_shorten(&v->expectations[v->nshapes++].form, &v->rig->form));
    for (int shape = 0; shape < v->nshapes; shape++)
        tickets[shape] = order(v, shape, serial_settings(&v->expectations[shape].form));
    compile_ticket stand_in = too_long ? order(v, SHAPE_SHORTENED, SERIAL_STAND_IN) : 0;
    for (int shape = 0; shape < v->nshapes; shape++) {
        expectation *y = &v->expectations[shape];
        compilers_wait(tickets[shape]);
        TRY(plan_create(&y->plan, &y->form, v->rig->device, serial_settings(&y->form)));
    }
    return too_long ? check_stand_in(v, stand_in) : GSUM_OK;
}

/* In place of other shapes, segments have other lengths. */
static gsum_status prepare_segments(verifier *v)
{
    for (int shape = 0; shape < v->nshapes; shape++) {
        expectation *y = &v->expectations[shape];
        *y = (expectation){.form = v->rig->form, .lengths = (lengths)shape};
        compilers_wait(order(v, shape, plainest));
        TRY(plan_create(&y->plan, &y->form, v->rig->device, plainest));
    }
    return GSUM_OK;
}

void verify_order_ahead(const device *dev, const form *f)
{
    config c;
    if (form_reduces_segments(f) && generate_config(f, &dev->model, plainest, &c) == GSUM_OK)
        compilers_order(dev, f, &c);
}

gsum_status verify_prepare(verifier *v, rig *r)
{
    _Static_assert((int)SHAPE_SHORTENED == (int)LENGTHS_KINDS, "each shape has a kind of lengths");
    v->rig = r;
    v->nshapes = SHAPE_SHORTENED;
    if (form_reduces_segments(&r->form))
        return prepare_segments(v);
    v->expectations[SHAPE_TUNED].form = r->form;
    TRY(shrink(&v->expectations[SHAPE_RAGGED].form, &r->form, 3, false));
    TRY(shrink(&v->expectations[SHAPE_ALL_RAGGED].form, &r->form, 1, true));
    if (r->form.kind == KIND_RUNS) /* which the host finds as it goes */
        return GSUM_OK;
    if (!pattern_is_predictable(&r->form))
        return prepare_serial_runs(v);
    return compute_tables(r, &v->expectations[SHAPE_TUNED]); /* the others wait for a full check */
}

void verify_end(verifier *v)
{
    for (int shape = 0; shape < VERIFY_SHAPES; shape++) {
        free(v->expectations[shape].tables);
        gsum_plan_destroy(v->expectations[shape].plan);
    }
    for (int o = 0; o < RIG_OUTPUTS; o++)
        free(v->recording.outputs[o]);
}
