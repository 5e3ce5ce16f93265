//! From a comparison to a verdict: samples first, then the solvers, and the interpreter for whatever
//! either finds.

use super::choices::{Choices, Guess, Reply};
use super::comparison::{Comparison, Obligation};
use super::convention::Call;
use super::replay::Replay;
use super::sampling::Sampler;
use super::{Effort, Subject};
use crate::prove::{Decision, Solver, Verdict, circuit};
use crate::smt::{Answer, Model, Query};
use crate::term::{FloatOp, Node, Term, Terms};

/// In samples and in their operations: before a proof, in place of one, and after one has failed.
const GLANCE: [usize; 2] = [100, 100_000];
const TEST: [usize; 2] = [2_000, 1_000_000];
const LAST_RESORT: [usize; 2] = [200_000, 40_000_000];
const MOST_REPLAYS: usize = 12;
const MOST_COMPANIONS: usize = 4;
const MOST_GUESSES: usize = 8;

const WAITS: &str = "hazards and wait counts are not checked";
const ANYWHERE: &str =
    "with a `dereferenceable` argument, it is not checked that the loads stay in its memory";
const ESTIMATE: &str =
    "an approximate opcode gives the spec's reference value, which hardware may miss by a little";
const ALONE: &str = "no other work-item writes what this one reaches, so orderings are not checked";

pub struct Judge<'j> {
    subject: &'j Subject<'j>,
    solver: &'j Solver,
    terms: Terms,
    comparison: Comparison,
    choices: Choices,
    sampler: Sampler,
}

enum Finding {
    Settled(Decision),
    /// The IR allows it with another guess at its choices.
    Allowed(Guess),
}

fn unknown(reason: impl Into<String>) -> Decision {
    Decision::new(Verdict::Unknown, reason)
}

fn is_approximate(node: Node) -> bool {
    matches!(node, Node::Float(float) if matches!(float.op, FloatOp::Approximate(_)))
}

impl<'j> Judge<'j> {
    pub fn new(subject: &'j Subject<'j>, solver: &'j Solver) -> Result<Judge<'j>, String> {
        let mut terms = Terms::new();
        let call = Call::new(&mut terms, subject)?;
        let comparison = Comparison::new(&mut terms, subject, call)?;
        let choices = Choices::new(&terms, &comparison);
        let is_wrong = choices.settle(&mut terms, comparison.is_wrong, &choices.likeliest(), &[]);
        Ok(Judge {
            sampler: Sampler::new(&terms, &comparison, is_wrong),
            subject,
            solver,
            terms,
            comparison,
            choices,
        })
    }

    pub fn decide(mut self, effort: Effort) -> Decision {
        let first = if effort == Effort::Test { TEST } else { GLANCE };
        if let Some(refutation) = self.test(first) {
            return refutation;
        }
        if effort == Effort::Test {
            return unknown("no input that was tried refutes it");
        }
        let mut decision = self.prove();
        if matches!(decision.verdict, Verdict::Unknown | Verdict::Unsupported) {
            return self.test(LAST_RESORT).unwrap_or(decision);
        }
        if decision.verdict == Verdict::Proved {
            let has_memory = !self.comparison.source_memory.touches.is_empty();
            let assumptions = self.comparison.call.assumptions.iter().copied();
            let assumptions = assumptions
                .chain(has_memory.then_some(ALONE))
                .chain(self.comparison.may_load_anywhere.then_some(ANYWHERE))
                .chain([WAITS]);
            decision.assumptions = assumptions.map(str::to_owned).collect();
        }
        decision
    }

    fn test(&mut self, [samples, operations]: [usize; 2]) -> Option<Decision> {
        let mut replays = 0..MOST_REPLAYS;
        for _ in 0..samples.min(operations.div_ceil(self.sampler.cost)) {
            if let Some(model) = self.sampler.next(&mut self.terms) {
                replays.next()?;
                match self.examine(model) {
                    Finding::Settled(found) if found.verdict == Verdict::Refuted => {
                        return Some(found);
                    }
                    _ => {}
                }
            }
        }
        None
    }

    fn prove(&mut self) -> Decision {
        let mut guesses = vec![self.choices.likeliest()];
        'guessing: while guesses.len() <= MOST_GUESSES {
            let mut decision = Decision::bare(Verdict::Proved);
            for obligation in self.obligations(&guesses) {
                match self.discharge(&obligation) {
                    Finding::Settled(part) => decision = decision.and(part),
                    Finding::Allowed(guess) if !guesses.contains(&guess) => {
                        guesses.push(guess);
                        continue 'guessing;
                    }
                    Finding::Allowed(_) => {
                        return unknown(
                            "it may load poison that it has stored, or leave the model",
                        );
                    }
                }
                if decision.verdict > Verdict::Proved {
                    break;
                }
            }
            if decision.verdict == Verdict::Proved && self.is_never_defined() {
                return Decision::new(
                    Verdict::Vacuous,
                    "the IR's behaviour is undefined on every input",
                );
            }
            return decision;
        }
        unknown("no guess at what the IR leaves open, such as a frozen value, fits every input")
    }

