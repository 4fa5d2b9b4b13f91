/* The plans of the problems met lately, and the recipes that make plans for their other sizes. */
#pragma once

#include "runtime/api/plan.h"

/* Finds or makes the plan. The caller owns one reference, which gsum_plan_destroy drops. */
gsum_status plan_cache_get(const gsum_problem *problem, const device *dev, gsum_plan **out);
