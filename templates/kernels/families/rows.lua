-- Each result from one row of consecutive elements: many rows to a warp, or many blocks to a row.

local integers = require("integers")

local ceil_div, max, power_of_two = integers.ceil_div, integers.max, integers.power_of_two

---@type Family
return {
    parameters = { "block", "lanes", "rows", "items", "vector" },
    preference = 2,

    fit = function(problem)
        return problem.layout == "rows" and #problem.reduced == 1
    end,

    default = function(problem)
        local vectors = problem.count * problem.input.bytes // problem.widest
        local lanes = power_of_two(vectors // 8, 4, 256)
        local items = power_of_two(ceil_div(vectors, lanes), 1, 8)
        return { block = 256, lanes = lanes, rows = 1, items = items, vector = problem.widest }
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