    /// With several guesses, the code is wrong only where it is wrong under each.
    fn obligations(&mut self, guesses: &[Guess]) -> Vec<Obligation> {
        let (terms, all) = (&mut self.terms, &self.comparison.obligations);
        let is_open = |it: &&Obligation| it.premise != Term::FALSE && it.claim != Term::FALSE;
        let apart = all
            .iter()
            .filter(is_open)
            .filter(|it| guesses.len() == 1 || it.obstacle.is_some());
        let mut obligations = Vec::from_iter(apart.map(|it| {
            let mut settle = |root| self.choices.settle(terms, root, &guesses[0], &[]);
            Obligation {
                premise: settle(it.premise),
                claim: settle(it.claim),
                ..it.clone()
            }
        }));
        if guesses.len() > 1 {
            let parts = Vec::from_iter(all.iter().map(|it| terms.and(it.premise, it.claim)));
            let is_wrong = terms.any(parts);
            let under = |guess| {
                self.choices
                    .settle(terms, is_wrong, guess, &self.comparison.probes)
            };
            let under_each = Vec::from_iter(guesses.iter().map(under));
            obligations.push(Obligation {
                premise: Term::TRUE,
                claim: terms.all(under_each),
                obstacle: None,
            });
        }
        obligations
    }

    fn discharge(&mut self, obligation: &Obligation) -> Finding {
        let (premise, claim) = (obligation.premise, obligation.claim);
        let model = match (self.solve(premise, claim), &obligation.obstacle) {
            (Answer::Unsat, _) => return Finding::Settled(Decision::bare(Verdict::Proved)),
            (_, Some(what)) => {
                let reason = format!("the machine code may meet {what}");
                return Finding::Settled(Decision::new(Verdict::Unsupported, reason));
            }
            (Answer::Unknown(reason), _) => return Finding::Settled(unknown(reason)),
            (Answer::Sat(model), _) => model,
        };
        let freedoms = self.comparison.machine.choices.clone();
        let Some((freedom, _)) = freedoms.iter().find(|it| model.value(it.1) != 0) else {
            return self.examine(model);
        };
        let [premise, claim] = [premise, claim].map(|root| {
            self.terms.replace(root, |_, term, _| {
                (freedoms.iter().any(|it| it.1 == term)).then(|| Term::zero(term.width()))
            })
        });
        match self.solve(premise, claim) {
            Answer::Sat(model) => self.examine(model),
            Answer::Unknown(reason) => Finding::Settled(unknown(reason)),
            Answer::Unsat => Finding::Settled(unknown(format!(
                "it holds if the hardware settles the freedoms, such as `{freedom}`, as the spec does by default"
            ))),
        }
    }

    /// z3 is for what the circuit knows only as functions.
    fn solve(&mut self, premise: Term, claim: Term) -> Answer {
        let answer = circuit::solve(&self.terms, premise, claim, self.solver.budget);
        let Answer::Unknown(_) = answer else {
            return answer;
        };
        let assertion = self.terms.and(premise, claim);
        let nodes = self.terms.reachable(&[assertion]);
        if nodes.iter().any(|(_, node)| is_approximate(*node)) {
            return Answer::Unknown("it depends on the value of an approximate function".into());
        }
        let budget = match nodes.iter().any(|(_, node)| matches!(node, Node::Float(_))) {
            true => self.solver.budget,
            false => self.solver.budget.small(),
        };
        let query = Query {
            terms: &self.terms,
            assertion,
            bound: &[],
        };
        match self.solver.answer(query, budget) {
            Answer::Unknown(_) => answer,
            answer => answer,
        }
    }

    fn is_never_defined(&mut self) -> bool {
        let (terms, is_defined) = (&mut self.terms, self.comparison.is_defined);
        let mut sampler = Sampler::new(terms, &self.comparison, is_defined);
        (0..GLANCE[0]).all(|_| sampler.next(terms).is_none())
            && circuit::solve(terms, Term::TRUE, is_defined, self.solver.budget.small())
                == Answer::Unsat
    }

    fn examine(&mut self, found: Model) -> Finding {
        let (terms, is_wrong) = (&mut self.terms, self.comparison.is_wrong);
        match self.choices.reply(terms, is_wrong, &found) {
            Reply::Allowed(guess) => return Finding::Allowed(guess),
            Reply::Unknown => {
                return Finding::Settled(unknown("z3 cannot tell whether the IR allows a result"));
            }
            Reply::Forbidden => {}
        }
        let small = self.sampler.shrink(terms, found.clone());
        let is_forbidden = matches!(
            self.choices.reply(terms, is_wrong, &small),
            Reply::Forbidden
        );
        let mut decision = unknown("");
        for model in is_forbidden.then_some(small).into_iter().chain([found]) {
            decision = self.replay(model);
            if decision.verdict == Verdict::Refuted {
                break;
            }
        }
        Finding::Settled(decision)
    }

