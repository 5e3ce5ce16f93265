//! Finds the piece of a line that the spec does not allow.

use crate::codec::{Inst, Isa, keyword, pieces, with_piece};

/// A line with one modifier less.
pub struct Edit {
    pub text: String,
    pub name: String,
    /// It need change no bit: `offset:0`, `noglc`, or `abs` on a positive literal.
    pub asks_nothing: bool,
}

/// The one modifier without which the line is legal, and what it is then.
pub fn find<'a>(isa: &'a Isa, text: &str) -> Option<(Edit, Inst<'a>)> {
    edits(text).into_iter().find_map(|edit| {
        let inst = isa.parse(&edit.text).ok()?;
        Some((edit, inst))
    })
}

/// Each way to take off a source modifier, then each way to leave out a modifier.
pub fn edits(text: &str) -> Vec<Edit> {
    let pieces = pieces(text);
    let (mut unwrapped, mut shortened) = (Vec::new(), Vec::new());
    for range in pieces.iter().skip(1).rev() {
        let piece = &text[range.clone()];
        unwrapped.extend(unwrappings(piece).into_iter().map(|(name, bare)| Edit {
            text: with_piece(text, range, &bare),
            name: name.to_owned(),
            asks_nothing: matches!(name, ".l" | "lit" | "lit64")
                || name == "abs" && piece.contains("lit("),
        }));
        let is_operand =
            text[..range.start].trim_end().ends_with(',') || text[range.end..].starts_with(',');
        if !is_operand && piece.starts_with(|c: char| c.is_ascii_alphabetic()) {
            let (name, value) = piece.split_at(keyword(piece).len());
            let is_zero = !value.is_empty() && value.chars().all(|c| ":[],0x".contains(c));
            shortened.push(Edit {
                text: with_piece(text, range, ""),
                name: name.to_owned(),
                asks_nothing: is_zero || name.starts_with("no"),
            });
        }
    }
    unwrapped.extend(shortened);
    unwrapped
}

fn unwrappings(piece: &str) -> Vec<(&'static str, String)> {
    let mut found = Vec::new();
    if piece.matches('|').count() == 2 {
        found.push(("abs", piece.replace('|', "")));
    }
    for name in ["abs", "neg", "sext", "lit", "lit64"] {
        if let Some((before, after)) = piece.split_once(&format!("{name}(")) {
            found.push((name, [before, &after.replacen(')', "", 1)].concat()));
        }
    }
    let is_number = |rest: &&str| rest.starts_with(|c: char| c.is_ascii_digit());
    let negated = piece.strip_prefix('-').filter(|rest| !is_number(rest));
    found.extend(negated.map(|rest| ("neg", rest.to_owned())));
    for half in [".l", ".h"] {
        if piece.contains(half) {
            found.push((half, piece.replace(half, "")));
        }
    }
    found
}
