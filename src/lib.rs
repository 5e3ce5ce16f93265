//! Differential fuzzing and verification for AMD's GPU instruction sets.

mod check;
mod cli;
mod codec;
mod diagnostic;
mod input;
mod smt;
mod spec;
mod state;
mod symbolic;
mod term;

pub use cli::main;
