//! llc neither crashes on a function nor changes what it does.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};

use crate::finding::{Case, Compilation, Disagreement, Evidence, Outcome, Severity};
use crate::ir::{Function, Module, module_text};
use crate::object::Routine;
use crate::oracle::{Compiled, Llc, llvm_mc_flags};
use crate::prove::function::{self, Effort, Subject};
use crate::prove::{Decision, Solver, Step, Verdict};
use crate::spec::Target;
use crate::symbolic::Semantics;

pub const HANGS: &str = "it does not finish";

/// One llc, with one set of flags.
#[derive(Clone)]
pub struct Compiler<'a> {
    pub llc: &'a Llc,
    pub semantics: &'a Semantics<'a>,
    pub solver: &'a Solver,
    pub flags: Vec<String>,
}

#[derive(Clone)]
pub enum Built {
    Code(Routine),
    /// Or it hung.
    Crashed(String),
    Refused(String),
}

/// The triple, the processor and its features.
pub fn target_flags(target: &Target) -> Vec<String> {
    let triple = match target.descends_from("evergreen") {
        true => "-mtriple=r600--",
        false => "-mtriple=amdgcn--",
    };
    let mut flags = llvm_mc_flags(target);
    flags[0] = triple.to_owned();
    flags
}

impl Compiler<'_> {
    pub fn with_flags(&self, flags: Vec<String>) -> Self {
        Compiler {
            flags,
            ..self.clone()
        }
    }

    /// Why llc can compile nothing with these flags.
    pub fn objection(&self) -> Result<Option<String>> {
        Ok(match self.llc.compile("", &self.flags)? {
            Compiled::Object(_) => None,
            Compiled::Refused(why) | Compiled::Crashed(why) => Some(why),
            Compiled::TimedOut => Some(HANGS.to_owned()),
        })
    }

    /// With one start of llc, unless some of them make it fail.
    pub fn build(&self, functions: &[Function]) -> Result<Vec<Built>> {
        let name = |(index, function): (usize, &Function)| Function {
            name: format!("f{index}"),
            ..function.clone()
        };
        self.build_named(&Vec::from_iter(functions.iter().enumerate().map(name)))
    }

    fn build_named(&self, functions: &[Function]) -> Result<Vec<Built>> {
        if functions.is_empty() {
            return Ok(Vec::new());
        }
        let names = functions.iter().map(|function| function.name.as_str());
        let built = self.build_text(&module_text(functions, self.llc.major()), names)?;
        let (Built::Crashed(message) | Built::Refused(message)) = &built[0] else {
            return Ok(built);
        };
        if functions.len() == 1 {
            return Ok(built);
        }
        // The one that the message names is most likely to blame, and it is tried alone.
        let words: BTreeSet<&str> = message.split(|c: char| !c.is_alphanumeric()).collect();
        let (before, after) = match functions.iter().position(|it| words.contains(&*it.name)) {
            Some(named) => (named, named + 1),
            None => (functions.len() / 2, functions.len() / 2),
        };
        let parts = [
            &functions[..before],
            &functions[before..after],
            &functions[after..],
        ];
        let parts = parts.into_iter().map(|part| self.build_named(part));
        Ok(parts.collect::<Result<Vec<_>>>()?.concat())
    }

    /// If llc fails, it does so for every name.
    fn build_text<'n>(
        &self,
        text: &str,
        names: impl Iterator<Item = &'n str>,
    ) -> Result<Vec<Built>> {
        let failure = match self.llc.compile(text, &self.flags)? {
            Compiled::Object(object) => {
                let isa = self.semantics.isa();
                let routines = function::routines(&object, isa.spec(), isa.target());
                let mut routines =
                    routines.with_context(|| format!("cannot use what {} wrote", self.llc))?;
                let take = |name| match routines.remove(name) {
                    Some(Ok(routine)) => Built::Code(routine),
                    Some(Err(why)) => Built::Refused(why),
                    None => Built::Refused("the machine code has no symbol for it".to_owned()),
                };
                return Ok(names.map(take).collect());
            }
            Compiled::Refused(why) => Built::Refused(why),
            Compiled::Crashed(how) => Built::Crashed(how),
            Compiled::TimedOut => Built::Crashed(HANGS.to_owned()),
        };
        Ok(names.map(|_| failure.clone()).collect())
    }

    pub fn decide(&self, function: &Function, built: &Built, effort: Effort) -> Decision {
        let routine = match built {
            Built::Code(routine) => routine,
            Built::Crashed(how) => {
                return Decision::new(Verdict::Unsupported, format!("llc crashes on it: {how}"));
            }
            Built::Refused(why) => {
                return Decision::new(Verdict::Unsupported, format!("llc refuses it: {why}"));
            }
        };
        let subject = Subject {
            semantics: self.semantics,
            function,
            routine,
        };
        function::validate(&subject, self.solver, effort)
    }

    /// Compiles and decides a function alone.
    pub fn judge(&self, function: &Function, effort: Effort) -> Result<Decision> {
        let built = self.build(std::slice::from_ref(function))?;
        Ok(self.decide(function, &built[0], effort))
    }

    /// `None` unless it is refuted. The caller may know a better cause and title.
    pub fn miscompile(
        &self,
        case: &Compilation,
        decision: &Decision,
    ) -> Result<Option<Disagreement>> {
        let Some(example) = &decision.counterexample else {
            return Ok(None);
        };
        let steps = example.registers.iter().chain(&example.target_steps);
        let step = |step: &Step| match step.value.as_str() {
            "" => step.text.clone(),
            value => format!("{}  -> {value}", step.text),
        };
        let mut evidence = Evidence {
            instructions: steps.map(step).collect(),
            listing: self.listing(&text_for(self.llc, &case.ir))?,
            ..evidence(case)
        };
        for (name, number) in &example.inputs {
            evidence.input(name, format_args!("{number:#x}"));
        }
        match &example.effect {
            Some(effect) => evidence.result("effect", effect),
            None => {
                evidence.result("source", format_args!("{:#x}", example.source));
                evidence.result("machine", format_args!("{:#x}", example.target));
            }
        }
        if !decision.assumptions.is_empty() {
            evidence.result("note", decision.assumptions.join("\n"));
        }
        Ok(Some(Disagreement {
            cause: format!("{}\n{}", case.flags.join(" "), case.ir),
            severity: Severity::High,
            title: format!("llc miscompiles a function for {}", case.target),
            opcodes: example.opcodes.clone(),
            evidence,
        }))
    }

    /// The instructions alone.
    fn listing(&self, text: &str) -> Result<Vec<String>> {
        let Compiled::Object(assembly) = self.llc.assembly(text, &self.flags)? else {
            return Ok(Vec::new());
        };
        let assembly = String::from_utf8_lossy(&assembly);
        let code = assembly
            .lines()
            .take_while(|line| !line.starts_with(".Lfunc_end"));
        let code = code
            .filter(|line| line.starts_with([' ', '\t']))
            .filter_map(|line| line.split(';').next());
        let code = code
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('.'));
        Ok(code.map(str::to_owned).collect())
    }

    pub fn case(&self, ir: String) -> Compilation {
        let target = self.semantics.isa().target();
        Compilation {
            target: target.processor.to_string(),
            mattr: target.attributes(),
            flags: self.flags.clone(),
            ir,
        }
    }
}

