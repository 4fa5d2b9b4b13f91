-- Takes the first of some candidate configs that suits a problem, or else the default.

local launch = require("launch")
local space = require("space")
local variant = require("variant")

local choose = {}

---Gives a candidate's config and, if it was tuned for another class, the problem that it won on.
---@alias Candidates fun(n: integer): string?, Problem?

---An operator that needs many registers can run at half speed with a plain sum's winner, and its
---own winner may have too few threads for a sum. A whole array's winner may use every register, so
---a larger tile would spill from them, as would one that takes more work.
---@param problem Problem
---@param lender Problem
---@return boolean
local function needs_like_registers(problem, lender)
    local own, lent = problem.operator, lender.operator
    if own.registers ~= lent.registers or lent.two_passes and not own.two_passes then
        return false
    elseif problem.layout ~= "whole" or not own.two_passes then
        return true
    end
    return lent.two_passes == true
        and problem.input.category == lender.input.category
        and problem.input.bytes >= lender.input.bytes
        and (lender.may_be_absent or not problem.may_be_absent)
        and (problem.result.name == lender.result.name or not problem.result_given)
end

---@param s Space
---@param config Config
---@return integer
local function blocks_of(s, config)
    return launch.schedule(s.problem, s.gpu, config, s.family.tiling(s.problem, config)).blocks
end

---@param problem Problem
---@param gpu Gpu
---@param text string
---@param lender Problem?
---@param usual fun(): string? the problem's default config
---@return Space? found, Config|string config_or_reason
local function judge(problem, gpu, text, lender, usual)
    if not lender or problem.layout == "whole" then
        return space.resolve(problem, gpu, text)
    end
    -- Along axes, a small change of shape can leave most of a config's threads idle. A family's
    -- rule follows such changes, so another class is a guide only if the rule treats the two alike.
    if usual() ~= space.spell(lender, gpu, "") then
        return nil, "that problem has another default config"
    end
    local s, config = space.resolve(problem, gpu, text)
    local here = s and blocks_of(s, config --[[@as Config]])
    if here and here < 2 * gpu.multiprocessors then
        local there = blocks_of(assert(space.resolve(lender, gpu, text)))
        if 5 * here < 3 * there then -- with so few, it can take half as long again
            local counts = here .. " blocks here, against " .. there .. " there"
            return nil, "it would launch only " .. counts
        end
    end
    return s, config
end

---@param problem Problem
---@param gpu Gpu
---@param candidates Candidates
---@param builds boolean whether to give its recipe too
---@return table choice as runtime/codegen/generate.c reads it
function choose.first(problem, gpu, candidates, builds)
    local choice, default, s, config = { refusals = {}, index = 0 }, nil, nil, nil
    local function usual()
        default = default or space.spell(problem, gpu, "")
        return default
    end
    while not s do
        local text, lender = candidates(choice.index)
        lender = lender and require("problem")(lender)
        if not text then
            s, config = assert(space.resolve(problem, gpu, ""))
        elseif not lender or needs_like_registers(problem, lender) then
            local ran, found, outcome = pcall(judge, problem, gpu, text, lender, usual)
            assert(ran or found ~= "not enough memory", found)
            s, config = ran and found or nil, outcome
            choice.refusals[choice.index] = not s and (ran and outcome or tostring(found)) or nil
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
