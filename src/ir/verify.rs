//! Checks types and the order of definitions, on which the meaning relies.

use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::*;

const MOST_BLOCKS: usize = 1000;
const MOST_INSTRUCTIONS: usize = 20_000;

impl Op {
    /// `None` if the operands do not fit, or do not settle it.
    pub fn result_type(&self, operands: &[Operand]) -> Option<Type> {
        let types: Vec<&Type> = operands.iter().map(|operand| &operand.ty).collect();
        let is_integer = |ty: &Type| matches!(ty.element(), Type::Int(_));
        let is_float = |ty: &Type| matches!(ty.element(), Type::Float(_));
        let is_pointer = |ty: &Type| matches!(ty.element(), Type::Pointer(_));
        let (ty, fits) = match (self, &types[..]) {
            (Op::Integer(_), &[a, b]) => (a.clone(), a == b && is_integer(a)),
            (Op::Float(FloatOperator::Neg), &[a]) => (a.clone(), is_float(a)),
            (Op::Float(op), &[a, b]) => (
                a.clone(),
                a == b && is_float(a) && *op != FloatOperator::Neg,
            ),
            (Op::ICmp(_), &[a, b]) => (
                a.with_element(Type::BOOL),
                a == b && (is_integer(a) || is_pointer(a)),
            ),
            (Op::FCmp(_), &[a, b]) => (a.with_element(Type::BOOL), a == b && is_float(a)),
            (Op::Select, &[condition, a, b]) => {
                let is_condition = [Type::BOOL, a.with_element(Type::BOOL)].contains(condition);
                (a.clone(), a == b && is_condition)
            }
            (Op::Freeze, &[a]) => (a.clone(), true),
            (Op::ExtractElement, &[Type::Vector(_, element), Type::Int(_)]) => {
                ((**element).clone(), true)
            }
            (Op::InsertElement, &[vector @ Type::Vector(_, element), new, Type::Int(_)]) => {
                (vector.clone(), **element == *new)
            }
            (Op::ShuffleVector, &[a @ Type::Vector(_, element), b, mask @ Type::Vector(..)]) => {
                let is_mask = *mask.element() == Type::Int(32) && operands[2].name().is_none();
                (mask.with_element((**element).clone()), a == b && is_mask)
            }
            (Op::ExtractValue(indices), &[whole]) => (field(whole, indices)?.clone(), true),
            (Op::InsertValue(indices), &[whole, new]) => {
                (whole.clone(), field(whole, indices)? == new)
            }
            (Op::GetElementPtr(counted), &[base @ Type::Pointer(_), ref indices @ ..]) => {
                let step = |ty, index: &Operand| match ty {
                    &Type::Struct(..) => Type::member(ty, index.bits()?.try_into().ok()?),
                    Type::Array(_, element) | Type::Vector(_, element) => Some(&**element),
                    _ => None,
                };
                operands.iter().skip(2).try_fold(counted, step)?;
                (
                    base.clone(),
                    indices.iter().all(|index| matches!(index, Type::Int(_))),
                )
            }
            (Op::Store(_), &[_, Type::Pointer(_)]) | (Op::Fence(_), []) => (Type::Void, true),
            (Op::AtomicRmw(update, _), &[Type::Pointer(_), value]) => {
                let is_moved = *update == Update::Xchg && (is_float(value) || is_pointer(value));
                (
                    value.clone(),
                    value.lanes().is_none() && (is_integer(value) || is_moved),
                )
            }
            (
                Op::CmpXchg(_),
                &[
                    Type::Pointer(_),
                    old @ (Type::Int(_) | Type::Pointer(_)),
                    new,
                ],
            ) => (
                Type::Struct(vec![old.clone(), Type::BOOL], false),
                old == new,
            ),
            _ => return None,
        };
        fits.then_some(ty)
    }
}

fn field<'a>(whole: &'a Type, indices: &[u32]) -> Option<&'a Type> {
    let step = |ty: &'a Type, &index: &u32| ty.member(index).filter(|_| ty.is_aggregate());
    indices.iter().try_fold(whole, step)
}

