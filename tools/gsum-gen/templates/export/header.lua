-- Wraps a variant's source in a header that needs nothing from gsum.

local digest = require("digest")
local expand = require("expand")
local interface = require("export/interface")
local parameters = require("parameters")
local passes = require("passes")
local space = require("space")
local trace = require("trace")
local variant = require("variant")

local header = {}

---The tuned values that `settings` leaves alone, and then `settings`.
---@param tuned string
---@param settings string
---@return string
local function overridden(tuned, settings)
    local given, kept = {}, {}
    for name, value in settings:lower():gmatch("([%w_]+)%s*=%s*([%w_]*)") do
        given[name] = value
    end
    if given.family and given.family ~= tuned:match("family=([%w_]+)") then
        return settings
    end
    for setting, name in tuned:gmatch("(([%w_]+)=[%w_]+)") do
        kept[#kept + 1] = not given[name] and setting or nil
    end
    return table.concat(kept, ",") .. "," .. settings
end

---@param text string
---@return string pattern that matches only that text
local function literal(text)
    return (text:gsub("%p", "%%%0"))
end

---The library compiles for one GPU, in a file of its own. A header is compiled for any, among
---other code. Its kernels become templates, which lose their C names and cost nothing unless used.
---@param source string
---@param policy CachePolicy
---@return string
local function portable(source, policy)
    if policy.sm > parameters.cache_policy("default").sm then
        local load = literal("ld.global" .. policy.qualifier)
        source = source:gsub(load, 'ld.global" GSUM_CACHE_POLICY "')
    end
    for _, file in ipairs({ "code", "map", "gsum%.cu" }) do
        source = source:gsub('\n#line %d+ "' .. file .. '"', "")
    end
    local kernel = '\nextern "C" (__global__ void __launch_bounds__)'
    return (source:gsub(kernel, "\ntemplate <int = 0>\n%1"))
end

---@param n any an integer, or a formula of an unsigned `count`
---@return string
local function spelled(n)
    if not trace.is_traced(n) then
        return (n > 1 << 40 or n < -(1 << 40)) and ("0x%xull"):format(n) or tostring(n)
    elseif not n.b then
        return n.op == "input" and n.a or spelled(n.a)
    elseif n.op:find("%a") then
        return ("detail::%s_of(%s, %s)"):format(n.op, spelled(n.a), spelled(n.b))
    end
    return ("(%s %s %s)"):format(spelled(n.a), n.op:sub(1, 1), spelled(n.b))
end

---@param problem Problem
---@param gpu Gpu
---@param settings string
---@param tuned string a whole config, or ""
---@param name string the namespace
---@param text string the problem's
---@param origin string where `tuned` came from
---@return { config: string, source: string }? header
---@return string? reason
function header.build(problem, gpu, settings, tuned, name, text, origin)
    local s, config = space.resolve(problem, gpu, overridden(tuned, settings))
    if not s then
        return nil, config --[[@as string]]
    end
    ---@cast config Config
    if config.finish == "last" then
        config.finish = "two" -- nothing may wait on the caller's workspace
    end
    local spelling, policy = space.text_of(s, config), parameters.cache_policy(config.cache)
    local _, spelt = space.resolve(problem, gpu, spelling) -- which drops what has no effect
    local plan = passes.plan(s, spelt --[[@as Config]])
    local values = {
        problem = problem,
        namespace = name,
        heading = { problem = text, origin = origin },
        gpu = gpu,
        config = spelt,
        spelling = spelling,
        policy = policy,
        tuned_blocks = plan.passes[1].blocks,
        workspace_bytes = plan.plain_bytes,
        plan = plan,
        spelled = spelled,
        kernels = portable(variant.source(s, plan), policy),
        interface = interface(problem, s.family.name),
    }
    if values.interface.any_count then
        local count = trace.input("count", problem.count)
        problem.count, problem.span, problem.reduced[1].extent = count, count, count
        values.plan = passes.plan(s, plan.config)
    end
    values.body = expand("export/body", values)
    values.digest = digest.of_text(values.body)
    return { config = spelling, source = expand("export/header", values) }
end

return header
