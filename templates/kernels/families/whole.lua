-- One result from consecutive elements.

local integers = require("integers")

local ceil_div, power_of_two = integers.ceil_div, integers.power_of_two

---@param problem Problem
---@param block integer
---@param items integer
---@param unroll integer?
---@return Config
local function sized(problem, block, items, unroll)
    return { block = block, items = items, unroll = unroll or 1, vector = problem.widest }
end

---@type Family
return {
    parameters = { "block", "items", "unroll", "vector" },

    fit = function(problem)
        return problem.layout == "whole"
    end,

    default = function(problem)
        local vectors = problem.count * problem.input.bytes // problem.widest
        if vectors <= 4096 then
            local block = power_of_two(vectors // 4, 128, 512)
            return sized(problem, block, vectors > 4 * block and 8 or 4)
        end
        return sized(problem, 256, vectors < 1 << 18 and 4 or 8)
    end,

    starts = function(problem)
        local one_launch, many_blocks = sized(problem, 512, 4), sized(problem, 1024, 8, 2)
        one_launch.finish, one_launch.grid = "last", 2
        many_blocks.cache, many_blocks.grid = "streaming", 1024
        return { one_launch, many_blocks, sized(problem, 512, 8), sized(problem, 256, 16) }
    end,

    tiling = function(problem, config)
        local vectors = config.block * config.items * config.unroll
        local step = vectors * config.vector // problem.input.bytes
        return { slots = 1, tiles = 1, steps = ceil_div(problem.count, step) }
    end,
}
