//! Float instructions and intrinsics that have an exact result, for one lane.

use super::value::{Leaf, Origin};
use super::{Outcome, Run, integer};
use crate::ir::{Cast, Flags, FloatOperator, Instruction, Intrinsic, Op, Predicate, Type};
use crate::term::{FloatOp, Format, Node, Rounding, Term, Terms, mask};

const NEAREST: Term = Rounding::NearestEven.term();
const NANS: u128 = 0x3;
const SIGNALLING_NANS: u128 = 0x1;
const INFINITIES: u128 = 0x204;
const ZEROS: u128 = 0x60;
const DENORMALS: u128 = 0x90;

/// Attributes that give their flags to every operation.
const BLANKET_FLAGS: [(&str, Flags); 5] = [
    ("no-nans-fp-math", Flags::NNAN),
    ("no-infs-fp-math", Flags::NINF),
    ("no-signed-zeros-fp-math", Flags::NSZ),
    ("approx-func-fp-math", Flags::AFN),
    ("unsafe-fp-math", Flags::REASSOC),
];

#[derive(Clone, Copy)]
enum Side {
    Output,
    Input,
}

/// `classes` is a mask, as for `llvm.is.fpclass`.
pub fn is_in_class(t: &mut Terms, format: Format, a: Term, classes: Term) -> Term {
    let (sign, magnitude) = (t.sign(a), t.magnitude(a));
    let mut result = Term::FALSE;
    // From the greatest magnitudes down: where each class ends, and its bits for the two signs.
    let ends = [
        (mask(format.width() - 1), [1, 1]),
        (format.nan() - 1, [0, 0]),
        (format.infinity(), [2, 9]),
        (format.infinity() - 1, [3, 8]),
        (mask(format.mantissa_bits()), [4, 7]),
        (0, [5, 6]),
    ];
    for (index, (end, bits)) in ends.into_iter().enumerate() {
        let [negative, positive] = bits.map(|bit| t.extract(classes, bit, bit));
        let is_asked = t.ite(sign, negative, positive);
        let is_above = t.ult(Term::constant(end, magnitude.width()), magnitude);
        result = if index == 0 {
            is_asked
        } else {
            t.ite(is_above, result, is_asked)
        };
    }
    result
}

fn is(t: &mut Terms, format: Format, a: Term, classes: u128) -> Term {
    is_in_class(t, format, a, Term::constant(classes, 32))
}

fn negate(t: &mut Terms, a: Term) -> Term {
    t.xor(a, Term::constant(1 << (a.width() - 1), a.width()))
}

fn format_of(ty: &Type) -> Option<Format> {
    match ty.element() {
        Type::Float(format) => Some(*format),
        _ => None,
    }
}

