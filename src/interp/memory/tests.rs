//! What execution vectors cannot show: faults, threads, and the wait counters.

use crate::interp::tests::{NO_LIMIT, isa, wave};
use crate::interp::{Runner, Settings, Workgroup};
use crate::state::{
    Choices, EXEC, FLAT_SCRATCH, Global, M0, Machine, SCRATCH_BASE, SHARED_APERTURE, Stop,
};

const DATA: u64 = 0x1000;
const DATA_SIZE: u64 = 0x100;

/// s[0:1] and v[2:3] point at the data, v[4:5] at LDS, and s[8:11] describes the data as a buffer.
fn run(mcpu: &str, text: &str) -> (Machine, Result<(), Stop>) {
    let isa = isa(mcpu, "");
    let mut machine = Machine::of([wave(&isa)]);
    machine.global.map(DATA, DATA_SIZE, &[]).unwrap();
    machine.lds = vec![0; 256];
    let wave = &mut machine.waves[0];
    wave.set_pair(0, DATA);
    wave.scalars[8..12].copy_from_slice(&[DATA as u32, 0, DATA_SIZE as u32, 0x3001_4fac]);
    wave.scalars[usize::from(M0)] = u32::MAX;
    wave.vectors.insert(2, [DATA as u32; _]);
    wave.vectors.insert(5, [(SHARED_APERTURE >> 32) as u32; _]);
    let (code, choices) = (isa.assemble_all(text).unwrap(), Choices::default());
    let settings = Settings {
        checks_waits: true,
        ..Settings::unchecked(NO_LIMIT)
    };
    let result = Runner::new(&isa, &code, 0, &choices, settings).run_machine(&mut machine);
    (machine, result)
}

/// `|` separates the instructions.
fn fault(mcpu: &str, text: &str) -> Option<String> {
    match run(mcpu, &text.replace('|', "\n")).1 {
        Ok(()) => None,
        Err(Stop::Fault(why)) => Some(why),
        Err(stop) => panic!("{text}: {stop}"),
    }
}

#[test]
fn a_fault_names_the_address_the_lane_and_the_instruction() {
    let text = "v_lshlrev_b32 v1, 3, v0 \n global_store_dword v1, v0, s[0:1] \n s_mov_b32 s2, 1";
    let (machine, result) = run("gfx900", text);
    let why = "no memory at 0x1100 in lane 32 of `global_store_dword v1, v0, s[0:1]` at 0x4";
    assert_eq!(result, Err(Stop::Fault(why.into())));
    assert_eq!((machine.waves[0].pc, machine.waves[0].scalars[2]), (4, 0));

    let why = "no memory at 0x1100 of `s_load_dwordx2 s[2:3], s[0:1], 0xfc` at 0x0";
    assert_eq!(
        fault("gfx900", "s_load_dwordx2 s[2:3], s[0:1], 0xfc").unwrap(),
        why
    );
}

#[test]
fn a_misaligned_atomic_faults_only_where_low_bits_count() {
    let why = fault(
        "gfx1100",
        "global_atomic_add_u64 v[2:3], v[0:1], off offset:4",
    )
    .unwrap();
    assert!(
        why.starts_with("the address 0x1004 is misaligned in lane 0"),
        "{why}"
    );
    assert!(fault("gfx900", "ds_add_u32 v1, v0 offset:1025").is_some());
    assert_eq!(fault("gfx803", "ds_add_u32 v1, v0 offset:1"), None);
    assert_eq!(
        fault(
            "gfx600",
            "buffer_atomic_add_x2 v[0:1], off, s[8:11], 0 offset:4"
        ),
        None
    );
}

/// One lane runs with `data` from v4 on, and an LDS of `size` bytes of 0xfc, which M0 allows it.
fn lds_after(mcpu: &str, text: &str, data: &[u32], size: usize) -> Vec<u8> {
    let isa = isa(mcpu, "");
    let mut machine = Machine::of([wave(&isa)]);
    machine.lds = vec![0xfc; size];
    let wave = &mut machine.waves[0];
    wave.set_pair(EXEC, 1);
    wave.scalars[usize::from(M0)] = size as u32;
    for (register, value) in (4..).zip(data) {
        wave.vectors.insert(register, [*value; _]);
    }
    let code = isa.assemble_all(text).unwrap();
    crate::interp::run(&isa, &code, &mut machine, &Choices::default(), NO_LIMIT).unwrap();
    machine.lds
}

