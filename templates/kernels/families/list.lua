-- The arrays of a list, laid end to end. Each warp takes an equal share of them.

---@type Family
return {
    parameters = { "block", "items", "vector" },
    kinds = { "list" },
    preference = 2,

    fit = function()
        return true
    end,

    default = function(problem)
        return { block = 256, items = 8, vector = problem.widest, cache = "streaming" }
    end,

    refuses = function(problem, config)
        local is_other = (config.finish or "last") ~= "last" or config.step == "tree"
        return problem.each and is_other and "list=each needs step=shuffle and finish=last" or nil
    end,

    -- Shares are long, so a launch is best when all of its blocks fit at once, with no spills.
    tiling = function(problem, config)
        local registers = problem.accumulator_bytes <= 64 and 128 or 255
        return {
            slots = 1,
            tiles = 1,
            steps = 1 << 40,
            registers = math.min(registers, 65536 // config.block),
            threads_at_once = 512,
            shared_bytes = (config.block // 16 + 1) * (problem.accumulator_bytes + 32),
        }
    end,

    add_passes = function(plan)
        if plan.problem.each then
            plan.passes[1].template = "lists/each"
        end
    end,
}
