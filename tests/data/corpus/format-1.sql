-- A corpus of format 1, with every kind of case and mark. It must open for ever, so never edit it.
PRAGMA application_id = 2002876003;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE findings (
    id            TEXT PRIMARY KEY,
    cause         TEXT NOT NULL,
    original_case TEXT NOT NULL
) STRICT;
INSERT INTO findings VALUES('e4bad25f4b30','smem: whole_offset','{"kind":"oracle","target":"gfx1030","input":{"bytes":"c40100f440000014"}}');
INSERT INTO findings VALUES('2914489ed86d','vop3p: neg_lo','{"kind":"oracle","target":"gfx1100","input":{"text":"v_dot2_f32_bf16 v9, v20, v21, v22 neg_lo:[0,1,0]"}}');
INSERT INTO findings VALUES('74d2f4cf179d','eg-bfe-mask-w32 ruleeg-bfe-mask-w32targetcypresscaymanmatch(andi32:$x,(srl-1,(sub32,i32:$w)))emit(BFE_UINT$x,0,$w)','{"kind":"rule","target":"cypress","text":"rule eg-bfe-mask-w32\n  target cypress cayman\n  match  (and i32:$x, (srl -1, (sub 32, i32:$w)))\n  emit   (BFE_UINT $x, 0, $w)\n"}');
INSERT INTO findings VALUES('7f30b3e5572a','refuted_element (extracteltv2i32:$v,1)=>(EXTRACT_SUBREG$v,low)','{"kind":"pattern","target":"cypress","llvm":"toy-llvm","backend":"r600","id":"refuted_element","location":"R600.td:122"}');
INSERT INTO findings VALUES('161237f3d469','sample: round trip','{"kind":"round-trip","target":"gfx900","bytes":"010080be"}');
INSERT INTO findings VALUES('a7c1b3ba72d4','sample: ambiguity','{"kind":"ambiguity","target":"gfx900","bytes":"010080be"}');
INSERT INTO findings VALUES('ff8d7e28ae9c','sample: interpreter','{"kind":"interpreter","target":"gfx900","wave":64,"lanes":1,"code":"01020092","init":{"s1":2,"s2":3}}');
INSERT INTO findings VALUES('4ece19a09446','sample: solver','{"kind":"solver","target":"gfx900","wave":64,"lanes":1,"code":"01020092","init":{"s1":2,"s2":3}}');
INSERT INTO findings VALUES('e14e3072e093','sample: vector','{"kind":"vector","target":"gfx900","wave":64,"lanes":1,"code":"01020092","init":{"s1":2,"s2":3},"expect":{"s0":6}}');
INSERT INTO findings VALUES('417a3ddf981e','sample: emulator','{"kind":"emulator","target":"gfx900","wave":64,"lanes":1,"code":"01020092","init":{"s1":2,"s2":3}}');
INSERT INTO findings VALUES('d80c1620d679','sample: crash in decode','{"kind":"crash","target":"gfx900","job":{"decode":{"clause":"","bytes":"ffffff"}}}');
INSERT INTO findings VALUES('df8b22880b9c','sample: crash in assemble','{"kind":"crash","target":"gfx900","job":{"assemble":"s_nop ("}}');
INSERT INTO findings VALUES('862b58384099','sample: crash in execute','{"kind":"crash","target":"gfx900","job":{"execute":{"target":"gfx900","wave":64,"lanes":1,"code":"01020092","init":{"s1":2,"s2":3}}}}');
INSERT INTO findings VALUES('deb05186140e','sample: crash in read-spec','{"kind":"crash","target":"gfx900","job":{"read-spec":{"path":"registers.isa","text":"("}}}');
INSERT INTO findings VALUES('d193fcac0f26','sample: crash in read-rules','{"kind":"crash","target":"gfx900","job":{"read-rules":"rule"}}');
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
INSERT INTO witnesses VALUES('2914489ed86d','llvm-mc','15.0.6','gfx1100','llvm-mc-15','high','vop3p: drops neg_lo','{"kind":"oracle","target":"gfx1100","input":{"text":"v_dot2_f32_bf16 v0, v4, v8, v12 neg_lo:[0,1,0]"}}','{"target":"gfx1100","instructions":["v_dot2_f32_bf16 v0, v4, v8, v12 neg_lo:[0,1,0]"],"bytes":"00401acc0411325c","inputs":{"assemble":"v_dot2_f32_bf16 v0, v4, v8, v12 neg_lo:[0,1,0]","field":"neg_lo"},"results":{"spec":"[0x00,0x40,0x1a,0xcc,0x04,0x11,0x32,0x5c]","llvm-mc 15.0.6":"[0x00,0x40,0x1a,0xcc,0x04,0x11,0x32,0x1c], which is v_dot2_f32_bf16 v0, v4, v8, v12"},"expected":{"text":"v_dot2_f32_bf16 v0, v4, v8, v12 neg_lo:[0,1,0]","bytes":"00401acc0411325c"},"actual":{"text":"v_dot2_f32_bf16 v0, v4, v8, v12 neg_lo:[0,1,0]","bytes":"00401acc0411321c"}}');
INSERT INTO witnesses VALUES('e4bad25f4b30','llvm-mc','14.0.6','gfx1030','llvm-mc-14','high','smem: changes whole_offset (offset)','{"kind":"oracle","target":"gfx1030","input":{"bytes":"020000f440000010"}}','{"target":"gfx1030","instructions":["s_load_dword s0, s[4:5], s8 offset:0x40"],"bytes":"020000f440000010","inputs":{"disassemble":"[0x02,0x00,0x00,0xf4,0x40,0x00,0x00,0x10]","field":"whole_offset"},"results":{"spec":"s_load_dword s0, s[4:5], s8 offset:0x40","llvm-mc 14.0.6":"s_load_dword s0, s[4:5], s8","llvm-mc 14.0.6, reassembled":"[0x02,0x00,0x00,0xf4,0x00,0x00,0x00,0x10], which is s_load_dword s0, s[4:5], s8"},"expected":{"text":"s_load_dword s0, s[4:5], s8 offset:0x40","bytes":"020000f440000010"},"actual":{"text":"s_load_dword s0, s[4:5], s8","bytes":"020000f400000010"},"reassembled":{"text":"s_load_dword s0, s[4:5], s8","bytes":"020000f400000010"}}');
INSERT INTO witnesses VALUES('74d2f4cf179d','','','cypress','','high','one.rules:1: eg-bfe-mask-w32 is refuted: only for w = 32','{"kind":"rule","target":"cypress","text":"rule eg-bfe-mask-w32\n  target cypress cayman\n  match  (and i32:$x, (srl -1, (sub 32, i32:$w)))\n  emit   (BFE_UINT $x, 0, $w)\n"}','{"rewrite":"rule eg-bfe-mask-w32\n  target cypress cayman\n  match  (and i32:$x, (srl -1, (sub 32, i32:$w)))\n  emit   (BFE_UINT $x, 0, $w)\n","target":"cypress","instructions":["BFE_UINT * T2.Z, T0.X, 0.0, T1.Y"],"bytes":"00001f8001844040","inputs":{"x":"0x1","w":"0x20"},"results":{"source":"0x1","machine":"0x0"}}');
INSERT INTO witnesses VALUES('74d2f4cf179d','','','cayman','','high','one.rules:1: eg-bfe-mask-w32 is refuted: only for w = 32','{"kind":"rule","target":"cayman","text":"rule eg-bfe-mask-w32\n  target cypress cayman\n  match  (and i32:$x, (srl -1, (sub 32, i32:$w)))\n  emit   (BFE_UINT $x, 0, $w)\n"}','{"rewrite":"rule eg-bfe-mask-w32\n  target cypress cayman\n  match  (and i32:$x, (srl -1, (sub 32, i32:$w)))\n  emit   (BFE_UINT $x, 0, $w)\n","target":"cypress","instructions":["BFE_UINT * T2.Z, T0.X, 0.0, T1.Y"],"bytes":"00001f8001844040","inputs":{"x":"0x1","w":"0x20"},"results":{"source":"0x1","machine":"0x0"}}');
INSERT INTO witnesses VALUES('7f30b3e5572a','','','cayman','','high','R600.td:122: refuted_element is refuted: for example for v = 1','{"kind":"pattern","target":"cayman","llvm":"toy-llvm","backend":"r600","id":"refuted_element","location":"R600.td:122"}','{"rewrite":"(extractelt v2i32:$v, 1) => (EXTRACT_SUBREG $v, low)","target":"cypress","instructions":[],"bytes":"","inputs":{"v":"0x1"},"results":{"source":"0x0","machine":"0x1"}}');
INSERT INTO witnesses VALUES('7f30b3e5572a','','','cypress','','high','R600.td:122: refuted_element is refuted: for example for v = 1','{"kind":"pattern","target":"cypress","llvm":"toy-llvm","backend":"r600","id":"refuted_element","location":"R600.td:122"}','{"rewrite":"(extractelt v2i32:$v, 1) => (EXTRACT_SUBREG $v, low)","target":"cypress","instructions":[],"bytes":"","inputs":{"v":"0x1"},"results":{"source":"0x0","machine":"0x1"}}');
INSERT INTO witnesses VALUES('161237f3d469','','','gfx900','','medium','sample: round trip','{"kind":"round-trip","target":"gfx900","bytes":"010080be"}','{"target":"gfx900","instructions":[],"bytes":"","inputs":{},"results":{}}');
INSERT INTO witnesses VALUES('a7c1b3ba72d4','','','gfx900','','medium','sample: ambiguity','{"kind":"ambiguity","target":"gfx900","bytes":"010080be"}','{"target":"gfx900","instructions":[],"bytes":"","inputs":{},"results":{}}');
INSERT INTO witnesses VALUES('ff8d7e28ae9c','','','gfx900','','medium','sample: interpreter','{"kind":"interpreter","target":"gfx900","wave":64,"lanes":1,"code":"01020092","init":{"s1":2,"s2":3}}','{"target":"gfx900","instructions":[],"bytes":"","inputs":{},"results":{}}');
INSERT INTO witnesses VALUES('4ece19a09446','','','gfx900','','medium','sample: solver','{"kind":"solver","target":"gfx900","wave":64,"lanes":1,"code":"01020092","init":{"s1":2,"s2":3}}','{"target":"gfx900","instructions":[],"bytes":"","inputs":{},"results":{}}');
INSERT INTO witnesses VALUES('e14e3072e093','','','gfx900','','medium','sample: vector','{"kind":"vector","target":"gfx900","wave":64,"lanes":1,"code":"01020092","init":{"s1":2,"s2":3},"expect":{"s0":6}}','{"target":"gfx900","instructions":[],"bytes":"","inputs":{},"results":{}}');
INSERT INTO witnesses VALUES('417a3ddf981e','wavecheck','0.1.0','gfx900','wavecheck serve','medium','sample: emulator','{"kind":"emulator","target":"gfx900","wave":64,"lanes":1,"code":"01020092","init":{"s1":2,"s2":3}}','{"target":"gfx900","instructions":[],"bytes":"","inputs":{},"results":{}}');
INSERT INTO witnesses VALUES('d80c1620d679','','','gfx900','','medium','sample: crash in decode','{"kind":"crash","target":"gfx900","job":{"decode":{"clause":"","bytes":"ffffff"}}}','{"target":"gfx900","instructions":[],"bytes":"","inputs":{},"results":{}}');
INSERT INTO witnesses VALUES('df8b22880b9c','','','gfx900','','medium','sample: crash in assemble','{"kind":"crash","target":"gfx900","job":{"assemble":"s_nop ("}}','{"target":"gfx900","instructions":[],"bytes":"","inputs":{},"results":{}}');
INSERT INTO witnesses VALUES('862b58384099','','','gfx900','','medium','sample: crash in execute','{"kind":"crash","target":"gfx900","job":{"execute":{"target":"gfx900","wave":64,"lanes":1,"code":"01020092","init":{"s1":2,"s2":3}}}}','{"target":"gfx900","instructions":[],"bytes":"","inputs":{},"results":{}}');
INSERT INTO witnesses VALUES('deb05186140e','','','gfx900','','medium','sample: crash in read-spec','{"kind":"crash","target":"gfx900","job":{"read-spec":{"path":"registers.isa","text":"("}}}','{"target":"gfx900","instructions":[],"bytes":"","inputs":{},"results":{}}');
INSERT INTO witnesses VALUES('d193fcac0f26','','','gfx900','','medium','sample: crash in read-rules','{"kind":"crash","target":"gfx900","job":{"read-rules":"rule"}}','{"target":"gfx900","instructions":[],"bytes":"","inputs":{},"results":{}}');
CREATE TABLE standings (
    finding TEXT NOT NULL REFERENCES findings,
    tool    TEXT NOT NULL,
    version TEXT NOT NULL,
    status  TEXT NOT NULL,
    checked TEXT NOT NULL,
    PRIMARY KEY (finding, tool, version)
) STRICT;
INSERT INTO standings VALUES('2914489ed86d','llvm-mc','15.0.6','open','2026-12-25T15:17:28.720Z');
INSERT INTO standings VALUES('2914489ed86d','llvm-mc','16.0.6','fixed','2026-12-25T15:17:28.792Z');
INSERT INTO standings VALUES('2914489ed86d','llvm-mc','22.1.8','fixed','2026-12-25T15:17:28.820Z');
INSERT INTO standings VALUES('e4bad25f4b30','llvm-mc','14.0.6','open','2026-12-25T15:17:28.931Z');
INSERT INTO standings VALUES('e4bad25f4b30','llvm-mc','15.0.6','fixed','2026-12-25T15:17:28.937Z');
INSERT INTO standings VALUES('e4bad25f4b30','llvm-mc','16.0.6','fixed','2026-12-25T15:17:28.960Z');
INSERT INTO standings VALUES('e4bad25f4b30','llvm-mc','22.1.8','fixed','2026-12-25T15:17:28.964Z');
INSERT INTO standings VALUES('74d2f4cf179d','','','open','2026-12-25T15:19:21.373Z');
INSERT INTO standings VALUES('7f30b3e5572a','','','open','2026-12-25T15:17:33.757Z');
INSERT INTO standings VALUES('161237f3d469','','','open','2026-12-25T15:00:00.000Z');
INSERT INTO standings VALUES('a7c1b3ba72d4','','','open','2026-12-25T15:00:00.000Z');
INSERT INTO standings VALUES('ff8d7e28ae9c','','','open','2026-12-25T15:00:00.000Z');
INSERT INTO standings VALUES('4ece19a09446','','','open','2026-12-25T15:00:00.000Z');
INSERT INTO standings VALUES('e14e3072e093','','','open','2026-12-25T15:00:00.000Z');
INSERT INTO standings VALUES('417a3ddf981e','wavecheck','0.1.0','open','2026-12-25T15:00:00.000Z');
INSERT INTO standings VALUES('d80c1620d679','','','open','2026-12-25T15:00:00.000Z');
INSERT INTO standings VALUES('df8b22880b9c','','','open','2026-12-25T15:00:00.000Z');
INSERT INTO standings VALUES('862b58384099','','','open','2026-12-25T15:00:00.000Z');
INSERT INTO standings VALUES('deb05186140e','','','open','2026-12-25T15:00:00.000Z');
INSERT INTO standings VALUES('d193fcac0f26','','','open','2026-12-25T15:00:00.000Z');
CREATE TABLE marks (
    finding TEXT PRIMARY KEY REFERENCES findings,
    mark    TEXT NOT NULL,
    note    TEXT NOT NULL,
    marked  TEXT NOT NULL
) STRICT;
INSERT INTO marks VALUES('161237f3d469','expected','a reason','2026-12-25T15:19:39.029Z');
INSERT INTO marks VALUES('4ece19a09446','duplicate','ff8d7e28ae9c','2026-12-25T15:19:39.141Z');
INSERT INTO marks VALUES('74d2f4cf179d','reported','https://example.org/issues/1','2026-12-25T15:19:39.211Z');
INSERT INTO marks VALUES('a7c1b3ba72d4','cleared','','2026-12-25T15:19:39.293Z');
CREATE TABLE runs (
    id       TEXT PRIMARY KEY,
    seed     TEXT NOT NULL,
    versions TEXT NOT NULL
) STRICT;
INSERT INTO runs VALUES('b0c15a902ab8a633','1','{"wavecheck":"0.1.0","spec":"db2e2a8f0264","z3":"5.4.0.0"}');
INSERT INTO runs VALUES('96c5619814156ce3','0','{"wavecheck":"0.1.0","spec":"cacc3975a323","z3":"5.4.0.0","oracles":["llvm-mc 14.0.6"]}');
INSERT INTO runs VALUES('ce366c4c0dff0624','0','{"wavecheck":"0.1.0","spec":"cacc3975a323","z3":"5.4.0.0","oracles":["llvm-mc 15.0.6"]}');
INSERT INTO runs VALUES('1a74b572a5859aba','0','{"wavecheck":"0.1.0","spec":"cacc3975a323","z3":"5.4.0.0"}');
INSERT INTO runs VALUES('84f00aac2f8fc951','0','{"wavecheck":"0.1.0","spec":"cacc3975a323","z3":"5.4.0.0"}');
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
INSERT INTO sightings VALUES('e4bad25f4b30','96c5619814156ce3','gfx1030','["s_load_dword"]',1,'2026-12-25T15:17:21.478Z','2026-12-25T15:17:21.478Z');
INSERT INTO sightings VALUES('2914489ed86d','ce366c4c0dff0624','gfx1100','["v_dot2_f32_bf16"]',1,'2026-12-25T15:17:22.747Z','2026-12-25T15:17:22.747Z');
INSERT INTO sightings VALUES('74d2f4cf179d','1a74b572a5859aba','cypress','["BFE_UINT"]',1,'2026-12-25T15:19:21.373Z','2026-12-25T15:19:21.373Z');
INSERT INTO sightings VALUES('74d2f4cf179d','1a74b572a5859aba','cayman','["BFE_UINT"]',1,'2026-12-25T15:19:21.373Z','2026-12-25T15:19:21.373Z');
INSERT INTO sightings VALUES('7f30b3e5572a','84f00aac2f8fc951','cayman','[]',1,'2026-12-25T15:17:33.757Z','2026-12-25T15:17:33.757Z');
INSERT INTO sightings VALUES('7f30b3e5572a','84f00aac2f8fc951','cypress','[]',1,'2026-12-25T15:17:33.757Z','2026-12-25T15:17:33.757Z');
CREATE TABLE coverage (
    run     TEXT NOT NULL REFERENCES runs,
    target  TEXT NOT NULL,
    format  TEXT NOT NULL,
    covered INTEGER NOT NULL,
    total   INTEGER NOT NULL,
    PRIMARY KEY (run, target, format)
) STRICT;
INSERT INTO coverage VALUES('b0c15a902ab8a633','cypress','alu',243,243);
INSERT INTO coverage VALUES('b0c15a902ab8a633','cypress','cf',32,32);
INSERT INTO coverage VALUES('b0c15a902ab8a633','cypress','cf_alu',8,8);
INSERT INTO coverage VALUES('b0c15a902ab8a633','cypress','cf_export',37,37);
INSERT INTO coverage VALUES('b0c15a902ab8a633','cypress','fetch',37,37);
INSERT INTO coverage VALUES('b0c15a902ab8a633','cypress','gds',48,48);
INSERT INTO coverage VALUES('b0c15a902ab8a633','cypress','literals',1,1);
COMMIT;
