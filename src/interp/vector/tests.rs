//! The expected values in the tables are model-labelled, from the manuals.

use fastrand::Rng;

use crate::codec::Isa;
use crate::interp::run;
use crate::spec::Spec;
use crate::state::{Choices, EXEC, MODE, Machine, Wave};

const KEEPS_DENORMALS: u32 = 0xf0;
const ROUNDS_UP: u32 = 0b0101;
const DX10_CLAMP: u32 = 1 << 8;
const IEEE: u32 = 1 << 9;
const FP16_OVFL: u32 = 1 << 23;
/// What v0 holds at first.
const OLD: u32 = 0xaaaa_bbbb;
const ONE: u32 = 0x3f80_0000;

fn isa(mcpu: &str) -> Isa {
    let spec = Spec::embedded();
    Isa::new(spec.clone(), spec.target(mcpu, "").unwrap()).unwrap()
}

/// Runs `text`, whose lines end at `;`, with every lane active. `source` gives v1 to v3 by lane.
fn after(isa: &Isa, text: &str, mode: u32, mut source: impl FnMut(usize) -> [u32; 3]) -> Wave {
    let mut wave = Wave::new(isa.target().wave_size);
    wave.set_pair(EXEC, u64::MAX >> (64 - wave.size));
    wave.scalars[usize::from(MODE)] = mode;
    for lane in 0..wave.size as usize {
        for (register, value) in (0..).zip([OLD].into_iter().chain(source(lane))) {
            wave.set_lane(register, lane, value);
        }
    }
    let code = isa.assemble_all(&text.replace(';', "\n")).unwrap();
    let mut machine = Machine::of(vec![wave]);
    run(isa, &code, &mut machine, &Choices::default(), u64::MAX).unwrap();
    machine.waves.remove(0)
}

/// Each case is a processor, code, MODE, v1 to v3, and then v0.
fn assert_results(cases: &[(&str, &str, u32, [u32; 3], u32)]) {
    for &(mcpu, text, mode, sources, expected) in cases {
        let found = after(&isa(mcpu), text, mode, |_| sources).lane(0, 0);
        assert_eq!(found, expected, "{text} on {mcpu} gave {found:#x}");
    }
}

#[test]
#[rustfmt::skip]
fn a_half_result_keeps_or_clears_the_other_half_by_generation_and_opcode() {
    let sources = [0x0007_0002, 0x0005_0003, 1];
    assert_results(&[
        ("gfx803", "v_mad_u16 v0, v1, v2, v3", 0, sources, 7),
        ("gfx900", "v_mad_legacy_u16 v0, v1, v2, v3", 0, sources, 7),
        ("gfx900", "v_mad_u16 v0, v1, v2, v3", 0, sources, 0xaaaa_0007),
        ("gfx900", "v_mad_u16 v0, v1, v2, v3 op_sel:[1,0,0,1]", 0, sources, 0x0016_bbbb),
        ("gfx900", "v_sub_u16 v0, v1, v2", 0, sources, 0xffff),
        ("gfx1030", "v_sub_nc_u16 v0, v1, v2", 0, sources, 0xaaaa_ffff),
        ("gfx1100", "v_mov_b16 v0.h, v1.l", 0, sources, 0x0002_bbbb),
        ("gfx1100", "v_swap_b16 v0.h, v0.l", 0, sources, 0xbbbb_aaaa),
        ("gfx1200", "v_fma_mixlo_f16 v0, v1, v1, v1", 0, [ONE, 0, 0], 0xaaaa_4000),
    ]);
}

