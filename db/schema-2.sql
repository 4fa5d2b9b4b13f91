-- From version 1 to 2: a measurement is the time of a call between two ordinary kernels. Those that
-- were made before keep their two times. configs-2.sql follows this.

DROP VIEW summary;

CREATE TABLE measurements_2 (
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
    between_us REAL CONSTRAINT "between_us must be a positive number"
        CHECK (between_us > 0 AND between_us < 1e15),
    CONSTRAINT "a timed measurement must have spread, samples, and between_us or else stream_us and alone_us"
        CHECK (outcome <> 'timed'
            OR coalesce(between_us, stream_us + alone_us) + spread + samples IS NOT NULL),
    PRIMARY KEY (search, config)
) STRICT, WITHOUT ROWID;

INSERT INTO measurements_2 SELECT *, NULL FROM measurements;
DROP TABLE measurements;
-- Otherwise the renaming checks a user's own views, while what they read from is missing.
PRAGMA legacy_alter_table = ON;
ALTER TABLE measurements_2 RENAME TO measurements;
PRAGMA legacy_alter_table = OFF;

-- Each winner with the default's measurement beside its own, for people who ask in SQL.
CREATE VIEW summary AS
SELECT g.sm, g.name AS gpu, w.class, w.problem, w.bytes, w.winner AS config,
    best.stream_us, best.alone_us,
    w.bytes / coalesce(best.between_us, best.stream_us) / 1e3 AS gbs,
    plain.stream_us AS default_stream_us, plain.alone_us AS default_alone_us, w.time,
    best.between_us, plain.between_us AS default_between_us
FROM winners AS w
JOIN gpus AS g ON g.id = w.gpu
JOIN measurements AS best ON best.search = w.id AND best.config = w.winner
JOIN measurements AS plain ON plain.search = w.id AND plain.config = w.family_default;
