//! Decodes a run of code, one instruction after another.

use super::bundle::MAIN_CLAUSE;
use super::decode::DecodeError;
use super::group::LITERAL_CLAUSE;
use super::inst::Inst;
use super::isa::Isa;

pub struct Decoded<'a> {
    pub offset: usize,
    pub size: usize,
    pub result: Result<Inst<'a>, DecodeError<'a>>,
}

/// Goes on after an error, with the word that follows it.
pub struct Disassembler<'a, 'b> {
    isa: &'a Isa,
    code: &'b [u8],
    offset: usize,
    clause: &'static str,
    /// The pairs of literals that the R600 group needs so far, and those that come next.
    pairs_needed: usize,
    pairs_due: usize,
}

impl Isa {
    pub fn disassemble<'b>(&self, code: &'b [u8]) -> Disassembler<'_, 'b> {
        Disassembler {
            isa: self,
            code,
            offset: 0,
            clause: self.executable_clause(),
            pairs_needed: 0,
            pairs_due: 0,
        }
    }

    /// The text of each instruction, or the error in its place.
    pub fn listing(&self, code: &[u8]) -> Vec<String> {
        let text = |decoded: Decoded<'_>| match decoded.result {
            Ok(inst) => inst.to_string(),
            Err(error) => format!("<{error}>"),
        };
        self.disassemble(code).map(text).collect()
    }
}

impl<'a> Iterator for Disassembler<'a, '_> {
    type Item = Decoded<'a>;

    fn next(&mut self) -> Option<Decoded<'a>> {
        let (offset, rest) = (self.offset, &self.code[self.offset..]);
        if rest.is_empty() {
            return None;
        }
        let clause = if self.pairs_due > 0 {
            LITERAL_CLAUSE
        } else {
            self.clause
        };
        let result = self.isa.decode_in(clause, rest);
        let size = match result {
            Ok(inst) | Err(DecodeError::Illegal { inst, .. }) => inst.size(),
            Err(DecodeError::Undecodable { .. }) if clause == MAIN_CLAUSE => 4,
            Err(DecodeError::Undecodable { .. }) => rest.len().min(8),
            Err(DecodeError::Truncated { .. }) => rest.len(),
        };
        if self.pairs_due > 0 {
            self.pairs_due -= 1;
        } else if let (Ok(inst), true) = (result, clause != MAIN_CLAUSE) {
            self.pairs_needed = self.pairs_needed.max(inst.literal_pairs());
            if inst.ends_group() {
                self.pairs_due = std::mem::take(&mut self.pairs_needed);
            }
        }
        self.offset += size;
        Some(Decoded {
            offset,
            size,
            result,
        })
    }
}
