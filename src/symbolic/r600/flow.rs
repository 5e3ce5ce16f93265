//! The masks and the stack of control flow.

use super::clause::Clause;
use super::step::{Assigned, Step, fault, unmodelled};
use super::{Next, WORD};
use crate::codec::Inst;
use crate::spec::Place;
use crate::state::Stop;
use crate::symbolic::inputs::{Inputs, Obstacle};
use crate::term::Term;

/// Those that are applied before or after the meaning, or that only a condition gives a use.
const SEQUENCED: [&str; 12] = [
    "eop",
    "const",
    "pop",
    "vpm",
    "cache0",
    "cache1",
    "cache2",
    "cache3",
    "kc0_index",
    "kc1_index",
    "kc2_index",
    "kc3_index",
];

/// Far more than any chip has room for.
const DEEPEST_STACK: usize = 4096;

#[derive(Clone)]
pub(super) struct Flow {
    pub active: Term,
    valid: Term,
    /// CF_IDX0 and CF_IDX1.
    pub indexes: [Term; 2],
    pub innermost: Loop,
    call_depth: Term,
    stack: Vec<Entry>,
}

#[derive(Clone, Copy)]
pub(super) struct Loop {
    lanes: Term,
    broken: Term,
    continued: Term,
    is_counted: Term,
    count: Term,
    pub index: Term,
    step: Term,
}

#[derive(Clone, Copy)]
enum Entry {
    Branch { active: Term },
    Loop { outer: Loop },
    Call { next_pc: u64, depth: Term },
}

impl Flow {
    pub fn new(active: Term) -> Flow {
        let (no_lanes, zero) = (Term::zero(64), Term::zero(32));
        Flow {
            active,
            valid: active,
            indexes: [zero; 2],
            innermost: Loop {
                lanes: no_lanes,
                broken: no_lanes,
                continued: no_lanes,
                is_counted: Term::FALSE,
                count: Term::zero(12),
                index: zero,
                step: zero,
            },
            call_depth: zero,
            stack: Vec::new(),
        }
    }

    /// The lanes that a write to memory is for.
    pub fn writing_lanes<I: Inputs>(&self, step: &mut Step<'_, '_, I>, inst: &Inst<'_>) -> Term {
        match inst.value("vpm") {
            Some(1) => step.terms.and(self.active, self.valid),
            _ => self.active,
        }
    }

    pub fn is_in_loop(&self) -> bool {
        let frame = self.stack.iter().rev().nth(self.branches().count());
        matches!(frame, Some(Entry::Loop { .. }))
    }

    pub fn take_updates<I: Inputs>(&mut self, step: &mut Step<'_, '_, I>, clause: &Clause) {
        let (updates, terms) = (&clause.updates, &mut *step.terms);
        let leaving = terms.or(updates.broken, updates.continued);
        let leaving = terms.or(leaving, updates.inactive);
        let [staying, alive] = [leaving, updates.killed].map(|lanes| terms.not(lanes));
        self.active = terms.and(self.active, staying);
        self.valid = terms.and(self.valid, alive);
        self.innermost.broken = terms.or(self.innermost.broken, updates.broken);
        self.innermost.continued = terms.or(self.innermost.continued, updates.continued);
    }

    /// All that can differ between two ways to one address. `None` inside a loop or a call.
    pub fn values(&mut self) -> Option<Vec<&mut Term>> {
        let saved = self.stack.iter_mut().map(|entry| match entry {
            Entry::Branch { active } => Some(active),
            _ => None,
        });
        let own = [&mut self.active, &mut self.valid].into_iter();
        let own = own.chain(&mut self.indexes).map(Some);
        own.chain(saved).collect()
    }

    /// Also gives the lanes of the clause that it starts. `done` has them once that has run.
    pub fn run<I: Inputs>(
        &mut self,
        step: &mut Step<'_, '_, I>,
        inst: &Inst<'_>,
        done: Option<Term>,
    ) -> Result<(Next, Term), Stop> {
        let meaning = step.meaning(inst, |_, name| SEQUENCED.contains(&name))?;
        let issue = step.issue(self, inst, meaning, None);
        step.blaming(inst, |step| {
            let assigned = step.evaluate(&issue, None, |step, place, width| {
                let value = match place {
                    Place::Operand(index) => {
                        step.field(inst, &inst.form.signature[*index].name, width)
                    }
                    Place::State(name) => self.read(name, width, step.pc, done),
                    Place::Halt => Term::FALSE,
                    _ => return Err(unmodelled("that state in control flow")),
                };
                let constant = value.as_constant();
                Ok(constant.map_or(value, |value| {
                    step.inputs.constant(step.terms, value as u64, width)
                }))
            })?;
            let next = self.apply(step, &assigned)?;
            Ok((
                next,
                step.kept(assigned.state("clause_lanes").unwrap_or(self.active)),
            ))
        })
    }

