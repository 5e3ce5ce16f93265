//! The IR's own freedoms, such as what `freeze` makes of poison. One way of settling them that gives
//! the machine's result is enough, so a proof may guess, while a refutation must rule all ways out.

use rustc_hash::FxHashMap;

use super::comparison::Comparison;
use crate::smt::{self, Answer, Budget, Model};
use crate::term::{Node, Term, Terms};

const MOST_GUESSES_TRIED: usize = 64;

/// A value for each of the choices, in their order.
pub type Guess = Vec<Term>;

pub struct Choices {
    variables: Vec<Term>,
    /// For each, the likeliest first.
    options: Vec<Vec<Term>>,
}

pub enum Reply {
    /// With this guess, the IR allows what the machine does.
    Allowed(Guess),
    Forbidden,
    Unknown,
}

impl Choices {
    pub fn new(terms: &Terms, comparison: &Comparison) -> Choices {
        let choices = &comparison.source.choices;
        let options = choices.iter().map(|choice| {
            let mut options = choice.likely.clone();
            for &[ours, theirs] in &comparison.counterparts {
                if ours.width() == choice.variable.width()
                    && is_an_arm(terms, ours, choice.variable, 8)
                {
                    options.insert(0, theirs);
                }
            }
            options
        });
        Choices {
            variables: choices.iter().map(|choice| choice.variable).collect(),
            options: options.collect(),
        }
    }

    pub fn likeliest(&self) -> Guess {
        self.options.iter().map(|options| options[0]).collect()
    }

    /// The term with the choices settled, and with each of `renamed` a new variable.
    pub fn settle(&self, terms: &mut Terms, root: Term, guess: &Guess, renamed: &[Term]) -> Term {
        if guess.is_empty() {
            return root;
        }
        let renamed = renamed
            .iter()
            .map(|it| (*it, terms.fresh("probe", it.width())));
        let mut values = FxHashMap::from_iter(renamed);
        for (variable, value) in self.variables.iter().zip(guess) {
            let value = terms.replace(*value, |_, term, _| values.get(&term).copied());
            values.insert(*variable, value);
        }
        terms.replace(root, |_, term, _| values.get(&term).copied())
    }

    /// Whether some way makes `is_wrong` false on the model.
    pub fn reply(&self, terms: &mut Terms, is_wrong: Term, model: &Model) -> Reply {
        let counts = self.options.iter().map(Vec::len);
        for mut number in 0..counts
            .fold(1, usize::saturating_mul)
            .min(MOST_GUESSES_TRIED)
        {
            let guess = Guess::from_iter(self.options.iter().map(|options| {
                let option = options[number % options.len()];
                number /= options.len();
                option
            }));
            let settled = self.settle(terms, is_wrong, &guess, &[]);
            if model.evaluate(terms, settled) == 0 {
                return Reply::Allowed(guess);
            }
        }
        // A load from an address that is chosen stays open, and so can only allow more.
        let open = terms.replace(is_wrong, |_, term, node| match node {
            Node::Variable(_) if !self.variables.contains(&term) => Some(model.constant(term)),
            Node::Select { array, address } => Some(Term::constant(
                model.byte(array, address.as_constant()?).into(),
                8,
            )),
            _ => None,
        });
        let is_right = terms.not(open);
        match smt::solve(terms, is_right, Budget::default().small()) {
            Answer::Sat(way) => {
                Reply::Allowed(self.variables.iter().map(|it| way.constant(*it)).collect())
            }
            Answer::Unsat => Reply::Forbidden,
            Answer::Unknown(_) => Reply::Unknown,
        }
    }
}

/// Whether the value may be the variable itself.
fn is_an_arm(terms: &Terms, value: Term, variable: Term, depth: u32) -> bool {
    match terms.node(value) {
        Some(Node::Ite(_, a, b)) if depth > 0 => [a, b]
            .iter()
            .any(|arm| is_an_arm(terms, *arm, variable, depth - 1)),
        _ => value == variable,
    }
}
