-- Layers of the space, to try around a race's leaders. docs/search.md says what they leave out.
-- A config's shape is all of its settings but the common ones of parameters.lua.

local candidates = require("candidates")
local defaults = require("defaults")
local launch = require("launch")
local parameters = require("parameters")
local space = require("space")

---@class Layer the twin of config_layer in configs.h
---@field heading string
---@field space integer
---@field configs string[]

local sweep = {}

local common = parameters.common

---Calls `visit` with each combination of values for some parameters. It reuses one table.
---@param s Space
---@param base Config
---@param is_free fun(name: string): boolean?
---@param visit fun(config: Config)
function sweep.combinations(s, base, is_free, visit)
    local config = space.merge(base, {})
    ---@param index integer
    local function vary(index)
        local name = s.parameters[index]
        if not name then
            return visit(config)
        end
        for _, value in ipairs(is_free(name) and s.values[name] or { base[name] }) do
            config[name] = value
            vary(index + 1)
        end
    end
    vary(1)
end

---@param s Space
---@param config Config
---@return number loads that the threads have room for, over all tiles and steps
local function capacity(s, config)
    local tiling = s.family.tiling(s.problem, config)
    local in_a_step = config.block * (config.items or 1) * (config.unroll or 1) * (config.rows or 1)
    return 1.0 * in_a_step * tiling.tiles * tiling.steps
end

local halvings = {
    { "block" },
    { "items" },
    { "unroll" },
    { "rows" },
    { "lanes" },
    { "team" },
    { "block", "lanes" },
    { "block", "team" },
    { "block", "team", "lanes" },
}

---Whether about half of a shape's loads have no data, and a smaller shape does without them.
---@param s Space
---@param config Config
---@return boolean
local function is_oversized(s, config)
    local problem, room = s.problem, capacity(s, config)
    local in_a_load = config.vector and config.vector // problem.input.bytes or 1
    if room * in_a_load < 1.8 * problem.count * problem.lines then
        return false
    end
    for _, names in ipairs(halvings) do
        local half = space.merge(config, {})
        for _, name in ipairs(names) do
            half[name] = half[name] and half[name] // 2
        end
        if not space.refusal(s, half) and capacity(s, half) <= 0.55 * room then
            return true
        end
    end
    return false
end

---Gives a function that tells whether a config is worth a trial, given those it has already seen.
---@param s Space
---@return fun(config: Config): boolean
local function sieve(s)
    local problem, gpu, seen = s.problem, s.gpu, {}
    return function(config)
        if space.refusal(s, config) then
            return false
        end
        local tiling = s.family.tiling(problem, config)
        local schedule = launch.schedule(problem, gpu, config, tiling)
        local alone = config.finish == "one" or not config.finish
        local starved = not s.family.is_complete -- its work is in a kernel with other blocks
            and schedule.blocks * 8 < gpu.multiprocessors
            and problem.bytes > schedule.blocks << 20
        local nothing_combines = alone and tiling.slots >= config.block * (config.rows or 1)
        local key = space.text_of(s, space.merge(config, { grid = schedule.blocks }))
        local repeated = seen[key]
        seen[key] = true
        return not (repeated or starved or not alone and schedule.splits == 1)
            and not (nothing_combines and config.step == "tree")
    end
end

---@param s Space
---@param config Config of a valid shape
---@return integer configs of that shape
local function count_configs(s, config)
    local count = 0
    sweep.combinations(s, config, function(name)
        return name == "finish"
    end, function(finished)
        local lone_block = space.is_lone_block(s, finished)
        local ways = space.refusal(s, finished) and 0 or 1
        for _, name in ipairs(s.parameters) do
            if common[name] and name ~= "finish" and not (name == "grid" and lone_block) then
                ways = ways * #s.values[name]
            end
        end
        count = count + ways
    end)
    return count
end

---@param s Space
---@param shape Config
---@return Config with the common settings that the family's rule gives it
local function by_rule(s, shape)
    local config = space.merge(shape, { finish = s.family.never_splits and "one" or "two" })
    local chosen = defaults.launch_of(s.problem, s.gpu, config, s.family.tiling(s.problem, config))
    for name in pairs(common) do
        config[name] = chosen[name]
    end
    return config
