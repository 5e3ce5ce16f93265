-- What a solver has answered. `query` is a hash, and `verdict` is JSON. Any row may be deleted.

CREATE TABLE verdicts (
    solver  TEXT NOT NULL,
    query   TEXT NOT NULL,
    verdict TEXT NOT NULL,
    PRIMARY KEY (solver, query)
) STRICT, WITHOUT ROWID;
