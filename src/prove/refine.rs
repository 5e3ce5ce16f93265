//! Decides whether a program refines a rewrite's source, on one target.

use super::compile::{Place, Program, Word};
use super::fields::Code;
use super::float;
use super::memory::{Effects, SourceMemory};
use super::outcome::{Decision, Verdict, add_new};
use super::search::Search;
use super::solver::Solver;
use crate::smt::{Answer, Model};
use crate::state::{EXEC, MODE, Register};
use crate::symbolic::{LaneMachine, Semantics};
use crate::tablegen::{Id, Lane, Meaning, Op, Problem, Result, Rewrite};
use crate::term::{Node, Term, Terms};

/// Both sides as terms, for one lane.
pub struct Obligation<'a> {
    pub semantics: &'a Semantics<'a>,
    pub rewrite: &'a Rewrite,
    pub program: &'a Program,
    pub solver: &'a Solver,
    pub terms: Terms,
    pub meaning: Meaning,
    pub machine: LaneMachine<'a>,
    pub code: Code,
    /// What the source does to memory, if it reaches any.
    pub effects: Option<Effects>,
    /// The guards hold.
    applies: Term,
    /// They do, and the machine starts as it should. It may leave out that the lane is active.
    context: Term,
    /// The lane's result counts.
    is_observed: Term,
    /// The machine's result is not one that the source allows.
    is_wrong_result: Term,
}

