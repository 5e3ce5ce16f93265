//! Times `prove` on the AMDGPU back end of the LLVM tree that `WAVECHECK_LLVM` names, beside
//! llvm-tblgen's own time on it. `WAVECHECK_TBLGEN` names that tool, if it is not `llvm-tblgen`.

use std::env;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const MOST_MEDIAN_MILLISECONDS: f64 = 20.0;
const MOST_UNKNOWN_SHARE: f64 = 0.02;
const MOST_RATIO: f64 = 15.0;
const MOST_GIGABYTES: f64 = 3.0;

struct Run {
    records: Vec<Value>,
    summary: Value,
    time: Duration,
    /// Of wavecheck itself. `None` where there is no `/proc`.
    peak_gigabytes: Option<f64>,
}

fn main() -> Result<()> {
    let Ok(tree) = env::var("WAVECHECK_LLVM") else {
        println!("prove is not timed: WAVECHECK_LLVM must name an LLVM tree");
        return Ok(());
    };
    let tblgen = env::var("WAVECHECK_TBLGEN").unwrap_or_else(|_| "llvm-tblgen".into());
    let folder = tempfile::tempdir()?;
    let own_time = time_tblgen(&tblgen, Path::new(&tree))?;
    let [first, second] = [(); 2].map(|()| prove(&tree, &tblgen, folder.path()));
    let (first, second) = (first?, second?);

    let attempted = |classes: &'static [&str]| {
        let is_attempted = |r: &&Value| r["verdict"] != "unsupported" && r["verdict"] != "vacuous";
        let records = first.records.iter().filter(is_attempted);
        records.filter(move |record| classes.iter().any(|&class| record["class"] == class))
    };
    let mut times = Vec::from_iter(attempted(&["integer"]).flat_map(|r| r["seconds"].as_f64()));
    times.sort_by(f64::total_cmp);
    let median = 1e3
        * times
            .get(times.len() / 2)
            .context("no integer pattern was attempted")?;
    let exact = || attempted(&["integer", "memory"]);
    let unknown = exact()
        .filter(|record| record["verdict"] == "unknown")
        .count();
    let ratio = first.time.div_duration_f64(own_time);
    let calls = [&first, &second].map(|run| &run.summary["solver_calls"]);

    println!("llvm-tblgen alone      {own_time:.1?}");
    println!(
        "first run              {:.1?}, {ratio:.1} times that, {} calls of a solver",
        first.time, calls[0]
    );
    println!(
        "second run             {:.1?}, {} calls of a solver",
        second.time, calls[1]
    );
    println!("median integer pattern {median:.1} ms, on all of its targets");
    println!(
        "unknown                {unknown} of {} integer and memory patterns",
        exact().count()
    );
    if let Some(peak) = first.peak_gigabytes {
        println!("peak memory            {peak:.2} GB, without llvm-tblgen's");
        ensure!(peak < MOST_GIGABYTES, "it takes over {MOST_GIGABYTES} GB");
    }
    ensure!(
        median < MOST_MEDIAN_MILLISECONDS,
        "the median is over {MOST_MEDIAN_MILLISECONDS} ms"
    );
    ensure!(
        (unknown as f64) < MOST_UNKNOWN_SHARE * exact().count() as f64,
        "too many are unknown"
    );
    ensure!(ratio <= MOST_RATIO, "the ratio is above {MOST_RATIO}");
    ensure!(calls[1] == 0, "the second run called a solver");
    Ok(())
}

fn time_tblgen(tblgen: &str, tree: &Path) -> Result<Duration> {
    let (folder, start) = (tree.join("lib/Target/AMDGPU"), Instant::now());
    let mut command = Command::new(tblgen);
    command
        .arg("--print-detailed-records")
        .arg(folder.join("AMDGPU.td"));
    command
        .arg("-I")
        .arg(folder)
        .arg("-I")
        .arg(tree.join("include"));
    let status = command.stdout(Stdio::null()).status();
    ensure!(
        status
            .with_context(|| format!("cannot run {tblgen}"))?
            .success(),
        "{tblgen} failed"
    );
    Ok(start.elapsed())
}

fn prove(tree: &str, tblgen: &str, folder: &Path) -> Result<Run> {
    let start = Instant::now();
    let mut child = Command::new(env!("CARGO_BIN_EXE_wavecheck"))
        .args([
            "prove",
            "--json",
            "--timings",
            "--jobs",
            "2",
            "--backend",
            "amdgpu",
        ])
        .args(["--llvm", tree, "--tblgen", tblgen, "--db"])
        .arg(folder.join("findings.db"))
        .stdout(Stdio::piped())
        .spawn()?;
    // The first byte comes after the last proof, and the rest cannot come until it is read.
    let (mut output, mut text) = (child.stdout.take().context("no pipe")?, vec![0]);
    output.read_exact(&mut text).context("prove failed")?;
    let peak_gigabytes = peak_gigabytes(child.id());
    output.read_to_end(&mut text)?;
    child.wait()?;
    let time = start.elapsed();
    let lines = serde_json::Deserializer::from_slice(&text).into_iter();
    let mut records: Vec<Value> = lines.collect::<Result<_, _>>()?;
    Ok(Run {
        summary: records.pop().context("no summary")?["summary"].take(),
        records,
        time,
        peak_gigabytes,
    })
}

fn peak_gigabytes(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kilobytes.parse::<f64>().ok()? * 1024.0 / 1e9)
}
