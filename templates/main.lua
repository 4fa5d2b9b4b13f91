-- What the runtime calls. Each function gives its answer, or nil and the reason for refusing.

---@type table<string|integer, string> the text of each file by name, and the names in order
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

---@param module string
---@param name string
---@return fun(form: Problem, gpu: Gpu, text: string, layer: string?): any, string?
local function entry(module, name)
    return function(form, gpu, text, layer)
        return require(module)[name](require("problem")(form), gpu, text, layer)
    end
end

return {
    config = entry("space", "spell"),
    starts = entry("candidates", "starts"),
    neighbours = entry("candidates", "neighbours"),
    nearby = entry("candidates", "nearby"),
    all = entry("candidates", "all"),
    layer = entry("sweep", "layer"),
    blocks = entry("variant", "blocks"),
    variant = entry("variant", "build"),
    header = entry("export/header", "build"),
}
