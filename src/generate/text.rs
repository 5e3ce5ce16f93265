//! Lines of assembly with one thing added or broken, which no bits could say.

use std::collections::BTreeMap;

use super::tweak::{self, Tweak};
use super::{Dice, values};
use crate::codec::{Inst, keyword, pieces, with_piece};

const WRAPPERS: [(&str, &str); 6] = [
    ("-", ""),
    ("|", "|"),
    ("sext(", ")"),
    ("neg(", ")"),
    ("abs(", ")"),
    ("", ".h"),
];
const NUMBERS: [&str; 12] = [
    "-1",
    "-16",
    "-17",
    "65",
    "1.0",
    "1.5",
    "-4.0",
    "0.15915494",
    "0x10000",
    "-32768",
    "0xffffffff",
    "0x100000000",
];
/// For each keyword.
const MOST_SPELLINGS: usize = 12;

/// The modifiers that some instruction has, as they are written.
#[derive(Default)]
pub struct Vocabulary {
    /// By whether it is the vector ALU's, and by keyword.
    spellings: BTreeMap<(bool, String), Vec<String>>,
}

/// One change to a line. An operand is a place among the pieces after the mnemonic.
#[derive(Clone, Copy, Debug)]
pub enum Edit {
    Wrap {
        operand: u8,
        wrapper: u8,
    },
    /// The modifier at this place in the vocabulary.
    Append {
        word: u16,
    },
    /// A number, written as people write them, in place of an operand.
    Number {
        operand: u8,
    },
    /// A tuple one register longer or shorter, a list an entry longer, or a number past its limit.
    Stretch,
}

impl Vocabulary {
    /// Takes the modifier that the tweak gives the instruction, if it is one.
    pub fn learn(&mut self, plain: &Inst<'_>, tweak: Tweak, dice: &mut impl Dice) {
        let (Tweak::Value { slot, .. } | Tweak::RandomValue { slot }) = tweak else {
            return;
        };
        let modifier = tweak::slots(plain).nth(slot.into());
        let Some((_, slot)) = modifier.filter(|(_, slot)| slot.parameter.is_none()) else {
            return;
        };
        let (inst, mut text) = (tweak.apply(plain, dice), String::new());
        if inst.has_text() {
            inst.print_slot(slot, &mut text);
        }
        if text.is_empty() {
            return;
        }
        let key = (is_alu(plain), keyword(&text).to_owned());
        let known = self.spellings.entry(key).or_default();
        let is_new_length = known.iter().all(|other| other.len() != text.len());
        if (known.len() < MOST_SPELLINGS || is_new_length) && !known.contains(&text) {
            known.push(text);
        }
    }

    /// Every edit that is worth trying on instructions like this one.
    pub fn edits(&self, inst: &Inst<'_>) -> Vec<Edit> {
        let operands = tweak::slots(inst).filter(|(_, slot)| slot.parameter.is_some());
        let mut edits = vec![Edit::Stretch; 8];
        for operand in 0..operands.count() as u8 {
            let wrappers = 0..WRAPPERS.len() as u8;
            edits.extend(wrappers.map(|wrapper| Edit::Wrap { operand, wrapper }));
            edits.extend([Edit::Number { operand }; 3]);
        }
        for (word, ((is_for_alu, _), spellings)) in (0..).zip(&self.spellings) {
            if *is_for_alu == is_alu(inst) {
                let tries = spellings.len().div_ceil(4);
                edits.extend(std::iter::repeat_n(Edit::Append { word }, tries));
            }
        }
        edits
    }

    pub fn apply(&self, edit: Edit, text: &str, dice: &mut impl Dice) -> Option<String> {
        let pieces = pieces(text);
        let operand = |index: u8| pieces.get(1 + usize::from(index));
        match edit {
            Edit::Wrap {
                operand: at,
                wrapper,
            } => {
                let (range, (open, close)) = (operand(at)?, WRAPPERS[usize::from(wrapper)]);
                let piece = &text[range.clone()];
                let is_bare = piece.starts_with(|c: char| c.is_ascii_alphabetic());
                is_bare.then(|| with_piece(text, range, &[open, piece, close].concat()))
            }
            Edit::Number { operand: at } => {
                let number = match dice.one_in(2) {
                    true => dice.pick(&NUMBERS).to_owned(),
                    false => format!("{:#x}", dice.pick(&values::LITERALS)),
                };
                Some(with_piece(text, operand(at)?, &number))
            }
            Edit::Append { word } => {
                let ((_, name), spellings) = self.spellings.iter().nth(word.into())?;
                let is_there = pieces.iter().any(|at| keyword(&text[at.clone()]) == name);
                let spelling = &spellings[dice.below(spellings.len() as u32) as usize];
                // Some tools want the modifiers in order.
                let is_modifier = |at: &&std::ops::Range<usize>| {
                    !text[at.start..].contains(", ") && !text[..at.start].ends_with(", ")
                };
                let places: Vec<usize> = pieces
                    .iter()
                    .skip(2)
                    .filter(is_modifier)
                    .map(|at| at.start - 1)
                    .chain([text.len()])
                    .collect();
                let (before, after) = text.split_at(if dice.one_in(2) {
                    places[0]
                } else {
                    dice.pick(&places)
                });
                (!is_there).then(|| format!("{before} {spelling}{after}"))
            }
            Edit::Stretch => {
                let stretch = |range: &std::ops::Range<usize>| {
                    Some((range.clone(), stretched(&text[range.clone()], dice)?))
                };
                let mut options: Vec<_> = pieces.iter().skip(1).filter_map(stretch).collect();
                let count = options.len().checked_sub(1)? as u32 + 1;
                let (range, new) = options.swap_remove(dice.below(count) as usize);
                Some(with_piece(text, &range, &new))
            }
        }
    }
}

fn stretched(piece: &str, dice: &mut impl Dice) -> Option<String> {
    if let Some(list) = piece.strip_suffix(']').filter(|list| list.contains(":[")) {
        return Some(format!("{list},1]"));
    }
    if let Some((start, last)) = piece.strip_suffix(']').and_then(|t| t.split_once(':')) {
        let last: i64 = last.parse().ok()?;
        return Some(format!("{start}:{}]", last + dice.pick(&[-1, 1])));
    }
    let (name, value) = piece.split_at(piece.find(':').map_or(0, |colon| colon + 1));
    let limit = 1i64 << dice.below(25);
    let beyond = dice.pick(&[limit, -limit - 1, -1]);
    let is_number = value.starts_with(|c: char| c.is_ascii_digit());
    is_number.then(|| format!("{name}{beyond}"))
}

fn is_alu(inst: &Inst<'_>) -> bool {
    inst.form.mnemonic.starts_with("v_")
}
