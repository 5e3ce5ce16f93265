//! Bytes to an instruction.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::field::{Field, Pattern, Words};
use super::form::Form;
use super::inst::Inst;
use super::instantiate::Frame;
use super::isa::Isa;
use super::legality::Violation;
use super::pair::Pairing;
use super::scope::Scope;
use crate::spec::{Name, Result, Section};

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum DecodeError<'a> {
    #[error("the instruction is cut off: it needs {needed} bytes, and {left} are left")]
    Truncated { needed: usize, left: usize },
    #[error("no instruction starts with {word:#010x}")]
    Undecodable { word: u32 },
    #[error("illegal {}: {violation}", inst.form.mnemonic)]
    Illegal {
        inst: Inst<'a>,
        violation: Violation<'a>,
    },
}

/// The top bits of the first word tell GCN's formats apart.
pub const TAG_SHIFT: u32 = 23;
const TAGS: usize = 1 << (32 - TAG_SHIFT);
const WIDEST_OPCODE: u32 = 16;

#[derive(Default)]
pub(super) struct DecodeIndex {
    tables: Vec<OpcodeTable>,
    /// For each kind of clause, and each tag, the tables to look in.
    clauses: Vec<(Name, Vec<SmallVec<[u16; 4]>>)>,
}

/// The candidates of the forms that share their tag bits and their opcode field.
struct OpcodeTable {
    key: (Name, u32, u32),
    field: Field,
    /// For each number, and one more, where its choices start.
    starts: Vec<u32>,
    choices: Vec<Choice>,
}

/// A candidate, with what its formats fix in the first two words. So a form that cannot match is
/// never made.
#[derive(Clone, Copy)]
struct Choice {
    mask: [u32; 2],
    bits: [u32; 2],
    candidate: u32,
    number: u32,
}

impl OpcodeTable {
    /// The plain form of an opcode fixes the fewest bits, and excludes the others, so it comes last.
    fn put_in_order(&mut self) {
        self.choices
            .sort_by_key(|choice| (choice.number, Reverse(choice.fixed_bits())));
        let mut passed = 0;
        let start = |number| {
            passed += self.choices[passed..]
                .iter()
                .take_while(|choice| choice.number < number)
                .count();
            passed as u32
        };
        self.starts = (0..=1 << self.field.width()).map(start).collect();
    }

    #[inline]
    fn choices_for(&self, words: &Words) -> &[Choice] {
        let number = self.field.get(words) as usize;
        &self.choices[self.starts[number] as usize..self.starts[number + 1] as usize]
    }
}

impl Choice {
    fn fixed_bits(&self) -> u32 {
        self.mask[0].count_ones() + self.mask[1].count_ones()
    }

    #[inline]
    fn may_match(&self, words: &Words) -> bool {
        (words[0] & self.mask[0] ^ self.bits[0]) | (words[1] & self.mask[1] ^ self.bits[1]) == 0
    }
}

