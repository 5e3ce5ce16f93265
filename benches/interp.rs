//! Times `loop.s` in the interpreter, beside the same loop as native code on the same vector
//! instructions. The interpreter is given the native result as the one to expect.

use std::array;
use std::hint::black_box;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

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
/// One wave, and the largest workgroup.
const WAVES: [u32; 2] = [1, 32];
/// The native loop runs this much longer, so that a busy machine interrupts both sides alike.
const NATIVE_STRETCH: u32 = 16;
const TRIES: usize = 7;
const MOST_RATIO: f64 = 30.0;

type Lanes = [u32; LANES];

fn main() -> Result<()> {
    let code = assemble()?;
    let version = wavecheck(&["--version"], "")?;
    let (level, _) = native_wave(0, 1);
    ensure!(
        version.contains(level),
        "the native loop uses {level}, unlike {version}"
    );
    println!("{level}, in millions of wave-instructions a second");
    println!("waves  interpreter  native  ratio");
    for waves in WAVES {
        let iterations = ITERATIONS / waves;
        let native = fastest(|| Ok(native(waves, iterations * NATIVE_STRETCH)))? / NATIVE_STRETCH;
        let start_up = time_interpreter(&code, waves, 1)?;
        let interpreted = time_interpreter(&code, waves, iterations)?.saturating_sub(start_up);
        let ratio = interpreted.div_duration_f64(native);
        let [interpreted, native] = [interpreted, native].map(rate);
        println!("{waves:5}  {interpreted:11.0}  {native:6.0}  {ratio:5.1}");
        ensure!(ratio <= MOST_RATIO, "the ratio is above {MOST_RATIO}");
    }
    Ok(())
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

fn time_interpreter(code: &str, waves: u32, iterations: u32) -> Result<Duration> {
    let items: Vec<u32> = (0..waves * LANES as u32).collect();
    let vector = json!({
        "target": TARGET,
        "wave": LANES,
        "lanes": items.len(),
        "code": code,
        "init": { "s6": iterations, "v0": items },
        "expect": { "v5": native(waves, iterations) },
    });
    let (arguments, vector) = (["run", "--max-steps", "0", "--vectors"], vector.to_string());
    fastest(|| wavecheck(&arguments, &vector))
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
