//! The registers that later code reads.

use crate::state::Register;

/// Reads a list such as `v4, s[0:1], vcc, scc`. Each register is listed once, and pairs as halves.
pub fn parse(list: &str) -> Result<Vec<Register>, String> {
    let mut live = Vec::new();
    for name in list.split([',', ' ', '\t']).filter(|name| !name.is_empty()) {
        for register in expand(name)? {
            match register {
                Register::Pair(first) => live.extend([first, first + 1].map(Register::Scalar)),
                _ => live.push(register),
            }
        }
    }
    live.sort_unstable();
    live.dedup();
    Ok(live)
}

fn expand(name: &str) -> Result<Vec<Register>, String> {
    let Some((file, range)) = name.strip_suffix(']').and_then(|name| name.split_once('[')) else {
        return Ok(vec![name.parse()?]);
    };
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    match (first.parse::<u16>(), last.parse::<u16>()) {
        (Ok(first), Ok(last)) if first <= last => (first..=last)
            .map(|index| format!("{file}{index}").parse())
            .collect(),
        _ => Err(format!("`{name}` is not a range of registers")),
    }
}
