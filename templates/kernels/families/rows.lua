-- Each result from one row of consecutive elements: many rows to a warp, or many blocks to a row.

local integers = require("integers")

local ceil_div, divides, max = integers.ceil_div, integers.divides, integers.max
local min, power_of_two = integers.min, integers.power_of_two

---@param problem Problem
---@return integer bytes in a load: a misaligned row's loads are balanced against its edges
local function vector_for(problem)
    local element = problem.input.bytes
    local bytes = problem.count * element
    if divides(16, bytes) and divides(16, problem.kept[1].x * element) then
        return power_of_two(16, element, problem.widest)
    end
    local vector = element -- grows to the root of bytes * element / 8
    while vector < problem.widest and (vector + 1) * (vector + 1) * 8 <= bytes * element do
        vector = vector * 2
    end
    return vector
end

---A second pass, or a second step, costs a small input more than a large block does.
---@param problem Problem
---@param gpu Gpu
---@return boolean
local function is_split(problem, gpu)
    local vectors = problem.count * problem.input.bytes // vector_for(problem)
    return vectors > 4096 and problem.results * 10 < gpu.multiprocessors * 7
end

---@param problem Problem
---@param gpu Gpu
---@param loads integer for each thread, if the rows are long and many enough
---@return Config
local function sized(problem, gpu, loads)
    local vector = vector_for(problem)
    local vectors = max(problem.count * problem.input.bytes // vector, 1)
    local to_fill = gpu.multiprocessors * 256 // problem.results
    local few = problem.results < 4 * gpu.multiprocessors and not is_split(problem, gpu)
    local block = few and power_of_two(vectors // 8, 256, 512) or 256

    local wanted = min(vectors // loads, problem.operator.costly and 32 or block) -- within one warp
    local fewest = vector == 16 and 8 or 4
    local lanes = power_of_two(min(max(max(wanted, to_fill), fewest), vectors), 1, block)
    local items = power_of_two(ceil_div(vectors, lanes), 1, 8)
    local rows = to_fill < 1 and max(2 // items, 1) or 1
    return { block = block, lanes = lanes, rows = rows, items = items, vector = vector }
end

---A row stays within one warp, so its threads never meet in shared memory.
---@param problem Problem
---@return Config
local function within_a_warp(problem)
    local vector = vector_for(problem)
    local vectors = max(problem.count * problem.input.bytes // vector, 1)
    local lanes = power_of_two(ceil_div(vectors, 8), 1, 32)
    local items = power_of_two(ceil_div(vectors, lanes), 1, 16)
    return { block = 128, lanes = lanes, rows = 1, items = items, vector = vector }
end

---@type Family
return {
    parameters = { "block", "lanes", "rows", "items", "vector" },

    fit = function(problem)
        return problem.layout == "rows" and #problem.reduced == 1
    end,

    default = function(problem, gpu)
        return sized(problem, gpu, problem.operator.costly and 32 or 8)
    end,

    starts = function(problem, gpu)
        return {
            sized(problem, gpu, 2),
            sized(problem, gpu, 8),
            sized(problem, gpu, 32),
            within_a_warp(problem),
        }
    end,

    refuses = function(_, config)
        return config.lanes > config.block and "lanes is larger than block"
            or config.rows * config.items > 16 and "rows times items is more than 16"
            or nil
    end,

    tiling = function(problem, config)
        local slots = config.block // config.lanes * config.rows
        local vectors = problem.count * problem.input.bytes // config.vector
        return {
            slots = slots,
            tiles = ceil_div(problem.results, slots),
            steps = max(ceil_div(vectors, config.lanes * config.items), 1),
            end_to_end = true,
        }
    end,
}
