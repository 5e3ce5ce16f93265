//! Selection patterns: TableGen's DAG notation, its types, and what LLVM's nodes mean.
//!
//! A rule file and an LLVM tree both end up as [`Rewrite`]s: typed graphs that hold a source
//! expression, its guards, and the machine instructions that replace it.

mod builder;
mod dag;
mod graph;
mod inference;
pub mod llvm;
mod meaning;
mod nodes;
mod reader;
pub mod rules;
mod value_type;

pub use builder::fits;
pub use graph::{Class, Id, Instruction, Op, Problem, Result, Rewrite, Subregister};
pub use meaning::Meaning;
