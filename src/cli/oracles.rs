//! The oracles that a command names. They run in process groups of their own, out of reach of
//! Ctrl-C, so the command must outlive that signal to kill them.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::oracle::{Oracle, Stop};

/// For a command with no deadline.
pub fn open_oracles(commands: &[String]) -> Result<Vec<Oracle>> {
    if commands.is_empty() {
        return Ok(Vec::new());
    }
    open_oracles_until(commands, &stop_at(None)?)
}

/// Each command once, in order.
pub fn open_oracles_until(commands: &[String], stop: &Stop) -> Result<Vec<Oracle>> {
    let is_first = |(index, command): &(usize, &String)| !commands[..*index].contains(command);
    let open = |(_, command): (usize, &String)| Oracle::open_until(command, stop.clone());
    commands
        .iter()
        .enumerate()
        .filter(is_first)
        .map(open)
        .collect()
}

/// Also due on Ctrl-C and `kill`, which from now on no longer end the process.
pub fn stop_at(deadline: Option<Instant>) -> Result<Stop> {
    let flag = Arc::default();
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&flag))?;
    }
    Ok(Stop::new(flag, deadline))
}
