-- The problem that families and operators see: the runtime's canonical form, and what follows.

local exact = require("exact")
local operators = require("operators")
local types = require("types")

---@class Axis
---@field extent integer
---@field stride integer of the first input, x
---@field result_stride integer
---@field [string] integer the stride of each companion

---@class Gpu
---@field sm integer
---@field multiprocessors integer

---@class Problem
---From runtime/problem/form.h and runtime/problem/operation.h:
---@field op string
---@field input Type
---@field others Type[]
---@field parameters Type[]
---@field value Type what the operator is given
---@field converts boolean `value` was asked for, or is what two types of input have in common
---@field result Type once it is finished
---@field second Type?
---@field map string?
---@field code string?
---@field indexed boolean
---@field skipnan boolean
---@field exact boolean
---@field partial boolean each result is a state
---@field merges boolean each element is a state
---@field overlap boolean its kernels are dependent launches
---@field op_number integer
---@field state_bytes integer
---@field state_tag integer
---@field needs_elements boolean there is no answer for none, without an initial value
---@field two_passes boolean fold needs all of a tile's values at once
---@field complex_total boolean a complex result may also have a real total
---@field largest_result integer? that the type of an index or a count holds, if that is a limit
---@field most_count integer elements in a result, by the same limit
---@field takes_initial boolean
---@field ddof number
---@field given_accumulator_bytes integer
---@field layout "whole"|"rows"|"columns"|"strided"
---@field count integer elements in each result
---@field results integer
---@field span integer elements from the input's first to its last
---@field starts table<string, integer> where x, y, z, w, i and result begin, for the caller
---@field kept Axis[] smallest stride first; never empty here
---@field reduced Axis[] likewise
---Derived here:
---@field companions string[] what moves along with x: some of y, z, w and i
---@field closest Axis the axis along which vectors lie
---@field wraps boolean it is arithmetic from integers to an integer, modulo 2^64
---@field in_f64 boolean the values or the result have more digits than an f32 has
---@field costly boolean combining two totals takes many instructions
---@field widest integer bytes in the widest load
---@field loaded_bytes integer for one element, from all inputs
---@field bytes integer loaded in all
---@field index_bytes integer
---@field item_bytes integer at most
---@field accumulator_bytes integer

---An absent list of axes gets one that goes nowhere, so that no family needs a special case.
---@return Axis
local function nowhere()
    return { extent = 1, stride = 0, result_stride = 0, y = 0, z = 0, w = 0, i = 0 }
end

---@param problem Problem
---@return integer
local function item_bytes(problem)
    local item = operators.by_name[problem.op].item
    if problem.merges then
        return problem.state_bytes
    elseif problem.op == "custom" or item == "indexed" then
        return problem.accumulator_bytes
    end
    return problem.value.bytes * (item == "pair" and 2 or 1)
end

---@param problem Problem
---@return integer
local function accumulator_bytes(problem)
    if problem.exact then
        return exact.accumulator_bytes(problem)
    end
    local bytes = operators.by_name[problem.op].accumulator_bytes(problem)
    return problem.merges and (bytes + 8 + 15) // 16 * 16 or bytes -- with the count of elements
end

---@param problem Problem
---@return Problem
return function(problem)
    local bytes = problem.input.bytes
    problem.kept[1] = problem.kept[1] or nowhere()
    problem.reduced[1] = problem.reduced[1] or nowhere()
    problem.closest = problem.layout == "columns" and problem.kept[1] or problem.reduced[1]
    problem.wraps = not types.inexact(problem.value) and types.is_integer(problem.result)
    problem.in_f64 = types.is_double(problem.value) or types.is_double(problem.result)
        or not types.inexact(problem.result)
    problem.widest = 16 % bytes == 0 and 16 or bytes

    problem.companions, problem.loaded_bytes = {}, bytes
    for n, other in ipairs(problem.others) do
        problem.companions[n] = ("yzw"):sub(n, n)
        problem.loaded_bytes = problem.loaded_bytes + other.bytes
    end
    problem.companions[#problem.companions + 1] = problem.indexed and "i" or nil

    problem.bytes = problem.count * problem.results * problem.loaded_bytes
    problem.index_bytes = math.max(problem.count, 1) * problem.results < 1 << 32 and 4 or 8
    problem.accumulator_bytes = accumulator_bytes(problem)
    problem.costly = operators.by_name[problem.op].costly or false
    problem.item_bytes = item_bytes(problem)
    return problem
end
