#include "tuner/measure/ceiling.h"

#include "base/error.h"
#include "tools/cli/cli.h"

#include <math.h>
#include <stdio.h>

gsum_status ceiling_measure(journal *j, rig *r)
{
    double bandwidth = j->bandwidth, *gbs = &j->run.ceiling_gbs;
    const int64_t l2_multiple = 40;
    const double least = 0.6;
    int64_t bytes = l2_multiple * r->l2_bytes;
    bytes = bytes < r->memory_limit ? bytes : r->memory_limit;
    gsum_problem problem = {.type = GSUM_F32, .ndim = 1, .shape = {bytes / (int64_t)sizeof(float)}};
    form f;
    gsum_plan *plan = NULL;
    timing t = {0};
    TRY(form_from_problem(&f, &problem));
    snprintf(j->errand, sizeof j->errand, "filling the input for the ceiling");
    TRY(rig_load(r, &f, measure_slices(r, &f)));
    TRY(plan_create(&plan, &f, r->device, ""));
    journal_name_read(j, "finds the ceiling", plan);
    measure_round round = {.stage = MEASURE_REFINE, .best_us = INFINITY};
    gsum_status status = measure_plans(r, round, &(const gsum_plan *){plan}, 1, &t);
    gsum_plan_destroy(plan);
    *gbs = t.between_us > 0 ? (double)bytes / t.between_us / 1e3 : 0;
    if (bandwidth > 0 && 1e9 * *gbs > bandwidth) /* a small --max-memory leaves it in the cache */
        *gbs = 0;
    /* A steady disturbance slows every sample alike, so no spread would show it. */
    if (status == GSUM_OK && bytes == l2_multiple * r->l2_bytes && *gbs > 0 &&
        1e9 * *gbs < least * bandwidth)
        cli_warn("a plain read reaches only %.0f of %.0f GB/s: another process or throttling may "
                 "be slowing this GPU, or its theoretical bandwidth is wrong (see --bandwidth)",
                 *gbs, bandwidth / 1e9);
    return status;
}
