//! What assembling a file gives.

use std::ops::Range;

use super::sections::DEFAULT_SECTION;
use crate::codec::scanner::Parsed;

#[derive(Default)]
pub struct Assembly {
    /// The bytes of all statements, in the order of the file.
    pub code: Vec<u8>,
    /// One for each line that gives bytes or is wrong.
    pub statements: Vec<Statement>,
    /// Kernel descriptions, and data outside the code's sections, which give no bytes here.
    pub left_out: usize,
}

pub struct Statement {
    /// Counted from 1.
    pub line: usize,
    pub is_instruction: bool,
    /// Its place in the code.
    pub result: Parsed<Range<usize>>,
    pub notes: Option<Box<Notes>>,
}

/// What few statements have.
pub struct Notes {
    /// Unless it is `.text`.
    pub section: Option<String>,
    /// The address that a linker must put in place of the zeros.
    pub relocation: Option<String>,
}

impl Assembly {
    /// The first line that keeps `code` from being run as it is, and why.
    pub fn first_problem(&self) -> Option<(usize, String)> {
        let problem = |statement: &Statement| match (&statement.result, &statement.notes) {
            (Err(reject), _) => Some(reject.to_string()),
            (_, Some(notes)) => Some(format!("`{}` needs a linker", notes.relocation.as_ref()?)),
            (_, None) => None,
        };
        let mut statements = self.statements.iter();
        statements.find_map(|statement| Some((statement.line, problem(statement)?)))
    }
}

impl Notes {
    #[inline]
    pub(super) fn new(section: &str, relocation: Option<&str>) -> Option<Box<Notes>> {
        let section = (section != DEFAULT_SECTION).then(|| section.to_owned());
        let relocation = relocation.map(str::to_owned);
        (section.is_some() || relocation.is_some()).then(|| {
            Box::new(Notes {
                section,
                relocation,
            })
        })
    }
}
