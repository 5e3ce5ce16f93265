//! The functions that hardware approximates, and the values that stand for them in concrete runs.

use std::f64::consts::TAU;

/// Powers and logarithms are to the base 2, and angles are in turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Rcp,
    Rsq,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tanh,
}

impl Function {
    pub const ALL: [Function; 8] = {
        use Function::*;
        [Rcp, Rsq, Sqrt, Exp, Log, Sin, Cos, Tanh]
    };

    pub fn name(self) -> &'static str {
        match self {
            Function::Rcp => "rcp",
            Function::Rsq => "rsq",
            Function::Sqrt => "sqrt",
            Function::Exp => "exp",
            Function::Log => "log",
            Function::Sin => "sin",
            Function::Cos => "cos",
            Function::Tanh => "tanh",
        }
    }

    /// `libm` gives the same bits on every host, which the system's library need not.
    pub(super) fn reference(self, x: f64) -> f64 {
        match self {
            Function::Rcp => 1.0 / x,
            Function::Rsq => 1.0 / x.sqrt(),
            Function::Sqrt => x.sqrt(),
            Function::Exp => libm::exp2(x),
            Function::Log => libm::log2(x),
            Function::Sin if x == 0.0 => x,
            Function::Sin => sine(within_half_turn(x)),
            Function::Cos => sine(0.25 - within_half_turn(x).abs()),
            Function::Tanh => libm::tanh(x),
        }
    }
}

fn within_half_turn(turns: f64) -> f64 {
    turns - turns.round_ties_even()
}

/// Reflecting into the first quarter is exact, so half a turn gives +0 and not a rounding error.
fn sine(turns: f64) -> f64 {
    let reflected = match turns.abs() > 0.25 {
        true => 0.5f64.copysign(turns) - turns,
        false => turns,
    };
    libm::sin(TAU * reflected)
}
