//! Values within a run, and what is promised of them.

use super::{Outcome, Run, Scalar, float};
use crate::ir::{Instruction, Operand, Promises, Source, Type};
use crate::term::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Unknown,
    /// It counts as poison while it is only moved. [`Run::settle`] chooses its bits.
    Undef,
    /// A pointer based on this parameter.
    Parameter(usize),
    /// A pointer into this alloca. Its bits are the offset.
    Alloca(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub bits: Term,
    pub poison: Term,
    pub any_nan: Term,
    /// Even where `any_nan` holds, its sign is that of `bits`.
    pub keeps_sign: Term,
    pub origin: Origin,
}

impl Leaf {
    pub fn new(bits: Term, poison: Term) -> Leaf {
        Leaf {
            bits,
            poison,
            any_nan: Term::FALSE,
            keeps_sign: Term::FALSE,
            origin: Origin::Unknown,
        }
    }

    pub fn given(scalar: Scalar, origin: Origin) -> Leaf {
        Leaf {
            any_nan: scalar.any_nan,
            origin,
            ..Leaf::new(scalar.bits, scalar.poison)
        }
    }

    pub fn defined(bits: Term) -> Leaf {
        Leaf::new(bits, Term::FALSE)
    }

    pub fn poison(width: u32) -> Leaf {
        Leaf::new(Term::zero(width), Term::TRUE)
    }

    pub fn undef(width: u32) -> Leaf {
        Leaf {
            origin: Origin::Undef,
            ..Leaf::poison(width)
        }
    }

    pub fn scalar(&self) -> Scalar {
        Scalar {
            bits: self.bits,
            poison: self.poison,
            any_nan: self.any_nan,
        }
    }

    /// For a use that shows its bits.
    pub fn stays_inside(&self) -> Outcome<()> {
        match self.origin {
            Origin::Alloca(_) => Err("an `alloca` whose address escapes".to_owned()),
            _ => Ok(()),
        }
    }
}

