//! From a function that goes wrong to a finding: the smallest function, the plainest flags, and
//! the cause.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use anyhow::Result;
use fastrand::Rng;

use super::batch::GLOBAL_ISEL;
use super::cause;
use crate::check::{self, Built, Compiler, HANGS};
use crate::finding::{Case, Finding};
use crate::ir::Function;
use crate::prove::function::Effort;
use crate::prove::{Decision, Verdict};
use crate::shrink;

/// What the hunt has found so far. Shrinking costs as much as hundreds of functions, and the
/// commonest fault would take all the time.
#[derive(Default)]
pub struct Triage {
    /// The kinds of operation and the opcodes of each smallest miscompile.
    miscompiles: Mutex<Vec<BTreeSet<String>>>,
    /// By cause and processor.
    crashes: Mutex<HashMap<(String, String), Finding>>,
}

fn traits(compiler: &Compiler, function: &Function, opcodes: &[String]) -> BTreeSet<String> {
    let is_telling = |opcode: &&String| {
        !["mov", "wait", "setpc", "delay", "nop"]
            .iter()
            .any(|idle| opcode.contains(idle))
    };
    let selector = compiler
        .flags
        .iter()
        .filter(|flag| GLOBAL_ISEL.contains(&flag.as_str()));
    let families = cause::families(function).into_iter().map(str::to_owned);
    families
        .chain(opcodes.iter().filter(is_telling).chain(selector).cloned())
        .collect()
}

impl Triage {
    /// The more often a function's traits have led to a finding, the less often it is shrunk.
    pub fn miscompile(
        &self,
        compiler: &Compiler,
        function: &Function,
        decision: &Decision,
        dice: &mut Rng,
    ) -> Result<Option<Finding>> {
        let known = || self.miscompiles.lock().expect("no holder panics");
        let opcodes = decision
            .counterexample
            .as_ref()
            .map_or(&[][..], |example| &example.opcodes);
        let own = traits(compiler, function, opcodes);
        let likes = known()
            .iter()
            .filter(|traits| traits.is_subset(&own))
            .count();
        if dice.usize(..=likes * likes) > 0 {
            return Ok(None);
        }
        let Some((finding, traits)) =
            shrunk_miscompile(compiler, function, &[Effort::Test, Effort::Prove])?
        else {
            return Ok(None);
        };
        known().push(traits);
        Ok(Some(finding))
    }

    /// Each cause is shrunk once for each processor.
    pub fn crash(
        &self,
        compiler: &Compiler,
        function: &Function,
        how: &str,
    ) -> Result<Option<Finding>> {
        let known = || self.crashes.lock().expect("no holder panics");
        let key = (
            check::crash_cause(how),
            compiler.semantics.isa().target().processor.to_string(),
        );
        if let Some(finding) = known().get(&key) {
            return Ok(Some(finding.clone()));
        }
        // What was smallest on another processor saves shrinking again.
        let elsewhere = known()
            .iter()
            .find(|(other, _)| other.0 == key.0)
            .map(|(_, it)| it.smallest.clone());
        let small = elsewhere.and_then(|case| check::stored_function(&case.compilation()?.ir).ok());
        let finding = shrunk_crash(compiler, function, small, how)?;
        known().insert(key, finding.clone());
        Ok(Some(finding))
    }
}

fn named(function: &Function) -> Function {
    Function {
        name: "f".to_owned(),
        ..function.clone()
    }
}

/// Without the selector and the level, if the fault does not need them.
fn plainest<'a>(
    compiler: &Compiler<'a>,
    fails: impl Fn(&Compiler) -> Result<bool>,
) -> Result<Compiler<'a>> {
    let mut best = compiler.clone();
    for prefix in ["-global-isel", "-O"] {
        let fewer = best.flags.iter().filter(|flag| !flag.starts_with(prefix));
        let plainer = best.with_flags(fewer.cloned().collect());
        if plainer.flags != best.flags && fails(&plainer)? {
            best = plainer;
        }
    }
    Ok(best)
}

