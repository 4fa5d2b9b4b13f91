-- Leaves out of a kernel's source the functions, structs and constants that nothing uses.
-- It goes by the templates' layout: a declaration starts at the left margin, after its comment,
-- and ends at the margin with } or ;. Overloads stay or go together. A piece of several lines, such
-- as a user's code, stays as it is.

---@class Declaration
---@field name string? without one, it stays
---@field lines string[]
---@field is_used boolean?

---@param line string the first of a declaration, after any template parameters
---@return string?
local function name_in(line)
    line = line:gsub("^template <.-> ", "")
    return line:match("^__device__ .-operator%p+%(.*, ([%w_]+) [%w_]+%) {") -- goes with that type
        or line:match("^__device__ [^(]-([%w_]+)%(")
        or line:match("^struct ([%w_]+)[ <;]")
        or line:match("^constexpr [%w_]+ ([%w_]+) = [^,]*;")
        or line:match("^typedef [^,]- ([%w_]+);")
end

---@param lines string[]
---@return Declaration[]
local function split(lines)
    local list, is_open, has_code = {}, false, false
    for _, line in ipairs(lines) do
        local is_heading = line:find("^// %-%-%-%-") or line:find("\n") or line:find("^namespace")
        if not is_open or not has_code and (is_heading or line == "") then
            list[#list + 1], has_code = { lines = {} }, false
        end
        local last, code = list[#list], is_heading and "" or line:gsub(" *//.*", "")
        table.insert(last.lines, line)
        if not (has_code or is_heading) and code ~= "" and not code:find("^template <.*>$") then
            last.name, has_code = name_in(code), true
        end
        local ends = code:find("^[^%s#].*[;}]$") or code == "}" or code:find("^#") and not last.name
        is_open = not (is_heading or ends or line == "" and not has_code)
    end
    return list
end

---@param lines string[]
---@return string[]
return function(lines)
    local declarations, unused = split(lines), {}
    for _, d in ipairs(declarations) do
        if d.name then
            unused[d.name] = { d, table.unpack(unused[d.name] or {}) }
        end
    end
    ---@param d Declaration
    local function use(d)
        d.is_used = true
        for _, line in ipairs(d.lines) do
            for word in (line:find("\n") and line or line:gsub("//.*", "")):gmatch("[%a_][%w_]*") do
                local named = unused[word] or {}
                unused[word] = nil
                for _, each in ipairs(named) do
                    use(each)
                end
            end
        end
    end
    for _, d in ipairs(declarations) do
        if not d.name then
            use(d)
        end
    end
    local kept, number = {}, 1
    for _, d in ipairs(declarations) do
        for _, line in ipairs(d.is_used and d.lines or {}) do
            if line ~= "" or kept[#kept] ~= "" then
                number = number + 1 + select(2, line:gsub("\n", ""))
                kept[#kept + 1] = line == "#line" and ('#line %d "gsum.cu"'):format(number) or line
            end
        end
    end
    return kept
end
