//! Decodes a run of code, one instruction after another.

use std::ops::Range;

use super::bundle::MAIN_CLAUSE;
use super::decode::DecodeError;
use super::inst::Inst;
use super::isa::Isa;
use super::program::{Clause, CodeMap, Heading, Reading};

pub const DATA_BYTES_ON_A_LINE: usize = 16;

pub struct Decoded<'a> {
    pub offset: usize,
    pub size: usize,
    pub result: Result<Inst<'a>, DecodeError<'a>>,
}

pub enum Listed<'a> {
    Code(Decoded<'a>),
    /// Bytes that no R600 program runs.
    Data(Range<usize>),
    Heading(Heading),
}

/// Goes on after an error, with the word that follows it.
pub struct Disassembler<'a, 'b> {
    isa: &'a Isa,
    code: &'b [u8],
    offset: usize,
    /// Only R600 has one.
    map: Option<CodeMap>,
    /// An instruction that is legal alone but not in its place is given, and then this error.
    fault: Option<Decoded<'a>>,
}

impl Isa {
    pub fn disassemble_as<'b>(&self, code: &'b [u8], reading: Reading) -> Disassembler<'_, 'b> {
        Disassembler {
            isa: self,
            code,
            offset: 0,
            map: self.map_code(code, reading),
            fault: None,
        }
    }

    /// For code of the kind that the engines run.
    pub fn disassemble(&self, code: &[u8]) -> impl Iterator<Item = Decoded<'_>> {
        self.decoded(code, false)
    }

    /// The same, or else all that the control flow of an R600 program reaches.
    pub fn decoded(&self, code: &[u8], is_program: bool) -> impl Iterator<Item = Decoded<'_>> {
        let reading = if is_program {
            Reading::Program
        } else {
            Reading::Loose(Clause::Alu)
        };
        self.decoded_as(code, reading)
    }

    /// Without headings and data.
    pub fn decoded_as(&self, code: &[u8], reading: Reading) -> impl Iterator<Item = Decoded<'_>> {
        let items = self.disassemble_as(code, reading);
        items.filter_map(|item| match item {
            Listed::Code(decoded) => Some(decoded),
            Listed::Data(_) | Listed::Heading(_) => None,
        })
    }

    /// The text of each instruction, or the error in its place.
    pub fn listing(&self, code: &[u8]) -> Vec<String> {
        self.listing_of(code, false)
    }

    pub fn listing_of(&self, code: &[u8], is_program: bool) -> Vec<String> {
        let decoded = self.decoded(code, is_program);
        decoded.map(|decoded| decoded.text()).collect()
    }
}

impl Decoded<'_> {
    /// The instruction's, or the error in its place.
    pub fn text(&self) -> String {
        match self.result {
            Ok(inst) => inst.to_string(),
            Err(error) => format!("<{error}>"),
        }
    }
}

impl<'a> Disassembler<'a, '_> {
    /// Where the next instruction starts, if what it is depends on its own bytes alone.
    #[inline]
    pub fn independent_offset(&self) -> Option<usize> {
        self.map.is_none().then_some(self.offset)
    }

    /// Passes an instruction that the caller already knows.
    #[inline]
    pub fn pass(&mut self, size: usize) {
        self.offset += size;
    }

    /// `least_size` is what is passed over if no instruction starts here.
    #[inline]
    fn decode(&mut self, clause: &str, least_size: usize) -> Decoded<'a> {
        let (offset, rest) = (self.offset, &self.code[self.offset..]);
        let result = self.isa.decode_in(clause, rest);
        let size = match result {
            Ok(inst) | Err(DecodeError::Illegal { inst, .. }) => inst.size(),
            Err(DecodeError::Undecodable { .. }) => rest.len().min(least_size),
            Err(DecodeError::Truncated { .. }) => rest.len(),
        };
        self.offset += size;
        Decoded {
            offset,
            size,
            result,
        }
    }

    fn next_by_map(&mut self) -> Option<Listed<'a>> {
        if let Some(fault) = self.fault.take() {
            return Some(Listed::Code(fault));
        }
        let (map, start) = (self.map.as_mut()?, self.offset);
        if start == self.code.len() {
            return None;
        }
        if let Some(heading) = map.headings.remove(&start) {
            return Some(Listed::Heading(heading));
        }
        let Some(clause) = map.clause_at(start) else {
            let most = self.code.len().min(start + DATA_BYTES_ON_A_LINE);
            let code_start = (start..most).find(|&at| map.clause_at(at).is_some());
            self.offset = code_start.unwrap_or(most);
            return Some(Listed::Data(start..self.offset));
        };
        let violation = map.faults.get(&start).copied();
        let decoded = self.decode(clause.name(), clause.instruction_size());
        if let (Ok(inst), Some(violation)) = (decoded.result, violation) {
            let result = Err(DecodeError::Illegal { inst, violation });
            self.fault = Some(Decoded { result, ..decoded });
        }
        Some(Listed::Code(decoded))
    }
}

impl<'a> Iterator for Disassembler<'a, '_> {
    type Item = Listed<'a>;

    #[inline]
    fn next(&mut self) -> Option<Listed<'a>> {
        if self.map.is_some() {
            return self.next_by_map();
        }
        (self.offset < self.code.len()).then(|| Listed::Code(self.decode(MAIN_CLAUSE, 4)))
    }
}
