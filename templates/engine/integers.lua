-- Integer arithmetic that the families' rules share. It also takes the sizes of trace.lua.

local trace = require("trace")

local integers = {}

integers.min = trace.operation("min", math.min)
integers.max = trace.operation("max", math.max)
integers.ceil_div = trace.operation("ceil_div", function(n, divisor)
    return (n + divisor - 1) // divisor
end, true)

---@param a integer
---@param b integer
---@return boolean
function integers.equal(a, b)
    return a <= b and b <= a
end

---@param divisor integer
---@param n integer
---@return boolean
function integers.divides(divisor, n)
    return n % divisor <= 0
end

---The least power of two from `low` to `high` that is at least n, or else `high`.
---@param n integer
---@param low integer
---@param high integer
---@return integer
function integers.power_of_two(n, low, high)
    local power = low
    while power < n and power < high do
        power = power * 2
    end
    return power
end

return integers
