-- The words that a kernel loads its inputs in.

---@class Word
---@field name string of its type
---@field bytes integer
---@field parts integer registers
---@field register string their letter in inline PTX

---@type Word[]
local words = {
    { name = "u8", bytes = 1, parts = 1, register = "h" },
    { name = "u16", bytes = 2, parts = 1, register = "h" },
    { name = "u32", bytes = 4, parts = 1, register = "r" },
    { name = "uint2", bytes = 8, parts = 2, register = "r" },
    { name = "uint4", bytes = 16, parts = 4, register = "r" },
    { name = "u64", bytes = 8, parts = 1, register = "l" },
    { name = "ulonglong2", bytes = 16, parts = 2, register = "l" },
}

---Only the compiler knows how a struct is aligned, and an exact sum also loads its own marks.
---@param problem Problem
---@param config Config
---@return Word[] those that may be needed
return function(problem, config)
    local vector, list = (config.vector or 0) // problem.input.bytes, {}
    for _, word in ipairs(words) do
        local needed = problem.exact ---@type any
        for _, input in ipairs(problem.inputs) do
            local bytes = input.type.bytes
            local fits = word.bytes == bytes or word.bytes == math.min(bytes * vector, 16)
            needed = needed or input.struct or fits and (word.register == "l") == (bytes >= 8)
        end
        list[#list + 1] = needed and word or nil
    end
    return list
end
