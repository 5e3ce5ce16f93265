//! `wavecheck fuzz --llc`

use anyhow::Result;
use fastrand::Rng;

use super::options::Global;
use super::{Output, Status};
use crate::codec::Isa;
use crate::generate::Dice;
use crate::generate::ir::{self as generate, Repertoire, Wrapper};
use crate::ir::module_text;
use crate::oracle::{Llc, Stop};

#[derive(clap::Args)]
#[command(next_help_heading = "Hunting for miscompiles")]
pub struct Options {
    /// Hunt for functions that this llc miscompiles or crashes on
    #[arg(long, value_name = "EXE", conflicts_with = "oracle")]
    pub llc: Option<String>,
    /// Generate only functions of this kind [default: all three; for R600, kernels]
    #[arg(long, value_enum, requires = "llc")]
    convention: Option<Wrapper>,
    /// Generate scalar integer operations at random, not the shapes that combines look for
    #[arg(long, requires = "llc")]
    plain: bool,
    /// Only print this many functions, as IR for the first processor
    #[arg(long, value_name = "N", requires = "llc")]
    pub emit_ir: Option<usize>,
}

pub fn emit(options: &Options, mcpu: &str, global: &Global, output: &mut Output) -> Result<Status> {
    let spec = global.spec()?;
    let llc = Llc::new(options.llc.as_deref().unwrap_or_default(), Stop::never())?;
    let isa = Isa::new(spec.clone(), spec.target(mcpu, "")?)?;
    let (repertoire, dice) = (
        Repertoire::new(&isa, llc.major()),
        &mut Rng::with_seed(global.seed()),
    );
    let functions = (0..options.emit_ir.unwrap_or(0)).map(|index| {
        let name = format!("f{index}");
        let wrapper = match repertoire.is_r600 {
            true => Wrapper::Kernel,
            false => options.convention.unwrap_or_else(|| {
                dice.pick(&[Wrapper::Function, Wrapper::Shader, Wrapper::Kernel])
            }),
        };
        match options.plain {
            true => generate::plain(&name, index, wrapper, dice),
            false => generate::aimed(&name, wrapper, &repertoire, dice),
        }
    });
    output.line(module_text(&Vec::from_iter(functions), llc.major()).trim_end())?;
    Ok(Status::Clean)
}