/// Runs a stored miscompile or crash again. `semantics` is for its target.
pub fn replay_compilation(semantics: &Semantics<'_>, llc: &Llc, case: &Case) -> Result<Outcome> {
    let Some(stored) = case.compilation() else {
        bail!("a finding of the kind `{}` is not llc's", case.kind());
    };
    if let Some(flag) = stored.flags.iter().find(|flag| !is_harmless(flag)) {
        return Ok(Outcome::Declined(format!(
            "llc is not given the flag `{flag}` from a corpus"
        )));
    }
    let function = match stored_function(&stored.ir) {
        Ok(function) => function,
        Err(why) => return Ok(Outcome::Declined(why)),
    };
    let compiler = Compiler {
        llc,
        semantics,
        solver: &Solver::default(),
        flags: stored.flags.clone(),
    };
    let built = compiler
        .build_text(
            &text_for(llc, &stored.ir),
            [function.name.as_str()].into_iter(),
        )?
        .remove(0);
    Ok(match (case, &built) {
        (Case::LlcCrash(_), Built::Code(_)) => Outcome::Agreed,
        (Case::LlcCrash(_), Built::Crashed(how)) => crash(stored, how).into(),
        _ => {
            let decision = compiler.decide(&function, &built, Effort::Prove);
            match (compiler.miscompile(stored, &decision)?, decision.verdict) {
                (Some(found), _) => found.into(),
                (_, Verdict::Proved) => Outcome::Agreed,
                (_, verdict) => Outcome::Declined(format!(
                    "it is {verdict}: {}",
                    decision.reason.unwrap_or_default()
                )),
            }
        }
    })
}

