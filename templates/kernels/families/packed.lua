-- As `short`, but one kernel serves rows of every length: a tile has as many as its loads can hold.

local axes = require("axes")
local integers = require("integers")

local LONGEST, MOST_BYTES = 64, 256

---@param problem Problem
---@param config Config
---@return integer elements
local function capacity(problem, config)
    return config.block * config.items * config.vector // problem.input.bytes
end

---@type Family
return {
    parameters = { "block", "items", "vector" },
    never_splits = true,

    fit = function(problem)
        local bytes = problem.count * math.max(problem.input.bytes, problem.item_bytes)
        return axes.rows_are_packed(problem) and problem.count <= LONGEST and bytes <= MOST_BYTES
    end,

    default = function(problem)
        return { block = 128, items = 2, vector = problem.widest }
    end,

    refuses = function(problem, config)
        return capacity(problem, config) < problem.count and "a block's loads cannot hold a row" or nil
    end,

    tiling = function(problem, config)
        local elements = capacity(problem, config)
        local slots = elements // problem.count
        return {
            slots = slots,
            most_slots = elements,
            tiles = integers.ceil_div(problem.results, slots),
            steps = 1,
            shared_bytes = (elements + config.vector) * problem.item_bytes,
            sizes = { { "slots", slots } },
        }
    end,
}
