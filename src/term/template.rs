//! Terms frozen into a tape, to be rebuilt with other values for their variables.

use rustc_hash::FxHashMap;

use super::schedule::{Entry, schedule};
use super::{Node, Term, Terms, float, fold};

/// A function from variables to terms that belongs to no pool.
///
/// The tape's slots hold the constants, then the arguments, then one for each step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    constants: Vec<Term>,
    /// The same, ready to be copied to the start of a concrete run's tape.
    numbers: Vec<u128>,
    variables: Vec<(String, u32)>,
    steps: Vec<Step>,
    roots: Vec<Slot>,
    reads_arrays: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Slot {
    index: u32,
    width: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Step {
    Compute {
        node: Node<Slot>,
        width: u32,
    },
    /// The next `count` steps are skipped if the condition is a constant other than `taken`.
    Branch {
        condition: Slot,
        taken: bool,
        count: usize,
    },
}

#[derive(Clone, Default)]
pub(super) struct Scratch {
    numbers: Vec<u128>,
    terms: Vec<Term>,
}

impl Template {
    pub fn new(terms: &Terms, roots: &[Term]) -> Template {
        let (variables, operations): (Vec<_>, Vec<_>) = terms
            .reachable(roots)
            .into_iter()
            .partition(|(_, node)| matches!(node, Node::Variable(_)));

        let mut constants = roots.to_vec();
        for (_, node) in &operations {
            node.map(|operand| constants.push(operand));
        }
        constants.retain(|term| term.as_constant().is_some());
        constants.sort_unstable();
        constants.dedup();

        let entries = schedule(&operations, roots);
        let given = constants
            .iter()
            .chain(variables.iter().map(|(term, _)| term));
        let computed = entries.iter().map(|entry| match entry {
            Entry::Compute(index) => Some(&operations[*index].0),
            Entry::Branch { .. } => None,
        });
        let indices: FxHashMap<&Term, u32> = (given.map(Some).chain(computed).zip(0..))
            .filter_map(|(term, index)| Some((term?, index)))
            .collect();
        let slot = |term: Term| Slot {
            index: indices[&term],
            width: term.width,
        };
        let step = |entry: &Entry| match *entry {
            Entry::Compute(index) => Step::Compute {
                node: operations[index].1.map(slot),
                width: operations[index].0.width,
            },
            Entry::Branch {
                condition,
                taken,
                count,
            } => Step::Branch {
                condition: slot(condition),
                taken,
                count,
            },
        };
        Template {
            variables: variables
                .iter()
                .filter_map(|&(term, _)| Some((terms.name(term)?.to_owned(), term.width)))
                .collect(),
            steps: entries.iter().map(step).collect(),
            roots: roots.iter().copied().map(slot).collect(),
            reads_arrays: (operations.iter()).any(|(_, node)| matches!(node, Node::Select { .. })),
            numbers: constants.iter().filter_map(|it| it.as_constant()).collect(),
            constants,
        }
    }

    /// The name and width of each variable that the roots use, in order of creation.
    pub fn variables(&self) -> &[(String, u32)] {
        &self.variables
    }

    /// Replaces the contents of `results` with the roots, given one argument for each variable.
    pub fn apply(&self, into: &mut Terms, arguments: &[Term], results: &mut Vec<Term>) {
        assert_eq!(arguments.len(), self.variables.len());
        let mut concrete = !self.reads_arrays;
        for (argument, (name, width)) in arguments.iter().zip(&self.variables) {
            assert_eq!(argument.width, *width, "width of {name}");
            concrete &= argument.as_constant().is_some();
        }
        if concrete {
            self.evaluate(into, arguments, |_, _| 0, results);
        } else {
            self.rebuild(into, arguments, results);
        }
    }

    /// Likewise for constant arguments, with `byte` giving what an array holds at an address.
    ///
    /// This is the hot path of concrete runs: bare numbers, and no checks of width.
    pub fn evaluate(
        &self,
        pool: &mut Terms,
        arguments: &[Term],
        byte: impl Fn(&'static str, u128) -> u8,
        results: &mut Vec<Term>,
    ) {
        let slots = &mut pool.scratch.numbers;
        results.clear();
        let first = self.constants.len() + arguments.len();
        slots.resize(slots.len().max(first + self.steps.len()), 0);
        let slots = &mut slots[..];
        let (constants, rest) = slots.split_at_mut(self.numbers.len());
        constants.copy_from_slice(&self.numbers);
        for (slot, given) in rest.iter_mut().zip(arguments) {
            *slot = given.as_constant().unwrap_or_default();
        }
        let mut at = 0;
        while let Some(step) = self.steps.get(at) {
            let get = |slot: Slot| slots[slot.index as usize];
            let (node, width) = match *step {
                Step::Compute { ref node, width } => (node, width),
                Step::Branch {
                    condition,
                    taken,
                    count,
                } => {
                    at += 1 + if get(condition) == taken.into() {
                        0
                    } else {
                        count
                    };
                    continue;
                }
            };
            slots[first + at] = match *node {
                Node::Unary(op, a) => fold::unary(op, get(a), a.width),
                Node::Binary(op, a, b) => fold::binary(op, get(a), get(b), a.width),
                Node::Ite(c, a, b) => get(if get(c) != 0 { a } else { b }),
                Node::Extract { from, low } => get(from) >> low & fold::mask(width),
                Node::Concat { high, low } => get(high) << low.width | get(low),
                Node::SignExtend(a) => fold::signed(get(a), a.width) as u128 & fold::mask(width),
                Node::Float(node) => float::fold(node.map(get), node.operands[0].width),
                Node::Select { array, address } => byte(array, get(address)).into(),
                Node::Variable(_) => unreachable!("variables are not steps"),
            };
            at += 1;
        }
        let result = |root: &Slot| Term::constant(slots[root.index as usize], root.width);
        results.extend(self.roots.iter().map(result));
    }

    fn rebuild(&self, into: &mut Terms, arguments: &[Term], results: &mut Vec<Term>) {
        let mut slots = std::mem::take(&mut into.scratch.terms);
        results.clear();
        slots.clear();
        slots.extend_from_slice(&self.constants);
        slots.extend_from_slice(arguments);
        let first = slots.len();
        while let Some(step) = self.steps.get(slots.len() - first) {
            let get = |slot: Slot| slots[slot.index as usize];
            match *step {
                Step::Compute { node, width } => slots.push(match node.map(get) {
                    // The other arm may have been skipped.
                    Node::Ite(Term::TRUE, arm, _) | Node::Ite(Term::FALSE, _, arm) => arm,
                    node => into.build(node, width),
                }),
                Step::Branch {
                    condition,
                    taken,
                    count,
                } => {
                    let skipped = if get(condition) == Term::bool(!taken) {
                        count
                    } else {
                        0
                    };
                    slots.resize(slots.len() + 1 + skipped, Term::FALSE);
                }
            }
        }
        results.extend(self.roots.iter().map(|root| slots[root.index as usize]));
        into.scratch.terms = slots;
    }
}

impl Terms {
    #[inline]
    pub(super) fn build(&mut self, node: Node, width: u32) -> Term {
        match node {
            Node::Unary(op, a) => self.unary(op, a),
            Node::Binary(op, a, b) => self.binary(op, a, b),
            Node::Ite(c, a, b) => self.ite(c, a, b),
            Node::Extract { from, low } => self.extract(from, low + width - 1, low),
            Node::Concat { high, low } => self.concat(high, low),
            Node::SignExtend(a) => self.sign_extend(a, width),
            Node::Float(node) => {
                let operands = &node.operands[..node.op.arity()];
                self.float(node.op, node.format, operands, node.rounding)
            }
            Node::Select { array, address } => self.select(array, address),
            Node::Variable(_) => unreachable!("variables are made by name"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_only_the_variables_in_use() {
        let mut terms = Terms::new();
        let [a, b, c] = ["a", "b", "c"].map(|name| terms.var(name, 8));
        let nothing = terms.sub(b, b);
        let difference = terms.sub(c, a);
        let template = Template::new(&terms, &[difference, nothing, a]);
        assert_eq!(template.variables(), [("a".into(), 8), ("c".into(), 8)]);

        let byte = |value| Term::constant(value, 8);
        let mut other = Terms::new();
        let mut results = vec![Term::TRUE];
        template.apply(&mut other, &[byte(3), byte(1)], &mut results);
        assert_eq!(results, [byte(0xfe), byte(0), byte(3)]);
        assert!(other.nodes.is_empty(), "constants were interned");

        let x = other.var("x", 8);
        template.apply(&mut other, &[byte(0), x], &mut results);
        assert_eq!(results, [x, byte(0), byte(0)]);
    }
}
