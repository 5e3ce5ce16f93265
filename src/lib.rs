//! Differential fuzzing and verification for AMD's GPU instruction sets.
//!
//! A [`Target`] assembles, disassembles and runs code for one processor:
//!
//! ```
//! let target = wavecheck::Target::new("gfx1100")?;
//! let code = target.assemble("v_mul_u32_u24 v1, s0, v0")?;
//! assert_eq!(code, [0x00, 0x00, 0x02, 0x16]);
//!
//! let mut wave = target.wave();
//! wave.set("s0", |_| 6)?;
//! wave.set("v0", |lane| lane as u64)?;
//! wave.run(&code, 100)?;
//! assert_eq!(wave.get("v1", 7)?, 42);
//! # Ok::<(), wavecheck::Error>(())
//! ```
//!
//! That much is pure Rust, and is all that `default-features = false` builds. The default feature,
//! `cli`, links z3 and adds `main`, which is the `wavecheck` program, and the module `fuzz`.

#![warn(missing_docs)]
// The modules that are always built also hold what only the others use.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod api;
mod codec;
mod diagnostic;
mod input;
mod interp;
mod spec;
mod state;
mod term;

#[cfg(feature = "cli")]
mod campaign;
#[cfg(feature = "cli")]
mod check;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod corpus;
#[cfg(feature = "cli")]
mod finding;
#[cfg(feature = "cli")]
pub mod fuzz;
#[cfg(feature = "cli")]
mod generate;
#[cfg(feature = "cli")]
mod ir;
#[cfg(feature = "cli")]
mod llvm_tools;
#[cfg(feature = "cli")]
mod object;
#[cfg(feature = "cli")]
mod oracle;
#[cfg(feature = "cli")]
mod prove;
#[cfg(feature = "cli")]
mod report;
#[cfg(feature = "cli")]
mod shrink;
#[cfg(feature = "cli")]
mod smt;
#[cfg(feature = "cli")]
mod symbolic;
#[cfg(feature = "cli")]
mod tablegen;

pub use api::{Error, Instruction, Target, Wave};
#[cfg(feature = "cli")]
pub use cli::main;
