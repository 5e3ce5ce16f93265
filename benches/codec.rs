//! Times `asm` and `disasm` beside llvm-mc, as whole processes that read a file. Neither uses more
//! than one thread. `LLVM_MC` names the peer, and `ROCRAND` the library that real code comes from.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde_json::Value;

const WAVECHECK: &str = env!("CARGO_BIN_EXE_wavecheck");
const INSTRUCTIONS: usize = 200_000;
const RANDOM_BLOCKS: usize = 1_000_000;
const MOST_FOR_MNEMONIC: usize = 100;
const TRIES: usize = 7;

#[derive(Clone)]
struct Instruction {
    text: String,
    /// As llvm-mc reads them.
    bytes: String,
}

struct Bench<'a> {
    llvm_mc: &'a str,
    folder: &'a Path,
    mcpu: &'a str,
}

fn main() -> Result<()> {
    let llvm_mc = &env::var("LLVM_MC").unwrap_or("llvm-mc-22".into());
    let rocrand = env::var("ROCRAND").unwrap_or("/usr/lib/x86_64-linux-gnu/librocrand.so.1".into());
    let folder = tempfile::tempdir()?;
    let bench = |mcpu| Bench {
        llvm_mc,
        folder: folder.path(),
        mcpu,
    };
    println!("input                     distinct  command  wavecheck ms  llvm-mc ms  ratio");
    for mcpu in ["gfx900", "gfx1030"] {
        let code = bench(mcpu).disassemble(Path::new(&rocrand))?;
        let code: Vec<Instruction> = code.iter().cycle().take(INSTRUCTIONS).cloned().collect();
        bench(mcpu).compare("rocRAND", &code)?;
    }
    for mcpu in ["gfx900", "gfx1100"] {
        bench(mcpu).compare("every mnemonic", &bench(mcpu).every_mnemonic()?)?;
    }
    let one = Instruction {
        text: "v_add_f32 v0, v1, v2".into(),
        bytes: "0x01,0x05,0x00,0x06".into(),
    };
    bench("gfx1100").compare("one line", &[one])
}

impl Bench<'_> {
    /// The worst case for the caches and the branch predictor: all mnemonics equally often, in
    /// random order, with random operands and modifiers.
    fn every_mnemonic(&self) -> Result<Vec<Instruction>> {
        let dice = &mut Rng::with_seed(0);
        let mut block = || {
            let sparse = dice.u128(..) & dice.u128(..) & dice.u128(..);
            let bytes = (sparse | u128::from(dice.u16(..)) << 16).to_le_bytes();
            format!("[{}]\n", byte_list(&bytes[..12]))
        };
        let blocks: String = (0..RANDOM_BLOCKS).map(|_| block()).collect();
        let mut by_mnemonic: BTreeMap<String, Vec<Instruction>> = BTreeMap::new();
        for found in self.disassemble(&self.write("random", blocks)?)? {
            let mnemonic = found.text.split(' ').next().unwrap_or_default();
            let examples = by_mnemonic.entry(mnemonic.into()).or_default();
            examples.extend((examples.len() < MOST_FOR_MNEMONIC).then_some(found));
        }
        let examples = self.known_to_llvm(by_mnemonic.into_values().flatten().collect())?;
        let mnemonic = |found: &Instruction| found.text.split(' ').next().map(str::to_owned);
        let groups: Vec<_> = examples
            .chunk_by(|a, b| mnemonic(a) == mnemonic(b))
            .collect();
        let mut pick = || {
            let group = groups[dice.usize(..groups.len())];
            group[dice.usize(..group.len())].clone()
        };
        Ok((0..INSTRUCTIONS).map(|_| pick()).collect())
    }

    /// Without those that have ignored bits set, which llvm-mc warns of.
    fn disassemble(&self, file: &Path) -> Result<Vec<Instruction>> {
        let mut command = Command::new(WAVECHECK);
        let output = command
            .args(["disasm", "--json", "--mcpu", self.mcpu])
            .arg(file)
            .output()?;
        ensure!(
            output.stderr.is_empty(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let mut code = Vec::new();
        for line in String::from_utf8(output.stdout)?.lines() {
            let record: Value = serde_json::from_str(line)?;
            if let (Some(text), Some(bytes)) = (record["text"].as_str(), record["bytes"].as_str())
                && record["ignored"].is_null()
                && !text.starts_with('.')
            {
                let (text, bytes) = (text.to_owned(), byte_list(&hex::decode(bytes)?));
                code.push(Instruction { text, bytes });
            }
        }
        Ok(code)
    }

    /// Errors would slow llvm-mc down, and flatter the ratio.
    fn known_to_llvm(&self, mut code: Vec<Instruction>) -> Result<Vec<Instruction>> {
        for (flag, input) in self.inputs(&code)? {
            let output = self.llvm(flag).stdin(fs::File::open(input)?).output()?;
            let complaints = String::from_utf8_lossy(&output.stderr);
            let number = |line: &str| {
                line.strip_prefix("<stdin>:")?
                    .split(':')
                    .next()?
                    .parse()
                    .ok()
            };
            let refused: BTreeSet<usize> = complaints.lines().filter_map(number).collect();
            for line in refused {
                code[line - 1].text.clear();
            }
        }
        code.retain(|found| !found.text.is_empty());
        Ok(code)
    }

    fn compare(&self, name: &str, code: &[Instruction]) -> Result<()> {
        let distinct = BTreeSet::from_iter(code.iter().map(|found| &found.bytes)).len();
        for (command, (flag, input)) in ["asm", "disasm"].into_iter().zip(self.inputs(code)?) {
            let mut own = Command::new(WAVECHECK);
            own.args([command, "--mcpu", self.mcpu]).arg(&input);
            let mut peer = self.llvm(flag);
            peer.arg(&input);
            let (mut own_time, mut peer_time) = (Duration::MAX, Duration::MAX);
            for _ in 0..TRIES {
                own_time = own_time.min(time(&mut own)?);
                peer_time = peer_time.min(time(&mut peer)?);
            }
            let ratio = peer_time.div_duration_f64(own_time);
            let [own, peer] = [own_time, peer_time].map(|time| time.as_secs_f64() * 1e3);
            let name = format!("{name}, {}", self.mcpu);
            println!("{name:26} {distinct:7}  {command:7} {own:13.1} {peer:11.1} {ratio:6.1}");
        }
        Ok(())
    }

    /// The text and then the bytes, each with the flag under which llvm-mc reads it.
    fn inputs(&self, code: &[Instruction]) -> Result<[(&'static str, PathBuf); 2]> {
        let texts = code.iter().map(|found| format!("{}\n", found.text));
        let bytes = code.iter().map(|found| format!("[{}]\n", found.bytes));
        Ok([
            ("-show-encoding", self.write("text", texts.collect())?),
            ("-disassemble", self.write("bytes", bytes.collect())?),
        ])
    }

    fn llvm(&self, flag: &str) -> Command {
        let mut command = Command::new(self.llvm_mc);
        command.args(["-triple=amdgcn", &format!("-mcpu={}", self.mcpu), flag]);
        command
    }

    fn write(&self, name: &str, contents: String) -> Result<PathBuf> {
        let path = self.folder.join(name);
        fs::write(&path, contents)?;
        Ok(path)
    }
}

fn time(command: &mut Command) -> Result<Duration> {
    let start = Instant::now();
    let status = command.stdout(Stdio::null()).status();
    let status = status.with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(start.elapsed())
}

fn byte_list(bytes: &[u8]) -> String {
    let bytes: Vec<String> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
    bytes.join(",")
}
