-- The passes that find runs: one marks where they start, and one lists those places.

local integers = require("integers")
local passes = require("passes")

local runs = {}

---@param plan Plan
---@param schedule Schedule
function runs.add_passes(plan, schedule)
    local blocks, threads = schedule.blocks, plan.config.block
    local words = integers.ceil_div(plan.problem.count, 32)
    passes.add_size(plan, "segments", plan.problem.segments.count)
    passes.add_size(plan, "words", words)
    passes.reserve(plan, "weights", 8 * blocks)
    passes.reserve(plan, "starts", 4 * words)
    plan.passes = {
        { kernel = "gsum_mark", blocks = blocks, threads = threads },
        { kernel = "gsum_list", blocks = blocks, threads = threads },
    }
end

return runs