/// `id` is the rule's or the pattern's.
pub fn decide(
    id: &str,
    semantics: &Semantics,
    rewrite: &Rewrite,
    program: &Program,
    solver: &Solver,
) -> Decision {
    let decision = match Obligation::new(semantics, rewrite, program, solver) {
        Ok(mut obligation) => obligation.decide(id),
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
        solver: &'a Solver,
    ) -> Result<Self> {
        let mut terms = Terms::new();
        let mut machine = LaneMachine::new(semantics, &mut terms);
        let lane = Lane {
            number: machine.lane(),
            is_active: machine.is_active(&mut terms),
            wave_size: semantics.isa().target().wave_size,
        };
        // Only a ballot has a value in a lane that is not active.
        let is_ballot = |op: &Op| matches!(op, Op::Source(node) if node.is_ballot());
        if !rewrite.nodes.iter().any(|node| is_ballot(&node.op)) {
            machine.assumption = lane.is_active;
        }
        let mut memory = SourceMemory::new(semantics, &mut machine);
        let meaning = Meaning::new(rewrite, &mut terms, lane, Some(&mut memory));
        let effects = rewrite
            .access()
            .map(|_| memory.finish(&mut terms))
            .transpose()?;
        let mut obligation = Obligation {
            semantics,
            rewrite,
            program,
            solver,
            code: Code::new(program, &meaning, &mut terms),
            machine,
            terms,
            meaning,
            effects,
            applies: Term::TRUE,
            context: Term::TRUE,
            is_observed: Term::TRUE,
            is_wrong_result: Term::FALSE,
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
        if let Some(mode) = self.rewrite.float_mode() {
            let mode = Term::constant(mode.register().into(), 32);
            (self.machine).set(&mut self.terms, Register::Scalar(MODE), mode);
        }
        // R600's one freedom is also the error of a dot product, which has to stay free.
        let isa = self.semantics.isa();
        if isa.is_r600() && !self.opcodes().iter().any(|name| name.starts_with("DOT")) {
            self.machine.error_freedom = "r600_approximation";
        }
        let is_set_up = self.load();
        let is_active = self.machine.is_active(&mut self.terms);
        (self.code).install(
            self.semantics,
            self.program,
            &mut self.machine,
            &mut self.terms,
        )?;
        let run = match self.program.is_whole() {
            true => self
                .machine
                .run_r600(&mut self.terms, &self.code.bytes, true),
            false => self.machine.run(&mut self.terms, &self.code.bytes),
        };
        run.map_err(|stop| Problem::unsupported(stop.to_string()))?;
        let mut result = self.result();

        let shared = (self.terms).variables(&[&result[..], &[self.applies, is_set_up]].concat());
        if shared.iter().any(|v| self.meaning.choices.contains(v)) {
            return Err(Problem::unsupported(
                "a guard or an instruction reads the source's undefined bits",
            ));
        }
        let source = &self.meaning.values[self.rewrite.source];
        // The lane is taken to be active. Saying so here spares the solver a choice at every write.
        if source.other_lanes.is_none() {
            self.is_observed = is_active;
            let activate = |_: &mut _, term, _| (term == is_active).then_some(Term::TRUE);
            (result.iter_mut()).for_each(|word| *word = self.terms.replace(*word, activate));
        }
        let is_allowed = source.is_refined_by(&mut self.terms, &result);
        let is_allowed =
            float::with_matching_nans(&mut self.terms, &self.meaning, source, &result, is_allowed);
        let is_allowed = self.with_matching_choices(is_allowed, &result);
        let is_allowed = float::with_booleans_tried(&mut self.terms, &self.meaning, is_allowed);
        self.is_wrong_result = self.terms.not(is_allowed);
        let is_valid = self
            .effects
            .as_ref()
            .map_or(Term::TRUE, |effects| effects.is_valid);
        self.context = (self.terms).all([self.applies, is_set_up, is_valid]);
        // Where nothing else reads EXEC, both sizes of wave then share their queries.
        let is_wrong = self.with_effects(self.is_wrong_result);
        let exec = self.machine.get(&mut self.terms, Register::Scalar(EXEC));
        let used = self.terms.variables(&[is_wrong, self.context]);
        if used.contains(&exec) {
            self.context = self.terms.and(self.context, self.is_observed);
        }
        Ok(())
    }

    /// Those in the code, each once.
    pub fn opcodes(&self) -> Vec<String> {
        let (isa, program) = (self.semantics.isa(), self.program);
        let starts = program.steps.iter().map(|step| step.bytes.start);
        let bundles = starts.flat_map(|start| program.fetch(isa, &self.code.bytes, start));
        let insts = bundles.flat_map(|bundle| bundle.insts);
        let mut opcodes = Vec::new();
        add_new(&mut opcodes, insts.map(|inst| inst.opcode().to_owned()));
        opcodes
    }

    /// Where a choice of the source is only some bits of its result, as after `anyext`, the best
    /// choice is the machine's own bits. That spares the solver a quantifier.
    fn with_matching_choices(&mut self, is_allowed: Term, result: &[Term]) -> Term {
        let (terms, choices) = (&mut self.terms, &self.meaning.choices);
        if choices.is_empty() {
            return is_allowed;
        }
        let source = &self.meaning.values[self.rewrite.source];
        let bits = source.elements.iter().map(|element| element.bits);
        let mut pending: Vec<(Term, Term)> = bits.zip(source.counterparts(terms, result)).collect();
        let mut elsewhere = Vec::from_iter(source.elements.iter().map(|element| element.poison));
        elsewhere.push(source.undefined);
        let mut matches: Vec<(Term, Term)> = Vec::new();
        while let Some((ours, theirs)) = pending.pop() {
            match terms.node(ours) {
                Some(Node::Concat { high, low }) => pending.extend([
                    (high, terms.extract(theirs, ours.width() - 1, low.width())),
                    (low, terms.resize(theirs, low.width())),
                ]),
                _ if choices.contains(&ours) && matches.iter().all(|m| m.0 != ours) => {
                    matches.push((ours, theirs));
                }
                _ => elsewhere.push(ours),
            }
        }
        let elsewhere = terms.variables(&elsewhere);
        matches.retain(|(choice, _)| !elsewhere.contains(choice));
        let best = |_: &mut _, term, _| matches.iter().find(|m| m.0 == term).map(|m| m.1);
        terms.replace(is_allowed, best)
    }

    /// Fills the registers, and gives what must hold of the lane masks among them.
    fn load(&mut self) -> Term {
        for &(register, word) in &self.program.loads {
            let value = match word {
                Word::Constant(value) => Term::constant(value.into(), 32),
                Word::Source(id, index) => {
                    let part = self.held(id, index);
                    match 32 - part.width() {
                        0 => part,
                        spare => {
                            let junk = self.terms.fresh("junk", spare);
                            self.terms.concat(junk, part)
                        }
                    }
                }
                Word::Signed(id, index) => {
                    let last = (self.rewrite.width(id) - 1) / 32;
                    let part = self.held(id, index.min(last));
                    let extended = self.terms.sign_extend(part, 64);
                    let low = if index > last { 32 } else { 0 };
                    self.terms.extract(extended, low + 31, low)
                }
                Word::In(_) | Word::Undefined => continue,
            };
            self.machine.set(&mut self.terms, register, value);
        }
        let mut is_set_up = Term::TRUE;
        for &(first, id) in &self.program.mask_loads {
            let (bit, value) = (
                self.machine.mask_bit(&mut self.terms, first),
                self.held(id, 0),
            );
            let agrees = self.terms.eq(bit, value);
            is_set_up = self.terms.and(is_set_up, agrees);
        }
        is_set_up
    }

    /// What a register holds for a word of a source value: anything, if the value is poison.
    fn held(&mut self, id: Id, index: u32) -> Term {
        let (value, terms) = (&self.meaning.values[id], &mut self.terms);
        match (value.is_sound(terms), value.word(terms, index)) {
            (Term::TRUE, bits) => bits,
            (is_sound, bits) => {
                let junk = terms.fresh("junk", bits.width());
                terms.ite(is_sound, bits, junk)
            }
        }
    }

    /// The lowest word first.
    fn result(&mut self) -> Vec<Term> {
        let (terms, machine) = (&mut self.terms, &mut self.machine);
        match &self.program.result {
            &Place::MaskBit(first) => vec![machine.mask_bit(terms, first)],
            Place::Registers(all) => all.iter().map(|&r| machine.get(terms, r)).collect(),
        }
    }

    fn decide(&mut self, id: &str) -> Decision {
        if self.is_proved_by_pairing(id, self.context, self.is_wrong_result) {
            return self.unless_vacuous();
        }
        let is_wrong = self.with_effects(self.is_wrong_result);
        let goes_wrong = self.terms.and(is_wrong, self.context);
        let mut bound = self.terms.variables(&[goes_wrong]);
        bound.retain(|variable| self.meaning.choices.contains(variable));
        let mut search = Search {
            terms: &mut self.terms,
            condition: goes_wrong,
            bound: &bound,
            solver: self.solver,
        };
        let mut answer = search.find();
        if matches!(answer, Answer::Sat(_)) {
            search.condition = search.terms.and(goes_wrong, self.is_observed);
            answer = search.find();
        }
        self.solver.write_script(id, search.query(), &answer);
        let mut others = search.terms.variables(&[search.condition]);
        let model = match answer {
            Answer::Sat(model) => model,
            Answer::Unsat => return self.unless_vacuous(),
            Answer::Unknown(reason) => return Decision::new(Verdict::Unknown, reason),
        };
        // The lane, then the inputs, then whatever else there is.
        let mut variables = search.terms.variables(&[self.machine.lane()]);
        variables.extend(self.meaning.inputs.iter().map(|input| input.variable));
        others.retain(|other| !variables.contains(other) && !bound.contains(other));
        let model: Model = search.shrink(model, &[variables, others].concat());

        let mut culprits = self.meaning.inputs.clone();
        culprits.retain(|input| search.needs(input.variable, model.value(input.variable)));
        self.replay(&model, &culprits)
    }

    pub fn can_hold(&mut self, condition: Term) -> Answer {
        let search = Search {
            terms: &mut self.terms,
            condition,
            bound: &[],
            solver: self.solver,
        };
        search.find()
    }

    /// For a part of the proof with this id.
    pub fn is_impossible(&mut self, id: &str, condition: Term) -> bool {
        let search = Search {
            terms: &mut self.terms,
            condition,
            bound: &[],
            solver: self.solver,
        };
        let answer = search.find();
        if answer == Answer::Unsat {
            self.solver.write_script(id, search.query(), &answer);
        }
        answer == Answer::Unsat
    }

    fn unless_vacuous(&mut self) -> Decision {
        // A proof for uniform values would say nothing of it.
        let guards = [true, false].map(|is_divergent| self.applies_if_divergent(is_divergent));
        if matches!(guards, [holds, Term::FALSE] if holds != Term::FALSE)
            && self.has_only_scalar_inputs()
        {
            let reason =
                "it gives a divergent value to scalar instructions, which LLVM must then replace";
            return Decision::new(Verdict::Unsupported, reason);
        }
        let matters = self.meaning.values[self.rewrite.source].matters(&mut self.terms);
        let applies = if self.effects.is_some() {
            self.context
        } else {
            self.applies
        };
        let is_tested = self.terms.and(applies, matters);
        match self.can_hold(is_tested) {
            Answer::Sat(_) => Decision {
                assumptions: self.assumptions(matters),
                ..Decision::bare(Verdict::Proved)
            },
            Answer::Unsat if self.can_hold(applies) == Answer::Unsat => {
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

    /// What is left of the guards if the source is divergent, or if it is not.
    fn applies_if_divergent(&mut self, is_divergent: bool) -> Term {
        let Some(id) = self.rewrite.divergence else {
            return self.applies;
        };
        let fact = self.meaning.values[id].bits(&mut self.terms);
        let settle = |_: &mut _, term, _| (term == fact).then_some(Term::bool(is_divergent));
        self.terms.replace(self.applies, settle)
    }

    fn has_only_scalar_inputs(&self) -> bool {
        let loads = self.program.loads.iter();
        let mut inputs = loads
            .filter(|(_, word)| matches!(word, Word::Source(..)))
            .peekable();
        inputs.peek().is_some()
            && inputs.all(|(register, _)| matches!(register, Register::Scalar(_)))
            && self.program.mask_loads.is_empty()
    }

    fn assumptions(&mut self, matters: Term) -> Vec<String> {
        let guards = [true, false].map(|is_divergent| self.applies_if_divergent(is_divergent));
        let may_diverge = guards[0] != Term::FALSE;
        let sources = self
            .program
            .loads
            .iter()
            .filter_map(|&(register, word)| match word {
                Word::Source(id, _) | Word::Signed(id, _) => Some((register, id)),
                _ => None,
            });
        let is_scalar = |register| matches!(register, Register::Scalar(_));
        let is_early = |id| self.rewrite.is_known_early(id);
        let conditions = [
            (!guards.contains(&Term::TRUE), "the precondition holds"),
            (
                matters != Term::TRUE,
                "any result will do where the source is poison or undefined",
            ),
            (
                sources.clone().any(|(_, id)| is_early(id)),
                "a literal reads as a register of the same value does",
            ),
            (
                may_diverge && sources.clone().any(|(r, id)| is_scalar(r) && !is_early(id)),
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
        let held = conditions.into_iter().filter(|(holds, _)| *holds);
        let mut assumptions = held.map(|(_, text)| text.into()).collect();
        add_new(
            &mut assumptions,
            self.rewrite.float_mode().map(|mode| mode.to_string()),
        );
        add_new(&mut assumptions, self.rewrite.notes.iter().cloned());
        let of_memory = self.effects.iter().flat_map(|effects| &effects.assumptions);
        add_new(&mut assumptions, of_memory.map(|text| (*text).into()));
        assumptions
    }
}
