// A gsum plan, made and run through the public interface.
#pragma once

#include "tools/bench/timing.cuh"

class Plan
{
  public:
    explicit Plan(const Problem &problem)
    {
        gsum_plan *plan;
        CHECK(gsum_plan_create(&plan, &problem.parsed, GSUM_CURRENT_DEVICE));
        plan_.reset(plan, gsum_plan_destroy);
        CHECK(gsum_plan_describe(plan, &info));
    }

    const gsum_plan *get() const
    {
        return plan_.get();
    }

    Call on(cudaStream_t stream) const
    {
        return [plan = plan_, stream](const void *input, void *results) {
            CHECK(gsum_plan_run(plan.get(), input, results, nullptr, stream));
            return results;
        };
    }

    const char *rung() const
    {
        return info.rung_name;
    }

    gsum_plan_info info = {};

  private:
    std::shared_ptr<gsum_plan> plan_;
};
