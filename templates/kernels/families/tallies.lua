-- A vector's groups, where a block's shared memory has cells for them all. Atomics update the cells
-- in any order, so this serves only the operators that can make order not matter.

local integers = require("integers")
local passes = require("passes")

local ceil_div, max, min = integers.ceil_div, integers.max, integers.min

local MOST_IN_BLOCK = 1 << 20 -- elements, which a cell has room for
local MOST_WAVES = 2 -- that a config can ask for
local STRIP = 8 -- groups for each block of the second kernel

-- KiB that a block may have. No more than 163 are used, since loads in flight need the rest as L1.
local most_shared = { [70] = 96, [72] = 96, [75] = 64, [80] = 163, [87] = 163 }

---@param gpu Gpu
---@param block integer
---@return integer bytes for each block, when blocks of 1024 threads in all share an SM
local function shared_bytes(gpu, block)
    local is_large = gpu.sm >= 90 and gpu.sm < 120
    local kibibytes = most_shared[gpu.sm] or is_large and 163 or gpu.sm < 70 and 48 or 99
    return kibibytes * block - 2048
end

---@param problem Problem
---@return boolean
local function counts(problem)
    return problem.partial or not problem.operator.ignores_count
end

---Floats have a cell for each bin of 19 exponents. A block reads its elements again for those that
---its bins leave out, but with these bins at most 9 times.
---@param problem Problem
---@return integer fewest, integer most
local function bins_of(problem)
    if problem.operator.tally ~= "floats" then
        return 1, 1
    elseif problem.operator.has_f32_terms then
        return 2, 14
    end
    return 16, 16
end

---@param problem Problem
---@param bins integer
---@return integer bytes for one copy of every group
local function copy_bytes(problem, bins)
    return max(problem.segments.count, 1) * (8 * bins + (counts(problem) and 4 or 0))
end

---@param plan Plan
local function add_passes(plan)
    local problem, config = plan.problem, plan.config
    local room, groups = shared_bytes(plan.gpu, config.block), problem.segments.count
    local fewest, most = bins_of(problem)
    local bins = min(max(room // 8 // copy_bytes(problem, 1), fewest), most)
    local copies = 32 -- which keep a warp's threads from waiting for each other at one key
    while copies > 1 and copies * copy_bytes(problem, bins) > room do
        copies = copies // 2
    end
    -- Every block has totals of its own, so more than a few whole waves would only cost memory.
    local per_sm = min(config.grid, MOST_WAVES * (1024 // config.block))
    local wave = per_sm * plan.gpu.multiprocessors
    local waves = max(ceil_div(problem.count, MOST_IN_BLOCK * wave), 1)
    local blocks = max(min(plan.tiling.steps, waves * wave), 1)
    blocks = config.finish == "one" and 1 or blocks
    plan.shared_bytes = room
    passes.add_size(plan, "segments", groups)
    passes.add_size(plan, "result_stride", problem.segments.result_stride)
    passes.add_size(plan, "bins", bins)
    passes.add_size(plan, "copies", copies)
    passes.add_size(plan, "blocks", blocks)
    plan.passes[1] = { kernel = "gsum_reduce", blocks = blocks, threads = config.block }
    plan.passes[1].shared_bytes = room
    if config.finish == "two" then
        passes.reserve(plan, "totals", blocks * groups * problem.accumulator_bytes)
        passes.reserve(plan, "counts", counts(problem) and blocks * groups * 4 or 0)
        local finish = ceil_div(max(groups, 1), STRIP)
        plan.passes[2] = { kernel = "gsum_finish", blocks = finish, threads = 256 }
    end
end

---@type Family
return {
    parameters = { "block", "items" },
    kinds = { "keys" },
    preference = 3,
    add_passes = add_passes,

    fit = function(problem, gpu)
        return problem.operator.tally
            and problem.lines <= 1
            and problem.count < 1 << 50
            and copy_bytes(problem, (bins_of(problem))) <= shared_bytes(gpu, 1024)
    end,

    default = function(problem)
        local finish = problem.count > 1 << 14 and "two" or "one"
        return { block = 1024, items = 8, finish = finish, grid = 1 }
    end,

    refuses = function(problem, config, gpu)
        if copy_bytes(problem, (bins_of(problem))) > shared_bytes(gpu, config.block) then
            return "a block of this size has too little shared memory for these groups"
        elseif config.finish == "one" and problem.count > MOST_IN_BLOCK then
            return "one block can tally at most 2^20 elements"
        end
    end,

    tiling = function(problem, config)
        local steps = ceil_div(problem.count, config.block * config.items)
        local tiling = { slots = 1, tiles = 1, steps = steps, teams = 0, tallies = true }
        tiling.counts = counts(problem)
        return tiling
    end,
}
