-- The configs that a survey times, from which it picks a selector's pool. A family joins the
-- selectors with a list here. Each entry is one kernel: the values of the family's own parameters,
-- its cache policy, and the ways to finish that are worth trying.

local choose = require("choose")
local space = require("space")

local pool = {}

---@type table<string, string[]>
local kernels = {
    whole = { -- block, items, unroll, vector
        "128 4 1 16 default last",
        "256 4 1 16 default one last",
        "256 8 1 16 no_l1 last",
        "256 8 1 16 streaming last",
        "256 4 2 16 no_l1 last",
        "256 8 1 8 no_l1 last",
        "512 4 1 16 no_l1 last",
        "512 8 1 16 no_l1 one last",
        "1024 4 1 16 default one",
    },
    rows = { -- block, lanes, rows, items, vector
        "256 1 1 2 16 default one",
        "256 1 1 8 16 default one",
        "256 2 1 4 8 default one",
        "256 4 1 4 8 streaming one",
        "256 4 1 8 4 default one",
        "128 4 1 8 16 streaming one",
        "256 8 1 4 16 streaming one",
        "256 8 1 8 4 default one",
        "128 8 1 8 16 streaming one",
        "256 16 1 4 8 streaming one",
        "128 16 1 8 16 streaming one",
        "256 32 1 4 4 default one",
        "256 32 1 2 16 streaming one",
        "128 32 1 4 16 streaming one",
        "128 32 1 8 16 streaming one last",
        "256 64 1 4 16 streaming one",
        "128 128 1 8 16 streaming one last",
        "256 128 1 4 16 streaming one",
        "256 256 1 2 16 default one last",
        "256 256 1 4 16 streaming one last",
        "256 256 1 8 16 streaming one last",
        "512 512 1 8 16 streaming one last",
    },
    short = { -- block, rows, vector
        "128 1 16 no_l1 one",
        "256 1 16 default one",
        "256 2 16 no_l1 one",
        "256 4 16 default one",
        "128 8 16 default one",
    },
    runs = { -- block, team, lanes, rows, items, vector
        "256 1 1 4 2 16 default one",
        "256 4 4 2 4 4 default one",
        "256 8 8 2 4 16 default one",
        "256 32 1 4 2 16 default one last",
        "256 32 4 4 2 4 default one last",
        "256 32 8 2 4 16 default one last",
        "256 32 32 1 4 16 streaming one",
        "256 256 1 4 2 16 default one last",
        "256 256 4 4 2 4 default one last",
        "256 256 8 1 8 16 default one last",
        "256 256 8 2 4 4 default one last",
        "256 256 32 2 4 8 default one last",
        "256 256 32 1 8 16 streaming one last",
        "256 256 256 1 4 16 streaming one last",
    },
    columns = { -- block, lanes, items, vector
        "256 256 4 4 default one",
        "128 128 4 16 no_l1 one",
        "256 128 8 8 no_l1 one",
        "256 64 8 16 no_l1 one",
        "256 64 8 4 default one",
        "256 32 8 16 no_l1 one last",
        "256 32 4 16 default one last two",
        "256 32 8 8 no_l1 one last",
        "256 32 16 4 default one last",
        "256 16 16 16 no_l1 one last",
        "256 8 8 16 no_l1 one last two",
        "256 8 16 8 no_l1 one last",
        "512 16 16 4 default one last two",
        "512 8 8 4 default one last",
        "512 4 8 16 default one last",
        "256 2 8 8 default one last",
    },
    narrow = { -- block, items, vector
        "128 4 4 default one",
        "256 8 4 default one last",
        "256 8 8 no_l1 one last two",
        "256 8 16 no_l1 one last",
        "512 8 16 no_l1 last",
    },
    strided = { -- block, team, rows, items
        "128 1 4 2 default one",
        "128 1 8 4 default one",
        "128 1 2 8 default one",
        "256 1 1 16 default one",
        "256 4 1 8 default one",
        "256 8 1 16 default one last",
        "256 32 1 8 default one last",
        "512 32 1 16 default one last",
        "256 64 1 16 default one last",
        "256 256 1 8 default one last",
        "512 512 1 16 default last",
    },
}

local grids = { one = { 4, 1024 }, last = { 1, 2, 4, 8, 32 }, two = { 2, 4, 8 } }

---The configs of one kernel stand together, and differ only in `grid`, which comes last.
---@return string[] configs of every family
function pool.candidates()
    local list = {}
    for _, family in ipairs(space.families) do
        for _, entry in ipairs(kernels[family.name] or {}) do
            local words, parts = entry:gmatch("%S+"), { "family=" .. family.name }
            for _, name in ipairs(family.parameters) do
                parts[#parts + 1] = name .. "=" .. words()
            end
            local kernel = table.concat(parts, ",") .. ",cache=" .. words()
            for finish in words do
                local common = family.never_splits and "" or ",step=shuffle,finish=" .. finish
                for _, grid in ipairs(grids[finish]) do
                    list[#list + 1] = kernel .. common .. ",grid=" .. grid
                end
            end
        end
    end
    return list
end

---@param problem Problem
---@param gpu Gpu
---@param texts string a selector's configs, a line each
---@return string[] configs that they become for this problem, with "" for one that does not suit it
function pool.adapted(problem, gpu, texts)
    local list, serves = {}, {}
    for _, family in ipairs(space.families) do
        serves[family.name] = space.serves(family, problem)
    end
    for text in texts:gmatch("([^\n]*)\n") do
        list[#list + 1] = ""
        if serves[text:match("^family=([%w_]+)") or ""] then
            local ran, s, config = pcall(choose.adapt, problem, gpu, text)
            list[#list] = ran and s and space.text_of(s, config --[[@as Config]]) or ""
        end
    end
    return list
end

return pool
