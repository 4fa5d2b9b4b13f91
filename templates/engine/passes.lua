-- A plan's passes: the kernels that a call launches in turn, their sizes and their scratch memory.

local integers = require("integers")
local launch = require("launch")

local ceil_div = integers.ceil_div

---@class Pass
---@field kernel string
---@field template string? that defines the kernel, unless an earlier pass has it
---@field blocks integer
---@field threads integer
---@field shared_bytes integer? that it asks for at its launch
---@field for_workspace boolean? only a call with the caller's workspace needs it

---@class Plan
---@field problem Problem
---@field gpu Gpu
---@field config Config
---@field tiling Tiling
---@field passes Pass[]
---@field sizes [string, integer][] the members of Sizes, but for the axes
---@field mailbox_bytes integer scratch memory that starts at zero
---@field plain_bytes integer scratch memory with any contents
---@field workers integer? that share out the segments of one tile
---@field shared_bytes integer? for tallies
---@field sort Sort? by keys
---@field rounds integer? of that sort
---@field flags_blocks boolean? each block of an exact sum says whether it left a result unproven
---@field has_stripes boolean? its tiles are not taken in order
---@field complete Complete? for an exact sum

local passes = {}

local FAR_APART = 1 << 17 -- results, whose sectors take 4 MiB

---@param plan Plan
---@param name string
---@param value integer
function passes.add_size(plan, name, value)
    table.insert(plan.sizes, { name, value })
end

---Sets plain scratch memory aside. Kernels find it at call.plain + sizes.NAME_at.
---@param plan Plan
---@param name string
---@param bytes integer
function passes.reserve(plan, name, bytes)
    local at = ceil_div(plan.plain_bytes, 16) * 16
    passes.add_size(plan, name .. "_at", at)
    plan.plain_bytes = at + bytes
end

---Where the results are transposed, neighbours among them can be so many tiles apart that L2 would
---drop their sector between the two writes. The tiles are then taken from those stripes in turn.
---@param plan Plan
local function add_stripes(plan)
    local problem, apart = plan.problem, 1
    for n, axis in ipairs(problem.kept) do
        if n > 1 and axis.result <= 1 and axis.result >= -1 and apart >= FAR_APART then
            local tiles = plan.tiling.tiles // (problem.results // apart)
            passes.add_size(plan, "stripes", axis.extent)
            passes.add_size(plan, "stripe_tiles", integers.max(tiles, 1))
            plan.has_stripes = true
            return
        end
        apart = apart * axis.extent
    end
end

---The family's tiles are reduced, and then any splits of them are combined.
---@param plan Plan
---@param schedule Schedule
local function add_usual_passes(plan, schedule)
    local config, tiling, list = plan.config, plan.tiling, plan.passes
    local threads = config.block
    list[1] = {
        kernel = "gsum_reduce",
        template = "fragments/reduce",
        blocks = schedule.blocks,
        threads = threads,
    }
    if config.finish == "one" then
        add_stripes(plan)
    elseif config.finish == "two" then
        plan.plain_bytes = schedule.partial_bytes
        list[2] = {
            kernel = "gsum_finish",
            template = "fragments/finish",
            blocks = tiling.tiles * ceil_div(tiling.slots, launch.STRIP),
            threads = launch.finish_threads(plan.problem),
        }
    elseif config.finish == "last" then
        plan.mailbox_bytes = ceil_div(schedule.partial_bytes, 16) * 16
        list[2] = {
            kernel = "gsum_reduce",
            blocks = tiling.tiles,
            threads = threads,
            for_workspace = true,
        }
    end
end

---@param s Space
---@param config Config
---@return Plan
function passes.plan(s, config)
    local problem = s.problem
    local tiling = s.family.tiling(problem, config)
    local schedule = launch.schedule(problem, s.gpu, config, tiling)
    local plan = { problem = problem, gpu = s.gpu, config = config, tiling = tiling, passes = {} }
    plan.mailbox_bytes, plan.plain_bytes = 0, 0
    plan.sizes = { -- those that every kernel reads come first, to share a line of its cache
        { "count", problem.count }, -- which a call with a list replaces
        { "splits", schedule.splits },
        { "tiles", tiling.tiles },
        { "steps", tiling.steps },
        { "results", problem.results },
        { "span", problem.span },
        table.unpack(tiling.sizes or {}),
    }
    -- An index, and the position of a fault, count from the caller's pointer.
    for _, name in ipairs({ "i", "x", "result" }) do
        if name == "i" and problem.indexed or name ~= "i" and problem.may_fault then
            passes.add_size(plan, name .. "_start", problem.starts[name])
        end
    end
    local add_first_passes = problem.segments and require(problem.kind).add_passes
        or add_usual_passes
    add_first_passes(plan, schedule)
    for _, part in ipairs({ s.family, problem.operator }) do
        if part.add_passes then
            part.add_passes(plan)
        end
    end
    return plan
end

return passes
