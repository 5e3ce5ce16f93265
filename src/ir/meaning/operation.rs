//! Sends each instruction to its meaning, and itself does those that only move values.

use super::value::{Leaf, Origin};
use super::{Outcome, Run, Special, amdgcn, integer};
use crate::ir::{Cast, Instruction, Intrinsic, Op, Type};
use crate::term::{MAX_WIDTH, Term};

impl<'a> Run<'a> {
    pub(super) fn operation(&mut self, instruction: &'a Instruction) -> Outcome<Vec<Leaf>> {
        let mut x = self.operands(instruction)?;
        let (ty, types) = (&instruction.ty, |at: usize| &instruction.operands[at].ty);
        let value = match &instruction.op {
            Op::Unreachable => {
                self.forbid(Term::TRUE);
                Vec::new()
            }
            Op::Fence(_) => Vec::new(),
            Op::Select => {
                let mut chosen = Vec::new();
                let conditions: Vec<Leaf> = x[0].iter().map(|&leaf| self.settle(leaf)).collect();
                for (condition, (&a, &b)) in conditions.iter().cycle().zip(x[1].iter().zip(&x[2])) {
                    let leaf = self.pick(condition.bits, a, b)?;
                    chosen.push(self.poison_if(leaf, condition.poison));
                }
                self.apply_float_flags(chosen, instruction)
            }
            Op::Freeze => x[0]
                .iter()
                .map(|&leaf| self.freeze(leaf))
                .collect::<Outcome<_>>()?,
            Op::ExtractElement => {
                let (index, is_poison) = self.lane_index(x[1][0], x[0].len());
                let arms = x[0]
                    .iter()
                    .enumerate()
                    .map(|(at, &leaf)| (self.is_lane(index, at), vec![leaf]));
                let arms = arms.collect();
                let leaf = self.one_of(arms)?.expect("a vector has an element")[0];
                vec![self.poison_if(leaf, is_poison)]
            }
            Op::InsertElement => {
                let (index, is_poison) = self.lane_index(x[2][0], x[0].len());
                for at in 0..x[0].len() {
                    let is_replaced = self.is_lane(index, at);
                    let leaf = self.pick(is_replaced, x[1][0], x[0][at])?;
                    x[0][at] = self.poison_if(leaf, is_poison);
                }
                x.swap_remove(0)
            }
            Op::ShuffleVector => {
                let both = x[..2].concat();
                let width = both[0].bits.width();
                let lane =
                    |index: &Leaf| match (index.origin, index.poison, index.bits.as_constant()) {
                        // Releases before 17 give undef here, and later ones poison.
                        (Origin::Undef, ..) => Leaf::undef(width),
                        (_, Term::FALSE, Some(at)) if at < both.len() as u128 => both[at as usize],
                        _ => Leaf::poison(width),
                    };
                x[2].iter().map(lane).collect()
            }
            Op::ExtractValue(indices) => x[0][leaf_range(types(0), indices)].to_vec(),
            Op::InsertValue(indices) => {
                let new = x.swap_remove(1);
                x[0][leaf_range(ty, indices)].copy_from_slice(&new);
                x.swap_remove(0)
            }
            Op::Cast(Cast::Bit) => self.bitcast(&x[0], types(0), ty)?,
            Op::Cast(Cast::AddrSpace) => {
                let cast = |&leaf| self.cast_address(leaf, types(0).element(), ty.element());
                x[0].iter().map(cast).collect::<Outcome<_>>()?
            }
            Op::GetElementPtr(counted) => {
                vec![self.element_pointer(instruction, counted, &x.concat())]
            }
            Op::Alloca(held, alignment) => vec![self.allocate(held, *alignment, ty)],
            Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(_) => {
                self.access(instruction, &x)?
            }
            Op::Call(intrinsic, _) => self.call(*intrinsic, instruction, &x)?,
            _ => self.by_lane(instruction, &x)?,
        };
        self.promise(value, ty, &instruction.promises)
    }

