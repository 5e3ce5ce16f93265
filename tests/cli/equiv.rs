//! `equiv`, and rules from instructions to instructions.

use serde_json::Value;

use crate::program::{Sandbox, wavecheck};

/// Instructions are separated by `;`.
fn equiv(mcpu: &str, before: &str, after: &str, live: &str, code: i32) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("before.s", before.replace(';', "\n"));
    sandbox.write("after.s", after.replace(';', "\n"));
    let arguments = [
        "equiv",
        "--json",
        "--mcpu",
        mcpu,
        "before.s",
        "after.s",
        "--live-out",
        live,
    ];
    sandbox.run(&arguments).exits(code).records().remove(0)
}

fn proved(mcpu: &str, before: &str, after: &str, live: &str) {
    assert_eq!(equiv(mcpu, before, after, live, 0)["verdict"], "proved");
}

fn refuted(mcpu: &str, before: &str, after: &str, live: &str, place: &str) -> Value {
    let record = equiv(mcpu, before, after, live, 1);
    assert!(
        record["reason"].as_str().unwrap().contains(place),
        "{record}"
    );
    record["counterexample"].clone()
}

#[test]
fn only_the_live_registers_count() {
    let (before, after) = (
        "s_lshl_b32 s2, s0, 1; s_add_u32 s3, s2, s1",
        "s_lshl1_add_u32 s3, s0, s1",
    );
    proved("gfx900", before, after, "s3");
    refuted("gfx900", before, after, "s3,scc", "scc");
    refuted("gfx900", before, after, "s[2:3]", "s2");
}

#[test]
fn a_refutation_names_its_sides_before_and_after() {
    let sandbox = Sandbox::new();
    sandbox.write("before.s", "s_mov_b32 s0, 1");
    sandbox.write("after.s", "s_mov_b32 s0, 2");
    let arguments = [
        "equiv",
        "--mcpu=gfx900",
        "before.s",
        "after.s",
        "--live-out=s0",
    ];
    let stdout = sandbox.run(&arguments).exits(1).stdout;
    for text in [
        "  before:\n",
        "  after:\n",
        "before gives 1, but the code after gives 2",
    ] {
        assert!(stdout.contains(text), "{stdout}");
    }
}

#[test]
fn exec_mode_and_the_exit_always_count() {
    refuted("gfx1030", "s_nop 0", "v_cmpx_lt_u32 v0, v1", "", "exec_lo");
    refuted("gfx1030", "s_nop 0", "s_round_mode 1", "", "mode");
    refuted("gfx1030", "s_nop 0", "s_endpgm", "", "ends the program");
    refuted(
        "gfx1030",
        "s_setpc_b64 s[0:1]",
        "s_setpc_b64 s[2:3]",
        "",
        "jumps",
    );
}

#[test]
fn exec_may_be_anything() {
    refuted(
        "gfx900",
        "v_mov_b32 v0, s0; v_readfirstlane_b32 s1, v0",
        "s_mov_b32 s1, s0",
        "s1",
        "s1",
    );
    refuted(
        "gfx900",
        "v_cmp_eq_u32 vcc, v0, v0",
        "s_mov_b64 vcc, -1",
        "vcc",
        "vcc",
    );
    proved(
        "gfx900",
        "v_cmp_eq_u32 vcc, v0, v0",
        "s_mov_b64 vcc, exec",
        "vcc",
    );
}

#[test]
fn lanes_see_each_other() {
    let swap = "v_mov_b32 v1, v0 quad_perm:[1,0,3,2] bound_ctrl:1";
    let fused = "v_xor_b32 v2, v0, v3 quad_perm:[1,0,3,2] bound_ctrl:1";
    proved(
        "gfx900",
        &format!("{swap}; v_xor_b32 v2, v1, v3"),
        fused,
        "v2",
    );
    refuted("gfx900", swap, "v_mov_b32 v1, v0", "v1", "v1");
    let count = "v_cmp_lt_u32 vcc, v0, v1; s_bcnt1_i32_b64 s0, vcc";
    refuted(
        "gfx900",
        count,
        "v_cmp_lt_u32 vcc, v0, v1; s_bcnt1_i32_b32 s0, vcc_lo",
        "s0",
        "s0",
    );
}

