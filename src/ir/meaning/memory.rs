//! Addresses, loads, stores and atomics. One work-item runs alone, so orderings mean nothing.

use super::value::{Leaf, Origin};
use super::{Outcome, Run, integer};
use crate::ir::{
    Access, Cast, Flags, Instruction, IntegerOp, Intrinsic, Op, Predicate, Type, Update,
};
use crate::term::{MAX_WIDTH, Term};

/// In bytes, for `llvm.memcpy` and its like.
const LONGEST_FILL: u128 = 256;

#[derive(Clone, Copy)]
pub struct Pointer {
    pub leaf: Leaf,
    pub space: u32,
}

impl Pointer {
    fn new(leaf: Leaf, ty: &Type) -> Pointer {
        match *ty {
            Type::Pointer(space) => Pointer { leaf, space },
            _ => unreachable!("it was verified"),
        }
    }
}

/// Flat, global and constant addresses name the same bytes.
pub fn is_global(space: u32) -> bool {
    matches!(space, 0 | 1 | 4)
}

impl<'a> Run<'a> {
    pub(super) fn cast_address(&mut self, leaf: Leaf, from: &Type, to: &Type) -> Outcome<Leaf> {
        let spaces = [from, to].map(|ty| Pointer::new(leaf, ty).space);
        let is_same = spaces.into_iter().all(is_global) && !self.layout.is_r600;
        if !is_same && !matches!(leaf.origin, Origin::Alloca(_)) {
            return Err(format!(
                "a cast from address space {} to {}",
                spaces[0], spaces[1]
            ));
        }
        let bits = self.t.resize(leaf.bits, self.layout.bits(to));
        Ok(Leaf { bits, ..leaf })
    }

    /// No object's bounds are known, so `inbounds` says only that nothing wraps.
    pub(super) fn element_pointer(
        &mut self,
        gep: &Instruction,
        counted: &Type,
        x: &[Leaf],
    ) -> Leaf {
        let base = self.settle(x[0]);
        let width = base.bits.width();
        let (is_signed, is_unsigned) = (
            gep.flags.has(Flags::INBOUNDS | Flags::NUSW),
            gep.flags.has(Flags::NUW),
        );
        let flags = [(is_signed, Flags::NSW), (is_unsigned, Flags::NUW)].into_iter();
        let flags = flags
            .filter(|pair| pair.0)
            .fold(Flags::NONE, |all, pair| all | pair.1);
        let (mut ty, mut total, mut address) = (counted, Term::zero(width), base.bits);
        let mut poisons = vec![base.poison];
        for (at, &index) in x[1..].iter().enumerate() {
            let index = self.settle(index);
            let offset = match (at, ty, index.bits.as_constant()) {
                (1.., Type::Struct(fields, is_packed), Some(field)) => {
                    ty = &fields[field as usize];
                    Term::constant(
                        self.layout.offsets(fields, *is_packed)[field as usize].into(),
                        width,
                    )
                }
                _ => {
                    if let (1.., Type::Array(_, element) | Type::Vector(_, element)) = (at, ty) {
                        ty = element;
                    }
                    let cast = if index.bits.width() > width {
                        Cast::Trunc
                    } else {
                        Cast::SExt
                    };
                    let count = integer::resize(self.t, cast, flags, index.bits, width);
                    let offset = self.scale(count.bits, self.layout.size(ty), flags);
                    poisons.extend([index.poison, count.poison, offset.poison]);
                    offset.bits
                }
            };
            let t = &mut *self.t;
            if at > 0 {
                poisons.push(
                    integer::arithmetic(t, IntegerOp::Add, flags, total, offset)
                        .expect("sums are modelled")
                        .poison,
                );
            }
            let next = t.add(address, offset);
            let (has_fallen, is_negative) = (t.ult(next, address), t.sign(offset));
            poisons.extend(is_signed.then(|| t.ne(has_fallen, is_negative)));
            poisons.extend(is_unsigned.then_some(has_fallen));
            (total, address) = (t.add(total, offset), next);
        }
        Leaf {
            origin: base.origin,
            ..Leaf::new(address, self.t.any(poisons))
        }
    }

    fn scale(&mut self, count: Term, size: u32, flags: Flags) -> Leaf {
        let (op, by) = match size.is_power_of_two() {
            true => (IntegerOp::Shl, size.ilog2()),
            false => (IntegerOp::Mul, size),
        };
        let scaled = integer::arithmetic(
            self.t,
            op,
            flags,
            count,
            Term::constant(by.into(), count.width()),
        );
        scaled.expect("no pointer is wider than 64 bits")
    }

