//! What a function computes, as terms: its result, its undefined behaviour and its freedoms.
//!
//! Every block is evaluated, under the condition that it is reached. Where LLVM allows more than is
//! said here, such as a value made from `undef` that differs at each use, less is allowed. That can
//! cost a proof, and never makes one.

mod aliasing;
mod amdgcn;
mod float;
mod integer;
mod memory;
mod operation;
mod stack;
mod value;

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::Flow;
use super::{Function, Instruction, Layout, Name, Op, Type};
use crate::term::{Term, Terms};
use value::{Leaf, Origin};

/// In leaves computed and pairs of accesses compared.
const BUDGET: usize = 500_000;

/// One for each leaf of its type, in order.
pub type Value = Vec<Scalar>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub bits: Term,
    pub poison: Term,
    /// It is a NaN whose sign and payload are free.
    pub any_nan: Term,
}

impl Scalar {
    pub fn defined(bits: Term) -> Scalar {
        Scalar {
            bits,
            poison: Term::FALSE,
            any_nan: Term::FALSE,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Meaning {
    pub result: Value,
    pub undefined: Term,
    /// In order: a choice's `likely` values mention only earlier choices.
    pub choices: Vec<Choice>,
    pub steps: Vec<Step>,
}

/// The source may give the variable any value.
///
/// A NaN whose bits are stored or read is one, as wide as the float. Any NaN stands for itself
/// there, so the bits that the target gives are a good guess.
#[derive(Clone, Debug)]
pub struct Choice {
    pub variable: Term,
    /// Never empty.
    pub likely: Vec<Term>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub text: String,
    pub reached: Term,
    /// It may mention choices that nothing else does, which are not listed.
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    /// In this dimension, from 0 for x. Each is 32 bits wide.
    WorkItemId(u32),
    WorkGroupId(u32),
}

/// All that is outside the function. It gets one call for each scalar, in program order.
pub trait World {
    fn load(
        &mut self,
        terms: &mut Terms,
        guard: Term,
        space: u32,
        address: Term,
        bytes: u32,
    ) -> Result<Term, String>;

    /// If `poison` holds, the bytes may be anything.
    fn store(
        &mut self,
        terms: &mut Terms,
        guard: Term,
        space: u32,
        address: Term,
        value: Term,
        poison: Term,
    ) -> Result<(), String>;

    fn special(&mut self, terms: &mut Terms, which: Special) -> Result<Term, String>;
}

type Outcome<T> = Result<T, String>;

struct Run<'a> {
    t: &'a mut Terms,
    world: &'a mut dyn World,
    function: &'a Function,
    layout: Layout,
    flow: Flow<'a>,
    values: FxHashMap<&'a Name, Vec<Leaf>>,
    block: usize,
    reached: Term,
    /// For each block, the blocks that lead to it, each with its condition for doing so.
    entries: Vec<Vec<(usize, Term)>>,
    undefined: Term,
    choices: Vec<Choice>,
    /// The NaN that was chosen for a float, by the float's bits.
    nans: FxHashMap<Term, Term>,
    /// The factors of each product that may be contracted, by its bits.
    products: FxHashMap<Term, [Term; 2]>,
    allocas: Vec<stack::Alloca>,
    footprints: Vec<aliasing::Footprint<'a>>,
    /// What the world was given.
    exposed: Vec<Term>,
    spent: usize,
}

impl Function {
    /// The function has passed [`Function::verify`]. An error names what is not modelled.
    pub fn meaning(
        &self,
        terms: &mut Terms,
        layout: &Layout,
        arguments: &[Value],
        world: &mut dyn World,
    ) -> Result<Meaning, String> {
        let mut run = Run {
            t: terms,
            world,
            function: self,
            layout: *layout,
            flow: Flow::new(self)?,
            values: FxHashMap::default(),
            block: 0,
            reached: Term::TRUE,
            entries: vec![Vec::new(); self.blocks.len()],
            undefined: Term::FALSE,
            choices: Vec::new(),
            nans: FxHashMap::default(),
            products: FxHashMap::default(),
            allocas: Vec::new(),
            footprints: Vec::new(),
            exposed: Vec::new(),
            spent: 0,
        };
        run.receive(arguments)?;
        run.body()
    }
}

impl<'a> Run<'a> {
    fn receive(&mut self, arguments: &[Value]) -> Outcome<()> {
        assert_eq!(arguments.len(), self.function.parameters.len());
        for (index, parameter) in self.function.parameters.iter().enumerate() {
            let origin = match parameter.ty {
                Type::Pointer(_) => Origin::Parameter(index),
                _ => Origin::Unknown,
            };
            let leaves = arguments[index]
                .iter()
                .map(|&scalar| Leaf::given(scalar, origin));
            let leaves = self.promise(leaves.collect(), &parameter.ty, &parameter.promises)?;
            self.values.insert(&parameter.name, leaves);
        }
        Ok(())
    }

    fn body(mut self) -> Outcome<Meaning> {
        let function = self.function;
        let count = function.blocks.len();
        // Conditions are kept relative to the dominator, so that they vanish where paths rejoin.
        let (mut relative, mut absolute) = (vec![Term::TRUE; count], vec![Term::TRUE; count]);
        let (mut steps, mut returns) = (Vec::new(), Vec::new());
        for block in self.flow.order.clone() {
            let (dominator, mut arrivals) = (self.flow.dominator[block], Vec::new());
            for (from, mut condition) in self.entries[block].clone() {
                let mut at = from;
                while at != dominator {
                    self.spend(1)?;
                    condition = self.t.and(relative[at], condition);
                    at = self.flow.dominator[at];
                }
                arrivals.push((from, condition));
            }
            if block != 0 {
                relative[block] = self.t.any(arrivals.iter().map(|arrival| arrival.1));
                absolute[block] = self.t.and(absolute[dominator], relative[block]);
            }
            (self.block, self.reached) = (block, absolute[block]);
            for instruction in &function.blocks[block].instructions {
                let value = match instruction.op {
                    Op::Phi => self.phi(instruction, &arrivals)?,
                    Op::Br | Op::Switch => self.branch(instruction)?,
                    Op::Ret => {
                        let value = self.operands(instruction)?.concat();
                        let value =
                            self.promise(value, &function.result, &function.result_promises)?;
                        returns.push((self.reached, value.clone()));
                        value
                    }
                    _ => self.operation(instruction)?,
                };
                self.spend(1 + value.len())?;
                steps.push(Step {
                    text: instruction.to_string(),
                    reached: self.reached,
                    value: value.iter().map(Leaf::scalar).collect(),
                });
                if let Some(name) = &instruction.name {
                    self.values.insert(name, value);
                }
            }
        }
        let result = self.leave(returns)?;
        Ok(Meaning {
            choices: self.choices_that_matter(&result),
            result,
            undefined: self.undefined,
            steps,
        })
    }

    fn phi(&mut self, phi: &Instruction, arrivals: &[(usize, Term)]) -> Outcome<Vec<Leaf>> {
        let sources: FxHashMap<&Name, _> = phi.labels.iter().zip(&phi.operands).collect();
        let mut arms = Vec::new();
        for &(from, condition) in arrivals {
            let operand = sources.get(&self.function.blocks[from].label);
            arms.push((
                condition,
                self.operand(operand.ok_or("a `phi` that lacks a block")?)?,
            ));
        }
        let value = self.one_of(arms)?.ok_or("a `phi` in the first block")?;
        Ok(self.apply_float_flags(value, phi))
    }

    /// Gives the condition.
    fn branch(&mut self, branch: &Instruction) -> Outcome<Vec<Leaf>> {
        let operands = self.operands(branch)?.concat();
        let conditions = match (&branch.op, &operands[..]) {
            (_, []) => vec![Term::TRUE],
            (Op::Br, [condition, ..]) => vec![condition.bits, self.t.not(condition.bits)],
            (_, [value, cases @ ..]) => {
                let matches = cases.iter().map(|case| self.t.eq(value.bits, case.bits));
                let matches: Vec<Term> = matches.collect();
                let any = self.t.any(matches.iter().copied());
                [vec![self.t.not(any)], matches].concat()
            }
        };
        for (label, condition) in branch.labels.iter().zip(conditions) {
            let entries = &mut self.entries[self.flow.index[label]];
            match entries.last_mut() {
                Some((from, known)) if *from == self.block => *known = self.t.or(*known, condition),
                _ => entries.push((self.block, condition)),
            }
        }
        self.forbid(
            operands
                .first()
                .map_or(Term::FALSE, |condition| condition.poison),
        );
        Ok(operands.into_iter().take(1).collect())
    }

    fn leave(&mut self, returns: Vec<(Term, Vec<Leaf>)>) -> Outcome<Value> {
        let result = &self.function.result;
        let leaves = self
            .one_of(returns)?
            .unwrap_or_else(|| self.filled(result, Leaf::poison));
        let scalar = |(leaf, (_, ty)): (Leaf, (u32, Type))| {
            leaf.stays_inside()?;
            Ok(match leaf.keeps_sign {
                Term::FALSE => leaf.scalar(),
                _ => self.settle_nan(leaf, &ty).scalar(),
            })
        };
        let types = Layout::default().scalars(result);
        leaves.into_iter().zip(types).map(scalar).collect()
    }

    fn choices_that_matter(&mut self, result: &Value) -> Vec<Choice> {
        if self.choices.is_empty() {
            return Vec::new();
        }
        let mut roots = std::mem::take(&mut self.exposed);
        roots.extend(result.iter().flat_map(|x| [x.bits, x.poison, x.any_nan]));
        roots.push(self.undefined);
        roots.extend(self.choices.iter().flat_map(|choice| choice.likely.clone()));
        let used: FxHashSet<Term> = self.t.variables(&roots).into_iter().collect();
        let choices = std::mem::take(&mut self.choices).into_iter();
        choices
            .filter(|choice| used.contains(&choice.variable))
            .collect()
    }

    /// Here, the condition is undefined behaviour.
    fn forbid(&mut self, condition: Term) {
        let happens = self.t.and(self.reached, condition);
        self.undefined = self.t.or(self.undefined, happens);
    }

    fn choose(&mut self, what: &str, mut likely: Vec<Term>) -> Term {
        likely.dedup();
        let variable = self.t.fresh(what, likely[0].width());
        self.choices.push(Choice { variable, likely });
        variable
    }

    /// `usual`, or `other`.
    fn either(&mut self, what: &str, usual: Term, other: Term) -> Term {
        if usual == other {
            return usual;
        }
        let is_usual = self.choose(what, vec![Term::TRUE, Term::FALSE]);
        self.t.ite(is_usual, usual, other)
    }

    fn spend(&mut self, work: usize) -> Outcome<()> {
        self.spent += work;
        match self.spent <= BUDGET {
            true => Ok(()),
            false => Err("a function this large".to_owned()),
        }
    }
}
