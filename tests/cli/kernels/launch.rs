//! The files that kernels come in, and the state that they start in.

use serde_json::json;

use super::compile;
use crate::code_objects::{bundle, compressed};
use crate::llvm;
use crate::program::Sandbox;

pub const ADD: &str = "--kernel add --grid 150 --block 50 --arg out:600:out --arg u32:7";

pub fn with_code(mcpu: &str, flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("code", compile("launch.cl", mcpu, flags));
    sandbox
}

#[track_caller]
fn adds(sandbox: &Sandbox, file_and_flags: &str) {
    sandbox.launch(&format!("{file_and_flags} {ADD}")).exits(0);
    assert_eq!(sandbox.words("out"), [7; 150]);
}

#[test]
fn every_kind_of_argument_arrives() {
    let preload = "-mllvm -amdgpu-kernarg-preload-count=8";
    for (mcpu, flags) in [("gfx803", ""), ("gfx942", preload), ("gfx1250", preload)] {
        let sandbox = with_code(mcpu, flags);
        let pair = "bytes:05000000000000000900000000000000";
        let vector = "bytes:00000000000000000000000000002041";
        sandbox
            .launch(&format!(
                "code --kernel echo --grid 1 --block 1 --arg out:36:out --arg u32:-3 \
                 --arg u64:0x200000001 --arg u32:300 --arg f32:1.5 --arg {pair} --arg {vector} \
                 --arg f64:0.625"
            ))
            .exits(0);
        let expected = [-3i32 as u32, 1, 2, 300, 6, 5, 9, 10, 5];
        assert_eq!(sandbox.words("out"), expected, "{mcpu}");
    }
}

#[test]
fn local_pointers_follow_the_kernels_own_lds_and_are_aligned() {
    let sandbox = with_code("gfx1030", "");
    let arguments = "--arg out:8:out --arg local:5 --arg local:64";
    sandbox
        .launch(&format!(
            "code --kernel local_places --grid 1 --block 1 {arguments}"
        ))
        .exits(0);
    assert_eq!(sandbox.words("out"), [12, 24]);
}

#[test]
fn each_version_of_code_objects_has_its_hidden_arguments() {
    for version in 4..=6 {
        let flags = format!("-mcode-object-version={version}");
        adds(&with_code("gfx900", &flags), "code");
    }
}

#[test]
fn relocations_are_applied_whether_or_not_it_is_linked() {
    for mcpu in ["gfx906", "gfx1250"] {
        let sandbox = with_code(mcpu, "");
        sandbox.link("code", "linked");
        for file in ["code", "linked"] {
            let launch = format!("{file} --kernel look_up --grid 4 --block 4 --arg out:16:out");
            sandbox.launch(&launch).exits(0);
            assert_eq!(sandbox.words("out"), [10, 11, 2000, 2001], "{mcpu} {file}");
        }
    }
}

#[test]
fn a_stack_may_grow_but_not_without_end() {
    for mcpu in ["gfx803", "gfx1100"] {
        let sandbox = with_code(mcpu, "");
        let launch =
            "code --kernel dynamic_stack --grid 130 --block 65 --arg out:520:out --arg u32:";
        sandbox.launch(&format!("{launch}101")).exits(0);
        assert!(
            sandbox
                .words("out")
                .into_iter()
                .eq((0..130).map(|id| 100 * id))
        );
        let outcome = sandbox.launch(&format!("{launch}5000")).exits(1);
        assert!(
            outcome.stderr.contains("no memory at 0x7000"),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_bundle_with_several_targets_needs_mcpu() {
    let sandbox = Sandbox::new();
    let [old, new] = ["gfx803", "gfx1100"].map(|mcpu| compile("launch.cl", mcpu, ""));
    let labels = ["gfx803", "gfx1100"].map(|mcpu| format!("hipv4-amdgcn-amd-amdhsa--{mcpu}"));
    let both = bundle(&[(&labels[0], &old), (&labels[1], &new)]);
    sandbox.write("both", compressed(&both, 1));
    sandbox.write("one", bundle(&[(&labels[1], &new)]));
    adds(&sandbox, "one");
    adds(&sandbox, "both --mcpu gfx803");
    let refusal = |flags: &str| {
        sandbox
            .launch(&format!("both {flags} {ADD}"))
            .exits(2)
            .stderr
    };
    assert!(refusal("").contains("its code is for gfx1100, gfx803, so give --mcpu"));
    assert!(refusal("--mcpu gfx90a").contains("and --mcpu is gfx90a"));
}

#[test]
fn a_kernel_with_no_metadata_gets_its_arguments_in_order() {
    let source = "
        declare i32 @llvm.amdgcn.workitem.id.x()
        define amdgpu_kernel void @fill(i32 %value, ptr addrspace(1) %out) {
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %place = getelementptr i32, ptr addrspace(1) %out, i32 %id
          store i32 %value, ptr addrspace(1) %place
          ret void
        }";
    let sandbox = Sandbox::new();
    sandbox.write("fill.ll", source);
    let path = sandbox.path("fill.ll").display().to_string();
    let flags = [
        "-mtriple=amdgcn-mesa-mesa3d",
        "-mcpu=gfx700",
        "-filetype=obj",
        &path,
        "-o",
        "-",
    ];
    sandbox.write("code", llvm::tool("llc", &flags));
    sandbox
        .launch("code --kernel fill --grid 5 --block 5 --arg u32:9 --arg out:20:out")
        .exits(0);
    assert_eq!(sandbox.words("out"), [9; 5]);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let sandbox = with_code("gfx1200", "");
    sandbox.write(
        "in",
        (0..9000u32).flat_map(u32::to_le_bytes).collect::<Vec<u8>>(),
    );
    let summaries = [1, 5].map(|jobs| {
        let launch = "--kernel add --grid 9000 --block 40 --arg inout:in:out --arg u32:1";
        let outcome = sandbox
            .launch(&format!("code {launch} --json --jobs {jobs}"))
            .exits(0);
        assert!(sandbox.words("out").into_iter().eq(1..=9000));
        assert_eq!(outcome.records(), [json!({ "file": "out", "size": 36000 })]);
        outcome.summary()
    });
    assert_eq!(summaries[0], summaries[1]);
    assert_eq!(summaries[0]["workgroups"], 225);
    assert_eq!(summaries[0]["verdict"], "pass");
}

#[test]
fn a_trace_has_each_instruction_and_what_it_changed() {
    let sandbox = with_code("gfx900", "");
    let launch = "code --kernel add --grid 2 --block 1 --arg out:8:out --arg u32:7 --trace";
    let text = sandbox.launch(launch).exits(0).stdout;
    assert!(text.starts_with("0,0,0 wave 0 0x100000"), "{text}");
    assert!(
        text.contains("\n    memory[0x1000000004] = 07000000\n1,0,0 wave 0"),
        "{text}"
    );
    let outcome = sandbox.launch(&format!("{launch} --json")).exits(0);
    let mut steps = outcome.records();
    steps.retain(|record| record.get("pc").is_some());
    assert_eq!(outcome.summary()["steps"], steps.len());
    assert_eq!(steps.last().unwrap()["text"], "s_endpgm");
    assert_eq!(steps.last().unwrap()["workgroup"], json!([1, 0, 0]));
}
