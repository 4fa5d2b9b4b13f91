-- Consecutive results, each from a column: a block walks down a strip of columns.

local integers = require("integers")

local ceil_div, divides, max = integers.ceil_div, integers.divides, integers.max
local power_of_two = integers.power_of_two

---@param axes Axis[]
---@param first integer
---@param vector integer items
---@return boolean
local function strides_aligned(axes, first, vector)
    for i = first, #axes do
        if not divides(vector, axes[i].x) then
            return false
        end
    end
    return true
end

---Whether every row starts on a vector's boundary if the first does, and is whole vectors long.
---@param problem Problem
---@param vector integer items
---@return boolean
local function aligned(problem, vector)
    return divides(vector, problem.kept[1].extent)
        and strides_aligned(problem.kept, 2, vector)
        and strides_aligned(problem.reduced, 1, vector)
end

---@param problem Problem
---@param config Config
---@return string?
local function refuses(problem, config)
    local vector = config.vector // problem.input.bytes
    if config.lanes > config.block then
        return "lanes is larger than block"
    elseif aligned(problem, vector) then
        return nil
    elseif problem.map and problem.indexed then
        return "misaligned rows would give the map an index outside the array"
    end
    local depth = config.block // config.lanes
    local same_shift = strides_aligned(problem.reduced, 1, vector)
        or #problem.reduced == 1 and divides(vector, depth * problem.reduced[1].x)
    if config.lanes == 1 or not same_shift then
        return "these misaligned rows need a narrower vector, or other lanes"
    end
end

---A warp spans a strip, unless the rows are too few, in the widest loads that the rows allow.
---@param problem Problem
---@return Config
local function default(problem)
    local element = problem.input.bytes
    local config = { block = 256, vector = power_of_two(4 * element, element, problem.widest) }
    while true do
        local across = ceil_div(problem.kept[1].extent * element, config.vector)
        local for_few_rows = config.block // power_of_two(problem.count // 8, 1, config.block)
        config.lanes = power_of_two(across, 1, max(32, for_few_rows))
        config.items = power_of_two(ceil_div(problem.count * config.lanes, config.block), 1, 8)
        if config.vector == element or not refuses(problem, config) then
            return config
        end
        config.vector = config.vector // 2
    end
end

---@type Family
return {
    parameters = { "block", "lanes", "items", "vector" },
    preference = 2,

    fit = function(problem)
        return problem.layout == "columns"
    end,

    default = default,
    refuses = refuses,

    tiling = function(problem, config)
        local vector = config.vector // problem.input.bytes
        local shifted = not aligned(problem, vector)
        local slots = (config.lanes - (shifted and 1 or 0)) * vector
        local strips = ceil_div(problem.kept[1].extent, slots)
        return {
            slots = slots,
            tiles = strips * (problem.results // problem.kept[1].extent),
            steps = ceil_div(problem.count, config.block // config.lanes * config.items),
            shared_bytes = config.block * vector * problem.accumulator_bytes,
            sizes = { { "strips", strips } },
            shifted = shifted,
        }
    end,
}
