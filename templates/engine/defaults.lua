-- What the families' defaults share. They are the last rule, for a problem that no selector serves.

local launch = require("launch")

local defaults = {}

---Tiles that are too few to fill the GPU are split.
---@param problem Problem
---@param gpu Gpu
---@param config Config
---@param tiling Tiling
---@return Config
function defaults.launch_of(problem, gpu, config, tiling)
    local chosen = { cache = "default", step = "shuffle", finish = "one", grid = 1024 }
    local steps = tiling.most_steps or tiling.steps
    if steps > 2 and tiling.tiles * config.block < gpu.multiprocessors * 512 then
        local threads = config.block >= 128 and tiling.threads_at_once or 1024
        local grid = math.max(threads // config.block, 1)
        local split = { finish = "last", grid = grid, block = config.block }
        if not launch.refuses(problem, gpu, split, tiling) then
            chosen.finish, chosen.grid = split.finish, split.grid
        end
    end
    return chosen
end

---Defaults and selectors' configs suit a plain sum. Other inputs take registers too, and so does
---an operator that goes over its tile twice.
---@param problem Problem
---@param config Config
function defaults.lighten(problem, config)
    local element = problem.input.bytes
    local in_a_load = (config.vector or element) // element * (config.rows or 1)
    local in_flight = (#problem.inputs > 1 and 128 or 256) // problem.loaded_bytes
    local folded_at_once = problem.layout == "columns" and element <= 2 and 64 or 32
    local most = math.min(in_flight, problem.operator.two_passes and folded_at_once or 256)
    while config.items and config.items > 1 and config.items * in_a_load > most do
        config.items = config.items // 2
    end
end

---Makes a default smaller, for an accumulator too large for it.
---@param problem Problem
---@param config Config
---@return boolean changed
function defaults.shrink(problem, config)
    if config.vector and config.vector > problem.input.bytes and config.block <= 128 then
        config.vector = problem.input.bytes
    elseif config.rows and config.rows > 1 then
        config.rows = config.rows // 2
    elseif config.block > 32 then
        config.block = config.block // 2
        config.team = config.team and math.min(config.team, config.block)
        config.lanes = config.lanes and math.min(config.lanes, config.block)
    else
        return false
    end
    return true
end

return defaults
