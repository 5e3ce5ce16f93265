//! `wavecheck validate`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use super::options::Global;
use super::{Output, Status, warn_if_z3_is_unsupported};
use crate::campaign::hunt;
use crate::campaign::validation::{Origin, Validated, Validation};
use crate::diagnostic::Diagnostic;
use crate::input;
use crate::ir::{Definition, Module};
use crate::oracle::{Llc, Stop};
use crate::prove::{Decision, Solver, Verdict};
use crate::smt::{Budget, Cache};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("origin").args(["llc", "code"]).required(true)))]
pub struct Arguments {
    /// LLVM IR, as text
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The llc that compiles it
    #[arg(long, value_name = "EXE")]
    llc: Option<String>,
    /// An object or assembly file that was compiled from it with these flags
    #[arg(long, value_name = "FILE", visible_aliases = ["object", "asm"])]
    code: Option<PathBuf>,
    /// Only the function of this name
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// The solver's budget for each query, as z3's rlimit
    #[arg(long, value_name = "STEPS", default_value_t = Budget::default().0)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    budget: u32,
    /// llc's flags, such as -mtriple=amdgcn-- -mcpu=gfx900 -O0
    #[arg(last = true)]
    flags: Vec<String>,
}

#[derive(Serialize)]
struct Record<'r> {
    function: &'r str,
    line: usize,
    #[serde(flatten)]
    decision: &'r Decision,
    seconds: f64,
}

pub fn run(arguments: Arguments, global: &Global, output: &mut Output) -> Result<Status> {
    warn_if_z3_is_unsupported();
    let file = arguments.file.display().to_string();
    let module = Module::parse(&input::read_text(&arguments.file)?);
    let module = &module.map_err(|problem| Diagnostic {
        file: file.clone(),
        ..problem
    })?;
    let chosen = choose(module, &arguments.function, &file)?;
    let llc = (arguments.llc.as_ref()).map(|command| Llc::new(command, Stop::never()));
    let (llc, path) = (llc.transpose()?, arguments.code.unwrap_or_default());
    let (name, code);
    let origin = match &llc {
        Some(llc) => Origin::Llc(llc),
        None => {
            (name, code) = (path.display().to_string(), input::read_bytes(&path)?);
            Origin::File(&name, &code)
        }
    };
    let validation = Validation {
        spec: &global.spec()?,
        module,
        origin,
        flags: &arguments.flags,
        solver: &Solver::new(Budget(arguments.budget), Cache::default(), None),
    };
    let progress = ProgressBar::new(chosen.len() as u64);
    let all = validation.run(&chosen, &|| progress.inc(1));
    progress.finish_and_clear();
    let all = all?;
    all.iter().try_for_each(|it| print(it, &file, output))?;
    let status = summarise(&all, output)?;
    if let Some(llc) = &llc {
        output.flush()?;
        store(&validation, llc, &all, global, output)?;
    }
    Ok(status)
}

/// The verdicts stand even if the corpus cannot take them.
fn store(
    validation: &Validation,
    llc: &Llc,
    all: &[Validated],
    global: &Global,
    output: &mut Output,
) -> Result<()> {
    let findings = all
        .par_iter()
        .filter_map(|it| validation.finding(llc, it).transpose());
    let stored = findings.collect::<Result<Vec<_>>>().and_then(|findings| {
        hunt::record(&global.db, validation.spec, llc, &findings).map(|()| findings.len())
    });
    match stored {
        Ok(0) => {}
        Ok(_) => output.line(format_args!(
            "The findings are in {}, shrunk. To see them: wavecheck corpus show",
            global.db.display()
        ))?,
        Err(error) => eprintln!("warning: the findings are not kept: {error:#}"),
    }
    Ok(())
}

fn choose<'m>(module: &'m Module, names: &[String], file: &str) -> Result<Vec<&'m Definition>> {
    let all = &module.definitions;
    ensure!(!all.is_empty(), "{file} defines no function");
    for name in names {
        ensure!(
            all.iter().any(|it| it.name == *name),
            "{file} does not define `{name}`"
        );
    }
    Ok(Vec::from_iter(
        all.iter()
            .filter(|it| names.is_empty() || names.contains(&it.name)),
    ))
}

fn print(validated: &Validated, file: &str, output: &mut Output) -> Result<()> {
    let (Definition { name, line, .. }, decision) = (validated.definition, &validated.decision);
    output.record(Record {
        function: name,
        line: *line,
        decision,
        seconds: validated.time.as_secs_f64(),
    })?;
    let reason = decision.reason.as_ref().map(|reason| format!(": {reason}"));
    let (verdict, reason) = (decision.verdict, reason.unwrap_or_default());
    output.line(format_args!("{file}:{line}: {name} is {verdict}{reason}"))?;
    if let Some(example) = decision
        .counterexample
        .as_ref()
        .or(decision.unconfirmed.as_ref())
    {
        output.line(example)?;
        for assumption in &decision.assumptions {
            output.line(format_args!("  note: {assumption}"))?;
        }
    }
    Ok(())
}

fn summarise(all: &[Validated], output: &mut Output) -> Result<Status> {
    use Verdict::*;
    let with = |verdict| all.iter().filter(move |it| it.decision.verdict == verdict);
    let (mut summary, mut parts) = (json!({ "functions": all.len() }), Vec::new());
    for verdict in [Proved, Refuted, Unknown, Unsupported, Vacuous] {
        let count = with(verdict).count();
        summary[verdict.to_string()] = count.into();
        parts.extend((count > 0).then(|| format!("{count} {verdict}")));
    }
    output.summary(summary)?;
    output.line(parts.join(", "))?;
    let mut assumptions = Vec::from_iter(with(Proved).flat_map(|it| &it.decision.assumptions));
    assumptions.sort_unstable();
    assumptions.dedup();
    for assumption in assumptions {
        output.line(format_args!("note: {assumption}"))?;
    }
    let is_wrong = with(Refuted).next().is_some() || all.iter().any(Validated::crashes_llc);
    Ok(Status::new(
        is_wrong,
        with(Unknown).chain(with(Unsupported)).next().is_some(),
    ))
}
