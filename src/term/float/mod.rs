//! Floats, which stay bit-vectors: a node does one operation of IEEE 754 on their bits.
//!
//! z3 has a single NaN, so every operation gives [`Format::nan`] for any NaN. Whoever knows of a
//! sign or a payload puts it back around the node. Denormals are likewise never flushed here.

mod fold;
mod format;
mod reference;

use super::{Node, Term, Terms};

pub(super) use fold::fold;
pub use format::{Format, Rounding};
pub use reference::Function;

/// An operation on floats of one format. The operands are such floats unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Mul,
    Div,
    Fma,
    /// Not for [`Format::F128`].
    Sqrt,
    RoundToIntegral,
    /// Multiplies by 2 to the power of its second operand, a signed integer of 32 bits.
    Scale,
    Convert(Format),
    /// From a signed integer of any width.
    FromSigned,
    /// To a signed integer of this many bits. It saturates, and gives 0 for a NaN.
    ToSigned(u8),
    /// To the solver, some unknown function. Not for [`Format::F128`]. It ignores the rounding.
    Approximate(Function),
}

impl FloatOp {
    pub fn arity(self) -> usize {
        match self {
            FloatOp::Fma => 3,
            FloatOp::Add | FloatOp::Mul | FloatOp::Div | FloatOp::Scale => 2,
            _ => 1,
        }
    }

    pub(super) fn result_width(self, format: Format) -> u32 {
        match self {
            FloatOp::Convert(to) => to.width(),
            FloatOp::ToSigned(width) => width.into(),
            _ => format.width(),
        }
    }
}

/// `T` names an operand. Those past the operation's arity are a constant that nothing reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float<T = Term> {
    pub op: FloatOp,
    pub format: Format,
    /// A [`Rounding`].
    pub rounding: T,
    pub operands: [T; 3],
}

impl<T> Float<T> {
    #[inline]
    pub(super) fn map<U>(self, mut f: impl FnMut(T) -> U) -> Float<U> {
        Float {
            op: self.op,
            format: self.format,
            rounding: f(self.rounding),
            operands: self.operands.map(f),
        }
    }
}

impl Terms {
    pub fn float(&mut self, op: FloatOp, format: Format, given: &[Term], rounding: Term) -> Term {
        assert!(given.len() == op.arity() && rounding.width == Rounding::WIDTH);
        let mut operands = [Term::FALSE; 3];
        for (index, &operand) in given.iter().enumerate() {
            let width = match (op, index) {
                (FloatOp::FromSigned, _) => operand.width,
                (FloatOp::Scale, 1) => 32,
                _ => format.width(),
            };
            assert_eq!(operand.width, width, "operands of {op:?}");
            operands[index] = operand;
        }
        if let FloatOp::Add | FloatOp::Mul | FloatOp::Fma = op {
            operands[..2].sort_unstable();
        }
        let is_exact = matches!(op, FloatOp::Convert(to)
            if to.exponent_bits() >= format.exponent_bits() && to.mantissa_bits() >= format.mantissa_bits());
        let node = Float {
            op,
            format,
            rounding: match is_exact || matches!(op, FloatOp::Approximate(_)) {
                true => Rounding::NearestEven.term(),
                false => rounding,
            },
            operands,
        };
        let mut is_concrete = true;
        let numbers = node.map(|term| {
            is_concrete &= term.as_constant().is_some();
            term.as_constant().unwrap_or_default()
        });
        match is_concrete {
            true => Term::constant(fold(numbers, operands[0].width), op.result_width(format)),
            false => self.intern(Node::Float(node), op.result_width(format)),
        }
    }

    /// `a` has at most 127 bits if it is unsigned.
    pub fn integer_to_float(
        &mut self,
        a: Term,
        is_signed: bool,
        to: Format,
        rounding: Term,
    ) -> Term {
        let a = self.zero_extend(a, a.width + u32::from(!is_signed));
        self.float(FloatOp::FromSigned, to, &[a], rounding)
    }

