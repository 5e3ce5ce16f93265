//! Tests that run the `wavecheck` binary as its users do.

mod codec;
mod program;
mod prove;
mod prove_llvm;
mod r600;
mod run;
