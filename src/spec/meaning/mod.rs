//! An opcode's semantics, type-checked and lowered to terms.

mod action;
mod condition;
mod expression;
mod float;
mod functions;
mod named;
mod place;
mod statement;

pub use action::{Action, Request, Space, Store};
pub use condition::Condition;
pub(super) use functions::Function;
pub use place::{Fact, Place};

use super::parser::Parser;
use super::syntax::Name;
use super::{Fault, Line, OpcodeDeclaration, Parameter, Result, Spec, Target, Type};
use crate::term::{Template, Term, Terms};

/// What one instruction does, or for a vector opcode, what one of its lanes does.
#[derive(Debug)]
pub struct Meaning {
    /// The values that it starts from, each with its width.
    pub reads: Vec<(Place, u32)>,
    /// In order. Each may use the answers of those before it.
    pub actions: Vec<Action>,
    pub results: Computation,
    /// What is assigned, and which of the results it gets.
    pub writes: Vec<(Place, usize)>,
    /// Operands that are assigned further on: the operand, then the offset and the value among the
    /// results.
    pub relative_writes: Vec<(usize, [usize; 2])>,
    pub stores: Vec<Store<usize>>,
    pub lanes: Lanes,
    /// The modifiers that it accounts for, also those that it names only to ignore them.
    modifiers: Vec<Name>,
    /// The spec's functions that it calls.
    pub functions: Vec<Name>,
}

/// Terms over a meaning's reads.
#[derive(Debug)]
pub struct Computation {
    pub template: Template,
    /// Which read each of the template's variables is.
    pub arguments: Vec<usize>,
}

/// Which lanes run a vector opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    Active,
    Every,
    /// The first active lane, for all that are active.
    Once,
}

#[derive(Clone, Copy, Debug)]
enum Value {
    /// A number that takes its type from where it is used.
    Untyped(i128),
    Typed(Term, Type),
}

struct Lowering<'a> {
    spec: &'a Spec,
    target: &'a Target,
    signature: &'a [Parameter],
    is_vector: bool,
    terms: Terms,
    /// The places whose value before the instruction was read. A variable is named by its index.
    reads: Vec<(Place, Term)>,
    writes: Vec<(Place, Term)>,
    relative_writes: Vec<(usize, [Term; 2])>,
    /// Each with its key and its guard.
    requests: Vec<(Request, [Term; 2])>,
    stores: Vec<Store<Term>>,
    lanes: Lanes,
    /// When the branch or the statement that is being lowered is reached.
    guard: Term,
    locals: Vec<(Name, Value)>,
    depth: u32,
    calls: u32,
    functions: Vec<Name>,
    fault: Option<&'a Fault<'a>>,
}

impl Meaning {
    pub fn reads(&self, place: &Place) -> bool {
        self.reads.iter().any(|(read, _)| read == place)
    }

    pub fn reads_modifier(&self, name: &str) -> bool {
        self.modifiers.iter().any(|own| own == name)
    }

    /// Why no instruction of this opcode is modelled on this target, if none is.
    pub fn never_modelled(&self) -> Option<&str> {
        self.actions
            .iter()
            .find_map(|action| match &action.request {
                Request::Unmodelled(what) if action.key_and_guard.arguments.is_empty() => {
                    Some(what.as_str())
                }
                _ => None,
            })
    }

    pub fn freedoms(&self) -> impl Iterator<Item = &str> {
        self.reads.iter().filter_map(|(place, _)| match place {
            Place::Choice(name) => Some(name.as_str()),
            _ => None,
        })
    }
}

impl Spec {
    /// `None` if the spec gives the opcode no semantics.
    pub fn meaning(
        &self,
        opcode: &OpcodeDeclaration,
        target: &Target,
        is_vector: bool,
        fault: Option<&Fault<'_>>,
    ) -> Result<Option<Meaning>> {
        if opcode.statements().next().is_none() {
            return Ok(None);
        }
        let signature = opcode.signature(target)?;
        let mut lowering = Lowering::new(self, target, &signature, is_vector, fault);
        for line in opcode.statements() {
            let line = lowering.planted(line).unwrap_or(line);
            lowering.statement(line, &Parser::new(line).statement()?)?;
        }
        let mut outputs = signature.iter().enumerate();
        match outputs.find(|(index, output)| output.is_output && !lowering.assigns(*index)) {
            Some((_, output)) => Err(opcode
                .header
                .error(&output.span, "this output is never assigned")),
            None => Ok(Some(lowering.finish(Vec::new()))),
        }
    }

