-- Expands templates. A line that starts with @ is Lua, and ${expression} inserts a value.
-- Each template line becomes one line of Lua, so errors name the template's own line.

local files = require("files")

---@param line string
---@return string
local function translate(line)
    local code = line:match("^%s*@(.*)")
    if code then
        return code
    end
    local pieces, position = {}, 1
    for first, braced, after in line:gmatch("()%$(%b{})()") do
        pieces[#pieces + 1] = ("%q"):format(line:sub(position, first - 1))
        pieces[#pieces + 1] = "_text(" .. braced:sub(2, -2) .. ")"
        position = after
    end
    pieces[#pieces + 1] = ("%q"):format(line:sub(position))
    return "_lines[#_lines + 1] = " .. table.concat(pieces, " .. ") .. ";"
end

---Floats are refused, since their text depends on the locale.
---@param value any
---@return string
local function text(value)
    if type(value) == "string" or type(value) == "boolean" or math.type(value) == "integer" then
        return tostring(value)
    end
    local kind = math.type(value) or type(value)
    error("${} needs a string, an integer or a boolean, not " .. kind, 2)
end

---@type table<string, function>
local compiled = {}

---@param name string
---@return function
local function compile(name)
    if not compiled[name] then
        local file = name .. ".cu.in"
        local code = {}
        for line in assert(files[file], "there is no file " .. file):gmatch("([^\n]*)\n") do
            code[#code + 1] = translate(line)
        end
        local chunk = "local _ENV, _lines, _text = ...; " .. table.concat(code, "\n")
        compiled[name] = assert(load(chunk, "@" .. file, "t"))
    end
    return compiled[name]
end

---A template sees `values`, Lua's globals, include(name) and next_line().
---@param name string
---@param values table<string, any>
---@return string
return function(name, values)
    local lines = {}
    local scope = setmetatable(values, { __index = _G })
    function scope.include(other)
        compile(other)(scope, lines, text)
    end
    function scope.next_line()
        return #lines + 1
    end
    scope.include(name)
    return table.concat(lines, "\n") .. "\n"
end
