-- Times are UTC, in RFC 3339. Cases, evidence, opcodes and versions are JSON.
-- `tool` and `version` name an oracle, and are empty for wavecheck's own checks.

CREATE TABLE findings (
    id            TEXT PRIMARY KEY,
    cause         TEXT NOT NULL,
    original_case TEXT NOT NULL
) STRICT;

CREATE TABLE witnesses (
    finding       TEXT NOT NULL REFERENCES findings,
    tool          TEXT NOT NULL,
    version       TEXT NOT NULL,
    target        TEXT NOT NULL,
    command       TEXT NOT NULL,
    severity      TEXT NOT NULL,
    title         TEXT NOT NULL,
    smallest_case TEXT NOT NULL,
    evidence      TEXT NOT NULL,
    PRIMARY KEY (finding, tool, version, target)
) STRICT;

CREATE TABLE standings (
    finding TEXT NOT NULL REFERENCES findings,
    tool    TEXT NOT NULL,
    version TEXT NOT NULL,
    status  TEXT NOT NULL,
    checked TEXT NOT NULL,
    PRIMARY KEY (finding, tool, version)
) STRICT;

CREATE TABLE marks (
    finding TEXT PRIMARY KEY REFERENCES findings,
    mark    TEXT NOT NULL,
    note    TEXT NOT NULL,
    marked  TEXT NOT NULL
) STRICT;

CREATE TABLE runs (
    id       TEXT PRIMARY KEY,
    seed     TEXT NOT NULL,
    versions TEXT NOT NULL
) STRICT;

CREATE TABLE sightings (
    finding    TEXT NOT NULL REFERENCES findings,
    run        TEXT NOT NULL REFERENCES runs,
    target     TEXT NOT NULL,
    opcodes    TEXT NOT NULL,
    hits       INTEGER NOT NULL,
    first_seen TEXT NOT NULL,
    last_seen  TEXT NOT NULL,
    PRIMARY KEY (finding, run, target)
) STRICT;

CREATE TABLE coverage (
    run     TEXT NOT NULL REFERENCES runs,
    target  TEXT NOT NULL,
    format  TEXT NOT NULL,
    covered INTEGER NOT NULL,
    total   INTEGER NOT NULL,
    PRIMARY KEY (run, target, format)
) STRICT;
