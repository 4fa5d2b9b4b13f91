-- Version 1 of the tuning database. Files of this version exist, so change the schema by adding a
-- step to the list in schema.c, and leave this one alone.
--
-- Runs, searches and measurements are never changed once written, and are named by values that
-- mean the same in every file. Merging two databases is therefore a union.
-- A constraint's name is the message that a bad import gets. Times are UTC.

CREATE TABLE gpus (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL CONSTRAINT "name must have 1 to 127 bytes"
        CHECK (length(CAST(name AS BLOB)) BETWEEN 1 AND 127),
    sm INT NOT NULL CONSTRAINT "sm must be an SM version, such as 90"
        CHECK (sm BETWEEN 10 AND 9999),
    multiprocessors INT NOT NULL CONSTRAINT "multiprocessors must be from 1 to 1000000"
        CHECK (multiprocessors BETWEEN 1 AND 1000000),
    bus_bits INT NOT NULL CONSTRAINT "bus_bits must be from 0 to 2^31-1"
        CHECK (bus_bits BETWEEN 0 AND 0x7fffffff),
    memory_khz INT NOT NULL CONSTRAINT "memory_khz must be from 0 to 2^31-1"
        CHECK (memory_khz BETWEEN 0 AND 0x7fffffff),
    l2_bytes INT NOT NULL CONSTRAINT "l2_bytes must be from 0 to 2^31-1"
        CHECK (l2_bytes BETWEEN 0 AND 0x7fffffff),
    UNIQUE (sm, name, multiprocessors, bus_bits)
) STRICT;

-- One run of the tuner on one GPU model. Its id is random, and small enough for any JSON reader.
CREATE TABLE runs (
    id INT NOT NULL PRIMARY KEY CONSTRAINT "id must be from 1 to 2^53"
        CHECK (id BETWEEN 1 AND 1 << 53),
    gpu INT NOT NULL REFERENCES gpus,
    time TEXT NOT NULL CONSTRAINT "time must be like 2030-01-31T23:59:59.000Z"
        CHECK (time IS strftime('%Y-%m-%dT%H:%M:%fZ', time)),
    driver INT NOT NULL CONSTRAINT "driver must be a CUDA version, such as 13000"
        CHECK (driver BETWEEN 0 AND 0x7fffffff),
    nvrtc INT NOT NULL CONSTRAINT "nvrtc must be a CUDA version, such as 13000"
        CHECK (nvrtc BETWEEN 0 AND 0x7fffffff),
    templates TEXT NOT NULL,
    effort TEXT,
    ceiling_gbs REAL CONSTRAINT "ceiling_gbs must be a positive number"
        CHECK (ceiling_gbs > 0 AND ceiling_gbs < 1e15),
    UNIQUE (gpu, id)
) STRICT, WITHOUT ROWID;

-- The configs that a run tried for one problem. A search that did not finish has no winner.
CREATE TABLE searches (
    id INTEGER PRIMARY KEY,
    gpu INT NOT NULL,
    run INT NOT NULL,
    class TEXT NOT NULL CONSTRAINT "class must not be empty" CHECK (class <> ''),
    problem TEXT NOT NULL CONSTRAINT "problem must not be empty" CHECK (problem <> ''),
    time TEXT NOT NULL CONSTRAINT "time must be like 2030-01-31T23:59:59.000Z"
        CHECK (time IS strftime('%Y-%m-%dT%H:%M:%fZ', time)),
    bytes INT NOT NULL CONSTRAINT "bytes must not be negative" CHECK (bytes >= 0),
    winner TEXT,
    family_default TEXT,
    CONSTRAINT "winner and family_default must be given together"
        CHECK ((winner IS NULL) = (family_default IS NULL)),
    UNIQUE (gpu, class, time, run),
    FOREIGN KEY (gpu, run) REFERENCES runs (gpu, id)
) STRICT;

CREATE INDEX searches_by_run ON searches (run, gpu);

CREATE TABLE measurements (
    search INT NOT NULL REFERENCES searches ON DELETE CASCADE,
    config TEXT NOT NULL CONSTRAINT "config must not be empty" CHECK (config <> ''),
    outcome TEXT NOT NULL CONSTRAINT "outcome must be timed, wrong, failed or crashed"
        CHECK (outcome IN ('timed', 'wrong', 'failed', 'crashed')),
    stream_us REAL CONSTRAINT "stream_us must be a positive number"
        CHECK (stream_us > 0 AND stream_us < 1e15),
    alone_us REAL CONSTRAINT "alone_us must be a positive number"
        CHECK (alone_us > 0 AND alone_us < 1e15),
    spread REAL CONSTRAINT "spread must be a number from 0 up"
        CHECK (spread >= 0 AND spread < 1e15),
    samples INT CONSTRAINT "samples must be from 0 to 2^31-1"
        CHECK (samples BETWEEN 0 AND 0x7fffffff),
    CONSTRAINT "a timed measurement must have stream_us, alone_us, spread and samples"
        CHECK (outcome <> 'timed' OR stream_us + alone_us + spread + samples IS NOT NULL),
    PRIMARY KEY (search, config)
) STRICT, WITHOUT ROWID;

CREATE TABLE pins (
    gpu INT NOT NULL REFERENCES gpus,
    class TEXT NOT NULL CONSTRAINT "class must not be empty" CHECK (class <> ''),
    problem TEXT NOT NULL CONSTRAINT "problem must not be empty" CHECK (problem <> ''),
    config TEXT NOT NULL CONSTRAINT "config must not be empty" CHECK (config <> ''),
    PRIMARY KEY (gpu, class)
) STRICT, WITHOUT ROWID;

-- For each GPU model and class, the newest search that finished.
CREATE VIEW winners AS
SELECT * FROM searches AS s
WHERE winner IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM searches AS newer
    WHERE newer.gpu = s.gpu AND newer.class = s.class AND newer.winner IS NOT NULL
        AND (newer.time, newer.run) > (s.time, s.run));

-- Each winner with the default's measurement beside its own, for people who ask in SQL.
CREATE VIEW summary AS
SELECT g.sm, g.name AS gpu, w.class, w.problem, w.bytes, w.winner AS config,
    best.stream_us, best.alone_us, w.bytes / best.stream_us / 1e3 AS gbs,
    plain.stream_us AS default_stream_us, plain.alone_us AS default_alone_us, w.time
FROM winners AS w
JOIN gpus AS g ON g.id = w.gpu
JOIN measurements AS best ON best.search = w.id AND best.config = w.winner
JOIN measurements AS plain ON plain.search = w.id AND plain.config = w.family_default;