impl Run<'_> {
    /// The result, with only the poison that it adds.
    pub(super) fn float(&mut self, instruction: &Instruction, x: &[Leaf]) -> Outcome<Leaf> {
        let (flags, ty) = (self.float_flags(instruction), &instruction.operands[0].ty);
        let mut poison = Term::FALSE;
        for (leaf, operand) in x.iter().zip(&instruction.operands) {
            if let Some(format) = format_of(&operand.ty) {
                let is_excluded = self.is_excluded(format, leaf.bits, flags);
                poison = self.t.or(poison, is_excluded);
            }
        }
        let (format, a) = (
            format_of(ty)
                .or(format_of(&instruction.ty))
                .expect("it is a float's"),
            x[0],
        );
        let with_sign = |t: &mut Terms, sign| Leaf {
            bits: t.with_sign(a.bits, sign),
            keeps_sign: a.any_nan,
            ..a
        };
        let leaf = match instruction.op {
            Op::Float(FloatOperator::Neg) => {
                let bits = negate(self.t, a.bits);
                if let Some(&[left, right]) = self.products.get(&a.bits) {
                    self.products.insert(bits, [negate(self.t, left), right]);
                }
                Leaf { bits, ..a }
            }
            Op::Call(Intrinsic::FAbs, _) => with_sign(self.t, Term::FALSE),
            Op::Call(Intrinsic::CopySign, _) => {
                let signed = self.settle_nan(x[1], ty.element());
                let sign = self.t.sign(signed.bits);
                with_sign(self.t, sign)
            }
            Op::Call(Intrinsic::IsFpClass | Intrinsic::Class, _) => {
                let tells_nans_apart = x[1]
                    .bits
                    .as_constant()
                    .is_none_or(|mask| (mask ^ mask >> 1) & 1 == 1);
                let a = if tells_nans_apart {
                    self.settle_nan(a, ty.element())
                } else {
                    a
                };
                Leaf::defined(is_in_class(self.t, format, a.bits, x[1].bits))
            }
            _ => self.arithmetic(instruction, format, flags, x)?,
        };
        let leaf = self.poison_if(leaf, poison);
        Ok(self.apply_float_flags(vec![leaf], instruction)[0])
    }

    fn float_flags(&self, instruction: &Instruction) -> Flags {
        let is_set = |(key, _): &&(&str, Flags)| self.function.attribute(key) == Some("true");
        let blanket = BLANKET_FLAGS.iter().filter(is_set);
        blanket.fold(instruction.flags, |flags, (_, flag)| flags | *flag)
    }

    fn is_excluded(&mut self, format: Format, a: Term, flags: Flags) -> Term {
        let classes = [(Flags::NNAN, NANS), (Flags::NINF, INFINITIES)].into_iter();
        let classes = classes
            .filter(|(flag, _)| flags.has(*flag))
            .map(|pair| pair.1);
        is(self.t, format, a, classes.sum())
    }

    /// What the flags say of a result, if it is of floats.
    pub(super) fn apply_float_flags(
        &mut self,
        mut leaves: Vec<Leaf>,
        instruction: &Instruction,
    ) -> Vec<Leaf> {
        let Some(format) = format_of(&instruction.ty) else {
            return leaves;
        };
        let flags = self.float_flags(instruction);
        for leaf in leaves
            .iter_mut()
            .filter(|leaf| leaf.origin != Origin::Undef)
        {
            let is_excluded = self.is_excluded(format, leaf.bits, flags);
            *leaf = self.poison_if(*leaf, is_excluded);
            if flags.has(Flags::NSZ) {
                let (is_zero, product) = (
                    is(self.t, format, leaf.bits, ZEROS),
                    self.products.get(&leaf.bits).copied(),
                );
                let sign = self.t.sign(leaf.bits);
                let opposite = self.t.not(sign);
                let sign = self.choose("zero", vec![sign, opposite]);
                let zero = self.t.with_sign(Term::zero(format.width()), sign);
                leaf.bits = self.t.ite(is_zero, zero, leaf.bits);
                self.products
                    .extend(product.map(|factors| (leaf.bits, factors)));
            }
        }
        leaves
    }

    /// A mode that flushes denormals allows it, and does not demand it: LLVM folds `x * 1` to `x`.
    fn flush(&mut self, format: Format, side: Side, a: Term) -> Outcome<Term> {
        let own = (format == Format::F32).then(|| self.function.attribute("denormal-fp-math-f32"));
        let modes = own
            .flatten()
            .or(self.function.attribute("denormal-fp-math"));
        let modes = modes.unwrap_or("ieee");
        let sign = match modes.split(',').nth(side as usize).unwrap_or(modes) {
            // R600 has no other mode, whatever the attribute says.
            _ if self.layout.is_r600 && format == Format::F32 => self.t.sign(a),
            "ieee" | "" => return Ok(a),
            "preserve-sign" => self.t.sign(a),
            mode => return Err(format!("the denormal mode `{mode:.80}`")),
        };
        let (is_denormal, zero) = (
            is(self.t, format, a, DENORMALS),
            self.t.with_sign(Term::zero(a.width()), sign),
        );
        let is_tiny = match (side, self.t.node(a)) {
            (Side::Output, Some(Node::Float(made))) => {
                let operands = &made.operands[..made.op.arity()];
                let is_edge = self.t.rounds_up_to_normal(made.op, made.format, operands);
                self.t.or(is_denormal, is_edge)
            }
            _ => is_denormal,
        };
        let flushed = self.t.ite(is_tiny, zero, a);
        Ok(self.either("flush", flushed, a))
    }

    /// An operation that reads its operands as numbers.
    fn arithmetic(
        &mut self,
        instruction: &Instruction,
        format: Format,
        flags: Flags,
        leaves: &[Leaf],
    ) -> Outcome<Leaf> {
        use Intrinsic::*;
        let keyword = instruction.op.keyword();
        let mut x = Vec::new();
        for (leaf, operand) in leaves.iter().zip(&instruction.operands) {
            x.push(match format_of(&operand.ty) {
                Some(_) => self.flush(format, Side::Input, leaf.bits)?,
                None => leaf.bits,
            });
        }
        let is_estimated = matches!(
            instruction.op,
            Op::Float(FloatOperator::Div) | Op::Call(Sqrt, _)
        );
        let is_regrouped = matches!(instruction.op, Op::Float(_) | Op::Call(Fma | FMulAdd, _));
        if is_estimated
            && (flags.has(Flags::AFN | Flags::ARCP | Flags::CONTRACT) || self.layout.is_r600)
            || (is_estimated || is_regrouped) && flags.has(Flags::REASSOC)
        {
            return Err(format!("an inexact `{keyword}`"));
        }
        let (to, width) = (
            format_of(&instruction.ty),
            self.layout.bits(instruction.ty.element()),
        );
        let (t, a) = (&mut *self.t, x[0]);
        let integral = |t: &mut Terms, way: Rounding| {
            t.float(FloatOp::RoundToIntegral, format, &[a], way.term())
        };
        let mut poison = Term::FALSE;
        let bits = match instruction.op {
            Op::FCmp(outcomes) => return Ok(Leaf::defined(compare(t, format, outcomes, a, x[1]))),
            Op::Cast(cast @ (Cast::FpToSi | Cast::FpToUi)) => {
                return to_integer(t, format, a, width, cast == Cast::FpToSi);
            }
            Op::Call(which @ (FpToSiSat | FpToUiSat), _) => {
                return to_integer(t, format, a, width, which == FpToSiSat)
                    .map(|leaf| Leaf::defined(leaf.bits));
            }
            Op::Cast(Cast::UiToFp) if a.width() > 127 => {
                return Err("`uitofp` from i128".to_owned());
            }
            Op::Cast(cast @ (Cast::SiToFp | Cast::UiToFp)) => {
                poison = if flags.has(Flags::NNEG) {
                    t.sign(a)
                } else {
                    poison
                };
                return Ok(Leaf::new(
                    t.integer_to_float(a, cast == Cast::SiToFp, format, NEAREST),
                    poison,
                ));
            }
            Op::Cast(_) => t.float(FloatOp::Convert(to.unwrap_or(format)), format, &x, NEAREST),
            Op::Float(FloatOperator::Div) => t.float(FloatOp::Div, format, &x, NEAREST),
            Op::Float(FloatOperator::Mul) => t.float(FloatOp::Mul, format, &x, NEAREST),
            Op::Float(op) => self.sum(format, flags, op == FloatOperator::Sub, leaves, &x),
            Op::Call(Fma, _) => t.float(FloatOp::Fma, format, &x, NEAREST),
            Op::Call(FMulAdd, _) => {
                let (fused, product) = (
                    t.float(FloatOp::Fma, format, &x, NEAREST),
                    t.float(FloatOp::Mul, format, &x[..2], NEAREST),
                );
                let product = self.flush(format, Side::Output, product)?;
                let unfused = self
                    .t
                    .float(FloatOp::Add, format, &[product, x[2]], NEAREST);
                self.either("fuse", fused, unfused)
            }
            Op::Call(Sqrt, _) => t.float(FloatOp::Sqrt, format, &x, NEAREST),
            Op::Call(Canonicalize, _) => a,
            Op::Call(Floor, _) => integral(t, Rounding::Down),
            Op::Call(Ceil, _) => integral(t, Rounding::Up),
            Op::Call(Trunc, _) => integral(t, Rounding::TowardZero),
            Op::Call(Rint | NearbyInt | RoundEven, _) => integral(t, Rounding::NearestEven),
            Op::Call(Round, _) => {
                let half = Term::constant(
                    (mask(format.exponent_bits() - 1) - 1) << format.mantissa_bits(),
                    width,
                );
                let sign = t.sign(a);
                let half = t.with_sign(half, sign);
                // Rounded toward zero, the sum cannot pass an integer that the exact one does not.
                let sum = t.float(
                    FloatOp::Add,
                    format,
                    &[a, half],
                    Rounding::TowardZero.term(),
                );
                t.float(
                    FloatOp::RoundToIntegral,
                    format,
                    &[sum],
                    Rounding::TowardZero.term(),
                )
            }
            Op::Call(Ldexp, _) => {
                let exponent = match x[1].width() {
                    ..=32 => t.sign_extend(x[1], 32),
                    _ => integer::saturate(t, x[1], 32, true),
                };
                t.float(FloatOp::Scale, format, &[a, exponent], NEAREST)
            }
            Op::Call(
                which @ (MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum),
                _,
            ) => self.extreme(which, format, a, x[1]),
            _ => return Err(format!("`{keyword}` on floats")),
        };
        let format = to.unwrap_or(format);
        let any_nan = self.t.is_nan(format, bits);
        let bits = self.flush(format, Side::Output, bits)?;
        if instruction.op == Op::Float(FloatOperator::Mul) && flags.has(Flags::CONTRACT) {
            self.products.insert(bits, [x[0], x[1]]);
        }
        Ok(Leaf {
            any_nan,
            ..Leaf::new(bits, poison)
        })
    }

    /// `x` holds the operands after any flush.
    fn sum(
        &mut self,
        format: Format,
        flags: Flags,
        subtracts: bool,
        leaves: &[Leaf],
        x: &[Term],
    ) -> Term {
        let signed = |t: &mut Terms, at: usize, a: Term| {
            if subtracts && at == 1 {
                negate(t, a)
            } else {
                a
            }
        };
        let addends = [0, 1].map(|at| signed(self.t, at, x[at]));
        let mut sum = self.t.float(FloatOp::Add, format, &addends, NEAREST);
        for at in [1, 0].into_iter().filter(|_| flags.has(Flags::CONTRACT)) {
            if let Some(&[a, b]) = self.products.get(&leaves[at].bits) {
                let operands = [signed(self.t, at, a), b, addends[1 - at]];
                let fused = self.t.float(FloatOp::Fma, format, &operands, NEAREST);
                sum = self.either("fuse", fused, sum);
            }
        }
        sum
    }

    fn extreme(&mut self, which: Intrinsic, format: Format, a: Term, b: Term) -> Term {
        use Intrinsic::*;
        let (t, nan) = (&mut *self.t, Term::constant(format.nan(), format.width()));
        let is_first = match which {
            MinNum | Minimum | MinimumNum => t.float_precedes(a, b),
            _ => t.float_precedes(b, a),
        };
        let (ordered, nans) = (t.ite(is_first, a, b), [a, b].map(|x| t.is_nan(format, x)));
        if matches!(which, Minimum | Maximum) {
            let is_nan = t.any(nans);
            return t.ite(is_nan, nan, ordered);
        }
        let number = t.ite(nans[1], a, ordered);
        let number = t.ite(nans[0], b, number);
        if matches!(which, MinimumNum | MaximumNum) {
            return number;
        }
        // Releases differ on whether these order the zeros, and on signalling NaNs.
        let zeros = [a, b].map(|x| is(t, format, x, ZEROS));
        let (are_zeros, other) = (t.all(zeros), t.ite(is_first, b, a));
        let misordered = t.ite(are_zeros, other, number);
        let signals = [a, b].map(|x| is(t, format, x, SIGNALLING_NANS));
        let signals = t.any(signals);
        let number = self.either("zero", number, misordered);
        let quieted = self.t.ite(signals, nan, number);
        self.either("signal", number, quieted)
    }
}

