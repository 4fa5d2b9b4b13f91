-- Makes a config concrete: its source, and how to launch that.

local arguments = require("arguments")
local expand = require("expand")
local operators = require("operators")
local parameters = require("parameters")
local passes = require("passes")
local prune = require("prune")
local trace = require("trace")
local types = require("types")

local variant = {}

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

---A limit on the kernel's registers, where the compiler would take more than it needs, or too few.
---Split tiles often have just the blocks that fit at once, and one register too many would leave
---some for a second wave. Sums of f32 would take many more for a second pass that they seldom need.
---@param problem Problem
---@param config Config
---@return integer?
local function most_registers(problem, config)
    if problem.map or problem.code or not config.items then
        return nil
    end
    local operator, loads, total_bytes = problem.operator, config.items, problem.accumulator_bytes
    local in_a_load = (config.vector or problem.input.bytes) // problem.input.bytes
    local in_flight = loads * math.max(in_a_load * problem.loaded_bytes, 4)
    local f32 = problem.value.name == "f32"
        and not (problem.skipnan or problem.in_f64 or problem.merges or problem.exact)
    local one_chain = problem.layout ~= "columns" and (config.rows or 1) == 1
    local small = not operator.two_passes and total_bytes <= 8 and in_a_load <= 4
    local columns = problem.layout == "columns" and not config.rows
    local long_rows = problem.layout == "rows" and one_chain and in_flight == 128 and loads <= 8
    local split = config.finish ~= "one" and (columns or long_rows)
    local redoes = operator.redoes_in_f64 and one_chain
    local whole_split = problem.layout == "whole" and config.finish ~= "one"
    local lightly_masked = whole_split and problem.has_mask and total_bytes <= 16
        and not (operator.redoes_in_f64 or operator.two_passes and not operator.item)
    if in_flight <= 128 and (f32 and redoes and total_bytes <= 24 or split and small) then
        return 64
    elseif in_flight <= 128 and lightly_masked and not problem.exact then
        return 64
    elseif config.block > 256 then
        return nil
    end
    -- Left alone, the compiler takes just over 128 for several operators, and for exact f64 it
    -- saves registers by waiting for its loads.
    local heavy = redoes and total_bytes > 24 and total_bytes <= 64
        or problem.exact and types.is_double(problem.value) and total_bytes <= 24
    local wide_columns = f32 and not problem.has_mask and small and columns and in_flight == 256
    return (whole_split and heavy and in_flight <= 128 or wide_columns) and 128 or nil
end

---@param s Space
---@param plan Plan
---@return string
function variant.source(s, plan)
    local problem, config, scope = plan.problem, plan.config, operators.scope(plan.problem)
    scope.plan, scope.config, scope.tiling, scope.family = plan, config, plan.tiling, s.family.name
    scope.input, scope.operator, scope.arguments = problem.input, problem.operator, arguments
    scope.settings = compiled_settings(s, config)
    scope.most_registers = plan.tiling.registers
        or not problem.segments and most_registers(problem, config)
    scope.converts = problem.op ~= "custom" and (problem.map or problem.converts)
    scope.cache_qualifier = parameters.cache_policy(config.cache).qualifier
    return (expand(s.family.frame or "kernel", scope, prune))
end

---@param s Space
---@param config Config
---@return table recipe as runtime/codegen/recipe.c reads it
function variant.recipe(s, config)
    if s.family.is_users and config.finish == "last" then
        config.finish = "two" -- it would wait for ever for a slot that the family did not deliver
    end
    local problem, plan = s.problem, passes.plan(s, config)
    local recipe = { source = variant.source(s, plan), passes = {}, offsets = {} }
    recipe.never_fuses = problem.exact and problem.map -- or its values would vary with the config
    recipe.dependent = problem.overlap and s.gpu.sm >= 90
    local fields, call_bytes = arguments.call(plan)
    recipe.call_bytes = call_bytes
    for _, field in ipairs(fields) do
        recipe.offsets[field.name] = field.offset
    end
    local numbers = { 0, 0 }
    if problem.results > 0 then
        recipe.passes, numbers = plan.passes, { plan.mailbox_bytes, plan.plain_bytes }
    end
    for _, pass in ipairs(recipe.passes) do
        assert(pass.blocks >= 1 and pass.blocks < 1 << 31, "a launch has too many blocks")
        table.insert(numbers, pass.blocks)
    end
    for _, size in ipairs(arguments.sizes(plan)) do
        table.insert(numbers, size[2])
    end
    recipe.formulas, recipe.numbers = trace.finish(numbers)
    return recipe
end

return variant
