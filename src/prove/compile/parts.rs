//! Parts of registers: `EXTRACT_SUBREG`, `INSERT_SUBREG` and `REG_SEQUENCE`.

use super::{Compiler, Value, Word};
use crate::tablegen::{Id, Problem, Result, Subregister};

/// The upper or the lower 16 bits of a word.
type Half = (Word, bool);

const BLANK: Half = (Word::Undefined, false);

impl Compiler<'_> {
    pub(super) fn extract(&mut self, whole: Id, at: Subregister) -> Result<Value> {
        let range = self.half_range(at)?;
        let words = self.at_least(whole, range.end.div_ceil(2))?;
        Ok(Value::Words(self.join(&halves(&words)[range])?))
    }

    pub(super) fn insert(&mut self, whole: Id, part: Id, at: Subregister) -> Result<Value> {
        let range = self.half_range(at)?;
        let mut all = halves(&self.at_least(whole, range.end.div_ceil(2))?);
        all[range.clone()].copy_from_slice(&self.part(part, at)?);
        Ok(match self.value(whole)? {
            Value::Partial(_) => Value::Partial(self.join(&all)?),
            _ => Value::Words(self.join(&all)?),
        })
    }

    pub(super) fn sequence(&mut self, parts: &[Id], places: &[Subregister]) -> Result<Value> {
        let mut all = Vec::new();
        for (&at, &part) in places.iter().zip(parts) {
            let range = self.half_range(at)?;
            all.resize(all.len().max(range.end), BLANK);
            if all[range.clone()]
                .iter()
                .any(|half| half.0 != Word::Undefined)
            {
                return Err(self.invalid(part, "an earlier operand has the same place"));
            }
            all[range].copy_from_slice(&self.part(part, at)?);
        }
        Ok(Value::Partial(self.join(&all)?))
    }

    fn part(&mut self, id: Id, at: Subregister) -> Result<Vec<Half>> {
        Ok(halves(&self.words(id, at.size)?)[..at.size as usize / 16].to_vec())
    }

    /// A last half that has no partner gets one that may hold anything.
    fn join(&mut self, all: &[Half]) -> Result<Vec<Word>> {
        let word = |pair: &[Half]| match [pair[0], *pair.get(1).unwrap_or(&BLANK)] {
            [(Word::Undefined, _), (Word::Undefined, _)] => Ok(Word::Undefined),
            [(low, false), (high, true)] if low == high => Ok(low),
            pair => self.join_halves(pair),
        };
        all.chunks(2).map(word).collect()
    }

    fn half_range(&self, at: Subregister) -> Result<std::ops::Range<usize>> {
        let unit = if self.isa.is_r600() { 32 } else { 16 };
        if !at.offset.is_multiple_of(unit) || !at.size.is_multiple_of(unit) {
            let message = format!("subregisters of less than {unit} bits are not modelled");
            return Err(Problem::unsupported(message));
        }
        Ok(at.offset as usize / 16..(at.offset + at.size) as usize / 16)
    }
}

fn halves(words: &[Word]) -> Vec<Half> {
    let both = |&word: &Word| [(word, false), (word, true)];
    words.iter().flat_map(both).collect()
}
