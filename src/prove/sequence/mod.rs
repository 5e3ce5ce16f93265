//! Proves that one sequence of instructions may replace another.
//!
//! One lane is tried first, since it is cheap and proves most rewrites. Then one and two active
//! lanes of a whole wave refute most that are wrong. The whole wave with any EXEC comes last.

mod code;
pub mod live;
mod obligation;
mod replay;
mod rules;

pub use code::{Sequence, Text};
pub(super) use rules::MachineRules;

use super::{Decision, Solver, Verdict};
use crate::smt::{Answer, Model, Query};
use crate::spec::Condition;
use crate::state::{Register, Stop};
use crate::symbolic::{Exit, Extent, Semantics};
use crate::term::Term;
use obligation::Obligation;

/// A jump through a register is replayed with an address that is clear of the code.
const FAR_AWAY: u128 = 1 << 24;

pub struct Claim<'a> {
    pub semantics: &'a Semantics<'a>,
    /// BEFORE, then AFTER.
    pub sequences: [&'a Sequence<'a>; 2],
    pub live: &'a [Register],
    /// They hold at the start, in every lane.
    pub conditions: &'a [Condition],
}

impl Claim<'_> {
    /// `id` names its queries, if they are written out.
    pub fn decide(&self, id: &str, solver: &Solver) -> Decision {
        let decision = self.attempt(id, solver);
        let mut decision =
            decision.unwrap_or_else(|stop| Decision::new(Verdict::Unsupported, stop.to_string()));
        decision.targets = vec![self.semantics.isa().target().to_string()];
        if decision.verdict == Verdict::Proved {
            decision.assumptions = [
                "hazards and wait counts are not covered",
                "no other wave writes the memory that it uses",
                "MODE starts with nothing but its float settings",
            ]
            .map(str::to_owned)
            .into();
        }
        decision
    }

    fn attempt(&self, id: &str, solver: &Solver) -> Result<Decision, Stop> {
        let mut lane = Obligation::new(self, Extent::OneLane, None)?;
        if lane.search(lane.applies, &[], solver) == Answer::Unsat {
            let why = "its conditions never hold, or the first sequence always faults";
            return Ok(Decision::new(Verdict::Vacuous, why));
        }
        let mut doubt = match lane.prove(id, solver) {
            Ok(()) => return Ok(Decision::bare(Verdict::Proved)),
            Err(doubt) => doubt,
        };
        let mut unconfirmed = None;
        let all = lane.start.wave_size as u8;
        let has_stores = lane.endings.iter().any(|ending| !ending.stores.is_empty());
        // With more than two lanes, stores have more orders than a run can be given.
        let tries = [(1, Some(1)), (2, Some(2)), (all, None)];
        for (lanes, active) in tries.into_iter().take(if has_stores { 2 } else { 3 }) {
            let mut wave = Obligation::new(self, Extent::Lanes(lanes), active)?;
            if let Some(model) = wave.refute(solver) {
                match self.replay(&wave, &model) {
                    Ok(decision) => return Ok(decision),
                    Err(decision) => unconfirmed = unconfirmed.or(Some(*decision)),
                }
            } else if active.is_none() {
                match wave.prove(id, solver) {
                    Ok(()) => return Ok(Decision::bare(Verdict::Proved)),
                    Err(other) => doubt = other,
                }
            }
        }
        let reason = match has_stores {
            true => "the two do not store in the same order, and no two lanes show a difference",
            false => "z3 found neither a proof nor a counterexample",
        };
        Ok(unconfirmed
            .or(doubt)
            .unwrap_or_else(|| Decision::new(Verdict::Unknown, reason)))
    }
}

impl Obligation {
    /// The error says why there is no proof, unless it is that the two may differ.
    fn prove(&mut self, id: &str, solver: &Solver) -> Result<(), Option<Decision>> {
        let gaps = self
            .gaps
            .clone()
            .into_iter()
            .map(|(when, why)| (when, Some(why)));
        let differences = self
            .differences
            .clone()
            .into_iter()
            .map(|when| (when, None));
        let mut cases = Vec::new();
        for (when, why) in gaps.chain(differences) {
            let wrong = self.terms.and(self.applies, when);
            cases.extend(
                self.by_activity(wrong)
                    .into_iter()
                    .map(|wrong| (wrong, why.clone())),
            );
        }
        for (wrong, why) in cases {
            let condition = if why.is_some() {
                wrong
            } else {
                self.with_mirrored_choices(wrong)
            };
            let answer = self.search(condition, &[], solver);
            solver.write_script(id, self.query(condition, &[]), &answer);
            match (answer, why) {
                (Answer::Unsat, _) => {}
                (_, Some(why)) => return Err(Some(Decision::new(Verdict::Unsupported, why))),
                (Answer::Unknown(why), None) => {
                    return Err(Some(Decision::new(Verdict::Unknown, why)));
                }
                (Answer::Sat(_), None) => return self.prove_by_other_choices(id, solver),
            }
        }
        Ok(())
    }

