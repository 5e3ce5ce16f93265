//! Terms to z3: satisfiability under a budget, and evaluation as a second opinion.

mod cache;
mod float;
mod model;
mod script;
#[cfg(test)]
mod tests;
mod translate;

use std::collections::BTreeSet;

use z3::ast::{Ast, BV, forall_const};
use z3::{Config, Params, SatResult, Solver};

use crate::term::{Float, FloatOp, Node, Term, Terms};
use translate::{Translation, Unknowns, is_set, values_of};

pub use cache::{Cache, Query, Verdict};
pub use model::Model;

pub const OLDEST_SUPPORTED: [u32; 3] = [4, 13, 3];

/// z3's `rlimit`. It counts steps and not seconds, so an answer repeats on any machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Budget(pub u32);

impl Budget {
    /// For a query that is not worth a long wait.
    pub fn small(self) -> Budget {
        Budget(self.0 / 20)
    }
}

impl Default for Budget {
    /// Some seconds of work.
    fn default() -> Budget {
        Budget(20_000_000)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Sat(Model),
    Unsat,
    Unknown(String),
}

/// Looks for values of the variables that make the boolean `assertion` true.
pub fn solve(terms: &Terms, assertion: Term, budget: Budget) -> Answer {
    solve_for_all(terms, assertion, &[], budget)
}

/// Likewise, but the assertion must hold whatever values the variables in `bound` have.
pub fn solve_for_all(terms: &Terms, assertion: Term, bound: &[Term], budget: Budget) -> Answer {
    assert_eq!(assertion.width(), 1);
    match assertion.as_constant() {
        Some(0) => Answer::Unsat,
        Some(_) => Answer::Sat(Model::default()),
        // A context of its own: z3's search depends on what the context has seen before, which
        // would tie answers to the order in which threads take their jobs.
        None => z3::with_z3_config(&Config::new(), || search(terms, assertion, bound, budget)),
    }
}

fn search(terms: &Terms, assertion: Term, bound: &[Term], budget: Budget) -> Answer {
    let translation = Translation::new(terms, &[assertion], Unknowns::Numbered);
    let nodes = terms.reachable(&[assertion]);
    let (bound, nodes): (Vec<_>, Vec<_>) =
        (nodes.into_iter()).partition(|(term, _)| bound.contains(term));
    let bound: Vec<BV> = bound
        .iter()
        .map(|&(variable, _)| translation.get(variable))
        .collect();
    let bound: Vec<&dyn Ast> = bound.iter().map(|variable| variable as &dyn Ast).collect();
    let body = is_set(&translation.get(assertion));
    let formula = match bound.is_empty() {
        true => body,
        false => forall_const(&bound, &[], &body),
    };
    let solver =
        (logic(&nodes, !bound.is_empty()).and_then(Solver::new_for_logic)).unwrap_or_default();
    let mut params = Params::new();
    // To z3, zero means no limit.
    params.set_u32("rlimit", budget.0.max(1));
    // Otherwise z3 takes the interrupt for itself and answers "unknown".
    params.set_bool("ctrl_c", false);
    solver.set_params(&params);
    solver.assert(formula);
    match solver.check() {
        SatResult::Unsat => Answer::Unsat,
        SatResult::Sat => match read_model(&solver, &translation, &nodes) {
            None => Answer::Unknown("z3 answered sat but gave no model".into()),
            Some(model)
                if nodes.iter().any(|(_, node)| is_approximate(node))
                    && model.evaluate(terms, assertion) == 0 =>
            {
                Answer::Unknown("it depends on the value of an approximate function".into())
            }
            Some(model) => Answer::Sat(model),
        },
        SatResult::Unknown => Answer::Unknown(match solver.get_reason_unknown() {
            Some(reason) if !reason.contains("resource") && !reason.contains("canceled") => {
                format!("z3 gave up: {reason}")
            }
            _ => format!("z3 used up its budget of {} steps", budget.0),
        }),
    }
}

fn is_approximate(node: &Node) -> bool {
    matches!(node, Node::Float(float) if matches!(float.op, FloatOp::Approximate(_)))
}

/// The narrowest logic, which gets the quickest tactics. `None` leaves the choice to z3.
fn logic(nodes: &[(Term, Node)], has_quantifier: bool) -> Option<&'static str> {
    let any = |test: fn(&Node) -> bool| nodes.iter().any(|(_, node)| test(node));
    let has_floats = any(|node| matches!(node, Node::Float(_)) && !is_approximate(node));
    let has_functions = any(|node| matches!(node, Node::Select { .. }) || is_approximate(node));
    match (has_quantifier, has_floats, has_functions) {
        (false, false, false) => Some("QF_BV"),
        (false, false, true) => Some("QF_AUFBV"),
        (false, true, false) => Some("QF_FPBV"),
        (true, false, false) => Some("BV"),
        _ => None,
    }
}

