-- Expands templates. A line that starts with @ is Lua, and ${expression} inserts a value.
-- Each template line becomes one line of Lua, so errors name the template's own line.

local files = require("files")
local trace = require("trace")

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
    value = trace.fix(value)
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

---A template sees `values`, Lua's globals, and these:
---  include(name, more)  expands another, and gives what that returns. With `more`, the other sees
---                       those values too, and what it sets stays there.
---  as_one(call, ...)    makes one piece of all that the call emits, which no later step looks into
---@param name string
---@param values table<string, any>
---@return string[] lines, any returned by the template
local function expand_lines(name, values)
    local lines = {}
    ---@param scope table<string, any>
    ---@param outer table<string, any>
    ---@return table<string, any>
    local function open(scope, outer)
        function scope.include(other, more)
            return compile(other)(more and open(more, scope) or scope, lines, text)
        end
        return setmetatable(scope, { __index = outer })
    end
    function values.as_one(call, ...)
        local first = #lines + 1
        call(...)
        local piece = table.concat(lines, "\n", first) .. "\n"
        table.move({ piece }, 1, #lines + 2 - first, first, lines)
    end
    return lines, open(values, _G).include(name)
end

---@param name string
---@param values table<string, any>
---@param revise (fun(lines: string[]): string[])?
---@return string text, any returned by the template
return function(name, values, revise)
    local lines, returned = expand_lines(name, values)
    return table.concat(revise and revise(lines) or lines, "\n") .. "\n", returned
end
