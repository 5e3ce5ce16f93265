//! Barriers, turns, traces, and the control opcodes that the spec leaves out.

use super::*;
use crate::state::{Global, Register, Space};

/// Each wave has its number in s0, and its LDS has 16 bytes.
fn run_group(mcpu: &str, text: &str, waves: u32) -> Result<Vec<Wave>, Stop> {
    let isa = isa(mcpu, "");
    let mut machine = Machine::of((0..waves).map(|index| {
        let mut wave = wave(&isa);
        wave.scalars[0] = index;
        wave
    }));
    machine.lds = vec![0; 16];
    let code = isa.assemble_all(text).unwrap();
    run(&isa, &code, &mut machine, &Choices::default(), 1_000_000).map(|()| machine.waves)
}

#[test]
fn a_barrier_holds_each_wave_until_all_that_live_have_come() {
    let split = "s_barrier_signal -1 \n s_barrier_wait -1";
    for (mcpu, barrier) in [("gfx1100", "s_barrier"), ("gfx1200", split)] {
        // Wave 1 ends at once, and the others dawdle for as long as their numbers say.
        let text = format!(
            "   s_cmp_eq_u32 s0, 1
                s_cbranch_scc1 end
            dawdle:
                s_sub_u32 s0, s0, 1
                s_cbranch_scc0 dawdle
                v_mov_b32 v2, 1
                ds_add_u32 v1, v2
                {barrier}
                ds_load_b32 v3, v1
                {barrier}
                ds_add_u32 v1, v2
            end:"
        );
        let waves = run_group(mcpu, &text, 20).unwrap();
        for (index, wave) in waves.iter().enumerate() {
            assert_eq!(wave.lane(3, 0), if index == 1 { 0 } else { 19 * 32 });
        }
    }
}

#[test]
fn a_barrier_that_cannot_complete_is_a_fault() {
    let text = "s_nop 0 \n s_barrier_wait -1";
    let why = "`s_barrier_wait 0xffff` at 0x4 waits at a barrier that can never complete";
    assert_eq!(
        run_group("gfx1200", text, 2).unwrap_err(),
        Stop::Fault(why.into())
    );
    assert!(run_group("gfx1200", text, 1).is_ok());
}

#[test]
fn a_named_barrier_waits_only_for_its_members() {
    let text = |members: u32| {
        format!(
            "   s_cmp_ge_u32 s0, 2
                s_cbranch_scc1 end
                s_mov_b32 m0, {members} << 16 | 5
                s_barrier_join m0
                s_barrier_signal_isfirst m0
                s_cselect_b32 s1, 1, 0
                s_barrier_wait 5
            end:"
        )
    };
    let waves = run_group("gfx1250", &text(2), 4).unwrap();
    assert_eq!(waves.iter().map(|wave| wave.scalars[1]).sum::<u32>(), 1);
    assert!(matches!(
        run_group("gfx1250", &text(3), 4),
        Err(Stop::Fault(_))
    ));
}

#[test]
fn a_wave_that_spins_lets_the_others_run() {
    let text = "
        s_cmp_eq_u32 s0, 0
        s_cbranch_scc0 release
    spin:
        ds_read_b32 v2, v1
        v_cmp_eq_u32 vcc, 0, v2
        s_cbranch_vccnz spin
    release:
        v_mov_b32 v3, 7
        ds_write_b32 v1, v3";
    assert_eq!(run_group("gfx900", text, 2).unwrap()[0].lane(2, 0), 7);
}

#[test]
fn a_fork_runs_the_fewer_lanes_first_and_then_the_rest() {
    let text = "
        s_mov_b64 s[20:21], 7
        s_getreg_b32 s22, hwreg(HW_REG_MODE, 29, 3)
        s_cbranch_i_fork s[20:21], taken
        s_add_u32 s23, s23, 1
        v_mov_b32 v1, s23
        s_branch join
    taken:
        s_add_u32 s23, s23, 1
        v_mov_b32 v1, s23
    join:
        s_cbranch_join s22";
    let wave = after("gfx900", text, |_| {});
    assert_eq!([0, 2, 3, 63].map(|lane| wave.lane(1, lane)), [1, 1, 2, 2]);
    assert_eq!(wave.get(Register::Scalar(crate::state::MODE), 0), 0);
}

#[test]
fn a_trace_has_each_instruction_and_what_it_changed() {
    let isa = isa("gfx1100", "");
    let text = "s_mov_b32 exec_lo, 6 \n v_add_nc_u32 v1, 8, v0 \n ds_store_b8 v0, v1";
    let (code, choices) = (isa.assemble_all(text).unwrap(), Choices::default());
    let (mut waves, mut seen) = ([wave(&isa)], Vec::new());
    waves[0].pc = 0x100;
    let group = Workgroup {
        waves: &mut waves,
        lds: &mut [0; 4],
        gds: &mut [],
    };
    let mut runner = Runner::new(&isa, &code, 0x100, &choices, Settings::unchecked(NO_LIMIT));
    let mut observe = |traced: &Traced| seen.push((traced.pc, traced.changes.clone()));
    let steps = runner.trace(&mut [group], &Global::default(), &mut observe);
    assert_eq!(steps.unwrap(), 3);
    let expected = [
        (0x100, vec![Change::Scalar(Register::Pair(EXEC), 6)]),
        (
            0x104,
            vec![Change::Vector(Register::Vector(1), vec![(1, 9), (2, 10)])],
        ),
        (0x108, vec![Change::Memory(Space::Lds, 1, vec![9, 10])]),
    ];
    assert_eq!(seen, expected);
}

#[test]
fn fused_pairs_do_what_their_instructions_do_alone() {
    let opcodes = [
        "v_and_b32",
        "v_or_b32",
        "v_xor_b32",
        "v_add_nc_u32",
        "v_sub_nc_u32",
        "v_subrev_nc_u32",
        "v_mul_lo_u32",
        "v_lshlrev_b32",
        "v_lshrrev_b32",
    ];
    let sources = ["v0", "v1", "v2", "v0", "v1", "v2", "s0", "s1", "5", "-3"];
    let others = [
        "s_nop 0",
        "s_not_b32 exec_hi, exec_hi",
        "s_not_b32 s0, s0",
        "v_not_b32 v3, v0",
    ];
    let (isa, mut rng) = (isa("gfx1100", "+wavefrontsize64"), Rng::with_seed(2));
    for _ in 0..300 {
        let mut line = || match rng.choice(others).filter(|_| rng.u8(..6) == 0) {
            Some(other) => other.to_owned(),
            None => {
                let [opcode, a, b] =
                    [&opcodes[..], &sources, &sources].map(|it| it[rng.usize(..it.len())]);
                format!("{opcode} v{}, {a}, {b}", rng.u8(..3))
            }
        };
        let lines: [String; 8] = std::array::from_fn(|_| line());
        let start = random_wave(&mut rng);
        // A branch to the next instruction ends a block, and so keeps each on its own.
        let alone = lines.join("\n s_branch 0 \n");
        let end = |level, text: &str| {
            let mut waves = [start.clone()];
            run_on(level, &isa, &isa.assemble_all(text).unwrap(), &mut waves);
            waves
        };
        let [expected] = end(Level::Baseline, &alone);
        for level in Level::available() {
            let [fused] = end(level, &lines.join("\n"));
            assert_eq!(fused.differences(&expected), [], "{lines:#?}");
        }
    }
}
