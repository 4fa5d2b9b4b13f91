-- Describes a product that the catalog does not have.

local operators = require("operators")

local products = {}

---@param problem Problem of any product
---@return string[] its accumulator's size, with a sum and a max for members
function products.sum_and_max(problem)
    problem.members = { { op = "sum", template = "sum" }, { op = "max", template = "extreme" } }
    return { tostring(operators.describe(problem).accumulator_bytes) }
end

return products
