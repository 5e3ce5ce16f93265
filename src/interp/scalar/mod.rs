//! Scalar opcodes. An entry is a closure from the sources to the results, in the order of the
//! text. A `bool` among the results is SCC.

mod arithmetic;
mod bits;
mod compare;
mod control;
mod exec;
pub mod float;
mod indexing;
pub mod operand;

use smallvec::SmallVec;

use super::frame::{Frame, SCC};
use super::operation::{Family, Operation, Refusal, Translated, implied};
use crate::codec::Operand;
pub use control::FREES_VECTOR_REGISTERS;
use operand::{Destination, Source, Word};

pub const FAMILIES: [Family; 7] = [
    arithmetic::translate,
    bits::translate,
    compare::translate,
    control::translate,
    exec::translate,
    indexing::translate,
    float::translate,
];

/// A closure of `N` parameters, whose types are `Inputs`.
pub trait Function<Inputs, const N: usize>: 'static {
    type Output: Results;
    fn apply(&self, inputs: [u64; N]) -> Self::Output;
}

macro_rules! function_of {
    ($count:literal: $($input:ident $ty:ident),*) => {
        impl<F, R: Results, $($ty: Word),*> Function<($($ty,)*), $count> for F
        where
            F: Fn($($ty),*) -> R + 'static,
        {
            type Output = R;

            #[inline(always)]
            fn apply(&self, [$($input),*]: [u64; $count]) -> R {
                self($($ty::from_bits($input)),*)
            }
        }
    };
}

function_of!(1: a A);
function_of!(2: a A, b B);
function_of!(3: a A, b B, c C);

/// Values for the destinations, and perhaps SCC.
pub trait Results {
    type Destinations: for<'d> TryFrom<&'d [Destination]> + 'static;
    fn write(self, to: &Self::Destinations, frame: &mut Frame<'_>);
}

/// A value that goes to a register, which leaves `bool` to mean SCC.
pub trait Integer: Word {}

impl Integer for u32 {}
impl Integer for i32 {}
impl Integer for u64 {}
impl Integer for i64 {}

impl Results for bool {
    type Destinations = [Destination; 0];

    #[inline(always)]
    fn write(self, []: &[Destination; 0], frame: &mut Frame<'_>) {
        frame.scalars[usize::from(SCC)] = self.into();
    }
}

impl<T: Integer> Results for T {
    type Destinations = [Destination; 1];

    #[inline(always)]
    fn write(self, [to]: &[Destination; 1], frame: &mut Frame<'_>) {
        to.write(frame, self.to_bits());
    }
}

impl<T: Integer> Results for (T, bool) {
    type Destinations = [Destination; 1];

    #[inline(always)]
    fn write(self, [to]: &[Destination; 1], frame: &mut Frame<'_>) {
        to.write(frame, self.0.to_bits());
        frame.scalars[usize::from(SCC)] = self.1.into();
    }
}

impl<T: Integer> Results for (T, T, bool) {
    type Destinations = [Destination; 2];

    #[inline(always)]
    fn write(self, [first, second]: &[Destination; 2], frame: &mut Frame<'_>) {
        first.write(frame, self.0.to_bits());
        second.write(frame, self.1.to_bits());
        frame.scalars[usize::from(SCC)] = self.2.into();
    }
}

impl Operation<'_> {
    /// Applies `function` once in each wave.
    fn scalar<Inputs, const N: usize>(&mut self, function: impl Function<Inputs, N>) -> Translated {
        let (sources, destinations) = (self.scalar_sources::<N>()?, self.scalar_destinations()?);
        self.for_each_wave(move |frame| {
            let mut inputs = [0; N];
            for (input, source) in inputs.iter_mut().zip(&sources) {
                *input = source.read(frame);
            }
            function.apply(inputs).write(&destinations, frame);
        });
        Ok(())
    }

    pub(super) fn for_each_wave(&mut self, action: impl Fn(&mut Frame<'_>) + 'static) {
        self.emit(Box::new(move |cohort| {
            for frame in cohort {
                action(frame);
            }
        }));
    }

    fn scalar_sources<const N: usize>(&mut self) -> Result<[Source; N], Refusal> {
        let mut sources = [Source::constant(0); N];
        if self.inputs.len() != N {
            return Err(Refusal::Signature);
        }
        for (source, input) in sources.iter_mut().zip(self.inputs.clone()) {
            *source = Source::new(&input, self)?;
        }
        Ok(sources)
    }

    pub(super) fn scalar_destinations<D: for<'d> TryFrom<&'d [Destination]>>(
        &self,
    ) -> Result<D, Refusal> {
        let destinations = self.outputs.iter().map(Destination::new);
        let destinations: SmallVec<[_; 2]> = destinations.collect::<Result<_, _>>()?;
        D::try_from(&destinations).map_err(|_| Refusal::Signature)
    }

    /// Of an opcode that comes as `_b32` and as `_b64`.
    fn width(&self) -> u32 {
        if self.name.ends_with("64") { 64 } else { 32 }
    }

    /// Adds SCC as the last source.
    fn also_reading_scc(&mut self) -> &mut Self {
        self.also_reading(implied(Operand::Scc, 1))
    }
}

/// The result, with SCC set unless it is zero.
#[inline(always)]
fn tested<T: Integer>(result: T) -> (T, bool) {
    (result, result.to_bits() != 0)
}
