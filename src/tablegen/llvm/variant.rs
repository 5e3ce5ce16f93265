//! The ways in which one pattern can match, and what each comes to on a subtarget.

use std::sync::Arc;

use super::cpp::Expression;
use super::pseudo::Pseudo;
use super::subtarget::Subtarget;
use crate::tablegen::graph::{Id, Instruction, Op, Problem, Rewrite};

/// Up to this many, every combination of the models' cases is proved.
const MOST_COMBINATIONS: usize = 16;

pub const NOT_EVERY_COMBINATION: &str =
    "each matcher's cases are proved alone and in step with the others', not in every combination";

/// Which case to take, for each model that an import meets.
#[derive(Default)]
pub struct Picks {
    wanted: Vec<usize>,
    /// How many cases each model had.
    met: Vec<usize>,
}

impl Picks {
    pub fn next(&mut self, count: usize) -> usize {
        self.met.push(count);
        self.wanted.get(self.met.len() - 1).copied().unwrap_or(0)
    }

    pub fn has_every_combination(&self) -> bool {
        let product = (self.met.iter()).try_fold(1, |product, &n| usize::checked_mul(product, n));
        product.is_some_and(|product| product <= MOST_COMBINATIONS)
    }

    /// After an import that took every first case: the others to try. Three packed sources have
    /// 4096 combinations of modifiers, each of which bears on one source only. So where there are
    /// many, each model goes through its cases alone, and then all go through them together.
    pub fn others(&self) -> Vec<Picks> {
        let mut all = vec![vec![0; self.met.len()]];
        for (position, &count) in self.met.iter().enumerate() {
            let bases = match self.has_every_combination() {
                true => all.clone(),
                false => vec![all[0].clone()],
            };
            for (mut picks, case) in bases
                .iter()
                .flat_map(|b| (1..count).map(|c| (b.clone(), c)))
            {
                picks[position] = case;
                all.push(picks);
            }
        }
        for case in 1..self.met.iter().copied().max().unwrap_or(0) {
            let together = self.met.iter().map(|count| case % count).collect();
            if !all.contains(&together) {
                all.push(together);
            }
        }
        let picks = |wanted| Picks {
            wanted,
            met: Vec::new(),
        };
        all.into_iter().skip(1).map(picks).collect()
    }
}

/// One alternative of a pattern's fragments, with one case of each model and one typing.
pub struct Variant {
    /// Its facts and its pseudo-instructions are placeholders.
    pub(super) rewrite: Rewrite,
    pub(super) conditions: Vec<Expression>,
    pub(super) facts: Vec<(Id, Expression)>,
    pub(super) pseudos: Vec<(Id, Arc<Pseudo>)>,
}

/// Why a variant gives no rewrite on a subtarget.
pub enum Absence {
    /// One of its cases is for other subtargets.
    Elsewhere,
    /// LLVM cannot encode this pseudo-instruction there, and would stop if it selected it.
    NoEncoding(String),
    Unsupported(Problem),
}

impl Variant {
    /// Only its source side is complete.
    pub fn source(&self) -> &Rewrite {
        &self.rewrite
    }

    pub fn is_one_node(&self) -> bool {
        self.rewrite.is_one_node()
    }

    pub fn on(&self, subtarget: &Subtarget) -> Result<Rewrite, Absence> {
        let value = |expression| {
            subtarget.value(expression).ok_or_else(|| {
                let hooks = self.rewrite.hooks.join(", ");
                let message =
                    format!("what a hook ({hooks}) asks of the subtarget is not understood");
                Absence::Unsupported(Problem::unsupported(message))
            })
        };
        for condition in &self.conditions {
            if value(condition)? == 0 {
                return Err(Absence::Elsewhere);
            }
        }
        let mut rewrite = self.rewrite.clone();
        for (id, fact) in &self.facts {
            rewrite.nodes[*id].op = Op::Constant(value(fact)?.into());
        }
        for (id, pseudo) in &self.pseudos {
            rewrite.nodes[*id].op = Op::Instruction(Instruction::Real(pseudo.real(subtarget)?));
        }
        Ok(rewrite)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn others(counts: &[usize]) -> Vec<Vec<usize>> {
        let mut first = Picks::default();
        counts.iter().for_each(|&count| _ = first.next(count));
        first.others().into_iter().map(|p| p.wanted).collect()
    }

    #[test]
    fn few_cases_are_tried_in_every_combination() {
        let expected = [[1, 0, 0], [0, 0, 1], [0, 0, 2], [1, 0, 1], [1, 0, 2]];
        assert_eq!(others(&[2, 1, 3]), expected);
    }

    #[test]
    fn many_cases_are_tried_alone_and_together() {
        let all = others(&[4, 4, 4]);
        assert_eq!(all.len(), 3 * 3 + 3);
        assert!(all.contains(&vec![0, 3, 0]) && all.contains(&vec![2, 2, 2]));
    }
}
