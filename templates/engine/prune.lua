-- Leaves out of a kernel's source the functions, structs and constants that nothing uses.
-- It goes by the templates' layout: a declaration starts at the left margin, after its comment,
-- and ends at the margin with } or ;. Overloads stay or go together. A piece of several lines, such
-- as a user's code, stays as it is.

---@class Declaration
---@field name string? without one, it stays
---@field lines Line[]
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

---@class Line
---@field text string
---@field breaks integer that it holds
---@field words string[]
---@field is_heading boolean
---@field may_name boolean it can be the line that says what a declaration is
---@field name string? that it would declare
---@field ends boolean
---@field is_directive boolean

---Kernels share most of their lines, so each is read once, until there are too many to keep.
---@type table<string, Line>, integer
local known, bytes_known = {}, 0

---@param text string
---@return Line
local function read(text)
    local breaks = select(2, text:gsub("\n", ""))
    local is_heading = breaks > 0 or (text:find("^// %-%-%-%-") or text:find("^namespace")) ~= nil
    local code, words = is_heading and "" or text:gsub(" *//.*", ""), {}
    for word in (breaks > 0 and text or text:gsub("//.*", "")):gmatch("[%a_][%w_]*") do
        words[#words + 1] = word
    end
    if bytes_known > 1 << 19 then
        known, bytes_known = {}, 0
    end
    bytes_known = bytes_known + #text
    known[text] = {
        text = text,
        breaks = breaks,
        words = words,
        is_heading = is_heading,
        may_name = code ~= "" and not code:find("^template <.*>$"),
        name = name_in(code),
        ends = code:find("^[^%s#].*[;}]$") ~= nil or code == "}",
        is_directive = code:find("^#") ~= nil,
    }
    return known[text]
end

---@param texts string[]
---@return Declaration[]
local function split(texts)
    local list, is_open, has_code = {}, false, false
    for _, text in ipairs(texts) do
        local line = known[text] or read(text)
        if not is_open or not has_code and (line.is_heading or text == "") then
            list[#list + 1], has_code = { lines = {} }, false
        end
        local last = list[#list]
        last.lines[#last.lines + 1] = line
        if not has_code and line.may_name then
            last.name, has_code = line.name, true
        end
        local ends = line.ends or line.is_directive and not last.name
        is_open = not (line.is_heading or ends or text == "" and not has_code)
    end
    return list
end

---@param texts string[]
---@return string[]
return function(texts)
    local declarations, unused = split(texts), {}
    for _, d in ipairs(declarations) do
        if d.name then
            unused[d.name] = { d, table.unpack(unused[d.name] or {}) }
        end
    end
    ---@param d Declaration
    local function use(d)
        d.is_used = true
        for _, line in ipairs(d.lines) do
            local words = line.words
            for n = 1, #words do
                local named = unused[words[n]]
                if named then
                    unused[words[n]] = nil
                    for _, each in ipairs(named) do
                        use(each)
                    end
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
            local text = line.text
            if text ~= "" or kept[#kept] ~= "" then
                number = number + 1 + line.breaks
                kept[#kept + 1] = text == "#line" and ('#line %d "gsum.cu"'):format(number) or text
            end
        end
    end
    return kept
end
