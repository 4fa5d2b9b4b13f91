-- The part of a default config that the families share: how it is launched, and how it gives way to
-- an operator that needs more room than a plain sum.

local integers = require("integers")
local launch = require("launch")

local max, min = integers.max, integers.min

local LARGE = 768 << 10 -- bytes of input for each SM

local defaults = {}

---Where a block's total is cheap to hand on, or the input is large, tiles are split among many more
---blocks than fit, so that none ends late.
---@param problem Problem
---@param config Config
---@param tiling Tiling
---@param for_each_sm integer bytes
---@return integer
local function grid_for_splits(problem, config, tiling, for_each_sm)
    local large = for_each_sm >= LARGE
    if problem.operator.costly then
        return max(512 // config.block, 1) * (large and tiling.slots <= 16 and 8 or 1)
    elseif tiling.slots <= 8 and problem.layout ~= "columns" then
        local many = large or problem.layout ~= "whole" and for_each_sm > 96 << 10
        return many and 32 or 1024 // config.block
    end
    return large and tiling.slots > 16 and 16 or 1024 // config.block
end

---Tiles are split if they are too few to fill the GPU, or so large that they would end unevenly.
---One block combines a tile's totals, unless they are many and no other tiles' loads hide that.
---@param problem Problem
---@param gpu Gpu
---@param config Config
---@param tiling Tiling
---@return string finish, integer grid
local function choose_split(problem, gpu, config, tiling)
    local for_each_sm = problem.bytes // gpu.multiprocessors
    local large = for_each_sm >= LARGE
    local fills = tiling.tiles * config.block >= gpu.multiprocessors * 700
    local most_totals = launch.MOST_PARTIAL_BYTES.last // problem.accumulator_bytes
    local too_many = tiling.tiles > launch.MOST_SPLIT_TILES
        or tiling.tiles * tiling.slots > most_totals // 4
    local grid = config.grid or grid_for_splits(problem, config, tiling, for_each_sm)
    local handed_on = grid * tiling.slots * launch.partial_size(problem, "last")
    local evens_out = large and not problem.operator.costly and handed_on * 100 <= for_each_sm
    if config.finish == "one" or fills and not evens_out or too_many or tiling.steps <= 2 then
        return "one", 1024
    end
    local splits = min(grid * gpu.multiprocessors // max(tiling.tiles, 1), tiling.steps)
    local few = splits * tiling.slots <= (large and 32 or 16) * config.block
    return (gpu.sm < 90 or few or large and tiling.tiles >= 16) and "last" or "two", grid
end

---The rest of a family's default. The rules come from an H100's measurements.
---@param problem Problem
---@param gpu Gpu
---@param config Config
---@param tiling Tiling
---@return Config
function defaults.launch_of(problem, gpu, config, tiling)
    local chosen = { cache = "default", step = "shuffle" }
    chosen.finish, chosen.grid = choose_split(problem, gpu, config, tiling)
    if gpu.sm < 90 then
        return chosen
    end
    local small = problem.bytes <= gpu.multiprocessors * 64 << 10
    local passes_l2 = problem.bytes >= gpu.multiprocessors * 384 << 10
    if config.vector and problem.layout == "columns" and not small then
        chosen.cache = "no_l1"
    elseif config.vector and passes_l2 then -- single elements may meet in L1
        chosen.cache = problem.layout == "rows" and "streaming" or "no_l1"
    end
    return chosen
end

---Families' rules suit a plain sum. Other inputs take registers too, and so does an operator that
---goes over its tile twice.
---@param problem Problem
---@param config Config
function defaults.lighten(problem, config)
    local element = problem.input.bytes
    local in_a_load = (config.vector or element) // element * (config.rows or 1)
    local in_flight = (#problem.inputs > 1 and 128 or 256) // problem.loaded_bytes
    local most = min(in_flight, problem.operator.two_passes and 32 or 256)
    while config.items and config.items > 1 and config.items * in_a_load > most do
        config.items = config.items // 2
    end
end

---Makes a default smaller, for an accumulator too large for it.
---@param problem Problem
---@param config Config
---@return boolean changed
function defaults.shrink(problem, config)
    if config.vector and config.vector > problem.input.bytes and config.block <= 128 then
        config.vector = problem.input.bytes
    elseif config.rows and config.rows > 1 then
        config.rows = config.rows // 2
    elseif config.block > 32 then
        config.block = config.block // 2
        config.team = config.team and min(config.team, config.block)
        config.lanes = config.lanes and min(config.lanes, config.block)
    else
        return false
    end
    return true
end

return defaults
