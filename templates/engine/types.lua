-- How gsum's types are spelled in CUDA, and what they widen to.

---@class Type
---@field name string
---@field bytes integer
---@field category "bool"|"signed"|"unsigned"|"float"|"complex"|"none"|"struct"

local types = {}

local letters = { bool = "i", signed = "i", unsigned = "u", float = "f", complex = "c" }

---@param t Type
---@return string name of the type in memory
function types.stored(t)
    return t.name == "bool" and "boolean" or t.name
end

---@param t Type
---@return string name of the type in which arithmetic on it starts
function types.number(t)
    return letters[t.category] .. math.max(32, t.bytes * 8)
end

---@param t Type
---@return integer bytes of that type
function types.number_bytes(t)
    return math.max(t.bytes, 4)
end

---@param t Type
---@return string name of the widest type of its category
function types.wide(t)
    return t.category == "complex" and "c128" or letters[t.category] .. "64"
end

---@param t Type
---@return boolean
function types.inexact(t)
    return t.category == "float" or t.category == "complex"
end

---@param t Type
---@return boolean
function types.is_integer(t)
    return t.category == "signed" or t.category == "unsigned"
end

---@param t Type
---@return boolean
function types.is_double(t)
    return t.name == "f64" or t.name == "c128"
end

return types
