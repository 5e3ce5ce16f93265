-- A corpus of format 2, which adds the solver's answers. It must open for ever, so never edit it.
PRAGMA application_id = 2002876003;
PRAGMA user_version = 2;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE findings (
    id            TEXT PRIMARY KEY,
    cause         TEXT NOT NULL,
    original_case TEXT NOT NULL
) STRICT;
INSERT INTO findings VALUES('2ce8467eab66','low_bits rulelow_bitstargetgfx900match(andi32:$src,(srl-1,(sub32,i32:$width)))emit(v_bfe_u32$src,0,$width)','{"kind":"rule","target":"gfx900","text":"rule low_bits\n  target gfx900\n  match  (and i32:$src, (srl -1, (sub 32, i32:$width)))\n  emit   (v_bfe_u32 $src, 0, $width)\n"}');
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
INSERT INTO witnesses VALUES('2ce8467eab66','','','gfx900','','high','r.rules:1: low_bits is refuted: only for width = 32','{"kind":"rule","target":"gfx900","text":"rule low_bits\n  target gfx900\n  match  (and i32:$src, (srl -1, (sub 32, i32:$width)))\n  emit   (v_bfe_u32 $src, 0, $width)\n"}','{"rewrite":"rule low_bits\n  target gfx900\n  match  (and i32:$src, (srl -1, (sub 32, i32:$width)))\n  emit   (v_bfe_u32 $src, 0, $width)\n","target":"gfx900","instructions":["v_bfe_u32 v2, v0, 0, v1"],"bytes":"0200c8d100010504","inputs":{"src":"0x1","width":"0x20"},"results":{"source":"0x1","machine":"0x0"}}');
CREATE TABLE standings (
    finding TEXT NOT NULL REFERENCES findings,
    tool    TEXT NOT NULL,
    version TEXT NOT NULL,
    status  TEXT NOT NULL,
    checked TEXT NOT NULL,
    PRIMARY KEY (finding, tool, version)
) STRICT;
INSERT INTO standings VALUES('2ce8467eab66','','','open','2026-12-25T17:54:48.591Z');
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
INSERT INTO runs VALUES('1d95531fe37ae960','0','{"wavecheck":"0.1.0","spec":"4ef1031e5aa0","z3":"5.4.0.0"}');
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
INSERT INTO sightings VALUES('2ce8467eab66','1d95531fe37ae960','gfx900','["v_bfe_u32"]',1,'2026-12-25T17:54:48.591Z','2026-12-25T17:54:48.591Z');
CREATE TABLE coverage (
    run     TEXT NOT NULL REFERENCES runs,
    target  TEXT NOT NULL,
    format  TEXT NOT NULL,
    covered INTEGER NOT NULL,
    total   INTEGER NOT NULL,
    PRIMARY KEY (run, target, format)
) STRICT;
CREATE TABLE verdicts (
    solver  TEXT NOT NULL,
    query   TEXT NOT NULL,
    verdict TEXT NOT NULL,
    PRIMARY KEY (solver, query)
) STRICT, WITHOUT ROWID;
INSERT INTO verdicts VALUES('z3 5.4.0.0','01608e416869dc7907f7b1591158aa30','{"sat":{"values":[0,1,0,2306779318,32],"bytes":[]}}');
INSERT INTO verdicts VALUES('z3 5.4.0.0','09302756603c10b303f65fe6ef315bb0','{"sat":{"values":[59,0,134217728,1875157381,32],"bytes":[]}}');
INSERT INTO verdicts VALUES('z3 5.4.0.0','358e418c1f133cca391f6cbc230e7d3c','{"sat":{"values":[0,1,0,1,32],"bytes":[]}}');
INSERT INTO verdicts VALUES('z3 5.4.0.0','3c190b75be140ee8b45886e10d86009d','"unsat"');
INSERT INTO verdicts VALUES('z3 5.4.0.0','595d473256b3436e035cf164e6932d68','"unsat"');
INSERT INTO verdicts VALUES('z3 5.4.0.0','a856fe1c8967f8a636e96d92631de830','"unsat"');
INSERT INTO verdicts VALUES('z3 5.4.0.0','a94c9eebd130e4750f3a44b31aa5b5c7','{"sat":{"values":[63,0,2147483648,3045504918,32],"bytes":[]}}');
INSERT INTO verdicts VALUES('z3 5.4.0.0','c0bd44421d04af1558f9bd6f6aac8332','"unsat"');
INSERT INTO verdicts VALUES('z3 5.4.0.0','c14f34939fb602b395a61998d75e8165','"unsat"');
INSERT INTO verdicts VALUES('z3 5.4.0.0','c4d1b1f00e0f7665bc6ff3fda8e308c7','"unsat"');
INSERT INTO verdicts VALUES('z3 5.4.0.0','f568aa8485b63c0eb3913f8f69baa99f','"unsat"');
COMMIT;
