//! The commonest float opcodes on the host's own floats, which vectorise.
//!
//! The host is right when it rounds as MODE does, and meets no NaN and nothing tiny. Whenever an
//! active lane is in doubt, its half of the wave is left to the exact opcode.

use std::marker::PhantomData;

use super::Function;
use super::general::General;
use super::input::Input;
use super::output::{Destinations, Output};
use crate::codec::{Kind, Type};
use crate::interp::frame::{Frame, Row};
use crate::interp::operation::Operation;
use crate::interp::simd::Kernel;
use crate::state::MODE;

const ROUNDING_FIELDS: u32 = 0b1111;

/// Emits the opcode's steps, if it has a shortcut.
pub fn emit(op: &mut Operation<'_>, stem: &str, exact: &General) -> bool {
    const F32: Type = Type::scalar(Kind::Float, 32);
    const F64: Type = Type::scalar(Kind::Float, 64);
    const I32: Type = Type::scalar(Kind::Signed, 32);
    const U32: Type = Type::unsigned(32);
    let (Some(result), Some(&source)) = (op.result_type, op.input_types.first()) else {
        return false;
    };
    // An opcode of mixed precision has sources of several types.
    if op.input_types.iter().any(|other| *other != source) {
        return false;
    }
    let is_exact = op.choice("approximation") == 0;
    let mut host = Host { op, exact };
    match (stem, result, source) {
        ("add", F32, F32) => host.binary(|a: f32, b| a + b),
        ("sub", F32, F32) => host.binary(|a: f32, b| a - b),
        ("subrev", F32, F32) => host.binary(|a: f32, b| b - a),
        ("mul", F32, F32) => host.binary(|a: f32, b| a * b),
        ("fma" | "fmac" | "fmaak" | "fmamk", F32, F32) => host.ternary(f32::mul_add),
        ("mad" | "mac" | "madak" | "madmk", F32, F32) => host.ternary(multiply_then_add),
        ("min", F32, F32) => host.binary(|a: f32, b| if a.total_cmp(&b).is_lt() { a } else { b }),
        ("max", F32, F32) => host.binary(|a: f32, b| if a.total_cmp(&b).is_gt() { a } else { b }),
        ("trunc", F32, F32) => host.unary(f32::trunc),
        ("floor", F32, F32) => host.unary(f32::floor),
        ("rndne", F32, F32) => host.unary(f32::round_ties_even),
        ("rcp" | "rcp_iflag", F32, F32) if is_exact => host.unary(f32::recip),
        ("sqrt", F32, F32) if is_exact => host.unary(f32::sqrt),

        ("add", F64, F64) => host.binary(|a: f64, b| a + b),
        ("mul", F64, F64) => host.binary(|a: f64, b| a * b),
        ("fma" | "fmac", F64, F64) => host.ternary(f64::mul_add),

        ("cvt", F32, I32) => host.unary(|a: i32| a as f32),
        ("cvt", F32, U32) => host.unary(|a: u32| a as f32),
        ("cvt", I32, F32) => host.unary(|a: f32| a as i32),
        ("cvt", U32, F32) => host.unary(|a: f32| a as u32),
        ("cvt", F32, F64) => host.unary(|a: f64| a as f32),
        ("cvt", F64, F32) => host.unary(<f64 as From<f32>>::from),
        _ => false,
    }
}

/// A doubtful product makes the sum a NaN, and so doubtful too.
#[inline(always)]
fn multiply_then_add(a: f32, b: f32, c: f32) -> f32 {
    let product = a * b;
    c + if product.is_doubtful() {
        f32::NAN
    } else {
        product
    }
}

trait Value: Input + Copy {
    /// `None` if the operand has another number of registers.
    fn in_rows(rows: &[Row]) -> Option<Self::Origin>;

    #[inline(always)]
    fn is_doubtful(self) -> bool {
        false
    }
}

