//! The host's vector instructions, chosen at run time.
//!
//! A kernel is plain Rust over arrays of lanes. It is compiled once for each level, into a closure
//! that inherits the level's target features, so that the choice is made when an instruction is
//! decoded and never when it runs.

use multiversion::multiversion;
use multiversion::target::match_target;

use super::frame::Frame;

/// An instruction, or a part of one, ready to run on a cohort.
pub type Step = Box<dyn Fn(&mut [Frame<'_>])>;

pub trait Kernel: 'static {
    /// Must be `#[inline(always)]`, with all that it calls, to be compiled for each level.
    fn run(&self, cohort: &mut [Frame<'_>]);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Avx512,
    Avx2,
    /// What every processor of the architecture has: SSE2 or NEON.
    Baseline,
}

impl Level {
    /// The best first.
    pub fn available() -> impl Iterator<Item = Level> {
        let levels = [Level::Avx512, Level::Avx2, Level::Baseline];
        levels
            .into_iter()
            .filter(|level| level.try_compile(Probe).is_ok())
    }

    pub fn best() -> Level {
        Level::available().next().unwrap_or(Level::Baseline)
    }

    pub fn name(self) -> &'static str {
        match self {
            Level::Avx512 => "AVX-512",
            Level::Avx2 => "AVX2",
            Level::Baseline if cfg!(target_feature = "sse2") => "SSE2",
            Level::Baseline if cfg!(target_feature = "neon") => "NEON",
            Level::Baseline => "none",
        }
    }

    pub fn compile(self, kernel: impl Kernel) -> Step {
        self.try_compile(kernel).unwrap_or_else(for_baseline)
    }

    /// Gives the kernel back if the host lacks this level.
    fn try_compile<K: Kernel>(self, kernel: K) -> Result<Step, K> {
        match self {
            Level::Avx512 => for_avx512(kernel),
            Level::Avx2 => for_avx2(kernel),
            Level::Baseline => Ok(for_baseline(kernel)),
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512cd+avx512dq+avx512vl+bmi2"))]
fn for_avx512<K: Kernel>(kernel: K) -> Result<Step, K> {
    match_target! {
        "x86_64+avx512f" => Ok(Box::new(move |cohort| kernel.run(cohort))),
        _ => Err(kernel),
    }
}

#[multiversion(targets("x86_64+avx2+bmi2+fma+lzcnt+popcnt"))]
fn for_avx2<K: Kernel>(kernel: K) -> Result<Step, K> {
    match_target! {
        "x86_64+avx2" => Ok(Box::new(move |cohort| kernel.run(cohort))),
        _ => Err(kernel),
    }
}

fn for_baseline<K: Kernel>(kernel: K) -> Step {
    Box::new(move |cohort| kernel.run(cohort))
}

/// Compiled only to learn whether a level is there.
struct Probe;

impl Kernel for Probe {
    fn run(&self, _: &mut [Frame<'_>]) {}
}
