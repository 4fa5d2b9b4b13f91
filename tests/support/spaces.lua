-- Lists more of a space than any search does.

local candidates = require("candidates")
local space = require("space")

local spaces = {}

spaces.neighbours = candidates.around(function(s, _, try)
    for _, name in ipairs(s.parameters) do
        for _, value in ipairs(s.values[name]) do
            try({ [name] = value })
        end
    end
end)

---@param problem Problem
---@param gpu Gpu
---@return string[]
function spaces.all(problem, gpu)
    local list, add = candidates.collector()
    for _, s in ipairs(space.spaces_for(problem, gpu)) do
        require("sweep").combinations(s, {}, function()
            return true
        end, function(config)
            add(s, config)
        end)
    end
    return list
end

return spaces
