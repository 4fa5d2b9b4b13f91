-- The operators: each one's template, and the size of its accumulator.
--
-- A template defines the following, and knows nothing of how items are loaded or shared out:
--   Acc, identity() and combine(a, b)
--   fold(items)               a tile of items as one Acc
--   Chain                     one thread's running total
--   finish(total, sizes)      and finish_second, for a second result
--   finish_with(total, initial, sizes)   if it takes an initial value
-- A partial state holds the Acc, unless the template sets `saves` and has save and restore. It
-- names the marks that such a state may have in `state_marks`.

local types = require("types")

---@class Operator
---@field template string
---@field accumulator_bytes fun(problem: Problem): integer
---@field item ("indexed"|"pair")? what an Item holds beside its value
---@field costly boolean? whether combine takes many instructions

---@param problem Problem
---@return integer
local function widest(problem)
    return problem.complex_total and 16 or 8
end

---A partial state must say whether its integers have wrapped, so it cannot let them.
---@param problem Problem
---@return "adding"|"compensated"|"long" template that has the Acc of a sum
local function way_to_add(problem)
    if problem.op == "count_nonzero" or problem.wraps and not problem.partial then
        return "adding"
    elseif not types.inexact(problem.value) then
        return "long"
    end
    return types.is_integer(problem.result) and "compensated" or "adding"
end

---@param problem Problem
---@return integer words in the Acc of operators/long.cu.in
local function long_words(problem)
    local multiplies = problem.op == "sumsq" or problem.op == "dot"
    local longer = multiplies and problem.value.bytes == 8 or problem.merges
    return longer and problem.op ~= "mean" and 3 or 2
end

---@param problem Problem
---@return integer
local function sum(problem)
    local bytes = { adding = widest(problem), compensated = 16, long = 8 * long_words(problem) }
    return bytes[way_to_add(problem)]
end

---@param problem Problem
---@return integer
local function product(problem)
    if not types.inexact(problem.value) then
        return problem.wraps and not problem.partial and 8 or 24
    end
    return 2 * widest(problem)
end

---@param problem Problem
---@return integer
local function number(problem)
    return math.max(problem.value.bytes, 4)
end

---@param problem Problem
---@return integer
local function squares(problem)
    return types.is_double(problem.value) and 24 or 8
end

---@param problem Problem
---@return integer
local function mean(problem)
    if not types.inexact(problem.value) then
        return 16
    end
    return problem.skipnan and 2 * widest(problem) or widest(problem)
end

---@param problem Problem
---@return integer
local function arg(problem)
    return 2 * math.max(number(problem), problem.merges and 8 or problem.index_bytes)
end

---@param problem Problem
---@return integer
local function moments(problem)
    local bytes = 8 + (problem.value.category == "complex" and 16 or 8) + squares(problem)
    return bytes + (problem.value.category == "complex" and bytes % 16 or 0)
end

---@param problem Problem
---@return integer
local function custom(problem)
    local bytes = problem.given_accumulator_bytes
    return ((bytes > 0 and bytes or problem.result.bytes) + 3) // 4 * 4
end

---@param bytes integer
---@return fun(problem: Problem): integer
local function always(bytes)
    return function()
        return bytes
    end
end

---@param problem Problem
---@return integer
local function two_numbers(problem)
    return 2 * number(problem)
end

local operators = { way_to_add = way_to_add, long_words = long_words }

---@type table<string, Operator>
operators.by_name = {}

---@param names string
---@param template string
---@param bytes fun(problem: Problem): integer
---@param traits { item: ("indexed"|"pair")?, costly: boolean? }?
local function define(names, template, bytes, traits)
    traits = traits or {}
    for name in names:gmatch("%S+") do
        operators.by_name[name] = {
            template = template,
            accumulator_bytes = bytes,
            item = traits.item,
            costly = traits.costly,
        }
    end
end

define("sum sumabs sumsq count_nonzero", "sum", sum)
define("dot", "sum", sum, { item = "pair" })
define("prod", "prod", product)
define("mean", "mean", mean)
define("min max", "extreme", number)
define("minmax", "minmax", two_numbers)
define("argmin argmax", "arg", arg, { item = "indexed" })
define("any all", "logic", always(4))
define("and or xor", "logic", number)
define("norm", "norm", squares)
define("var std meanvar", "variance", moments, { costly = true })
define("logsumexp", "logsumexp", always(16), { costly = true })
define("custom", "custom", custom)

return operators
