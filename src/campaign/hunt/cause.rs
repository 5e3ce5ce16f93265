//! What tells one miscompile from another: the selector, the pass that breaks the code, and the
//! kinds of operation that the smallest function needs.
//!
//! Types, constants and processors are left out, since one fault shows with many of each.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::check::Compiler;
use crate::ir::{
    Cast, FloatOperator, Function, Instruction, IntegerOp, Intrinsic, Op, module_text,
};
use crate::prove::function::Effort;
use crate::prove::{Counterexample, Verdict};

/// Nearly any fault needs some of these around it, so they count only where there is nothing else.
const COMMON: [&str; 7] = [
    "logic",
    "shifts",
    "sums",
    "comparisons",
    "selects",
    "vectors",
    "extensions",
];

pub fn families(function: &Function) -> BTreeSet<&'static str> {
    function.instructions().filter_map(family).collect()
}

fn family(instruction: &Instruction) -> Option<&'static str> {
    use Intrinsic::*;
    Some(match instruction.op {
        Op::Integer(IntegerOp::And | IntegerOp::Or | IntegerOp::Xor) => "logic",
        Op::Integer(IntegerOp::Shl | IntegerOp::LShr | IntegerOp::AShr) => "shifts",
        Op::Integer(IntegerOp::Add | IntegerOp::Sub) => "sums",
        Op::Integer(IntegerOp::Mul) => "products",
        Op::Integer(_) => "divisions",
        Op::ICmp(_) => "comparisons",
        Op::Select => "selects",
        Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => "vectors",
        Op::Cast(Cast::Trunc | Cast::ZExt | Cast::SExt) => "extensions",
        Op::Cast(Cast::FpToSi | Cast::FpToUi) => "conversions from floats",
        Op::Cast(Cast::SiToFp | Cast::UiToFp) => "conversions to floats",
        Op::Float(FloatOperator::Neg) | Op::Call(FAbs, _) => "float signs",
        Op::Float(_) => "float arithmetic",
        Op::Br | Op::Switch | Op::Phi => "branches",
        Op::GetElementPtr(_) => "offsets",
        Op::Call(SMin | SMax | UMin | UMax, _) => "minima and maxima",
        Op::Call(UAddO | USubO, _) => "carries",
        Op::Call(SAddO | SSubO, _) => "signed overflows",
        Op::Call(Fshl | Fshr, _) => "funnel shifts",
        Op::Call(MinNum | MaxNum, _) => "minnum and maxnum",
        Op::Call(Minimum | Maximum, _) => "minimum and maximum",
        Op::Call(MinimumNum | MaximumNum, _) => "minimumnum and maximumnum",
        // These only carry values in and out.
        Op::Ret | Op::Store(_) | Op::Cast(Cast::Bit) | Op::ExtractValue(_) | Op::Call(ItemX, _) => {
            return None;
        }
        _ => instruction.op.keyword(),
    })
}

/// A title, which is the cause too.
pub fn describe(
    compiler: &Compiler,
    function: &Function,
    example: &Counterexample,
    effort: Effort,
) -> Result<String> {
    let has_flag = |ending| compiler.flags.iter().any(|flag| flag.ends_with(ending));
    let selector = match compiler.semantics.isa().target().descends_from("evergreen") {
        true => "R600",
        false if has_flag("-global-isel") => "GlobalISel",
        false => "SelectionDAG",
    };
    let level = if has_flag("-O0") { " at -O0" } else { "" };
    let pass = guilty_pass(compiler, function, effort)?;
    let pass = pass.map_or(String::new(), |pass| format!(", from the pass `{pass}` on"));
    let effect = example.effect.as_deref().unwrap_or_default();
    // Which operations needed the register is beside the point.
    if effect.starts_with("the caller's") {
        return Ok(format!(
            "{selector}{level} changes a register of the caller's{pass}"
        ));
    }
    let mut families = families(function);
    if families.iter().any(|family| !COMMON.contains(family)) {
        families.retain(|family| !COMMON.contains(family));
    } else if families.len() > 1 {
        families.remove("extensions");
    }
    let what = match families.is_empty() {
        true => "a move".to_owned(),
        false => Vec::from_iter(families).join(", "),
    };
    Ok(format!("{selector}{level} miscompiles {what}{pass}"))
}

/// `None` if the code is wrong even without any pass that llc can skip.
fn guilty_pass(compiler: &Compiler, function: &Function, effort: Effort) -> Result<Option<String>> {
    let text = module_text([function], compiler.llc.major());
    let mut passes = compiler.llc.optional_passes(&text, &compiler.flags)?;
    let is_wrong = |count: usize| {
        let flags = [
            compiler.flags.clone(),
            vec![format!("-opt-bisect-limit={count}")],
        ]
        .concat();
        anyhow::Ok(compiler.with_flags(flags).judge(function, effort)?.verdict == Verdict::Refuted)
    };
    if passes.is_empty() || is_wrong(0)? {
        return Ok(None);
    }
    let (mut right, mut wrong) = (0, passes.len());
    while wrong - right > 1 {
        let middle = right.midpoint(wrong);
        *(if is_wrong(middle)? {
            &mut wrong
        } else {
            &mut right
        }) = middle;
    }
    Ok(Some(passes.swap_remove(right)))
}

/// So that reasons which differ only in a register or a place are counted together.
pub fn without_numbers(reason: &str) -> String {
    let is_numbered =
        |word: &str| word.contains(|c: char| c.is_ascii_digit()) && !word.contains('_');
    let words = reason
        .split(' ')
        .map(|word| if is_numbered(word) { "N" } else { word });
    Vec::from_iter(words.take(16)).join(" ")
}
