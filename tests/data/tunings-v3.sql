-- A version 3 database, as the sqlite3 shell dumps it. It holds tunings-v3.json.
PRAGMA application_id = 1735619949; PRAGMA user_version = 3;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
INSERT INTO gpus VALUES(1,'Fictional Zeta',75,10,4000,1000000,1048576);
INSERT INTO gpus VALUES(2,'Fictional Alpha',86,10,4000,1000000,1048576);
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
INSERT INTO runs VALUES(1,2,'2020-01-01T00:00:00.000Z',12000,12000,'old','full',950.0);
INSERT INTO runs VALUES(2,2,'2020-01-02T00:00:00.000Z',13000,12000,'old','full',950.0);
INSERT INTO runs VALUES(3,1,'2020-01-01T00:00:00.000Z',12000,12000,'old','full',950.0);
INSERT INTO runs VALUES(4,2,'2020-01-03T00:00:00.000Z',13000,12000,'old','normal',950.0);
INSERT INTO runs VALUES(5,2,'2020-01-04T00:00:00.000Z',13000,12000,'old','quick, cut short',950.0);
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
INSERT INTO searches VALUES(1,1,3,'sum f32 whole 2^20','sum f32 2^20','2020-01-01T00:00:00.000Z',4000000,'family=whole,block=128','family=whole,block=128');
INSERT INTO searches VALUES(2,2,1,'max f64 whole 2^20','max f64 2^20','2020-01-01T00:00:00.000Z',8000000,'family=whole,block=128','family=whole,block=256');
INSERT INTO searches VALUES(3,2,1,'sum f32 whole 2^20','sum f32 2^20','2020-01-01T00:00:00.000Z',4000000,'family=whole,block=64','family=whole,block=256');
INSERT INTO searches VALUES(4,2,2,'sum f32 whole 2^20','sum f32 2^20','2020-01-02T00:00:00.000Z',4000000,'family=whole,block=512','family=whole,block=256');
INSERT INTO searches VALUES(5,2,2,'sum f32 whole 2^22','sum f32 2^22','2020-01-02T00:00:00.000Z',0,NULL,NULL);
INSERT INTO searches VALUES(6,2,2,'sum f32 whole 2^9','sum f32 2^9','2020-01-02T00:00:00.000Z',2000,'family=whole,block=256','family=whole,block=256');
CREATE TABLE pins (
    gpu INT NOT NULL REFERENCES gpus,
    class TEXT NOT NULL CONSTRAINT "class must not be empty" CHECK (class <> ''),
    problem TEXT NOT NULL CONSTRAINT "problem must not be empty" CHECK (problem <> ''),
    config TEXT NOT NULL CONSTRAINT "config must not be empty" CHECK (config <> ''),
    PRIMARY KEY (gpu, class)
) STRICT, WITHOUT ROWID;
INSERT INTO pins VALUES(1,'max i8 whole 2^10','max i8 2^10','family=whole,block=64');
CREATE TABLE IF NOT EXISTS "measurements" (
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
INSERT INTO measurements VALUES(1,'family=whole,block=128','timed',NULL,NULL,0.020000000000000000416,7,8.0);
INSERT INTO measurements VALUES(2,'family=whole,block=128','timed',NULL,NULL,0.020000000000000000416,7,10.0);
INSERT INTO measurements VALUES(2,'family=whole,block=256','timed',NULL,NULL,0.020000000000000000416,7,11.0);
INSERT INTO measurements VALUES(3,'family=whole,block=256','timed',NULL,NULL,0.020000000000000000416,7,10.0);
INSERT INTO measurements VALUES(3,'family=whole,block=64','timed',NULL,NULL,0.020000000000000000416,7,9.0);
INSERT INTO measurements VALUES(4,'family=whole,block=1024','wrong',NULL,NULL,NULL,NULL,NULL);
INSERT INTO measurements VALUES(4,'family=whole,block=128','timed',NULL,NULL,0.020000000000000000416,7,6.0);
INSERT INTO measurements VALUES(4,'family=whole,block=256','timed',NULL,NULL,0.020000000000000000416,7,10.0);
INSERT INTO measurements VALUES(4,'family=whole,block=512','timed',NULL,NULL,0.020000000000000000416,7,5.0);
INSERT INTO measurements VALUES(5,'family=whole,block=1024','crashed',NULL,NULL,NULL,NULL,NULL);
INSERT INTO measurements VALUES(6,'family=whole,block=256','timed',NULL,NULL,0.020000000000000000416,7,2.0);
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
INSERT INTO surveys VALUES(1,2,4,'rows, large elements','2020-01-03T00:00:00.000Z',2,1,1.2099999999999999644,1.5,2.0);
INSERT INTO surveys VALUES(2,2,4,'whole, large elements','2020-01-03T00:00:00.000Z',0,0,NULL,NULL,NULL);
INSERT INTO surveys VALUES(3,2,5,'rows, large elements','2020-01-04T00:00:00.000Z',0,0,NULL,NULL,NULL);
INSERT INTO surveys VALUES(4,2,5,'whole, large elements','2020-01-04T00:00:00.000Z',5,1,1.0,1.0,1.5);
CREATE TABLE pool (
    survey INT NOT NULL REFERENCES surveys ON DELETE CASCADE,
    rank INT NOT NULL CONSTRAINT "rank must be from 0 to 63" CHECK (rank BETWEEN 0 AND 63),
    config TEXT NOT NULL CONSTRAINT "config must not be empty" CHECK (config <> ''),
    problems INT,
    slowdown REAL CONSTRAINT "slowdown must be a finite number" CHECK (abs(slowdown) < 1e15),
    PRIMARY KEY (survey, rank)
) STRICT, WITHOUT ROWID;
INSERT INTO pool VALUES(1,0,'family=rows,block=256,lanes=32,rows=1,items=4,vector=16,cache=default,step=shuffle,finish=one,grid=4',2,1.25);
INSERT INTO pool VALUES(1,1,'family=rows,block=256,lanes=32,rows=1,items=4,vector=16,cache=default,step=shuffle,finish=one,grid=1024',2,1.5);
INSERT INTO pool VALUES(1,2,'family=rows,block=256,lanes=256,rows=1,items=4,vector=16,cache=default,step=shuffle,finish=last,grid=4',1,1.75);
INSERT INTO pool VALUES(2,0,'family=whole,block=128,items=2,unroll=1,vector=16,cache=default,step=shuffle,finish=last,grid=4',NULL,NULL);
INSERT INTO pool VALUES(4,0,'family=whole,block=256,items=4,unroll=1,vector=16,cache=default,step=shuffle,finish=last,grid=4',5,1.0);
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
INSERT INTO nodes VALUES(1,1,'elements_per_result',4096.0,NULL,2,1.25);
INSERT INTO nodes VALUES(1,2,NULL,NULL,'family=rows,block=256,lanes=32,rows=1,items=4,vector=16,cache=default,step=shuffle,finish=one,grid=1024',1,1.0);
INSERT INTO nodes VALUES(1,3,'results_per_multiprocessor',50.500000000000000001,NULL,1,1.5);
INSERT INTO nodes VALUES(1,6,NULL,NULL,'family=rows,block=256,lanes=256,rows=1,items=4,vector=16,cache=default,step=shuffle,finish=last,grid=4',1,1.125);
INSERT INTO nodes VALUES(1,7,NULL,NULL,NULL,0,NULL);
CREATE TABLE candidates (
    survey INT NOT NULL REFERENCES surveys ON DELETE CASCADE,
    number INT NOT NULL,
    config TEXT NOT NULL CONSTRAINT "config must not be empty" CHECK (config <> ''),
    outcome TEXT NOT NULL CONSTRAINT "outcome must be timed, wrong, failed or crashed"
        CHECK (outcome IN ('timed', 'wrong', 'failed', 'crashed')),
    PRIMARY KEY (survey, number)
) STRICT, WITHOUT ROWID;
INSERT INTO candidates VALUES(1,0,'family=rows,block=256,lanes=32,rows=1,items=4,vector=16,cache=default,step=shuffle,finish=one,grid=4','timed');
INSERT INTO candidates VALUES(1,1,'family=rows,block=256,lanes=32,rows=1,items=4,vector=16,cache=default,step=shuffle,finish=one,grid=1024','timed');
INSERT INTO candidates VALUES(1,2,'family=rows,block=256,lanes=256,rows=1,items=4,vector=16,cache=default,step=shuffle,finish=last,grid=4','timed');
INSERT INTO candidates VALUES(1,3,'family=rows,block=128,lanes=128,rows=1,items=2,vector=16,cache=default,step=shuffle,finish=two,grid=4','wrong');
CREATE TABLE samples (
    id INTEGER PRIMARY KEY,
    survey INT NOT NULL REFERENCES surveys ON DELETE CASCADE,
    number INT NOT NULL,
    problem TEXT NOT NULL CONSTRAINT "problem must not be empty" CHECK (problem <> ''),
    before_us REAL CONSTRAINT "before_us must be a positive number"
        CHECK (before_us > 0 AND before_us < 1e15), -- of what would have run; only if held out
    UNIQUE (survey, number)
) STRICT;
INSERT INTO samples VALUES(1,1,0,'sum f32 4096x512 axes=1',NULL);
INSERT INTO samples VALUES(2,1,1,'sum f32 8x2^18 axes=1',22.0);
CREATE TABLE timings (
    sample INT NOT NULL REFERENCES samples ON DELETE CASCADE,
    candidate INT NOT NULL, -- its number in the sample's survey
    between_us REAL NOT NULL CONSTRAINT "between_us must be a positive number"
        CHECK (between_us > 0 AND between_us < 1e15),
    registers INT NOT NULL, -- for each thread
    occupancy INT NOT NULL, -- threads that fit on a multiprocessor
    PRIMARY KEY (sample, candidate)
) STRICT, WITHOUT ROWID;
INSERT INTO timings VALUES(1,0,15.0,32,1536);
INSERT INTO timings VALUES(1,1,12.0,32,1536);
INSERT INTO timings VALUES(2,0,44.0,32,1536);
INSERT INTO timings VALUES(2,2,11.0,40,1280);
CREATE INDEX searches_by_run ON searches (run, gpu);
CREATE VIEW winners AS
SELECT * FROM searches AS s
WHERE winner IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM searches AS newer
    WHERE newer.gpu = s.gpu AND newer.class = s.class AND newer.winner IS NOT NULL
        AND (newer.time, newer.run) > (s.time, s.run));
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
CREATE INDEX surveys_by_run ON surveys (run, gpu);
CREATE VIEW selectors AS
SELECT * FROM surveys AS s
WHERE id = (
    SELECT id FROM surveys AS other
    WHERE other.gpu = s.gpu AND other.region = s.region
        AND EXISTS (SELECT 1 FROM pool WHERE survey = other.id)
    ORDER BY time DESC, run DESC LIMIT 1);
COMMIT;
