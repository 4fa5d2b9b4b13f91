/* The plans of the problems met lately, and the recipes that make plans for their other sizes. */
#ifndef RUNTIME_API_PLAN_CACHE_H
#define RUNTIME_API_PLAN_CACHE_H

#include "runtime/api/plan.h"

/* Finds or makes the plan. The caller owns one reference, which gsum_plan_destroy drops. */
gsum_status plan_cache_get(const gsum_problem *problem, const device *dev, gsum_plan **out);

#endif
