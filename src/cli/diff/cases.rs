//! The instructions in what a user gives `diff`: lines of assembly, blocks, listings and hex dumps.

use std::convert::Infallible;

use crate::codec::{
    DecodeError, Isa, MAIN_CLAUSE, Pasted, Run, pasted_lines, read_hex_text, split_comment,
};
use crate::finding::Input;

pub struct Case {
    /// Where it starts.
    pub line: usize,
    /// Or why it cannot be read.
    pub input: Result<Input, String>,
    /// It was cut from a run of bytes, so its line does not say which it is.
    pub is_cut: bool,
}

impl Case {
    fn whole(line: usize, input: Result<Input, String>) -> Case {
        let is_cut = false;
        Case {
            line,
            input,
            is_cut,
        }
    }
}

/// The bytes that are tried where the spec knows no instruction.
const LONGEST_GUESS: usize = 12;
/// The longest instruction.
const LONGEST_CASE: usize = 20;
/// An empty block, which keeps the bytes before it from running on into those after it.
const BREAK: &str = "[]";

/// Of a line with both text and code, the case is what its tool was given.
pub fn read(isa: &Isa, text: &str) -> Vec<Case> {
    let (mut cases, mut dump) = (Vec::new(), String::new());
    for (number, pasted) in (1..).zip(pasted_lines(text)) {
        let mut whole = |input| {
            cases.push(Case::whole(number, input));
            BREAK
        };
        dump += match &pasted {
            Pasted::Frame => "",
            Pasted::Assembled { text, .. } => whole(Ok(Input::Text((*text).to_owned()))),
            Pasted::Disassembled(code) => whole(one_block(code)),
            Pasted::Row(code) => code,
            Pasted::Other(line) => match split_comment(line).0 {
                block if block.starts_with('[') => whole(one_block(block)),
                code if code.is_empty() || starts_with_number(code) => code,
                text => whole(Ok(Input::Text(text.to_owned()))),
            },
        };
        dump.push('\n');
    }
    let Ok(()) = read_hex_text(&dump, |run| {
        match run {
            Ok(run) => cut(isa, run, &mut cases),
            Err(bad) => cases.push(Case::whole(bad.line, Err(bad.message))),
        }
        Ok::<(), Infallible>(())
    });
    cases.sort_by_key(|case| case.line);
    cases
}

/// No mnemonic starts with a digit or has only hex digits.
fn starts_with_number(line: &str) -> bool {
    let first = line.split([' ', '\t', ',']).next().unwrap_or_default();
    first.starts_with(|c: char| c.is_ascii_digit()) || first.chars().all(|c| c.is_ascii_hexdigit())
}

fn one_block(text: &str) -> Result<Input, String> {
    let mut blocks = Vec::new();
    read_hex_text(text, |run| {
        blocks.push(run.map_err(|bad| bad.message)?.bytes.clone());
        Ok::<(), String>(())
    })?;
    match <[Vec<u8>; 1]>::try_from(blocks) {
        Ok([bytes]) => Ok(Input::Bytes(bytes)),
        Err(_) => Err("expected one block of bytes".to_owned()),
    }
}

/// Whether its lines have one length, as those of a dump do. Others are likely one case each.
fn has_rows(run: &Run) -> bool {
    let first = run.length_of_line_at(0).unwrap_or(0).max(1);
    let mut starts = (0..=run.bytes.len() - first).step_by(first);
    run.bytes.len() >= 2 * first && starts.all(|start| run.length_of_line_at(start) == Some(first))
}

/// Where the spec ends each instruction.
fn cut(isa: &Isa, run: &Run, cases: &mut Vec<Case>) {
    let (mut line_at, mut start) = (run.line_finder(), 0);
    let has_rows = has_rows(run);
    while start < run.bytes.len() {
        let rest = &run.bytes[start..];
        let own_line = run
            .length_of_line_at(start)
            .filter(|length| !has_rows && *length <= LONGEST_CASE);
        // The oracle may end an illegal instruction elsewhere than the spec does.
        let is_amiss =
            |length: &usize| *length >= 4 && isa.decode_in(MAIN_CLAUSE, &rest[..*length]).is_err();
        let (size, step) = match (own_line.filter(is_amiss), isa.decode_in(MAIN_CLAUSE, rest)) {
            (Some(length), _) => (length, length),
            (_, Ok(inst) | Err(DecodeError::Illegal { inst, .. })) => (inst.size(), inst.size()),
            (_, Err(DecodeError::Truncated { .. })) => (rest.len(), rest.len()),
            // The oracle may know it, at any length. A short line is taken for one instruction.
            (_, Err(DecodeError::Undecodable { .. })) => match run.length_of_line_at(start) {
                Some(length @ 4..=LONGEST_GUESS) => (length, length),
                _ => (rest.len().min(LONGEST_GUESS), 4),
            },
        };
        cases.push(Case {
            line: line_at(start),
            input: Ok(Input::Bytes(rest[..size].to_vec())),
            is_cut: run.length_of_line_at(start) != Some(size),
        });
        start += step;
    }
}
