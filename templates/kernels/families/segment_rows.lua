-- Any segments at all. A team's threads lie side by side across the lines, and walk down the axis.

local axes = require("axes")
local integers = require("integers")
local segments = require("segments")

local ceil_div, divides, power_of_two = integers.ceil_div, integers.divides, integers.power_of_two

---Whether every thread's vector is on a boundary if the first is, and is whole.
---@param problem Problem
---@param vector integer items
---@return boolean
local function is_aligned(problem, vector)
    local aligned = problem.layout == "columns" and divides(vector, problem.kept[1].extent)
    for _, axis in ipairs({ problem.reduced[1], table.unpack(problem.kept, 2) }) do
        aligned = aligned and divides(vector, integers.max(axis.x, 0 - axis.x))
    end
    return vector == 1 or aligned
end

---@type Family
return {
    parameters = { "block", "lanes", "items", "vector" },
    kinds = { "segments", "keys" },
    preference = 1,

    fit = function()
        return true
    end,

    default = function(problem, gpu)
        local element = problem.input.bytes
        local vector = math.min(problem.widest // element, 4)
        local most = 192 // problem.partial_bytes
        while vector > 1 and (vector > most or not is_aligned(problem, vector)) do
            vector = vector // 2
        end
        local most_lanes = problem.count < 512 and 128
            or axes.results_are_closer(problem) and 32
            or 1
        local lanes = power_of_two(ceil_div(problem.lines, vector), 1, most_lanes)
        local config = { block = 128, lanes = lanes, items = 8, vector = vector * element }
        local is_narrow = lanes * config.vector < 256 and not problem.segments.is_gathered
        config.cache = is_narrow and lanes > 1 and gpu.sm >= 80 and "ahead" or nil
        return config
    end,

    refuses = function(problem, config)
        if config.lanes > config.block then
            return "lanes is larger than block"
        elseif not is_aligned(problem, config.vector // problem.input.bytes) then
            return "these rows need a narrower vector"
        end
    end,

    tiling = function(problem, config)
        local slots = config.lanes * (config.vector // problem.input.bytes)
        local teams = config.block // config.lanes
        return segments.tiling(problem, config, slots, teams, config.items)
    end,
}
