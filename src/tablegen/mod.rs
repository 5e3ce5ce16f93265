//! Selection patterns: TableGen's DAG notation, its types, and what LLVM's nodes mean.
//!
//! A rule file and an LLVM tree both end up as [`Rewrite`]s: typed graphs that hold a source
//! expression, its guards, and the machine instructions that replace it.

mod access;
mod builder;
mod dag;
mod float_mode;
mod graph;
mod inference;
pub mod llvm;
mod meaning;
mod nodes;
mod reader;
pub mod rules;
mod value_type;

use crate::spec::Spec;

pub use builder::fits;
pub use graph::{Class, Id, Instruction, Op, Problem, Result, Rewrite, Subregister};
pub use meaning::{Input, Lane, Meaning, Value};
pub use nodes::memory::{Action, AddressSpace, BufferAccess, Location, Memories};

/// The text of a file of rules or models, and the name by which errors and locations refer to it.
#[derive(Clone, Copy)]
pub struct SourceFile<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

impl<'a> SourceFile<'a> {
    /// Those of the spec's files whose names end so.
    pub fn shipped(spec: &'a Spec, ending: &str) -> Vec<SourceFile<'a>> {
        let files = spec.files().iter().filter(|f| f.path.ends_with(ending));
        let files = files.map(|file| SourceFile {
            name: &file.display_path,
            text: &file.text,
        });
        files.collect()
    }
}