/// The variables, and each byte of an array that is read.
fn read_model(solver: &Solver, translation: &Translation, nodes: &[(Term, Node)]) -> Option<Model> {
    let found = solver.get_model()?;
    let values = |terms: &[Term]| {
        let value = |&term| found.eval(&translation.get(term), true);
        Some(values_of(
            &terms.iter().map(value).collect::<Option<Vec<BV>>>()?,
        ))
    };
    let (mut variables, mut arrays, mut reads) = (Vec::new(), Vec::new(), Vec::new());
    for &(term, node) in nodes {
        match node {
            Node::Variable(_) => variables.push(term),
            Node::Select { array, address } => {
                arrays.push(array);
                reads.extend([address, term]);
            }
            _ => {}
        }
    }
    let mut model: Model = variables.iter().copied().zip(values(&variables)?).collect();
    for (array, read) in arrays.into_iter().zip(values(&reads)?.chunks(2)) {
        model.set_byte(array, read[0], read[1] as u8);
    }
    Some(model)
}

/// The values of the roots, as z3 computes them. What the model lacks is zero, and an approximate
/// function has its reference value.
pub fn evaluate_in(terms: &Terms, roots: &[Term], model: &Model) -> Vec<u128> {
    let translation = Translation::new(terms, roots, Unknowns::Given(model));
    let roots: Vec<BV> = roots.iter().map(|&root| translation.get(root)).collect();
    values_of(&roots)
}

/// SMT-LIB that declares what is unknown and defines each root under its name.
pub fn definitions(terms: &Terms, named: &[(String, Term)]) -> String {
    let roots: Vec<Term> = named.iter().map(|(_, root)| *root).collect();
    let translation = Translation::new(terms, &roots, Unknowns::Named);
    let declare = |(term, node): (Term, Node)| match node {
        Node::Variable(_) => {
            let (name, width) = (translation.get(term), term.width());
            Some(format!("(declare-const {name} (_ BitVec {width}))\n"))
        }
        Node::Select { array, address } => Some(format!(
            "(declare-const {array} (Array (_ BitVec {}) (_ BitVec 8)))\n",
            address.width()
        )),
        Node::Float(Float {
            op: FloatOp::Approximate(function),
            format,
            ..
        }) => Some(format!("{}\n", float::unknown_function(function, format))),
        _ => None,
    };
    let define = |(name, root): &(String, Term)| {
        let body = translation.get(*root).to_string().replace('\n', "\n  ");
        format!(
            "(define-fun {name} () (_ BitVec {})\n  {body})\n",
            root.width()
        )
    };
    let mut declared = BTreeSet::new();
    let declarations = (terms.reachable(&roots).into_iter().filter_map(declare))
        .filter(|declaration| declared.insert(declaration.clone()));
    declarations.chain(named.iter().map(define)).collect()
}

/// The version of the z3 library in use, such as `4.13.3.0`.
pub fn version() -> &'static str {
    let full = z3::full_version();
    let is_number = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit());
    full.split_whitespace().find(is_number).unwrap_or(full)
}

/// Whether the z3 crate supports the library in use.
pub fn is_supported() -> bool {
    is_recent(version())
}

fn is_recent(version: &str) -> bool {
    let parts = version
        .split('.')
        .map_while(|part| part.parse::<u32>().ok());
    parts.ge(OLDEST_SUPPORTED)
}