    fn call(
        &mut self,
        intrinsic: Intrinsic,
        call: &'a Instruction,
        x: &[Vec<Leaf>],
    ) -> Outcome<Vec<Leaf>> {
        use Intrinsic::*;
        let special = match intrinsic {
            ItemX | R600ItemX => Special::WorkItemId(0),
            ItemY | R600ItemY => Special::WorkItemId(1),
            ItemZ | R600ItemZ => Special::WorkItemId(2),
            GroupX | R600GroupX => Special::WorkGroupId(0),
            GroupY | R600GroupY => Special::WorkGroupId(1),
            GroupZ | R600GroupZ => Special::WorkGroupId(2),
            Assume => {
                let is_false = self.t.not(x[0][0].bits);
                let is_broken = self.t.or(is_false, x[0][0].poison);
                self.forbid(is_broken);
                return Ok(Vec::new());
            }
            MemCpy | MemMove | MemSet => {
                return self.fill(intrinsic, call, &x.concat()).map(|()| Vec::new());
            }
            CvtPkI16 | CvtPkU16 => {
                let half = |operand: &Vec<Leaf>| {
                    let whole = self.settle(operand[0]);
                    let bits = integer::saturate(self.t, whole.bits, 16, intrinsic == CvtPkI16);
                    Leaf::new(bits, whole.poison)
                };
                return Ok(x.iter().map(half).collect());
            }
            _ if call.ty.lanes().is_none()
                && x.iter().any(|operand| operand.len() > 1)
                && !call.ty.is_aggregate()
                || integer::reduction(intrinsic).is_some() =>
            {
                return self.across_lanes(intrinsic, call, &x.concat());
            }
            _ => return self.by_lane(call, x),
        };
        let id = self.world.special(self.t, special)?;
        if let Special::WorkItemId(dimension) = special {
            self.bound_work_item(id, dimension);
        }
        Ok(vec![Leaf::defined(id)])
    }

    fn bound_work_item(&mut self, id: Term, dimension: u32) {
        let entry = |key, at: u32| {
            let entry = self.function.attribute(key)?.split(',').nth(at as usize)?;
            entry.trim().parse::<u32>().ok()
        };
        let limits = [
            entry("reqd_work_group_size", dimension),
            entry("amdgpu-flat-work-group-size", 1),
        ];
        for limit in limits.into_iter().flatten() {
            let is_inside = self.t.ult(id, Term::constant(limit.into(), 32));
            let is_outside = self.t.not(is_inside);
            self.forbid(is_outside);
        }
    }

    /// A reduction, or a dot product of halves.
    fn across_lanes(
        &mut self,
        intrinsic: Intrinsic,
        call: &Instruction,
        leaves: &[Leaf],
    ) -> Outcome<Vec<Leaf>> {
        let leaves: Vec<Leaf> = leaves.iter().map(|&leaf| self.settle(leaf)).collect();
        let poison = self.t.any(leaves.iter().map(|leaf| leaf.poison));
        let x: Vec<Term> = leaves.iter().map(|leaf| leaf.bits).collect();
        let bits = match integer::reduction(intrinsic) {
            Some(step) => x[1..]
                .iter()
                .fold(x[0], |sum, &next| step(self.t, sum, next)),
            None => {
                let words = [
                    self.t.concat(x[1], x[0]),
                    self.t.concat(x[3], x[2]),
                    x[4],
                    x[5],
                ];
                amdgcn::meaning(self.t, intrinsic, &words, 32).ok_or(call.op.keyword())?
            }
        };
        Ok(vec![Leaf::new(bits, poison)])
    }

