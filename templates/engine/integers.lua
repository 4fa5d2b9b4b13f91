-- Integer arithmetic that the families' rules share.

local integers = {}

---@param n integer
---@param divisor integer
---@return integer
function integers.ceil_div(n, divisor)
    return (n + divisor - 1) // divisor
end

---@param a integer
---@param b integer
---@return integer
function integers.gcd(a, b)
    while b ~= 0 do
        a, b = b, a % b
    end
    return a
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