impl DecodeIndex {
    pub fn new(isa: &Isa) -> Result<DecodeIndex> {
        let mut index = DecodeIndex::default();
        let mut tables: FxHashMap<(u16, u16), (usize, Pattern)> = FxHashMap::default();
        for (position, candidate) in isa.candidates.iter().enumerate() {
            let (table, fixed) = match tables.entry(candidate.place) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    new.insert(index.table_for(isa, isa.form_name(candidate.place))?)
                }
            };
            index.tables[*table].choices.push(Choice {
                mask: [fixed.mask[0], fixed.mask[1]],
                bits: [fixed.bits[0], fixed.bits[1]],
                candidate: position as u32,
                number: candidate.number,
            });
        }
        index.tables.iter_mut().for_each(OpcodeTable::put_in_order);
        Ok(index)
    }

    fn table_for(&mut self, isa: &Isa, form: &str) -> Result<(usize, Pattern)> {
        let mut scope = Scope::new(isa.spec(), isa.target());
        let declaration = isa
            .spec()
            .find(Section::Form, form)
            .expect("encodings name forms");
        let frame = Frame::new(&scope, declaration)?;
        scope.formats = &frame.formats;
        let field = scope.named_field("op")?.unwrap_or_default();
        if field.width() > WIDEST_OPCODE {
            return Err(declaration.header.error("the field `op` is too wide"));
        }
        let (mask, bits) = (
            frame.pattern.mask[0] >> TAG_SHIFT,
            frame.pattern.bits[0] >> TAG_SHIFT,
        );
        let key = (frame.clause.clone(), mask, bits);
        if let Some(known) = self
            .tables
            .iter()
            .position(|t| t.key == key && t.field == field)
        {
            return Ok((known, frame.pattern));
        }
        let clause = self
            .clauses
            .iter()
            .position(|(name, _)| *name == frame.clause);
        let clause = clause.unwrap_or_else(|| {
            self.clauses
                .push((frame.clause.clone(), vec![SmallVec::new(); TAGS]));
            self.clauses.len() - 1
        });
        for tag in (0..TAGS).filter(|tag| *tag as u32 & mask == bits) {
            self.clauses[clause].1[tag].push(self.tables.len() as u16);
        }
        self.tables.push(OpcodeTable {
            key,
            field,
            starts: Vec::new(),
            choices: Vec::new(),
        });
        Ok((self.tables.len() - 1, frame.pattern))
    }
}

impl Isa {
    /// The instruction at the start of `bytes`, in code of that kind.
    #[inline]
    pub fn decode_in(
        &self,
        clause: &str,
        bytes: &[u8],
    ) -> std::result::Result<Inst<'_>, DecodeError<'_>> {
        let left = bytes.len();
        if left < 4 {
            return Err(DecodeError::Truncated { needed: 4, left });
        }
        let words = leading_words(bytes);
        let mut inst = self
            .identify(clause, &words)
            .ok_or(DecodeError::Undecodable { word: words[0] })?;
        let survey = inst.survey();
        inst = match survey.is_clean {
            true => inst.with_literal_words(survey.literal_words),
            false => Inst::of_forms(inst.form, inst.second, words),
        };
        if inst.size() > left {
            return Err(DecodeError::Truncated {
                needed: inst.size(),
                left,
            });
        }
        inst.check_after(survey)
            .map_err(|violation| DecodeError::Illegal { inst, violation })?;
        Ok(inst)
    }

    /// Its length is not yet known.
    #[inline]
    fn identify(&self, clause: &str, words: &Words) -> Option<Inst<'_>> {
        let form = self.matching_form(clause, words)?;
        let second = match &form.pairing {
            Pairing::First(clause) => Some(self.matching_form(clause, words)?),
            Pairing::Second => return None,
            Pairing::Alone => None,
        };
        Some(Inst {
            form,
            second,
            words: *words,
            length: form.words as u8,
        })
    }

    /// The first form that matches is the only one: `check` proves that.
    #[inline]
    fn matching_form(&self, clause: &str, words: &Words) -> Option<&Form> {
        let index = self.index();
        let is_wanted = |name: &Name| name.is_empty() && clause.is_empty() || name == clause;
        let (_, tags) = index.clauses.iter().find(|(name, _)| is_wanted(name))?;
        for &table in &tags[(words[0] >> TAG_SHIFT) as usize] {
            for choice in index.tables[usize::from(table)].choices_for(words) {
                if choice.may_match(words)
                    && let Some(form) = self.form(choice.candidate)
                    && form.matches(words)
                {
                    return Some(form);
                }
            }
        }
        None
    }

    #[inline]
    fn index(&self) -> &DecodeIndex {
        let build = || DecodeIndex::new(self).unwrap_or_else(|error| panic!("{error}"));
        self.decode_index.get_or_init(build)
    }
}

/// With zeros past the end of the code.
#[inline]
fn leading_words(bytes: &[u8]) -> Words {
    let mut padded = [0; size_of::<Words>()];
    match bytes.first_chunk() {
        Some(whole) => padded = *whole,
        None => padded[..bytes.len()].copy_from_slice(bytes),
    }
    std::array::from_fn(|index| u32::from_le_bytes(padded.as_chunks().0[index]))
}
