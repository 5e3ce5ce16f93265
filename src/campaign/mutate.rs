//! Plants faults in the spec's semantics, one at a time, and counts those that `check` would see.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;
use serde::Serialize;

use super::check::{Settings, first_meetings, isas};
use super::replay::shipped_cases;
use super::target::{TargetCheck, forms_by_opcode};
use crate::check::{self, Change, DEFAULT_MAX_STEPS, Engine, Equalities, VectorVerdict};
use crate::codec::Form;
use crate::finding::Case;
use crate::spec::{Fault, FaultKind, Line, Spec, Target};
use crate::symbolic::Semantics;
use crate::term::Terms;

/// A shared line can have thousands of users, which `check` would all run. A fault is harmless if
/// it changes nothing in the first so many, or in the first so many that it reaches.
const MOST_USERS_SEEN: usize = 512;
const MOST_USERS_REACHED: usize = 48;
/// Tries at finding a fault that type-checks.
const MOST_DRAWS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Caught,
    Missed,
    /// It changes no result.
    Harmless,
}

#[derive(Debug, Serialize)]
pub struct Mutant {
    pub location: String,
    pub kind: FaultKind,
    pub original: String,
    pub mutated: String,
    pub verdict: Fate,
    /// Where it was caught, or where it was missed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opcode: Option<String>,
}

/// An opcode on a target.
struct User<'a> {
    semantics: &'a Semantics<'a>,
    forms: Vec<&'a Form>,
    first_met: &'a BTreeSet<usize>,
}

/// What one line of the source stands for: a family's line has a variant for each member.
type Site<'a, 'u> = Vec<(&'a Line, &'u [&'u User<'a>])>;

pub fn mutate(
    spec: &Arc<Spec>,
    targets: &[Target],
    settings: Settings<'_>,
    count: usize,
    progress: &(dyn Fn() + Sync),
) -> Result<Vec<Mutant>> {
    let isas = isas(spec, targets)?;
    let semantics: Vec<Semantics<'_>> =
        isas.iter().map(Semantics::new).collect::<Result<_, _>>()?;
    let meetings = first_meetings(&isas, settings.only);
    let users: Vec<User<'_>> = (semantics.par_iter().zip(&meetings))
        .flat_map_iter(|(semantics, first_met)| {
            let opcodes = forms_by_opcode(semantics.isa(), settings.only).into_values();
            let modelled = opcodes.filter(|forms| semantics.meaning(forms[0]).is_ok());
            modelled.map(move |forms| User {
                semantics,
                forms,
                first_met,
            })
        })
        .collect();
    let (mut of_opcodes, mut of_functions) = (BTreeMap::new(), BTreeMap::new());
    for user in &users {
        let declaration = user.forms[0].opcode.declaration;
        (of_opcodes.entry(declaration).or_insert_with(Vec::new)).push(user);
        let meanings = user.semantics.meanings_behind(&user.forms);
        for name in BTreeSet::from_iter(meanings.iter().flat_map(|meaning| &meaning.functions)) {
            of_functions.entry(name).or_insert_with(Vec::new).push(user);
        }
    }
    let own = of_opcodes.iter().flat_map(|(declaration, users)| {
        (spec.opcodes()[*declaration].statements()).map(move |line| (line, &users[..]))
    });
    let shared = of_functions.iter().flat_map(|(name, users)| {
        spec.function_lines(name)
            .iter()
            .map(move |line| (line, &users[..]))
    });
    let mut sites: BTreeMap<(&str, usize), Site<'_, '_>> = BTreeMap::new();
    for (line, users) in own.chain(shared) {
        sites
            .entry((&line.file, line.number))
            .or_default()
            .push((line, users));
    }
    let sites = Vec::from_iter(sites.into_values());
    ensure!(!sites.is_empty(), "none of these opcodes has semantics");
    let trial = Trial {
        settings,
        shipped: shipped_cases()?,
    };
    let mutant = |index: usize| {
        let mut dice = Rng::with_seed(settings.seed.wrapping_add((index as u64) << 32));
        let mutant = (0..MOST_DRAWS).find_map(|_| trial.draw(&sites, &mut dice));
        progress();
        mutant
    };
    (0..count).into_par_iter().filter_map(mutant).collect()
}

