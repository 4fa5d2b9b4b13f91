-- One result from consecutive elements.

local integers = require("integers")

local ceil_div = integers.ceil_div

---@type Family
return {
    parameters = { "block", "items", "unroll", "vector" },
    preference = 2,

    fit = function(problem)
        return problem.layout == "whole"
    end,

    default = function(problem)
        return { block = 256, items = 8, unroll = 1, vector = problem.widest }
    end,

    tiling = function(problem, config)
        local vectors = config.block * config.items * config.unroll
        local step = vectors * config.vector // problem.input.bytes
        return { slots = 1, tiles = 1, steps = ceil_div(problem.count, step) }
    end,
}