    /// The masks of the branch entries at the top of the stack.
    fn branches(&self) -> impl Iterator<Item = Term> {
        self.stack.iter().rev().map_while(|entry| match entry {
            Entry::Branch { active } => Some(*active),
            _ => None,
        })
    }

    fn register(&mut self, name: &str) -> Option<&mut Term> {
        Some(match name {
            "active" => &mut self.active,
            "valid" => &mut self.valid,
            "call_depth" => &mut self.call_depth,
            "loop_lanes" => &mut self.innermost.lanes,
            "broken" => &mut self.innermost.broken,
            "continued" => &mut self.innermost.continued,
            "loop_is_counted" => &mut self.innermost.is_counted,
            "loop_count" => &mut self.innermost.count,
            "loop_index" => &mut self.innermost.index,
            "loop_step" => &mut self.innermost.step,
            _ => return None,
        })
    }

    /// What it does to the stack starts as 0.
    fn read(&mut self, name: &str, width: u32, pc: u64, done: Option<Term>) -> Term {
        let depth = name
            .strip_prefix("saved")
            .and_then(|depth| depth.parse::<usize>().ok());
        let value = match name {
            "clause_done" => Some(Term::bool(done.is_some())),
            "clause_lanes" => done.or(Some(self.active)),
            "next_address" => Some(Term::constant((pc / WORD + 1).into(), width)),
            "branch_depth" => Some(Term::constant(self.branches().count() as u128, width)),
            "in_loop" => Some(Term::bool(self.is_in_loop())),
            _ if depth.is_some() => {
                depth.and_then(|depth| self.branches().nth(depth.checked_sub(1)?))
            }
            _ => self.register(name).copied(),
        };
        value.unwrap_or(Term::zero(width))
    }

    fn apply<I: Inputs>(
        &mut self,
        step: &mut Step<'_, '_, I>,
        assigned: &Assigned<'_>,
    ) -> Result<Next, Obstacle> {
        let next_pc = step.pc + WORD;
        let mut command = |name: &str| {
            let value = assigned.state(name);
            value.map(|value| step.known(value, "a branch")).transpose()
        };
        let pushes = [
            (
                "pushes_branch",
                Entry::Branch {
                    active: self.active,
                },
            ),
            (
                "enters_loop",
                Entry::Loop {
                    outer: self.innermost,
                },
            ),
            (
                "enters_call",
                Entry::Call {
                    next_pc,
                    depth: self.call_depth,
                },
            ),
        ];
        let pops = command("pops_branches")?.unwrap_or(0) as usize;
        self.stack.truncate(self.stack.len().saturating_sub(pops));
        for (name, entry) in pushes {
            self.stack
                .extend((command(name)? == Some(1)).then_some(entry));
        }
        if self.stack.len() > DEEPEST_STACK {
            return Err(fault("the stack overflows"));
        }
        let target = command("next_address")?.map(|address| WORD * u64::from(address));
        let leaves = (
            command("leaves_loop")? == Some(1),
            command("leaves_call")? == Some(1),
        );
        let mut next = Next {
            pc: target.unwrap_or(next_pc),
            halts: false,
        };
        for (place, value) in assigned.all() {
            match place {
                Place::Halt => next.halts = step.known(value, "an end")? != 0,
                Place::State(name) => {
                    if let Some(register) = self.register(name) {
                        let value = step.terms.resize(value, register.width());
                        *register = step.inputs.decided(step.terms, value);
                    }
                }
                _ => return Err(unmodelled("that state in control flow")),
            }
        }
        if leaves != (false, false) {
            match (self.stack.pop(), leaves) {
                (Some(Entry::Loop { outer }), (true, _)) => self.innermost = outer,
                (Some(Entry::Call { next_pc, depth }), (_, true)) => {
                    (next.pc, self.call_depth) = (next_pc, depth)
                }
                _ => return Err(fault("the top of the stack is not its entry")),
            }
        }
        Ok(next)
    }
}
