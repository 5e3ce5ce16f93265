//! Integer instructions and intrinsics, for one lane.

use super::value::Leaf;
use super::{Outcome, Run, amdgcn};
use crate::ir::{Cast, Flags, Instruction, IntegerOp, Intrinsic, Op, Predicate};
use crate::term::{Binary, MAX_WIDTH, Term, Terms, mask};

impl Run<'_> {
    /// The result, with only the poison that it adds, and for some intrinsics the overflow.
    pub(super) fn integer(
        &mut self,
        instruction: &Instruction,
        leaves: &[Leaf],
    ) -> Outcome<(Leaf, Option<Term>)> {
        let x: Vec<Term> = leaves.iter().map(|leaf| leaf.bits).collect();
        let (flags, width) = (
            instruction.flags,
            self.layout.bits(instruction.ty.element()),
        );
        let leaf = match instruction.op {
            Op::Integer(op) => {
                self.forbid_bad_division(op, leaves);
                arithmetic(self.t, op, flags, x[0], x[1])?
            }
            Op::ICmp(predicate) => {
                let t = &mut *self.t;
                let poison = when(flags, Flags::SAMESIGN, || {
                    let (a, b) = (t.sign(x[0]), t.sign(x[1]));
                    t.xor(a, b)
                });
                Leaf::new(compare(t, predicate, x[0], x[1]), poison)
            }
            Op::Cast(cast) => resize(self.t, cast, flags, x[0], width),
            Op::Call(intrinsic, _) => match overflowing(intrinsic) {
                Some((op, is_signed)) => {
                    let overflow = overflows(self.t, op, is_signed, x[0], x[1])?;
                    return Ok((
                        arithmetic(self.t, op, Flags::NONE, x[0], x[1])?,
                        Some(overflow),
                    ));
                }
                None => call(self.t, intrinsic, &x, width)?,
            },
            _ => unreachable!("{instruction} is not done by lane"),
        };
        Ok((leaf, None))
    }

    fn forbid_bad_division(&mut self, op: IntegerOp, x: &[Leaf]) {
        use IntegerOp::*;
        if !matches!(op, UDiv | URem | SDiv | SRem) {
            return;
        }
        let (t, width) = (&mut *self.t, x[0].bits.width());
        let mut faults = vec![x[1].poison, t.eq(x[1].bits, Term::zero(width))];
        if matches!(op, SDiv | SRem) {
            let is_least = t.eq(x[0].bits, least_signed(width));
            let may_be_least = t.or(is_least, x[0].poison);
            let is_minus_one = t.eq(x[1].bits, Term::ones(width));
            faults.push(t.and(may_be_least, is_minus_one));
        }
        let fault = t.any(faults);
        self.forbid(fault);
    }
}

fn when(flags: Flags, flag: Flags, poison: impl FnOnce() -> Term) -> Term {
    if flags.has(flag) {
        poison()
    } else {
        Term::FALSE
    }
}

fn least_signed(width: u32) -> Term {
    Term::constant(1 << (width - 1), width)
}

pub fn extend(t: &mut Terms, a: Term, width: u32, is_signed: bool) -> Term {
    match is_signed {
        true => t.sign_extend(a, width),
        false => t.zero_extend(a, width),
    }
}

pub fn compare(t: &mut Terms, predicate: Predicate, a: Term, b: Term) -> Term {
    use Predicate::*;
    let (op, a, b) = match predicate {
        Eq | Ne => (Binary::Eq, a, b),
        Ult | Uge => (Binary::Ult, a, b),
        Ugt | Ule => (Binary::Ult, b, a),
        Slt | Sge => (Binary::Slt, a, b),
        Sgt | Sle => (Binary::Slt, b, a),
    };
    let holds = t.binary(op, a, b);
    match predicate {
        Ne | Uge | Ule | Sge | Sle => t.not(holds),
        _ => holds,
    }
}

/// `a` if the predicate holds, or else `b`.
pub fn extreme(t: &mut Terms, predicate: Predicate, a: Term, b: Term) -> Term {
    let holds = compare(t, predicate, a, b);
    t.ite(holds, a, b)
}

/// To the nearest number of `width` bits.
pub fn saturate(t: &mut Terms, a: Term, width: u32, is_signed: bool) -> Term {
    let number = |value: u128| Term::constant(value, a.width());
    let clamped = if is_signed {
        let raised = extreme(t, Predicate::Sgt, a, number(!mask(width - 1)));
        extreme(t, Predicate::Slt, raised, number(mask(width - 1)))
    } else {
        extreme(t, Predicate::Ult, a, number(mask(width)))
    };
    t.resize(clamped, width)
}

