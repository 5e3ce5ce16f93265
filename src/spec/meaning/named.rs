//! A meaning as terms over variables that are called what the spec calls them.

use super::{Computation, Fact, Meaning, Place, Request};
use crate::spec::Parameter;
use crate::term::{Array, Term, Terms};

impl Meaning {
    /// Each request, assigned value and store. A load is a read of its space's array of bytes.
    pub fn named_results(&self, signature: &[Parameter]) -> (Terms, Vec<(String, Term)>) {
        let mut terms = Terms::new();
        let mut values: Vec<Term> = Vec::new();
        for (index, (place, width)) in self.reads.iter().enumerate() {
            let mut name = place.name(signature);
            if self.reads[..index].iter().any(|(other, _)| other == place) {
                name = format!("{name}.{index}");
            }
            values.push(terms.var(&name, *width));
        }
        let apply = |terms: &mut Terms, values: &[Term], computation: &Computation| {
            let arguments = Vec::from_iter(computation.arguments.iter().map(|read| values[*read]));
            let mut results = Vec::new();
            (computation.template).apply(terms, &arguments, &mut results);
            results
        };
        let mut named = Vec::new();
        for (index, action) in self.actions.iter().enumerate() {
            let answer = format!("answer{index}");
            let results = apply(&mut terms, &values, &action.key_and_guard);
            let key = match &action.request {
                Request::Load(space, bits) => {
                    let loaded = Array::new(space.name()).load(&mut terms, results[0], *bits);
                    let loaded = terms.ite(results[1], loaded, Term::zero(*bits));
                    if let Some(read) = action.answer {
                        values[read] = loaded;
                    }
                    continue;
                }
                Request::InLane(operand) => format!("{}.lane", signature[*operand].name),
                Request::Relative(operand) => format!("{}.offset", signature[*operand].name),
                Request::Fault(_) => {
                    named.push((format!("fault{index}"), results[1]));
                    continue;
                }
                Request::Unmodelled(_) => {
                    named.push((format!("unmodelled{index}"), results[1]));
                    continue;
                }
            };
            named.push((format!("{answer}.{key}"), results[0]));
            named.extend((results[1] != Term::TRUE).then(|| (format!("{answer}.if"), results[1])));
        }
        let results = apply(&mut terms, &values, &self.results);
        for (place, result) in &self.writes {
            named.push((format!("{}.new", place.name(signature)), results[*result]));
        }
        for (operand, [offset, value]) in &self.relative_writes {
            let name = &signature[*operand].name;
            named.push((format!("{name}.offset"), results[*offset]));
            named.push((format!("{name}.new"), results[*value]));
        }
        for (index, store) in self.stores.iter().enumerate() {
            let name = format!("store{index}.{}", store.space.name());
            named.push((format!("{name}.address"), results[store.address]));
            named.push((format!("{name}.value"), results[store.value]));
            named.push((format!("{name}.if"), results[store.guard]));
        }
        (terms, named)
    }
}

impl Place {
    fn name(&self, signature: &[Parameter]) -> String {
        let name = match self {
            Place::Operand(index) => &signature[*index].name,
            Place::Word(index, word) => return format!("{}.{word}", signature[*index].name),
            Place::Fact(index, fact) => {
                let fact = match fact {
                    Fact::Size => "size",
                    Fact::IsConstant => "is_constant",
                    Fact::HasNeg => "neg",
                    Fact::HasAbs => "abs",
                };
                return format!("{}.{fact}", signature[*index].name);
            }
            Place::Size(space) => return format!("{}_size", space.name()),
            Place::Answer(index) => return format!("answer{index}"),
            Place::Modifier(name) if signature.iter().any(|operand| operand.name == *name) => {
                return format!("modifier.{name}");
            }
            Place::Modifier(name) | Place::Choice(name) | Place::State(name) => name.as_str(),
            Place::Scc => "scc",
            Place::Exec(32) => "exec_lo",
            Place::Exec(_) => "exec",
            Place::ExecMask => "exec_mask",
            Place::Vcc => "vcc",
            Place::M0 => "m0",
            Place::Mode => "mode",
            Place::FlatScratch => "flat_scratch",
            Place::NextPc => "next_pc",
            Place::Halt => "halt",
            Place::Arrives => "arrives",
            Place::Waits => "waits",
            Place::Lane => "lane",
        };
        name.to_owned()
    }
}