/// Text that wavecheck printed can be printed for another release. A user's has to stay as it is.
fn text_for(llc: &Llc, ir: &str) -> String {
    match stored_function(ir) {
        Ok(function) if function.to_string() == ir => module_text([&function], llc.major()),
        _ => ir.to_owned(),
    }
}

pub fn stored_function(ir: &str) -> Result<Function, String> {
    let module = Module::parse(ir)
        .map_err(|problem| format!("its IR cannot be read: {}", problem.message))?;
    let definition = module
        .definitions
        .into_iter()
        .next()
        .ok_or("its IR defines no function")?;
    definition
        .function
        .map_err(|construct| format!("its IR has {construct}"))
}

/// A corpus may come from anyone, and other flags make llc load a library or write a file.
fn is_harmless(flag: &str) -> bool {
    let Some(flag) = flag
        .strip_prefix('-')
        .map(|flag| flag.trim_start_matches('-'))
    else {
        return false;
    };
    let (name, value) = flag.split_once('=').unwrap_or((flag, "1"));
    let is_switch = matches!(value, "true" | "false") || value.parse::<i32>().is_ok();
    let switches = [
        "O",
        "global-isel",
        "new-reg-bank-select",
        "verify-machineinstrs",
        "amdgpu-",
        "r600-",
    ];
    matches!(name, "mtriple" | "march" | "mcpu" | "mattr")
        || is_switch
            && switches.iter().any(|prefix| name.starts_with(prefix))
            && !name.contains("print")
}

fn evidence(case: &Compilation) -> Evidence {
    Evidence {
        ir: case.ir.clone(),
        target: case.flags.join(" "),
        ..Evidence::default()
    }
}

pub fn crash(case: &Compilation, how: &str) -> Disagreement {
    let (mut evidence, cause) = (evidence(case), crash_cause(how));
    evidence.result("llc", how);
    Disagreement {
        title: format!("llc crashes: {cause}"),
        cause,
        severity: Severity::Medium,
        opcodes: Vec::new(),
        evidence,
    }
}

/// The message, without the function, the operands and the numbers that it names.
pub fn crash_cause(how: &str) -> String {
    let how = how.split(" on `").next().unwrap_or(how);
    let (message, pass) = how.split_once(", in the pass ").unwrap_or((how, ""));
    let message = match message.split_once(" = ") {
        Some((before, after)) => {
            let complaint = before.split(['%', '$']).next().unwrap_or(before);
            let operation = after
                .split([' ', '<'])
                .find(|word| !matches!(*word, "nuw" | "nsw" | "exact" | "disjoint" | "nneg"));
            let complaint = complaint
                .split(": ")
                .take_while(|part| !part.contains(|c: char| c.is_ascii_digit()));
            format!(
                "{}: {}",
                Vec::from_iter(complaint)
                    .join(": ")
                    .trim_end_matches([':', ' ']),
                operation.unwrap_or_default()
            )
        }
        None => message
            .split(" (in function")
            .next()
            .unwrap_or(message)
            .to_owned(),
    };
    match pass {
        "" => message,
        pass => format!("{message}, in the pass {pass}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_crash_has_one_cause_whatever_it_was_compiling() {
        for (how, cause) in [
            (
                "SIGABRT: LLVM ERROR: Cannot select: 0x55d0: i16 = nsw fshr t2, t4, in the pass `ISel` on `f7`",
                "SIGABRT: LLVM ERROR: Cannot select: fshr, in the pass `ISel`",
            ),
            (
                "SIGABRT: LLVM ERROR: cannot select: %5:vgpr(s16) = G_ABS %1 (in function: f3)",
                "SIGABRT: LLVM ERROR: cannot select: G_ABS",
            ),
            (
                "SIGSEGV, in the pass `Fold` on `f0`",
                "SIGSEGV, in the pass `Fold`",
            ),
        ] {
            assert_eq!(crash_cause(how), cause);
        }
    }

    #[test]
    fn a_stored_flag_can_only_choose_code() {
        for flag in [
            "-O0",
            "--mcpu=gfx900",
            "-global-isel-abort=2",
            "-amdgpu-sdwa-peephole=false",
        ] {
            assert!(is_harmless(flag), "{flag}");
        }
        for flag in [
            "-load=a.so",
            "-o",
            "a.ll",
            "@more",
            "-amdgpu-module-splitting-print-module-dotcfg=1",
        ] {
            assert!(!is_harmless(flag), "{flag}");
        }
    }
}
