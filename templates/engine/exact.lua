-- Exact sums: what their accumulators hold, and how the complete method shares out its work.

local axes = require("axes")
local integers = require("integers")
local launch = require("launch")
local operators = require("operators")
local passes = require("passes")
local types = require("types")

local ceil_div, max, min = integers.ceil_div, integers.max, integers.min
local power_of_two = integers.power_of_two

local exact = { COUNTING_CELLS = 5, CHECKING_CELLS = 2 } -- after the digits: see exact/store.cu.in

local SHARED_BYTES_OF_AN_SM = 200 << 10

-- A block finishes its own unproven results if they have at most so many elements in all. That is
-- slow, but saves every other call a launch.
local MOST_IN_A_BLOCK = 1 << 18

---The exact operators of stats, or else the problem's own. The complete method takes the parts of
---all their results in turn.
---@param problem Problem
---@return Problem[]
function exact.sums(problem)
    if problem.op ~= "stats" then
        return { problem }
    end
    local sums = {}
    for _, member in ipairs(problem.members) do
        sums[#sums + 1] = member.exact and operators.member_scope(problem, member).problem or nil
    end
    return sums
end

---@param problem Problem
---@return integer
function exact.parts(problem)
    local parts = 0
    for _, sum in ipairs(exact.sums(problem)) do
        parts = parts + (sum.result.category == "complex" and 2 or 1)
    end
    return parts
end

---@param problem Problem
---@return string type of the result, or of each part of a complex one
function exact.part_name(problem)
    return exact.parts(problem) == 2 and "f" .. problem.result.bytes * 4 or problem.result.name
end

---@param problem Problem
---@return boolean
function exact.has_narrow_terms(problem)
    return types.inexact(problem.value) and not types.is_double(problem.value)
end

---Whether the bounds need more precision than one f64 has.
---@param problem Problem
---@return boolean
function exact.compensates(problem)
    return not exact.has_narrow_terms(problem) or types.is_double(exact.sums(problem)[1].result)
end

---@param problem Problem
---@return boolean
function exact.counts(problem)
    return problem.op == "mean" and problem.may_be_absent
end

---@param problem Problem
---@return string[] methods that a fast pass may use
function exact.methods(problem)
    return exact.compensates(problem) and { "bounds" } or { "bounds", "split" }
end

---Only the data-centre GPUs add f64 at the speed of their memory.
---@param problem Problem
---@param gpu Gpu
---@return string
function exact.method(problem, gpu)
    local methods = exact.methods(problem)
    return gpu.sm % 10 == 0 and gpu.sm >= 60 and gpu.sm <= 100 and methods[1] or methods[#methods]
end

---@alias Range { lowest: integer, digits: integer } 32-bit digits, with room for 2^62 terms

---These are part of the stored format.
local ranges = {
    f32 = { lowest = -5, digits = 11 },
    f32_products = { lowest = -10, digits = 21 },
    f64 = { lowest = -34, digits = 69 },
    f64_products = { lowest = -68, digits = 135 },
}

---@param problem Problem
---@return Range
function exact.term_range(problem)
    local products = false
    for _, sum in ipairs(exact.sums(problem)) do
        products = products or sum.op == "sumsq" or sum.op == "dot"
    end
    local name = exact.has_narrow_terms(problem) and "f32" or "f64"
    return ranges[products and name .. "_products" or name]
end

---The same, with room for an initial value.
---@param problem Problem
---@return Range
function exact.working_range(problem)
    local range = exact.term_range(problem)
    local wide = problem.takes_initial and not problem.partial and types.is_double(problem.result)
    return wide and range.digits < ranges.f64.digits and ranges.f64 or range
end

---@param problem Problem
---@param threads integer
---@return integer
function exact.shared_bytes(problem, threads)
    return threads * (exact.working_range(problem).digits + exact.COUNTING_CELLS) * 8
end

---@param problem Problem
---@return integer
function exact.most_threads(problem)
    local threads = 128
    while exact.shared_bytes(problem, threads) > 48 << 10 do
        threads = threads // 2
    end
    return threads
end

---@param problem Problem
---@return integer loads in flight for each thread
function exact.loads(problem)
    return power_of_two(min(128 // problem.loaded_bytes, problem.count), 1, 16)
end

---@class Complete
---@field block integer
---@field team integer
---@field items integer
---@field interleaved boolean
---@field in_block boolean? the first kernel's blocks do it, each for its own results

---@param plan Plan
---@return integer? threads of a block that can finish its results, if it is to do that itself
local function adders_in_a_block(plan)
    local problem, config, tiling = plan.problem, plan.config, plan.tiling
    local proves = config.method and not problem.partial
    if not proves or config.finish == "two" or problem.kind ~= "dense" then
        return nil
    end
    local slots = tiling.most_slots or tiling.slots
    local room = launch.spare_shared_bytes(problem, config, tiling) - 4 * slots - 16
    local adders = math.min(exact.most_threads(problem), config.block)
    while exact.shared_bytes(problem, adders) > room and adders >= 32 do
        adders = adders // 2
    end
    local is_small = max(problem.count, 1) * problem.results <= MOST_IN_A_BLOCK
    return is_small and adders >= 32 and adders or nil
end

---Adds the pass that finishes the results which are not yet proven.
---@param plan Plan
function exact.add_passes(plan)
    local problem, gpu, config = plan.problem, plan.gpu, plan.config
    local adders = adders_in_a_block(plan)
    local block = adders or config.method and exact.most_threads(problem) or config.block
    local items = config.method and exact.loads(problem) or config.items
    local shared = exact.shared_bytes(problem, block)
    local blocks = min(SHARED_BYTES_OF_AN_SM // shared, 1024 // block) * gpu.multiprocessors

    local interleaved = axes.results_are_closer(problem)
    local side_by_side = interleaved and power_of_two(problem.lines, 1, 32) or 1
    plan.complete = { block = block, team = 1, items = items, interleaved = interleaved }
    if problem.segments then
        plan.complete.team = block // side_by_side
        return require(problem.kind).add_complete_passes(plan, blocks)
    end
    if config.method then -- even blocks that end at once take time to start
        blocks = min(blocks, max(problem.bytes // (1 << 16), 1))
    end
    local share = problem.merges and 4 or 64 -- elements that repay a thread's clearing its cells
    local team = power_of_two(problem.count // share, 1, block // side_by_side)
    plan.complete.team, plan.complete.in_block = team, adders ~= nil
    if adders then
        return
    end
    local tiles = ceil_div(problem.results, block // team)
    local units = max(tiles, 1) * exact.parts(problem)
    local steps = ceil_div(problem.count, team * share)
    local splits = max(min(blocks // units, steps), 1)
    local part_bytes = exact.shared_bytes(problem, 1) + 8 * exact.CHECKING_CELLS
    local cell_bytes = problem.results * exact.parts(problem) * part_bytes
    passes.reserve(plan, "cells", splits > 1 and cell_bytes or 0)
    passes.reserve(plan, "marks", problem.results)
    passes.add_size(plan, "complete_tiles", tiles)
    passes.add_size(plan, "complete_splits", splits)
    local pass = { kernel = "gsum_complete", template = "exact/complete", threads = block }
    pass.blocks = min(units * splits, blocks)
    table.insert(plan.passes, pass)
end

return exact
