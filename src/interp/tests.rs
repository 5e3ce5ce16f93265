mod workgroups;

use fastrand::Rng;

use super::*;
use crate::spec::Spec;
use crate::state::{EXEC, VCC, Vector, Wave};

pub const NO_LIMIT: u64 = u64::MAX;

pub fn isa(mcpu: &str, mattr: &str) -> Isa {
    let spec = Spec::embedded();
    Isa::new(spec.clone(), spec.target(mcpu, mattr).unwrap()).unwrap()
}

/// Every lane is active, and has its number in v0.
pub fn wave(isa: &Isa) -> Wave {
    let mut wave = Wave::new(isa.target().wave_size);
    wave.set_pair(EXEC, u64::MAX >> (64 - wave.size));
    wave.vectors
        .insert(0, std::array::from_fn(|lane| lane as u32));
    wave
}

fn run_text(isa: &Isa, text: &str, waves: &mut [Wave], max_steps: u64) -> Result<(), Stop> {
    let code = isa.assemble_all(text).unwrap();
    let mut machine = Machine::of(waves.to_vec());
    let result = run(isa, &code, &mut machine, &Choices::default(), max_steps);
    waves.clone_from_slice(&machine.waves);
    result
}

fn run_on(level: Level, isa: &Isa, code: &[u8], waves: &mut [Wave]) {
    let (choices, mut machine) = (Choices::default(), Machine::of(waves.to_vec()));
    let mut runner = Runner::new(isa, code, 0, &choices, Settings::unchecked(NO_LIMIT));
    runner.program.context.level = level;
    runner.run_machine(&mut machine).unwrap();
    waves.clone_from_slice(&machine.waves);
}

fn after(mcpu: &str, text: &str, prepare: impl FnOnce(&mut Wave)) -> Wave {
    let isa = isa(mcpu, "");
    let mut waves = [wave(&isa)];
    prepare(&mut waves[0]);
    run_text(&isa, text, &mut waves, NO_LIMIT).unwrap();
    let [wave] = waves;
    wave
}

fn stop(mcpu: &str, text: &str) -> Stop {
    let isa = isa(mcpu, "");
    run_text(&isa, text, &mut [wave(&isa)], NO_LIMIT).unwrap_err()
}

/// Three steps for each count in s0, and then one more.
const COUNT_DOWN: &str = "
    again:
        v_add_u32 v1, s0, v1
        s_sub_u32 s0, s0, 1
        s_cbranch_scc0 again
        v_add_u32 v2, v0, v1";

fn counting_waves(isa: &Isa, counts: impl IntoIterator<Item = u32>) -> Vec<Wave> {
    let with_count = |count: u32| {
        let mut wave = wave(isa);
        wave.scalars[0] = count - 1;
        wave
    };
    counts.into_iter().map(with_count).collect()
}

#[test]
fn waves_that_diverge_each_get_their_own_result() {
    let isa = isa("gfx900", "");
    let counts = (0..2 * WAVES_AT_ONCE as u32 + 3).map(|index| 1 + index * 7 % 11);
    let mut waves = counting_waves(&isa, counts.clone());
    run_text(&isa, COUNT_DOWN, &mut waves, NO_LIMIT).unwrap();
    for (wave, count) in waves.iter().zip(counts) {
        assert_eq!(wave.lane(2, 63), 63 + count * (count - 1) / 2);
        assert_eq!((wave.pc, wave.halted), (16, false));
    }
}

#[test]
fn waves_start_where_they_are() {
    let isa = isa("gfx900", "");
    let mut waves = [wave(&isa), wave(&isa), wave(&isa)];
    (waves[0].pc, waves[2].halted) = (4, true);
    let text = "s_mov_b32 s0, 1 \n s_mov_b32 s1, 2 \n s_endpgm \n s_mov_b32 s0, 3";
    run_text(&isa, text, &mut waves, NO_LIMIT).unwrap();
    let ends = waves.map(|wave| (wave.scalars[0], wave.scalars[1], wave.pc, wave.halted));
    assert_eq!(ends, [(0, 2, 12, true), (1, 2, 12, true), (0, 0, 0, true)]);
}

