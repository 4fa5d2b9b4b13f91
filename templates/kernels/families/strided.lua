-- Any problem at all, an element at a time. It also serves where wide loads have little to gain.

local axes = require("axes")
local integers = require("integers")

local ceil_div, power_of_two = integers.ceil_div, integers.power_of_two

local SECTOR = 32 -- bytes that L2 gives at a time

---@type Family
return {
    parameters = { "block", "team", "rows", "items" },
    preference = 1,

    fit = function()
        return true
    end,

    default = function(problem)
        local closer = axes.results_are_closer(problem)
        local side_by_side = closer and power_of_two(problem.results, 1, 32) or 1
        local team = power_of_two(problem.count // 8, 1, 256 // side_by_side)
        local items = power_of_two(ceil_div(problem.count, team), 1, 8)
        return { block = 256, team = team, rows = 1, items = items }
    end,

    refuses = function(_, config)
        return config.team > config.block and "team is larger than block"
            or config.rows * config.items > 32 and "rows times items is more than 32"
            or nil
    end,

    tiling = function(problem, config)
        local slots = config.block // config.team * config.rows
        local interleaved, kept = axes.results_are_closer(problem), problem.kept[1]
        local in_a_sector = interleaved and SECTOR // (kept.x * problem.input.bytes) or 1
        return {
            slots = slots,
            tiles = ceil_div(problem.results, slots),
            steps = ceil_div(problem.count, config.team * config.items),
            interleaved = interleaved,
            fetches = integers.min(in_a_sector, kept.extent) // slots,
        }
    end,
}
