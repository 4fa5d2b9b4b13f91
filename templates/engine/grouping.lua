-- The passes that sort the places of some keys into groups. Each round sorts by a few more bits.

local integers = require("integers")
local passes = require("passes")

local ceil_div, max, min = integers.ceil_div, integers.max, integers.min

local grouping = { THREADS = 256, MOST_BITS = 9 }

---@param place_bytes integer
---@return integer keys that a thread sorts at once
function grouping.keys_in_thread(place_bytes)
    return place_bytes > 4 and 8 or 16
end

---Puts them before the plan's other passes. No round writes over another's memory, so two
---instantiations of a graph cannot spoil each other's.
---@param plan Plan
---@param place_bytes integer
---@param template string? that has the kernels
function grouping.add_sort(plan, place_bytes, template)
    local count, groups = plan.problem.count, plan.problem.segments.count
    local threads, bits = grouping.THREADS, 1
    while groups >= 1 << bits do -- the key `groups` stands for those that are left out
        bits = bits + 1
    end
    local rounds = ceil_div(bits, grouping.MOST_BITS)
    local digits = 1 << ceil_div(bits, rounds)
    local tiles = ceil_div(max(count, 1), threads * grouping.keys_in_thread(place_bytes))
    local sorters = min(tiles, 4 * plan.gpu.multiprocessors)
    plan.rounds = rounds
    passes.add_size(plan, "rounds", rounds)
    passes.add_size(plan, "digit_bits", ceil_div(bits, rounds))
    passes.add_size(plan, "sorters", sorters)
    passes.reserve(plan, "counts", rounds * digits * (2 * sorters + 1) * 8)
    passes.reserve(plan, "keys", rounds * count * 4)
    passes.reserve(plan, "places", (rounds - 1) * count * place_bytes)
    local list = {}
    for _ = 1, rounds do
        table.insert(list, { kernel = "gsum_count", blocks = sorters, threads = threads })
        table.insert(list, { kernel = "gsum_scan", blocks = digits, threads = threads })
        table.insert(list, { kernel = "gsum_scatter", blocks = sorters, threads = threads })
    end
    local searchers = min(groups // threads + 1, 64 * plan.gpu.multiprocessors)
    table.insert(list, { kernel = "gsum_offsets", blocks = searchers, threads = threads })
    list[1].template = template
    plan.passes = table.move(plan.passes, 1, #plan.passes, #list + 1, list)
end

---@param plan Plan
function grouping.add_passes(plan)
    passes.add_size(plan, "segments", plan.problem.segments.count)
    grouping.add_sort(plan, plan.problem.result.bytes)
end

return grouping
