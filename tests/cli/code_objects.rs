//! What llc emits, through `asm` and `disasm`; and the files that code objects come in.

use std::io::Write;

use object::{Object, ObjectSection};
use serde_json::Value;

use crate::llvm;
use crate::program::{Outcome, Sandbox, project_file, wavecheck};

fn llc(triple: &str, mcpu: &str, flags: &[&str]) -> Vec<u8> {
    let (triple, mcpu) = (format!("-mtriple={triple}"), format!("-mcpu={mcpu}"));
    let source = project_file("tests/data/programs/calls.ll");
    llvm::tool(
        "llc",
        &[&[&triple, &mcpu, &source, "-o", "-"], flags].concat(),
    )
}

fn code_object(mcpu: &str) -> Vec<u8> {
    llc("amdgcn-amd-amdhsa", mcpu, &["-filetype=obj"])
}

fn text_section(elf: &[u8]) -> String {
    let elf = object::File::parse(elf).unwrap();
    hex::encode(elf.section_by_name(".text").unwrap().data().unwrap())
}

fn disasm(arguments: &[&str], file: &[u8]) -> Outcome {
    wavecheck(&[&["disasm", "--json"], arguments].concat(), file)
}

pub fn bundle(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    bytes.extend((entries.len() as u64).to_le_bytes());
    let mut offset = 4096;
    for (label, contents) in entries {
        for number in [offset, contents.len(), label.len()] {
            bytes.extend((number as u64).to_le_bytes());
        }
        bytes.extend(label.bytes());
        offset += contents.len();
    }
    bytes.resize(4096, 0);
    bytes.extend(entries.iter().flat_map(|(_, contents)| *contents));
    bytes
}

pub fn compressed(bundle: &[u8], method: u8) -> Vec<u8> {
    let packed = if method == 0 {
        let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
        zlib.write_all(bundle).unwrap();
        zlib.finish().unwrap()
    } else {
        ruzstd::encoding::compress_to_vec(bundle, ruzstd::encoding::CompressionLevel::Fastest)
    };
    let sizes = [packed.len() as u32 + 24, bundle.len() as u32].map(u32::to_le_bytes);
    [
        b"CCOB\x02\x00",
        &[method, 0][..],
        sizes.as_flattened(),
        &[0; 8],
        &packed,
    ]
    .concat()
}

fn targets(outcome: Outcome) -> Vec<Value> {
    let records = outcome.exits(0).records();
    let mut targets: Vec<Value> = records.iter().map(|r| r["target"].clone()).collect();
    targets.dedup();
    targets
}

#[test]
fn llcs_assembly_and_its_object_give_the_same_code() {
    for mcpu in ["gfx700", "gfx803", "gfx90a", "gfx1030", "gfx1100"] {
        // With so few bits to a branch, the loop needs the long form.
        for flag in ["-O0", "-amdgpu-s-branch-bits=4"] {
            let elf = llc("amdgcn-amd-amdhsa", mcpu, &[flag, "-filetype=obj"]);
            let assemble = |text: Vec<u8>| {
                wavecheck(&["asm", "--json", "--mcpu", mcpu], text)
                    .exits(0)
                    .code_hex()
            };
            let code = text_section(&elf);
            assert_eq!(
                assemble(llc("amdgcn-amd-amdhsa", mcpu, &[flag])),
                code,
                "{mcpu} {flag}"
            );
            assert_eq!(disasm(&[], &elf).exits(0).code_hex(), code);
            assert_eq!(
                assemble(wavecheck(&["disasm"], &elf).exits(0).stdout.into()),
                code
            );
        }
    }
}

#[test]
fn a_kernels_header_is_data_and_not_code() {
    let elf = llc("amdgcn-mesa-mesa3d", "gfx600", &["-filetype=obj"]);
    let outcome = disasm(&[], &elf).exits(0);
    assert_eq!(outcome.code_hex(), text_section(&elf));
    let records = outcome.records();
    let start = records.iter().find(|r| r["symbol"] == "scale").unwrap();
    assert!(start["text"].as_str().unwrap().starts_with(".byte 0x01,"));
}

#[test]
fn an_object_of_another_generation_is_refused() {
    let elf = code_object("gfx1031");
    disasm(&["--mcpu", "gfx1030"], &elf).exits(0);
    let stderr = disasm(&["--mcpu", "gfx900"], &elf).exits(2).stderr;
    assert!(stderr.contains("its code is for gfx1031"), "{stderr}");
}

#[test]
fn a_bundle_gives_the_processor_that_is_asked_for() {
    let [old, new, sibling] = ["gfx900", "gfx1030", "gfx1031"].map(code_object);
    let first = bundle(&[
        ("host-x86_64", &[]),
        ("hip--gfx900:xnack+", &old),
        ("hip--gfx900:xnack-", &old),
    ]);
    let second = bundle(&[("hip--gfx1030", &new), ("hip--gfx1031", &sibling)]);
    let plain = [&first[..], &[0; 9], &second].concat();
    let packed = [compressed(&first, 0), vec![0; 9], compressed(&second, 1)].concat();
    for file in [plain, packed] {
        assert_eq!(
            targets(disasm(&[], &file)),
            ["gfx900:xnack+", "gfx900:xnack-", "gfx1030", "gfx1031"]
        );
        assert_eq!(
            targets(disasm(&["--mcpu", "gfx900:xnack-"], &file)),
            ["gfx900:xnack-"]
        );
        assert_eq!(targets(disasm(&["--mcpu", "gfx1031"], &file)), ["gfx1031"]);
    }
}

#[test]
fn a_host_library_is_searched() {
    let sandbox = Sandbox::new();
    let path = |name| sandbox.path(name).display().to_string();
    sandbox.write("gpu", bundle(&[("hip--gfx900", &code_object("gfx900"))]));
    sandbox.write(
        "host.s",
        format!(".section .hip_fatbin,\"a\"\n.incbin \"{}\"", path("gpu")),
    );
    let flags = ["-triple=x86_64-linux", "-filetype=obj"];
    sandbox.write(
        "host.o",
        llvm::tool("llvm-mc", &[flags[0], flags[1], &path("host.s")]),
    );
    llvm::tool("llvm-ar", &["rc", &path("host.a"), &path("host.o")]);
    for file in ["host.o", "host.a"] {
        assert_eq!(
            targets(sandbox.run(&["disasm", "--json", file])),
            ["gfx900"]
        );
    }
    let plain = llvm::tool("llvm-mc", &flags);
    assert!(
        disasm(&[], &plain)
            .exits(2)
            .stderr
            .contains("holds no AMD GPU code")
    );
}

#[test]
fn a_file_that_is_cut_off_is_an_error() {
    let elf = code_object("gfx900");
    let whole = bundle(&[("hip--gfx900", &elf)]);
    for file in [compressed(&whole, 1), whole, elf] {
        for length in [30, file.len() / 2, file.len() - 9] {
            let stderr = disasm(&[], &file[..length]).exits(2).stderr;
            assert!(stderr.contains("cut off"), "{stderr}");
        }
    }
}