#[test]
fn the_step_limit_is_exact_for_each_wave() {
    let isa = isa("gfx900", "");
    let with_limit = |limit| {
        run_text(
            &isa,
            COUNT_DOWN,
            &mut counting_waves(&isa, [2, 5, 3]),
            limit,
        )
    };
    assert_eq!(with_limit(16), Ok(()));
    assert_eq!(with_limit(15), Err(Stop::StepLimit));
    assert_eq!(with_limit(0), Err(Stop::StepLimit));
}

#[test]
fn the_step_limit_can_fall_inside_a_block() {
    let isa = isa("gfx900", "");
    let mut waves = counting_waves(&isa, [10]);
    let result = run_text(&isa, COUNT_DOWN, &mut waves, 4);
    assert_eq!(result, Err(Stop::StepLimit));
    let [wave] = &waves[..] else { unreachable!() };
    assert_eq!((wave.pc, wave.scalars[0], wave.lane(1, 0)), (4, 8, 9 + 8));
}

#[test]
fn straight_code_may_be_longer_than_a_block() {
    let wave = after("gfx900", &"s_add_u32 s0, s0, 1\n".repeat(300), |_| {});
    assert_eq!((wave.scalars[0], wave.pc), (300, 1200));
}

#[test]
fn what_is_not_modelled_is_named() {
    for (mcpu, text, lack) in [
        ("gfx900", "v_interp_p1_f32 v0, v1, attr0.x", "this opcode"),
        ("gfx900", "s_mov_b32 ttmp0, 1", "ttmp as an operand"),
        (
            "gfx900",
            "v_mov_b32 v0, src_lds_direct",
            "src_lds_direct as an operand",
        ),
        (
            "gfx900",
            "s_getreg_b32 s0, hwreg(HW_REG_HW_ID)",
            "HW_REG_HW_ID",
        ),
        (
            "gfx900",
            "buffer_load_dword v[0:1], off, s[0:3], 0 tfe",
            "the modifier `tfe`",
        ),
        ("cypress", "MOV * T0.X, TIME_LO,", "TIME_LO as an operand"),
    ] {
        let Stop::Unsupported(reason) = stop(mcpu, text) else {
            panic!("{text} is not unsupported");
        };
        assert!(reason.contains(lack), "{text}: {reason}");
    }
}

#[test]
fn what_is_not_modelled_stops_only_the_waves_that_reach_it() {
    let isa = isa("gfx900", "");
    let text = "s_cbranch_scc1 end \n s_mov_b32 s0, 7 \n s_mov_b32 ttmp0, 1 \n end:";
    let mut waves = [wave(&isa)];
    let result = run_text(&isa, text, &mut waves, NO_LIMIT);
    assert!(matches!(result, Err(Stop::Unsupported(_))), "{result:?}");
    assert_eq!((waves[0].pc, waves[0].scalars[0]), (8, 7));

    (waves[0].pc, waves[0].scc) = (0, true);
    assert_eq!(run_text(&isa, text, &mut waves, NO_LIMIT), Ok(()));
}

#[test]
fn supports_goes_by_opcode() {
    let isa = isa("gfx900", "");
    let supported = |name| {
        let forms = isa.forms_named(name).0.filter(|form| supports(&isa, form));
        forms.map(|form| form.name.as_str()).collect::<Vec<_>>()
    };
    assert!(supported("v_not_b32").contains(&"vop3"));
    assert!(supported("v_interp_p1_f32").is_empty());
}

