//! Validates generated integer functions on six targets, beside the time that llc takes to start.
//! `WAVECHECK_LLC` names that tool, if it is not `llc-22`.

use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const TARGETS: [&str; 6] = [
    "gfx600", "gfx900", "gfx1030", "gfx1100", "gfx1200", "cypress",
];
const FUNCTIONS: usize = 1000;
const FEWEST_PROVED: usize = 950;
const MOST_STARTS: f64 = 3.0;

fn main() -> Result<()> {
    let llc = &env::var("WAVECHECK_LLC").unwrap_or_else(|_| "llc-22".into());
    let folder = tempfile::tempdir()?;
    let wavecheck = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavecheck"));
        let output = command.args(arguments).current_dir(&folder).output()?;
        let complaints = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.code() != Some(2), "{complaints}");
        Ok(String::from_utf8(output.stdout)?)
    };
    let mut misses = Vec::new();
    println!("target   proved  refuted  other  median ms  llc's start ms  starts");
    for target in TARGETS {
        let (mcpu, count) = (format!("-mcpu={target}"), FUNCTIONS.to_string());
        let generate = ["fuzz", "--llc", llc, &mcpu, "--plain", "--emit-ir", &count];
        fs::write(folder.path().join("all.ll"), wavecheck(&generate)?)?;
        fs::write(folder.path().join("none.ll"), "")?;
        let triple = format!(
            "-mtriple={}--",
            if target == "cypress" {
                "r600"
            } else {
                "amdgcn"
            }
        );
        let compile = |file: &str| {
            let (mut command, start) = (Command::new(llc), Instant::now());
            command
                .args([file, &triple, &mcpu, "-filetype=obj"])
                .current_dir(&folder);
            command
                .output()
                .with_context(|| format!("cannot run {llc}"))?;
            anyhow::Ok(start.elapsed().as_secs_f64())
        };
        let start = median((0..11).map(|_| compile("none.ll")).collect::<Result<_>>()?);
        let compiling = compile("all.ll")? / FUNCTIONS as f64;

        let lines = wavecheck(&[
            "validate", "--json", "all.ll", "--llc", llc, "--", &triple, &mcpu,
        ])?;
        let records = lines.lines().map(serde_json::from_str::<Value>);
        let records = records.collect::<Result<Vec<_>, _>>()?;
        let with = |verdict| records.iter().filter(|it| it["verdict"] == verdict).count();
        let (proved, refuted) = (with("proved"), with("refuted"));
        let time = compiling
            + median(
                records
                    .iter()
                    .filter_map(|it| it["seconds"].as_f64())
                    .collect(),
            );
        println!(
            "{target:8} {proved:6}  {refuted:7}  {:5}  {:9.1}  {:14.1}  {:6.2}",
            FUNCTIONS - proved - refuted,
            1e3 * time,
            1e3 * start,
            time / start
        );
        misses.extend((proved < FEWEST_PROVED || time > MOST_STARTS * start).then_some(target));
    }
    ensure!(
        misses.is_empty(),
        "under {FEWEST_PROVED} are proved, or the median takes over {MOST_STARTS} starts, on {misses:?}"
    );
    Ok(())
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
