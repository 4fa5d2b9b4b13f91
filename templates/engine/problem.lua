-- The problem that families and operators see: the runtime's canonical form, and what follows.

local integers = require("integers")
local operators = require("operators")
local types = require("types")

---@class Axis
---@field extent integer
---@field [string] integer the stride of x, of the result and of each companion

---@class Gpu
---@field sm integer
---@field multiprocessors integer

---@class Operand an array that a call names: see runtime/problem/operands.h
---@field name string
---@field type Type
---@field lies_as string the operand whose strides it has
---@field is_written boolean
---@field is_optional boolean
---@field is_list boolean it has a length of its own, as offsets do
---@field alias string? an input's type in a kernel
---@field struct string? and in the user's code, if it is a struct

---@class Segments as gsum_segments describes them
---@field count integer
---@field has_ends boolean
---@field is_gathered boolean
---@field gathers_all boolean
---@field is_keyed boolean gsum makes its offsets and indices from keys
---@field is_made boolean they are the results, and nothing is reduced
---@field key_stride integer
---@field offset_stride integer
---@field index_stride integer
---@field result_stride integer
---@field sources integer x's extent along the axis

---@class Member
---@field op string
---@field template string
---@field result Type
---@field is_real boolean even for complex values
---@field exact boolean this and the rest are as for a problem with that operator alone
---@field needs_elements boolean
---@field state_bytes integer
---@field state_tag integer

---@class Problem
---From runtime/problem/form.h and runtime/problem/operation.h. Any size may be traced.
---@field kind string
---@field op string
---@field template string the operator's
---@field members Member[] if the operator is a product
---@field operands Operand[]
---@field input Type
---@field parameters Type[]
---@field value Type what the operator is given
---@field converts boolean `value` was asked for, or is what two types of input have in common
---@field result Type once it is finished
---@field second Type?
---@field map string?
---@field code string?
---@field indexed boolean
---@field has_mask boolean the input `where` says which elements are present
---@field skipnan boolean
---@field exact boolean
---@field partial boolean each result is a state
---@field merges boolean each element is a state
---@field overlap boolean its kernels are dependent launches
---@field op_number integer
---@field state_bytes integer
---@field state_tag integer
---@field needs_elements boolean there is no answer for none, without an initial value
---@field complex_total boolean a complex result may also have a real total
---@field largest_result integer? that the type of an index or a count holds, if that is a limit
---@field most_count integer elements in a result, by the same limit
---@field takes_initial boolean
---@field ddof number
---@field given_accumulator_bytes integer
---@field layout "whole"|"rows"|"columns"|"strided"
---@field segments Segments? unless it is dense
---@field each boolean it is a list, with a result for each array
---@field count integer elements in each result, or along the axis that segments cut up
---@field results integer
---@field span integer elements from the input's first to its last
---@field starts table<string, integer> where x, y, z, w, i and result begin, for the caller
---@field kept Axis[] smallest stride first; never empty here
---@field reduced Axis[] likewise
---Derived here:
---@field lines integer runs of `count` elements, one for each place on the kept axes
---@field inputs Operand[] those that are read at each element
---@field outputs Operand[]
---@field companions string[] what moves along with x: some of y, z, w and i
---@field closest Axis the axis along which vectors lie
---@field may_be_absent boolean an item may be left out: see fragments/item.cu.in
---@field may_be_empty boolean a result with no elements may need an answer, whatever the operator
---@field may_fault boolean? its kernels may find a mistake, and report it
---@field wraps boolean it is arithmetic from integers to an integer, modulo 2^64
---@field in_f64 boolean the values or the result have more digits than an f32 has
---@field widest integer bytes in the widest load
---@field loaded_bytes integer for one element, from all inputs
---@field bytes integer loaded in all
---@field index_bytes integer
---@field operator Operator
---@field item_bytes integer at most
---@field accumulator_bytes integer
---@field partial_bytes integer at most, that a block hands on for each slot

---An empty list of axes gets one that goes nowhere, so that no family needs a special case.
---@param problem Problem
---@return Axis
local function nowhere(problem)
    local axis = { extent = 1 }
    for name in pairs(problem.starts) do
        axis[name] = 0
    end
    return axis
end

---@param problem Problem
local function sort_operands(problem)
    problem.inputs, problem.outputs, problem.companions = {}, {}, {}
    problem.loaded_bytes = problem.input.bytes
    for _, operand in ipairs(problem.operands) do
        if operand.is_written then
            table.insert(problem.outputs, operand)
        elseif operand.lies_as == operand.name and not operand.is_list then
            operand.alias = operand.name == "where" and "Mask" or operand.name:upper()
            local struct = "Input" .. (operand.name == "x" and "" or operand.alias)
            operand.struct = operand.type.category == "struct" and struct or nil
            table.insert(problem.inputs, operand)
        end
    end
    for n = 2, #problem.inputs do
        problem.companions[n - 1] = problem.inputs[n].name
        problem.loaded_bytes = problem.loaded_bytes + problem.inputs[n].type.bytes
    end
    problem.companions[#problem.companions + 1] = problem.indexed and "i" or nil
end

---@param problem Problem
---@return Problem
return function(problem)
    if problem.kind == "list" then -- each call has its own count, so the rules prepare for many
        problem.count = 1 << 36
    end
    local bytes, segments = problem.input.bytes, problem.segments
    local in_line = segments and not segments.is_made and integers.max(segments.count, 1) or 1
    problem.lines = problem.results // in_line
    sort_operands(problem)
    problem.kept[1] = problem.kept[1] or nowhere(problem)
    problem.reduced[1] = problem.reduced[1] or nowhere(problem)
    problem.closest = problem.layout == "columns" and problem.kept[1] or problem.reduced[1]
    problem.may_be_absent = problem.skipnan or problem.has_mask
    problem.may_be_empty = segments ~= nil or problem.has_mask or problem.merges or problem.each
    problem.may_fault = problem.merges
        or segments ~= nil
        or problem.largest_result and problem.takes_initial and types.is_integer(problem.result)
            and not problem.partial
    operators.choose_arithmetic(problem)
    problem.widest = 16 % bytes == 0 and 16 or bytes
    problem.bytes = problem.count * (problem.each and 1 or problem.lines) * problem.loaded_bytes
    local longest = segments and integers.max(problem.count, segments.sources) or problem.count
    problem.index_bytes = integers.max(longest, 1) * problem.lines < 1 << 32 and 4 or 8

    problem.operator = operators.describe(problem)
    problem.accumulator_bytes = problem.operator.accumulator_bytes
    problem.item_bytes = problem.operator.item_bytes or problem.value.bytes
    if problem.has_mask then -- which adds a flag, and padding
        local item = problem.item_bytes
        problem.item_bytes = item + math.min(item & -item, 16)
    end
    local total = problem.accumulator_bytes
    problem.partial_bytes = segments and 2 * total + (total % 16 == 0 and 16 or 8) or total
    return problem
end