#[test]
fn a_dword_partly_in_range_is_left_alone_by_an_opcode_that_does_not_write_it() {
    const MARK: u32 = 1 << 31;
    let wide = "ds_condxchg32_rtn_b128 v[5:8], v2, v[4:7] offset:1";
    assert_eq!(lds_after("gfx810", wide, &[0; 4], 1), [0xfc]);
    assert_eq!(
        lds_after("gfx810", wide, &[1, MARK | 2, MARK | 3, 4], 13),
        [0xfc, 0xfc, 0xfc, 0xfc, 2, 0, 0, 0, 3, 0, 0, 0, 0xfc]
    );

    // On GFX11 the first dword reads as 0 too.
    let narrow = "ds_condxchg32_rtn_b64 v[6:7], v2, v[4:5]";
    for mcpu in ["gfx900", "gfx1100", "gfx1200"] {
        assert_eq!(lds_after(mcpu, narrow, &[1, 2], 6), [0xfc; 6], "{mcpu}");
        let lds = lds_after(mcpu, narrow, &[1, MARK | 2], 6);
        assert_eq!(lds, [0xfc, 0xfc, 0xfc, 0xfc, 2, 0], "{mcpu}");
    }

    for arrive in [
        "ds_atomic_barrier_arrive_rtn_b64 v[6:7], v2, v[4:5]",
        "ds_atomic_async_barrier_arrive_b64 v2",
    ] {
        // The count's top bit is set, so it starts again from a dword that reads as 0.
        let lds = lds_after("gfx1250", arrive, &[1, 0], 6);
        assert_eq!(lds, [0, 0, 0, 0xe0, 0xfc, 0xfc], "{arrive}");
    }
}

#[test]
fn on_gfx1250_a_flat_address_reaches_the_scratch_of_any_lane() {
    let isa = isa("gfx1250", "");
    let text = "
        v_add_nc_u32 v1, 100, v0
        scratch_store_b32 off, v1, off offset:8
        v_mov_b64 v[2:3], src_flat_scratch_base_lo
        v_xor_b32 v4, 1, v0
        v_lshl_add_u32 v3, v4, 20, v3
        flat_load_b32 v5, v[2:3] offset:8";
    let mut machine = Machine::of([wave(&isa)]);
    machine.global.map(SCRATCH_BASE, 1024, &[]).unwrap();
    machine.waves[0].set_pair(FLAT_SCRATCH, SCRATCH_BASE + 256);
    let code = isa.assemble_all(text).unwrap();
    crate::interp::run(&isa, &code, &mut machine, &Choices::default(), NO_LIMIT).unwrap();
    assert_eq!(
        [0, 1, 31].map(|lane| machine.waves[0].lane(5, lane)),
        [101, 100, 130]
    );
}

#[test]
fn atomics_lose_nothing_between_threads() {
    const THREADS: u64 = 3;
    const ROUNDS: u32 = 300;
    let isa = isa("gfx900", "");
    let text = "
        v_mov_b32 v2, -1
    again:
        global_atomic_sub v1, v2, s[0:1]
        global_atomic_add_x2 v1, v[2:3], s[0:1] offset:8
        s_sub_u32 s2, s2, 1
        s_cbranch_scc0 again";
    let (code, choices) = (isa.assemble_all(text).unwrap(), Choices::default());
    let mut global = Global::default();
    global.map(DATA, 16, &[]).unwrap();
    let work = || {
        let mut waves = [wave(&isa)];
        waves[0].set_pair(0, DATA);
        waves[0].scalars[2] = ROUNDS - 1;
        let group = Workgroup {
            waves: &mut waves,
            lds: &mut [],
            gds: &mut [],
        };
        let mut runner = Runner::new(&isa, &code, 0, &choices, Settings::unchecked(NO_LIMIT));
        runner.run(&mut [group], &global).unwrap();
    };
    std::thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(work))));
    let count = THREADS * u64::from(ROUNDS) * 64;
    let expected = [count, count * u64::from(u32::MAX)].map(u64::to_le_bytes);
    assert_eq!(global.regions()[0].bytes(), expected.as_flattened());
}

#[test]
fn an_early_use_names_the_register_the_load_the_user_and_the_counter() {
    let text = "global_load_dwordx2 v[6:7], v[2:3], off \n s_mov_b32 s2, 1 \n v_not_b32 v1, v7";
    let (machine, result) = run("gfx900", text);
    let why = "`v_not_b32_e32 v1, v7` at 0xc reads v7 before `global_load_dwordx2 v[6:7], v[2:3], \
               off` at 0x0 has returned: a wait for vmcnt is missing";
    assert_eq!(result, Err(Stop::Fault(why.into())));
    assert_eq!((machine.waves[0].pc, machine.waves[0].scalars[2]), (12, 1));
}

