//! Instructions that issue together: all of them read their sources before any writes.

use smallvec::SmallVec;

use super::decode::DecodeError;
use super::group::ALU_CLAUSE;
use super::inst::Inst;
use super::isa::Isa;
use super::program::Clause;

/// GCN has one kind of code, with no name.
pub const MAIN_CLAUSE: &str = "";

/// One GCN instruction, the two halves of a VOPD pair, or an R600 ALU group.
#[derive(Clone, Debug)]
pub struct Bundle<'a> {
    pub insts: SmallVec<[Inst<'a>; 1]>,
    /// In bytes, with the literals.
    pub size: usize,
}

impl Isa {
    /// Whether this is R600, whose code is of several kinds.
    #[inline]
    pub fn is_r600(&self) -> bool {
        self.is_r600
    }

    /// The kind of code that the engines run.
    pub fn executable_clause(&self) -> &'static str {
        if self.is_r600() {
            ALU_CLAUSE
        } else {
            MAIN_CLAUSE
        }
    }

    /// What runs next, from the start of `code`.
    pub fn fetch(&self, code: &[u8]) -> Result<Bundle<'_>, DecodeError<'_>> {
        self.fetch_bundle(self.executable_clause(), code)
    }

    /// The same, in an R600 program.
    pub fn fetch_in(&self, clause: Clause, code: &[u8]) -> Result<Bundle<'_>, DecodeError<'_>> {
        self.fetch_bundle(clause.name(), code)
    }

    #[inline]
    fn fetch_bundle(&self, clause: &str, code: &[u8]) -> Result<Bundle<'_>, DecodeError<'_>> {
        let first = self.decode_in(clause, code)?;
        let bundle = Bundle {
            insts: first.halves().collect(),
            size: first.size(),
        };
        if clause == ALU_CLAUSE {
            return self.complete_group(bundle, code);
        }
        Ok(bundle)
    }
}