/// By the first of the efforts that refutes the function alone. `None` if none does.
fn shrunk_miscompile(
    compiler: &Compiler,
    original: &Function,
    efforts: &[Effort],
) -> Result<Option<(Finding, BTreeSet<String>)>> {
    let refutes = |compiler: &Compiler, function: &Function, effort| {
        anyhow::Ok(compiler.judge(function, effort)?.verdict == Verdict::Refuted)
    };
    for &effort in efforts {
        if !refutes(compiler, original, effort)? {
            continue;
        }
        let first_refuted = |candidates: &[Function]| {
            let mut built = candidates.iter().zip(compiler.build(candidates)?);
            Ok(built.position(|(function, built)| {
                compiler.decide(function, &built, effort).verdict == Verdict::Refuted
            }))
        };
        let smallest = named(&shrink::ir::function(original, first_refuted)?);
        let plain = plainest(compiler, |compiler| refutes(compiler, &smallest, effort))?;
        let case = plain.case(smallest.to_string());
        let decision = plain.judge(&smallest, effort)?;
        let (Some(mut found), Some(example)) = (
            plain.miscompile(&case, &decision)?,
            &decision.counterexample,
        ) else {
            break;
        };
        found.title = cause::describe(&plain, &smallest, example, effort)?;
        found.cause.clone_from(&found.title);
        let traits = traits(&plain, &smallest, &found.opcodes);
        let finding = Finding {
            original: Case::Miscompile(compiler.case(original.to_string())),
            ..Finding::new(Case::Miscompile(case), found)
        };
        return Ok(Some((finding, traits)));
    }
    Ok(None)
}

/// `small` is a function that may crash it in the same way.
fn shrunk_crash(
    compiler: &Compiler,
    original: &Function,
    small: Option<Function>,
    how: &str,
) -> Result<Finding> {
    let cause = check::crash_cause(how);
    let crashes = |compiler: &Compiler, function: &Function| {
        let built = compiler.build(std::slice::from_ref(function))?;
        anyhow::Ok(matches!(&built[0], Built::Crashed(how) if check::crash_cause(how) == cause))
    };
    let first_crashing = |candidates: &[Function]| {
        let mut tried = candidates
            .iter()
            .map(|function| crashes(compiler, function))
            .enumerate();
        tried
            .find_map(|(index, crashes)| crashes.map(|it| it.then_some(index)).transpose())
            .transpose()
    };
    // Each try at a hang would take llc's whole time limit.
    let (smallest, plain) = match small {
        _ if how == HANGS => (named(original), compiler.clone()),
        small => {
            let smallest = match small {
                Some(small) if crashes(compiler, &small)? => small,
                _ => named(&shrink::ir::function(original, first_crashing)?),
            };
            let plain = plainest(compiler, |compiler| crashes(compiler, &smallest))?;
            (smallest, plain)
        }
    };
    let case = plain.case(smallest.to_string());
    let found = check::crash(&case, how);
    Ok(Finding {
        original: Case::LlcCrash(compiler.case(original.to_string())),
        ..Finding::new(Case::LlcCrash(case), found)
    })
}

/// For a user's function that is refuted or crashes llc. `text` is a module that defines only it,
/// and is stored as it is if the fault needs more of it than the function itself.
pub fn finding_of_validation(
    compiler: &Compiler,
    function: &Function,
    text: String,
    decision: &Decision,
) -> Result<Option<Finding>> {
    if decision.verdict != Verdict::Refuted {
        return match &compiler.build(std::slice::from_ref(function))?[0] {
            Built::Crashed(how) => shrunk_crash(compiler, function, None, how).map(Some),
            _ => Ok(None),
        };
    }
    if let Some((finding, _)) = shrunk_miscompile(compiler, function, &[Effort::Test])? {
        return Ok(Some(finding));
    }
    let case = compiler.case(text);
    Ok(compiler
        .miscompile(&case, decision)?
        .map(|found| Finding::new(Case::Miscompile(case), found)))
}
