-- Adds the families in a user's folder to the built-in ones: see docs/families.md. They come last,
-- so none is ever a default: one runs only once it has won a race, or is asked for by name.

local expand = require("expand")
local files = require("files")
local parameters = require("parameters")
local space = require("space")
local trace = require("trace")

---@class UserFiles
---@field stem string the path of the two files, without their endings
---@field rules string
---@field template string

---Calls a function within the limits on a user's code, and gives its first result. An error that
---names no line is blamed on `file`.
---@alias Limited fun(file: string, call: function, ...: any): any

local user_families = {}

---@type Limited
local limited

---@type table<string, string> by name
local stems = {}

---@param holds any
---@param file string
---@param fault string
local function demand(holds, file, fault)
    if not holds then
        error(file .. ": " .. fault, 0)
    end
end

---@param value any
---@return boolean
local function is_integer(value)
    return type(value) == "number" and math.type(value) == "integer"
end

---@param text string as any editor saves it
---@return string
local function plain(text)
    return (text:gsub("^\u{feff}", ""):gsub("\r\n?", "\n"):gsub("[^\n]$", "%0\n"))
end

---The compiler quotes a faulty line, so each line of code says where it came from.
---@param template string
---@param file string
---@return string
local function with_origins(template, file)
    local number = 0
    return (template:gsub("([^\n]*)\n", function(line)
        number = number + 1
        local exempt = line:find("^%s*$") or line:find("^%s*@") or line:find("\\$")
        return not exempt and ("%s // %s:%d\n"):format(line, file, number) or nil
    end))
end

---@param given UserFiles
---@param name string
local function add_template(given, name)
    local file, text = given.stem .. ".cu.in", plain(given.template)
    files[file] = with_origins(text, name .. ".cu.in")
    files[given.stem .. "?.cu.in"] = "@ do return end\n" .. text
    if not pcall(expand, given.stem .. "?", {}) then
        expand(given.stem, {}) -- the same syntax error, with the right file and line
    end
    local frame = "@ as_one(require('user_families').include, include, family, problem)\n"
    files["families/" .. name .. ".cu.in"], stems[name] = frame, given.stem
    files["families/" .. name .. ".given"] = plain(given.rules) .. text -- for its digest
end

---@param config any
---@param family Family
---@param file string
---@param rule string
local function check_config(config, family, file, rule)
    for _, name in ipairs(family.parameters) do
        local given = type(config) == "table" and is_integer(config[name])
        demand(given, file, ("%s gives no integer for %s"):format(rule, name))
    end
end

---What each rule must answer, so that a mistake is not blamed on the code that uses the answer.
---@type table<string, fun(answer: any, family: Family, file: string)>
local checks = {
    fit = function() end,
    default = function(config, family, file)
        check_config(config, family, file, "default")
    end,
    starts = function(configs, family, file)
        demand(type(configs) == "table", file, "starts gives no list")
        for _, config in ipairs(configs) do
            check_config(config, family, file, "starts")
        end
    end,
    refuses = function(reason, _, file)
        demand(not reason or type(reason) == "string", file, "refuses gives no reason in words")
    end,
    tiling = function(tiling, _, file)
        for _, name in ipairs({ "slots", "tiles", "steps" }) do
            local count = type(tiling) == "table" and tiling[name]
            local sound = is_integer(count) and count >= (name == "slots" and 1 or 0)
            demand(sound, file, "tiling gives no whole number of " .. name)
        end
    end,
}

---The built-in families go on using the problem, so a user's code gets a copy, with plain sizes.
---@generic T
---@param value T
---@return T
local function copy_of(value)
    if type(value) ~= "table" or trace.is_traced(value) then
        return trace.peek(value)
    end
    local copy = {}
    for key, member in pairs(value) do
        copy[key] = copy_of(member)
    end
    return copy
end

---@param include fun(name: string, more: table)
---@param name string
---@param problem Problem
function user_families.include(include, name, problem)
    limited(stems[name] .. ".cu.in", include, stems[name], { problem = copy_of(problem) })
end

---@param given UserFiles
---@return Family
local function load_rules(given)
    local file = given.stem .. ".lua"
    local globals = setmetatable({}, { __index = _G })
    local chunk, fault = load(plain(given.rules), "@" .. file, "t", globals)
    local rules = limited(file, chunk or error(fault, 0))
    demand(type(rules) == "table", file, "it must return a table")
    demand(type(rules.parameters) == "table", file, "parameters must be a list of names")
    local family = { parameters = rules.parameters, kinds = rules.kinds }
    demand(type(rules.kinds or {}) == "table", file, "kinds must be a list of names")
    for _, name in ipairs({ "fit", "default", "tiling", "starts", "refuses" }) do
        local rule, optional = rules[name], name == "starts" or name == "refuses"
        local sound = type(rule) == "function" or optional and not rule
        demand(sound, file, name .. " must be a function")
        family[name] = rule and function(problem, other)
            local answer = limited(file, rule, copy_of(problem), copy_of(other))
            checks[name](answer, family, file)
            return answer
        end
    end
    return family
end

---@param s Space
---@param file string
local function check_parameters(s, file)
    local seen = {}
    for _, name in ipairs(s.parameters) do
        demand(s.values[name], file, ("there is no parameter %s"):format(name))
        demand(not seen[name], file, ("the family already has the parameter %s"):format(name))
        seen[name] = true
    end
    demand(seen.block, file, "parameters must include block")
end

---@param given UserFiles
---@return Family
local function load_family(given)
    local name, file = given.stem:match("[^/]*$"), given.stem .. ".lua"
    local well_named = name:find("^[a-z][a-z0-9_]*$") and #name <= 32
    demand(well_named, file, "a name is a to z, then up to 31 of a to z, 0 to 9 and _")
    demand(not files["families/" .. name .. ".lua"], file, "a built-in family has this name")
    local family = load_rules(given)
    family.name, family.is_users = name, true
    add_template(given, name)
    return family
end

---Exact sums, merges and segments ask more of a family than docs/families.md promises to keep.
---@param family Family
---@param problem Problem
---@param gpu Gpu
---@param file string
---@return Space?
local function space_of(family, problem, gpu, file)
    local s = space.new(family, problem, gpu, parameters.values(problem, gpu))
    check_parameters(s, file)
    local asks_more = problem.exact or problem.merges or problem.segments
    return not asks_more and space.serves(family, problem, gpu) and s or nil
end

---Every problem asks every family whether it fits, so one that fails there is dropped. Its other
---rules run only where it is wanted, and their errors are the caller's.
---@param list UserFiles[]
---@param limiter Limited
---@param report fun(fault: string)
function user_families.install(list, limiter, report)
    limited = limiter
    local families = {}
    for i, given in ipairs(list) do
        local sound, family = pcall(load_family, given)
        if sound then
            families[i] = family
        else
            report(tostring(family))
        end
    end
    ---@diagnostic disable-next-line: duplicate-set-field
    space.users_spaces = function(problem, gpu)
        local spaces = {}
        for i, given in ipairs(list) do
            if families[i] then
                local sound, s = pcall(space_of, families[i], problem, gpu, given.stem .. ".lua")
                if sound then
                    spaces[#spaces + 1] = s
                else
                    families[i] = nil
                    report(tostring(s))
                end
            end
        end
        return spaces
    end
end

return user_families
