//! A query as standard SMT-LIB, for other solvers.

use rustc_hash::FxHashSet;
use z3::ast::{Ast, BV, Bool, Dynamic, forall_const};
use z3::{Config, Solver};

use super::translate::{Translation, Unknowns, is_set};
use super::{Answer, Query, float};

impl Query<'_> {
    /// A solver that does not agree with `answer` reports an error.
    pub fn script(&self, answer: &Answer) -> String {
        let status = match answer {
            Answer::Sat(_) => "sat",
            Answer::Unsat => "unsat",
            Answer::Unknown(_) => "unknown",
        };
        let commands = z3::with_z3_config(&Config::new(), || {
            let solver = Solver::new();
            solver.assert(self.formula());
            solver.to_string()
        });
        format!("(set-logic ALL)\n(set-info :status {status})\n{commands}(check-sat)\n")
    }

    fn formula(&self) -> Bool {
        let translation = Translation::new(self.terms, &[self.assertion], Unknowns::Named);
        let body = is_set(&translation.get(self.assertion));
        let mut used = self.terms.variables(&[self.assertion]);
        used.retain(|variable| self.bound.contains(variable));

        // Only z3 has a function from a float to its bits. The standard way is a variable for them.
        let conversions = float_conversions(&body);
        let name = |bits: &BV| BV::fresh_const("bits", bits.get_size());
        let names: Vec<BV> = conversions.iter().map(name).collect();
        let pairs: Vec<(&BV, &BV)> = conversions.iter().zip(&names).collect();
        let definitions = pairs.iter().filter_map(|&(bits, name)| {
            let value = bits.nth_child(0)?.as_float()?.substitute(&pairs);
            Some(float::from_bits(name, &value.get_sort()).eq(&value))
        });
        let (definitions, body) = (Vec::from_iter(definitions), body.substitute(&pairs));
        let all = |parts: Vec<Bool>| parts.into_iter().reduce(|a, b| a & b);
        match all(definitions) {
            None if used.is_empty() => body,
            Some(defined) if used.is_empty() => defined & body,
            defined => {
                let bound = used.iter().map(|&variable| translation.get(variable));
                let bound: Vec<BV> = bound.chain(names.clone()).collect();
                let bound: Vec<&dyn Ast> = bound.iter().map(|v| v as &dyn Ast).collect();
                let body = defined.map_or(body.clone(), |defined| defined.implies(&body));
                forall_const(&bound, &[], &body)
            }
        }
    }
}

fn float_conversions(formula: &Bool) -> Vec<BV> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending = vec![Dynamic::from_ast(formula)];
    while let Some(node) = pending.pop() {
        if node.is_app() && seen.insert(node.clone()) {
            if node.decl().name().ends_with("to_ieee_bv") {
                found.extend(node.as_bv());
            }
            pending.extend(node.children());
        }
    }
    found
}
