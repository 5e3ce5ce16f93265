//! Boolean terms as decision diagrams, in which formulas with one meaning are one value.
//!
//! A comparison, or any other boolean that is no connective, is taken as free. So what a diagram
//! says must hold does hold, while what it allows may be impossible.

use rustc_hash::FxHashMap;

use super::{Binary, Node, Term, Terms, Unary};

/// Past this, each new formula is taken as free.
const MOST_BRANCHES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Decision(usize);

impl Decision {
    pub const NEVER: Decision = Decision(0);
    pub const ALWAYS: Decision = Decision(1);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Branch {
    /// Later terms are tested first.
    test: Term,
    /// If it is false, and if it is true.
    ways: [Decision; 2],
}

#[derive(Default)]
pub struct Decisions {
    branches: Vec<Branch>,
    interned: FxHashMap<Branch, Decision>,
    selections: FxHashMap<[Decision; 3], Decision>,
    restrictions: FxHashMap<[Decision; 2], Decision>,
    of_terms: FxHashMap<Term, Decision>,
    as_terms: FxHashMap<Decision, Term>,
}

impl Decisions {
    pub fn of(&mut self, terms: &Terms, term: Term) -> Decision {
        let Some(node) = terms.node(term) else {
            return Decision(usize::from(term == Term::TRUE));
        };
        if let Some(known) = self.of_terms.get(&term) {
            return *known;
        }
        let (no, yes) = (Decision::NEVER, Decision::ALWAYS);
        let has_room = self.branches.len() < MOST_BRANCHES;
        let mut of = |term| self.of(terms, term);
        let parts = match node {
            Node::Unary(Unary::Not, a) => Some([of(a), no, yes]),
            _ if !has_room => None,
            Node::Binary(Binary::And, a, b) => Some([of(a), of(b), no]),
            Node::Binary(Binary::Or, a, b) => Some([of(a), yes, of(b)]),
            Node::Binary(Binary::Xor, a, b) => {
                let (a, b) = (of(a), of(b));
                Some([a, self.not(b), b])
            }
            Node::Ite(c, a, b) => Some([of(c), of(a), of(b)]),
            _ => None,
        };
        let decision = match parts {
            Some(parts) => self.select(parts),
            None => self.branch(term, [no, yes]),
        };
        self.of_terms.insert(term, decision);
        decision
    }

    pub fn term(&mut self, terms: &mut Terms, decision: Decision) -> Term {
        let Some(Branch { test, ways }) = self.top(decision) else {
            return Term::bool(decision == Decision::ALWAYS);
        };
        if let Some(known) = self.as_terms.get(&decision) {
            return *known;
        }
        let [otherwise, then] = ways.map(|way| self.term(terms, way));
        let term = terms.ite(test, then, otherwise);
        self.as_terms.insert(decision, term);
        term
    }

    pub fn not(&mut self, a: Decision) -> Decision {
        self.select([a, Decision::NEVER, Decision::ALWAYS])
    }

    pub fn and(&mut self, a: Decision, b: Decision) -> Decision {
        self.select([a, b, Decision::NEVER])
    }

    pub fn or(&mut self, a: Decision, b: Decision) -> Decision {
        self.select([a, Decision::ALWAYS, b])
    }

    /// The value that `a` has wherever `given` holds, if it has only one.
    pub fn value(&mut self, a: Decision, given: Decision) -> Option<bool> {
        match self.and(a, given) {
            Decision::NEVER => Some(false),
            both => (both == given).then_some(true),
        }
    }

    /// Something simpler that equals `a` wherever `given` holds.
    pub fn restricted(&mut self, a: Decision, given: Decision) -> Decision {
        let (Some(own), Some(other)) = (self.top(a), self.top(given)) else {
            return a;
        };
        if let Some(known) = self.restrictions.get(&[a, given]) {
            return *known;
        }
        let result = match self.ways(given, own.test) {
            _ if other.test > own.test => {
                let either = self.or(other.ways[0], other.ways[1]);
                self.restricted(a, either)
            }
            [Decision::NEVER, given] => self.restricted(own.ways[1], given),
            [given, Decision::NEVER] => self.restricted(own.ways[0], given),
            given => {
                let ways = [0, 1].map(|way| self.restricted(own.ways[way], given[way]));
                self.branch(own.test, ways)
            }
        };
        self.restrictions.insert([a, given], result);
        result
    }

    fn select(&mut self, parts: [Decision; 3]) -> Decision {
        match parts {
            [Decision::ALWAYS, chosen, _] | [Decision::NEVER, _, chosen] => return chosen,
            [condition, Decision::ALWAYS, Decision::NEVER] => return condition,
            [_, then, otherwise] if then == otherwise => return then,
            _ => {}
        }
        if let Some(known) = self.selections.get(&parts) {
            return *known;
        }
        let tests = parts.iter().filter_map(|part| Some(self.top(*part)?.test));
        let test = tests.max().expect("the condition is no constant");
        let split = parts.map(|part| self.ways(part, test));
        let ways = [0, 1].map(|way| self.select(split.map(|ways| ways[way])));
        let result = self.branch(test, ways);
        self.selections.insert(parts, result);
        result
    }

    fn top(&self, decision: Decision) -> Option<Branch> {
        Some(self.branches[decision.0.checked_sub(2)?])
    }

    fn ways(&self, decision: Decision, test: Term) -> [Decision; 2] {
        let top = self.top(decision).filter(|top| top.test == test);
        top.map_or([decision; 2], |top| top.ways)
    }

    fn branch(&mut self, test: Term, ways: [Decision; 2]) -> Decision {
        if ways[0] == ways[1] {
            return ways[0];
        }
        let branch = Branch { test, ways };
        *self.interned.entry(branch).or_insert_with(|| {
            self.branches.push(branch);
            Decision(self.branches.len() + 1)
        })
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Each formula comes with its truth table.
    #[test]
    fn diagrams_agree_with_truth_tables() {
        let (terms, decisions) = (&mut Terms::new(), &mut Decisions::default());
        let columns = [0xaaaa_u16, 0xcccc, 0xf0f0, 0xff00];
        let mut formulas = Vec::from(columns.map(|table| (terms.fresh("p", 1), table)));
        let (variables, rng) = (formulas.clone(), &mut Rng::with_seed(1));
        for _ in 0..300 {
            let [(a, x), (b, y), (c, z)] = [(); 3].map(|()| formulas[rng.usize(..formulas.len())]);
            formulas.push(match rng.u8(..5) {
                0 => (terms.not(a), !x),
                1 => (terms.and(a, b), x & y),
                2 => (terms.or(a, b), x | y),
                3 => (terms.xor(a, b), x ^ y),
                _ => (terms.ite(a, b, c), x & y | !x & z),
            });
            let (own, given) = (decisions.of(terms, a), decisions.of(terms, b));
            assert_eq!(own == given, x == y);
            let expected = (x & y == 0)
                .then_some(false)
                .or((x & y == y).then_some(true));
            assert_eq!(decisions.value(own, given), expected);
            let simpler = decisions.restricted(own, given);
            let simpler = decisions.term(terms, simpler);
            for row in (0..16).filter(|row| y >> row & 1 == 1) {
                let column = |v| variables.iter().find(|(known, _)| *known == v).unwrap().1;
                let value = terms.substitute(&[simpler], |v| Term::bool(column(v) >> row & 1 == 1));
                assert_eq!(value, [Term::bool(x >> row & 1 == 1)]);
            }
        }
    }
}