#[test]
#[rustfmt::skip]
fn parts_of_registers_are_selected_and_placed() {
    let sources = [0x80ff_7f01, 0x0002_0003, 0];
    assert_results(&[
        ("gfx900", "v_mov_b32_sdwa v0, sext(v1) src0_sel:BYTE_3", 0, sources, 0xffff_ff80),
        ("gfx900", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE", 0, sources, 0xaa01_bbbb),
        ("gfx900", "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3", 0, sources, 0xffff_8000),
        ("gfx900", "v_pk_add_u16 v0, v1, v2 op_sel:[0,1] op_sel_hi:[1,0]", 0, sources, 0x8102_7f03),
        ("gfx900", "v_pk_mad_i16 v0, v1, v2, v3 clamp", 0, sources, 0x8000_7fff),
        ("gfx900", "v_pk_add_f16 v0, v1, v1 neg_hi:[0,1]", 0, [0x3c00_3c00, 0, 0], 0x4000),
        ("gfx1100", "v_dot4_i32_iu8 v0, v1, v2, v3 neg_lo:[1,0,0]", 0, sources, 1),
        ("gfx1250", "v_cvt_pk_fp8_f16 v0, -v1", 0, [0x3c00_3c00, 0, 0], 0xaaaa_b8b8),
        ("gfx1200", "v_cvt_sr_fp8_f32 v0, v1, v2 byte_sel:1", 0, [0x3f81_0000, u32::MAX, 0], 0xaaaa_39bb),
    ]);
}

#[test]
#[rustfmt::skip]
fn mode_decides_rounding_flushing_and_the_output_modifiers() {
    let (nan, signalling) = (0x7fc0_0000, 0x7f80_0001);
    assert_results(&[
        ("gfx900", "v_add_f32 v0, v1, v2", 0, [ONE, 0x3000_0000, 0], ONE),
        ("gfx900", "v_add_f32 v0, v1, v2", ROUNDS_UP, [ONE, 0x3000_0000, 0], ONE + 1),
        ("gfx900", "v_add_f32 v0, v1, v1", 0, [1, 0, 0], 0),
        ("gfx900", "v_add_f32 v0, v1, v1", KEEPS_DENORMALS, [1, 0, 0], 2),
        ("gfx900", "v_mad_f32 v0, v1, 1.0, v1", KEEPS_DENORMALS, [1, 0, 0], 0),
        ("gfx900", "v_mul_f32 v0, v1, v2", KEEPS_DENORMALS, [0x0080_0000, ONE - 1, 0], 0x0080_0000),
        ("gfx900", "v_mul_f32 v0, v1, v2", 0, [0x0080_0000, ONE - 1, 0], 0),
        ("gfx900", "v_add_f32 v0, v1, v1 div:2", 0, [ONE, 0, 0], ONE),
        ("gfx900", "v_add_f32 v0, v1, v1 div:2", IEEE, [ONE, 0, 0], 0x4000_0000),
        ("gfx1200", "v_add_f32 v0, v1, v1 div:2", KEEPS_DENORMALS, [ONE, 0, 0], ONE),
        ("gfx900", "v_add_f32 v0, v1, v1 clamp", 0, [nan, 0, 0], nan),
        ("gfx900", "v_add_f32 v0, v1, v1 clamp", DX10_CLAMP, [nan, 0, 0], 0),
        ("gfx900", "v_max_f32 v0, v1, v2", 0, [signalling, ONE, 0], ONE),
        ("gfx900", "v_max_f32 v0, v1, v2", IEEE, [signalling, ONE, 0], nan + 1),
        ("gfx1200", "v_max_num_f32 v0, v1, v2", IEEE, [signalling, ONE, 0], ONE),
        ("gfx900", "v_cvt_f16_f32 v0, v1", FP16_OVFL, [0x5000_0000, 0, 0], 0x7bff),
        ("gfx700", "v_cvt_f16_f32 v0, v1", FP16_OVFL, [0x5000_0000, 0, 0], 0x7c00),
        ("gfx700", "v_rcp_legacy_f32 v0, v1", 0, [1 << 31, 0, 0], 0),
        ("gfx1100", "v_fma_dx9_zero_f32 v0, v1, v2, v3", 0, [0, nan, 1 << 31], 0),
    ]);
}

#[test]
#[rustfmt::skip]
fn registers_are_picked_at_run_time() {
    let sources = [11, 22, 33];
    assert_results(&[
        ("gfx1030", "s_mov_b32 m0, 2; v_movrels_b32 v0, v1", 0, sources, 33),
        ("gfx1030", "s_mov_b32 m0, 300; v_movrels_b32 v4, v1; v_not_b32 v0, v4", 0, sources, !OLD),
        ("gfx1030", "s_mov_b32 m0, 9; v_movreld_b32 v1, v2; v_mov_b32 v0, v10", 0, sources, 22),
        ("gfx1030", "s_mov_b32 m0, 1; v_swaprel_b32 v0, v1", 0, sources, 22),
        ("gfx900", "s_mov_b32 s7, 5; s_mov_b32 m0, 3; s_movrels_b32 s0, s4; v_mov_b32 v0, s0", 0, sources, 5),
        ("gfx900", "s_set_gpr_idx_on 1, gpr_idx(SRC1); v_add_u32 v0, v1, v2", 0, sources, 44),
        ("gfx900", "s_set_gpr_idx_on 1, gpr_idx(SRC1); s_set_gpr_idx_off; v_add_u32 v0, v1, v2", 0, sources, 33),
        ("gfx1250", "s_set_vgpr_msb 0x40; v_mov_b32 v1, v3; s_set_vgpr_msb 1; v_add_nc_u32 v0, v1, v1", 0, sources, 44),
    ]);
}

#[test]
#[rustfmt::skip]
fn lanes_read_other_lanes() {
    // v1 is 100 more than the lane's number. The results are those of lanes 0, 1, 16 and 31.
    for (mcpu, text, expected) in [
        ("gfx900", "v_mov_b32_dpp v0, v1 row_shr:1", [OLD, 100, OLD, 130]),
        ("gfx900", "v_mov_b32_dpp v0, v1 row_shr:1 bound_ctrl:1", [0, 100, 0, 130]),
        ("gfx900", "v_mov_b32_dpp v0, v1 wave_ror:1 bank_mask:1", [163, 100, 115, OLD]),
        ("gfx900", "v_mov_b32_dpp v0, v1 row_bcast:15 row_mask:0xa", [OLD, OLD, 115, 115]),
        ("gfx1030", "s_mov_b32 exec_lo, -2; v_mov_b32_dpp v0, v1 row_share:0", [OLD, OLD, 116, 116]),
        ("gfx1030", "s_mov_b32 exec_lo, -2; v_mov_b32_dpp v0, v1 row_share:0 fi:1", [OLD, 100, 116, 116]),
        ("gfx1030", "v_mov_b32_dpp v0, v1 dpp8:[7,6,5,4,3,2,1,0]", [107, 106, 123, 124]),
        ("gfx1030", "v_permlanex16_b32 v0, v1, 0x21, 0", [117, 118, 101, 100]),
        ("gfx1030", "v_readlane_b32 s0, v1, 35; v_writelane_b32 v0, s0, 16", [OLD, OLD, 103, OLD]),
        ("gfx1250", "v_permlane16_swap_b32 v0, v1", [OLD, OLD, 100, 115]),
        ("gfx1250", "v_permlane_up_b32 v0, v1, 1, 16", [100, 100, 116, 130]),
    ] {
        let wave = after(&isa(mcpu), text, 0, |lane| [100 + lane as u32, 0, 0]);
        assert_eq!([0, 1, 16, 31].map(|lane| wave.lane(0, lane)), expected, "{text}");
    }
}

/// Any float but a NaN, with many of them denormal or huge.
fn float(rng: &mut Rng) -> u32 {
    let exponent = [
        rng.u32(..255),
        rng.u32(..30),
        rng.u32(225..255),
        rng.u32(110..145),
    ];
    rng.u32(..) & 0x807f_ffff | exponent[rng.usize(..4)] << 23
}

#[test]
fn the_division_that_llvm_emits_is_correctly_rounded() {
    let divide = "v_div_scale_f32 v4, vcc, v2, v2, v1; v_rcp_f32 v5, v4
        v_div_scale_f32 v6, vcc, v1, v2, v1
        v_fma_f32 v7, -v4, v5, 1.0; v_fma_f32 v5, v7, v5, v5; v_mul_f32 v7, v6, v5
        v_fma_f32 v8, -v4, v7, v6; v_fma_f32 v7, v8, v5, v7; v_fma_f32 v4, -v4, v7, v6
        v_div_fmas_f32 v4, v4, v5, v7; v_div_fixup_f32 v0, v4, v2, v1";
    let (isa, mut rng) = (isa("gfx900"), Rng::with_seed(1));
    for _ in 0..200 {
        let wave = after(&isa, divide, KEEPS_DENORMALS | IEEE, |_| {
            [(); 3].map(|()| float(&mut rng))
        });
        for lane in 0..64 {
            let [found, a, b] = [0, 1, 2].map(|register| f32::from_bits(wave.lane(register, lane)));
            assert_eq!(found.to_bits(), (a / b).to_bits(), "{a:e} / {b:e}");
        }
    }
}

#[test]
fn the_hosts_floats_give_what_the_exact_opcodes_do() {
    let (isa, mut rng) = (isa("gfx900"), Rng::with_seed(2));
    let unary = [
        "trunc", "floor", "rndne", "rcp", "sqrt", "cvt_i32", "cvt_u32",
    ];
    let unary = unary.map(|name| format!("v_{name}_f32 v0, v1"));
    let binary = ["add", "sub", "subrev", "mul", "min", "max"]
        .map(|name| format!("v_{name}_f32 v0, v1, v2"));
    let others = [
        "v_fma_f32 v0, v1, v2, v3",
        "v_mad_f32 v0, v1, v2, v3",
        "v_cvt_f32_f64 v0, v[1:2]",
        "v_fma_f64 v[0:1], v[1:2], v[2:3], -v[1:2]",
    ];
    for text in unary
        .iter()
        .chain(&binary)
        .map(String::as_str)
        .chain(others)
    {
        for mode in [0, KEEPS_DENORMALS].repeat(20) {
            let sources = [(); 3].map(|()| float(&mut rng));
            // A NaN in one lane takes the shortcut from the first half of the wave, but not the second.
            let wave = after(&isa, text, mode, |lane| {
                if lane == 1 { [u32::MAX; 3] } else { sources }
            });
            let result = |lane| [wave.lane(0, lane), wave.lane(1, lane)];
            assert_eq!(result(0), result(32), "{text} on {sources:x?}");
        }
    }
}
