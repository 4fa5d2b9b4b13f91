-- Each result from several runs of consecutive elements: reduced axes on both sides of a kept one.

local integers = require("integers")

local ceil_div, max, power_of_two = integers.ceil_div, integers.max, integers.power_of_two

---@type Family
return {
    parameters = { "block", "team", "lanes", "rows", "items", "vector" },
    preference = 2,

    fit = function(problem)
        return problem.layout == "rows" and #problem.reduced > 1
    end,

    default = function(problem)
        local run, element = problem.reduced[1].extent, problem.input.bytes
        local vector = power_of_two(run * element // 8, element, problem.widest)
        local lanes = power_of_two(run * element // vector // 4, 1, 256)
        local team = power_of_two(problem.count // run * lanes // 4, lanes, 256)
        return { block = 256, team = team, lanes = lanes, rows = 1, items = 4, vector = vector }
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