impl Run<'_> {
    pub(super) fn filled(&self, ty: &Type, leaf: impl Fn(u32) -> Leaf) -> Vec<Leaf> {
        let scalars = self.layout.scalars(ty).into_iter();
        scalars.map(|(_, ty)| leaf(self.layout.bits(&ty))).collect()
    }

    pub(super) fn operand(&mut self, operand: &Operand) -> Outcome<Vec<Leaf>> {
        let ty = &operand.ty;
        let leaves = match &operand.source {
            Source::Local(name) => self.values[name].clone(),
            Source::Bits(bits) => vec![Leaf::defined(Term::constant(*bits, self.layout.bits(ty)))],
            Source::Zero => self.filled(ty, |width| Leaf::defined(Term::zero(width))),
            Source::Undef => self.filled(ty, Leaf::undef),
            Source::Poison => self.filled(ty, Leaf::poison),
            Source::Members(members) => {
                let members = members.iter().map(|member| self.operand(member));
                members.collect::<Outcome<Vec<_>>>()?.concat()
            }
        };
        self.spend(leaves.len()).map(|()| leaves)
    }

    pub(super) fn operands(&mut self, instruction: &Instruction) -> Outcome<Vec<Vec<Leaf>>> {
        let operand = |(at, operand): (usize, &Operand)| {
            let leaves = self.operand(operand)?;
            match instruction.operand_promises.get(at) {
                Some(promises) => self.promise(leaves, &operand.ty, promises),
                None => Ok(leaves),
            }
        };
        instruction
            .operands
            .iter()
            .enumerate()
            .map(operand)
            .collect()
    }

    /// For a use that computes with it.
    pub(super) fn settle(&mut self, leaf: Leaf) -> Leaf {
        let width = leaf.bits.width();
        self.settle_as(leaf, vec![Term::zero(width), Term::ones(width)])
    }

    fn settle_as(&mut self, leaf: Leaf, likely: Vec<Term>) -> Leaf {
        match leaf.origin {
            Origin::Undef => Leaf::defined(self.choose("undef", likely)),
            _ => leaf,
        }
    }

    /// For a use that reads a float's bits.
    pub(super) fn settle_nan(&mut self, leaf: Leaf, ty: &Type) -> Leaf {
        let (&Type::Float(format), false) = (ty, leaf.any_nan == Term::FALSE) else {
            return leaf;
        };
        let quiet = Term::constant(format.nan(), format.width());
        let chosen = match self.nans.get(&leaf.bits) {
            Some(&chosen) => chosen,
            None => self.choose("nan", vec![quiet]),
        };
        self.nans.insert(leaf.bits, chosen);
        let t = &mut *self.t;
        let (is_nan, sign) = (t.is_nan(format, chosen), t.sign(leaf.bits));
        let free = t.ite(is_nan, chosen, quiet);
        let signed = t.with_sign(free, sign);
        let nan = t.ite(leaf.keeps_sign, signed, free);
        Leaf::new(t.ite(leaf.any_nan, nan, leaf.bits), leaf.poison)
    }

    pub(super) fn poison_if(&mut self, leaf: Leaf, condition: Term) -> Leaf {
        let poison = self.t.or(leaf.poison, condition);
        Leaf { poison, ..leaf }
    }

    pub(super) fn pick(&mut self, condition: Term, a: Leaf, b: Leaf) -> Outcome<Leaf> {
        match condition.as_constant() {
            Some(holds) => return Ok(if holds == 1 { a } else { b }),
            None if a.origin == Origin::Undef && b.origin == Origin::Undef => return Ok(a),
            None => {}
        }
        let origin = match (a.origin, b.origin) {
            (Origin::Undef, _) | (_, Origin::Undef) | (Origin::Unknown, Origin::Unknown) => None,
            (same, other) => (same == other).then_some(same),
        };
        if origin.is_none() {
            a.stays_inside().and(b.stays_inside())?;
        }
        let zero = Term::zero(a.bits.width());
        let (a, b) = (
            self.settle_as(a, vec![b.bits, zero]),
            self.settle_as(b, vec![a.bits, zero]),
        );
        // Any bits will do for poison, and the other's make the smallest term.
        let bits = match (a.poison, b.poison) {
            (Term::TRUE, _) => b.bits,
            (_, Term::TRUE) => a.bits,
            _ => self.t.ite(condition, a.bits, b.bits),
        };
        Ok(Leaf {
            bits,
            poison: self.t.ite(condition, a.poison, b.poison),
            any_nan: self.t.ite(condition, a.any_nan, b.any_nan),
            keeps_sign: self.t.ite(condition, a.keeps_sign, b.keeps_sign),
            origin: origin.unwrap_or(Origin::Unknown),
        })
    }

    /// The value whose condition holds, given that just one does.
    pub(super) fn one_of(
        &mut self,
        mut arms: Vec<(Term, Vec<Leaf>)>,
    ) -> Outcome<Option<Vec<Leaf>>> {
        let Some((_, mut merged)) = arms.pop() else {
            return Ok(None);
        };
        for (condition, arm) in arms.into_iter().rev() {
            for (other, leaf) in merged.iter_mut().zip(arm) {
                *other = self.pick(condition, leaf, *other)?;
            }
        }
        Ok(Some(merged))
    }

    pub(super) fn promise(
        &mut self,
        mut leaves: Vec<Leaf>,
        ty: &Type,
        promises: &Promises,
    ) -> Outcome<Vec<Leaf>> {
        if *promises == Promises::default() {
            return Ok(leaves);
        }
        self.spend(leaves.len() * promises.ranges.len())?;
        for (leaf, (_, ty)) in leaves.iter_mut().zip(self.layout.scalars(ty)) {
            let is_broken = self.breaks(*leaf, &ty, promises);
            *leaf = self.poison_if(*leaf, is_broken);
            self.forbid(if promises.noundef {
                leaf.poison
            } else {
                Term::FALSE
            });
            // From here on it is not poison, or else nothing matters.
            if promises.noundef && leaf.poison != Term::TRUE {
                leaf.poison = Term::FALSE;
            }
        }
        Ok(leaves)
    }

    fn breaks(&mut self, leaf: Leaf, ty: &Type, promises: &Promises) -> Term {
        let (t, bits) = (&mut *self.t, leaf.bits);
        let number = |value: u128| Term::constant(value, bits.width());
        match ty {
            Type::Int(_) if !promises.ranges.is_empty() => {
                let misses = promises.ranges.iter().map(|&(low, high)| {
                    let above = t.sub(bits, number(low));
                    let is_inside = t.ult(above, number(high.wrapping_sub(low)));
                    t.not(is_inside)
                });
                let misses: Vec<Term> = misses.collect();
                t.all(misses)
            }
            Type::Float(format) => {
                let classes = Term::constant(promises.nofpclass.into(), 32);
                float::is_in_class(t, *format, bits, classes)
            }
            Type::Pointer(_) if leaf.stays_inside().is_ok() => {
                let is_null = t.eq(bits, number(0));
                let is_null = t.and(is_null, Term::bool(promises.nonnull));
                let is_misaligned = self.is_misaligned(bits, promises.alignment.unwrap_or(1));
                self.t.or(is_null, is_misaligned)
            }
            _ => Term::FALSE,
        }
    }

    pub(super) fn is_misaligned(&mut self, address: Term, alignment: u64) -> Term {
        match alignment.trailing_zeros().min(address.width()) {
            0 => Term::FALSE,
            count => {
                let low = self.t.extract(address, count - 1, 0);
                self.t.ne(low, Term::zero(count))
            }
        }
    }
}