/// The amount modulo the width. Where that differs the shift is poison, and machines do this too.
fn wrapped_amount(t: &mut Terms, amount: Term) -> Term {
    match amount.width() {
        1 => Term::zero(1),
        width if width.is_power_of_two() => {
            let low = t.resize(amount, width.ilog2());
            t.zero_extend(low, width)
        }
        width => t.binary(Binary::URem, amount, Term::constant(width.into(), width)),
    }
}

pub fn overflows(t: &mut Terms, op: IntegerOp, is_signed: bool, a: Term, b: Term) -> Outcome<Term> {
    let width = a.width();
    Ok(match (op, is_signed) {
        (IntegerOp::Add, false) => {
            let sum = t.add(a, b);
            t.ult(sum, a)
        }
        (IntegerOp::Sub, false) => t.ult(a, b),
        (IntegerOp::Add | IntegerOp::Sub, true) => {
            let result = if op == IntegerOp::Add {
                t.add(a, b)
            } else {
                t.sub(a, b)
            };
            let [a, b, result] = [a, b, result].map(|value| t.sign(value));
            let can = if op == IntegerOp::Add {
                t.eq(a, b)
            } else {
                t.ne(a, b)
            };
            let has_flipped = t.ne(a, result);
            t.and(can, has_flipped)
        }
        (IntegerOp::Shl, _) => {
            let amount = wrapped_amount(t, b);
            let shifted = t.shl(a, amount);
            let back = if is_signed {
                t.ashr(shifted, amount)
            } else {
                t.lshr(shifted, amount)
            };
            t.ne(back, a)
        }
        _ if 2 * width > MAX_WIDTH => return Err(format!("the overflow of a product of i{width}")),
        _ => {
            let [a, b] = [a, b].map(|factor| extend(t, factor, 2 * width, is_signed));
            let exact = t.mul(a, b);
            let low = t.resize(exact, width);
            let kept = extend(t, low, 2 * width, is_signed);
            t.ne(kept, exact)
        }
    })
}

pub fn arithmetic(t: &mut Terms, op: IntegerOp, flags: Flags, a: Term, b: Term) -> Outcome<Leaf> {
    use IntegerOp::*;
    let (width, mut poisons) = (a.width(), Vec::new());
    let (binary, right) = match op {
        Add => (Binary::Add, b),
        Sub => (Binary::Sub, b),
        Mul => (Binary::Mul, b),
        UDiv => (Binary::UDiv, b),
        SDiv => (Binary::SDiv, b),
        URem => (Binary::URem, b),
        SRem => (Binary::SRem, b),
        And => (Binary::And, b),
        Or => (Binary::Or, b),
        Xor => (Binary::Xor, b),
        Shl => (Binary::Shl, wrapped_amount(t, b)),
        LShr => (Binary::LShr, wrapped_amount(t, b)),
        AShr => (Binary::AShr, wrapped_amount(t, b)),
    };
    let bits = t.binary(binary, a, right);
    if matches!(op, Shl | LShr | AShr) {
        poisons.push(t.ult(Term::constant((width - 1).into(), width), b));
    }
    for (flag, is_signed) in [(Flags::NUW, false), (Flags::NSW, true)] {
        if flags.has(flag) && matches!(op, Add | Sub | Mul | Shl) {
            poisons.push(overflows(t, op, is_signed, a, b)?);
        }
    }
    let lost = match op {
        Or if flags.has(Flags::DISJOINT) => t.and(a, b),
        UDiv if flags.has(Flags::EXACT) => t.binary(Binary::URem, a, b),
        SDiv if flags.has(Flags::EXACT) => t.binary(Binary::SRem, a, b),
        LShr | AShr if flags.has(Flags::EXACT) => {
            let back = t.shl(bits, right);
            t.xor(back, a)
        }
        _ => Term::zero(width),
    };
    poisons.push(t.ne(lost, Term::zero(width)));
    Ok(Leaf::new(bits, t.any(poisons)))
}

pub fn resize(t: &mut Terms, cast: Cast, flags: Flags, a: Term, width: u32) -> Leaf {
    let bits = match cast {
        Cast::SExt => t.sign_extend(a, width),
        _ => t.resize(a, width),
    };
    let mut poison = when(flags, Flags::NNEG, || t.sign(a));
    for (flag, is_signed) in [(Flags::NUW, false), (Flags::NSW, true)] {
        if flags.has(flag) && cast == Cast::Trunc {
            let back = extend(t, bits, a.width(), is_signed);
            let has_changed = t.ne(back, a);
            poison = t.or(poison, has_changed);
        }
    }
    Leaf::new(bits, poison)
}

fn overflowing(intrinsic: Intrinsic) -> Option<(IntegerOp, bool)> {
    use Intrinsic::*;
    let op = match intrinsic {
        UAddO | SAddO => IntegerOp::Add,
        USubO | SSubO => IntegerOp::Sub,
        UMulO | SMulO => IntegerOp::Mul,
        _ => return None,
    };
    Some((op, matches!(intrinsic, SAddO | SSubO | SMulO)))
}

