use crate::codec::Isa;
use crate::spec::Spec;
use crate::state::{Choices, EXEC, Machine, Stop, Wave};

/// Eight lanes are active, and each has its number in T0.X.
fn run_on(mcpu: &str, text: &str, is_program: bool) -> Result<Wave, Stop> {
    let spec = Spec::embedded();
    let isa = Isa::new(spec.clone(), spec.target(mcpu, "").unwrap()).unwrap();
    let mut wave = Wave::new(64);
    wave.set_pair(EXEC, 0xff);
    (0..8).for_each(|lane| wave.set_lane(0, lane, lane as u32));
    let mut machine = Machine {
        is_program,
        lds: vec![0; 8],
        ..Machine::of([wave])
    };
    let code = isa.assemble_all(&text.replace(';', "\n")).unwrap();
    crate::interp::run(&isa, &code, &mut machine, &Choices::default(), 1000)?;
    Ok(machine.waves.remove(0))
}

fn run(text: &str, is_program: bool) -> Result<Wave, Stop> {
    run_on("cypress", text, is_program)
}

/// What the lanes leave in T1.X.
fn results(text: &str, is_program: bool) -> [u32; 8] {
    let wave = run(text, is_program).unwrap();
    std::array::from_fn(|lane| wave.lane(4, lane))
}

#[test]
fn a_lane_that_is_predicated_off_keeps_its_previous_result() {
    let text = "MOV T2.X, M_1_INT, ; PRED_SETGT_INT * Pred,T2.Y (MASKED), T0.X, 1, ;
        MOV * T2.X, T0.X, Pred_sel_one ; MOV * T1.X, PV.X,";
    assert_eq!(results(text, false), [!0, !0, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn an_atomic_sees_the_lanes_before_it_through_the_queue() {
    let text = "LDS_ADD_RET * OQAP, 0.0, T0.X, ; MOV * T1.X, OQAP,";
    assert_eq!(results(text, false), [0, 0, 1, 3, 6, 10, 15, 21]);
}

#[test]
fn a_doubles_words_change_places() {
    let text = "ADD_64 T1.X, ONE_DBL_M, HALF_DBL_M, ; ADD_64 * T1.Y, T0.X, 0.0,";
    let wave = run(text, false).unwrap();
    assert_eq!([wave.lane(4, 5), wave.lane(5, 5)], [5, 0x3ff8_0000]);
}

#[test]
fn a_mode_holds_from_its_own_group_on() {
    let doubled = "ADD * T1.Y, T0.X, T0.X, ; MOV * T1.X, PV.Y,";
    assert_eq!(results(doubled, false), [0; 8]);
    let with_denormals = format!("SET_MODE not_last 12, 0 ; {doubled}");
    assert_eq!(results(&with_denormals, false), [0, 2, 4, 6, 8, 10, 12, 14]);
}

#[test]
fn lanes_break_out_of_a_loop_one_by_one_and_all_come_back() {
    let text = "LOOP_START_DX10 @7 ; ALU_PUSH_BEFORE 0, @9, KC0[], KC1[] ; JUMP @5 POP:1 ;
        LOOP_BREAK @6 ; POP @5 POP:1 ; ALU 0, @10, KC0[], KC1[] ; END_LOOP @1 ;
        ALU 0, @11, KC0[], KC1[] ; CF_END ;
        PRED_SETE_INT * ExecMask,T2.X (MASKED), T0.X, T1.X, ;
        ADD_INT * T1.X, T1.X, 1, ; LSHL_INT * T1.X, T1.X, 1,";
    assert_eq!(results(text, true), [0, 2, 4, 6, 8, 10, 12, 14]);
}

#[test]
fn caymans_mova_can_set_an_index_register() {
    let text = "ALU 0, @4, KC0[], KC1[] ; JUMPTABLE @0 select:idx1 ; CF_END ; CF_END ;
        MOVA_INT * CF_IDX1, 1,";
    assert_eq!(run_on("cayman", text, true).unwrap().pc, 4 * 8);
}

#[test]
fn what_has_no_meaning_is_a_fault() {
    for (text, is_program, why) in [
        ("MOV * T1.X, PV.X,", false, "the group before did not give"),
        ("MOV * T1.X, OQAP,", false, "an empty LDS queue"),
        ("MOV * T1.X, T(1 + AR.x).X+,", false, "uses AR before"),
        ("MOV * T1.X, KC1[1].Y,", false, "no memory at 0x2100000014"),
        ("ADD_PREV * T1.X, T0.X,", false, "a slot that has none"),
        ("POP @1 POP:1 ; CF_END", true, "pops more than was pushed"),
        ("LOOP_BREAK @1 ; CF_END", true, "is in no loop"),
        ("CALL @0", true, "step limit"),
        ("CF_NOP", true, "no code at 0x8"),
    ] {
        let stop = run(text, is_program).unwrap_err();
        assert!(!matches!(stop, Stop::Unsupported(_)), "{text}: {stop}");
        assert!(stop.to_string().contains(why), "{text}: {stop}");
    }
}
