-- Each result from several runs of consecutive elements: reduced axes on both sides of a kept one.

local integers = require("integers")

local ceil_div, divides, max = integers.ceil_div, integers.divides, integers.max
local min, power_of_two = integers.min, integers.power_of_two

---@param problem Problem
---@param gpu Gpu
---@param loads integer from one run for each thread, if the runs are long enough
---@return Config
local function sized(problem, gpu, loads)
    local runs = problem.count // problem.reduced[1].extent
    local bytes = problem.reduced[1].extent * problem.input.bytes
    local wanted = bytes // (divides(8, bytes) and 4 or 8)
    local vector = power_of_two(wanted, problem.input.bytes, problem.widest)
    local vectors = max(bytes // vector, 1)
    local lanes = power_of_two(min(max(ceil_div(vectors, loads), 8), vectors), 1, 256)
    local items = power_of_two(ceil_div(vectors, lanes), 1, loads)
    local rows = power_of_two(runs, 1, max(min(loads, 4) // items, 1))

    -- A block takes enough results to read about 256 consecutive bytes.
    local side_by_side = power_of_two(min(256 // bytes, problem.kept[1].extent), 1, 32)
    local to_fill = gpu.multiprocessors * 1024 // problem.results
    local useful = min(to_fill, runs // rows * lanes)
    local team = power_of_two(useful, lanes, max(256 // side_by_side, lanes))
    return { block = 256, team = team, lanes = lanes, rows = rows, items = items, vector = vector }
end

---@type Family
return {
    parameters = { "block", "team", "lanes", "rows", "items", "vector" },

    fit = function(problem)
        return problem.layout == "rows" and #problem.reduced > 1
    end,

    default = function(problem, gpu)
        return sized(problem, gpu, problem.results < gpu.multiprocessors and 4 or 8)
    end,

    starts = function(problem, gpu)
        return { sized(problem, gpu, 1), sized(problem, gpu, 4) }
    end,

    refuses = function(_, config)
        return config.team > config.block and "team is larger than block"
            or config.lanes > config.team and "lanes is larger than team"
            or config.rows * config.items > 16 and "rows times items is more than 16"
            or nil
    end,

    tiling = function(problem, config)
        local run = problem.reduced[1].extent
        local runs, slots = problem.count // run, config.block // config.team
        local vectors = run * problem.input.bytes // config.vector
        local pieces = max(ceil_div(vectors, config.lanes * config.items), 1)
        return {
            slots = slots,
            tiles = ceil_div(problem.results, slots),
            steps = ceil_div(runs, config.team // config.lanes * config.rows) * pieces,
            shared_bytes = config.block * problem.accumulator_bytes,
            sizes = { { "runs", runs }, { "pieces", pieces } },
        }
    end,
}
