//! Runs a counterexample's bytes in the interpreter, and writes down what happened.

use rustc_hash::FxHashMap;

use super::compile::{Place, Word};
use super::outcome::{Counterexample, Decision, Number, Step, Verdict};
use super::refine::Obligation;
use crate::codec::{Clause, Decoded, Inst, Isa, Operand, Reading};
use crate::interp;
use crate::smt::{Answer, Model};
use crate::state::{Choices, EXEC, Machine, Register, Stop, Vector, Wave};
use crate::symbolic::Evaluator;
use crate::tablegen::{Id, Input, Op};
use crate::term::{Node, Term};

/// The state that the code starts from, and the lane to watch.
pub struct Start {
    wave: Wave,
    /// It has no waves.
    pub memory: Machine,
    choices: Choices,
    lane: usize,
    pub code: Vec<u8>,
}

impl Start {
    fn machine(&self) -> Machine {
        Machine {
            waves: vec![self.wave.clone()],
            ..self.memory.clone()
        }
    }

    fn read(&self, wave: &Wave, place: &Place) -> Number {
        match place {
            &Place::MaskBit(first) => {
                let word = wave.get(Register::Scalar(first + self.lane as u8 / 32), 0);
                Number::new((word >> (self.lane % 32)).into(), 1)
            }
            Place::Registers(registers) => Number::of_words(
                registers.iter().map(|&r| wave.get(r, self.lane) as u32),
                registers.iter().map(|register| register.bits()).sum(),
            ),
        }
    }
}