end

---A shape is launched by the rule and as the leader is, or failing both, in any way that suits it.
---@param s Space
---@param ruled Config
---@param leader Config
---@return Config[]
local function trials_of(s, ruled, leader)
    local list, is_worth_trying = {}, sieve(s)
    local launches = {
        {},
        { finish = leader.finish, grid = leader.grid },
        { finish = "one", grid = 1024 },
        { finish = "two", grid = 8 },
        { finish = "last", grid = 8 },
    }
    for place, changes in ipairs(launches) do
        local config = space.merge(ruled, changes)
        config.finish = s.family.never_splits and "one" or config.finish
        if (place <= 2 or #list == 0) and is_worth_trying(config) then
            list[#list + 1] = config
        end
    end
    return list
end

---@param name string
---@return boolean
local function is_of_shape(name)
    return not common[name]
end

---Every shape of every family.
---@param around Space
---@param leader Config
---@return Layer
local function shapes(around, leader)
    local list, size = {}, 0
    for _, s in ipairs(space.spaces_for(around.problem, around.gpu)) do
        sweep.combinations(s, space.default(s), is_of_shape, function(shape)
            if s.family.refuses and s.family.refuses(s.problem, shape) then
                return
            end
            local ruled = by_rule(s, shape)
            size = size + count_configs(s, ruled)
            for _, config in ipairs(is_oversized(s, ruled) and {} or trials_of(s, ruled, leader)) do
                list[#list + 1] = space.text_of(s, config)
            end
        end)
    end
    return { heading = "", space = size, configs = list }
end

---@param s Space
---@param centre Config
---@param ignored table<string, boolean>
---@return string heading shared by the centres that differ only in these
local function heading_of(s, centre, ignored)
    local group = space.merge(centre, {})
    for name in pairs(ignored) do
        group[name] = "any"
    end
    return space.text_of(s, group)
end

---A layer with every combination of the `free` parameters, and the centre's other settings.
---@param free table<string, boolean>
---@param ignored table<string, boolean> centres that differ only in these count as one
---@return fun(s: Space, centre: Config): Layer
local function varying(free, ignored)
    return function(s, centre)
        local list, is_worth_trying = {}, sieve(s)
        sweep.combinations(s, centre, function(name)
            return free[name]
        end, function(config)
            if is_worth_trying(config) then
                list[#list + 1] = space.text_of(s, config)
            end
        end)
        local heading = heading_of(s, centre, space.merge(free, ignored))
        return { heading = heading, space = 0, configs = list }
    end
end

---A layer with the small steps that change only some parameters. Centres of one shape count as one.
---@param is_free fun(name: string): boolean?
---@return fun(s: Space, centre: Config): Layer
local function stepping(is_free)
    return function(s, centre)
        local list, is_worth_trying = {}, sieve(s)
        candidates.small_steps(s, centre, function(changes)
            local config, allowed = space.merge(centre, changes), true
            for name in pairs(changes) do
                allowed = allowed and is_free(name) == true
            end
            if allowed and is_worth_trying(config) then
                list[#list + 1] = space.text_of(s, config)
            end
        end)
        return { heading = heading_of(s, centre, common), space = 0, configs = list }
    end
end

local layers = {
    shapes = shapes,
    splits = varying({ finish = true, grid = true }, common),
    kernels = varying({ cache = true, step = true }, parameters.launch_only),
    launches = varying(parameters.launch_only, {}),
    near_shapes = stepping(is_of_shape),
    near_launches = stepping(function(name)
        return parameters.launch_only[name]
    end),
}

---@param problem Problem
---@param gpu Gpu
---@param text string the centre
---@param name string
---@return Layer?, string?
function sweep.layer(problem, gpu, text, name)
    if not layers[name] then
        return nil, ("there is no layer '%s'"):format(name)
    end
    local s, centre = space.resolve(problem, gpu, text)
    if not s then
        return nil, centre --[[@as string]]
    end
    return layers[name](s, centre --[[@as Config]])
end

return sweep
