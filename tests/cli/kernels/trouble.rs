//! Launches that cannot start, and kernels that go wrong.

use super::compile;
use super::launch::{ADD, with_code};
use crate::program::Sandbox;

#[test]
fn a_fault_names_its_place_and_leaves_no_result() {
    let sandbox = with_code("gfx1100", "");
    sandbox.write("out", "from an earlier run");
    let launch = "code --kernel add --grid 4096 --block 64 --arg out:400:out --arg u32:1";
    let complaint = sandbox.launch(launch).exits(1).stderr;
    let expected = "fault: no memory at 0x1000000190 in lane 4 of `global_load_b32 ";
    assert!(complaint.starts_with(expected), "{complaint}");
    assert!(
        complaint.contains("in wave 1 of workgroup 1,0,0\n"),
        "{complaint}"
    );
    assert!(complaint.contains("argument 1 is at 0x1000000000..0x1000000190"));
    assert!(!sandbox.path("out").exists());
    assert_eq!(
        sandbox
            .launch(&format!("{launch} --json"))
            .exits(1)
            .summary()["verdict"],
        "fail"
    );

    let null = "code --kernel add --grid 1 --block 1 --arg u64:0 --arg u32:1";
    assert!(
        sandbox
            .launch(null)
            .exits(1)
            .stderr
            .contains("no memory at 0x0 ")
    );

    sandbox.write("both", [1, 0, 0, 0]);
    let in_place = "code --kernel add --grid 2 --block 2 --arg inout:both:both --arg u32:1";
    sandbox.launch(in_place).exits(1);
    assert_eq!(sandbox.words("both"), [1]);
}

#[test]
fn an_endless_loop_meets_the_step_limit() {
    let launch = "code --kernel spin --grid 1 --block 1 --arg out:4:out --max-steps 1000";
    let complaint = with_code("gfx90a", "").launch(launch).exits(1).stderr;
    assert!(
        complaint.contains("the step limit was reached at 0x"),
        "{complaint}"
    );
}

#[test]
fn an_instruction_that_is_not_modelled_is_unsupported() {
    let sandbox = with_code("gfx900", "-DINTERPOLATES");
    let launch = "code --kernel interpolate --grid 1 --block 1 --arg out:4:out";
    let complaint = sandbox.launch(launch).exits(3).stderr;
    assert!(
        complaint.starts_with("unsupported: v_interp_mov_f32"),
        "{complaint}"
    );
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_launch_that_cannot_start_says_why() {
    let sandbox = with_code("gfx1200", "");
    let sized = [
        ("--grid 0 --block 1", "must not be 0"),
        ("--grid 1,1,1,1 --block 1", "at most three dimensions"),
        ("--grid 99999999999 --block 1", "is not in 0..=4294967295"),
        ("--grid 70000,70000 --block 1", "a grid has at most"),
        ("--grid 1,70000 --block 1", "at most 65536 workgroups in Y"),
        ("--grid 1 --block 2000", "a block has at most 1024"),
        ("--grid 1 --block 512", "blocks of at most 256"),
        ("--grid 1", "give --grid and --block"),
    ];
    let sized = sized.map(|(sizes, why)| (format!("add {sizes} --arg u64:0 --arg u32:0"), why));
    let given = [
        ("ad", "no kernel `ad`, but has add, "),
        ("fixed_block", "requires a block of 8,2,1"),
        (
            "add out:4:o",
            "(`uint*`: a global pointer, `uint`: a value of 4 bytes)",
        ),
        ("add out:4:o u32:1 u32:1", "takes 2 of --arg, not 3"),
        (
            "add out:4:o u64:1",
            "argument 2 does not match its parameter",
        ),
        ("add u32:1 u32:1", "a global pointer: it has 4 bytes"),
        ("add out:4:o out:4:p", "not a pointer"),
        ("add out:4:o u32:0x100000000", "does not fit in 32 bits"),
        ("add out:4:o i8:1", "expected in:FILE"),
        ("add in:missing u32:1", "cannot read missing"),
        ("add out:4:missing/o u32:1", "cannot write missing/o"),
        ("add out:99999999999:o u32:1", "over 4 GiB"),
        ("add out:4:o out:4:./o", "two arguments would write"),
        ("local_places out:8:o u32:0 u32:0", "as local:BYTES"),
        ("local_places out:8:o local:8 local:70000", "bytes of LDS"),
    ];
    let given =
        given.map(|(call, why)| (call.replace(' ', " --arg ") + " --grid 1 --block 1", why));
    for (launch, why) in sized.iter().chain(&given) {
        let complaint = sandbox
            .launch(&format!("code --kernel {launch}"))
            .exits(2)
            .stderr;
        assert!(complaint.contains(why), "{launch}: {complaint}");
    }
}

#[test]
fn a_file_that_cannot_be_loaded_says_why() {
    let sandbox = Sandbox::new();
    let whole = compile("launch.cl", "gfx900", "");
    let undefined = compile("launch.cl", "gfx900", "-DNEEDS_LIBRARY");
    let files: [(&[u8], &str); 4] = [
        (b"", "not a code object"),
        (b"kernel void add() {}", "not a code object"),
        (&whole[..whole.len() / 2], "damaged or cut off"),
        (&undefined, "uses `elsewhere` and does not define it"),
    ];
    for (bytes, why) in files {
        sandbox.write("code", bytes);
        let complaint = sandbox.launch(&format!("code {ADD}")).exits(2).stderr;
        assert!(complaint.contains(why), "{complaint}");
    }
}
