-- Shares a family's work among blocks.
-- Results come in tiles, and the elements of a tile in steps. Unless `finish` is "one", the steps
-- of each tile are dealt out to several blocks, its splits.

local integers = require("integers")

local ceil_div = integers.ceil_div

---@class Tiling
---@field slots integer results in a tile; part of the source
---@field tiles integer
---@field steps integer
---@field shared_bytes integer? what the family's own template declares
---@field sizes [string, integer][]? further members of Sizes

---@class Schedule
---@field blocks integer
---@field splits integer
---@field strips integer blocks of the second kernel for each tile
---@field partial_bytes integer all that the splits hand on
---@field zeroed_bytes integer mailboxes, which start at zero
---@field plain_bytes integer scratch memory with any contents
---@field complete Complete? the pass that follows, for an exact sum
---@field marks_at integer? where its marks of unproven results lie in the plain scratch memory
---@field cells_at integer? likewise, its cells

local launch = {
    STRIP = 16, -- results that one block of the second kernel finishes
}

local MOST_SPLIT_TILES = 1024 -- under finish=last, where a block of each waits
local MOST_PARTIAL_BYTES = { two = 16 << 20, last = 8 << 20 }
local MOST_SHARED_BYTES = 48 << 10
local LARGE = 768 << 10 -- bytes of input for each SM

---@param problem Problem
---@return integer threads in a block of the second kernel
function launch.finish_threads(problem)
    return problem.accumulator_bytes <= 64 and 512 or 128
end

---@param problem Problem
---@param finish string
---@return integer bytes in which fragments/partials.cu.in hands on one total
local function partial_size(problem, finish)
    return problem.accumulator_bytes * (finish == "last" and 2 or 1)
end

---@param problem Problem
---@param gpu Gpu
---@param config Config
---@param tiling Tiling
---@return Schedule
function launch.schedule(problem, gpu, config, tiling)
    local most_blocks = config.grid * gpu.multiprocessors
    local tiles, steps = math.max(tiling.tiles, 1), math.max(tiling.steps, 1)
    local schedule =
        { splits = 1, strips = 0, partial_bytes = 0, zeroed_bytes = 0, plain_bytes = 0 }
    if config.finish == "one" then
        schedule.blocks = ceil_div(tiles, ceil_div(tiles, most_blocks))
        return schedule
    end
    local limit = MOST_PARTIAL_BYTES[config.finish]
    local from_a_block = tiling.slots * partial_size(problem, config.finish)
    local most_splits = math.max(math.min(most_blocks, limit // from_a_block) // tiles, 1)
    schedule.splits = ceil_div(steps, ceil_div(steps, most_splits))
    schedule.blocks = tiles * schedule.splits
    schedule.partial_bytes = math.min(schedule.blocks, limit) * from_a_block -- with no overflow
    if config.finish == "last" then
        schedule.zeroed_bytes = ceil_div(schedule.partial_bytes, 16) * 16
    else
        schedule.plain_bytes = schedule.partial_bytes
        schedule.strips = ceil_div(tiling.slots, launch.STRIP)
    end
    return schedule
end

---@param problem Problem
---@param gpu Gpu
---@param config Config
---@param tiling Tiling
---@return string? reason why this cannot be launched
function launch.refuses(problem, gpu, config, tiling)
    local schedule = launch.schedule(problem, gpu, config, tiling)
    local block_steps = config.finish == "last" and 2 or 1
    local exchanged = block_steps * config.block * problem.accumulator_bytes
    if (tiling.shared_bytes or 0) + exchanged > MOST_SHARED_BYTES then
        return "it needs more than 48 KiB of shared memory"
    elseif config.finish == "last" and tiling.tiles > MOST_SPLIT_TILES then
        return "finish=last serves at most " .. MOST_SPLIT_TILES .. " tiles of results"
    elseif schedule.partial_bytes > (MOST_PARTIAL_BYTES[config.finish] or 0) then
        local mebibytes = ceil_div(MOST_PARTIAL_BYTES[config.finish], 1 << 20)
        return "its partial results need more than " .. mebibytes .. " MiB"
    end
end

---Where a block's total is cheap to hand on, or the input is large, tiles are split among many more
---blocks than fit, so that none ends late.
---@param problem Problem
---@param config Config
---@param tiling Tiling
---@param for_each_sm integer bytes
---@return integer
local function grid_for_splits(problem, config, tiling, for_each_sm)
    local large = for_each_sm >= LARGE
    if problem.costly then
        return math.max(512 // config.block, 1) * (large and tiling.slots <= 16 and 8 or 1)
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
    local too_many = tiling.tiles > MOST_SPLIT_TILES
        or tiling.tiles * tiling.slots > MOST_PARTIAL_BYTES.last // problem.accumulator_bytes // 4
    local grid = config.grid or grid_for_splits(problem, config, tiling, for_each_sm)
    local handed_on = grid * tiling.slots * partial_size(problem, "last")
    local evens_out = large and not problem.costly and handed_on * 100 <= for_each_sm
    if config.finish == "one" or fills and not evens_out or too_many or tiling.steps <= 2 then
        return "one", 1024
    end
    local splits = math.min(grid * gpu.multiprocessors // math.max(tiling.tiles, 1), tiling.steps)
    local few = splits * tiling.slots <= (large and 32 or 16) * config.block
    return (gpu.sm < 90 or few or large and tiling.tiles >= 16) and "last" or "two", grid
end

---The rest of a family's default. The rules come from an H100's measurements.
---@param problem Problem
---@param gpu Gpu
---@param config Config
---@param tiling Tiling
---@return Config
function launch.choose(problem, gpu, config, tiling)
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

return launch
