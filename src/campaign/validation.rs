//! Gets the machine code of each function of a module, and validates it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::hunt::finding_of_validation;
use crate::check::{Compiler, target_flags};
use crate::codec::Isa;
use crate::finding::Finding;
use crate::input;
use crate::ir::{Definition, Module};
use crate::object::{Routines, is_container};
use crate::oracle::{Compiled, Llc};
use crate::prove::function::{self, Effort, Subject};
use crate::prove::{Decision, Solver, Verdict};
use crate::spec::{Spec, Target};
use crate::symbolic::Semantics;

const CRASHES: &str = "llc crashes on it";

/// Where the machine code comes from.
pub enum Origin<'o> {
    Llc(&'o Llc),
    /// An object or assembly file, with its name.
    File(&'o str, &'o [u8]),
}

pub struct Validation<'v> {
    pub spec: &'v Arc<Spec>,
    pub module: &'v Module,
    pub origin: Origin<'v>,
    pub flags: &'v [String],
    pub solver: &'v Solver,
}

pub struct Validated<'v> {
    pub definition: &'v Definition,
    pub decision: Decision,
    pub time: Duration,
}

impl Validated<'_> {
    pub fn crashes_llc(&self) -> bool {
        (self.decision.reason.as_ref()).is_some_and(|reason| reason.starts_with(CRASHES))
    }
}

impl<'v> Validation<'v> {
    /// In the order of the file. `tick` is called as each is decided.
    pub fn run(
        &self,
        chosen: &[&'v Definition],
        tick: &(dyn Fn() + Sync),
    ) -> Result<Vec<Validated<'v>>> {
        let (mut groups, mut all) = (Vec::<(Target, Vec<&Definition>)>::new(), Vec::new());
        for &definition in chosen {
            match &definition.function {
                Ok(function) => {
                    let target = function::target(self.spec, self.flags, function)?;
                    match groups.iter_mut().find(|(known, _)| *known == target) {
                        Some((_, group)) => group.push(definition),
                        None => groups.push((target, vec![definition])),
                    }
                }
                Err(construct) => all.push(Validated {
                    definition,
                    decision: Decision::new(Verdict::Unsupported, construct),
                    time: Duration::ZERO,
                }),
            }
        }
        for (target, group) in groups {
            let isa = &Isa::new(self.spec.clone(), target)?;
            let (semantics, routines) = (&Semantics::new(isa)?, self.routines(isa, &group)?);
            all.par_extend(group.par_iter().with_max_len(1).map(|&definition| {
                let start = Instant::now();
                let decision = self.decide(semantics, definition, &routines);
                tick();
                Validated {
                    definition,
                    decision,
                    time: start.elapsed(),
                }
            }));
        }
        all.sort_by_key(|it| it.definition.line);
        Ok(all)
    }

    /// A refutation or a crash, shrunk for the corpus.
    pub fn finding(&self, llc: &Llc, validated: &Validated) -> Result<Option<Finding>> {
        let Validated {
            definition,
            decision,
            ..
        } = validated;
        let is_wrong = decision.verdict == Verdict::Refuted || validated.crashes_llc();
        let (Ok(function), true) = (&definition.function, is_wrong) else {
            return Ok(None);
        };
        let isa = Isa::new(
            self.spec.clone(),
            function::target(self.spec, self.flags, function)?,
        )?;
        // What the module and the attributes say of the target becomes flags, which shrinking keeps.
        let mut flags = target_flags(isa.target());
        if let Some(triple) = &self.module.triple {
            flags[0] = format!("-mtriple={triple}");
        }
        let name = |flag: &str| {
            flag.trim_start_matches('-')
                .split('=')
                .next()
                .map(str::to_owned)
        };
        flags.retain(|own| self.flags.iter().all(|given| name(given) != name(own)));
        let compiler = Compiler {
            llc,
            semantics: &Semantics::new(&isa)?,
            solver: self.solver,
            flags: [&flags, self.flags].concat(),
        };
        finding_of_validation(
            &compiler,
            function,
            self.module.only(&definition.name),
            decision,
        )
    }

    fn decide(
        &self,
        semantics: &Semantics,
        definition: &Definition,
        routines: &Routines,
    ) -> Decision {
        match (&definition.function, routines.get(&definition.name)) {
            (Ok(function), Some(Ok(routine))) => {
                if let Some(flag) = function::float_flag(self.flags, function) {
                    return Decision::new(Verdict::Unsupported, format!("floats under `{flag}`"));
                }
                let subject = Subject {
                    semantics,
                    function,
                    routine,
                };
                function::validate(&subject, self.solver, Effort::Prove)
            }
            (Err(reason), _) | (_, Some(Err(reason))) => {
                Decision::new(Verdict::Unsupported, reason)
            }
            (_, None) => Decision::new(
                Verdict::Unsupported,
                "the machine code has no symbol for it",
            ),
        }
    }

    fn routines(&self, isa: &Isa, group: &[&Definition]) -> Result<Routines> {
        let llc = match self.origin {
            Origin::Llc(llc) => llc,
            Origin::File(name, bytes) if is_container(bytes) => {
                let routines = function::routines(bytes, self.spec, isa.target());
                return routines.with_context(|| format!("cannot use {name}"));
            }
            Origin::File(_, bytes) => {
                return Ok(function::routines_in_assembly(
                    &input::decode(bytes),
                    isa,
                    self.module,
                ));
            }
        };
        let flags = &function::with_triple(self.flags, self.module, isa.target());
        // The whole file first, since its other functions can bear on these.
        let whole = llc.compile(&self.module.keeping(|_| true), flags)?;
        if let Compiled::Object(object) = &whole
            && let Ok(routines) = function::routines(object, self.spec, isa.target())
        {
            return Ok(routines);
        }
        let mut routines = Routines::new();
        self.compile_apart(llc, flags, isa.target(), group, &mut routines)?;
        match whole {
            Compiled::Refused(why) if routines.values().all(Result::is_err) => {
                bail!("{llc} refuses the file: {why}")
            }
            _ => Ok(routines),
        }
    }

    /// In halves, so that a function on which llc fails does not hide the others.
    fn compile_apart(
        &self,
        llc: &Llc,
        flags: &[String],
        target: &Target,
        group: &[&Definition],
        routines: &mut Routines,
    ) -> Result<()> {
        let compile = |group: &[&Definition]| {
            let is_kept =
                |it: &Definition| group.binary_search_by_key(&it.line, |own| own.line).is_ok();
            llc.compile(&self.module.keeping(is_kept), flags)
        };
        let reason = match compile(group)? {
            Compiled::Object(object) => {
                let found = function::routines(&object, self.spec, target);
                routines.extend(found.with_context(|| format!("cannot use what {llc} wrote"))?);
                return Ok(());
            }
            Compiled::Refused(why) => match compile(&[])? {
                Compiled::Refused(why) => bail!("{llc} refuses the file or the flags: {why}"),
                _ => format!("llc refuses it: {why}"),
            },
            Compiled::Crashed(how) => format!("{CRASHES}: {how}"),
            Compiled::TimedOut => "llc does not finish".into(),
        };
        if let [only] = group {
            routines.insert(only.name.clone(), Err(reason));
            return Ok(());
        }
        let mut halves = group.chunks(group.len().div_ceil(2));
        halves.try_for_each(|half| self.compile_apart(llc, flags, target, half, routines))
    }
}