    pub(super) fn access(
        &mut self,
        instruction: &'a Instruction,
        x: &[Vec<Leaf>],
    ) -> Outcome<Vec<Leaf>> {
        let (op, types) = (&instruction.op, |at: usize| &instruction.operands[at].ty);
        let access = op.access().expect("it is an access");
        let (at, ty) = match op {
            Op::Load(_) => (0, &instruction.ty),
            Op::Store(_) => (1, types(0)),
            _ => (0, types(1)),
        };
        let pointer = Pointer::new(x[at][0], types(at));
        let alignment = access.alignment.unwrap_or(self.layout.alignment(ty).into());
        let bytes = self.layout.bits(ty).div_ceil(8);
        self.reach(
            pointer,
            bytes,
            alignment,
            !matches!(op, Op::Load(_)),
            Some(access),
        )?;
        if let Op::Store(_) = op {
            return self
                .store(pointer, ty, &x[0], Term::TRUE)
                .map(|()| Vec::new());
        }
        let mut old = self.load(pointer, ty)?;
        match op {
            Op::AtomicRmw(update, _) => {
                let new = self.update(*update, old[0], x[1][0])?;
                self.store(pointer, ty, &[new], Term::TRUE)?;
            }
            Op::CmpXchg(_) => {
                let [found, expected] = [old[0], x[1][0]].map(|leaf| self.settle(leaf));
                found.stays_inside().and(expected.stays_inside())?;
                let poison = self.t.or(found.poison, expected.poison);
                self.forbid(poison);
                let is_equal = self.t.eq(found.bits, expected.bits);
                self.store(pointer, ty, &x[2], is_equal)?;
                old.push(Leaf::defined(is_equal));
            }
            _ => {}
        }
        Ok(old)
    }

    fn update(&mut self, update: Update, old: Leaf, given: Leaf) -> Outcome<Leaf> {
        if update == Update::Xchg {
            return Ok(given);
        }
        let (old, given) = (self.settle(old), self.settle(given));
        let (t, a, b) = (&mut *self.t, old.bits, given.bits);
        let (zero, one) = (Term::zero(a.width()), Term::constant(1, a.width()));
        let bits = match update {
            Update::Xchg => b,
            Update::Add => t.add(a, b),
            Update::Sub => t.sub(a, b),
            Update::And => t.and(a, b),
            Update::Or => t.or(a, b),
            Update::Xor => t.xor(a, b),
            Update::Nand => {
                let both = t.and(a, b);
                t.not(both)
            }
            Update::Max => integer::extreme(t, Predicate::Sgt, a, b),
            Update::Min => integer::extreme(t, Predicate::Slt, a, b),
            Update::UMax => integer::extreme(t, Predicate::Ugt, a, b),
            Update::UMin => integer::extreme(t, Predicate::Ult, a, b),
            Update::UIncWrap => {
                let (is_less, next) = (t.ult(a, b), t.add(a, one));
                t.ite(is_less, next, zero)
            }
            Update::UDecWrap => {
                let wraps = [t.eq(a, zero), t.ult(b, a)];
                let (wraps, next) = (t.any(wraps), t.sub(a, one));
                t.ite(wraps, b, next)
            }
            Update::USubCond | Update::USubSat => {
                let (is_less, difference) = (t.ult(a, b), t.sub(a, b));
                t.ite(
                    is_less,
                    if update == Update::USubSat { zero } else { a },
                    difference,
                )
            }
        };
        Ok(Leaf::new(bits, t.or(old.poison, given.poison)))
    }

    /// `llvm.memcpy`, `llvm.memmove` or `llvm.memset`.
    pub(super) fn fill(&mut self, which: Intrinsic, call: &Instruction, x: &[Leaf]) -> Outcome<()> {
        let length = x[2]
            .bits
            .as_constant()
            .filter(|&length| length <= LONGEST_FILL);
        let length = length
            .ok_or_else(|| format!("a `{}` of a long or unknown length", which.keyword()))?
            as u32;
        if length == 0 {
            return Ok(());
        }
        let (ty, pointer) = (Type::Array(length, Box::new(Type::Int(8))), |at: usize| {
            Pointer::new(x[at], &call.operands[at].ty)
        });
        let bytes = if which == Intrinsic::MemSet {
            vec![x[1]; length as usize]
        } else {
            self.reach(pointer(1), length, 1, false, None)?;
            self.load(pointer(1), &ty)?
        };
        if which == Intrinsic::MemCpy
            && let Some(overlap) = self.overlap((pointer(0), length), (pointer(1), length))
        {
            let differ = self.t.ne(x[0].bits, x[1].bits);
            let is_partial = self.t.and(overlap, differ);
            self.forbid(is_partial);
        }
        self.reach(pointer(0), length, 1, true, None)?;
        self.store(pointer(0), &ty, &bytes, Term::TRUE)
    }

