//! The functions of an assembly file, with what its directives say of each.

use std::collections::{HashMap, HashSet};

use super::descriptor::Descriptor;
use super::hardware::Hardware;
use super::routine::{Routine, Routines};

/// What the assembler makes of one line.
pub struct Piece<'p> {
    /// Counted from 1.
    pub line: usize,
    pub bytes: Result<&'p [u8], String>,
    /// The linker puts its address in the last four bytes.
    pub symbol: Option<&'p str>,
}

/// A function runs from its label to its end mark, or else to the next function.
pub fn routines_in_listing(
    text: &str,
    pieces: &[Piece],
    names: &HashSet<&str>,
    hardware: &Hardware,
) -> Routines {
    let mut routines: Vec<(&str, Result<Routine, String>)> = Vec::new();
    let mut directives: HashMap<&str, HashMap<&str, u32>> = HashMap::new();
    let (mut is_inside, mut kernel, mut config) = (false, "", Vec::new());
    let is_for_mesa = text.contains("-mesa3d-");
    let mut pieces = pieces.iter().peekable();
    for (number, line) in (1..).zip(text.lines()) {
        let mut words = line.split_whitespace();
        let (first, second) = (words.next().unwrap_or(""), words.next().unwrap_or(""));
        let label = first
            .split_once(':')
            .map(|(label, _)| label.trim_matches('"'));
        match (first, label) {
            (_, Some(name)) if names.contains(name) => {
                let mut routine = Routine {
                    is_for_mesa,
                    ..Routine::default()
                };
                let config = std::mem::take(&mut config);
                // There a kernel's header says how it starts, and is not read.
                if hardware.is_r600() || !is_for_mesa {
                    routine.configure(config.as_chunks().0, hardware.is_r600());
                }
                routines.push((name, Ok(routine)));
                is_inside = true;
            }
            (_, Some(label)) if label.starts_with(".Lfunc_end") => is_inside = false,
            (".section", _) if second.starts_with(".AMDGPU.config") => config.clear(),
            (".long", _) => config.push(second.parse().unwrap_or(0)),
            (".amdhsa_kernel", _) => kernel = second.trim_matches('"'),
            _ => {
                if let (Some(name), Ok(value)) = (first.strip_prefix(".amdhsa_"), second.parse()) {
                    directives.entry(kernel).or_default().insert(name, value);
                }
            }
        }
        while let Some(piece) = pieces.next_if(|piece| piece.line <= number) {
            if let Some((_, current)) = routines.last_mut().filter(|_| is_inside)
                && let Ok(routine) = current
                && let Err(problem) = add(routine, piece, hardware)
            {
                *current = Err(problem);
            }
        }
    }
    let describe = |(name, mut routine): (&str, Result<Routine, String>)| {
        if let (Ok(routine), Some(given)) = (&mut routine, directives.get(name)) {
            let descriptor = Descriptor::with_directives(|name| given.get(name).copied());
            routine.describe(descriptor, hardware);
        }
        (name.to_owned(), routine)
    };
    routines.into_iter().map(describe).collect()
}

fn add(routine: &mut Routine, piece: &Piece, hardware: &Hardware) -> Result<(), String> {
    let bytes = piece.bytes.as_ref();
    let bytes = bytes.map_err(|why| format!("line {} of the assembly: {why}", piece.line))?;
    routine.code.extend(*bytes);
    let last = routine.code.len().saturating_sub(4);
    (piece.symbol).map_or(Ok(()), |symbol| routine.link(last, symbol, hardware))
}
