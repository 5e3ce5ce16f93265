//! Times `loop.s` in the interpreter, beside the same loop as native code on the same vector
//! instructions: as one wave, and as a kernel of 64 on one core. Each must give the native result.
//! Then it times the comparison of the interpreter with the spec.
//!
//! `CLANG` names the clang that compiles the kernel.

use std::hint::black_box;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{array, env, fs};

use anyhow::{Context, Result, ensure};
use multiversion::multiversion;
use multiversion::target::match_target;
use serde_json::{Value, json};

const SOURCE: &str = include_str!("loop.s");
const TARGET: &str = "gfx1100";
const LANES: usize = 32;
const INSTRUCTIONS_IN_LOOP: u32 = 16;

/// Shared out among the waves.
const ITERATIONS: u32 = 1 << 21;
const WAVES_IN_KERNEL: u32 = 64;
/// The native loop runs this much longer, so that a busy machine interrupts both sides alike.
const NATIVE_STRETCH: u32 = 16;
const TRIES: usize = 7;

const MOST_RATIO_FOR_WAVE: f64 = 20.0;
const MOST_RATIO_FOR_KERNEL: f64 = 8.0;
const LEAST_LANE_RESULTS: f64 = 2e6;

type Lanes = [u32; LANES];

fn main() -> Result<()> {
    let version = wavecheck(&["--version"], "")?;
    let (level, _) = native_wave(0, 1);
    ensure!(
        version.contains(level),
        "the native loop uses {level}, unlike {version}"
    );
    let (code, folder) = (assemble()?, tempfile::tempdir()?);
    let kernel = compile(folder.path())?;
    println!("{level}, in millions of wave-instructions a second");
    println!("waves  interpreter  native  ratio  goal");
    let for_wave = ratio(1, MOST_RATIO_FOR_WAVE, |iterations| {
        time_wave(&code, iterations)
    })?;
    let for_kernel = ratio(WAVES_IN_KERNEL, MOST_RATIO_FOR_KERNEL, |iterations| {
        time_kernel(&kernel, iterations)
    })?;
    let lane_results = lane_results_a_second(folder.path())?;
    println!(
        "against the spec: {:.1} million lane results a second",
        lane_results / 1e6
    );
    ensure!(for_wave <= MOST_RATIO_FOR_WAVE, "one wave is too slow");
    ensure!(
        for_kernel <= MOST_RATIO_FOR_KERNEL,
        "the kernel is too slow"
    );
    ensure!(
        lane_results >= LEAST_LANE_RESULTS,
        "the comparison is too slow"
    );
    Ok(())
}

/// `time` runs the interpreter for so many iterations in each wave.
fn ratio(waves: u32, goal: f64, time: impl Fn(u32) -> Result<Duration>) -> Result<f64> {
    let iterations = ITERATIONS / waves;
    let native = fastest(|| Ok(native(waves, iterations * NATIVE_STRETCH)))? / NATIVE_STRETCH;
    let start_up = time(1)?;
    let interpreted = time(iterations)?.saturating_sub(start_up);
    let ratio = interpreted.div_duration_f64(native);
    let [interpreted, native] = [interpreted, native].map(rate);
    println!("{waves:5}  {interpreted:11.0}  {native:6.0}  {ratio:5.1}  {goal:4}");
    Ok(ratio)
}

fn rate(time: Duration) -> f64 {
    f64::from(ITERATIONS * INSTRUCTIONS_IN_LOOP) / time.as_secs_f64() / 1e6
}

fn fastest<T>(mut work: impl FnMut() -> Result<T>) -> Result<Duration> {
    let mut best = Duration::MAX;
    for _ in 0..TRIES {
        let start = Instant::now();
        black_box(work()?);
        best = best.min(start.elapsed());
    }
    Ok(best)
}

/// v5 of each work-item.
fn native(waves: u32, iterations: u32) -> Vec<u32> {
    let wave = |index| native_wave(index * LANES as u32, iterations).1;
    (0..waves).flat_map(wave).collect()
}