    /// Leaves it to z3 to find BEFORE's choices. They are the same for all lanes, so one lane will
    /// do only where no result depends on it.
    fn prove_by_other_choices(
        &mut self,
        id: &str,
        solver: &Solver,
    ) -> Result<(), Option<Decision>> {
        let choices = self.source_choices();
        let differs = self.terms.any(self.differences.clone());
        let wrong = self.terms.and(self.applies, differs);
        let lane = self.terms.variables(self.start.lane.as_slice());
        if choices.is_empty()
            || self
                .terms
                .variables(&[wrong])
                .iter()
                .any(|variable| lane.contains(variable))
        {
            return Err(None);
        }
        let answer = self.search(wrong, &choices, solver);
        solver.write_script(id, self.query(wrong, &choices), &answer);
        (answer == Answer::Unsat).then_some(()).ok_or(None)
    }

    /// The condition for an active lane and for an idle one, which spares z3 a choice at each write.
    fn by_activity(&mut self, condition: Term) -> Vec<Term> {
        let Some(is_active) = self.start.is_active(&mut self.terms) else {
            return vec![condition];
        };
        let cases = [Term::TRUE, Term::FALSE].map(|value| {
            let rest =
                (self.terms).replace(condition, |_, term, _| (term == is_active).then_some(value));
            let is_so = self.terms.eq(is_active, value);
            self.terms.and(rest, is_so)
        });
        cases.into()
    }

    fn refute(&mut self, solver: &Solver) -> Option<Model> {
        let terms = &mut self.terms;
        let mut wanted = vec![self.applies, terms.any(self.differences.clone())];
        wanted.extend(self.gaps.iter().map(|(when, _)| terms.not(*when)));
        for ending in &self.endings {
            let near = Exit::Elsewhere.term(terms, Term::zero(64));
            let distance = terms.sub(ending.exit, near);
            wanted.push(terms.ult(Term::constant(FAR_AWAY, 66), distance));
        }
        let wrong = terms.all(wanted);
        let mirrored = self.with_mirrored_choices(wrong);
        let Answer::Sat(model) = self.search(mirrored, &[], solver) else {
            return None;
        };
        let model = self.shrink(mirrored, model);
        if mirrored == wrong {
            return Some(model);
        }
        // No other choice of BEFORE's may give what AFTER gave.
        let choices = self.source_choices();
        let fixed = self.terms.replace(wrong, |terms, term, _| {
            let is_input = terms.name(term).is_some() && !choices.contains(&term);
            is_input.then(|| model.constant(term))
        });
        let agrees = self.terms.not(fixed);
        if self.search(agrees, &[], solver) == Answer::Unsat {
            return Some(model);
        }
        match self.search(wrong, &choices, solver) {
            Answer::Sat(model) => Some(model),
            _ => None,
        }
    }

    fn query<'a>(&'a self, assertion: Term, bound: &'a [Term]) -> Query<'a> {
        Query {
            terms: &self.terms,
            assertion,
            bound,
        }
    }

    fn search(&self, condition: Term, bound: &[Term], solver: &Solver) -> Answer {
        solver.answer(self.query(condition, bound), solver.budget)
    }

    /// Clears what the condition does not need.
    fn shrink(&self, condition: Term, mut model: Model) -> Model {
        let variables = self.terms.variables(&[condition]);
        let mut lower = |variable: Term, change: &dyn Fn(u128) -> u128| {
            let (old, new) = (model.value(variable), change(model.value(variable)));
            model.set(variable, new.min(old));
            if new < old && model.evaluate(&self.terms, condition) == 0 {
                model.set(variable, old);
            }
        };
        for small in [0, 1] {
            variables
                .iter()
                .for_each(|variable| lower(*variable, &|_| small));
        }
        for variable in variables {
            (0..variable.width())
                .rev()
                .for_each(|bit| lower(variable, &|value| value & !(1 << bit)));
        }
        model
    }
}
