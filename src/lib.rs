//! Differential fuzzing and verification for AMD's GPU instruction sets.

mod diagnostic;
mod input;
mod smt;
mod term;
