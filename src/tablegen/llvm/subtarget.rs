//! Which processors a pattern is for. Predicates are read from their C++, not known by name.

use super::models::Subtarget;
use super::records::{Kind, Record};
use super::{Backend, Tree};
use crate::tablegen::graph::{Problem, Result};
use crate::tablegen::reader::MAX_DEPTH;

/// The start of `AMDGPUSubtarget::Generation`, in order.
const GENERATIONS: [&str; 5] = [
    "R600",
    "R700",
    "EVERGREEN",
    "NORTHERN_ISLANDS",
    "SOUTHERN_ISLANDS",
];

pub fn selecting<'a>(tree: &'a Tree, pattern: &Record) -> Result<Vec<&'a str>> {
    if tree.backend != Backend::R600 {
        return Err(Problem::unsupported(
            "the amdgpu back end's subtargets are not modelled",
        ));
    }
    let mut processors = Vec::new();
    for subtarget in &tree.models.subtargets {
        let mut is_selected = true;
        for name in pattern.items("Predicates") {
            let condition = tree
                .records
                .expect(name, Kind::Predicate)?
                .text("CondString");
            is_selected &= holds(condition, subtarget).ok_or_else(|| {
                Problem::unsupported(format!(
                    "the predicate {name} is not understood: {condition}"
                ))
            })?;
        }
        processors.extend(is_selected.then_some(subtarget.processor.as_str()));
    }
    Ok(processors)
}

fn holds(condition: &str, subtarget: &Subtarget) -> Option<bool> {
    let text: String = condition.split_whitespace().collect();
    if text.is_empty() {
        return Some(true);
    }
    let mut parser = Parser {
        rest: &text,
        subtarget,
    };
    parser.either(0).filter(|_| parser.rest.is_empty())
}

struct Parser<'a> {
    rest: &'a str,
    subtarget: &'a Subtarget,
}

impl<'a> Parser<'a> {
    fn either(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.both(depth)?;
        while self.eat("||") {
            value |= self.both(depth)?;
        }
        Some(value)
    }

    fn both(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.test(depth)?;
        while self.eat("&&") {
            value &= self.test(depth)?;
        }
        Some(value)
    }

    fn test(&mut self, depth: usize) -> Option<bool> {
        if !self.eat("Subtarget->getGeneration()") {
            return self.primary(depth);
        }
        let operator = ["==", "!=", "<=", ">=", "<", ">"]
            .into_iter()
            .find(|&op| self.eat(op))?;
        (self.eat("AMDGPUSubtarget::") || self.eat("R600Subtarget::")).then_some(())?;
        let rank = |name: &str| GENERATIONS.iter().position(|&known| known == name);
        let order = rank(&self.subtarget.generation)?.cmp(&rank(self.identifier())?);
        Some(match operator {
            "==" => order.is_eq(),
            "!=" => order.is_ne(),
            "<=" => order.is_le(),
            ">=" => order.is_ge(),
            "<" => order.is_lt(),
            _ => order.is_gt(),
        })
    }

    fn primary(&mut self, depth: usize) -> Option<bool> {
        if depth > MAX_DEPTH {
            None
        } else if self.eat("!") {
            self.primary(depth + 1).map(|value| !value)
        } else if self.eat("(") {
            self.either(depth + 1).filter(|_| self.eat(")"))
        } else if self.eat("Subtarget->") {
            let fact = self.subtarget.facts.get(self.identifier());
            fact.copied().filter(|_| self.eat("()"))
        } else {
            self.identifier().parse().ok()
        }
    }

    fn identifier(&mut self) -> &'a str {
        let end = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_');
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        word
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_conditions_as_cpp_does_or_not_at_all() {
        let subtarget = Subtarget {
            processor: "cypress".into(),
            generation: "EVERGREEN".into(),
            facts: [("hasFMA".into(), true)].into_iter().collect(),
        };
        let cases = [
            ("", Some(true)),
            ("true || false && false", Some(true)),
            ("(true || false) && !Subtarget->hasFMA()", Some(false)),
            (
                "Subtarget->getGeneration() > AMDGPUSubtarget::R700",
                Some(true),
            ),
            (
                "!(Subtarget->getGeneration() <= AMDGPUSubtarget::EVERGREEN)",
                Some(false),
            ),
            ("!Subtarget->getGeneration() == AMDGPUSubtarget::R600", None),
            ("true || Subtarget->hasSomethingNew()", None),
            ("Subtarget->hasFMA() ? false : true", None),
        ];
        for (condition, expected) in cases {
            assert_eq!(holds(condition, &subtarget), expected, "{condition}");
        }
    }
}
