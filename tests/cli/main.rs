//! Tests that run the `wavecheck` binary as its users do.

mod program;
mod run;
