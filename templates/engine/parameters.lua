-- The parameters that families choose from, and the values of each.

---@alias Value integer|string
---@alias Config table<string, any> a value for each parameter, and `family`

local exact = require("exact")

local parameters = {}

---@param low integer
---@param high integer
---@return integer[]
local function powers(low, high)
    local list = { low }
    while list[#list] < high do
        list[#list + 1] = list[#list] * 2
    end
    return list
end

---@alias CachePolicy { name: string, qualifier: string, sm: integer } of a PTX load

---@type CachePolicy[]
local cache_policies = {
    { name = "default", qualifier = "", sm = 50 },
    { name = "l2", qualifier = ".cg", sm = 50 },
    { name = "streaming", qualifier = ".cs", sm = 50 },
    { name = "no_l1", qualifier = ".L1::no_allocate", sm = 70 },
    { name = "ahead", qualifier = ".L1::no_allocate.L2::256B", sm = 80 },
}

---@param name string
---@return CachePolicy
function parameters.cache_policy(name)
    for _, policy in ipairs(cache_policies) do
        if policy.name == name then
            return policy
        end
    end
    error("there is no cache policy " .. name)
end

---@param gpu Gpu
---@return string[]
local function cache_names(gpu)
    local names = {}
    for _, policy in ipairs(cache_policies) do
        names[#names + 1] = gpu.sm >= policy.sm and policy.name or nil
    end
    return names
end

---@param problem Problem
---@param gpu Gpu
---@return table<string, Value[]>
function parameters.values(problem, gpu)
    return {
        block = powers(32, 1024), -- threads in a block
        lanes = powers(1, 1024), -- threads side by side in one row
        team = powers(1, 1024), -- threads that share one result
        rows = powers(1, 8), -- rows that a thread works on at once
        items = powers(1, 16), -- loads that a thread has in flight, and folds at once
        unroll = powers(1, 8), -- times that one trip of the main loop does that
        serial = powers(4, 128), -- loads' worth of one segment that a thread may fold alone
        vector = powers(problem.input.bytes, problem.widest), -- bytes in one load
        method = problem.exact and exact.methods(problem) or {}, -- see exact/bounds.cu.in
        cache = cache_names(gpu),
        step = { "shuffle", "tree" }, -- how the threads of a block combine
        -- How blocks combine: see fragments/reduce.cu.in.
        finish = { "one", "last", "two" },
        grid = { 1, 2, 3, 4, 6, 8, 16, 32, 64, 256, 1024 }, -- most blocks for each SM
    }
end

local common = { "cache", "step", "finish", "grid" }
local needs_splits = { step = true, finish = true }

---The parameters that a family has without naming them.
---@type table<string, boolean>
parameters.common = {}
for _, name in ipairs(common) do
    parameters.common[name] = true
end

---A family's own parameters, and then the common ones.
---@param family Family
---@param problem Problem
---@return string[]
function parameters.names(family, problem)
    local names = { table.unpack(family.parameters) }
    names[#names + 1] = problem.exact and not family.is_complete and "method" or nil
    for _, name in ipairs(common) do
        local has_no_choice = problem.segments and name == "step"
        if not (family.never_splits and needs_splits[name] or has_no_choice) then
            names[#names + 1] = name
        end
    end
    return names
end

---These change only the launch, so one compiled kernel serves all their values.
parameters.launch_only = { grid = true }

return parameters
