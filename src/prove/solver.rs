//! Answers the prover's queries, by the cheapest means that will do.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use fastrand::Rng;

use super::addresses::{conjuncts, with_addresses_merged};
use super::circuit;
use super::float::without_floats;
use super::products::without_products;
use super::samples::interesting;
use super::sweep::swept;
use crate::smt::{self, Answer, Budget, Cache, Model, Query};
use crate::term::{Template, Term, Terms, mask};

const SAMPLES: u64 = 200;
/// For a query that z3 finds hard.
const MORE_SAMPLES: u64 = 3000;

/// Its copies share all but the budget.
#[derive(Clone, Default)]
pub struct Solver {
    pub budget: Budget,
    pub cache: Arc<Cache>,
    /// Where to write each proof's query as SMT-LIB.
    scripts: Option<PathBuf>,
    failed_write: Arc<OnceLock<String>>,
    calls: Arc<AtomicUsize>,
}

impl Solver {
    pub fn new(budget: Budget, cache: Cache, scripts: Option<PathBuf>) -> Solver {
        Solver {
            budget,
            cache: Arc::new(cache),
            scripts,
            ..Solver::default()
        }
    }

    pub fn calls(&self) -> usize {
        self.calls.load(Relaxed)
    }

    pub(super) fn answer(&self, query: Query, budget: Budget) -> Answer {
        let solve = |terms: &mut Terms, assertion, bound: &[Term]| match bound {
            [] => self.solve(terms, assertion, budget),
            _ => self.z3(terms, assertion, bound, budget),
        };
        self.cache.answer(query, budget, solve)
    }

    /// Boundary and random values come first. They are cheap, and they find most faults in
    /// multiplies and divisions, where z3 may never finish. Most other queries are small enough as
    /// circuits to be settled before z3 would have started, and only those that z3 finds hard are swept.
    fn solve(&self, terms: &mut Terms, assertion: Term, budget: Budget) -> Answer {
        if let Some(model) = sample(terms, assertion, SAMPLES) {
            return Answer::Sat(model);
        }
        match self.as_circuit(terms, assertion, budget.small()) {
            Answer::Unknown(_) => {}
            answer => return answer,
        }
        match self.attempt(terms, assertion, budget.small()) {
            Answer::Unknown(_) => {
                if let Some(model) = sample(terms, assertion, MORE_SAMPLES) {
                    return Answer::Sat(model);
                }
                let refuter = |budget| {
                    move |terms: &mut Terms, condition| {
                        self.z3(terms, condition, &[], budget) == Answer::Unsat
                    }
                };
                let assertion = with_addresses_merged(terms, assertion, refuter(budget.small()));
                let assertion = swept(terms, assertion, refuter(budget.small().small()));
                self.attempt(terms, assertion, budget)
            }
            answer => answer,
        }
    }

    /// Its largest part is taken for the claim, and the others for the premises.
    fn as_circuit(&self, terms: &mut Terms, assertion: Term, budget: Budget) -> Answer {
        self.calls.fetch_add(1, Relaxed);
        let mut parts = conjuncts(terms, assertion);
        parts.sort_by_cached_key(|&part| terms.reachable(&[part]).len());
        let claim = parts.pop().expect("a condition has a part");
        let premise = terms.all(parts);
        circuit::solve(terms, premise, claim, budget)
    }

    fn attempt(&self, terms: &mut Terms, assertion: Term, budget: Budget) -> Answer {
        let simpler = without_floats(terms, assertion);
        let weaker = without_products(terms, simpler.unwrap_or(assertion)).or(simpler);
        match weaker.map(|weaker| self.z3(terms, weaker, &[], budget)) {
            Some(Answer::Unsat) => Answer::Unsat,
            _ => self.z3(terms, assertion, &[], budget),
        }
    }

    fn z3(&self, terms: &Terms, assertion: Term, bound: &[Term], budget: Budget) -> Answer {
        (self.calls).fetch_add(assertion.as_constant().is_none().into(), Relaxed);
        smt::solve_for_all(terms, assertion, bound, budget)
    }

    /// `id` is the rule's or the pattern's. Targets that give the same query share its file.
    pub(super) fn write_script(&self, id: &str, query: Query, answer: &Answer) {
        let Some(folder) = &self.scripts else {
            return;
        };
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        let name: String = id
            .replace(|c| !is_plain(c), "_")
            .chars()
            .take(200)
            .collect();
        let path = folder.join(format!("{name}.{}.smt2", &query.key()[..12]));
        let heading =
            "; Satisfiable if the machine can give a result that the source does not allow.";
        if let Err(error) = std::fs::write(&path, format!("{heading}\n{}", query.script(answer))) {
            _ = (self.failed_write).set(format!("cannot write {}: {error}", path.display()));
        }
    }

    pub(super) fn check_scripts(&self) -> Result<()> {
        match self.failed_write.get() {
            Some(failure) => bail!("{failure}"),
            None => Ok(()),
        }
    }
}

fn sample(terms: &mut Terms, assertion: Term, count: u64) -> Option<Model> {
    let variables = terms.variables(&[assertion]);
    let template = Template::new(terms, &[assertion]);
    let (mut rng, mut results) = (Rng::with_seed(count), Vec::new());
    (0..count).find_map(|_| {
        let pick = |v: &Term| Term::constant(sampled(&mut rng, v.width()), v.width());
        let values: Vec<Term> = variables.iter().map(pick).collect();
        let (seed, read) = (rng.u64(..), RefCell::new(Model::default()));
        let byte = |array, address: u128| {
            let byte = Rng::with_seed(seed ^ address as u64).u8(..);
            read.borrow_mut().set_byte(array, address, byte);
            byte
        };
        template.evaluate(terms, &values, byte, &mut results);
        (results == [Term::TRUE]).then(|| {
            let mut model = read.into_inner();
            for (&variable, value) in variables.iter().zip(values) {
                model.set(variable, value.as_constant().unwrap_or_default());
            }
            model
        })
    })
}

/// Now and then one that as a float is near 1, so that arithmetic on it has to round.
fn sampled(rng: &mut Rng, width: u32) -> u128 {
    match width {
        16 | 32 | 64 if rng.u8(..8) == 0 => (1 << (width - 2)) - rng.u128(..=mask(width - 7)),
        _ => interesting(rng, width),
    }
}