impl Cast {
    pub fn accepts(self, from: &Type, to: &Type) -> bool {
        use Type::{Float, Int, Pointer};
        let bits = |ty| Layout::default().bits(ty);
        let fits = match (self, from.element(), to.element()) {
            (Cast::Bit, Int(_) | Float(_), Int(_) | Float(_)) => return bits(from) == bits(to),
            (Cast::Bit, Pointer(a), Pointer(b)) => a == b,
            (Cast::Trunc, a @ Int(_), b @ Int(_)) | (Cast::FpTrunc, a @ Float(_), b @ Float(_)) => {
                bits(a) > bits(b)
            }
            (Cast::ZExt | Cast::SExt, a @ Int(_), b @ Int(_))
            | (Cast::FpExt, a @ Float(_), b @ Float(_)) => bits(a) < bits(b),
            (Cast::PtrToInt, Pointer(_), Int(_))
            | (Cast::IntToPtr, Int(_), Pointer(_))
            | (Cast::AddrSpace, Pointer(_), Pointer(_))
            | (Cast::FpToUi | Cast::FpToSi, Float(_), Int(_))
            | (Cast::UiToFp | Cast::SiToFp, Int(_), Float(_)) => true,
            _ => false,
        };
        fits && from.lanes() == to.lanes()
    }
}

impl Function {
    /// An error is a noun phrase for what is wrong.
    pub fn verify(&self) -> Result<(), String> {
        if self.blocks.len() > MOST_BLOCKS || self.instructions().count() > MOST_INSTRUCTIONS {
            return Err(format!(
                "more than {MOST_BLOCKS} blocks or {MOST_INSTRUCTIONS} instructions"
            ));
        }
        let flow = Flow::new(self)?;
        // Each value's type and block.
        let mut defined: FxHashMap<&Name, (&Type, usize)> = FxHashMap::default();
        let twice = |name: &Name| format!("two values called %{name:.80}");
        for Parameter { name, ty, .. } in &self.parameters {
            if defined.insert(name, (ty, 0)).is_some() {
                return Err(twice(name));
            }
        }
        for &block in &flow.order {
            for instruction in &self.blocks[block].instructions {
                if !self.is_well_typed(instruction) {
                    return Err(format!(
                        "`{}` with these operands",
                        instruction.op.keyword()
                    ));
                }
                for (at, operand) in instruction.operands.iter().enumerate() {
                    let user = match instruction.op {
                        Op::Phi => flow.index.get(&instruction.labels[at]).copied(),
                        _ => Some(block),
                    };
                    let user = user.ok_or("a `phi` that names no block")?;
                    let is_seen = |&(ty, home): &(&Type, usize)| {
                        *ty == operand.ty && flow.dominates(home, user)
                    };
                    if let Some(name) = operand.name()
                        && flow.is_reachable(user)
                        && !defined.get(name).is_some_and(is_seen)
                    {
                        return Err(format!("a use of %{name:.80} that no such value precedes"));
                    }
                }
                if let Some(name) = &instruction.name
                    && defined.insert(name, (&instruction.ty, block)).is_some()
                {
                    return Err(twice(name));
                }
            }
        }
        Ok(())
    }

    fn is_well_typed(&self, instruction: &Instruction) -> bool {
        let Instruction {
            ty,
            operands,
            labels,
            ..
        } = instruction;
        match (&instruction.op, &operands[..]) {
            (Op::Cast(cast), [from]) => cast.accepts(&from.ty, ty),
            (Op::Call(intrinsic, _), _) => intrinsic.accepts(ty, operands),
            (Op::Load(_), [pointer]) => matches!(pointer.ty, Type::Pointer(_)),
            (Op::Alloca(..) | Op::Unreachable, []) => true,
            (Op::Phi, _) => {
                labels.len() == operands.len() && operands.iter().all(|operand| operand.ty == *ty)
            }
            (Op::Br, []) => labels.len() == 1,
            (Op::Br, [condition]) => condition.ty == Type::BOOL && labels.len() == 2,
            (Op::Switch, [condition, cases @ ..]) => {
                let fits = |case: &Operand| case.ty == condition.ty && case.bits().is_some();
                matches!(condition.ty, Type::Int(_)) && cases.iter().all(fits)
            }
            (Op::Ret, []) => self.result == Type::Void,
            (Op::Ret, [value]) => self.result == value.ty,
            (op, _) => op.result_type(operands).as_ref() == Some(ty),
        }
    }
}
