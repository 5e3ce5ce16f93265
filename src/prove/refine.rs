//! Decides whether a program refines a rewrite's source, on one target.

use super::compile::{Place, Program, Word};
use super::outcome::{Decision, Verdict, add_new};
use super::search::Search;
use crate::smt::{Answer, Budget, Model};
use crate::state::Register;
use crate::symbolic::{LaneMachine, Semantics};
use crate::tablegen::{Id, Meaning, Problem, Result, Rewrite};
use crate::term::{Template, Term, Terms};

/// Both sides as terms, for one lane.
pub struct Obligation<'a> {
    pub semantics: &'a Semantics<'a>,
    pub rewrite: &'a Rewrite,
    pub program: &'a Program,
    pub terms: Terms,
    pub meaning: Meaning,
    pub machine: LaneMachine<'a>,
    /// The guards hold.
    applies: Term,
    /// It applies, and the machine's result is not one that the source allows.
    goes_wrong: Term,
}

/// `impossible` holds the conditions already shown never to hold: targets often give the same one.
pub fn decide(
    semantics: &Semantics,
    rewrite: &Rewrite,
    program: &Program,
    budget: Budget,
    impossible: &mut Vec<Template>,
) -> Decision {
    let decision = match Obligation::new(semantics, rewrite, program) {
        Ok(mut obligation) => obligation.decide(budget, impossible),
        Err(problem) => problem.into(),
    };
    let mut hooks = Vec::new();
    add_new(&mut hooks, rewrite.hooks.iter().cloned());
    Decision {
        targets: vec![semantics.isa().target().to_string()],
        hooks,
        ..decision
    }
}

impl<'a> Obligation<'a> {
    fn new(
        semantics: &'a Semantics<'a>,
        rewrite: &'a Rewrite,
        program: &'a Program,
    ) -> Result<Self> {
        let mut terms = Terms::new();
        let meaning = Meaning::new(rewrite, &mut terms);
        let mut obligation = Obligation {
            semantics,
            rewrite,
            program,
            machine: LaneMachine::new(semantics, &mut terms),
            terms,
            meaning,
            applies: Term::TRUE,
            goes_wrong: Term::FALSE,
        };
        obligation.build()?;
        Ok(obligation)
    }

    fn build(&mut self) -> Result<()> {
        // A guard's poison is ignored. To take it for "false" would shrink, unseen, what is proved.
        for &guard in &self.rewrite.guards {
            let holds = self.meaning.values[guard].bits(&mut self.terms);
            self.applies = self.terms.and(self.applies, holds);
        }
        let is_set_up = self.load();
        let is_active = self.machine.is_active(&mut self.terms);
        let run = self.machine.run(&mut self.terms, &self.program.code);
        run.map_err(|stop| Problem::unsupported(stop.to_string()))?;
        let result = self.result();

        let shared = self.terms.variables(&[self.applies, is_set_up, result]);
        if shared
            .iter()
            .any(|variable| self.meaning.choices.contains(variable))
        {
            return Err(Problem::unsupported(
                "a guard or an instruction reads the source's undefined bits",
            ));
        }
        // The lane is taken to be active. Saying so here spares the solver a choice at every write.
        let result = self.terms.replace(result, |_, term, _| {
            (term == is_active).then_some(Term::TRUE)
        });
        let is_allowed =
            self.meaning.values[self.rewrite.source].is_refined_by(&mut self.terms, result);
        let differs = self.terms.not(is_allowed);
        self.goes_wrong = self
            .terms
            .all([differs, self.applies, is_set_up, is_active]);
        Ok(())
    }

    /// Fills the registers, and gives what must hold of the lane masks among them.
    fn load(&mut self) -> Term {
        for &(register, word) in &self.program.loads {
            let value = match word {
                Word::Constant(value) => Term::constant(value.into(), 32),
                Word::Source(id, index) => {
                    let bits = self.held_value(id);
                    let part = self.terms.extract(
                        bits,
                        (32 * index + 31).min(bits.width() - 1),
                        32 * index,
                    );
                    match 32 - part.width() {
                        0 => part,
                        spare => {
                            let junk = self.terms.fresh("junk", spare);
                            self.terms.concat(junk, part)
                        }
                    }
                }
                Word::In(_) | Word::Undefined => continue,
            };
            self.machine.set(&mut self.terms, register, value);
        }
        let mut is_set_up = Term::TRUE;
        for &(first, id) in &self.program.mask_loads {
            let (bit, value) = (
                self.machine.mask_bit(&mut self.terms, first),
                self.held_value(id),
            );
            let agrees = self.terms.eq(bit, value);
            is_set_up = self.terms.and(is_set_up, agrees);
        }
        is_set_up
    }

