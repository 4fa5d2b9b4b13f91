-- Makes a config concrete: its source, its launches, and the sizes that its kernels take.

local exact = require("exact")
local expand = require("expand")
local integers = require("integers")
local launch = require("launch")
local operators = require("operators")
local parameters = require("parameters")
local space = require("space")
local types = require("types")

local variant = {}

---@param problem Problem
---@param tiling Tiling
---@param schedule Schedule
---@return [string, integer][]
local function named_sizes(problem, tiling, schedule)
    local sizes = { -- those that every kernel reads come first, to share a line of its cache
        { "count", problem.count },
        { "splits", schedule.splits },
        { "tiles", tiling.tiles },
        { "steps", tiling.steps },
        { "results", problem.results },
        { "span", problem.span },
    }
    sizes[#sizes + 1] = problem.indexed and { "first_index", problem.starts.i } or nil
    if problem.merges then -- so that a fault's position can count from the caller's pointer
        sizes[#sizes + 1] = { "input_start", problem.starts.x }
        sizes[#sizes + 1] = { "result_start", problem.starts.result }
    end
    if schedule.complete then
        sizes[#sizes + 1] = { "marks_at", schedule.marks_at }
        sizes[#sizes + 1] = { "cells_at", schedule.cells_at }
        sizes[#sizes + 1] = { "complete_tiles", schedule.complete.tiles }
        sizes[#sizes + 1] = { "complete_splits", schedule.complete.splits }
    end
    return table.move(tiling.sizes or {}, 1, #(tiling.sizes or {}), #sizes + 1, sizes)
end

---The members of Sizes in order: see fragments/sizes.cu.in.
---@param problem Problem
---@param sizes [string, integer][]
---@return integer[]
local function flatten(problem, sizes)
    local values = {}
    for _, size in ipairs(sizes) do
        values[#values + 1] = size[2]
    end
    for _, axes in ipairs({ problem.kept, problem.reduced }) do
        for _, axis in ipairs(axes) do
            table.move({ axis.extent, axis.stride, axis.result_stride }, 1, 3, #values + 1, values)
            for _, name in ipairs(problem.companions) do
                values[#values + 1] = axis[name]
            end
            values[#values + 1] = (math.maxinteger // axis.extent + 1) * 2
        end
    end
    return values
end

---@param s Space
---@param config Config
---@param tiling Tiling
---@param schedule Schedule
---@return table[]
local function launches(s, config, tiling, schedule)
    local list = {}
    ---@param kernel string
    ---@param blocks integer
    ---@param threads integer
    local function add(kernel, blocks, threads)
        list[#list + 1] = { kernel = kernel, blocks = blocks, threads = threads }
        list[#list].dependent = s.problem.overlap and s.gpu.sm >= 90
    end
    if s.problem.results > 0 then
        add("gsum_reduce", schedule.blocks, config.block)
    end
    if s.problem.results > 0 and config.finish == "two" then
        add("gsum_finish", tiling.tiles * schedule.strips, launch.finish_threads(s.problem))
    elseif s.problem.results > 0 and config.finish == "last" then
        add("gsum_finish", tiling.tiles, config.block)
        list[#list].for_workspace = true
    end
    if s.problem.results > 0 and schedule.complete then
        add("gsum_complete", schedule.complete.blocks, schedule.complete.block)
    end
    return list
end

---@param problem Problem
---@param schedule Schedule
---@param complete Complete
local function add_complete_pass(problem, schedule, complete)
    schedule.complete = complete
    schedule.cells_at = integers.ceil_div(schedule.plain_bytes, 16) * 16
    schedule.marks_at = schedule.cells_at + complete.cell_bytes
    schedule.plain_bytes = schedule.marks_at + problem.results
end

---@param s Space
---@param config Config
---@return string
local function compiled_settings(s, config)
    local parts = { "family=" .. s.family.name }
    for _, name in ipairs(s.parameters) do
        if not parameters.launch_only[name] then
            parts[#parts + 1] = name .. "=" .. config[name]
        end
    end
    return table.concat(parts, ",")
end

---A limit on the kernel's registers, where the compiler would take more than it needs.
---Split tiles often have just the blocks that fit at once, and one register too many would leave
---some for a second wave. Sums of f32 would take many more for a second pass that they seldom need.
---@param problem Problem
---@param config Config
---@return integer?
local function most_registers(problem, config)
    if problem.map or problem.code then
        return nil
    end
    local template, loads = operators.by_name[problem.op].template, config.items or 1
    local in_a_load = (config.vector or problem.input.bytes) // problem.input.bytes
    local in_flight = loads * math.max(in_a_load * problem.loaded_bytes, 4)
    local plain = config.items and problem.value.name == "f32"
        and not (problem.skipnan or problem.in_f64 or problem.merges or problem.exact)
    local one_chain = problem.layout ~= "columns" and (config.rows or 1) == 1
    local has_f64_pass = template == "variance" or problem.op == "dot" or problem.op == "sumsq"
    local small = not problem.two_passes and problem.accumulator_bytes <= 8 and in_a_load <= 4
    local columns = problem.layout == "columns" and not config.rows
    local long_rows = problem.layout == "rows" and one_chain and in_flight == 128 and loads <= 8
    local split = config.finish ~= "one" and (columns or long_rows)
    if in_flight <= 128 and (plain and has_f64_pass and one_chain or split and small) then
        return 64
    end
    return plain and small and columns and in_flight == 256 and config.block <= 256 and 128 or nil
end

---The input arrays: each one's name, the alias of its type, and the user's name for a struct.
---@param problem Problem
---@return { name: string, alias: string, type: Type, struct: string? }[]
local function arrays_of(problem)
    local arrays = {}
    for n, t in ipairs({ problem.input, table.unpack(problem.others) }) do
        local alias = ("XYZW"):sub(n, n)
        local struct = t.category == "struct" and "Input" .. (n > 1 and alias or "") or nil
        if t.category ~= "none" then
            arrays[n] = { name = alias:lower(), alias = alias, type = t, struct = struct }
        end
    end
    return arrays
end

---@param problem Problem
---@param gpu Gpu
---@param text string
---@return integer? blocks of the first kernel
---@return string? reason
function variant.blocks(problem, gpu, text)
    local s, config = space.resolve(problem, gpu, text)
    if not s then
        return nil, config --[[@as string]]
    end
    ---@cast config Config
    return launch.schedule(problem, gpu, config, s.family.tiling(problem, config)).blocks
end

---@param problem Problem
---@param gpu Gpu
---@param text string
---@return table? variant as in runtime/codegen/generate.h
---@return string? reason
function variant.build(problem, gpu, text)
    local s, config = space.resolve(problem, gpu, text)
    if not s then
        return nil, config --[[@as string]]
    end
    ---@cast config Config
    if s.family.is_users and config.finish == "last" then
        config.finish = "two" -- it would wait for ever for a slot that the family did not deliver
    end
    local tiling = s.family.tiling(problem, config)
    local schedule = launch.schedule(problem, gpu, config, tiling)
    if problem.exact then
        add_complete_pass(problem, schedule, exact.complete(problem, gpu, config))
    end
    local operator = operators.by_name[problem.op]
    local sizes = named_sizes(problem, tiling, schedule)
    return {
        source = expand("kernel", {
            problem = problem,
            input = problem.input,
            value = problem.value,
            result = problem.result,
            config = config,
            tiling = tiling,
            sizes = sizes,
            launch = launch,
            family = s.family.name,
            operator = problem.exact and { template = "bounds", item = operator.item } or operator,
            operators = operators,
            exact = exact,
            complete = schedule.complete,
            types = types,
            arrays = arrays_of(problem),
            most_registers = most_registers(problem, config),
            -- With a prefetch before an atomic, CUDA 12's compiler can crash from sm_120.
            may_prefetch = gpu.sm < 120,
            converts = problem.op ~= "custom" and (problem.map or problem.converts),
            to_result = "to_" .. types.stored(problem.result),
            settings = compiled_settings(s, config),
            cache_qualifier = parameters.cache_policy(config.cache).qualifier,
        }),
        launches = launches(s, config, tiling, schedule),
        sizes = flatten(problem, sizes),
        zeroed_bytes = problem.results > 0 and schedule.zeroed_bytes or 0,
        plain_bytes = problem.results > 0 and schedule.plain_bytes or 0,
    }
end

return variant
