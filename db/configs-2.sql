-- From version 1 to 2: pins, winners and defaults lose the settings prefetch and release.
-- Other measurements keep their names, since many differ in nothing else.
-- An import of a version 1 export runs this too. Where that repeats a search, the copy replaces it.

UPDATE OR REPLACE measurements SET config = config_2(config)
WHERE (search, config) IN (
    SELECT id, winner FROM searches WHERE winner <> config_2(winner)
    UNION ALL
    SELECT id, family_default FROM searches
    WHERE config_2(family_default) NOT IN (family_default, config_2(winner)));

UPDATE searches SET winner = config_2(winner), family_default = config_2(family_default)
WHERE (winner, family_default) <> (config_2(winner), config_2(family_default));

UPDATE pins SET config = config_2(config) WHERE config <> config_2(config);
