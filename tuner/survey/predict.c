#include "tuner/survey/predict.h"

#include "base/error.h"
#include "tuner/survey/forest.h"

#include <math.h>
#include <stdlib.h>

gsum_status predict_prepare(predictor *p, fit_data *d, const gpu_model *gpu, drawing *from,
                            size_t count)
{
    const config *configs[SELECTOR_MOST_POOL];
    *p = (predictor){.gpu = gpu};
    for (size_t c = 0; c < d->candidates.count && p->nmembers < SELECTOR_MOST_POOL; c++) {
        configs[p->nmembers] = &d->candidates.items[c];
        p->members[p->nmembers] = c;
        p->nmembers += d->usable[c];
    }
    for (size_t m = 1; m < p->nmembers; m++)
        p->kernels[m] = p->kernels[m - 1] +
                        (fit_end_of_kernel(&d->candidates, p->members[m - 1]) <= p->members[m]);
    for (; d->predicted < count; d->predicted++) {
        sample *s = &d->samples[d->count + d->predicted];
        TRY(draw_problem(from, &s->form));
        s->features = features_of(&s->form, gpu);
    }
    p->launches = calloc((d->count + count) * p->nmembers + 1, sizeof *p->launches);
    if (!p->launches)
        return FAIL_NO_MEMORY();
    for (size_t i = 0; i < d->count + count; i++)
        TRY(configs_launches(&d->samples[i].form, gpu, configs, p->nmembers,
                             &p->launches[i * p->nmembers]));
    return GSUM_OK;
}

/* About the least time for the problem. The forest learns a config's time as a multiple of this. */
static double scale_us(const predictor *p, const form *f)
{
    const double launch_us = 2.4, bytes_per_us = 3e4; /* for each multiprocessor */
    return launch_us + (double)form_bytes(f) / (bytes_per_us * p->gpu->multiprocessors);
}

/* The problem's features, the launch's, and a flag for each kernel. */
static forest_example describe(const predictor *p, const fit_data *d, size_t index, size_t member)
{
    const sample *s = &d->samples[index];
    const config_launch *l = &p->launches[index * p->nmembers + member];
    double sms = p->gpu->multiprocessors, scale = scale_us(p, &s->form);
    double in_turn = ceil(l->tiles * l->splits / l->blocks) * ceil(l->steps / l->splits);
    double room = l->tiles * l->steps * l->threads * l->loads * l->load_bytes;
    const double of_launch[] = {l->blocks / sms,
                                l->splits,
                                l->slots,
                                l->splits * l->slots,
                                l->threads,
                                l->load_bytes,
                                in_turn,
                                fmax(l->blocks * l->threads / sms / 1024, 1) * in_turn / scale,
                                l->tiles * l->splits * l->threads / sms / scale,
                                (double)form_bytes(&s->form) / room};
    forest_example e = {0};
    size_t count = 0;
    for (size_t i = 0; i < FEATURES; i++)
        e.inputs[count++] = log1pf((float)s->features.values[i]);
    for (size_t i = 0; i < sizeof of_launch / sizeof *of_launch; i++)
        e.inputs[count++] = logf((float)of_launch[i]);
    e.inputs[count + p->kernels[member] % (FOREST_INPUTS - count)] = 1;
    return e;
}

static bool suits(const predictor *p, size_t index, size_t member)
{
    return p->launches[index * p->nmembers + member].blocks > 0;
}

static size_t list_examples(const predictor *p, const fit_data *d, bool with_held_out,
                            forest_example *out)
{
    size_t count = 0;
    for (size_t i = 0; i < d->count; i++) {
        const sample *s = &d->samples[i];
        for (size_t m = 0; m < p->nmembers && (with_held_out || s->before_us == 0); m++) {
            double us = s->timings[p->members[m]].between_us;
            if (us > 0 && suits(p, i, m)) {
                out[count] = describe(p, d, i, m);
                out[count++].output = (float)log(us / scale_us(p, &s->form));
            }
        }
    }
    return count;
}

static void predict_sample(const predictor *p, const forest *f, fit_data *d, size_t index)
{
    sample *s = &d->samples[index];
    s->fastest_us = 0;
    for (size_t m = 0; m < p->nmembers; m++) {
        if (!suits(p, index, m))
            continue;
        forest_example e = describe(p, d, index, m);
        double us = exp(forest_predict(f, e.inputs)) * scale_us(p, &s->form);
        s->timings[p->members[m]].between_us = us;
        s->fastest_us = s->fastest_us > 0 ? fmin(s->fastest_us, us) : us;
    }
}

gsum_status predict_times(const predictor *p, fit_data *d, bool with_held_out)
{
    forest_example *examples = calloc(d->count * p->nmembers + 1, sizeof *examples);
    if (!examples)
        return FAIL_NO_MEMORY();
    size_t count = list_examples(p, d, with_held_out, examples);
    forest f = {0};
    gsum_status status = count > 0 ? forest_grow(&f, examples, count) : GSUM_OK;
    for (size_t i = 0; i < d->predicted && count > 0 && status == GSUM_OK; i++)
        predict_sample(p, &f, d, d->count + i);
    free(f.nodes);
    free(examples);
    return status;
}