#[test]
fn a_broken_program_is_a_fault() {
    let misaligned = stop("gfx900", "s_mov_b64 s[0:1], 2 \n s_setpc_b64 s[0:1]");
    let expected = "a jump to 0x2, which is not a multiple of 4";
    assert_eq!(misaligned, Stop::Fault(expected.into()));

    let isa = isa("gfx900", "");
    let code = isa.assemble_all("s_mov_b32 s0, 0x12345").unwrap();
    let outcome = |code, wave| {
        run(
            &isa,
            code,
            &mut Machine::of([wave]),
            &Choices::default(),
            NO_LIMIT,
        )
    };
    let cut_off = outcome(&code[..6], wave(&isa));
    assert!(matches!(cut_off, Err(Stop::Fault(why)) if why.contains("cut off")));
    let narrow = outcome(&code, Wave::new(32));
    assert!(matches!(narrow, Err(Stop::Fault(why)) if why.contains("a wave of 32")));
}

#[test]
fn inactive_lanes_keep_their_values_and_have_no_carry() {
    let active = 0x8000_0001_0000_0006;
    let wave = after("gfx900", "v_add_co_u32 v0, vcc, -2, v0", |wave| {
        wave.set_pair(EXEC, active);
        wave.set_pair(VCC, u64::MAX);
    });
    let values = [0, 1, 2, 3, 32, 33, 63].map(|lane| wave.lane(0, lane));
    assert_eq!(values, [0, u32::MAX, 0, 3, 30, 33, 61]);
    assert_eq!(wave.pair(VCC), active & !0b10);
}

#[test]
fn both_halves_of_a_wave_read_a_scalar_before_the_mask_replaces_it() {
    let wave = after("gfx900", "v_cmp_gt_u32 s[0:1], s0, v0", |wave| {
        wave.scalars[0] = 40;
    });
    assert_eq!(wave.pair(0), (1 << 40) - 1);
}

#[test]
fn a_group_reads_before_it_writes_and_its_fifth_slot_wins() {
    let text = "MOV T0.X, T0.Y, \n MOV T0.Y, T0.X, \n MOV T0.Z, T0.X, \n NOT_INT * T0.Z, T0.X,";
    let wave = after("cypress", text, |wave| wave.set_lane(1, 5, 77));
    assert_eq!([0, 1, 2].map(|v| wave.lane(v, 5)), [77, 5, !5]);
}

#[test]
fn both_halves_of_a_pair_read_before_either_writes() {
    let text = "v_dual_mov_b32 v0, v1 :: v_dual_add_nc_u32 v1, 10, v0";
    let wave = after("gfx1100", text, |wave| wave.set_lane(1, 5, 77));
    assert_eq!([0, 1].map(|v| wave.lane(v, 5)), [77, 15]);
}

#[test]
fn code_may_have_more_constants_than_get_rows() {
    let text: String = (1000..1400)
        .map(|n| format!("v_add_u32 v0, {n}, v0\n"))
        .collect();
    let wave = after("gfx900", &text, |_| {});
    assert_eq!(wave.lane(0, 63), 63 + (1000..1400).sum::<u32>());
}

#[test]
fn clamp_saturates_the_exact_result() {
    for (text, expected) in [
        ("v_add_u32 v1, -2, v0 clamp", u32::MAX),
        ("v_subrev_u32 v1, 6, v0 clamp", 0),
        ("v_add_i32 v1, s0, v0 clamp", i32::MAX as u32),
        ("v_sub_i32 v1, -16, s0 clamp", i32::MIN as u32),
        ("v_add_co_u32 v1, vcc, -2, v0 clamp", u32::MAX),
        ("v_sub_co_u32 v1, vcc, 4, v0 clamp", 0),
        ("v_mul_u32_u24 v1, -1, -1 clamp", u32::MAX),
        ("v_mad_i32_i24 v1, v0, v0, s0 clamp", i32::MAX as u32),
        ("v_mad_u64_u32 v[1:2], vcc, v0, v0, -1 clamp", u32::MAX),
    ] {
        let wave = after("gfx900", text, |wave| wave.scalars[0] = i32::MAX as u32);
        assert_eq!(wave.lane(1, 5), expected, "{text}");
    }
}