pub fn reduction(intrinsic: Intrinsic) -> Option<fn(&mut Terms, Term, Term) -> Term> {
    use Intrinsic::*;
    Some(match intrinsic {
        ReduceAdd => Terms::add,
        ReduceMul => Terms::mul,
        ReduceAnd => Terms::and,
        ReduceOr => Terms::or,
        ReduceXor => Terms::xor,
        ReduceSMin => |t, a, b| extreme(t, Predicate::Slt, a, b),
        ReduceSMax => |t, a, b| extreme(t, Predicate::Sgt, a, b),
        ReduceUMin => |t, a, b| extreme(t, Predicate::Ult, a, b),
        ReduceUMax => |t, a, b| extreme(t, Predicate::Ugt, a, b),
        _ => return None,
    })
}

fn saturating(t: &mut Terms, op: IntegerOp, is_signed: bool, a: Term, b: Term) -> Outcome<Leaf> {
    let (wrapped, width) = (arithmetic(t, op, Flags::NONE, a, b)?, a.width());
    let limit = match (is_signed, op) {
        (false, IntegerOp::Sub) => Term::zero(width),
        (false, _) => Term::ones(width),
        (true, _) => {
            let (is_negative, greatest) = (t.sign(a), t.not(least_signed(width)));
            t.ite(is_negative, least_signed(width), greatest)
        }
    };
    let overflow = overflows(t, op, is_signed, a, b)?;
    Ok(Leaf::new(
        t.ite(overflow, limit, wrapped.bits),
        wrapped.poison,
    ))
}

fn call(t: &mut Terms, intrinsic: Intrinsic, x: &[Term], width: u32) -> Outcome<Leaf> {
    use Intrinsic::*;
    let a = x[0];
    let poison = match intrinsic {
        Abs if x[1] == Term::TRUE => t.eq(a, least_signed(width)),
        Ctlz | Cttz if x[1] == Term::TRUE => t.eq(a, Term::zero(width)),
        _ => Term::FALSE,
    };
    let bits = match intrinsic {
        UAddSat | SAddSat => return saturating(t, IntegerOp::Add, intrinsic == SAddSat, a, x[1]),
        USubSat | SSubSat => return saturating(t, IntegerOp::Sub, intrinsic == SSubSat, a, x[1]),
        UShlSat | SShlSat => return saturating(t, IntegerOp::Shl, intrinsic == SShlSat, a, x[1]),
        Expect => a,
        PtrMask => {
            let kept = t.resize(x[1], width);
            t.and(a, kept)
        }
        Abs => {
            let (is_negative, negated) = (t.sign(a), t.neg(a));
            t.ite(is_negative, negated, a)
        }
        SMin => extreme(t, Predicate::Slt, a, x[1]),
        SMax => extreme(t, Predicate::Sgt, a, x[1]),
        UMin => extreme(t, Predicate::Ult, a, x[1]),
        UMax => extreme(t, Predicate::Ugt, a, x[1]),
        SCmp | UCmp => {
            let less = if intrinsic == SCmp {
                Binary::Slt
            } else {
                Binary::Ult
            };
            let (is_less, is_greater) = (t.binary(less, a, x[1]), t.binary(less, x[1], a));
            let otherwise = t.zero_extend(is_greater, width);
            t.ite(is_less, Term::ones(width), otherwise)
        }
        Ctpop => t.popcount(a),
        Ctlz => t.leading_zeros(a),
        Cttz => t.trailing_zeros(a),
        BitReverse => t.reverse_bits(a),
        Bswap => {
            let mut bytes = amdgcn::fields(t, a, 8);
            bytes.reverse();
            amdgcn::join(t, &bytes)
        }
        Fshl | Fshr => funnel(t, intrinsic == Fshl, x),
        _ => amdgcn::meaning(t, intrinsic, x, width).ok_or(intrinsic.keyword())?,
    };
    Ok(Leaf::new(bits, poison))
}

pub fn funnel(t: &mut Terms, is_left: bool, x: &[Term]) -> Term {
    let (width, amount) = (x[0].width(), wrapped_amount(t, x[2]));
    if 2 * width <= MAX_WIDTH {
        let (pair, amount) = (t.concat(x[0], x[1]), t.zero_extend(amount, 2 * width));
        let (shifted, low) = match is_left {
            true => (t.shl(pair, amount), width),
            false => (t.lshr(pair, amount), 0),
        };
        return t.extract(shifted, low + width - 1, low);
    }
    let rest = t.sub(Term::constant(width.into(), width), amount);
    let (left, right) = if is_left {
        (amount, rest)
    } else {
        (rest, amount)
    };
    let (high, low) = (t.shl(x[0], left), t.lshr(x[1], right));
    t.or(high, low)
}
