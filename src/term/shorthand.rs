//! Short names for the builders, and operations derived from them.

use super::{Binary, Term, Terms, Unary};

macro_rules! shorthand {
    ($builder:ident $kind:ident $operands:tt: $($name:ident = $op:ident),*) => {
        $(shorthand!(@one $builder $kind $name $op $operands);)*
    };
    (@one $builder:ident $kind:ident $name:ident $op:ident ($($operand:ident),*)) => {
        #[inline]
        pub fn $name(&mut self, $($operand: Term),*) -> Term {
            self.$builder($kind::$op, $($operand),*)
        }
    };
}

impl Terms {
    shorthand!(unary Unary (a): not = Not, neg = Neg, popcount = Popcount,
        leading_zeros = LeadingZeros, trailing_zeros = TrailingZeros, reverse_bits = ReverseBits);
    shorthand!(binary Binary (a, b): add = Add, sub = Sub, mul = Mul, and = And, or = Or, xor = Xor,
        shl = Shl, lshr = LShr, ashr = AShr, eq = Eq, ult = Ult, slt = Slt);

    #[inline]
    pub fn ne(&mut self, a: Term, b: Term) -> Term {
        let equal = self.eq(a, b);
        self.not(equal)
    }

    /// True if every one of the booleans is.
    pub fn all(&mut self, booleans: impl IntoIterator<Item = Term>) -> Term {
        booleans.into_iter().fold(Term::TRUE, |a, b| self.and(a, b))
    }

    /// True if any one of the booleans is.
    pub fn any(&mut self, booleans: impl IntoIterator<Item = Term>) -> Term {
        booleans.into_iter().fold(Term::FALSE, |a, b| self.or(a, b))
    }

    /// Truncates or zero-extends.
    #[inline]
    pub fn resize(&mut self, a: Term, width: u32) -> Term {
        if width < a.width {
            self.extract(a, width - 1, 0)
        } else {
            self.zero_extend(a, width)
        }
    }
}
