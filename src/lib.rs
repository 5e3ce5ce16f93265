//! Differential fuzzing and verification for AMD's GPU instruction sets.

mod campaign;
mod check;
mod cli;
mod codec;
mod corpus;
mod diagnostic;
mod finding;
pub mod fuzz;
mod generate;
mod input;
mod interp;
mod object;
mod oracle;
mod prove;
mod report;
mod shrink;
mod smt;
mod spec;
mod state;
mod symbolic;
mod tablegen;
mod term;

pub use cli::main;
