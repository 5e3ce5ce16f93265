//! Sound text with a few edits. Random text would never get past a parser's first word.

use super::Dice;

const MOST_EDITS: u32 = 4;
const LONGEST_PIECE: u32 = 24;
/// What readers of numbers, nests and characters tend to get wrong.
const AWKWARD: [&str; 14] = [
    "0",
    "-1",
    "64",
    "255",
    "65536",
    "4294967296",
    "0xffffffffffffffff",
    "-9223372036854775808",
    "1e999",
    "((((((((",
    "[:]",
    "\n",
    "\u{e9}",
    "\u{2028}",
];

pub fn garbled(text: &str, dice: &mut impl Dice) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..=dice.below(MOST_EDITS) {
        let mut place = piece(&bytes, dice);
        if dice.one_in(2) {
            place.end = place.start;
        }
        let replacement = match dice.below(4) {
            0 => Vec::new(),
            1 => vec![dice.below(0x80) as u8],
            2 => dice.pick(&AWKWARD).into(),
            _ => bytes[piece(&bytes, dice)].to_vec(),
        };
        bytes.splice(place, replacement);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A whole word or number half of the time.
fn piece(bytes: &[u8], dice: &mut impl Dice) -> std::ops::Range<usize> {
    let at = dice.below(bytes.len() as u32 + 1) as usize;
    if dice.one_in(2) {
        return at..bytes.len().min(at + dice.below(LONGEST_PIECE) as usize);
    }
    let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let before = bytes[..at].iter().rev().take_while(is_in_word).count();
    at - before..at + bytes[at..].iter().take_while(is_in_word).count()
}

/// For a binary file, whose parts must stay where its tables say that they are.
pub fn overwritten(original: &[u8], dice: &mut impl Dice) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..=dice.below(MOST_EDITS) {
        let start = dice.below(bytes.len() as u32) as usize;
        let end = bytes.len().min(start + (1 << dice.below(4)));
        let any = dice.below(0x100) as u8;
        bytes[start..end].fill(dice.pick(&[0, 0xff, any, any]));
    }
    bytes
}
