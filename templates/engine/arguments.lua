-- Lays out the two parameters that every kernel takes, for the templates, C and exported headers.

local integers = require("integers")
local types = require("types")

local arguments = {}

---@class Field
---@field name string by which runtime/codegen/recipe.c knows it
---@field declared string
---@field offset integer

---@param operand Operand
---@return string name of its elements' type in a kernel
function arguments.type_of(operand)
    if operand.alias or operand.type.name == "state" then
        return operand.alias or "State"
    end
    return operand.name == "second_result" and types.stored(operand.type) or "Result"
end

---@param plan Plan
---@return Field[] fields of Call, integer bytes
function arguments.call(plan)
    local problem, last = plan.problem, plan.config.finish == "last"
    local fields, offset = {}, 0
    ---@param wanted any
    ---@param declared string
    ---@param bytes integer
    local function add(wanted, declared, bytes)
        if wanted then
            local name = declared:match("([%w_]+)[%[%]%d]*$")
            table.insert(fields, { name = name, declared = declared, offset = offset })
            offset = offset + bytes
        end
    end
    for _, operand in ipairs(problem.operands) do
        local qualifier = operand.is_written and "" or "const "
        add(true, qualifier .. arguments.type_of(operand) .. "* " .. operand.name, 8)
    end
    local initial, words = problem.takes_initial and not problem.partial, (problem.result.bytes + 7) // 8
    add(problem.exact or plan.config.finish == "two", "u8* plain", 8)
    add(last, "u64* mailboxes", 8)
    add(last, "Scratch scratch", 2)
    add(last, "i16 pass", 2)
    add(initial, "InitialPlace initial_place", 4)
    offset = integers.ceil_div(offset, 8) * 8
    add(initial, ("u64 initial_value[%d]"):format(words), 8 * words)
    add(problem.partial, "i64 index_offset", 8)
    add(problem.may_fault, "Report report", 32)
    add(#problem.parameters > 0, ("u64 parameters[%d][2]"):format(#problem.parameters), 16 * #problem.parameters)
    return fields, offset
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
