//! `run FILE --kernel`, on what clang makes of OpenCL C.

mod against_host;
mod launch;
mod trouble;

use std::fs;

use crate::llvm;
use crate::program::{Outcome, Sandbox, project_file};

/// A file of tests/data/kernels.
fn source(name: &str) -> String {
    project_file(&format!("tests/data/kernels/{name}"))
}

/// What clang makes of a source.
fn clang(name: &str, flags: &str) -> Vec<u8> {
    let source = source(name);
    let mut arguments = vec![&*source, "-o", "-", "-w", "-ffp-contract=off"];
    arguments.extend(flags.split_whitespace());
    llvm::tool("clang", &arguments)
}

/// A relocatable code object. Later flags outweigh the usual ones.
fn compile(name: &str, mcpu: &str, flags: &str) -> Vec<u8> {
    // Generic pointers need flat memory.
    let standard = if mcpu.starts_with("gfx6") {
        "1.2"
    } else {
        "2.0"
    };
    let usual = "-c -O2 -target amdgcn-amd-amdhsa -nogpulib -cl-fp32-correctly-rounded-divide-sqrt \
        -Xclang -fdenormal-fp-math-f32=ieee";
    clang(
        name,
        &format!("{usual} -mcpu={mcpu} -cl-std=CL{standard} {flags}"),
    )
}

impl Sandbox {
    fn link(&self, object: &str, linked: &str) {
        let [object, linked] = [object, linked].map(|name| self.path(name));
        let paths = [&object, &linked].map(|path| path.to_str().unwrap());
        llvm::tool("ld.lld", &["-shared", paths[0], "-o", paths[1]]);
    }

    /// `wavecheck run`, with arguments that have no spaces.
    fn launch(&self, arguments: &str) -> Outcome {
        let arguments = ["run"].into_iter().chain(arguments.split_whitespace());
        self.run(&arguments.collect::<Vec<_>>())
    }

    fn words(&self, name: &str) -> Vec<u32> {
        let bytes = fs::read(self.path(name)).unwrap();
        let (words, _) = bytes.as_chunks();
        words.iter().copied().map(u32::from_le_bytes).collect()
    }
}
