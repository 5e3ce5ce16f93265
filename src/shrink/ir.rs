//! Makes a function of LLVM IR smaller.
//!
//! Starting llc costs as much as compiling ten small functions, so candidates are tried in batches.
//! The smallest go first, and an edit that did not help is not tried again until no other does.

use anyhow::Result;
use compact_str::format_compact;
use rustc_hash::FxHashSet;

use crate::ir::*;

const BATCH: usize = 12;
/// A long function has too many candidates to make them all.
const MOST_EDITED: usize = 200;

/// `first_failing` gives the index of the first of the functions that still shows the fault.
pub fn function(
    start: &Function,
    mut first_failing: impl FnMut(&[Function]) -> Result<Option<usize>>,
) -> Result<Function> {
    let (mut best, mut useless) = (start.clone(), FxHashSet::default());
    // Whether an edit was found useless on a function that has changed since.
    let mut is_stale = false;
    loop {
        let mut candidates = candidates(&best);
        candidates.retain(|(edit, _)| !useless.contains(edit));
        if candidates.is_empty() && !std::mem::take(&mut is_stale) {
            best.rename();
            return Ok(best);
        } else if candidates.is_empty() {
            useless.clear();
        }
        for batch in candidates.chunks(BATCH) {
            let (edits, functions): (Vec<String>, Vec<Function>) = batch.iter().cloned().unzip();
            let found = first_failing(&functions)?;
            useless.extend(edits.into_iter().take(found.unwrap_or(BATCH)));
            if let Some(index) = found {
                (best, is_stale) = (functions[index].clone(), true);
                break;
            }
        }
    }
}

/// Each is well formed and costs less, and comes with a name for its edit.
fn candidates(function: &Function) -> Vec<(String, Function)> {
    let (limit, mut seen) = (cost(function), FxHashSet::default());
    let mut all = Vec::new();
    let mut offer = |edit: String, change: &dyn Fn(&mut Function)| {
        let mut candidate = function.clone();
        change(&mut candidate);
        candidate.sweep();
        if cost(&candidate) < limit
            && candidate.verify().is_ok()
            && seen.insert(candidate.to_string())
        {
            all.push((edit, candidate));
        }
    };
    offer("sweep".into(), &|_| {});
    offer("attributes".into(), &|it| it.attributes.clear());
    offer("convention".into(), &make_ordinary);
    offer("scalars".into(), &make_scalar);
    let places = function.blocks.iter().enumerate();
    let places =
        places.flat_map(|(block, it)| (0..it.instructions.len()).map(move |at| (block, at)));
    for (block, at) in places.rev().take(MOST_EDITED) {
        edit_instruction(function, block, at, &mut offer);
    }
    all.sort_by_cached_key(|(_, candidate)| cost(candidate));
    all
}

type Offer<'a> = dyn FnMut(String, &dyn Fn(&mut Function)) + 'a;

fn edit_instruction(function: &Function, block: usize, at: usize, offer: &mut Offer) {
    let instruction = &function.blocks[block].instructions[at];
    let place = instruction
        .name
        .clone()
        .unwrap_or_else(|| format_compact!("{block}.{at}"));
    let mut edit = |what: &str, change: &dyn Fn(&mut Instruction)| {
        offer(format!("{place} {what}"), &|it| {
            change(&mut it.blocks[block].instructions[at])
        });
    };
    edit("flags", &|it| (it.flags, it.promises) = Default::default());
    for (index, operand) in instruction.operands.iter().enumerate() {
        let is_fixed = match instruction.op {
            Op::Call(intrinsic, _) => intrinsic.is_immediate(index),
            Op::Switch | Op::ShuffleVector => index > 0,
            _ => false,
        };
        let parameters = function
            .parameters
            .iter()
            .filter(|it| it.ty == operand.ty && !is_fixed);
        let parameters = parameters.map(|it| Operand::local(it.ty.clone(), it.name.clone()));
        let first_lane = match &operand.source {
            Source::Members(lanes) if operand.ty.lanes().is_some() => lanes[0].bits(),
            _ => None,
        };
        let numbers = [0, 1]
            .into_iter()
            .chain(first_lane)
            .filter(|_| operand.name().is_none());
        for other in parameters.chain(numbers.map(|number| Operand::constant(&operand.ty, number)))
        {
            edit(&format!("{index} {:?}", other.source), &|it| {
                it.operands[index] = other.clone()
            });
        }
    }
    if matches!(instruction.op, Op::Br | Op::Switch) {
        for label in &instruction.labels {
            offer(format!("{place} {label}"), &|it| {
                it.always_branch(block, label)
            });
        }
    } else if instruction.has_effect() && !instruction.op.ends_block() {
        offer(format!("{place} drop"), &|it| {
            drop(it.blocks[block].instructions.remove(at))
        });
    }
    let (Some(name), Some(result)) = (&instruction.name, instruction.result()) else {
        return;
    };
    offer(format!("{place} result"), &|it| give(it, &result));
    let constants = [0, !0].map(|number| Operand::constant(&result.ty, number));
    let operands = instruction.operands.iter().filter(|it| it.ty == result.ty);
    for other in operands
        .chain(&constants)
        .filter(|it| it.source != Source::Poison)
    {
        offer(format!("{place} is {:?}", other.source), &|it| {
            it.replace_uses(name, other)
        });
    }
    if can_pass(function, &result.ty) {
        offer(format!("{place} parameter"), &|it| {
            let name = format_compact!("{name}.in");
            it.replace_uses(&place, &Operand::local(result.ty.clone(), name.clone()));
            let inreg = matches!(it.convention, Convention::Shader(_));
            it.parameters
                .push(Parameter::new(name, result.ty.clone(), inreg));
        });
    }
}

