//! What a term depends on: whether it is the same in every lane, or follows from the lane's number.

use rustc_hash::FxHashMap;

use crate::term::{Node, Template, Term, Terms};

const LANE: u8 = 1;
const UNIFORM: u8 = 2;
const DIVERGENT: u8 = 4;

/// A variable differs from lane to lane unless it is declared uniform.
#[derive(Clone)]
pub struct Dependence {
    wave_size: u32,
    known: FxHashMap<Term, u8>,
}

impl Dependence {
    /// `lane` is the variable that gives the lane's number.
    pub fn new(lane: Term, wave_size: u32) -> Dependence {
        Dependence {
            wave_size,
            known: FxHashMap::from_iter([(lane, LANE)]),
        }
    }

    pub fn declare_uniform(&mut self, variable: Term) {
        self.known.insert(variable, UNIFORM);
    }

    pub fn is_uniform(&mut self, terms: &Terms, term: Term) -> bool {
        self.of(terms, term) & !UNIFORM == 0
    }

    pub fn involves_lane(&mut self, terms: &Terms, term: Term) -> bool {
        self.of(terms, term) & LANE != 0
    }

    /// Its value in each lane, if it depends on the lane's number and on nothing else.
    pub fn by_lane(&mut self, terms: &mut Terms, term: Term) -> Option<Vec<u128>> {
        if self.of(terms, term) != LANE {
            return None;
        }
        let (template, mut results) = (Template::new(terms, &[term]), Vec::new());
        let value = |lane: u32| {
            let number = Term::constant(lane.into(), self.wave_size.ilog2());
            template.apply(terms, &[number], &mut results);
            results[0].as_constant()
        };
        (0..self.wave_size).map(value).collect()
    }

    /// With each condition settled that holds for every lane's number, or for none.
    pub fn settled(&mut self, terms: &mut Terms, root: Term) -> Term {
        if !self.involves_lane(terms, root) {
            return root;
        }
        terms.replace(root, |terms, term, _| {
            let values = (term.width() == 1).then(|| self.by_lane(terms, term))??;
            (values.iter().all(|value| *value == values[0])).then(|| Term::constant(values[0], 1))
        })
    }

    fn of(&mut self, terms: &Terms, root: Term) -> u8 {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let Some(node) = terms.node(term).filter(|_| !self.known.contains_key(&term)) else {
                pending.pop();
                continue;
            };
            let before = pending.len();
            let mut sources = match node {
                Node::Variable(_) => DIVERGENT,
                Node::Select { .. } => UNIFORM,
                _ => 0,
            };
            node.map(|operand| match self.known.get(&operand) {
                Some(known) => sources |= known,
                None => pending.extend(terms.node(operand).map(|_| operand)),
            });
            if pending.len() == before {
                self.known.insert(term, sources);
            }
        }
        self.known.get(&root).copied().unwrap_or(0)
    }
}
