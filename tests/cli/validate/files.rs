//! What `validate` reads: clang's IR, existing code, and files with something wrong.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{data, validate};
use crate::llvm;
use crate::program::Sandbox;

const SOURCE: &str = "
    typedef struct { int low, high; } Range;
    int clamped(int x, Range range) { return x < range.low ? range.low : x > range.high ? range.high : x; }
    unsigned char mean(unsigned char a, unsigned char b) { return (a + b + 1) / 2; }
    int total(int n) { int sum = 0; for (int i = 0; i < n; i++) sum ^= sum * n + i; return sum; }
    kernel void scale(global float *out, global const int *in, float by) {
        unsigned item = __builtin_amdgcn_workitem_id_x();
        if (in[item] > 0) out[item] = by * (float)in[item + 1];
    }";

#[test]
fn what_clang_writes_is_read_and_a_loop_does_not_hide_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.write("source.cl", SOURCE);
    let source = sandbox.path("source.cl");
    let flags = "-target amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib -O2 -S -emit-llvm -o -";
    let flags = Vec::from_iter(flags.split(' ').chain(source.to_str()));
    let arguments = ["validate", "--json", "--llc", &llvm::program("llc")];
    let outcome = sandbox.run_with_input(&arguments, llvm::tool("clang", &flags));
    let records = outcome.exits(3).records();
    let record = |name| records.iter().find(|it| it["function"] == name).unwrap();
    for name in ["clamped", "mean", "scale"] {
        assert_eq!(record(name)["verdict"], "proved", "{}", record(name));
    }
    assert_eq!(record("total")["verdict"], "unsupported");
    assert_eq!(record("total")["reason"], "a loop");
}

#[test]
fn an_object_or_assembly_file_does_in_place_of_llc() {
    let sandbox = Sandbox::new();
    for (file, triple, processor) in [
        ("callable.ll", "-mtriple=amdgcn--", "-mcpu=gfx900"),
        ("shaders.ll", "-mtriple=amdgcn--", "-mcpu=gfx1030"),
        ("kernels.ll", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100"),
        ("kernels.ll", "-mtriple=r600--", "-mcpu=cypress"),
    ] {
        for kind in ["-filetype=obj", "-filetype=asm"] {
            let flags = [&data(file), triple, processor, kind, "-O0", "-o", "-"];
            let level = |flag: &&str| *flag != "-O0" || !triple.contains("r600");
            sandbox.write(
                "code",
                llvm::tool("llc", &Vec::from_iter(flags.into_iter().filter(level))),
            );
            sandbox
                .run(&["validate", &data(file), "--code", "code", "--", processor])
                .exits(0);
        }
    }
    let object = llvm::tool(
        "llc",
        &[
            &data("kernels.ll"),
            "-mtriple=amdgcn--",
            "-mcpu=gfx900",
            "-filetype=obj",
            "-o",
            "-",
        ],
    );
    sandbox.write("code", object);
    let outcome = sandbox.run(&[
        "validate",
        &data("kernels.ll"),
        "--code",
        "code",
        "--",
        "-mcpu=gfx1100",
    ]);
    assert!(outcome.exits(2).stderr.contains("its code is for gfx900"));
}

#[test]
fn a_function_that_crashes_llc_does_not_hide_the_rest() {
    let sandbox = Sandbox::new();
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && exec {0} \"$@\"\ntext=$(cat)\n\
        case $text in *'define i32 @nested'*) kill -SEGV $$;; esac\nprintf %s \"$text\" | {0} \"$@\"\n",
        llvm::program("llc")
    );
    sandbox.write("llc", script);
    fs::set_permissions(sandbox.path("llc"), fs::Permissions::from_mode(0o755)).unwrap();
    let llc = sandbox.path("llc");
    let records = validate(&data("callable.ll"), llc.to_str().unwrap(), "-mcpu=gfx900")
        .exits(1)
        .records();
    for record in records {
        let crashes = record["reason"].to_string().contains("llc crashes");
        assert_eq!(crashes, record["function"] == "nested");
        assert_eq!(record["verdict"] == "proved", !crashes);
    }
}

#[test]
fn a_mistake_in_the_command_or_the_file_is_named() {
    let (llc, file) = (llvm::program("llc"), data("callable.ll"));
    for (flags, complaint) in [
        ("-O2", "-mcpu"),
        ("-mcpu=gfx9000", "unknown target"),
        ("-mcpu=gfx900 -no-such-flag", "no-such-flag"),
    ] {
        let stderr = validate(&file, &llc, flags).exits(2).stderr;
        assert!(stderr.contains(complaint), "{stderr}");
    }
    for (text, complaint) in [("", "defines no function"), ("int main() {}", "LLVM IR")] {
        let outcome = Sandbox::new().run_with_input(&["validate", "--llc", &llc], text);
        assert!(outcome.exits(2).stderr.contains(complaint));
    }
}

#[test]
fn a_file_saved_on_windows_gives_the_same_verdicts() {
    let text = fs::read_to_string(data("shaders.ll")).unwrap();
    let text = format!(
        "\u{feff}; größer\r\n{}",
        text.trim_end().replace('\n', "\r\n")
    );
    let arguments = [
        "validate",
        "--json",
        "--llc",
        &llvm::program("llc"),
        "--",
        "-mcpu",
        "gfx900",
    ];
    assert_eq!(
        Sandbox::new()
            .run_with_input(&arguments, text)
            .exits(0)
            .summary()["proved"],
        3
    );
}
