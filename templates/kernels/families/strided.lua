-- Any problem at all, an element at a time. It also serves where wide loads have little to gain.

local axes = require("axes")
local integers = require("integers")

local ceil_div, divides, equal = integers.ceil_div, integers.divides, integers.equal
local max, min, power_of_two = integers.max, integers.min, integers.power_of_two

---Whether columns are too short to repay a block's exchange through shared memory.
---@param problem Problem
---@return boolean
local function has_short_columns(problem)
    local element = problem.input.bytes
    local row_bytes = problem.kept[1].extent * element
    if #problem.kept > 1 and problem.count * row_bytes < 16 << 10 or equal(problem.count, 1) then
        return true
    end
    local small = element >= 4 and problem.bytes < 32 << 20
    local most = problem.bytes < 8 << 20 and (element > 1 and 128 or 32) or element >= 4 and 32 or 8
    return problem.count <= most and (not divides(16, row_bytes) or small)
end

---@param problem Problem
---@param gpu Gpu
---@param loads integer in flight for each thread
---@return Config
local function sized(problem, gpu, loads)
    local threads, closer = gpu.multiprocessors * 1024, axes.results_are_closer(problem)
    local block = closer and problem.count <= 64 and 128 or 256
    local tiny = axes.has_tiny_runs(problem)
    local to_fill = threads // max(problem.results, 1)
    local wanted = min(closer and to_fill or max(to_fill, 32), problem.count // 8)
    local side_by_side = closer and not tiny and power_of_two(problem.results, 1, 32) or 1
    local team = power_of_two(wanted, 1, block // side_by_side)
    local items = power_of_two(ceil_div(problem.count, team), 1, loads)
    local fewest = tiny and 2 or 1 -- results that share the work of finding each element
    local rows = power_of_two(problem.results // threads, fewest, min(loads // items, 8))
    return { block = block, team = team, rows = rows, items = items }
end

---@type Family
return {
    parameters = { "block", "team", "rows", "items" },

    fit = function()
        return true
    end,

    preference = function(problem)
        local preferred = problem.layout == "columns" and has_short_columns(problem)
            or problem.layout == "rows" and axes.has_tiny_runs(problem)
        return preferred and 4 or 0
    end,

    default = function(problem, gpu)
        return sized(problem, gpu, problem.input.bytes < 16 and 16 or 8)
    end,

    starts = function(problem, gpu)
        return { sized(problem, gpu, 4) }
    end,

    refuses = function(_, config)
        return config.team > config.block and "team is larger than block"
            or config.rows * config.items > 32 and "rows times items is more than 32"
            or nil
    end,

    tiling = function(problem, config)
        local slots = config.block // config.team * config.rows
        return {
            slots = slots,
            tiles = ceil_div(problem.results, slots),
            steps = ceil_div(problem.count, config.team * config.items),
            interleaved = axes.results_are_closer(problem),
        }
    end,
}
