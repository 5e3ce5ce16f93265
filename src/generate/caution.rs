//! Keeps inputs that end the oracle rare, since each costs as much as thousands of others.

use rustc_hash::FxHashMap;

use crate::codec::{DecodeError, Inst, Isa, MAIN_CLAUSE, Pattern};
use crate::finding::Input;

/// A sort of illegal bytes may be this much commoner in a batch than it was in all before.
const GROWTH: u64 = 4;

/// Illegal bytes that a tool is likely to treat alike.
#[derive(PartialEq, Eq, Hash)]
enum Sort<'a> {
    Truncated,
    Undecodable {
        is_vector: bool,
    },
    /// By the name of the field.
    Reserved(&'a str),
    /// A literal of this selector, after a format of so many words that takes none.
    Overlong(u32, usize),
    /// The rule, the form, and whether a literal breaks it.
    Other(&'a str, &'a str, bool),
}

#[derive(Default)]
pub struct Caution<'a> {
    rations: FxHashMap<Sort<'a>, Ration>,
    /// Legal instructions: the name of the form, and the bits that set them apart.
    fatal: Vec<(&'a str, Pattern)>,
}

#[derive(Default)]
struct Ration {
    in_batch: u64,
    earlier: u64,
    is_fatal: bool,
}

impl<'a> Caution<'a> {
    pub fn start_batch(&mut self) {
        for ration in self.rations.values_mut() {
            ration.earlier += std::mem::take(&mut ration.in_batch);
        }
    }

    pub fn admits(&mut self, isa: &'a Isa, input: &Input) -> bool {
        if self.fatal.is_empty() && matches!(input, Input::Text(_)) {
            return true;
        }
        match read(isa, input) {
            Ok(inst) => !self.fatal.iter().any(|(form, pattern)| {
                inst.form.name == form && pattern.matches(&inst.all_words())
            }),
            Err(None) => true,
            Err(Some(sort)) => {
                let ration = self.rations.entry(sort).or_default();
                let is_admitted = !ration.is_fatal && ration.in_batch <= GROWTH * ration.earlier;
                ration.in_batch += u64::from(is_admitted);
                is_admitted
            }
        }
    }

    pub fn avoid(&mut self, isa: &'a Isa, fatal: &Input) {
        match read(isa, fatal) {
            Ok(inst) => {
                let (bits, plain) = (inst.all_words(), inst.form.plain(None));
                let mask = match plain.filter(|plain| *plain != inst) {
                    Some(plain) => std::array::from_fn(|i| bits[i] ^ plain.all_words()[i]),
                    None => inst.form.pattern.mask,
                };
                let bits = std::array::from_fn(|i| bits[i] & mask[i]);
                self.fatal.push((&inst.form.name, Pattern { mask, bits }));
            }
            Err(Some(sort)) => self.rations.entry(sort).or_default().is_fatal = true,
            Err(None) => {}
        }
    }
}

/// Illegal text has no sort.
fn read<'a>(isa: &'a Isa, input: &Input) -> Result<Inst<'a>, Option<Sort<'a>>> {
    let sort = |error| match error {
        DecodeError::Truncated { .. } => Sort::Truncated,
        DecodeError::Undecodable { word } => Sort::Undecodable {
            is_vector: word >> 31 == 0,
        },
        DecodeError::Illegal { inst, violation } => {
            let Some((form, slot)) = inst.illegal_slot() else {
                return Sort::Other(violation.rule, &inst.form.name, false);
            };
            let selector = slot.field.get(&inst.all_words());
            let is_literal = form.registers.literals.contains(&Some(selector));
            match slot.register() {
                None => Sort::Reserved(&slot.name),
                Some(_) if is_literal && form.words > 1 => Sort::Overlong(selector, form.words),
                Some(_) => Sort::Other(violation.rule, &form.name, is_literal),
            }
        }
    };
    match input {
        Input::Text(text) => isa.parse(text).map_err(|_| None),
        Input::Bytes(bytes) => isa
            .decode_in(MAIN_CLAUSE, bytes)
            .map_err(|error| Some(sort(error))),
    }
}