#[test]
fn branches_are_followed_and_loops_are_not() {
    let branch =
        "s_cmp_lt_u32 s0, s1; s_mov_b32 s2, s0; s_cbranch_scc1 done; s_mov_b32 s2, s1; done:";
    proved("gfx1100", branch, "s_min_u32 s2, s0, s1", "s2");
    refuted("gfx1100", branch, "s_min_i32 s2, s0, s1", "s2", "s2");
    let count_down = "again: s_sub_u32 s0, s0, 1; s_cmp_lg_u32 s0, 0; s_cbranch_scc1 again";
    assert_eq!(
        equiv("gfx1100", count_down, "s_mov_b32 s0, 0", "s0", 3)["verdict"],
        "unsupported"
    );
}

#[test]
fn memory_is_compared_and_shared_by_the_lanes() {
    let two = "ds_write_b32 v0, v2; ds_write_b32 v1, v3";
    proved("gfx900", two, two, "");
    refuted(
        "gfx900",
        two,
        "ds_write_b32 v1, v3; ds_write_b32 v0, v2",
        "",
        "lds[",
    );
    let store = "global_store_dword v[0:1], v2, off";
    let reload = format!("{store}; global_load_dword v3, v[0:1], off");
    let example = refuted(
        "gfx900",
        &reload,
        &format!("{store}; v_mov_b32 v3, v2"),
        "v3",
        "v3",
    );
    assert_eq!(example["inputs"]["exec"], "0x3");
}

#[test]
fn only_the_first_sequence_may_fault() {
    let load = "global_load_dword v3, v[0:1], off";
    proved("gfx900", load, "s_nop 0", "v0");
    refuted("gfx900", "s_nop 0", load, "v0", "faults");
}

#[test]
fn each_occurrence_of_a_freedom_is_its_own() {
    let max = "s_max_u32 s2, s0, s1";
    let definite = "s_cmp_gt_u32 s0, s1";
    proved("gfx1200", max, max, "scc");
    proved("gfx1200", max, definite, "scc");
    refuted("gfx1200", definite, max, "scc", "scc");
}

#[test]
fn mistakes_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("good.s", "\u{feff}s_nop 0\r\n");
    sandbox.write("bad.s", "s_nop 0\ns_branch nowhere\n");
    let run = |after: &str, live: &str| {
        sandbox.run(&[
            "equiv",
            "--mcpu",
            "gfx900",
            "good.s",
            after,
            "--live-out",
            live,
        ])
    };
    run("good.s", "V0, s[0:3]").exits(0);
    assert!(run("bad.s", "v0").exits(2).stderr.contains("bad.s:2"));
    assert!(run("good.s", "v[3:1]").exits(2).stderr.contains("`v[3:1]`"));
}

const FOLD: &str = "\
rule fold  # ACO once counted these offsets in words.
  target gfx900
  before v_add_u32 v1, $c, v0
         ds_read2_b64 v[4:7], v1 offset0:$old
  after  ds_read2_b64 v[4:7], v0 offset0:$new offset1:$added
  when   $c == 8 * $added && $added < 256 && v0 < 0x10000
  when   $new == $old + $added
  live   v[4:7]
";

#[test]
fn a_rule_ranges_over_its_constants() {
    let prove = |rule: String, code| {
        wavecheck(&["prove", "--json", "-"], rule)
            .exits(code)
            .records()
            .remove(0)
    };
    assert_eq!(prove(FOLD.replace('\n', "\r\n"), 0)["class"], "memory");
    let wrong = prove(FOLD.replace("8 *", "4 *"), 1);
    assert_ne!(wrong["counterexample"]["inputs"]["$c"], "0x0");
    assert_eq!(
        prove(FOLD.replace("< 256", "== 256"), 3)["verdict"],
        "vacuous"
    );
}

#[test]
fn a_mistake_in_a_rule_is_shown_at_its_line() {
    for (old, new, message) in [
        ("v_add_u32", "v_ad_u32", "-:3"),
        ("$c, v0", "$c + 1, v0", "`$c` must be a whole offset"),
        ("$old +", "$older +", "unknown name `older`"),
        ("live ", "when 1 #", "no `live`"),
    ] {
        let outcome = wavecheck(&["prove", "-"], FOLD.replace(old, new)).exits(2);
        assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
    }
}
