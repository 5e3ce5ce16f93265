//! Vector opcodes. An entry is a closure from one lane's sources to its results, in the order of
//! the text. Its types say how the operands are read and written, and the compiler vectorises it.
//!
//! Forms and modifiers are not an entry's concern. Steps before it move each source into a register
//! of its own, and steps after it put the result in its place, so a plain instruction pays for neither.
//!
//! A wave64 takes a step for each half. Neither half sees what the other writes: scalar sources are
//! read before both, and each has its own word of every mask.

mod arithmetic;
mod bits;
mod compare;
mod cross_lane;
mod dot;
mod dpp;
mod float;
mod general;
mod half;
pub mod input;
mod narrow;
mod output;
mod packed;
mod parts;
mod relative;
mod shortcut;
mod small_float;
#[cfg(test)]
mod tests;

use std::hint::black_box;
use std::marker::PhantomData;

use super::frame::{Frame, LANES, Lanes, Row};
use super::operation::{Family, Operation, Refusal, Translated, implied};
use super::scalar;
use super::simd::{Kernel, Level, Step};
use crate::codec::{Argument, Operand};
use crate::state::EXEC;
use input::Input;
pub use output::merge;
use output::{Destinations, Output, Results};

/// These see each operand whole, in a register of its own, whatever the form and the modifiers.
const FAMILIES: [Family; 10] = [
    arithmetic::translate,
    bits::translate,
    compare::translate,
    packed::translate,
    half::translate,
    cross_lane::translate,
    dot::translate,
    narrow::translate,
    small_float::translate,
    float::translate,
];

pub fn translate(op: &mut Operation<'_>) -> Translated {
    if op.name.starts_with("v_s_") {
        return scalar::float::translate(op);
    }
    relative::apply_indexing(op);
    // The first two decide for themselves where their operands are.
    op.in_one_of(&[relative::translate, packed::mixed, |op| {
        op.on_whole_operands(|op| op.in_one_of(&FAMILIES))
    }])
}

/// A closure whose parameters have the types `Inputs`.
pub trait Function<Inputs>: Copy + 'static {
    type Origins: 'static;
    type Output: Output;

    fn origins(op: &mut Operation<'_>) -> Result<Self::Origins, Refusal>;
    fn in_half(origins: &Self::Origins, half: usize) -> Self::Origins;
    fn apply(&self, origins: &Self::Origins, frame: &Frame<'_>) -> Results;
}

macro_rules! function_of {
    ($($input:ident $ty:ident),*) => {
        impl<F, R: Output, $($ty: Input),*> Function<($($ty,)*)> for F
        where
            F: Fn($($ty),*) -> R + Copy + 'static,
        {
            type Origins = ($($ty::Origin,)*);
            type Output = R;

            fn origins(op: &mut Operation<'_>) -> Result<Self::Origins, Refusal> {
                let [$($input),*] = op.inputs[..] else {
                    return Err(Refusal::Signature);
                };
                Ok(($($ty::origin(&$input, op)?,)*))
            }

            fn in_half(($($input,)*): &Self::Origins, half: usize) -> Self::Origins {
                ($($ty::in_half(*$input, half),)*)
            }

            #[inline(always)]
            fn apply(&self, ($($input,)*): &Self::Origins, frame: &Frame<'_>) -> Results {
                $(let $input = $ty::fetch(*$input, frame);)*
                let mut results = Results::new();
                for lane in 0..LANES {
                    results.set(lane, self($($ty::lane($input, lane)),*));
                }
                results
            }
        }
    };
}

function_of!(a A);
function_of!(a A, b B);
function_of!(a A, b B, c C);

/// A function on half a wave.
struct Lanewise<F: Function<Inputs>, Inputs> {
    function: F,
    origins: F::Origins,
    destinations: Destinations,
    inputs: PhantomData<Inputs>,
}

impl<F: Function<Inputs>, Inputs: 'static> Kernel for Lanewise<F, Inputs> {
    #[inline(always)]
    fn run(&self, cohort: &mut [Frame<'_>]) {
        for frame in cohort {
            let results = self.function.apply(&self.origins, frame);
            self.destinations.write::<F::Output>(frame, &results);
        }
    }
}

impl<F: Function<Inputs>, Inputs: 'static> Lanewise<F, Inputs> {
    fn new(function: F, origins: &F::Origins, destinations: &Destinations, half: usize) -> Self {
        Lanewise {
            function,
            origins: F::in_half(origins, half),
            destinations: destinations.in_half(half),
            inputs: PhantomData,
        }
    }
}

impl Operation<'_> {
    /// Applies `function` in each active lane.
    pub fn lanewise<F: Function<Inputs>, Inputs: 'static>(&mut self, function: F) -> Translated {
        let origins = F::origins(self)?;
        let destinations = Destinations::new(self, F::Output::WORDS, F::Output::HAS_MASK)?;
        for half in 0..self.layout.halves {
            let kernel = Lanewise::new(function, &origins, &destinations, half);
            self.emit(self.level.compile(kernel));
        }
        Ok(())
    }

    /// Applies `function` in each active lane of a row, for a step before or after the opcode's own.
    fn on_rows<F, Inputs: 'static>(&mut self, from: F::Origins, to: Row, function: F)
    where
        F: Function<Inputs, Output = u32>,
    {
        let destinations = Destinations::rows([to; 2], self.active);
        for half in 0..self.layout.halves {
            let kernel = Lanewise::new(function, &from, &destinations, half);
            self.emit(self.level.compile(kernel));
        }
    }

    /// For an opcode whose result `clamp` does not change. RDNA3 §7.2.3.1, CDNA5 §7.2.3.1.
    fn ignoring_clamp(&mut self) -> &mut Self {
        self.claim("clamp");
        self
    }

    /// Exchanges the first two sources, as the `rev` opcodes do.
    fn reversed(&mut self) -> &mut Self {
        if let [a, b, ..] = &mut self.inputs[..] {
            std::mem::swap(a, b);
        }
        self
    }

    fn lane_mask(&self, operand: Operand<'static>) -> Argument<'static> {
        Argument {
            is_lane_mask: true,
            ..implied(operand, self.wave_size())
        }
    }

    /// Adds a last source, for an [`input::LaneIndex`].
    pub fn also_reading_lane(&mut self) -> &mut Self {
        self.also_reading(implied(Operand::Null, 32))
    }
}

/// Copies the active lanes of half a row.
pub fn copy(level: Level, from: Row, to: Row, half: usize) -> Step {
    let to = Destinations::rows([to; 2], EXEC);
    level.compile(Lanewise::new(
        std::convert::identity::<u32>,
        &(from,),
        &to,
        half,
    ))
}

/// Each lane's bit in a mask. Hidden from the compiler, which would otherwise treat some lanes in
/// ways of their own and then fail to vectorise.
#[inline(always)]
fn lane_bits() -> &'static Lanes {
    static BITS: Lanes = {
        let (mut bits, mut lane) = ([1; LANES], 0);
        while lane < LANES {
            bits[lane] <<= lane;
            lane += 1;
        }
        Lanes(bits)
    };
    black_box(&BITS)
}
