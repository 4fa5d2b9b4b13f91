-- Consecutive results, each from a column: a block walks down a strip of columns.

local integers = require("integers")

local ceil_div, divides, max = integers.ceil_div, integers.divides, integers.max
local min, power_of_two = integers.min, integers.power_of_two

---@param axes Axis[]
---@param first integer
---@param vector integer items
---@return boolean
local function strides_aligned(axes, first, vector)
    for i = first, #axes do
        if not divides(vector, axes[i].x) then
            return false
        end
    end
    return true
end

---Whether every row starts on a vector's boundary if the first does, and is whole vectors long.
---@param problem Problem
---@param vector integer items
---@return boolean
local function aligned(problem, vector)
    return divides(vector, problem.kept[1].extent)
        and strides_aligned(problem.kept, 2, vector)
        and strides_aligned(problem.reduced, 1, vector)
end

---@param problem Problem
---@param config Config
---@return string?
local function refuses(problem, config)
    local vector = config.vector // problem.input.bytes
    if config.lanes > config.block then
        return "lanes is larger than block"
    elseif aligned(problem, vector) then
        return nil
    elseif problem.map and problem.indexed then
        return "misaligned rows would give the map an index outside the array"
    end
    local depth = config.block // config.lanes
    local same_shift = strides_aligned(problem.reduced, 1, vector)
        or #problem.reduced == 1 and divides(vector, depth * problem.reduced[1].x)
    if config.lanes == 1 or not same_shift then
        return "these misaligned rows need a narrower vector, or other lanes"
    end
end

---A config whose strips are about `strip` bytes wide, or wider if the rows are too few for that.
---@param problem Problem
---@param strip integer
---@param block integer
---@param vector integer bytes, at most
---@return Config
local function sized(problem, strip, block, vector)
    local element = problem.input.bytes
    local config = { block = block, vector = power_of_two(vector, element, problem.widest) }
    local for_few_rows = block // power_of_two(problem.count // 8, 1, block)
    while true do
        local elements = config.vector // element
        local spare = aligned(problem, elements) and 0 or 1
        local across = ceil_div(problem.kept[1].extent, elements) + spare
        local most = min(max(strip // config.vector, for_few_rows), block)
        local most_items = config.vector <= 4 and problem.bytes > 8 << 20 and 16 or 8
        config.lanes = power_of_two(across, 1, most)
        while config.lanes > 8 and refuses(problem, config) do
            config.lanes = config.lanes // 2 -- a deeper block lets misaligned rows keep wide loads
        end
        config.items = power_of_two(ceil_div(problem.count * config.lanes, block), 1, most_items)
        local fits = block * (elements + 2) * problem.accumulator_bytes <= 48 << 10
        local wasteful = spare == 1 and config.lanes < 8
        if elements == 1 or fits and not wasteful and not refuses(problem, config) then
            return config
        end
        config.vector = config.vector // 2
    end
end

---For a small input, narrow strips give every SM a block, with no second pass to wait for.
---@param problem Problem
---@param gpu Gpu
---@return Config?
local function unsplit(problem, gpu)
    local element = problem.input.bytes
    local row_bytes = problem.kept[1].extent * element
    -- Misaligned strips share their end sectors, so these take wider strips of narrower loads.
    local ragged = element <= 4 and problem.bytes > 8 << 20 and not aligned(problem, 8 // element)
    local strip, tiles = 512, 0
    while strip > (ragged and 64 or 32) and tiles * 10 < gpu.multiprocessors * 7 do
        strip = strip // 2
        tiles = problem.results // problem.kept[1].extent * ceil_div(row_bytes, strip)
    end
    local tile_bytes = problem.count * min(strip, row_bytes)
    local most_bytes = (ragged and element < 4 and 48 or 24) << 20
    local idles = problem.bytes > 8 << 20 and tiles * 10 < gpu.multiprocessors * 7
    if problem.bytes > most_bytes or tile_bytes > (tiles < 32 and 32 or 224) << 10 or idles then
        return nil
    end
    local block, vector = power_of_two(tile_bytes // 128, 128, 512), 4 * element
    if tiles <= gpu.multiprocessors then
        block = power_of_two(tile_bytes // 64, 128, 1024)
        vector = ragged and 4 or max(tile_bytes // block // 8, 4)
    elseif ragged and element < 4 and problem.count > 64 then
        vector = 4
    end
    local config = sized(problem, strip, block, vector)
    config.finish = "one"
    return config
end

---@param problem Problem
---@return Config
local function splittable(problem)
    local element, width = problem.input.bytes, problem.kept[1].extent
    local ragged = not aligned(problem, problem.widest // element)
    local middling = problem.bytes > 8 << 20 and problem.bytes < 32 << 20
    if ragged and middling and element >= 4 and width > 256 then -- single elements need no shift
        return sized(problem, 128, 256, 4)
    elseif problem.bytes < 12 << 20 then -- narrow strips and long steps leave few totals to combine
        local config = sized(problem, 64, 512, 4)
        if problem.bytes >= 2 << 20 and element >= 4 and config.items == 8 then
            config.items = power_of_two(problem.count * config.lanes // config.block, 8, 16)
        end
        return config
    elseif element == 1 and problem.count < 64 and aligned(problem, 8) then -- a thread to a column
        return sized(problem, 1024, 128, 8)
    elseif element == 1 then -- 16 totals for each thread would take too long to combine
        return sized(problem, 256, 256, problem.count < 64 and 4 or 8)
    elseif ragged then
        return sized(problem, 512, 256, element == 8 and 8 or 16)
    end
    return sized(problem, problem.bytes > 96 << 20 and 256 or 128, 256, 16)
end

---@type Family
return {
    parameters = { "block", "lanes", "items", "vector" },

    fit = function(problem)
        return problem.layout == "columns"
    end,

    default = function(problem, gpu)
        return unsplit(problem, gpu) or splittable(problem)
    end,

    starts = function(problem)
        local resident = sized(problem, 512, 256, 16)
        resident.finish, resident.grid = "last", 3
        return {
            sized(problem, 64, 512, 16),
            sized(problem, 128, 256, 16),
            sized(problem, 512, 128, 8),
            sized(problem, 128, 256, 4),
            resident,
        }
    end,

    refuses = refuses,

    tiling = function(problem, config)
        local vector = config.vector // problem.input.bytes
        local shifted = not aligned(problem, vector)
        local slots = (config.lanes - (shifted and 1 or 0)) * vector
        local strips = ceil_div(problem.kept[1].extent, slots)
        return {
            slots = slots,
            tiles = strips * (problem.results // problem.kept[1].extent),
            steps = ceil_div(problem.count, config.block // config.lanes * config.items),
            shared_bytes = config.block * vector * problem.accumulator_bytes,
            sizes = { { "strips", strips } },
            shifted = shifted,
        }
    end,
}