/// A line is a target, the accesses, a wait that is enough before a read of v6 or s6, one that is
/// not, and the counter that the second leaves too high.
const WAITS: &str = "
gfx600 ; buffer_load_dword v6, off, s[8:11], 0 | buffer_store_dword v0, off, s[8:11], 0 ; s_waitcnt vmcnt(1) ; s_waitcnt vmcnt(2) lgkmcnt(0) ; vmcnt
gfx900 ; global_load_dword v6, v[2:3], off ; s_waitcnt vmcnt(0) ; s_waitcnt vmcnt(16) ; vmcnt
gfx1010 ; global_load_dword v6, v[2:3], off | global_store_dword v[2:3], v0, off ; s_waitcnt vmcnt(0) ; s_waitcnt vmcnt(1) ; vmcnt
gfx1010 ; global_atomic_add v6, v[2:3], v0, off glc ; s_waitcnt_vmcnt null, 0 ; s_waitcnt_vscnt null, 0 ; vmcnt
gfx900 ; s_load_dword s6, s[0:1], 0 | s_load_dword s7, s[0:1], 0 ; s_waitcnt lgkmcnt(0) ; s_waitcnt lgkmcnt(1) ; lgkmcnt
gfx900 ; ds_read_b32 v6, v1 | ds_write_b32 v1, v0 | s_load_dword s7, s[0:1], 0 ; s_waitcnt lgkmcnt(1) ; s_waitcnt lgkmcnt(2) ; lgkmcnt
gfx900 ; ds_swizzle_b32 v6, v0 | ds_read_b32 v7, v1 gds ; s_waitcnt lgkmcnt(0) ; s_waitcnt lgkmcnt(1) ; lgkmcnt
gfx803 ; flat_load_dword v6, v[2:3] | flat_load_dword v7, v[2:3] ; s_waitcnt vmcnt(1) ; s_waitcnt lgkmcnt(0) ; vmcnt
gfx803 ; flat_load_dword v6, v[2:3] | flat_load_dword v7, v[4:5] ; s_waitcnt vmcnt(0) ; s_waitcnt vmcnt(1) ; vmcnt
gfx803 ; flat_load_dword v6, v[4:5] ; s_waitcnt lgkmcnt(0) ; s_waitcnt vmcnt(0) ; lgkmcnt
gfx1100 ; ds_load_b32 v6, v1 | flat_load_b32 v7, v[2:3] ; s_waitcnt lgkmcnt(1) ; s_waitcnt vmcnt(0) lgkmcnt(2) ; lgkmcnt
gfx1200 ; global_load_b32 v6, v[2:3], off | global_inv ; s_wait_loadcnt_dscnt 0x101 ; s_wait_storecnt_dscnt 0 ; loadcnt
gfx1200 ; ds_load_b32 v6, v1 ; s_wait_storecnt_dscnt 0x100 ; s_wait_kmcnt 0 ; dscnt
gfx1200 ; s_load_b32 s6, s[0:1], 0 ; s_wait_kmcnt 0 ; s_wait_loadcnt_dscnt 0 ; kmcnt";

#[test]
fn a_load_needs_the_right_count_on_the_right_counter() {
    for line in WAITS.lines().skip(1) {
        let [mcpu, accesses, enough, too_little, counter] =
            line.split(" ; ").collect::<Vec<_>>()[..]
        else {
            panic!("{line}");
        };
        let with = |wait| fault(mcpu, &format!("{accesses} | {wait} | v_xor_b32 v1, s6, v6"));
        assert_eq!(with(enough), None, "{line}");
        let why = with(too_little).unwrap_or_else(|| panic!("no alarm: {line}"));
        assert!(why.ends_with(&format!("for {counter} is missing")), "{why}");
    }
}

#[test]
fn each_kind_of_use_counts_and_nothing_else() {
    let after_load = |load: &str, user: &str| fault("gfx1100", &format!("{load} | {user}"));
    let load = "global_load_b32 v6, v[2:3], off";
    for user in [
        "v_mov_b32 v6, 0",
        "v_fmac_f32 v6, v0, v0",
        "ds_store_b64 v1, v[5:6]",
    ] {
        assert!(after_load(load, user).is_some(), "{user}");
    }
    assert_eq!(after_load(load, load), None);
    assert_eq!(after_load(load, "v_mov_b32 v7, s6"), None);
    assert!(after_load("s_load_b32 vcc_lo, s[0:1], 0", "s_cbranch_vccz 0").is_some());

    let load = "global_load_d16_hi_b16 v6, v[2:3], off";
    assert_eq!(
        after_load(load, "v_mov_b16 v7.l, v6.l | ds_store_b16 v1, v6"),
        None
    );
    assert!(after_load(load, "v_mov_b16 v7.l, v6.h").is_some());
    assert!(after_load(load, "ds_store_b16_d16_hi v1, v6").is_some());
}
