//! `--arg`, and the files that it names.

use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};

use crate::input;
use crate::object::Argument;

pub const FORMS: &str = "in:FILE, out:BYTES:FILE, inout:FILE:FILE, local:BYTES, \
    u32:V, u64:V, f32:V, f64:V or bytes:HEX";

#[derive(Clone)]
pub struct Given {
    source: Source,
    /// Where its buffer goes after the run.
    pub result: Option<PathBuf>,
}

#[derive(Clone)]
enum Source {
    File(PathBuf),
    Ready(Argument),
}

impl FromStr for Given {
    type Err = Error;

    fn from_str(text: &str) -> Result<Given> {
        let bytes = |bytes: &[u8]| Source::Ready(Argument::Bytes(bytes.into()));
        let (source, result) = match text.splitn(3, ':').collect::<Vec<_>>()[..] {
            ["in", _, ..] => (Source::File(text["in:".len()..].into()), None),
            ["inout", from, to] => (Source::File(from.into()), Some(to)),
            ["out", size, to] => {
                let (size, contents) = (size_in(size, 64)?, Vec::new());
                (Source::Ready(Argument::Buffer { size, contents }), Some(to))
            }
            ["local", size] => (
                Source::Ready(Argument::Local(size_in(size, 32)? as u32)),
                None,
            ),
            ["u32", value] => (
                Source::Ready(Argument::Word(integer(value, 32)? as u32)),
                None,
            ),
            ["u64", value] => (bytes(&integer(value, 64)?.to_le_bytes()), None),
            ["f32", value] => (bytes(&value.parse::<f32>()?.to_le_bytes()), None),
            ["f64", value] => (bytes(&value.parse::<f64>()?.to_le_bytes()), None),
            ["bytes", digits] => (bytes(&hex::decode(digits)?), None),
            _ => bail!("expected {FORMS}"),
        };
        ensure!(!matches!(result, Some("" | "-")), "its result needs a file");
        let result = result.map(PathBuf::from);
        Ok(Given { source, result })
    }
}

impl Given {
    pub fn read(&self) -> Result<Argument> {
        match &self.source {
            Source::Ready(argument) => Ok(argument.clone()),
            Source::File(path) => {
                let contents = input::read_bytes(path)?;
                let size = contents.len() as u64;
                Ok(Argument::Buffer { size, contents })
            }
        }
    }

    pub fn input(&self) -> Option<&Path> {
        match &self.source {
            Source::File(path) => Some(path),
            Source::Ready(_) => None,
        }
    }
}

/// Finds before a long run what would lose its results.
pub fn check_results(arguments: &[Given]) -> Result<()> {
    let mut seen = Vec::new();
    for path in arguments.iter().flat_map(|argument| &argument.result) {
        let has_folder = (path.parent()).is_some_and(|folder| folder.join(".").is_dir());
        ensure!(
            has_folder && !path.is_dir(),
            "cannot write {}",
            path.display()
        );
        let (absolute, is_device) = (std::path::absolute(path)?, path.exists() && !path.is_file());
        ensure!(
            is_device || !seen.contains(&absolute),
            "two arguments would write {}",
            path.display()
        );
        seen.push(absolute);
    }
    Ok(())
}

/// After a failed run, an earlier one's results would pass for its own. Its inputs stay.
pub fn remove_results(arguments: &[Given], code: &Path) -> Result<()> {
    let inputs = arguments.iter().filter_map(Given::input).chain([code]);
    let inputs: Vec<PathBuf> = inputs.flat_map(fs::canonicalize).collect();
    for path in arguments.iter().flat_map(|argument| &argument.result) {
        let is_plain = fs::symlink_metadata(path).is_ok_and(|found| found.is_file());
        if is_plain && !inputs.contains(&fs::canonicalize(path)?) {
            fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}

/// Decimal or hexadecimal. A negative one is in two's complement.
fn integer(text: &str, bits: u32) -> Result<u64> {
    match text.strip_prefix('-') {
        Some(magnitude) => {
            let magnitude = size_in(magnitude, bits)?;
            ensure!(
                magnitude <= 1 << (bits - 1),
                "{text} does not fit in {bits} bits"
            );
            Ok(magnitude.wrapping_neg())
        }
        None => size_in(text, bits),
    }
}

fn size_in(text: &str, bits: u32) -> Result<u64> {
    let (digits, radix) = text.strip_prefix("0x").map_or((text, 10), |hex| (hex, 16));
    let value = u128::from_str_radix(digits, radix);
    let value = value.with_context(|| format!("`{text}` is not a whole number"))?;
    ensure!(value >> bits == 0, "{text} does not fit in {bits} bits");
    Ok(value as u64)
}