    fn replay(&mut self, mut model: Model) -> Decision {
        let guess = self.choices.likeliest();
        for choice in &self.comparison.source.choices {
            let value = self
                .choices
                .settle(&mut self.terms, choice.variable, &guess, &[]);
            model.set(choice.variable, model.evaluate(&self.terms, value));
        }
        let variables = self.terms.variables(&[self.comparison.is_wrong]);
        // Where any lane will do, it is one that another can come before.
        let lane = self.terms.variables(&[self.comparison.call.entry.lane])[0];
        if !variables.contains(&lane) {
            model.set(lane, 1);
        }
        let (companions, mut alone) = (self.companions(&model), None);
        for companion in [None].into_iter().chain(companions.iter().map(Some)) {
            let replay = Replay {
                subject: self.subject,
                comparison: &self.comparison,
                model: &model,
                companion,
            };
            let replayed = match replay.run(&mut self.terms) {
                Ok(replayed) => replayed,
                Err(stop) => {
                    return unknown(format!("a counterexample cannot be replayed: {stop}"));
                }
            };
            // Only the predicted result is known to fit none of the IR's choices.
            if replayed.differs && (guess.is_empty() || replayed.is_as_predicted) {
                if self.needs_first_lane_off(&model, companion) {
                    return unknown(
                        "it is wrong if lane 0 is inactive, as no kernel's is at first",
                    );
                }
                let mut decision = Decision::new(Verdict::Refuted, replayed.example.summary());
                let beside = "it shows only beside an active lane that has other inputs";
                decision
                    .assumptions
                    .extend(companion.map(|_| beside.to_owned()));
                decision.assumptions.extend(self.kept_halves(&model));
                let nodes = self.terms.reachable(&[self.comparison.is_wrong]);
                let is_estimated = nodes.iter().any(|(_, node)| is_approximate(*node));
                (decision.assumptions).extend(is_estimated.then(|| ESTIMATE.to_owned()));
                decision.counterexample = Some(replayed.example);
                return decision;
            }
            alone.get_or_insert(replayed.example);
        }
        let is_foreign = |name: &str| {
            ["other_lane", "mask", "spilled", "scratch"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        if variables
            .iter()
            .any(|it| self.terms.name(*it).is_some_and(is_foreign))
        {
            return unknown("it may depend on other lanes, and no counterexample replays");
        }
        Decision {
            unconfirmed: alone,
            ..unknown("the interpreter does not confirm a counterexample: it and the spec disagree")
        }
    }

    /// Whether a kernel's counterexample goes away once lane 0 runs too, on the same inputs.
    fn needs_first_lane_off(&mut self, model: &Model, companion: Option<&Model>) -> bool {
        let twin = Replay {
            subject: self.subject,
            comparison: &self.comparison,
            model,
            companion: Some(model),
        };
        let is_alone_in_kernel = self.comparison.call.ids.is_some() && companion.is_none();
        is_alone_in_kernel
            && twin.lane(&self.terms) != 0
            && twin.run(&mut self.terms).is_ok_and(|it| !it.differs)
    }

    /// Other inputs for another lane, on which the IR is defined too.
    fn companions(&mut self, model: &Model) -> Vec<Model> {
        let (terms, comparison) = (&mut self.terms, &mut self.comparison);
        if !comparison.source_memory.touches.is_empty() {
            return Vec::new();
        }
        let rng = &mut fastrand::Rng::with_seed(0);
        let candidates = (0..4 * MOST_COMPANIONS).map(|_| {
            let mut other = model.clone();
            for input in &comparison.call.inputs {
                if !comparison.call.entry.is_uniform(terms, input.variable) {
                    let value = crate::prove::samples::interesting(rng, input.variable.width());
                    other.set(input.variable, value);
                }
            }
            let is_defined = other.evaluate(terms, comparison.is_defined) == 1;
            (is_defined && other != *model).then_some(other)
        });
        candidates.flatten().take(MOST_COMPANIONS).collect()
    }

    /// The manuals say least about this, so a refutation that needs it says so.
    fn kept_halves(&mut self, model: &Model) -> Option<String> {
        let opcodes = &self.comparison.machine.half_writers;
        opcodes.first()?;
        let mut call = self.comparison.call.clone();
        call.entry.clears_upper_halves = true;
        let cleared = Comparison::new(&mut self.terms, self.subject, call).ok()?;
        (model.evaluate(&self.terms, cleared.is_wrong) == 0).then(|| {
            let opcodes = Vec::from_iter(opcodes.iter().map(String::as_str)).join(" or ");
            format!("the hardware keeps the upper half of the register that {opcodes} writes; if it clears it, this input gives the right result")
        })
    }
}
