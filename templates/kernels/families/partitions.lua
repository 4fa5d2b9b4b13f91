-- A vector's groups, however many. The items are sorted by the high bits of their keys, so that a
-- block's shared memory has cells for all the groups of each part.

local grouping = require("grouping")
local integers = require("integers")
local passes = require("passes")
local tallying = require("tallying")

local ceil_div, max, min = integers.ceil_div, integers.max, integers.min

---@param plan Plan
local function add_passes(plan)
    local problem, low_bits = plan.problem, 5
    while 2 << low_bits <= tallying.capacity(problem, plan.gpu, plan.config.block) do
        low_bits = low_bits + 1
    end
    local slice, wave = 1 << low_bits, tallying.wave(plan)
    local slices = ceil_div(max(problem.segments.count, 1), slice)
    local work = problem.count + slices * slice
    local blocks = min(ceil_div(work, tallying.MOST_IN_BLOCK * wave) * wave, ceil_div(work, slice))
    passes.add_size(plan, "blocks", blocks)
    passes.add_size(plan, "share", ceil_div(work, blocks))
    passes.reserve(plan, "splits", 8 * blocks)
    passes.reserve(plan, "offsets", 8 * (slices + 1))
    tallying.add_passes(plan, {
        slice = slice,
        slices = slices,
        blocks = blocks,
        elements = problem.count // max(blocks, slices),
        rows = 2 * blocks,
        joins = blocks,
        strip = slice,
    })
    grouping.add_rounds(plan, problem.item_bytes, low_bits)
end

---@type Family
return {
    parameters = { "block", "items", "vector" },
    kinds = { "keys" },
    preference = 3,
    add_passes = add_passes,
    fit = tallying.serves,

    default = function(problem)
        return tallying.default(problem, 2)
    end,

    refuses = function(problem, config, gpu)
        return tallying.refuses_block(problem, gpu, config.block)
            or config.finish ~= "two" and "partitions need finish=two" or nil
    end,

    tiling = function(problem, config)
        return tallying.tiling(problem, config, problem.count + problem.segments.count)
    end,
}
