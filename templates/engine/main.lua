-- What the runtime calls. Each function gives its answer, or nil and the reason for refusing.

---@type table<string, string> the text of each file by name
local files = ...

local modules = { files = files }

---@param name string
---@return any
function require(name) -- luacheck: ignore 121
    if modules[name] == nil then
        local file = name .. ".lua"
        local text = assert(files[file], "there is no file " .. file)
        modules[name] = assert(load(text, "@" .. file, "t"))()
    end
    return modules[name]
end

---@param traced boolean whether to follow the form's sizes
---@param module string
---@param name string of a function in it
---@param form Problem
---@param ... any the GPU, and then the function's own
---@return any answer, string? reason
return function(traced, module, name, form, ...)
    require("trace").begin(traced and form or {})
    local answer, reason = require(module)[name](require("problem")(form), ...)
    require("trace").begin({}) -- or its formulas would stay in memory until the next call
    return answer, reason
end
