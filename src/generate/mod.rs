//! Makes cases: legal instructions, machine states and short programs.

mod dice;
mod instruction;
mod program;
mod values;

pub use dice::Dice;
pub use instruction::{Style, instruction};
pub use program::{Program, boundary_programs, mixed_program, random_program};
