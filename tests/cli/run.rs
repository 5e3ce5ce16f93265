use serde_json::{Value, json};

use crate::program::{Outcome, project_file, wavecheck};

const ENGINES: [&str; 3] = ["interp", "spec", "smt"];

fn vector(assembly: &str, init: Value, expect: Value) -> Value {
    let code = wavecheck(&["asm", "--json", "--mcpu", "gfx1100"], assembly)
        .exits(0)
        .code_hex();
    json!({ "id": "case", "target": "gfx1100", "wave": 32, "lanes": 2, "code": code, "init": init, "expect": expect })
}

fn run(engine: &str, vector: &Value) -> Outcome {
    wavecheck(
        &[
            "run",
            "--json",
            "--engine",
            engine,
            "--max-steps",
            "100",
            "--vectors",
            "-",
        ],
        vector.to_string(),
    )
}

#[test]
fn the_stored_vectors_pass_on_every_engine() {
    let file = project_file("corpus/cases/alu.jsonl");
    for engine in ENGINES {
        let summary = wavecheck(
            &["run", "--json", "--engine", engine, "--vectors", &file],
            "",
        )
        .exits(0)
        .summary();
        assert!(summary["pass"].as_u64().unwrap() > 10);
        assert_eq!(summary["pass_with_freedom"], 0);
    }
}

#[test]
fn the_benchmark_loop_passes() {
    let file = project_file("benches/loop.jsonl");
    for engine in ["interp", "spec"] {
        let outcome = wavecheck(
            &["run", "--json", "--engine", engine, "--vectors", &file],
            "",
        )
        .exits(0);
        assert_eq!(
            outcome.records(),
            [json!({ "id": "loop/1000", "verdict": "pass" })]
        );
    }
}

#[test]
fn a_wrong_expectation_fails_and_names_the_lane() {
    let wrong = vector(
        "v_add_nc_u32 v1, 1, v0",
        json!({ "v0": [1, 2] }),
        json!({ "v1": [null, 4] }),
    );
    for engine in ENGINES {
        let record = &run(engine, &wrong).exits(1).records()[0];
        assert_eq!(record["verdict"], "fail");
        assert_eq!(record["reason"], "v1 in lane 1 is 0x3, expected 0x4");
    }
}

#[test]
fn a_mask_hides_only_its_own_bits() {
    let mut masked = vector("s_mov_b32 s0, 0x1234", json!({}), json!({ "s0": 0x34 }));
    masked["mask"] = json!({ "s0": 0xff });
    run("interp", &masked).exits(0);
    masked["mask"] = json!({ "s0": 0xfff });
    run("interp", &masked).exits(1);
}

#[test]
fn a_float_is_held_to_its_bounds() {
    let mut case = vector(
        "v_mov_b32 v0, 0x3c007e00\nv_mov_b32 v1, -2.0",
        json!({}),
        json!({}),
    );
    let checks = [
        (
            json!({ "reg": "v1", "type": "f32", "min": "c0000001", "max": "c0000000" }),
            0,
        ),
        (
            json!({ "reg": "v1", "type": "f32", "min": "bfffffff", "max": "0" }),
            1,
        ),
        (
            json!({ "reg": "v0", "type": "f16hi", "min": "3c00", "max": "3c00" }),
            0,
        ),
        (
            json!({ "reg": "v0", "type": "f16lo", "min": "fc00", "max": "7c00" }),
            1,
        ),
        (json!({ "reg": "v0", "type": "f16lo", "nan": true }), 0),
        (json!({ "reg": "v0", "type": "f64", "nan": true }), 1),
        (
            json!({ "reg": "v0", "type": "f64", "min": "c000000100000000", "max": "c000000000000001" }),
            0,
        ),
        (json!({ "reg": "v0", "type": "f32" }), 2),
        (
            json!({ "reg": "v0", "lane": 2, "type": "f32", "nan": true }),
            2,
        ),
    ];
    for (approx, code) in checks {
        case["approx"] = json!([approx]);
        assert_eq!(run("interp", &case).code, code, "{approx}");
    }
}

#[test]
fn what_is_not_modelled_is_unsupported_and_never_a_pass() {
    let programs = [
        "s_getreg_b32 s1, hwreg(HW_REG_HW_ID1)",
        "buffer_load_dword v[1:2], off, s[4:7], 0 tfe",
        "image_get_lod v8, v16, s[8:15], s[0:3] dmask:0x1 dim:SQ_RSRC_IMG_1D",
    ];
    for assembly in programs {
        let unmodelled = vector(assembly, json!({}), json!({ "s9": 0 }));
        for engine in ENGINES {
            let record = &run(engine, &unmodelled).exits(3).records()[0];
            assert_eq!(record["verdict"], "unsupported", "{assembly} on {engine}");
            assert!(record["reason"].is_string());
        }
    }
}

#[test]
fn a_pass_that_needs_a_freedom_is_counted_apart() {
    let tie = vector("s_max_u32 s0, 1, 1", json!({}), json!({ "scc": 1 }));
    for engine in ENGINES {
        let outcome = run(engine, &tie).exits(0);
        assert_eq!(outcome.records()[0]["freedom"], "max_tie");
        assert_eq!(outcome.summary()["pass_with_freedom"], 1);
    }
}

#[test]
fn an_endless_loop_and_a_stray_jump_fail() {
    for (assembly, reason) in [
        ("again: s_branch again", "step limit"),
        ("s_branch 9", "outside the code"),
    ] {
        let lost = vector(assembly, json!({}), json!({ "s0": 0 }));
        for engine in ENGINES {
            let record = &run(engine, &lost).exits(1).records()[0];
            assert!(
                record["reason"].as_str().unwrap().contains(reason),
                "{record}"
            );
        }
    }
}

#[test]
fn a_bad_vector_is_an_error_that_names_its_line() {
    let good = vector("s_nop 0", json!({}), json!({ "s0": 0 }));
    let faults = [
        ("expect", json!({ "x7": 0 }), "unknown register `x7`"),
        (
            "expect",
            json!({ "v0": [0, 0, 1] }),
            "more values than there are lanes",
        ),
        ("expect", json!({ "v0": [null] }), "expects nothing"),
        ("init", json!({ "s0": 1u64 << 32 }), "does not fit"),
        ("wave", json!(16), "32 or 64"),
        ("code", json!("abc"), "Odd number of digits"),
    ];
    for (key, value, words) in faults {
        let mut bad = good.clone();
        bad[key] = value;
        let stderr = wavecheck(&["run", "--vectors", "-"], format!("{good}\n{bad}"))
            .exits(2)
            .stderr;
        assert!(stderr.contains("-:2") && stderr.contains(words), "{stderr}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let good = vector("s_mov_b32 s0, 5", json!({}), json!({ "s0": 5 }));
    let outcome = wavecheck(
        &["run", "--json", "--vectors", "-"],
        format!("\u{feff}{good}\r\n\r\n{good}"),
    );
    assert_eq!(outcome.exits(0).summary()["pass"], 2);
}
