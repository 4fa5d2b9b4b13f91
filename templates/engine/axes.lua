-- Questions about how a problem's axes lie in memory.

local equal = require("integers").equal

local axes = {}

---Whether one step along `outer` leads just past the end of `inner`, in every input and the index.
---@param problem Problem
---@param inner Axis
---@param outer Axis
---@return boolean
function axes.continues(problem, inner, outer)
    for _, name in ipairs({ "x", table.unpack(problem.companions) }) do
        if not equal(outer[name], inner[name] * inner.extent) then
            return false
        end
    end
    return true
end

---@param problem Problem
---@return boolean
function axes.results_are_closer(problem)
    local kept = problem.kept[1].x
    local has_tiny_runs = #problem.reduced > 1 and problem.reduced[1].extent < 16
    local reduced = problem.reduced[has_tiny_runs and 2 or 1].x
    return kept > 0 and (equal(reduced, 0) or kept < reduced or kept + reduced < 0)
end

return axes
