#include "tools/gsum-db/models.h"

#include "base/error.h"
#include "runtime/cuda/device.h"

#include <stdlib.h>
#include <strings.h>

static int compare_models(const void *a, const void *b)
{
    return model_order(a, b);
}

static gsum_status collect(const entries *e, const char *whole_name, models *out)
{
    for (size_t i = 0; i < e->count + e->nselectors; i++) {
        const gpu_model *gpu = i < e->count ? &e->items[i].gpu : &e->selectors[i - e->count].gpu;
        if ((whole_name && strcasecmp(whole_name, gpu->name) != 0) ||
            bsearch(gpu, out->items, out->count, sizeof *gpu, compare_models))
            continue;
        if (out->count == COUNT_OF(out->items))
            return FAIL(GSUM_ERROR_INVALID, "more than %zu GPU models match; choose with --gpu",
                        out->count);
        out->items[out->count++] = *gpu;
        qsort(out->items, out->count, sizeof *gpu, compare_models);
    }
    return GSUM_OK;
}

gsum_status models_find(const request *r, const entries *e, models *out)
{
    const gpu_model *present = r->filter.device;
    const device *first = NULL;
    if (!filter_names_a_gpu(&r->filter) && device_get(0, &first) == GSUM_OK)
        present = &first->model;
    out->count = 0;
    if (present)
        out->items[out->count++] = *present;
    else if (r->filter.gpu_name)
        TRY(collect(e, r->filter.gpu_name, out));
    return out->count ? GSUM_OK : collect(e, NULL, out);
}

gsum_status models_require_one(const models *m)
{
    if (m->count == 1)
        return GSUM_OK;
    if (m->count == 0)
        return FAIL(GSUM_ERROR_INVALID,
                    "no GPU model in the databases matches;"
                    " 'gsum-db show' lists them, and --device N names any here");
    error_set("several GPU models match; choose one with --gpu NAME or --device N:");
    for (size_t i = 0; i < m->count; i++)
        error_set("%s\n  %s (sm_%d, %s)", gsum_last_error(), m->items[i].name, m->items[i].sm,
                  label_of_hardware(&m->items[i]).text);
    return GSUM_ERROR_INVALID;
}
