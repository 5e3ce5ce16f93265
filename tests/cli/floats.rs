//! Floats against the host's arithmetic, and the leeway that a vector's floats are given.

use serde_json::{Value, json};

use crate::program::{Outcome, project_file, wavecheck};

const ENGINES: [&str; 3] = ["interp", "spec", "smt"];

/// What llc emits for `v0 / v1`, leaving the quotient in v0.
const DIVIDE_F32: &str = "
    v_div_scale_f32 v2, null, v1, v1, v0
    v_div_scale_f32 v5, vcc_lo, v0, v1, v0
    v_rcp_f32 v3, v2
    v_fma_f32 v4, -v2, v3, 1.0
    v_fmac_f32 v3, v4, v3
    v_mul_f32 v4, v5, v3
    v_fma_f32 v6, -v2, v4, v5
    v_fmac_f32 v4, v6, v3
    v_fma_f32 v2, -v2, v4, v5
    v_div_fmas_f32 v2, v2, v3, v4
    v_div_fixup_f32 v0, v2, v1, v0";

/// Likewise for `v[0:1] / v[2:3]`.
const DIVIDE_F64: &str = "
    v_div_scale_f64 v[4:5], null, v[2:3], v[2:3], v[0:1]
    v_div_scale_f64 v[10:11], vcc_lo, v[0:1], v[2:3], v[0:1]
    v_rcp_f64 v[6:7], v[4:5]
    v_fma_f64 v[8:9], -v[4:5], v[6:7], 1.0
    v_fma_f64 v[6:7], v[6:7], v[8:9], v[6:7]
    v_fma_f64 v[8:9], -v[4:5], v[6:7], 1.0
    v_fma_f64 v[6:7], v[6:7], v[8:9], v[6:7]
    v_mul_f64 v[8:9], v[10:11], v[6:7]
    v_fma_f64 v[4:5], -v[4:5], v[8:9], v[10:11]
    v_div_fmas_f64 v[4:5], v[4:5], v[6:7], v[8:9]
    v_div_fixup_f64 v[0:1], v[4:5], v[2:3], v[0:1]";

fn vector(assembly: &str, lanes: usize, init: Value, expect: Value) -> Value {
    let assembled = wavecheck(&["asm", "--json", "--mcpu", "gfx1100"], assembly);
    json!({
        "id": "case", "target": "gfx1100", "wave": 32, "lanes": lanes,
        "code": assembled.exits(0).code_hex(), "init": init, "expect": expect,
        "mode": { "denorm32": 3, "denorm16_64": 3, "ieee": 1 },
    })
}

fn run(engine: &str, vector: &Value) -> Outcome {
    let arguments = ["run", "--json", "--engine", engine, "--vectors", "-"];
    wavecheck(&arguments, vector.to_string())
}

/// The verdict, or the freedom that a pass needed.
fn verdict(vector: &Value) -> String {
    let record = &run("spec", vector).records()[0];
    let word = record.get("freedom").unwrap_or(&record["verdict"]);
    word.as_str().unwrap().to_owned()
}

/// Numbers that are not zero, whose exponents are often at either end, or far enough from the middle
/// for a quotient to be.
fn operand(rng: &mut fastrand::Rng, exponent_bits: u32, mantissa_bits: u32) -> u64 {
    let most = (1 << exponent_bits) - 2;
    let near = rng.choice([0, most / 2, most / 2, most - 30]).unwrap() + rng.u64(..=30);
    let field = [
        near,
        near,
        rng.u64(..3),
        most - rng.u64(..3),
        rng.u64(..=most),
    ][rng.usize(..5)];
    (rng.u64(..2) << exponent_bits | field) << mantissa_bits | rng.u64(1..1 << mantissa_bits)
}

/// With the worst reciprocals that the spec allows, too.
fn assert_divides(mut vector: Value, bound: i64) {
    for error in [0, -bound, bound] {
        vector["choices"] = json!([{ "freedom": "approximation", "value": error as u64 }]);
        for engine in ["interp", "spec"] {
            run(engine, &vector).exits(0);
        }
    }
}

