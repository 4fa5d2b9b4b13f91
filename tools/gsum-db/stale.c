#include "tools/gsum-db/stale.h"

#include "runtime/codegen/generate.h"
#include "runtime/compile/compile.h"
#include "runtime/cuda/driver.h"

versions stale_versions_in_use(const request *r, const entries *e, const gpu_model *gpu)
{
    versions in_use = {0};
    if (r->filter.device) {
        in_use.driver = driver_version();
        if (compile_version((compile_target){gpu->sm, in_use.driver, false}, &in_use.nvrtc) !=
            GSUM_OK)
            in_use.nvrtc = 0;
        return in_use;
    }
    const char *newest = "";
    for (const entry *item = e->items; item < e->items + e->count; item++) {
        if (item->source == DB_USER && gpu_same_model(&item->gpu, gpu) &&
            strcmp(item->time, newest) > 0) {
            newest = item->time;
            in_use = (versions){item->driver_version, item->nvrtc_version};
        }
    }
    for (const selector_entry *s = e->selectors; s < e->selectors + e->nselectors; s++) {
        if (s->source == DB_USER && gpu_same_model(&s->gpu, gpu) && strcmp(s->time, newest) > 0) {
            newest = s->time;
            in_use = (versions){s->driver_version, s->nvrtc_version};
        }
    }
    return in_use;
}

const char *stale_since(bool same_templates, versions then, versions in_use)
{
    if (!same_templates)
        return "templates";
    if (in_use.driver && in_use.driver != then.driver)
        return "driver";
    return in_use.nvrtc && in_use.nvrtc != then.nvrtc ? "NVRTC" : NULL;
}

const char *stale_cause(const entry *e, versions in_use)
{
    return e->pinned ? NULL
                     : stale_since(e->same_templates,
                                   (versions){e->driver_version, e->nvrtc_version}, in_use);
}

bool stale_still_valid(const entry *e)
{
    config checked;
    return e->understood && generate_config(&e->form, &e->gpu, e->config, &checked) == GSUM_OK;
}