#[test]
fn modifiers_on_sources_are_applied() {
    for (text, expected) in [
        ("v_mov_b32_e64 v2, -v0", 0x8000_0005),
        ("v_cndmask_b32 v2, |v1|, v0, s0", 0x1_0002),
        ("v_alignbit_b32 v2, 0, v0, v1.l", 1),
        ("v_alignbit_b32 v2, 0, v0, v1.h", 2),
        ("v_alignbyte_b32 v2, v0, 0, v1.h", 0x500_0000),
    ] {
        let wave = after("gfx1100", text, |wave| wave.set_lane(1, 5, 0x8001_0002));
        assert_eq!(wave.lane(2, 5), expected, "{text}");
    }
}

#[test]
fn a_freedom_is_taken_only_at_its_address() {
    let isa = isa("cypress", "");
    let text = "LSHL_INT * T1.X, T0.X, T0.X, \n LSHL_INT * T1.Y, T0.X, T0.X,";
    let (mut machine, mut choices) = (Machine::of([wave(&isa)]), Choices::default());
    choices.take("wide_shift", Some(8));
    let code = isa.assemble_all(text).unwrap();
    run(&isa, &code, &mut machine, &choices, NO_LIMIT).unwrap();
    assert_eq!([4, 5].map(|v| machine.waves[0].lane(v, 33)), [66, 0]);
}

#[test]
fn each_level_runs_the_benchmark() {
    let vector: Vector = serde_json::from_str(include_str!("../../benches/loop.jsonl")).unwrap();
    let isa = isa(&vector.target, "");
    for level in Level::available() {
        let (code, mut waves) = (&vector.code, vector.start().waves);
        run_on(level, &isa, code, &mut waves);
        assert_eq!(vector.mismatches(&waves), [], "{level:?}");
    }
}

#[test]
fn the_levels_agree_on_every_vector_opcode() {
    let (isa, mut rng) = (isa("gfx1100", "+wavefrontsize64"), Rng::with_seed(1));
    let is_run =
        |form: &&Form| form.opcode.id.starts_with("v_") && !form.is_half() && supports(&isa, form);
    let insts = isa.forms().filter(is_run).map(|form| {
        let sources = [("in0", 256), ("in1", 258), ("in2", 260)].into_iter();
        sources.fold(Inst::new(form, form.blank), |inst, (slot, register)| {
            inst.with_value(slot, register).unwrap_or(inst)
        })
    });
    let legal: Vec<_> = insts
        .filter(|inst| isa.fetch(&inst.bytes()).is_ok())
        .collect();
    assert!(legal.len() > 1000, "{}", legal.len());
    for inst in legal {
        assert_levels_agree(&isa, &inst, &random_wave(&mut rng));
    }
}

fn random_wave(rng: &mut Rng) -> Wave {
    let mut wave = Wave::new(64);
    wave.scalars = std::array::from_fn(|_| rng.u32(..));
    // A half with every lane active is written in another way.
    wave.scalars[usize::from(EXEC)] = u32::MAX;
    for register in 0..6 {
        let lanes = std::array::from_fn(|_| (rng.i32(..) >> rng.u32(..32)) as u32);
        wave.vectors.insert(register, lanes);
    }
    wave
}

fn assert_levels_agree(isa: &Isa, inst: &Inst<'_>, start: &Wave) {
    let end = |level| {
        let (code, mut waves) = (inst.bytes(), [start.clone()]);
        run_on(level, isa, &code, &mut waves);
        let [wave] = waves;
        wave
    };
    let expected = end(Level::Baseline);
    for level in Level::available() {
        assert_eq!(end(level).differences(&expected), [], "{inst} on {level:?}");
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_levels_follow_the_processor() {
    let has = |level| Level::available().any(|available| available == level);
    assert_eq!(has(Level::Avx2), is_x86_feature_detected!("avx2"));
    // Processors before Ice Lake, which lack VBMI2, slow down when they run AVX-512.
    assert_eq!(has(Level::Avx512), is_x86_feature_detected!("avx512vbmi2"));
}
