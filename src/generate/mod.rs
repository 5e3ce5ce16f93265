//! Makes cases: legal instructions, machine states and short programs.

mod caution;
mod dice;
mod float;
mod garble;
mod inputs;
mod instruction;
pub mod ir;
mod memory;
mod program;
mod r600;
mod resource;
mod text;
mod tweak;
mod values;

pub use dice::Dice;
pub use garble::{garbled, overwritten};
pub use inputs::{Coverage, Inputs};
pub use instruction::{Style, instruction};
pub use memory::uses_memory;
pub use program::{Program, boundary_programs, mixed_program, random_program};