fn can_pass(function: &Function, ty: &Type) -> bool {
    let bits = Layout::default().bits(ty.element());
    match function.convention {
        _ if ty.is_aggregate() => false,
        Convention::Shader(_) => matches!(bits, 32 | 64),
        _ => matches!(bits, 8 | 16 | 32 | 64),
    }
}

/// Makes `value` what the function returns, or what it stores last.
fn give(function: &mut Function, value: &Operand) {
    let is_returned = function.result != Type::Void;
    let is_exit = |it: &&mut Instruction| match it.op {
        Op::Ret => is_returned,
        Op::Store(_) => !is_returned,
        _ => false,
    };
    let is_integer = matches!(value.ty.element(), Type::Int(_));
    let is_shader = matches!(function.convention, Convention::Shader(_));
    if (can_pass(function, &value.ty) || value.ty == Type::BOOL && !is_shader)
        && (is_integer || !is_shader)
        && let Some(exit) = function.instructions_mut().filter(is_exit).last()
    {
        exit.operands[0] = value.clone();
        if is_returned {
            function.result = value.ty.clone();
            (function.result_extension, function.result_promises) = Default::default();
        }
    }
}

/// The default convention, returning what a kernel stored last.
fn make_ordinary(function: &mut Function) {
    if function.convention == Convention::Kernel
        && let Some(block) = function.blocks.last_mut()
        && let [.., store, exit] = &mut block.instructions[..]
        && matches!((&store.op, &exit.op), (Op::Store(_), Op::Ret))
    {
        function.result = store.operands[0].ty.clone();
        exit.operands = vec![store.operands[0].clone()];
        block.instructions.remove(block.instructions.len() - 2);
    }
    function.convention = Convention::Default;
    function
        .parameters
        .iter_mut()
        .for_each(|it| it.inreg = false);
}

/// Each vector becomes its first lane, which is well formed if no operation crosses lanes.
fn make_scalar(function: &mut Function) {
    fn scalar(ty: &mut Type) {
        match ty {
            Type::Struct(fields, _) => fields.iter_mut().for_each(scalar),
            _ => *ty = ty.element().clone(),
        }
    }
    scalar(&mut function.result);
    function
        .parameters
        .iter_mut()
        .for_each(|it| scalar(&mut it.ty));
    for instruction in function.instructions_mut() {
        scalar(&mut instruction.ty);
        for operand in &mut instruction.operands {
            match (&operand.source, &operand.ty) {
                (Source::Members(lanes), Type::Vector(..)) => *operand = lanes[0].clone(),
                _ => scalar(&mut operand.ty),
            }
        }
        if let Op::Call(intrinsic, callee) = &mut instruction.op {
            *callee = intrinsic.callee(&instruction.ty, &instruction.operands);
        }
    }
}

/// Instructions first, then anything else that a reader has to take in.
fn cost(function: &Function) -> (usize, usize) {
    fn oddness(operand: &Operand) -> usize {
        match &operand.source {
            Source::Local(_) => 1,
            Source::Zero | Source::Bits(0) => 2,
            Source::Bits(1) => 3,
            Source::Members(lanes) => {
                4 + lanes.iter().filter(|lane| **lane != lanes[0]).count()
                    + lanes.first().map_or(0, oddness)
            }
            _ => 4,
        }
    }
    let details = function.instructions().map(|it| {
        let promises = usize::from(it.promises != Promises::default());
        let lanes = it.ty.leaves() as usize;
        it.flags.each().count() + promises + lanes + it.operands.iter().map(oddness).sum::<usize>()
    });
    let header = function.parameters.len()
        + function.attributes.len()
        + usize::from(function.convention != Convention::Default);
    (
        function.instructions().count(),
        details.sum::<usize>() + header,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shrunk(text: &str, fails: impl Fn(&str) -> bool) -> String {
        let start = Module::parse(text)
            .unwrap()
            .definitions
            .remove(0)
            .function
            .unwrap();
        let first = |all: &[Function]| Ok(all.iter().position(|it| fails(&it.to_string())));
        function(&start, first).unwrap().to_string()
    }

    #[test]
    fn only_what_the_fault_needs_is_left() {
        let text =
            "define amdgpu_kernel void @f(ptr addrspace(1) %out, <2 x i32> %a, i32 %b, i1 %c) {
            entry:
              %sum = add nsw <2 x i32> %a, <i32 5, i32 9>
              br i1 %c, label %left, label %join
            left:
              %product = mul nuw <2 x i32> %sum, <i32 77, i32 3>
              br label %join
            join:
              %either = phi <2 x i32> [ %product, %left ], [ %a, %entry ]
              %lane = extractelement <2 x i32> %either, i32 %b
              store i32 %lane, ptr addrspace(1) %out
              ret void
            }";
        assert_eq!(
            shrunk(text, |text| text.contains("mul") && text.contains("77")),
            "define i32 @f(i32 %p0) {\n  %v0 = mul i32 %p0, 77\n  ret i32 %v0\n}\n"
        );
    }
}
