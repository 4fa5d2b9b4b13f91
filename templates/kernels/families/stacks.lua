-- Each result from a stack of short runs, which a thread walks down as it would a column. Unlike
-- `runs`, it needs every run to be whole vectors at the same alignment, and so has no edges.

local integers = require("integers")

local ceil_div, divides = integers.ceil_div, integers.divides
local power_of_two = integers.power_of_two

local LONGEST = 256
local LARGEST_ACCUMULATOR = 48 -- with which a block of LONGEST threads fits in shared memory

---@param problem Problem
---@param vector integer items
---@return boolean
local function aligned(problem, vector)
    for _, axis in ipairs(problem.kept) do
        if not divides(vector, axis.x) then
            return false
        end
    end
    for n, axis in ipairs(problem.reduced) do
        if not divides(vector, n == 1 and axis.extent or axis.x) then
            return false
        end
    end
    return true
end

---@param problem Problem
---@return Config
local function default(problem)
    local element, run = problem.input.bytes, problem.reduced[1].extent
    local vector, runs = problem.widest // element, problem.count // run
    while not aligned(problem, vector) do
        vector = vector // 2
    end
    local team = power_of_two(run // vector * (runs >= 64 and 4 or 1), 1, LONGEST)
    local items = power_of_two(runs, 1, 8)
    return { block = LONGEST, team = team, items = items, vector = vector * element }
end

---@type Family
return {
    parameters = { "block", "team", "items", "vector" },
    preference = 3,

    fit = function(problem)
        local stacked = problem.layout == "rows" and #problem.reduced > 1
        local run = problem.reduced[1].extent
        local small = run <= LONGEST and problem.accumulator_bytes <= LARGEST_ACCUMULATOR
        return stacked and small and run >= 1
    end,

    default = default,
    refuses = function(problem, config)
        local vector = config.vector // problem.input.bytes
        return config.team > config.block and "team is larger than block"
            or not aligned(problem, vector) and "these misaligned runs need a narrower vector"
            or config.team * vector < problem.reduced[1].extent and "team is too small for a run"
            or nil
    end,

    tiling = function(problem, config)
        local run, slots = problem.reduced[1].extent, config.block // config.team
        local runs, lanes = problem.count // run, run * problem.input.bytes // config.vector
        local depth = config.team // lanes
        return {
            slots = slots,
            tiles = ceil_div(problem.results, slots),
            steps = ceil_div(runs, depth * config.items),
            shared_bytes = config.block * problem.accumulator_bytes,
            sizes = { { "runs", runs }, { "lanes", lanes }, { "depth", depth } },
        }
    end,
}
