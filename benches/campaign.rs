//! Measures campaigns on one thread: wavecheck's round trip beside llvm-mc's, the share of the
//! time that llvm-mc is kept busy, and the peak memory of a short and of a long run.
//!
//! `LLVM_MC` names the llvm-mc to use.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

const WAVECHECK: &str = env!("CARGO_BIN_EXE_wavecheck");
const TARGET: &str = "gfx1100";
const SECONDS: u32 = 10;
const INSTRUCTIONS_FOR_LLVM: usize = 200_000;
const TRIES: usize = 3;

const LEAST_RATIO: f64 = 30.0;
const LEAST_BUSY: f64 = 0.7;
const MOST_GROWTH: f64 = 1.25;

struct Campaign {
    /// The summary is the last.
    records: Vec<Value>,
    peak_megabytes: f64,
}

fn main() -> Result<()> {
    let llvm_mc = env::var("LLVM_MC").unwrap_or_else(|_| "llvm-mc-22".to_owned());
    let theirs = llvm_round_trips(&llvm_mc)?;
    let ours = own_round_trips()?;
    let ratio = ours / theirs;
    println!("round trips a second on {TARGET}: wavecheck {ours:.0}, {llvm_mc} {theirs:.0}");
    println!("ratio {ratio:.1} (goal: at least {LEAST_RATIO})");

    println!("seconds  cases a second  llvm-mc busy  peak MB");
    let mut measured = Vec::new();
    for seconds in [SECONDS, 10 * SECONDS] {
        let campaign = fuzz(seconds, &["--oracle", &llvm_mc])?;
        let summary = &campaign.records.last().context("no summary")?["summary"];
        let rate = number(&summary["cases_per_second"])?;
        let (busy, peak) = (
            number(&summary["oracles"][0]["busy"])?,
            campaign.peak_megabytes,
        );
        println!(
            "{seconds:7}  {rate:14.0}  {:11.0}%  {peak:7.0}",
            100.0 * busy
        );
        measured.push((busy, peak));
    }
    let (busy, growth) = (measured[1].0, measured[1].1 / measured[0].1);
    ensure!(ratio >= LEAST_RATIO, "the ratio is below {LEAST_RATIO}");
    ensure!(busy >= LEAST_BUSY, "the busy share is below {LEAST_BUSY}");
    ensure!(growth <= MOST_GROWTH, "memory grew {growth:.2} times");
    Ok(())
}

/// Each is encoded, decoded, printed and parsed. The time also covers making it.
fn own_round_trips() -> Result<f64> {
    let records = fuzz(SECONDS, &[])?.records;
    let job = records.iter().find(|record| record["kind"] == "round-trip");
    let job = job.context("no round trips were made")?;
    Ok(number(&job["cases"])? / number(&job["seconds"])?)
}

/// It is given only what it accepts, in one run to assemble and one to disassemble.
fn llvm_round_trips(llvm_mc: &str) -> Result<f64> {
    let folder = TempDir::new()?;
    let [source, hex] = ["source", "hex"].map(|name| folder.path().join(name));
    let run = |flag: &str, input: &Path| {
        let mut command = Command::new(llvm_mc);
        command.args(["-triple=amdgcn", &format!("-mcpu={TARGET}"), flag]);
        let output = command.stdin(File::open(input)?).output();
        output.with_context(|| format!("cannot run {llvm_mc}"))
    };
    fs::write(&source, generated_assembly(folder.path())?)?;
    let listing = String::from_utf8(run("-show-encoding", &source)?.stdout)?;
    let accepted = listing.lines().filter_map(|l| l.split_once("; encoding: "));
    let accepted = accepted.filter(|(_, bytes)| !bytes.contains('A'));
    let mut suspects = vec![accepted.collect::<Vec<_>>()];
    let mut harmless = Vec::new();
    // Its disassembler crashes on some of what its assembler gives.
    while let Some(mut lines) = suspects.pop() {
        fs::write(
            &hex,
            Vec::from_iter(lines.iter().map(|(_, bytes)| *bytes)).join("\n"),
        )?;
        if run("-disassemble", &hex)?.status.code().is_some() {
            harmless.extend(lines);
        } else if lines.len() > 1 {
            suspects.extend([lines.split_off(lines.len() / 2), lines]);
        }
    }
    let sample = harmless.into_iter().cycle().take(INSTRUCTIONS_FOR_LLVM);
    let (texts, blocks): (Vec<&str>, Vec<&str>) = sample.unzip();
    ensure!(!texts.is_empty(), "{llvm_mc} accepted nothing");
    fs::write(&source, texts.join("\n"))?;
    fs::write(&hex, blocks.join("\n"))?;
    let mut best = Duration::MAX;
    for _ in 0..TRIES {
        let start = Instant::now();
        for (flag, input) in [("-show-encoding", &source), ("-disassemble", &hex)] {
            ensure!(run(flag, input)?.status.code().is_some(), "it crashed");
        }
        best = best.min(start.elapsed());
    }
    Ok(texts.len() as f64 / best.as_secs_f64())
}

/// The generator's instructions, overheard on their way to an oracle.
fn generated_assembly(folder: &Path) -> Result<String> {
    let log = folder.join("questions");
    let eavesdropper = format!(
        r#"sh -c 'tee -a "{}" | "{WAVECHECK}" serve'"#,
        log.display()
    );
    fuzz(3, &["--oracle", &eavesdropper])?;
    let questions = fs::read_to_string(log)?;
    let text = |line| {
        Some(
            serde_json::from_str::<Value>(line).ok()?["text"]
                .as_str()?
                .to_owned(),
        )
    };
    Ok(Vec::from_iter(questions.lines().filter_map(text)).join("\n"))
}

fn fuzz(seconds: u32, more: &[&str]) -> Result<Campaign> {
    let folder = TempDir::new()?;
    let printed = folder.path().join("printed");
    let mut child = Command::new(WAVECHECK)
        .args(["fuzz", "--json", "--jobs=1", "--seed=0", "--mcpu", TARGET])
        .args(["--time", &seconds.to_string(), "--db"])
        .arg(folder.path().join("findings.db"))
        .args(more)
        .stdin(Stdio::null())
        .stdout(File::create(&printed)?)
        .spawn()?;
    let mut peak_megabytes = None;
    let status = loop {
        peak_megabytes = peak_of(child.id()).or(peak_megabytes);
        match child.try_wait()? {
            Some(status) => break status,
            None => thread::sleep(Duration::from_millis(100)),
        }
    };
    ensure!(matches!(status.code(), Some(0 | 1 | 3)), "fuzz: {status}");
    let printed = fs::read_to_string(printed)?;
    let records = printed.lines().map(serde_json::from_str);
    Ok(Campaign {
        records: records.collect::<Result<_, _>>()?,
        peak_megabytes: peak_megabytes.context("memory is read from /proc")?,
    })
}

fn peak_of(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let (_, rest) = status.split_once("VmHWM:")?;
    let kilobytes: f64 = rest.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes / 1024.0)
}

fn number(value: &Value) -> Result<f64> {
    value.as_f64().context("a figure is missing")
}