#[test]
fn the_steps_of_a_division_round_as_the_host_does() {
    let rng = &mut fastrand::Rng::with_seed(0);
    let [a, b] = [(); 2].map(|()| Vec::from_iter((0..1024).map(|_| operand(rng, 8, 23) as u32)));
    let divide = |(&a, &b)| (f32::from_bits(a) / f32::from_bits(b)).to_bits();
    let expect = json!({ "v0": Vec::from_iter(a.iter().zip(&b).map(divide)) });
    assert_divides(
        vector(DIVIDE_F32, 1024, json!({ "v0": a, "v1": b }), expect),
        1,
    );

    let [a, b] = [(); 2].map(|()| Vec::from_iter((0..1024).map(|_| operand(rng, 11, 52))));
    let divide = |(&a, &b)| (f64::from_bits(a) / f64::from_bits(b)).to_bits();
    let quotients = Vec::from_iter(a.iter().zip(&b).map(divide));
    let word = |all: &[u64], low: u32| Vec::from_iter(all.iter().map(|x| (x >> low) as u32));
    let init =
        json!({ "v0": word(&a, 0), "v1": word(&a, 32), "v2": word(&b, 0), "v3": word(&b, 32) });
    let expect = json!({ "v0": word(&quotients, 0), "v1": word(&quotients, 32) });
    assert_divides(vector(DIVIDE_F64, 1024, init, expect), 1 << 29);
}

#[test]
fn the_stored_vectors_need_no_freedom_on_any_engine() {
    let file = project_file("corpus/cases/float.jsonl");
    for engine in ENGINES {
        let outcome = wavecheck(
            &["run", "--json", "--engine", engine, "--vectors", &file],
            "",
        );
        let summary = outcome.exits(0).summary();
        assert!(summary["pass"].as_u64().unwrap() > 30);
        assert_eq!(summary["pass_with_freedom"], 0);
    }
}

#[test]
fn each_lane_may_err_in_its_own_way_but_only_within_the_bound() {
    let (half, infinity) = (0x3f00_0000, 0x7f80_0000);
    let reciprocals = |expect: [u32; 3]| {
        let init = json!({ "v0": [0x4000_0000, 0x4000_0000, 0] });
        verdict(&vector(
            "v_rcp_f32 v1, v0",
            3,
            init,
            json!({ "v1": expect }),
        ))
    };
    assert_eq!(reciprocals([half, half, infinity]), "pass");
    assert_eq!(reciprocals([half + 1, half - 1, infinity]), "approximation");
    assert_eq!(reciprocals([half + 1, half - 2, infinity]), "fail");
    assert_eq!(reciprocals([half, half, infinity - 1]), "fail");

    let root = |error: u32| {
        let expect = json!({ "v2": error, "v3": 0x4000_0000 });
        verdict(&vector("v_sqrt_f64 v[2:3], 4.0", 1, json!({}), expect))
    };
    assert_eq!(root(1 << 29), "approximation");
    assert_eq!(root((1 << 29) + 1), "fail");

    let exact = json!({ "v1": half + 1 });
    assert_eq!(
        verdict(&vector("v_mul_f32 v1, 0.5, 1.0", 1, json!({}), exact)),
        "fail"
    );
}

#[test]
fn only_arithmetic_may_give_another_nan() {
    let result = |assembly: &str, expect: [u32; 2]| {
        let init = json!({ "v0": 0x7fc0_0001 });
        verdict(&vector(assembly, 2, init, json!({ "v1": expect })))
    };
    let (sum, others) = ("v_add_f32 v1, v0, v0", [0xffc0_0000, 0x7fff_ffff]);
    assert_eq!(result(sum, others), "nan_bits");
    assert_eq!(result(sum, [0x7fc0_0001, 0x7f80_0001]), "fail");
    assert_eq!(result(sum, [0x7fc0_0001, 0x7f80_0000]), "fail");
    assert_eq!(result("v_max_f32 v1, v0, v0", others), "fail");
}

#[test]
fn a_tolerance_is_for_finite_floats_that_are_not_zero() {
    let cases: [(&str, u64, u64, &str); 9] = [
        ("f32", 0x3f80_0000, 0x3f7f_fffe, "pass"),
        ("f32", 0x3f80_0000, 0x3f80_0003, "fail"),
        ("f32", 0, 1, "fail"),
        ("f32", 0x7f7f_ffff, 0x7f80_0000, "fail"),
        ("f16lo", 0x1_3c00, 0x1_3c02, "pass"),
        ("f16lo", 0x1_3c00, 0x2_3c00, "fail"),
        ("f16hi", 0x3c00_0000, 0x3bff_0000, "pass"),
        ("f64", 0x3ff0 << 48, (0x3ff0 << 48) - 2, "pass"),
        ("f64", 0x3ff0 << 48, (0x3ff0 << 48) + (1 << 32), "fail"),
    ];
    for (ty, found, expected, wanted) in cases {
        let pair = |bits: u64| json!({ "v5": bits as u32, "v6": bits >> 32 });
        let mut case = vector("s_nop 0", 1, pair(found), pair(expected));
        case["tolerance"] = json!({ "type": ty, "ulp": 2 });
        assert_eq!(verdict(&case), wanted, "{ty} {found:#x} {expected:#x}");
    }
}