fn compare(t: &mut Terms, format: Format, outcomes: u8, a: Term, b: Term) -> Term {
    if outcomes & 8 != 0 {
        let opposite = compare(t, format, !outcomes & 7, a, b);
        return t.not(opposite);
    }
    let each = [
        t.float_eq(format, a, b),
        t.float_lt(format, b, a),
        t.float_lt(format, a, b),
    ];
    t.any(
        (0..3)
            .filter(|bit| outcomes >> bit & 1 == 1)
            .map(|bit| each[bit]),
    )
}

/// Saturated, and poison if that made a difference.
fn to_integer(
    t: &mut Terms,
    format: Format,
    a: Term,
    width: u32,
    is_signed: bool,
) -> Outcome<Leaf> {
    if width > 64 {
        return Err(format!("a float converted to i{width}"));
    }
    let toward_zero = Rounding::TowardZero.term();
    let bits = t.float_to_integer(format, a, (width, is_signed), toward_zero);
    let wider = t.float_to_integer(format, a, (width + 2, true), toward_zero);
    let extended = integer::extend(t, bits, width + 2, is_signed);
    let faults = [
        integer::compare(t, Predicate::Ne, wider, extended),
        t.is_nan(format, a),
    ];
    Ok(Leaf::new(bits, t.any(faults)))
}
