-- Lists the configs that a search may try.

local choose = require("choose")
local parameters = require("parameters")
local space = require("space")

local candidates = {}

---@param known string? a config to leave out
---@return string[] list, fun(s: Space, config: Config) add which skips the invalid and the repeated
function candidates.collector(known)
    local list, seen = {}, { [known or ""] = true }
    return list, function(s, config)
        local text = not space.refusal(s, config) and space.text_of(s, config)
        if text and not seen[text] then
            seen[text], list[#list + 1] = true, text
        end
    end
end

---Each family's default and its own starts, and then those of a selector's configs that suit.
---@param problem Problem
---@param gpu Gpu
---@param selected string? configs, a line each
---@return string[]
function candidates.starts(problem, gpu, selected)
    local list, add = candidates.collector()
    for _, s in ipairs(space.spaces_for(problem, gpu)) do
        add(s, space.default(s))
        for _, config in ipairs(s.family.starts and s.family.starts(problem, gpu) or {}) do
            add(s, space.settle(s, config))
        end
    end
    for text in (selected or ""):gmatch("[^\n]+") do
        local ran, s, config = pcall(choose.adapt, problem, gpu, text)
        if ran and s then
            add(s, config --[[@as Config]])
        end
    end
    return list
end

---@param moves fun(s: Space, centre: Config, try: fun(changes: Config))
---@return fun(problem: Problem, gpu: Gpu, text: string): string[]?, string?
function candidates.around(moves)
    return function(problem, gpu, text)
        local s, centre = space.resolve(problem, gpu, text)
        if not s then
            return nil, centre --[[@as string]]
        end
        ---@cast centre Config
        local list, add = candidates.collector(space.text_of(s, centre))
        moves(s, centre, function(changes)
            add(s, space.merge(centre, changes))
        end)
        return list
    end
end

-- Pairs that keep something the same, such as the bytes in flight, when one doubles (1) or halves.
local trades = {
    { "block", "lanes", 1 },
    { "block", "team", 1 },
    { "block", "items", -1 },
    { "lanes", "items", -1 },
    { "lanes", "vector", -1 },
    { "items", "vector", -1 },
    { "items", "rows", -1 },
}

---Compiling is what a search spends its time on, so compiled numbers move only by a factor of two.
---@param s Space
---@param centre Config
---@param try fun(changes: Config)
function candidates.small_steps(s, centre, try)
    for _, name in ipairs(s.parameters) do
        local free = parameters.launch_only[name] or type(centre[name]) == "string"
        for _, value in ipairs(s.values[name]) do
            if free or value == centre[name] * 2 or value * 2 == centre[name] then
                try({ [name] = value })
            end
        end
    end
    for _, trade in ipairs(trades) do
        local a, b, direction = table.unpack(trade)
        for shift = -1, 1, 2 do
            if centre[a] and centre[b] then
                try({ [a] = centre[a] << shift, [b] = centre[b] << shift * direction })
            end
        end
    end
    for _, grid in ipairs(centre.finish == "one" and { 2, 8, 64 } or { 1024 }) do
        for _, finish in ipairs(centre.finish == "one" and { "two", "last" } or { "one" }) do
            try({ finish = finish, grid = grid })
        end
    end
end

candidates.nearby = candidates.around(candidates.small_steps)

return candidates
