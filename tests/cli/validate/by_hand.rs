//! Each thing that `validate` checks, on assembly that has it right and that has it wrong.

use serde_json::Value;

use crate::program::Sandbox;

const RETURN: &str = "s_setpc_b64 s[30:31]";
const SUM: &str = "define i32 @f(i32 %a, i32 %b) {\n%r = add i32 %a, %b\nret i32 %r\n}";
const ADD: &str = "v_add_u32 v0, v0, v1";

/// The instructions are separated by `|`, and a return follows them.
fn decide(ir: &str, assembly: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write(
        "f.s",
        format!("f:\n{}\n{RETURN}\n", assembly.replace('|', "\n")),
    );
    let arguments = ["validate", "--json", "--asm", "f.s", "--", "-mcpu=gfx900"];
    sandbox.run_with_input(&arguments, ir).records().remove(0)
}

#[track_caller]
fn proves(ir: &str, assembly: &str) {
    let record = decide(ir, assembly);
    assert_eq!(record["verdict"], "proved", "{record}");
}

#[track_caller]
fn gives(verdict: &str, reason: &str, ir: &str, assembly: &str) {
    let record = decide(ir, assembly);
    assert_eq!(record["verdict"], verdict, "{record}");
    assert!(record.to_string().contains(reason), "{record}");
}

#[test]
fn a_fault_on_one_input_in_billions_is_found() {
    proves(SUM, ADD);
    let rare = "v_xor_b32 v2, 0x1234567, v0|v_add_u32 v2, 0x7654321, v2|v_cmp_eq_u32 vcc, 7, v2";
    let code = format!("{rare}|{ADD}|v_cndmask_b32_e64 v0, v0, 0, vcc");
    let input = 7u32.wrapping_sub(0x765_4321) ^ 0x123_4567;
    gives("refuted", &format!("%a = {input:#x}"), SUM, &code);
}

#[test]
fn the_caller_keeps_its_registers_and_its_lanes() {
    proves(SUM, &format!("v_mov_b32 v39, 1|s_mov_b32 s29, 1|{ADD}"));
    for (damage, reason) in [
        ("v_mov_b32 v40, 1", "caller's v40"),
        ("s_mov_b32 s33, 1", "caller's s33"),
        ("s_add_u32 s32, s32, 64", "caller's s32"),
        (
            "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3",
            "caller's mode",
        ),
        (
            "s_or_saveexec_b64 s[4:5], -1|v_mov_b32 v2, 1|s_mov_b64 exec, s[4:5]",
            "inactive lane",
        ),
        ("s_mov_b64 exec, -1", "EXEC is not restored"),
        ("s_mov_b32 exec_hi, 0", "EXEC is not restored"),
        ("s_endpgm", "does not leave where"),
    ] {
        gives("refuted", reason, SUM, &format!("{ADD}|{damage}"));
    }
}

#[test]
fn a_value_of_each_lane_is_not_taken_from_one() {
    let code = "v_readfirstlane_b32 s4, v1|v_add_u32 v0, s4, v0";
    gives("refuted", "other inputs", SUM, code);
    proves(
        SUM,
        "v_mov_b32 v2, 0|v_readfirstlane_b32 s4, v2|v_add3_u32 v0, v0, v1, s4",
    );
}

#[test]
fn a_branch_on_any_lane_is_not_a_branch_on_this_one() {
    let ir = "define i32 @f(i32 %a) {\n%c = icmp eq i32 %a, 0\n%r = select i1 %c, i32 5, i32 %a\nret i32 %r\n}";
    let masked = "s_and_saveexec_b64 s[4:5], vcc|s_cbranch_execz end|v_mov_b32 v0, 5|end:|s_or_b64 exec, exec, s[4:5]";
    proves(ir, &format!("v_cmp_eq_u32 vcc, 0, v0|{masked}"));
    let unmasked = "v_cmp_eq_u32 vcc, 0, v0|s_cbranch_vccz end|v_mov_b32 v0, 5|end:";
    gives("refuted", "other inputs", ir, unmasked);
}

#[test]
fn a_spill_is_lost_if_some_lanes_overwrite_it() {
    let stack = "off, s[0:3], s32";
    let code = |between: &str| {
        format!(
            "s_xor_saveexec_b64 s[4:5], -1|buffer_store_dword v2, {stack}|s_mov_b64 exec, s[4:5]|\
            v_writelane_b32 v2, s33, 3|s_mov_b32 s33, 0|v_cmp_eq_u32 vcc, 0, v0|\
            s_and_saveexec_b64 s[4:5], vcc|{between}|s_mov_b64 exec, s[4:5]|v_readlane_b32 s33, v2, 3|\
            s_xor_saveexec_b64 s[4:5], -1|buffer_load_dword v2, {stack}|s_mov_b64 exec, s[4:5]|{ADD}"
        )
    };
    proves(SUM, &code("v_mov_b32 v3, 9"));
    assert_ne!(decide(SUM, &code("v_mov_b32 v2, 9"))["verdict"], "proved");
}

