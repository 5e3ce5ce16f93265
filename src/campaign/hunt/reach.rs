//! Whether llc really selects a refuted pattern, and gives wrong code with it.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::batch::GLOBAL_ISEL;
use crate::check::{Compiler, target_flags};
use crate::codec::Isa;
use crate::finding::{Case, Finding};
use crate::generate::ir::{Repertoire, Wrapper, of_pattern};
use crate::ir::Function;
use crate::oracle::Llc;
use crate::prove::function::Effort;
use crate::prove::{self, Counterexample, Solver, Step, Verdict};
use crate::spec::Spec;
use crate::symbolic::Semantics;
use crate::tablegen::llvm::Pattern;

/// A pattern may match in hundreds of ways, by its operands' order and modifiers.
const MOST_VARIANTS: usize = 24;

#[derive(Serialize)]
pub struct Reach {
    /// `None` if that could not be decided.
    pub reached: Option<bool>,
    pub reason: String,
    /// A function that is miscompiled, or else the first that was tried.
    pub ir: Option<String>,
    pub flags: Vec<String>,
    #[serde(skip)]
    pub finding: Option<Finding>,
}

impl Reach {
    fn new(reached: Option<bool>, reason: String) -> Reach {
        Reach {
            reached,
            reason,
            ir: None,
            flags: Vec::new(),
            finding: None,
        }
    }

    fn with(self, compiler: &Compiler, function: &Function) -> Reach {
        Reach {
            ir: Some(function.to_string()),
            flags: compiler.flags.clone(),
            ..self
        }
    }
}

/// The pattern's source becomes functions, with the counterexample's immediates. They are compiled
/// for its processor, with each selector, optimised and not. `None` if it has no counterexample.
pub fn reach(
    spec: &Arc<Spec>,
    llc: &Llc,
    solver: &Solver,
    pattern: &Pattern,
    proof: &prove::Outcome,
) -> Result<Option<Reach>> {
    let Some(example) = &proof.decision.counterexample else {
        return Ok(None);
    };
    let isa = Isa::new(spec.clone(), spec.target(&example.mcpu, &example.mattr)?)?;
    let (semantics, repertoire) = (Semantics::new(&isa)?, Repertoire::new(&isa, llc.major()));
    let base = Compiler {
        llc,
        semantics: &semantics,
        solver,
        flags: target_flags(isa.target()),
    };
    let functions = match (base.objection()?, functions(pattern, example, &repertoire)) {
        (Some(why), _) | (_, Err(why)) => return Ok(Some(Reach::new(None, why))),
        (None, Ok(functions)) => functions,
    };
    let level = ["-O0"];
    let settings = [
        &[][..],
        &level,
        &GLOBAL_ISEL,
        &[&GLOBAL_ISEL[..], &level].concat(),
    ]
    .map(<[&str]>::to_vec);
    // llc may fold what computes the operands.
    let mnemonics = example.target_steps.iter().flat_map(Step::mnemonics);
    let (root, mut doubt) = (mnemonics.filter(|it| is_telling(it)).last(), None);
    for more in &settings[..if repertoire.is_r600 { 2 } else { 4 }] {
        let compiler = base.with_flags(
            base.flags
                .iter()
                .cloned()
                .chain(more.iter().map(|&it| it.to_owned()))
                .collect(),
        );
        for (function, built) in functions.iter().zip(compiler.build(&functions)?) {
            let (decision, case) = (
                compiler.decide(function, &built, Effort::Prove),
                compiler.case(function.to_string()),
            );
            let (verdict, reason) = (
                decision.verdict,
                decision.reason.clone().unwrap_or_default(),
            );
            let why = match compiler.miscompile(&case, &decision)? {
                Some(mut found) if root.iter().all(|it| found.opcodes.contains(it)) => {
                    found.title = format!("llc reaches the refuted pattern at {}", proof.location);
                    found.cause = format!("pattern {}", proof.id);
                    return Ok(Some(Reach {
                        finding: Some(Finding::new(Case::Miscompile(case), found)),
                        ..Reach::new(Some(true), reason).with(&compiler, function)
                    }));
                }
                Some(_) => format!("it is miscompiled, but with other instructions: {reason}"),
                None if matches!(verdict, Verdict::Proved | Verdict::Vacuous) => continue,
                None => format!("it is {verdict}: {reason}"),
            };
            doubt.get_or_insert_with(|| Reach::new(None, why).with(&compiler, function));
        }
    }
    let reason = format!(
        "the code for each of {} functions is proved right",
        functions.len()
    );
    Ok(doubt.or_else(|| Some(Reach::new(Some(false), reason).with(&base, &functions[0]))))
}

/// The prover adds moves, waits and control flow of its own around a pattern's instructions.
fn is_telling(opcode: &str) -> bool {
    let is_own = |part| opcode.to_lowercase().contains(part);
    !["mov", "wait", "v_perm_b32", "cf_"].into_iter().any(is_own)
}

fn functions(
    pattern: &Pattern,
    example: &Counterexample,
    repertoire: &Repertoire,
) -> Result<Vec<Function>, String> {
    let immediate = |name: &str| {
        let (_, number) = example
            .inputs
            .iter()
            .find(|(input, _)| input.trim_start_matches('$') == name)?;
        Some(
            number
                .words()
                .iter()
                .rev()
                .fold(0, |high, &word| high << 32 | u128::from(word)),
        )
    };
    let wrappers = if repertoire.is_r600 {
        &[Wrapper::Kernel][..]
    } else {
        &[Wrapper::Function, Wrapper::Shader]
    };
    let (mut functions, mut obstacle) = (Vec::new(), "it never matches".to_owned());
    for variant in pattern.variants().iter().flatten().take(MOST_VARIANTS) {
        for &wrapper in wrappers {
            match of_pattern(variant.source(), wrapper, repertoire, &immediate) {
                Ok(function) if !functions.contains(&function) => functions.push(function),
                Ok(_) => {}
                Err(node) => obstacle = format!("IR has nothing for {node}"),
            }
        }
    }
    if functions.is_empty() {
        Err(obstacle)
    } else {
        Ok(functions)
    }
}
