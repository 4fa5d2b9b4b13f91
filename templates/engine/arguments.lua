-- Lays out the two parameters that every kernel takes, for the templates, C and exported headers.

local integers = require("integers")
local types = require("types")

local ceil_div = integers.ceil_div

local arguments = {}

---@class Field
---@field name string by which runtime/codegen/recipe.c knows it
---@field type string
---@field offset integer

---@param operand Operand
---@return string name of its elements' type in a kernel
local function type_of(operand)
    if operand.alias or operand.type.name == "state" then
        return operand.alias or "State"
    end
    local has_own_type = operand.is_list or operand.is_written and operand.name ~= "result"
    return has_own_type and types.stored(operand.type) or "Result"
end

---@param plan Plan
---@return Field[] fields of Call
---@return integer bytes
function arguments.call(plan)
    local problem, last = plan.problem, plan.config.finish == "last"
    local fields, offset, widest = {}, 0, 8
    ---@param wanted any
    ---@param type string
    ---@param name string
    ---@param bytes integer
    ---@param alignment integer?
    local function add(wanted, type, name, bytes, alignment)
        if wanted then
            alignment = alignment or bytes
            offset, widest = ceil_div(offset, alignment) * alignment, math.max(widest, alignment)
            table.insert(fields, { name = name, type = type, offset = offset })
            offset = offset + bytes
        end
    end
    for _, operand in ipairs(problem.operands) do
        local qualifier = operand.is_written and "" or "const "
        add(true, qualifier .. type_of(operand) .. "*", operand.name, 8)
    end
    add(problem.exact or problem.segments or plan.config.finish == "two", "u8*", "plain", 8)
    add(last, "u64*", "mailboxes", 8)
    add(problem.kind == "list", "const i64*", "table", 8)
    add(problem.kind == "list", "u32", "entries", 4)
    add(problem.partial, "i64", "index_offset", 8)
    add(problem.may_fault, "Report", "report", 32, 8)
    add(last, "Scratch", "scratch", 2)
    add(last or plan.rounds, "i16", "pass", 2)
    if problem.takes_initial and not problem.partial then
        local bytes = problem.result.bytes
        local most = bytes & -bytes -- only the compiler knows how a struct is aligned
        local aligned = problem.result.category == "struct" and ("alignas(%d) "):format(most) or ""
        add(true, "InitialPlace", "initial_place", 4)
        add(true, aligned .. "Result", "initial_value", bytes, most)
    end
    for n, t in ipairs(problem.parameters) do
        add(true, types.stored(t), "p" .. n - 1, t.bytes)
    end
    return fields, ceil_div(offset, widest) * widest
end

---@param problem Problem
---@return string[] operands whose strides an Axis holds
function arguments.strided(problem)
    return { "x", "result", table.unpack(problem.companions) }
end

---@param plan Plan
---@return [string, integer][] members of Sizes, in order
function arguments.sizes(plan)
    local list = { table.unpack(plan.sizes) }
    for _, axes in ipairs({ "kept", "reduced" }) do
        for n, axis in ipairs(plan.problem[axes]) do
            local prefix = ("%s[%d]."):format(axes, n - 1)
            for _, name in ipairs({ "extent", table.unpack(arguments.strided(plan.problem)) }) do
                table.insert(list, { prefix .. name, axis[name] })
            end
            local reciprocal = (math.maxinteger // integers.max(axis.extent, 1) + 1) * 2
            table.insert(list, { prefix .. "reciprocal", reciprocal })
        end
    end
    return list
end

return arguments
