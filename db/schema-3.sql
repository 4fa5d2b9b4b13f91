-- From version 2 to 3: surveys, and the selectors that are fitted to them.

-- What a run measured in one region of problems. The last three figures come from the problems that
-- were held out of a trial fit, and are ratios of times.
CREATE TABLE surveys (
    id INTEGER PRIMARY KEY,
    gpu INT NOT NULL,
    run INT NOT NULL,
    region TEXT NOT NULL CONSTRAINT "region must not be empty" CHECK (region <> ''),
    time TEXT NOT NULL CONSTRAINT "time must be like 2030-01-31T23:59:59.000Z"
        CHECK (time IS strftime('%Y-%m-%dT%H:%M:%fZ', time)),
    problems INT NOT NULL CONSTRAINT "problems must be from 0 to 2^31-1"
        CHECK (problems BETWEEN 0 AND 0x7fffffff),
    held_out INT NOT NULL CONSTRAINT "held_out must be from 0 to problems"
        CHECK (held_out BETWEEN 0 AND problems),
    slowdown REAL CONSTRAINT "slowdown must be a positive number"
        CHECK (slowdown > 0 AND slowdown < 1e15),
    worst_slowdown REAL CONSTRAINT "worst_slowdown must be a positive number"
        CHECK (worst_slowdown > 0 AND worst_slowdown < 1e15),
    gain REAL CONSTRAINT "gain must be a positive number" CHECK (gain > 0 AND gain < 1e15),
    UNIQUE (gpu, region, time, run),
    FOREIGN KEY (gpu, run) REFERENCES runs (gpu, id)
) STRICT;

CREATE INDEX surveys_by_run ON surveys (run, gpu);

-- The selector's pool, in the order in which it is tried.
CREATE TABLE pool (
    survey INT NOT NULL REFERENCES surveys ON DELETE CASCADE,
    rank INT NOT NULL CONSTRAINT "rank must be from 0 to 63" CHECK (rank BETWEEN 0 AND 63),
    config TEXT NOT NULL CONSTRAINT "config must not be empty" CHECK (config <> ''),
    problems INT,
    slowdown REAL CONSTRAINT "slowdown must be a finite number" CHECK (abs(slowdown) < 1e15),
    PRIMARY KEY (survey, rank)
) STRICT, WITHOUT ROWID;

-- The selector's tree. Node n leads to 2n if the feature is under `below`, and otherwise to 2n + 1.
CREATE TABLE nodes (
    survey INT NOT NULL REFERENCES surveys ON DELETE CASCADE,
    number INT NOT NULL CONSTRAINT "number must be from 1 to 2^24-1"
        CHECK (number BETWEEN 1 AND 0xffffff),
    feature TEXT,
    below REAL,
    config TEXT,
    problems INT,
    slowdown REAL CONSTRAINT "slowdown must be a finite number" CHECK (abs(slowdown) < 1e15),
    CONSTRAINT "feature and below must be given together" CHECK ((feature IS NULL) = (below IS NULL)),
    CONSTRAINT "below must be a finite number" CHECK (abs(below) < 1e300),
    PRIMARY KEY (survey, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE candidates (
    survey INT NOT NULL REFERENCES surveys ON DELETE CASCADE,
    number INT NOT NULL,
    config TEXT NOT NULL CONSTRAINT "config must not be empty" CHECK (config <> ''),
    outcome TEXT NOT NULL CONSTRAINT "outcome must be timed, wrong, failed or crashed"
        CHECK (outcome IN ('timed', 'wrong', 'failed', 'crashed')),
    PRIMARY KEY (survey, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE samples (
    id INTEGER PRIMARY KEY,
    survey INT NOT NULL REFERENCES surveys ON DELETE CASCADE,
    number INT NOT NULL,
    problem TEXT NOT NULL CONSTRAINT "problem must not be empty" CHECK (problem <> ''),
    before_us REAL CONSTRAINT "before_us must be a positive number"
        CHECK (before_us > 0 AND before_us < 1e15), -- of what would have run; only if held out
    UNIQUE (survey, number)
) STRICT;

CREATE TABLE timings (
    sample INT NOT NULL REFERENCES samples ON DELETE CASCADE,
    candidate INT NOT NULL, -- its number in the sample's survey
    between_us REAL NOT NULL CONSTRAINT "between_us must be a positive number"
        CHECK (between_us > 0 AND between_us < 1e15),
    registers INT NOT NULL, -- for each thread
    occupancy INT NOT NULL, -- threads that fit on a multiprocessor
    PRIMARY KEY (sample, candidate)
) STRICT, WITHOUT ROWID;

-- For each GPU model and region, the newest survey that gave a selector.
CREATE VIEW selectors AS
SELECT * FROM surveys AS s
WHERE id = (
    SELECT id FROM surveys AS other
    WHERE other.gpu = s.gpu AND other.region = s.region
        AND EXISTS (SELECT 1 FROM pool WHERE survey = other.id)
    ORDER BY time DESC, run DESC LIMIT 1);
