-- Segments along the axis whose elements are closest. A warp copies a window of the elements to
-- shared memory, where each thread folds one short segment. The whole warp folds a long one.

local axes = require("axes")
local segments = require("segments")

local BATCHES = 4
local SHORTEST_SHARE = 256 -- elements: a warp takes longer to start than to fold these

---Whether the elements of a segment are consecutive in memory.
---@param problem Problem
---@return boolean
local function is_direct(problem)
    return problem.layout == "rows" and not problem.segments.is_gathered
end

---@param problem Problem
---@param config Config
---@return integer bytes in one warp's window
local function window_bytes(problem, config)
    local staged = config.vector // problem.input.bytes * problem.item_bytes
    return 32 * config.items * (staged + problem.accumulator_bytes) + 3 * staged + 32
        + BATCHES * 64 * segments.place_bytes(problem)
end

---@type Family
return {
    parameters = { "block", "items", "vector", "serial" },
    BATCHES = BATCHES,
    kinds = { "segments", "keys" },
    preference = 2,

    fit = function(problem)
        -- A window reads the gaps between segments too, where a map or an index may mean nothing.
        local minds_gaps = problem.segments.is_gathered or problem.map
        return problem.item_bytes <= 32
            and problem.accumulator_bytes <= 64
            and not (problem.segments.has_ends and minds_gaps)
            and (problem.lines <= 1
                or problem.count >= 512 and not axes.results_are_closer(problem))
    end,

    default = function(problem, gpu)
        -- Too few single elements are in flight when a whole warp has a short segment.
        local config = { block = 128, items = 8, serial = is_direct(problem) and 32 or 128 }
        config.vector = is_direct(problem) and problem.widest or problem.input.bytes
        config.cache = is_direct(problem) and gpu.sm >= 70 and "no_l1" or nil
        while config.items > 1 and window_bytes(problem, config) > 8400 do
            config.items = config.items // 2
        end
        return config
    end,

    refuses = function(problem, config)
        local is_wide = config.vector > problem.input.bytes
        return is_wide and not is_direct(problem) and "these elements must be loaded one by one"
            or nil
    end,

    tiling = function(problem, config)
        local warps = config.block // 32
        local tiling = segments.tiling(problem, config, 1, warps, SHORTEST_SHARE)
        tiling.shared_bytes = warps * window_bytes(problem, config)
        return tiling
    end,
}
