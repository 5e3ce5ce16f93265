//! `validate`, on what the real llc emits.

mod by_hand;
mod files;

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::llvm;
use crate::program::{Outcome, Sandbox, project_file};

fn data(name: &str) -> String {
    project_file(&format!("tests/data/validate/{name}"))
}

fn validate(file: &str, llc: &str, flags: &str) -> Outcome {
    let command = ["validate", "--json", file, "--llc", llc, "--"];
    Sandbox::new().run(&[&command[..], &Vec::from_iter(flags.split(' '))].concat())
}

fn installed_releases() -> Vec<u64> {
    let runs = |release: &u64| {
        Command::new(format!("llc-{release}"))
            .arg("--version")
            .output()
            .is_ok()
    };
    let releases = Vec::from_iter([13, 14, 15, 16, 19, 22].into_iter().filter(runs));
    assert!(
        !releases.is_empty(),
        "this test needs llc 13 to 16, 19 or 22"
    );
    releases
}

#[test]
fn each_reported_miscompile_is_refuted_on_just_the_releases_that_have_it() {
    let (folder, releases) = (project_file("tests/data/miscompiles"), installed_releases());
    for line in fs::read_to_string(format!("{folder}/cases.jsonl"))
        .unwrap()
        .lines()
    {
        let case: Value = serde_json::from_str(line).unwrap();
        let (file, flags) = (
            case["file"].as_str().unwrap(),
            case["flags"].as_str().unwrap(),
        );
        for (list, is_wrong) in [("wrong", true), ("not_wrong", false)] {
            let listed = case[list].as_array().unwrap();
            for release in releases.iter().filter(|it| listed.contains(&(**it).into())) {
                let outcome = validate(
                    &format!("{folder}/{file}"),
                    &format!("llc-{release}"),
                    flags,
                );
                let record = &outcome.records()[0];
                let allowed: &[&str] = match is_wrong {
                    true => &["refuted"],
                    false if file.contains("div") => &["unknown"],
                    false => &["proved"],
                };
                let verdict = record["verdict"].as_str().unwrap();
                assert!(allowed.contains(&verdict), "{file} on {release}: {record}");
                assert_eq!(outcome.code == 1, is_wrong);
                if is_wrong {
                    let notes = record["assumptions"].to_string();
                    assert_eq!(notes.contains("upper half"), file == "ashr_pk_u8_upper.ll");
                }
            }
        }
    }
}

#[test]
fn correct_code_is_proved_on_every_family_with_either_selector_at_any_level() {
    let llc = llvm::program("llc");
    for flags in [
        "-mcpu=gfx600 -O0",
        "-mcpu=gfx803 -O1",
        "-mcpu=gfx900 -O0 -global-isel",
        "-mcpu=gfx90a -O3 -mtriple=amdgcn-mesa-mesa3d",
        "-mcpu=gfx1030 -mattr=+wavefrontsize64",
        "-mcpu=gfx1100 -global-isel",
        "-mcpu=gfx1200 -O0",
    ] {
        for file in ["callable.ll", "shaders.ll", "kernels.ll"] {
            validate(&data(file), &llc, flags).exits(0);
        }
    }
    for flags in [
        "-mcpu=cypress",
        "-mcpu=cayman",
        "-mcpu=gfx942 -mtriple=amdgcn-amd-amdhsa",
    ] {
        let summary = validate(&data("kernels.ll"), &llc, flags)
            .exits(0)
            .summary();
        assert_eq!(summary["proved"], 3);
    }
}

#[test]
fn a_flag_that_changes_floats_leaves_the_integers_provable() {
    let flags = "-mcpu=gfx900 -denormal-fp-math-f32=preserve-sign";
    for record in validate(&data("callable.ll"), &llvm::program("llc"), flags)
        .exits(3)
        .records()
    {
        assert_eq!(
            record["verdict"] == "proved",
            record["function"] != "floats"
        );
    }
}

#[test]
fn each_release_passes_arguments_as_expected() {
    for release in installed_releases() {
        for file in ["callable.ll", "shaders.ll"] {
            validate(&data(file), &format!("llc-{release}"), "-mcpu=gfx900").exits(0);
        }
    }
}

#[test]
fn a_refutation_shows_the_inputs_both_traces_and_both_results() {
    let file = project_file("tests/data/miscompiles/eg_bfe_mask_w32.ll");
    let arguments = [
        "validate",
        &file,
        "--llc",
        &llvm::program("llc"),
        "--",
        "-mcpu=cypress",
    ];
    let text = Sandbox::new().run(&arguments).exits(1).stdout;
    for part in [
        "f is refuted",
        "%w = 32",
        "%m = lshr i32 -1, %n",
        "BFE_UINT",
        "the machine leaves 0",
    ] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn right_code_that_leans_on_the_hardware_is_not_refuted() {
    for (flags, function, verdicts) in [
        ("-mcpu=gfx600", "negative_offset", &["proved"][..]),
        ("-mcpu=cypress", "last_bytes", &["proved"]),
        ("-mcpu=gfx900", "tiny_product", &["proved"]),
        (
            "-mcpu=gfx1030 -global-isel",
            "first_lane",
            &["proved", "unknown"],
        ),
    ] {
        let (file, llc) = (data("edges.ll"), llvm::program("llc"));
        let command = [
            "validate",
            "--json",
            &file,
            "--function",
            function,
            "--llc",
            &llc,
            "--",
        ];
        let arguments = [&command[..], &Vec::from_iter(flags.split(' '))].concat();
        let record = &Sandbox::new().run(&arguments).records()[0];
        assert!(
            verdicts.contains(&record["verdict"].as_str().unwrap()),
            "{record}"
        );
    }
}

#[test]
fn each_reproducer_from_the_hunts_is_refuted() {
    let folder = project_file("corpus/miscompiles");
    let files = ["new", "known"].map(|kind| fs::read_dir(format!("{folder}/{kind}")).unwrap());
    for file in files.into_iter().flatten() {
        let path = file.unwrap().path().display().to_string();
        let text = fs::read_to_string(&path).unwrap();
        let flags = text.lines().next().unwrap().strip_prefix("; llc flags: ");
        let flags = Vec::from_iter(flags.unwrap().split(' '));
        // Compiled apart, so that no time goes to shrinking it again.
        let (sandbox, command) = (
            Sandbox::new(),
            ["validate", "--json", &path, "--code=f.o", "--"],
        );
        let compiled = Command::new("llc-22")
            .args([&path, "-filetype=obj", "-o"])
            .arg(sandbox.path("f.o"))
            .args(&flags)
            .status();
        assert!(compiled.expect("this test needs llc-22").success());
        let record = &sandbox.run(&[&command[..], &flags].concat()).records()[0];
        assert_eq!(record["verdict"], "refuted", "{path}: {record}");
    }
}
