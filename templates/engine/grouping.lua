-- The passes that sort by keys. They go before a plan's others.

local integers = require("integers")
local passes = require("passes")

local ceil_div, max, min = integers.ceil_div, integers.max, integers.min

---@class Sort what its template needs
---@field template string
---@field threads integer
---@field shared_bytes integer
---@field moves_items boolean? and not places
---@field [string] integer

local grouping = { THREADS = 256, MOST_BITS = 9 } -- in a digit; each thread has two digits

local FEW = { threads = 1024, tile = 256 } -- see keys/sort_few.cu.in
local SCAN = { threads = 1024, strip = 8, chunks_in_thread = 5 }
local MOST_CHUNKS = SCAN.threads // SCAN.strip * SCAN.chunks_in_thread - 1

-- KiB that a block may have. No more than 163 are used, since loads in flight need the rest as L1.
local most_shared = { [70] = 96, [72] = 96, [75] = 64, [80] = 163, [87] = 163 }

---@param gpu Gpu
---@param block integer
---@return integer bytes for each block, when blocks of 1024 threads in all share an SM
function grouping.shared_bytes(gpu, block)
    local is_large = gpu.sm >= 90 and gpu.sm < 120
    local kibibytes = most_shared[gpu.sm] or is_large and 163 or gpu.sm < 70 and 48 or 99
    return kibibytes * block - 2048
end

---@param plan Plan
---@param list Pass[]
local function put_first(plan, list)
    plan.passes = table.move(plan.passes, 1, #plan.passes, #list + 1, list)
end

---A larger tile writes longer runs of each digit, but few keys must still give every SM a tile.
---@param plan Plan
---@param load_bytes integer
---@param digit_bits integer
---@return Sort
local function shape_of(plan, load_bytes, digit_bits)
    local count, threads = plan.problem.count, grouping.THREADS
    local sort = { template = "keys/sort", threads = threads }
    sort.most_bits = digit_bits <= 4 and 4 or digit_bits <= 7 and 7 or grouping.MOST_BITS
    local has_room = grouping.shared_bytes(plan.gpu, 512) > 72 << 10
    local keys = count <= 1 << 18 and 8 or count > 1 << 23 and has_room and 24 or 16
    sort.keys = load_bytes <= 4 and keys or load_bytes <= 12 and 8 or 4
    sort.blocks_at_once = sort.keys > 16 and 2 or 3
    sort.shared_bytes = threads * sort.keys * (4 + load_bytes) -- which also holds the warps' counts
    sort.count_bytes = plan.problem.count < 1 << 30 and 4 or 8
    sort.scan_threads, sort.strip = SCAN.threads, SCAN.strip
    sort.chunks_in_thread = SCAN.chunks_in_thread
    return sort
end

---No round writes over another's memory, and every launch writes the same to the same places. So
---two instantiations of a graph cannot spoil each other's.
---@param plan Plan
---@param load_bytes integer that each key carries, at most
---@param low_bits integer? that are left unsorted, if the loads are items
function grouping.add_rounds(plan, load_bytes, low_bits)
    local count, groups = plan.problem.count, plan.problem.segments.count
    local bits, part = 1, 1 << (low_bits or 0)
    while groups // part >= 1 << bits do -- the key `groups` stands for those that are left out
        bits = bits + 1
    end
    local rounds = ceil_div(bits, grouping.MOST_BITS)
    local digit_bits, parts = ceil_div(bits, rounds), ceil_div(groups, part)
    local sort = shape_of(plan, load_bytes, digit_bits)
    local digits, tiles = 1 << digit_bits, ceil_div(max(count, 1), sort.threads * sort.keys)
    local chunk_tiles = ceil_div(tiles, math.min(4 * plan.gpu.multiprocessors, MOST_CHUNKS))
    local chunks = ceil_div(tiles, chunk_tiles)
    local padded = ceil_div(count, 16) * 16 -- for whole vectors
    plan.sort, plan.rounds, sort.rounds, sort.moves_items = sort, rounds, rounds, low_bits ~= nil
    for _, size in ipairs({
        { "low_bits", low_bits or 0 },
        { "digit_bits", digit_bits },
        { "parts", parts },
        { "sort_tiles", tiles },
        { "chunk_tiles", chunk_tiles },
        { "chunks", chunks },
        { "padded", padded },
    }) do
        passes.add_size(plan, size[1], size[2])
    end
    passes.reserve(plan, "keys", padded * (rounds > 1 and 4 * rounds or low_bits and 2 or 0))
    passes.reserve(plan, "loads", (low_bits and rounds or rounds - 1) * padded * load_bytes)
    local tables_at = plan.plain_bytes
    passes.reserve(plan, "in_chunk", tiles * digits * 4)
    passes.reserve(plan, "counts", chunks * digits * 4)
    passes.reserve(plan, "starts", (chunks + 1) * digits * sort.count_bytes)
    local round_bytes = ceil_div(plan.plain_bytes - tables_at, 16) * 16
    passes.add_size(plan, "round_bytes", round_bytes)
    plan.plain_bytes = plan.plain_bytes + (rounds - 1) * round_bytes

    local scan = { kernel = "gsum_scan", threads = SCAN.threads }
    local scatter = { kernel = "gsum_scatter", blocks = tiles, threads = sort.threads }
    scan.blocks, scatter.shared_bytes = ceil_div(digits, SCAN.strip), sort.shared_bytes
    local list = {}
    for _ = 1, rounds do
        list[#list + 1] = { kernel = "gsum_count", blocks = chunks, threads = sort.threads }
        list[#list + 1] = scan
        list[#list + 1] = scatter
    end
    if rounds > 1 then
        local searchers = min(parts // 256 + 1, 64 * plan.gpu.multiprocessors)
        list[#list + 1] = { kernel = "gsum_offsets", blocks = searchers, threads = 256 }
    end
    put_first(plan, list)
end

---@param plan Plan
---@param place_bytes integer
function grouping.sort_places(plan, place_bytes)
    local count, room = plan.problem.count, grouping.shared_bytes(plan.gpu, FEW.threads)
    local groups, in_tiles = plan.problem.segments.count, FEW.tile * plan.gpu.multiprocessors
    local takes_one_round = groups < 1 << grouping.MOST_BITS
    local most_keys = math.min(takes_one_round and 1 << 15 or 1 << 16, 2 * in_tiles)
    if count > most_keys or groups + 2 * FEW.threads > room // 4 then
        return grouping.add_rounds(plan, place_bytes)
    end
    local tile = count > in_tiles and 2 * FEW.tile or FEW.tile
    plan.sort = { template = "keys/sort_few", threads = FEW.threads, shared_bytes = room }
    plan.sort.tile = tile
    local pass = { kernel = "gsum_sort", threads = FEW.threads, shared_bytes = room }
    pass.blocks = ceil_div(max(count, 1), tile)
    put_first(plan, { pass })
end

---@param plan Plan
function grouping.add_passes(plan)
    passes.add_size(plan, "segments", plan.problem.segments.count)
    grouping.sort_places(plan, plan.problem.result.bytes)
end

return grouping
