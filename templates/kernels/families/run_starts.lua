-- Finds the runs of equal keys.

local integers = require("integers")

---@type Family
return {
    parameters = { "block", "items" },
    kinds = { "runs" },
    frame = "families/run_starts",
    never_splits = true,

    fit = function()
        return true
    end,

    default = function()
        return { block = 256, items = 16, grid = 8 }
    end,

    refuses = function(_, config)
        return config.grid > 32 and "each block would add up the counts of too many others"
            or config.block > 512 and "its list of runs would not fit in shared memory"
            or nil
    end,

    tiling = function(problem, config)
        return { slots = 1, tiles = integers.ceil_div(problem.count, 32 * config.block), steps = 1 }
    end,
}