impl Obligation<'_> {
    /// Only what the interpreter confirms is a refutation. `culprits` are the inputs that have the
    /// model's value in every counterexample.
    pub fn replay(&mut self, model: &Model, culprits: &[Input]) -> Decision {
        let (terms, machine) = (&self.terms, &self.machine);
        let (mut wave, choices) = machine.witness(|term| model.evaluate(terms, term));
        let lane = model.evaluate(terms, machine.lane()) as usize;
        // The other lanes have the same registers, and would reach the same bytes.
        if self.effects.is_some() {
            wave.set_pair(EXEC, 1 << lane);
        }
        let start = Start {
            wave,
            memory: Machine {
                is_program: self.program.is_whole(),
                ..self.first_memory(model)
            },
            choices,
            lane,
            code: self.code.settled(|term| model.evaluate(terms, term)),
        };

        if let Some(decision) = self.replay_effects(model, culprits, &start) {
            return decision;
        }
        let unknown = |reason: String| Decision::new(Verdict::Unknown, reason);
        let (example, by_spec) = match self
            .describe(model, culprits, &start)
            .and_then(|e| Ok((e, self.run_spec(&start)?)))
        {
            Ok((example, by_spec)) => (Box::new(example), by_spec),
            Err(stop) => return unknown(format!("the counterexample cannot be replayed: {stop}")),
        };
        if example.target != by_spec {
            let reason = format!(
                "the counterexample does not replay: the spec gives {by_spec}, the interpreter {}",
                example.target
            );
            return Decision {
                unconfirmed: Some(example),
                ..unknown(reason)
            };
        }
        if !self.is_forbidden(model, &example.target) {
            return unknown("the counterexample rests on other lanes, and does not replay".into());
        }
        let reason = example.summary();
        Decision {
            counterexample: Some(example),
            ..Decision::new(Verdict::Refuted, reason)
        }
    }

    /// Whether no choice of the source gives the result.
    fn is_forbidden(&mut self, model: &Model, result: &Number) -> bool {
        let source = &self.meaning.values[self.rewrite.source];
        let words = result.words().iter().map(|&w| Term::constant(w.into(), 32));
        let is_allowed = source.is_refined_by(&mut self.terms, &Vec::from_iter(words));
        let choices = &self.meaning.choices;
        let fix = |variable| {
            if choices.contains(&variable) {
                variable
            } else {
                model.constant(variable)
            }
        };
        let is_allowed = self.terms.substitute(&[is_allowed], fix)[0];
        let is_allowed = self.terms.replace(is_allowed, |_, _, node| match node {
            Node::Select { array, address } => Some(Term::constant(
                model.byte(array, address.as_constant()?).into(),
                8,
            )),
            _ => None,
        });
        self.can_hold(is_allowed) == Answer::Unsat
    }

    pub fn by_spec(&self, start: &Start) -> Result<Machine, Stop> {
        let (mut machine, code) = (start.machine(), &start.code);
        (self.semantics).run(
            Evaluator::Folding,
            code,
            &mut machine,
            &start.choices,
            u64::MAX,
        )?;
        Ok(machine)
    }

    /// Runs so many of the steps.
    pub fn by_interpreter(&self, start: &Start, steps: usize) -> Result<Machine, Stop> {
        let mut machine = start.machine();
        let (isa, code) = (self.semantics.isa(), &self.program.cut(&start.code, steps));
        interp::run(isa, code, &mut machine, &start.choices, u64::MAX)?;
        Ok(machine)
    }

    fn run_spec(&self, start: &Start) -> Result<Number, Stop> {
        Ok(self.final_result(start, &self.by_spec(start)?.waves[0]))
    }

    /// A fault, which may be what is wrong with an access, leaves the wave as it was.
    fn interpret(&self, start: &Start, steps: usize) -> Result<Wave, Stop> {
        match self.by_interpreter(start, steps) {
            Err(Stop::Fault(_)) if self.effects.is_some() => Ok(start.wave.clone()),
            end => Ok(end?.waves.swap_remove(0)),
        }
    }

    fn final_result(&self, start: &Start, end: &Wave) -> Number {
        let width = self.rewrite.width(self.rewrite.source);
        let whole = start.read(end, &self.program.result);
        Number::of_words(whole.words().iter().copied(), width)
    }

    pub fn describe(
        &mut self,
        model: &Model,
        culprits: &[Input],
        start: &Start,
    ) -> Result<Counterexample, Stop> {
        let isa = self.semantics.isa();
        let (source_steps, labels) = self.source_steps(model);
        let mut target_steps = Vec::new();
        for (count, step) in (1..).zip(&self.program.steps) {
            let wave = self.interpret(start, count)?;
            let values: Vec<String> = step
                .outputs
                .iter()
                .map(|place| start.read(&wave, place).to_string())
                .collect();
            target_steps.extend(listing(
                isa,
                &start.code[step.bytes.clone()],
                step.clause.unwrap_or(Clause::Alu),
                &values.join(", "),
            ));
        }
        let end = self.interpret(start, self.program.steps.len())?;
        let named = |input: &Input| {
            let name = labels[&input.id].trim_start_matches('$');
            let name = (input.element).map_or(name.into(), |index| format!("{name}[{index}]"));
            let number = Number::new(model.value(input.variable), input.variable.width());
            (name, number)
        };
        let (processor, code) = (&isa.target().processor, &start.code);
        Ok(Counterexample {
            opcodes: self.opcodes(),
            start: Vector::of(
                processor,
                code.clone(),
                &start.machine(),
                start.choices.clone(),
            ),
            mcpu: processor.to_string(),
            mattr: isa.target().attributes(),
            inputs: self.meaning.inputs.iter().map(named).collect(),
            only_for: culprits.iter().map(named).collect(),
            source_steps,
            registers: self.registers(start, &labels),
            target_steps,
            effect: None,
            is_of_sequences: false,
            source: self.number(model, self.rewrite.source),
            target: self.final_result(start, &end),
            bytes: hex::encode(code),
            choices: start.choices.clone(),
        })
    }

    fn number(&mut self, model: &Model, id: Id) -> Number {
        let (value, terms) = (&self.meaning.values[id], &mut self.terms);
        let word = |index| {
            let word = value.word(terms, index);
            model.evaluate(terms, word) as u32
        };
        Number::of_words((0..value.width().div_ceil(32)).map(word), value.width())
    }

    /// Each operation that the source or the registers depend on, and what to call every node.
    fn source_steps(&mut self, model: &Model) -> (Vec<Step>, FxHashMap<Id, String>) {
        let rewrite = self.rewrite;
        let is_shown = [rewrite.below(rewrite.source), rewrite.below(rewrite.result)].concat();
        let (mut steps, mut labels) = (Vec::new(), FxHashMap::<Id, String>::default());
        for (id, node) in rewrite.nodes.iter().enumerate() {
            let name = node.name.as_ref().map(|name| format!("${name}"));
            let label = match &node.op {
                Op::Input { .. } => name.unwrap_or_else(|| format!("input{id}")),
                &Op::Constant(value) => {
                    let width = self.meaning.values[id].elements[0].bits.width();
                    Number::new(value as u128, width).to_string()
                }
                Op::Condition(condition) => condition.name.into(),
                Op::Type(of) => of.to_string(),
                Op::Unknown => "unknown".into(),
                Op::Access(access) => {
                    let operands =
                        Vec::from_iter(node.operands.iter().map(|operand| &labels[operand][..]));
                    let label = format!("%{}", steps.len() + 1);
                    let call = format!("{} {}", access.node.name, operands.join(", "));
                    steps.push(Step {
                        text: if access.has_value {
                            format!("{label} = {call}")
                        } else {
                            call
                        },
                        value: if access.has_value {
                            self.shown_value(model, id)
                        } else {
                            String::new()
                        },
                        bytes: String::new(),
                    });
                    label
                }
                Op::Source(definition) if is_shown.contains(&id) => {
                    let label = name.unwrap_or_else(|| format!("%{}", steps.len() + 1));
                    let operands: Vec<&str> = node
                        .operands
                        .iter()
                        .map(|operand| &labels[operand][..])
                        .collect();
                    let flags: String = node.flags.iter().map(|f| format!(" {}", f.name)).collect();
                    let text = format!(
                        "{label} = {}{flags} {}",
                        definition.name,
                        operands.join(", ")
                    );
                    let value = self.shown_value(model, id);
                    steps.push(Step {
                        text: text.trim_end().into(),
                        value,
                        bytes: String::new(),
                    });
                    label
                }
                _ => String::new(),
            };
            labels.insert(id, label);
        }
        (steps, labels)
    }

    fn shown_value(&mut self, model: &Model, id: Id) -> String {
        let value = |term| model.evaluate(&self.terms, term);
        let elements =
            self.meaning.values[id]
                .elements
                .iter()
                .map(|element| match value(element.poison) {
                    0 => Number::new(value(element.bits), element.bits.width()).to_string(),
                    _ => "poison".into(),
                });
        match &elements.collect::<Vec<_>>()[..] {
            [scalar] => scalar.clone(),
            vector => format!("<{}>", vector.join(", ")),
        }
    }

    /// What was loaded, and then whatever else in the starting state is out of the ordinary.
    fn registers(&self, start: &Start, labels: &FxHashMap<Id, String>) -> Vec<Step> {
        let name = |register: Register| register.name(self.semantics.isa().is_r600());
        let step = |text: String, value: &dyn ToString| Step {
            text,
            value: value.to_string(),
            bytes: String::new(),
        };
        let value = |register| start.read(&start.wave, &Place::Registers(vec![register]));
        let mut steps = Vec::new();
        for &(register, word) in &self.program.loads {
            let content = match word {
                Word::Source(id, 0) | Word::Signed(id, 0) if self.rewrite.width(id) <= 32 => {
                    labels[&id].clone()
                }
                Word::Source(id, index) | Word::Signed(id, index) => {
                    format!("word {index} of {}", labels[&id])
                }
                _ => "a constant".into(),
            };
            steps.push(step(
                format!("{} = {content}", name(register)),
                &value(register),
            ));
        }
        for &(first, id) in &self.program.mask_loads {
            let text = format!(
                "lane's bit of {} = {}",
                Register::Scalar(first),
                labels[&id]
            );
            steps.push(step(text, &start.read(&start.wave, &Place::MaskBit(first))));
        }
        let mut ordinary = Wave::new(start.wave.size);
        ordinary.set(Register::Pair(EXEC), 0, 1);
        for (register, lane) in ordinary.differences(&start.wave) {
            if lane == 0
                && self
                    .program
                    .loads
                    .iter()
                    .all(|&(loaded, _)| loaded != register)
            {
                let number = Number::new(start.wave.get(register, 0).into(), register.bits());
                steps.push(step(format!("{} at the start", name(register)), &number));
            }
        }
        steps.extend(Self::memory_steps(start));
        steps.extend((start.lane != 0).then(|| step("the lane".into(), &start.lane)));
        steps.extend(
            start
                .choices
                .freedoms()
                .map(|freedom| step(format!("the freedom {freedom}"), &"taken")),
        );
        steps
    }
}

/// One line for each instruction of a group. Those that write something show `value`.
fn listing(isa: &Isa, bytes: &[u8], clause: Clause, value: &str) -> Vec<Step> {
    let line = |decoded: Decoded| {
        let text = decoded.text();
        let writes = |inst: Inst| inst.outputs().any(|output| output.operand != Operand::Null);
        let is_shown = decoded.size == bytes.len() || decoded.result.is_ok_and(writes);
        let words: Vec<&str> = text.split_whitespace().collect();
        Step {
            text: words.join(" ").trim_end_matches(',').into(),
            value: if is_shown {
                value.into()
            } else {
                String::new()
            },
            bytes: hex::encode(&bytes[decoded.offset..][..decoded.size]),
        }
    };
    isa.decoded_as(bytes, Reading::Loose(clause))
        .map(line)
        .collect()
}