    /// It saturates, and gives 0 for a NaN. An unsigned result has at most 127 bits.
    pub fn float_to_integer(
        &mut self,
        from: Format,
        a: Term,
        (width, is_signed): (u32, bool),
        rounding: Term,
    ) -> Term {
        let op = FloatOp::ToSigned(width as u8 + u8::from(!is_signed));
        let integer = self.float(op, from, &[a], rounding);
        if is_signed {
            return integer;
        }
        let (is_negative, rest) = (self.sign(integer), self.magnitude(integer));
        self.ite(is_negative, Term::zero(width), rest)
    }

    /// The top bit.
    pub fn sign(&mut self, a: Term) -> Term {
        self.extract(a, a.width - 1, a.width - 1)
    }

    /// All but the top bit. Floats of one sign are ordered as these are.
    pub fn magnitude(&mut self, a: Term) -> Term {
        self.extract(a, a.width - 2, 0)
    }

    pub fn with_sign(&mut self, a: Term, sign: Term) -> Term {
        let magnitude = self.magnitude(a);
        self.concat(sign, magnitude)
    }

    pub fn is_nan(&mut self, format: Format, a: Term) -> Term {
        let magnitude = self.magnitude(a);
        self.ult(
            Term::constant(format.infinity(), magnitude.width),
            magnitude,
        )
    }

    /// As IEEE 754 compares: never with a NaN, and the zeros are equal.
    pub fn float_eq(&mut self, format: Format, a: Term, b: Term) -> Term {
        let (is_nan, same) = (self.is_nan(format, a), self.eq(a, b));
        let zeros = self.are_zeros(a, b);
        let equal = self.or(same, zeros);
        self.ite(is_nan, Term::FALSE, equal)
    }

    /// As IEEE 754 compares.
    pub fn float_lt(&mut self, format: Format, a: Term, b: Term) -> Term {
        let unordered = [
            self.is_nan(format, a),
            self.is_nan(format, b),
            self.are_zeros(a, b),
        ];
        let (unordered, precedes) = (self.any(unordered), self.float_precedes(a, b));
        self.ite(unordered, Term::FALSE, precedes)
    }

    /// IEEE 754's total order, in which -0 comes before +0.
    pub fn float_precedes(&mut self, a: Term, b: Term) -> Term {
        let (sign_a, sign_b) = (self.sign(a), self.sign(b));
        let both_negative = self.and(sign_a, sign_b);
        let (reversed, straight) = (self.slt(b, a), self.slt(a, b));
        self.ite(both_negative, reversed, straight)
    }

    /// Whether the operation gives the least normal number, though with an exponent to spare it would
    /// give less. LLVM leaves it to the target whether such a result is flushed.
    pub fn rounds_up_to_normal(&mut self, op: FloatOp, format: Format, given: &[Term]) -> Term {
        let doubled = match op {
            FloatOp::Mul | FloatOp::Fma => 1..given.len(),
            FloatOp::Scale | FloatOp::Convert(_) | FloatOp::Div => 0..1,
            _ => return Term::FALSE,
        };
        let (nearest, mut operands) = (Rounding::NearestEven.term(), given.to_vec());
        let once = self.float(op, format, given, nearest);
        if let (FloatOp::Mul | FloatOp::Fma, &[a, b, ..]) = (op, given) {
            // Going by value lets a proof exchange the factors.
            let is_first = self.float_precedes(a, b);
            (operands[0], operands[1]) = (self.ite(is_first, b, a), self.ite(is_first, a, b));
        }
        for operand in &mut operands[doubled] {
            *operand = self.float(FloatOp::Add, format, &[*operand; 2], nearest);
        }
        let twice = self.float(op, format, &operands, nearest);
        let [once, twice] = [once, twice].map(|result| self.magnitude(result));
        let least: u128 = match op {
            FloatOp::Convert(to) => 1 << to.mantissa_bits(),
            _ => 1 << format.mantissa_bits(),
        };
        let is_least = self.eq(once, Term::constant(least, once.width));
        let is_tiny = self.ult(twice, Term::constant(2 * least, once.width));
        self.and(is_least, is_tiny)
    }

    fn are_zeros(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = (self.magnitude(a), self.magnitude(b));
        let either = self.or(a, b);
        self.eq(either, Term::zero(either.width))
    }
}
