//! Tests that run the `wavecheck` binary as its users do.

mod assembly_files;
mod campaigns;
mod check;
mod code_objects;
mod codec;
mod corpus;
mod differential;
mod equiv;
mod explain;
mod floats;
mod hex_input;
mod installation;
mod kernels;
mod llvm;
mod oracles;
mod program;
mod prove;
mod prove_amdgpu;
mod prove_llvm;
mod prove_options;
mod r600;
mod r600_programs;
mod run;
mod shards;
mod spec_errors;