    /// What a register holds for a source value: anything, if the value is poison.
    fn held_value(&mut self, id: Id) -> Term {
        let value = &self.meaning.values[id];
        let (is_sound, bits) = (value.is_sound(&mut self.terms), value.bits(&mut self.terms));
        let junk = self.terms.fresh("junk", bits.width());
        self.terms.ite(is_sound, bits, junk)
    }

    fn result(&mut self) -> Term {
        let terms = &mut self.terms;
        let whole = match &self.program.result {
            &Place::MaskBit(first) => self.machine.mask_bit(terms, first),
            Place::Registers(registers) => {
                let words: Vec<Term> = registers
                    .iter()
                    .map(|&r| self.machine.get(terms, r))
                    .collect();
                words[1..]
                    .iter()
                    .fold(words[0], |low, &high| terms.concat(high, low))
            }
        };
        terms.resize(whole, self.rewrite.width(self.rewrite.source))
    }

    fn decide(&mut self, budget: Budget, impossible: &mut Vec<Template>) -> Decision {
        let condition = Template::new(&self.terms, &[self.goes_wrong]);
        // A template does not tell the source's choices from its inputs.
        let is_shareable = self.meaning.choices.is_empty();
        if is_shareable && impossible.contains(&condition) {
            return self.unless_vacuous(budget);
        }
        let mut search = Search {
            terms: &mut self.terms,
            condition: self.goes_wrong,
            bound: &self.meaning.choices,
            budget,
        };
        let model = match search.find() {
            Answer::Sat(model) => model,
            Answer::Unsat => {
                impossible.extend(is_shareable.then_some(condition));
                return self.unless_vacuous(budget);
            }
            Answer::Unknown(reason) => return Decision::new(Verdict::Unknown, reason),
        };
        // The lane, then the inputs, then whatever else there is.
        let mut variables = search.terms.variables(&[self.machine.lane()]);
        variables.extend(self.meaning.inputs.iter().map(|(_, variable)| variable));
        let mut others = search.terms.variables(&[self.goes_wrong]);
        others.retain(|other| !variables.contains(other) && !self.meaning.choices.contains(other));
        let model: Model = search.shrink(model, &[variables, others].concat());

        let mut culprits = self.meaning.inputs.clone();
        culprits.retain(|&(_, variable)| search.needs(variable, model.value(variable)));
        self.replay(&model, &culprits, budget)
    }

    fn unless_vacuous(&mut self, budget: Budget) -> Decision {
        let matters = self.meaning.values[self.rewrite.source].matters(&mut self.terms);
        let is_tested = self.terms.and(self.applies, matters);
        let mut can_hold = |condition| {
            Search {
                terms: &mut self.terms,
                condition,
                bound: &[],
                budget,
            }
            .find()
        };
        match can_hold(is_tested) {
            Answer::Sat(_) => Decision {
                assumptions: self.assumptions(matters),
                ..Decision::bare(Verdict::Proved)
            },
            Answer::Unsat if can_hold(self.applies) == Answer::Unsat => {
                Decision::new(Verdict::Vacuous, "its precondition never holds")
            }
            Answer::Unsat => Decision::new(
                Verdict::Vacuous,
                "wherever it applies, its source is poison or undefined",
            ),
            Answer::Unknown(reason) => {
                Decision::new(Verdict::Unknown, format!("it may be vacuous: {reason}"))
            }
        }
    }

    fn assumptions(&self, matters: Term) -> Vec<String> {
        let sources = self
            .program
            .loads
            .iter()
            .filter_map(|&(register, word)| match word {
                Word::Source(id, _) => Some((register, id)),
                _ => None,
            });
        let is_scalar = |register| matches!(register, Register::Scalar(_));
        let is_early = |id| self.rewrite.is_known_early(id);
        let conditions = [
            (self.applies != Term::TRUE, "the precondition holds"),
            (
                matters != Term::TRUE,
                "any result will do where the source is poison or undefined",
            ),
            (
                sources.clone().any(|(_, id)| is_early(id)),
                "a literal reads as a register of the same value does",
            ),
            (
                sources.clone().any(|(r, id)| is_scalar(r) && !is_early(id)),
                "inputs of scalar instructions are uniform",
            ),
            (self.program.writes_scc(), "nothing live is in SCC"),
            (
                self.semantics.isa().is_r600(),
                "grouping, bank swizzles and clauses are not covered",
            ),
            (
                !self.semantics.isa().is_r600(),
                "hazards and wait counts are not covered",
            ),
        ];
        conditions
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, text)| text.into())
            .collect()
    }
}
