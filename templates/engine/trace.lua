-- Follows what the rules do with a problem's sizes, so that C and exported headers can repeat it
-- for other sizes. Arithmetic on a traced size gives a formula. A comparison narrows the range in
-- which a formula's value must lie, so the same answers hold for any sizes within all the ranges.
--
-- Lua does not let == and ~= be followed: compare sizes with integers.equal and integers.divides.

---@class Formula the twin of `formula` in runtime/codegen/recipe.c
---@field op string
---@field a any an operand; or an input's place, or a constant's value
---@field b any
---@field value integer for the sizes at hand
---@field low integer
---@field high integer
---@field key string equal for equal formulas

local trace = {}

local Traced = {}

---@type Formula[], table<string, Formula>
local formulas, by_key = {}, {}

---@param x any
---@return boolean
function trace.is_traced(x)
    return getmetatable(x) == Traced
end

---@param x any
---@return any value which may be another for other sizes
function trace.peek(x)
    return trace.is_traced(x) and x.value or x
end

---@param op string
---@param a any
---@param b any
---@param value integer
---@return any
local function formula(op, a, b, value)
    local key = op .. " " .. (b and a.key .. " " .. b.key or a)
    if not by_key[key] then
        local made = { op = op, a = a, b = b, value = value, key = tostring(#formulas) }
        made.low, made.high = math.mininteger, math.maxinteger
        by_key[key], formulas[#formulas + 1] = setmetatable(made, Traced), made
    end
    return by_key[key]
end

---@param x any
---@return Formula
local function as_formula(x)
    return trace.is_traced(x) and x or formula("constant", math.tointeger(x), nil, x)
end

---@param a any
---@param b any
---@return boolean
local function is_less(a, b)
    if not trace.is_traced(a) then
        return not is_less(b, a + 1)
    elseif trace.is_traced(b) then
        return is_less(a - b, 0)
    elseif a.value < b then
        a.high = math.min(a.high, b - 1)
    else
        a.low = math.max(a.low, b)
    end
    return a.value < b
end

---@param x any
---@return any value which is the same for all the sizes that the trace serves
function trace.fix(x)
    if trace.is_traced(x) then
        x.low, x.high = x.value, x.value
    end
    return trace.peek(x)
end

---Makes the trace serve only the sizes at hand.
function trace.fix_all()
    for _, each in ipairs(formulas) do
        trace.fix(each.op == "input" and each)
    end
end

---@param op string as C's evaluation knows it
---@param compute fun(a: integer, b: integer): integer
---@param divides boolean? C does not check a division, so the ranges must keep it safe
---@return fun(a: integer, b: integer): integer operation on integers, traced or not
function trace.operation(op, compute, divides)
    return function(a, b)
        if not (trace.is_traced(a) or trace.is_traced(b)) then
            return compute(a, b)
        end
        assert(not divides or a >= 0 and b > 0, "a size is negative, or is divided by zero")
        return formula(op, as_formula(a), as_formula(b), compute(trace.peek(a), trace.peek(b)))
    end
end

for event, op in pairs({ __add = "+", __sub = "-", __mul = "*", __idiv = "//", __mod = "%" }) do
    local compute = assert(load("local a, b = ... return a " .. op .. " b"))
    Traced[event] = trace.operation(op, compute, op == "//" or op == "%")
end

Traced.__lt = is_less

function Traced.__le(a, b)
    return not is_less(b, a)
end

function Traced.__concat(a, b)
    return trace.fix(a) .. trace.fix(b)
end

---@param place integer|string where the size will be found: in a form, or by name
---@param value integer
---@return integer
function trace.input(place, value)
    return formula("input", place, nil, value)
end

---@param holder table with the places of its sizes, and perhaps with more such tables
local function follow(holder)
    for name, place in pairs(holder.places or {}) do
        holder[name] = trace.input(place, holder[name])
    end
    for _, member in pairs(holder) do
        if type(member) == "table" and not trace.is_traced(member) then
            follow(member)
        end
    end
end

---Starts a new trace, of every size in `form`.
---@param form table
function trace.begin(form)
    formulas, by_key = {}, {}
    follow(form)
end

---@param outputs any[] integers, traced or not
---@return table[] list of the formulas that the outputs and the ranges need, operands first
---@return integer[] places of the outputs in it, from 0
function trace.finish(outputs)
    local list, place_of, places = {}, {}, {}
    ---@param f Formula
    ---@return integer
    local function add(f)
        if not place_of[f] then
            local a, b = f.b and add(f.a) or f.a, f.b and add(f.b) or 0
            place_of[f] = #list
            table.insert(list, { op = f.op, a = a, b = b, low = f.low, high = f.high })
        end
        return place_of[f]
    end
    for _, f in ipairs(formulas) do -- first, so that other sizes are turned away soon
        if f.low > math.mininteger or f.high < math.maxinteger then
            add(f)
        end
    end
    for n, output in ipairs(outputs) do
        places[n] = add(as_formula(output))
    end
    return list, places
end

return trace
