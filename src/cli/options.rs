//! Options that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;

use crate::codec::Isa;
use crate::corpus;
use crate::spec::Spec;

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Print JSON Lines: a record for each item, then a summary
    #[arg(long, global = true)]
    pub json: bool,
    /// Read an edited copy of spec/ in place of the built-in one
    #[arg(long, global = true, value_name = "DIR")]
    spec: Option<PathBuf>,
    /// The corpus of findings
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        default_value = corpus::USUAL_PATH
    )]
    pub db: PathBuf,
    /// The seed of the random cases; a run with the same seed repeats [default: 0, but random for fuzz]
    #[arg(long, global = true, value_name = "N")]
    pub seed: Option<u64>,
    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

#[derive(Args)]
pub struct TargetOptions {
    /// LLVM's name for the processor, such as gfx1100 or cypress
    #[arg(long, value_name = "NAME")]
    pub mcpu: String,
    /// LLVM's features, such as +wavefrontsize64 or -real-true16
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
}

impl Global {
    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or(0)
    }

    pub fn spec(&self) -> Result<Arc<Spec>> {
        self.spec
            .as_deref()
            .map_or_else(|| Ok(Spec::embedded()), Spec::read)
    }
}

impl TargetOptions {
    pub fn isa(&self, global: &Global) -> Result<Isa> {
        let spec = global.spec()?;
        let target = spec.target(&self.mcpu, &self.mattr.join(","))?;
        Ok(Isa::new(spec, target)?)
    }
}
