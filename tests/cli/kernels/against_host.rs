//! The outside evidence for the interpreter: compiled kernels give what the same C gives on the host.

use std::fs::File;
use std::process::Command;
use std::sync::LazyLock;

use sha2::{Digest, Sha256};

use super::{clang, compile};
use crate::llvm;
use crate::program::Sandbox;

const NUMBER: &str = "77";
const OUTPUT_SIZE: &str = "16384";

/// Each with its grid and block. The blocks have several waves, of which the last is not full.
const KERNELS: [(&str, &str, &str); 16] = [
    ("sha256", "72", "72"),
    ("division", "160", "80"),
    ("histogram", "192", "96"),
    ("scan", "240", "120"),
    ("private_array", "160", "80"),
    ("narrow", "160", "80"),
    ("branches", "160", "80"),
    ("ids", "37,7,3", "16,3,2"),
    ("simple_floats", "160", "80"),
    ("halves", "240", "80"),
    ("floats", "240", "80"),
    ("doubles", "240", "80"),
    ("conversions", "240", "80"),
    ("global_atomics", "96", "48"),
    ("calls", "160", "80"),
    ("generic_pointers", "160", "80"),
];
const R600_KERNELS: usize = 9;

static INPUT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..16384).map(|_| rng.u8(..)).collect()
});

/// For each kernel.
static ON_HOST: LazyLock<[Vec<u32>; KERNELS.len()]> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    let (host, source) = (sandbox.path("host"), super::source("host.c"));
    let flags = "-O1 -w -ffp-contract=off -fno-strict-aliasing -rdynamic -pthread -lm \
        -Xclang -ffloat16-excess-precision=none";
    let paths = [&source, "-o", host.to_str().unwrap()];
    llvm::tool(
        "clang",
        &Vec::from_iter(paths.into_iter().chain(flags.split_whitespace())),
    );
    sandbox.write("in", &*INPUT);
    KERNELS.map(|(kernel, grid, block)| {
        let status = Command::new(&host)
            .args([kernel, grid, block, NUMBER, OUTPUT_SIZE])
            .stdin(File::open(sandbox.path("in")).unwrap())
            .stdout(File::create(sandbox.path("out")).unwrap())
            .status();
        assert!(status.unwrap().success(), "{kernel}");
        sandbox.words("out")
    })
});

/// What went wrong with each of the first `count` kernels of the file `code`.
fn failures(sandbox: &Sandbox, count: usize) -> Vec<String> {
    sandbox.write("in", &*INPUT);
    let failure = |(&(kernel, grid, block), expected): (&(&str, &str, &str), &Vec<u32>)| {
        let local = if kernel == "scan" {
            "--arg local:480"
        } else {
            ""
        };
        let outcome = sandbox.launch(&format!(
            "code --kernel {kernel} --grid {grid} --block {block} --max-steps 500000 \
             --arg in:in --arg out:{OUTPUT_SIZE}:out --arg u32:{NUMBER} {local}"
        ));
        if outcome.code != 0 {
            return Some(format!("{kernel}: {}", outcome.stderr));
        }
        let found = sandbox.words("out");
        let at = (0..expected.len()).find(|at| found[*at] != expected[*at])?;
        let (found, expected) = (found[at], expected[at]);
        Some(format!(
            "{kernel}: word {at} is {found:#x}, not {expected:#x}"
        ))
    };
    let kernels = KERNELS.iter().zip(&*ON_HOST).take(count);
    kernels.filter_map(failure).collect()
}

/// The object of -O0 is run as it is, and that of -O2 is linked first.
fn agrees(mcpu: &str, flags: &str) {
    let sandbox = Sandbox::new();
    let count = KERNELS.len() - usize::from(mcpu.starts_with("gfx6"));
    sandbox.write("code", compile("kernels.cl", mcpu, &format!("-O0 {flags}")));
    let unoptimised = failures(&sandbox, count);
    sandbox.write("object", compile("kernels.cl", mcpu, flags));
    sandbox.link("object", "code");
    assert_eq!((unoptimised, failures(&sandbox, count)), (vec![], vec![]));
}

/// R600 has no calls, so clang must inline, and the copy that it keeps of each kernel must go.
/// llc's -O0 is left out: there it gives one register to two live values.
fn agrees_on_r600(mcpu: &str) {
    let sandbox = Sandbox::new();
    let flags = format!("-c -emit-llvm -O2 -target r600 -mcpu={mcpu}");
    sandbox.write("all", clang("kernels.cl", &flags));
    let [all, kept] = ["all", "kept"].map(|name| sandbox.path(name).display().to_string());
    let public = "-internalize-public-api-list=[a-z]*";
    llvm::tool(
        "opt",
        &["-passes=internalize,globaldce", public, &all, "-o", &kept],
    );
    let mcpu = format!("-mcpu={mcpu}");
    let code = llvm::tool("llc", &[&mcpu, "-filetype=obj", &kept, "-o", "-"]);
    sandbox.write("code", code);
    assert_eq!(failures(&sandbox, R600_KERNELS), [""; 0]);
}

macro_rules! targets {
    ($check:expr; $($name:ident)*) => {$(
        #[test]
        fn $name() {
            $check(stringify!($name));
        }
    )*};
}

targets!(agrees_on_r600; cypress cayman);
targets!(|mcpu| agrees(mcpu, ""); gfx600 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950);
targets!(|mcpu| agrees(mcpu, ""); gfx1010 gfx1030 gfx1100 gfx1150 gfx1200 gfx1250);
// From version 5 on, llc has their functions look for the apertures through a null pointer.
targets!(|mcpu| agrees(mcpu, "-mcode-object-version=4"); gfx700 gfx803);

mod wave64 {
    targets!(|mcpu| super::agrees(mcpu, "-mwavefrontsize64"); gfx1010 gfx1030 gfx1100 gfx1200);
}

#[test]
fn the_hosts_sha256_is_sha256() {
    let digests = INPUT.chunks(32).take(72).flat_map(Sha256::digest);
    let on_host = ON_HOST[0][..8 * 72]
        .iter()
        .flat_map(|word| word.to_le_bytes());
    assert!(digests.eq(on_host));
}

#[test]
fn one_wrong_bit_in_the_code_is_seen() {
    let sandbox = Sandbox::new();
    let mut code = compile("kernels.cl", "gfx900", "");
    let last_round_constant = 0xc671_78f2_u32.to_le_bytes();
    let at = memchr::memmem::find(&code, &last_round_constant).unwrap();
    code[at] ^= 1;
    sandbox.write("code", code);
    assert!(failures(&sandbox, 1)[0].starts_with("sha256: word 0 is "));
}
