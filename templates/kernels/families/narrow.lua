-- Columns of a narrow matrix whose rows follow each other with no gap, such as N x 3. It is read as
-- one flat run, in steps that are whole rows long, so each thread always meets the same columns.

local axes = require("axes")
local integers = require("integers")

local ceil_div, divides, equal = integers.ceil_div, integers.divides, integers.equal
local power_of_two = integers.power_of_two

local WIDEST = 256
local LARGEST_ACCUMULATOR = 48 -- with which a block of WIDEST threads fits in shared memory

---@param problem Problem
---@return integer
local function matrix_bytes(problem)
    return problem.count * problem.kept[1].extent * problem.input.bytes
end

---@param problem Problem
---@param config Config
---@return integer threads whose vectors make up whole rows
local function working_threads(problem, config)
    local width = problem.kept[1].extent
    local common = config.vector // problem.input.bytes -- becomes the greatest common divisor
    while not divides(common, width) do
        common = common // 2
    end
    local period = width // common
    return config.block // period * period
end

---@param problem Problem
---@param block integer at most
---@param items integer at most
---@return Config
local function sized(problem, block, items)
    local element, bytes = problem.input.bytes, matrix_bytes(problem)
    local totals = power_of_two(64 // problem.accumulator_bytes, 1, problem.widest // element)
    local vector = totals * element
    block = power_of_two(bytes // 64, power_of_two(problem.kept[1].extent, 64, WIDEST), block)
    items = power_of_two(bytes // vector // block, 1, items)
    return { block = block, items = items, vector = vector }
end

---@type Family
return {
    parameters = { "block", "items", "vector" },

    fit = function(problem)
        local width = problem.kept[1].extent
        local matrices = problem.layout == "columns" and #problem.reduced == 1
        local packed = matrices and axes.continues(problem, problem.kept[1], problem.reduced[1])
        local fits = width <= WIDEST and problem.accumulator_bytes <= LARGEST_ACCUMULATOR
        return packed and fits and matrix_bytes(problem) >= 1024
    end,

    -- Every block hands on a total for each column, which a small input does not repay.
    preference = function(problem)
        local width, bytes = problem.kept[1].extent, matrix_bytes(problem)
        local middling = problem.input.bytes >= 4 and bytes >= 2 << 20 and bytes < 12 << 20
        local few = middling or width >= 32 and bytes < 8 << 20
        local suits = width <= 64 or not divides(16, width * problem.input.bytes)
        return suits and not (few and equal(problem.results, width)) and 3 or 1
    end,

    default = function(problem)
        local width, bytes = problem.kept[1].extent, matrix_bytes(problem)
        local config = sized(problem, 256, bytes > 64 << 20 and width <= 8 and 16 or 8)
        local large = equal(problem.results, width) and width > 8 and bytes >= 8 << 20
        if large and not problem.operator.costly then
            config.grid = 2 -- enough to fill the bus, and each further block adds a row of totals
        end
        return config
    end,

    starts = function(problem)
        return { sized(problem, 512, 4), sized(problem, 256, 8), sized(problem, 128, 16) }
    end,

    refuses = function(problem, config)
        return working_threads(problem, config) < 1 and "block is too small for a row" or nil
    end,

    tiling = function(problem, config)
        local width, vector = problem.kept[1].extent, config.vector // problem.input.bytes
        local threads = working_threads(problem, config)
        local slots = power_of_two(width, 1, WIDEST)
        return {
            slots = slots,
            most_slots = WIDEST,
            tiles = problem.results // width,
            steps = ceil_div(problem.count * width // vector, threads * config.items),
            end_to_end = true,
            shared_bytes = config.block * vector * problem.accumulator_bytes,
            sizes = {
                { "threads", threads },
                { "rows_in_a_load", threads * vector // width },
                { "slots", slots },
            },
        }
    end,
}
