-- Sorts the places of some keys into groups. Its kernels have nothing to tune.

---@type Family
return {
    parameters = { "block" },
    kinds = { "grouping" },
    frame = "families/sort",
    never_splits = true,

    fit = function()
        return true
    end,

    default = function()
        return { block = require("grouping").THREADS }
    end,

    tiling = function()
        return { slots = 1, tiles = 1, steps = 1 }
    end,
}
