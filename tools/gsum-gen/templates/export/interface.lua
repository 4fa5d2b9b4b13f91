-- What an exported launcher takes, in the types of a CUDA C++ program.

local types = require("types")

---@class Argument
---@field name string
---@field declared string with its type
---@field type Type? of the elements that it points at; none for a value
---@field optional boolean? whether it may be null
---@field on_host string? the type of a parameter that is passed by its address

---@class Interface
---@field any_count boolean
---@field inputs Argument[]
---@field parameters Argument[]
---@field all Argument[] in order
---@field apart string[] each names two ranges of memory that must not overlap

local floats = { bool = "bool", f32 = "float", f64 = "double" }
local prefixes = { signed = "int", unsigned = "uint" }

---@param t Type
---@return string? name unless programs differ in how they spell it
local function spelled(t)
    return floats[t.name] or prefixes[t.category] and prefixes[t.category] .. t.bytes * 8 .. "_t"
end

---@param qualifier string
---@param t Type
---@param name string
---@return Argument
local function pointer(qualifier, t, name)
    return { name = name, type = t, declared = qualifier .. (spelled(t) or "void") .. "* " .. name }
end

---@param list Argument[]
---@param more Argument[]
local function append(list, more)
    table.move(more, 1, #more, #list + 1, list)
end

---Whether every array is one run forwards, so that its length can change and nothing else need.
---@param problem Problem
---@param family string
---@return boolean
local function takes_any_count(problem, family)
    for _, name in ipairs(problem.companions) do
        if problem.reduced[1][name] ~= 1 then
            return false
        end
    end
    return family == "whole" and problem.starts.x == 0
end

---@param problem Problem
---@return Argument[]
local function results(problem)
    local list = {}
    for n, output in ipairs(problem.outputs) do
        list[n] = pointer("", output.type, output.name)
        list[n].optional = output.is_optional
    end
    return list
end

---Arrays with gaps may interleave, so only the first element stands for one of those.
---@param problem Problem
---@param argument Argument
---@param key string its name among the problem's starts and strides
---@param any_count boolean
---@return string range as its address and its bytes
local function range_of(problem, argument, key, any_count)
    local low, span, elements = 0, 1, 1
    for _, axes in ipairs({ problem.kept, problem.reduced }) do
        for _, axis in ipairs(axes) do
            local reach = (axis.extent - 1) * axis[key]
            low, span = low + math.min(reach, 0), span + math.abs(reach)
            elements = elements * (reach ~= 0 and axis.extent or 1)
        end
    end
    local name, bytes = argument.name, argument.type.bytes
    if key ~= "result" and (any_count or problem.count == 0) then
        return ("%s, sizes.count * %d"):format(name, bytes)
    elseif span > elements then
        return ("%s, %d"):format(name, bytes)
    end
    low = (low + problem.starts[key]) * bytes
    local start = low == 0 and name or ("(const char*)%s - %d"):format(name, -low)
    return ("%s, %d"):format(start, span * bytes)
end

---@param problem Problem
---@param inputs Argument[]
---@param any_count boolean
---@return string[] pairs of an array that is written and any other
local function kept_apart(problem, inputs, any_count)
    local ranges, list = {}, {}
    for n, input in ipairs(inputs) do
        ranges[n] = range_of(problem, input, input.name, any_count)
    end
    for _, result in ipairs(results(problem)) do
        ranges[#ranges + 1] = range_of(problem, result, "result", any_count)
    end
    ranges[#ranges + 1] = "workspace, WORKSPACE_BYTES"
    for written = #inputs + 1, #ranges do
        for other = 1, written - 1 do
            list[#list + 1] = ranges[other] .. ", " .. ranges[written]
        end
    end
    return list
end

---@param problem Problem
---@param family string
---@return Interface
return function(problem, family)
    local inputs, parameters, all = {}, {}, {}
    for n, input in ipairs(problem.inputs) do
        inputs[n] = pointer("const ", input.type, input.name)
    end
    for n, t in ipairs(problem.parameters) do
        local name = "p" .. n - 1
        parameters[n] = spelled(t) and { name = name, declared = spelled(t) .. " " .. name }
            or { name = name, declared = "const void* " .. name, on_host = types.stored(t) }
    end
    local any_count = takes_any_count(problem, family)
    append(all, inputs)
    append(all, { any_count and { name = "count", declared = "long long count" } or nil })
    append(all, parameters)
    append(all, results(problem))
    append(all, {
        { name = "workspace", declared = "void* workspace" },
        { name = "stream", declared = "cudaStream_t stream = 0" },
    })
    if problem.takes_initial then
        local initial = pointer("const ", problem.result, "initial")
        initial.declared, initial.optional = initial.declared .. " = nullptr", true
        append(all, { initial })
    end
    return {
        any_count = any_count,
        inputs = inputs,
        parameters = parameters,
        all = all,
        apart = kept_apart(problem, inputs, any_count),
    }
end
