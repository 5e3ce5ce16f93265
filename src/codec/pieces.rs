//! The pieces of a line of assembly, found without knowing its instruction.

use std::ops::Range;

/// The mnemonic, then each operand and modifier: what commas and spaces part outside brackets.
pub fn pieces(text: &str) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    let (mut start, mut depth) = (0, 0usize);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            b' ' | b'\t' | b',' if depth == 0 => {
                pieces.push(start..at);
                start = at + 1;
            }
            _ => {}
        }
    }
    pieces.push(start..text.len());
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

/// `offset` of `offset:16`, and `hwreg` of `hwreg(1)`.
pub fn keyword(piece: &str) -> &str {
    let end = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    &piece[..end.unwrap_or(piece.len())]
}

pub fn with_piece(text: &str, piece: &Range<usize>, new: &str) -> String {
    let before = &text[..piece.start];
    let before = if new.is_empty() {
        before.trim_end()
    } else {
        before
    };
    [before, new, &text[piece.end..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_keep_a_piece_whole() {
        let text = "v_add v[0:1], -|v2|,hwreg(1, 2) op_sel:[0, 1]";
        let found: Vec<&str> = pieces(text).into_iter().map(|at| &text[at]).collect();
        assert_eq!(
            found,
            ["v_add", "v[0:1]", "-|v2|", "hwreg(1, 2)", "op_sel:[0, 1]"]
        );
    }
}
