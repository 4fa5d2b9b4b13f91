-- The arrays of a list, laid end to end. Each warp takes an equal share of them.

---Shares are long, so a launch is best when all of its blocks fit at once.
---@param problem Problem
---@return boolean whether 64 registers are enough for a thread
local function is_light(problem)
    return not (problem.map or problem.code or problem.indexed or problem.has_mask)
        and problem.accumulator_bytes <= 8
        and problem.input.bytes >= 2
end

---@type Family
return {
    parameters = { "block", "items", "vector" },
    kinds = { "list" },
    preference = 2,

    fit = function()
        return true
    end,

    default = function(problem)
        return { block = 256, items = 8, vector = problem.widest }
    end,

    refuses = function(problem, config)
        local is_other = (config.finish or "last") ~= "last" or config.step == "tree"
        return problem.each and is_other and "list=each needs step=shuffle and finish=last" or nil
    end,

    tiling = function(problem, config)
        local light = is_light(problem)
        return {
            slots = 1,
            tiles = 1,
            steps = 1 << 40,
            registers = light and 64 or nil,
            threads_at_once = light and 1024 or 512,
            shared_bytes = (config.block // 16 + 1) * (problem.accumulator_bytes + 32),
        }
    end,

    add_passes = function(plan)
        if plan.problem.each then
            plan.passes[1].template = "lists/each"
        end
    end,
}
