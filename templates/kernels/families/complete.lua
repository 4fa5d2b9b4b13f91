-- The complete method for exact sums, with no fast pass before it. It adds with integers alone.

local exact = require("exact")
local integers = require("integers")

local ceil_div = integers.ceil_div

---@type Family
return {
    parameters = { "block", "items" },
    kinds = { "dense", "segments", "keys", "list" },
    never_splits = true,
    is_complete = true,

    fit = function(problem)
        return problem.exact and problem.op ~= "stats" -- whose other operators need a pass
    end,

    default = function(problem)
        return { block = exact.most_threads(problem), items = exact.loads(problem) }
    end,

    refuses = function(problem, config)
        local too_many = exact.shared_bytes(problem, config.block) > 48 << 10
        return too_many and "its digits need more than 48 KiB of shared memory" or nil
    end,

    tiling = function(problem, config)
        local slots = config.block
        return { slots = slots, tiles = ceil_div(problem.results, slots), steps = 1 }
    end,
}
