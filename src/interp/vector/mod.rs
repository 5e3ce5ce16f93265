//! Vector opcodes. An entry is a closure from one lane's sources to its results, in the order of
//! the text. Its types say how the operands are read and written, and the compiler vectorises it.

mod arithmetic;
mod bits;
mod compare;
pub mod input;
mod output;

use std::marker::PhantomData;

use super::frame::{Frame, LANES, Layout, Row};
use super::operation::{Family, Operation, Refusal, implied};
use super::simd::{Kernel, Level, Step};
use crate::codec::{Argument, Operand};
use input::{Input, WordOrigin};
use output::{Destinations, Output, Results};

pub const FAMILIES: [Family; 3] = [arithmetic::translate, bits::translate, compare::translate];

/// A closure whose parameters have the types `Inputs`.
pub trait Function<Inputs>: 'static {
    type Origins: 'static;
    type Output: Output;

    fn origins(op: &mut Operation<'_>) -> Result<Self::Origins, Refusal>;
    fn apply(&self, origins: &Self::Origins, frame: &Frame<'_>, half: usize) -> Results;
}

macro_rules! function_of {
    ($($input:ident $spare:ident $ty:ident),*) => {
        impl<F, R: Output, $($ty: Input),*> Function<($($ty,)*)> for F
        where
            F: Fn($($ty),*) -> R + 'static,
        {
            type Origins = ($($ty::Origin,)*);
            type Output = R;

            fn origins(op: &mut Operation<'_>) -> Result<Self::Origins, Refusal> {
                let [$($input),*] = op.inputs[..] else {
                    return Err(Refusal::Signature);
                };
                Ok(($($ty::origin(&$input, op)?,)*))
            }

            #[inline(always)]
            fn apply(&self, ($($input,)*): &Self::Origins, frame: &Frame<'_>, half: usize) -> Results {
                $(
                    let mut $spare = $ty::Spare::default();
                    let $input = $ty::fetch($input, frame, half, &mut $spare);
                )*
                let mut results = Results::new();
                for lane in 0..LANES {
                    results.set(lane, self($($ty::lane($input, lane)),*));
                }
                results
            }
        }
    };
}

function_of!(a spare_a A);
function_of!(a spare_a A, b spare_b B);
function_of!(a spare_a A, b spare_b B, c spare_c C);

struct Lanewise<F: Function<Inputs>, Inputs> {
    function: F,
    origins: F::Origins,
    destinations: Destinations,
    is_wave64: bool,
    inputs: PhantomData<Inputs>,
}

impl<F: Function<Inputs>, Inputs: 'static> Kernel for Lanewise<F, Inputs> {
    #[inline(always)]
    fn run(&self, cohort: &mut [Frame<'_>]) {
        for frame in cohort {
            // The mask is written last: its register may be EXEC, or a source of the upper half.
            let mut mask = 0;
            for half in 0..1 + usize::from(self.is_wave64) {
                let results = self.function.apply(&self.origins, frame, half);
                let bits = self
                    .destinations
                    .write_half::<F::Output>(frame, half, &results);
                mask |= u64::from(bits) << (LANES * half);
            }
            if F::Output::HAS_MASK {
                self.destinations.write_mask(frame, mask);
            }
        }
    }
}

impl Operation<'_> {
    /// The step that applies `function` in each active lane.
    pub fn lanewise<F: Function<Inputs>, Inputs: 'static>(
        &mut self,
        function: F,
    ) -> Result<Step, Refusal> {
        let kernel = Lanewise {
            function,
            origins: F::origins(self)?,
            destinations: Destinations::new(self, F::Output::WORDS, F::Output::HAS_MASK)?,
            is_wave64: self.layout.halves == 2,
            inputs: PhantomData,
        };
        Ok(self.level.compile(kernel))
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

/// Copies the active lanes.
pub fn copy(level: Level, layout: &Layout, from: Row, to: Row) -> Step {
    level.compile(Lanewise {
        function: std::convert::identity::<u32>,
        origins: (WordOrigin::Row(from),),
        destinations: Destinations::row(to),
        is_wave64: layout.halves == 2,
        inputs: PhantomData,
    })
}
