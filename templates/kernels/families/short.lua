-- Short rows that follow each other with no gap. A block copies many rows to shared memory with
-- wide loads, whatever their length, and then each thread reduces whole rows.

local axes = require("axes")
local integers = require("integers")

local ceil_div, equal = integers.ceil_div, integers.equal
local max, power_of_two = integers.max, integers.power_of_two

local LONGEST, MOST_BYTES = 64, 256

---@param problem Problem
---@return integer
local function row_bytes(problem)
    return problem.count * problem.input.bytes
end

---@param problem Problem
---@return integer
local function staged_bytes(problem)
    return problem.count * problem.item_bytes
end

---With nothing to reduce, each of a run's elements is a row.
---@param problem Problem
---@return boolean
local function is_packed(problem)
    if #problem.reduced + #problem.kept > 2 then
        return false
    elseif problem.layout == "columns" then
        return equal(problem.count, 1)
    end
    return problem.layout == "rows" and axes.continues(problem, problem.reduced[1], problem.kept[1])
end

---@type Family
return {
    parameters = { "block", "rows", "vector" },
    never_splits = true,
    preference = 1,

    fit = function(problem)
        local small = max(row_bytes(problem), staged_bytes(problem)) <= MOST_BYTES
        return is_packed(problem) and small and problem.count <= LONGEST
    end,

    default = function(problem)
        local rows = power_of_two(32 // row_bytes(problem), 1, 8)
        return { block = 128, rows = rows, vector = problem.widest }
    end,

    refuses = function(problem, config)
        local loads = ceil_div(config.rows * row_bytes(problem), config.vector)
        return loads > 16 and "a thread has more than 16 loads" or nil
    end,

    tiling = function(problem, config)
        local slots = config.block * config.rows
        return {
            slots = slots,
            tiles = ceil_div(problem.results, slots),
            steps = 1,
            shared_bytes = slots * staged_bytes(problem) + config.vector * problem.item_bytes,
        }
    end,
}
