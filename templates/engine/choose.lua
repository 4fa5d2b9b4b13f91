-- Takes the first of some candidate configs that suits a problem, or else the default.

local defaults = require("defaults")
local exact = require("exact")
local launch = require("launch")
local space = require("space")
local variant = require("variant")

local choose = {}

---Gives a candidate's config, and whether it is a selector's.
---@alias Candidates fun(n: integer): string?, boolean?

---A selector's config serves many operators, types and GPUs, and is cut down to fit this one. It
---does not follow the shape, or a program would need many kernels.
---@param problem Problem
---@param gpu Gpu
---@param text string
---@return Space? found, Config|string config_or_reason
function choose.adapt(problem, gpu, text)
    local s, settings = space.read(problem, gpu, text)
    if not s then
        return nil, settings
    end
    local config = space.merge(space.UNSPLIT, settings --[[@as Config]])
    if config.vector and not space.contains(s.values.vector, config.vector) then
        config.vector = problem.input.bytes
    end
    config.cache = space.contains(s.values.cache, config.cache) and config.cache or "default"
    config.method = problem.exact and not s.family.is_complete and exact.method(problem, gpu) or nil
    defaults.lighten(problem, config)
    local reason = space.refusal(s, config)
        or launch.is_wasteful(problem, gpu, config, s.family.tiling(problem, config))
    return not reason and s or nil, reason or config
end

---@param problem Problem
---@param gpu Gpu
---@param candidates Candidates
---@param builds boolean whether to give its recipe too
---@return table choice as runtime/codegen/generate.c reads it
function choose.first(problem, gpu, candidates, builds)
    local choice, s, config = { refusals = {}, index = 0 }, nil, nil
    while not s do
        local text, adapts = candidates(choice.index)
        if text then
            local judge = adapts and choose.adapt or space.resolve
            local ran, found, outcome = pcall(judge, problem, gpu, text)
            assert(ran or found ~= "not enough memory", found)
            s, config = ran and found or nil, outcome
            choice.refusals[choice.index] = not s and (ran and outcome or tostring(found)) or nil
        else
            s, config = assert(space.resolve(problem, gpu, ""))
        end
        choice.index = choice.index + (s and 0 or 1)
    end
    choice.config = space.text_of(s, config)
    choice.recipe = builds and variant.recipe(s, config)
    return choice
end

---@param problem Problem
---@param gpu Gpu
---@param text string
---@return table? recipe, string? reason
function choose.named(problem, gpu, text)
    local s, config = space.resolve(problem, gpu, text)
    if not s then
        return nil, config --[[@as string]]
    end
    return variant.recipe(s, config --[[@as Config]])
end

return choose