#[test]
fn only_the_bits_that_an_argument_has_are_known() {
    let ir = |extension| {
        format!("define i32 @f(i8 {extension} %a) {{\n%r = zext i8 %a to i32\nret i32 %r\n}}")
    };
    proves(&ir("zeroext"), "s_nop 0");
    gives("refuted", "%a = ", &ir(""), "s_nop 0");
    gives("refuted", "%a = ", &ir("signext"), "s_nop 0");
}

#[test]
fn poison_allows_any_value_until_it_is_frozen() {
    let ir = |sum: &str, rest: &str| {
        format!("define i32 @f(i32 %a, i32 %b) {{\n%s = {sum} i32 %a, %b\n{rest}\nret i32 %r\n}}")
    };
    let (moved, saturating) = ("%r = or i32 %s, 0", "v_add_u32_e64 v0, v0, v1 clamp");
    proves(&ir("add nuw", moved), saturating);
    gives("refuted", "%a = ", &ir("add", moved), saturating);
    let even = "%f = freeze i32 %s\n%r = shl i32 %f, 1";
    proves(
        &ir("add nuw", even),
        &format!("{ADD}|v_lshlrev_b32 v0, 1, v0"),
    );
    gives(
        "refuted",
        "poison",
        &ir("add nuw", even),
        "v_add_co_u32 v0, vcc, v0, v1|v_addc_co_u32 v0, vcc, v0, v0, vcc",
    );
    gives(
        "vacuous",
        "undefined",
        &ir("add", "%r = udiv i32 %s, 0"),
        "s_nop 0",
    );
}

#[test]
fn memory_must_agree_and_no_other_page_may_be_reached() {
    let ir = "define void @f(ptr addrspace(1) %p, i16 %a) {\nstore i16 %a, ptr addrspace(1) %p\nret void\n}";
    let store = "global_store_short v[0:1], v2, off";
    proves(ir, store);
    gives(
        "refuted",
        "the machine leaves",
        ir,
        "global_store_dword v[0:1], v2, off",
    );
    gives(
        "refuted",
        "the machine leaves",
        ir,
        "global_store_byte v[0:1], v2, off",
    );
    gives(
        "refuted",
        "the machine leaves",
        ir,
        &format!("{store}|ds_write_b8 v2, v2"),
    );
    gives(
        "refuted",
        "faults",
        ir,
        &format!("{store}|global_load_ushort v2, v[0:1], off offset:2"),
    );
    let stray = format!("{store}|global_load_ushort v2, v[0:1], off offset:2");
    proves(&ir.replacen("%p", "dereferenceable(4) %p", 1), &stray);
    let below = format!("s_sub_u32 s4, s32, 256|buffer_store_dword v2, off, s[0:3], s4|{store}");
    gives("unsupported", "own stack", ir, &below);
}

#[test]
fn accesses_that_may_alias_keep_their_order() {
    let ir = |attribute| {
        format!(
            "define i32 @f(ptr addrspace(1) {attribute} %p, ptr addrspace(1) %q) {{\n\
            store i32 0, ptr addrspace(1) %p\n%r = load i32, ptr addrspace(1) %q\nret i32 %r\n}}"
        )
    };
    let code = "v_mov_b32 v4, 0|global_load_dword v5, v[2:3], off|global_store_dword v[0:1], v4, off|v_mov_b32 v0, v5";
    proves(&ir("noalias"), code);
    gives("refuted", "%q = ", &ir(""), code);
}

#[test]
fn a_float_may_give_any_nan_but_no_other_zero() {
    let ir = "define float @f(float %a, float %b) {\n%r = fsub float %a, %b\nret float %r\n}";
    proves(ir, "v_add_f32_e64 v0, -v1, v0");
    gives(
        "refuted",
        "0x80000000",
        ir,
        "v_sub_f32 v0, v1, v0|v_xor_b32 v0, 0x80000000, v0",
    );
}

#[test]
fn a_loop_in_the_code_is_not_followed() {
    gives(
        "unsupported",
        "loop",
        SUM,
        &format!("again:|{ADD}|s_cbranch_scc1 again"),
    );
}
