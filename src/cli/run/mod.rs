//! `wavecheck run`

mod argument;
mod kernel;
mod vectors;

use std::path::PathBuf;

use anyhow::Result;

use super::options::Global;
use super::{Output, Status};
use crate::check::{DEFAULT_MAX_STEPS, Engine};

#[derive(clap::Args)]
#[command(override_usage = "\
    wavecheck run [OPTIONS] <FILE> --kernel <NAME> --grid <N> --block <N> [--arg <A>]...\n       \
    wavecheck run [OPTIONS] --vectors [<FILE>...]")]
pub struct Arguments {
    /// Execution vectors, as JSON Lines
    #[arg(long, value_name = "FILE", num_args = 0.., default_missing_value = "-")]
    #[arg(required_unless_present = "launch", conflicts_with = "launch")]
    vectors: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t = Engine::Interp, conflicts_with = "launch")]
    engine: Engine,
    /// Fail once a wave has run this many instructions; 0 is no limit [default: 1000000, but 20000000 for a GCN kernel]
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    #[command(flatten)]
    launch: kernel::Arguments,
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    let max_steps = (arguments.max_steps).map(|limit| if limit == 0 { u64::MAX } else { limit });
    if arguments.vectors.is_empty() {
        return kernel::run(&arguments.launch, max_steps, global, output);
    }
    let max_steps = max_steps.unwrap_or(DEFAULT_MAX_STEPS);
    vectors::run(
        &arguments.vectors,
        arguments.engine,
        max_steps,
        global,
        output,
    )
}