    /// A scalar operand serves every lane. A struct's fields each have all the lanes.
    fn by_lane(&mut self, instruction: &Instruction, x: &[Vec<Leaf>]) -> Outcome<Vec<Leaf>> {
        let types = [&instruction.operands[0].ty, &instruction.ty].map(Type::element);
        let is_float = types.iter().any(|ty| matches!(ty, Type::Float(_)));
        let (mut values, mut overflows) = (Vec::new(), Vec::new());
        for lane in 0..x[0].len() {
            let leaves = x.iter().map(|operand| operand[lane % operand.len()]);
            let leaves: Vec<Leaf> = leaves.map(|leaf| self.settle(leaf)).collect();
            leaves.iter().try_for_each(Leaf::stays_inside)?;
            let (leaf, overflow) = match is_float {
                true => (self.float(instruction, &leaves)?, None),
                false => self.integer(instruction, &leaves)?,
            };
            let poison = self.t.any(leaves.iter().map(|leaf| leaf.poison));
            values.push(self.poison_if(leaf, poison));
            overflows.extend(overflow.map(|bit| Leaf::new(bit, poison)));
        }
        Ok([values, overflows].concat())
    }

    fn freeze(&mut self, leaf: Leaf) -> Outcome<Leaf> {
        if leaf.poison == Term::FALSE {
            return Ok(leaf);
        }
        leaf.stays_inside()?;
        let chosen = self.choose("freeze", vec![leaf.bits, Term::zero(leaf.bits.width())]);
        Ok(Leaf {
            any_nan: self.t.ite(leaf.poison, Term::FALSE, leaf.any_nan),
            keeps_sign: leaf.keeps_sign,
            ..Leaf::defined(self.t.ite(leaf.poison, chosen, leaf.bits))
        })
    }

    /// The index, wide enough for any lane, and whether it gives poison.
    fn lane_index(&mut self, index: Leaf, lanes: usize) -> (Term, Term) {
        let bits = self.t.zero_extend(index.bits, index.bits.width().max(32));
        let is_past = self
            .t
            .ult(Term::constant(lanes as u128 - 1, bits.width()), bits);
        (bits, self.t.or(is_past, index.poison))
    }

    fn is_lane(&mut self, index: Term, lane: usize) -> Term {
        self.t
            .eq(index, Term::constant(lane as u128, index.width()))
    }

    pub(super) fn bitcast(
        &mut self,
        leaves: &[Leaf],
        from: &Type,
        to: &Type,
    ) -> Outcome<Vec<Leaf>> {
        if from.element() == to.element() {
            return Ok(leaves.to_vec());
        }
        let leaves: Vec<Leaf> = leaves
            .iter()
            .map(|&leaf| self.settle_nan(leaf, from.element()))
            .collect();
        let width = self.layout.bits(to.element());
        let count = to.leaves();
        (0..count)
            .map(|lane| self.slice(&leaves, lane * width, width))
            .collect()
    }

    /// Bits from `low` up of equally wide leaves, laid end to end from the lowest.
    pub(super) fn slice(&mut self, leaves: &[Leaf], low: u32, width: u32) -> Outcome<Leaf> {
        assert!(width <= MAX_WIDTH);
        let (each, end) = (leaves[0].bits.width(), low + width);
        let spanned = &leaves[(low / each) as usize..end.div_ceil(each) as usize];
        if spanned.iter().all(|leaf| leaf.origin == Origin::Undef) {
            return Ok(Leaf::undef(width));
        }
        let mut joined: Option<Leaf> = None;
        for (start, &leaf) in (low / each * each..).step_by(each as usize).zip(spanned) {
            leaf.stays_inside()?;
            let leaf = self.settle(leaf);
            let part = self.t.extract(
                leaf.bits,
                each.min(end - start) - 1,
                low.saturating_sub(start),
            );
            joined = Some(match joined {
                None => Leaf::new(part, leaf.poison),
                Some(below) => Leaf::new(
                    self.t.concat(part, below.bits),
                    self.t.or(leaf.poison, below.poison),
                ),
            });
        }
        Ok(joined.expect("it spans a leaf"))
    }
}

fn leaf_range(whole: &Type, indices: &[u32]) -> std::ops::Range<usize> {
    let (mut ty, mut start) = (whole, 0);
    for &index in indices {
        let member = ty.member(index).expect("it was verified");
        start += match ty {
            Type::Struct(fields, _) => fields[..index as usize].iter().map(Type::leaves).sum(),
            _ => index * member.leaves(),
        };
        ty = member;
    }
    start as usize..(start + ty.leaves()) as usize
}
