CREATE TABLE findings (
    id            TEXT PRIMARY KEY,
    kind          TEXT NOT NULL,
    cause         TEXT NOT NULL,
    severity      TEXT NOT NULL,
    status        TEXT NOT NULL,
    title         TEXT NOT NULL,
    smallest_case TEXT NOT NULL,
    evidence      TEXT NOT NULL,
    original_case TEXT NOT NULL
) STRICT;

CREATE TABLE runs (
    id       TEXT PRIMARY KEY,
    started  TEXT NOT NULL,
    seed     TEXT NOT NULL,
    versions TEXT NOT NULL
) STRICT;

CREATE TABLE sightings (
    finding TEXT NOT NULL REFERENCES findings,
    run     TEXT NOT NULL REFERENCES runs,
    target  TEXT NOT NULL,
    opcodes TEXT NOT NULL,
    hits    INTEGER NOT NULL,
    PRIMARY KEY (finding, run, target, opcodes)
) STRICT;