macro_rules! value {
    ($ty:ty: $rows:pat => $origin:expr $(, doubting $least:expr)?) => {
        impl Value for $ty {
            fn in_rows(rows: &[Row]) -> Option<Self::Origin> {
                let $rows = *rows else { return None };
                Some($origin)
            }

            $(#[inline(always)]
            fn is_doubtful(self) -> bool {
                self.is_nan() | ((self != 0.0) & (self.abs() <= $least))
            })?
        }
    };
}

value!(u32: [row] => row);
value!(i32: [row] => row);
value!(f32: [row] => row, doubting f32::MIN_POSITIVE);
value!(f64: [low, high] => [low, high], doubting f64::MIN_POSITIVE);

struct Host<'h, 'a> {
    op: &'h mut Operation<'a>,
    exact: &'h General,
}

impl Host<'_, '_> {
    fn unary<A: Value, R: Value>(&mut self, f: impl Fn(A) -> R + Copy + 'static) -> bool
    where
        (R, bool): Output,
    {
        let origins = self.origins::<A, 1>().map(|[a]| (a,));
        self.emit(origins, move |a: A| {
            let result = f(a);
            (result, result.is_doubtful() | a.is_doubtful())
        })
    }

    fn binary<T: Value>(&mut self, f: impl Fn(T, T) -> T + Copy + 'static) -> bool
    where
        (T, bool): Output,
    {
        let origins = self.origins::<T, 2>().map(|[a, b]| (a, b));
        self.emit(origins, move |a: T, b: T| {
            let result = f(a, b);
            (
                result,
                result.is_doubtful() | a.is_doubtful() | b.is_doubtful(),
            )
        })
    }

    fn ternary<T: Value>(&mut self, f: impl Fn(T, T, T) -> T + Copy + 'static) -> bool
    where
        (T, bool): Output,
    {
        let origins = self.origins::<T, 3>().map(|[a, b, c]| (a, b, c));
        self.emit(origins, move |a: T, b: T, c: T| {
            let result = f(a, b, c);
            let in_sources = a.is_doubtful() | b.is_doubtful() | c.is_doubtful();
            (result, result.is_doubtful() | in_sources)
        })
    }

    fn origins<T: Value, const N: usize>(&self) -> Option<[T::Origin; N]> {
        let origins = self.exact.sources.iter().map(|rows| T::in_rows(rows));
        origins.collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// The flag that `function` gives says that the lane is in doubt.
    fn emit<F: Function<Inputs>, Inputs: 'static>(
        &mut self,
        origins: Option<F::Origins>,
        function: F,
    ) -> bool {
        let (Some(origins), &([low @ high] | [low, high])) = (origins, &self.exact.result[..])
        else {
            return false;
        };
        let destinations = Destinations::rows([low, high], self.exact.active);
        for half in 0..self.op.layout.halves {
            let kernel = Shortcut {
                function,
                origins: F::in_half(&origins, half),
                destinations: destinations.in_half(half),
                exact: self.exact.in_half(half),
                inputs: PhantomData,
            };
            self.op.emit(self.op.level.compile(kernel));
        }
        true
    }
}

struct Shortcut<F: Function<Inputs>, Inputs> {
    function: F,
    origins: F::Origins,
    destinations: Destinations,
    exact: General,
    inputs: PhantomData<Inputs>,
}

impl<F: Function<Inputs>, Inputs: 'static> Kernel for Shortcut<F, Inputs> {
    #[inline(always)]
    fn run(&self, cohort: &mut [Frame<'_>]) {
        for frame in cohort {
            let results = self.function.apply(&self.origins, frame);
            let doubts = results.mask() & self.destinations.active_lanes(frame);
            if doubts | frame.scalars[usize::from(MODE)] & ROUNDING_FIELDS == 0 {
                self.destinations.write_value::<F::Output>(frame, &results);
            } else {
                self.exact.run(frame);
            }
        }
    }
}