/// The targets are those of `src/interp/simd.rs`. Also gives the name of the one that ran.
#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512cd+avx512dq+avx512vl+bmi2",
    "x86_64+avx2+bmi2+fma+lzcnt+popcnt",
))]
fn native_wave(first_item: u32, iterations: u32) -> (&'static str, Lanes) {
    // Hidden, or the compiler would see that v2 is the same in every lane, and compute it once.
    let mut v1: Lanes = black_box(array::from_fn(|lane| first_item + lane as u32 + 1));
    let mut v2: Lanes = black_box([0x9e37_79b9; LANES]);
    let mut v5: Lanes = [0; LANES];
    let (mut s7, s8, s9) = black_box((1u32, 0x19_660d, 0x3c6e_f35f));
    for _ in 0..black_box(iterations) {
        for lane in 0..LANES {
            v1[lane] ^= v1[lane] << 13;
            v1[lane] ^= v1[lane] >> 17;
            v1[lane] ^= v1[lane] << 5;
            v2[lane] = v2[lane].wrapping_mul(s8).wrapping_add(s7);
            v5[lane] = v5[lane].wrapping_add(v1[lane] & v2[lane]) ^ (v1[lane] | v2[lane]);
        }
        s7 = s7.wrapping_add(s9);
    }
    let level = match_target! {
        "x86_64+avx512f" => "AVX-512",
        "x86_64+avx2" => "AVX2",
        "x86_64" => "SSE2",
        "aarch64" => "NEON",
        _ => "none",
    };
    (level, v5)
}

fn time_wave(code: &str, iterations: u32) -> Result<Duration> {
    let items: Vec<usize> = (0..LANES).collect();
    let vector = json!({
        "target": TARGET,
        "wave": LANES,
        "lanes": LANES,
        "code": code,
        "init": { "s6": iterations, "v0": items },
        "expect": { "v5": native(1, iterations) },
    });
    let (arguments, vector) = (["run", "--max-steps", "0", "--vectors"], vector.to_string());
    fastest(|| wavecheck(&arguments, &vector))
}

fn time_kernel(kernel: &str, iterations: u32) -> Result<Duration> {
    let results = native(WAVES_IN_KERNEL, iterations);
    let expected: Vec<u8> = results.iter().flat_map(|it| it.to_le_bytes()).collect();
    let file = format!("{kernel}.out");
    let arguments = [
        "run",
        kernel,
        "--kernel=loop",
        "--jobs=1",
        "--max-steps=0",
        "--block=256",
        &format!("--grid={}", results.len()),
        &format!("--arg=out:{}:{file}", expected.len()),
        &format!("--arg=u32:{iterations}"),
    ];
    let time = fastest(|| wavecheck(&arguments, ""))?;
    ensure!(fs::read(file)? == expected, "the kernel's results differ");
    Ok(time)
}

/// In the active lanes of every vector ALU opcode. The time also covers start-up and making the cases.
fn lane_results_a_second(folder: &Path) -> Result<f64> {
    let corpus = format!("--db={}", folder.join("findings.db").display());
    let arguments = [
        "check",
        "--json",
        "--jobs=1",
        "--only=v_*",
        "--only-engines",
        "--mcpu",
        TARGET,
        &corpus,
    ];
    let start = Instant::now();
    let printed = wavecheck(&arguments, "")?;
    let seconds = start.elapsed().as_secs_f64();
    let mut lane_results = 0.0;
    for line in printed.lines() {
        let record: Value = serde_json::from_str(line)?;
        lane_results += record["lanes"].as_f64().unwrap_or(0.0);
    }
    Ok(lane_results / seconds)
}

/// Gives the path of the code object.
fn compile(folder: &Path) -> Result<String> {
    let clang = env::var("CLANG").unwrap_or_else(|_| "clang-22".to_owned());
    let kernel = folder.join("loop.co").display().to_string();
    let status = Command::new(&clang)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args([
            "--target=amdgcn-amd-amdhsa",
            "-nogpulib",
            "-O2",
            "benches/loop.cl",
        ])
        .args([&format!("-mcpu={TARGET}"), "-o", &kernel])
        .status()
        .with_context(|| format!("cannot run {clang}"))?;
    ensure!(status.success(), "{clang} failed");
    Ok(kernel)
}

/// In hex.
fn assemble() -> Result<String> {
    let mut code = String::new();
    for line in wavecheck(&["asm", "--json", "--mcpu", TARGET], SOURCE)?.lines() {
        let record: Value = serde_json::from_str(line)?;
        code.extend(record["bytes"].as_str());
    }
    Ok(code)
}

fn wavecheck(arguments: &[&str], input: &str) -> Result<String> {
    let mut child = Command::new(env!("CARGO_BIN_EXE_wavecheck"))
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut stdin = child.stdin.take().context("no standard input")?;
    stdin.write_all(input.as_bytes())?;
    drop(stdin);
    let output = child.wait_with_output()?;
    let text = String::from_utf8(output.stdout)?;
    ensure!(output.status.success(), "{arguments:?} failed:\n{text}");
    Ok(text)
}