struct Trial<'a> {
    settings: Settings<'a>,
    shipped: Vec<Case>,
}

impl Trial<'_> {
    /// `None` if the fault that was drawn does not type-check.
    fn draw(&self, sites: &[Site<'_, '_>], dice: &mut Rng) -> Option<Result<Mutant>> {
        let site = dice.choice(sites)?;
        let (line, users) = *dice.choice(site)?;
        let mut faults = Fault::all_in(line);
        let kind = *dice.choice(&BTreeSet::from_iter(faults.iter().map(|fault| fault.kind)))?;
        faults.retain(|fault| fault.kind == kind);
        let fault = dice.choice(&faults)?;
        let mut users = users.to_vec();
        dice.shuffle(&mut users);
        let fate = self.fate(fault, &users).transpose()?;
        Some(fate.map(|(verdict, user)| Mutant {
            location: format!("{}:{}", line.file, line.number),
            kind,
            original: line.text.trim().to_owned(),
            mutated: fault.changed.text.trim().to_owned(),
            verdict,
            opcode: user.map(User::name),
        }))
    }

    fn fate<'u, 'a>(
        &self,
        fault: &Fault<'_>,
        users: &[&'u User<'a>],
    ) -> Result<Option<(Fate, Option<&'u User<'a>>)>> {
        let (mut terms, mut reached, mut matters_to) = (Terms::new(), Vec::new(), None);
        for (position, &user) in (1..).zip(users) {
            let faulty = Semantics::with_fault(user.semantics.isa(), fault);
            let Some(changes) = user.changes(&mut terms, &faulty) else {
                return Ok(None);
            };
            if !changes.is_empty() {
                if self.finds_fault(&faulty, user) {
                    ensure!(
                        !self.finds_fault(user.semantics, user),
                        "{} fails `check` with no fault planted",
                        user.name()
                    );
                    return Ok(Some((Fate::Caught, Some(user))));
                }
                reached.push((user, changes));
            }
            let is_time_to_ask =
                reached.len() == MOST_USERS_REACHED || position == users.len().min(MOST_USERS_SEEN);
            if matters_to.is_none() && is_time_to_ask {
                let mut equalities = Equalities::default();
                matters_to = reached.iter().find_map(|(user, changes)| {
                    let is_harmless = |change: &Change| equalities.holds(&mut terms, *change);
                    (!changes.iter().all(is_harmless)).then_some(*user)
                });
                if matters_to.is_none() {
                    return Ok(Some((Fate::Harmless, None)));
                }
            }
        }
        Ok(Some((Fate::Missed, matters_to)))
    }

    /// With the very cases that `check` gives the opcode, and the shipped vectors that have it.
    fn finds_fault(&self, semantics: &Semantics<'_>, user: &User<'_>) -> bool {
        let check = TargetCheck {
            semantics,
            seed: self.settings.seed,
            effort: self.settings.effort,
            first_met: user.first_met,
            only: &[],
            only_engines: true,
        };
        let target = semantics.isa().target();
        let fails = |case: &Case| match case {
            Case::Vector(vector)
                if (&*vector.target, vector.wave) == (&target.processor, target.wave_size) =>
            {
                let verdict = check::run_vector(semantics, Engine::Spec, vector, DEFAULT_MAX_STEPS);
                matches!(
                    verdict,
                    VectorVerdict::Mismatch(_) | VectorVerdict::Fault(_)
                )
            }
            _ => false,
        };
        check.complains(&user.forms) || self.shipped.iter().any(fails)
    }
}

impl User<'_> {
    /// `None` if the fault does not type-check here.
    fn changes(&self, terms: &mut Terms, faulty: &Semantics<'_>) -> Option<Vec<Change>> {
        faulty.validate_opcode(self.forms[0]).ok()?;
        let before = self.semantics.meanings_behind(&self.forms);
        let after = faulty.meanings_behind(&self.forms);
        (before.len() == after.len()).then(|| {
            (before.into_iter().zip(after))
                .flat_map(|meanings| check::changes(terms, &self.forms, meanings.into()))
                .collect()
        })
    }

    fn name(&self) -> String {
        let target = self.semantics.isa().target();
        format!("{} on {target}", self.forms[0].opcode.mnemonic)
    }
}
