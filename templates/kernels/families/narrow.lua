-- Columns of a narrow matrix whose rows follow each other with no gap, such as N x 3. It is read as
-- one flat run, in steps that are whole rows long, so each thread always meets the same columns.

local axes = require("axes")
local integers = require("integers")

local ceil_div, divides, power_of_two = integers.ceil_div, integers.divides, integers.power_of_two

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

---@type Family
return {
    parameters = { "block", "items", "vector" },
    preference = 1,

    fit = function(problem)
        local width = problem.kept[1].extent
        local matrices = problem.layout == "columns" and #problem.reduced == 1
        local packed = matrices and axes.continues(problem, problem.kept[1], problem.reduced[1])
        local fits = width <= WIDEST and problem.accumulator_bytes <= LARGEST_ACCUMULATOR
        return packed and fits and matrix_bytes(problem) >= 1024
    end,

    default = function(problem)
        local element = problem.input.bytes
        local totals = power_of_two(64 // problem.accumulator_bytes, 1, problem.widest // element)
        return { block = 256, items = 8, vector = totals * element }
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