    /// Says when an access is undefined.
    fn reach(
        &mut self,
        pointer: Pointer,
        bytes: u32,
        alignment: u64,
        writes: bool,
        access: Option<&'a Access>,
    ) -> Outcome<()> {
        self.forbid(pointer.leaf.poison);
        if let Origin::Alloca(index) = pointer.leaf.origin {
            self.reach_alloca(index, pointer.leaf.bits, bytes, alignment);
            return Ok(());
        }
        let is_misaligned = self.is_misaligned(pointer.leaf.bits, alignment);
        self.forbid(is_misaligned);
        self.record(
            pointer,
            bytes,
            writes,
            access.map(|access| &access.aliasing),
        )
    }

    /// A vector of elements that are not whole bytes lies in memory as one integer.
    fn as_stored(&self, ty: &Type) -> Outcome<Type> {
        let is_packed =
            |ty: &Type| ty.lanes().is_some() && !self.layout.bits(ty.element()).is_multiple_of(8);
        let bits = self.layout.bits(ty);
        if is_packed(ty) && bits <= MAX_WIDTH {
            return Ok(Type::Int(bits));
        }
        match self
            .layout
            .scalars(ty)
            .iter()
            .all(|(offset, _)| offset % 8 == 0)
        {
            true => Ok(ty.clone()),
            false => Err(format!("{ty} in memory")),
        }
    }

    fn advance(&mut self, pointer: Pointer, bits: u32) -> Term {
        let address = pointer.leaf.bits;
        self.t
            .add(address, Term::constant((bits / 8).into(), address.width()))
    }

    fn load(&mut self, pointer: Pointer, ty: &Type) -> Outcome<Vec<Leaf>> {
        let (stored, mut leaves) = (self.as_stored(ty)?, Vec::new());
        for (offset, scalar) in self.layout.scalars(&stored) {
            let (address, width) = (self.advance(pointer, offset), self.layout.bits(&scalar));
            let bytes = width.div_ceil(8);
            let leaf = match pointer.leaf.origin {
                Origin::Alloca(index) => self.load_alloca(index, address, &scalar)?,
                _ => {
                    self.exposed.extend([self.reached, address]);
                    Leaf::defined(self.world.load(
                        self.t,
                        self.reached,
                        pointer.space,
                        address,
                        bytes,
                    )?)
                }
            };
            // Only what was stored as this type may be loaded as it, and stores fill up with zeros.
            leaves.push(match width % 8 {
                0 => leaf,
                _ => {
                    let narrow = integer::resize(self.t, Cast::Trunc, Flags::NUW, leaf.bits, width);
                    Leaf {
                        bits: narrow.bits,
                        ..self.poison_if(leaf, narrow.poison)
                    }
                }
            });
        }
        self.bitcast(&leaves, &stored, ty)
    }

    fn store(
        &mut self,
        pointer: Pointer,
        ty: &Type,
        leaves: &[Leaf],
        condition: Term,
    ) -> Outcome<()> {
        let stored = self.as_stored(ty)?;
        let leaves = self.bitcast(leaves, ty, &stored)?;
        for ((offset, scalar), mut leaf) in self.layout.scalars(&stored).into_iter().zip(leaves) {
            let address = self.advance(pointer, offset);
            let spare = leaf.bits.width().next_multiple_of(8) - leaf.bits.width();
            if let Origin::Alloca(index) = pointer.leaf.origin {
                leaf.bits = self.t.zero_extend(leaf.bits, leaf.bits.width() + spare);
                self.store_alloca(index, address, leaf, scalar, condition);
                continue;
            }
            leaf.stays_inside()?;
            let Leaf {
                mut bits, poison, ..
            } = self.settle_nan(leaf, &scalar);
            if spare > 0 {
                let padding = self.choose("padding", vec![Term::zero(spare)]);
                bits = self.t.concat(padding, bits);
            }
            let guard = self.t.and(self.reached, condition);
            self.exposed.extend([guard, address, bits, poison]);
            self.world
                .store(self.t, guard, pointer.space, address, bits, poison)?;
        }
        Ok(())
    }
}
