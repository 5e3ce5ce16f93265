//! Terms to z3: satisfiability under a budget, and evaluation as a second opinion.

#[cfg(test)]
mod tests;
mod translate;

use rustc_hash::FxHashMap;
use z3::ast::{Ast, BV, forall_const};
use z3::{Config, Params, SatResult, Solver};

use crate::term::{Term, Terms};
use translate::{Translation, is_set, numeral, values_of};

pub const OLDEST_SUPPORTED: [u32; 3] = [4, 13, 3];

/// z3's `rlimit`. It counts steps and not seconds, so an answer repeats on any machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Budget(pub u32);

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

/// Values for variables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model(FxHashMap<Term, u128>);

impl Model {
    /// Zero for a variable that the assertion does not mention.
    pub fn value(&self, variable: Term) -> u128 {
        self.0.get(&variable).copied().unwrap_or(0)
    }

    pub fn constant(&self, variable: Term) -> Term {
        Term::constant(self.value(variable), variable.width())
    }

    /// The value of any term.
    pub fn evaluate(&self, terms: &mut Terms, term: Term) -> u128 {
        let value = terms.substitute(&[term], |variable| self.constant(variable))[0];
        value.as_constant().expect("constants fold")
    }

    pub fn set(&mut self, variable: Term, value: u128) {
        self.0.insert(variable, value);
    }
}

impl FromIterator<(Term, u128)> for Model {
    fn from_iter<I: IntoIterator<Item = (Term, u128)>>(bindings: I) -> Model {
        Model(bindings.into_iter().collect())
    }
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
    let translation = Translation::new(terms, &[assertion], |variable, number| {
        BV::new_const(number, variable.width())
    });
    let (bound, variables): (Vec<Term>, Vec<Term>) =
        (terms.variables(&[assertion]).into_iter()).partition(|variable| bound.contains(variable));
    let bound: Vec<BV> = bound
        .into_iter()
        .map(|variable| translation.get(variable))
        .collect();
    let bound: Vec<&dyn Ast> = bound.iter().map(|variable| variable as &dyn Ast).collect();
    let body = is_set(&translation.get(assertion));
    let (logic, formula) = match bound.is_empty() {
        true => ("QF_BV", body),
        false => ("BV", forall_const(&bound, &[], &body)),
    };
    let solver = Solver::new_for_logic(logic).unwrap_or_default();
    let mut params = Params::new();
    // To z3, zero means no limit.
    params.set_u32("rlimit", budget.0.max(1));
    // Otherwise z3 takes the interrupt for itself and answers "unknown".
    params.set_bool("ctrl_c", false);
    solver.set_params(&params);
    solver.assert(formula);
    match solver.check() {
        SatResult::Unsat => Answer::Unsat,
        SatResult::Sat => {
            let values = solver.get_model().and_then(|model| {
                let value = |&variable| model.eval(&translation.get(variable), true);
                variables.iter().map(value).collect::<Option<Vec<BV>>>()
            });
            match values {
                Some(values) => {
                    Answer::Sat(variables.into_iter().zip(values_of(&values)).collect())
                }
                None => Answer::Unknown("z3 answered sat but gave no model".into()),
            }
        }
        SatResult::Unknown => Answer::Unknown(match solver.get_reason_unknown() {
            Some(reason) if !reason.contains("resource") && !reason.contains("canceled") => {
                format!("z3 gave up: {reason}")
            }
            _ => format!("z3 used up its budget of {} steps", budget.0),
        }),
    }
}

/// The values of the roots, as z3 computes them. A variable with no binding is zero.
pub fn evaluate(terms: &Terms, roots: &[Term], bindings: &[(Term, u128)]) -> Vec<u128> {
    let model: Model = bindings.iter().copied().collect();
    let translation = Translation::new(terms, roots, |variable, _| {
        numeral(model.value(variable), variable.width())
    });
    let roots: Vec<BV> = roots.iter().map(|&root| translation.get(root)).collect();
    values_of(&roots)
}

/// SMT-LIB that declares the variables and defines each root under its name.
pub fn definitions(terms: &Terms, named: &[(String, Term)]) -> String {
    let roots: Vec<Term> = named.iter().map(|(_, root)| *root).collect();
    let constant = |term: Term| BV::new_const(terms.name(term).unwrap_or_default(), term.width());
    let translation = Translation::new(terms, &roots, |variable, _| constant(variable));
    let declare = |variable: Term| {
        let (name, width) = (constant(variable), variable.width());
        format!("(declare-const {name} (_ BitVec {width}))\n")
    };
    let define = |(name, root): &(String, Term)| {
        let body = translation.get(*root).to_string().replace('\n', "\n  ");
        format!(
            "(define-fun {name} () (_ BitVec {})\n  {body})\n",
            root.width()
        )
    };
    let declarations = terms.variables(&roots).into_iter().map(declare);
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
