//! Finds LLVM's tools on the PATH, where Debian gives them names such as `llvm-mc-22`.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::input;

/// The newest first, and equals in the order of the PATH.
pub fn all(tool: &str) -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).filter_map(|folder| folder.read_dir().ok());
    let found = folders.flatten().flatten().filter_map(|entry| {
        let major: u32 = match entry.file_name().to_str()?.strip_prefix(tool)? {
            "" => major_version(&entry.path()).unwrap_or(0),
            suffix => suffix.strip_prefix('-')?.parse().ok()?,
        };
        Some((Reverse(major), entry.path()))
    });
    let mut found = Vec::from_iter(found);
    found.sort_by_key(|(major, _)| *major);
    found.into_iter().map(|(_, path)| path).collect()
}

pub fn newest(tool: &str) -> Option<PathBuf> {
    all(tool).into_iter().next()
}

/// From the output of `--version`.
pub fn version_in(banner: &str) -> Option<&str> {
    let (_, rest) = banner.split_once("LLVM version ")?;
    rest.split_whitespace().next()
}

fn major_version(tool: &Path) -> Option<u32> {
    let output = Command::new(tool).arg("--version").output().ok()?;
    let banner = input::decode(&output.stdout);
    version_in(&banner)?.split('.').next()?.parse().ok()
}