    /// A `fn` that the engines call for one lane, if the spec has it. Its parameters are read as
    /// operands, and what it returns is the first result.
    pub fn hook(
        &self,
        name: &str,
        target: &Target,
        parameter_widths: &[u32],
        result_width: u32,
        fault: Option<&Fault<'_>>,
    ) -> Result<Option<Meaning>> {
        let Some(function) = self.functions.get(name) else {
            return Ok(None);
        };
        let mut lowering = Lowering::new(self, target, &[], true, fault);
        let result = lowering.hook(function, parameter_widths, result_width)?;
        Ok(Some(lowering.finish(vec![result])))
    }
}

impl<'a> Lowering<'a> {
    fn new(
        spec: &'a Spec,
        target: &'a Target,
        signature: &'a [Parameter],
        is_vector: bool,
        fault: Option<&'a Fault<'a>>,
    ) -> Self {
        Lowering {
            spec,
            target,
            signature,
            is_vector,
            terms: Terms::new(),
            reads: Vec::new(),
            writes: Vec::new(),
            relative_writes: Vec::new(),
            requests: Vec::new(),
            stores: Vec::new(),
            lanes: Lanes::Active,
            guard: Term::TRUE,
            locals: Vec::new(),
            depth: 0,
            calls: 0,
            functions: Vec::new(),
            fault,
        }
    }

    fn planted(&self, line: &Line) -> Option<&'a Line> {
        self.fault?.instead_of(line)
    }

    fn assigns(&self, operand: usize) -> bool {
        let mut places = self.writes.iter().map(|(place, _)| place.operand());
        let mut further_on = self.relative_writes.iter().map(|(index, _)| *index);
        places.any(|index| index == Some(operand)) || further_on.any(|index| index == operand)
    }

    /// Keeps only the reads that something uses.
    fn finish(self, mut roots: Vec<Term>) -> Meaning {
        let mut root = |value: Term| {
            roots
                .iter()
                .position(|known| *known == value)
                .unwrap_or_else(|| {
                    roots.push(value);
                    roots.len() - 1
                })
        };
        let writes = self.writes.into_iter();
        let writes = writes.map(|(place, value)| (place, root(value))).collect();
        let relative_writes = (self.relative_writes.into_iter())
            .map(|(operand, values)| (operand, values.map(&mut root)))
            .collect();
        let stores = self
            .stores
            .iter()
            .map(|store| store.map(&mut root))
            .collect();

        let keys = self.requests.iter().flat_map(|(_, terms)| *terms);
        let used = self
            .terms
            .variables(&Vec::from_iter(keys.chain(roots.clone())));
        let mut reads = self.reads;
        let modifier = |(place, _): &(Place, Term)| match place {
            Place::Modifier(name) => Some(name.clone()),
            _ => None,
        };
        let modifiers = reads.iter().filter_map(modifier).collect();
        // To mention a modifier is to account for it, even as one that changes nothing.
        reads.retain(|(place, variable)| {
            used.contains(variable) || matches!(place, Place::Modifier(_))
        });
        let computation = |roots: &[Term]| {
            let position = |variable: Term| reads.iter().position(|(_, read)| *read == variable);
            let variables = self.terms.variables(roots).into_iter();
            Computation {
                template: Template::new(&self.terms, roots),
                arguments: variables.filter_map(position).collect(),
            }
        };
        let action = |(index, (request, terms)): (usize, (Request, [Term; 2]))| Action {
            request,
            key_and_guard: computation(&terms),
            answer: reads
                .iter()
                .position(|(place, _)| *place == Place::Answer(index)),
        };
        Meaning {
            actions: self.requests.into_iter().enumerate().map(action).collect(),
            results: computation(&roots),
            reads: (reads.into_iter().map(|(place, read)| (place, read.width()))).collect(),
            writes,
            relative_writes,
            stores,
            lanes: self.lanes,
            modifiers,
            functions: self.functions,
        }
    }
}
