//! LLVM IR: reads it, prints it, and gives loop-free functions their meaning as terms.

mod edit;
mod flow;
mod function;
mod intrinsic;
mod meaning;
mod module;
mod parse;
mod print;
#[cfg(test)]
mod tests;
mod token;
mod types;
mod verify;

pub use function::*;
pub use intrinsic::Intrinsic;
pub use meaning::{Meaning, Scalar, Special, Value, World};
pub use module::{Definition, Module};
pub use print::{NEWEST_RELEASE, module_text};
pub use types::{Layout, Type};
