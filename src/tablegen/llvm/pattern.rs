//! One `Pattern` record, or one instruction that has a pattern.

use std::sync::Arc;

use super::records::{Kind, Record};
use super::variant::Variant;
use super::{Backend, Tree, classify, fragments, import, instruction, naming};
use crate::tablegen::dag::Dag;
use crate::tablegen::float_mode::FloatMode;
use crate::tablegen::graph::{Class, Problem, Result};

pub struct Pattern<'a> {
    /// The same in every release that has this pattern.
    pub id: String,
    record: &'a Record,
    tree: &'a Tree,
}

impl Tree {
    /// In order of file and line.
    pub fn patterns(&self) -> Vec<Pattern<'_>> {
        let instructions = self.records.of_kind(Kind::Instruction);
        let mut records: Vec<&Record> = (self.records.of_kind(Kind::Pattern))
            .chain(instructions.filter(|record| record.has("Pattern")))
            .collect();
        records.sort_by_key(|record| (&record.file, record.line, record.name.len(), &record.name));
        let ids = naming::ids(self, &records);
        let pattern = |(record, id)| Pattern {
            id,
            record,
            tree: self,
        };
        records.into_iter().zip(ids).map(pattern).collect()
    }
}

impl Pattern<'_> {
    /// Such as `EvergreenInstructions.td:395`.
    pub fn location(&self) -> String {
        format!("{}:{}", self.record.file, self.record.line)
    }

    /// Its own location, and that of each `defm` that made it.
    pub fn locations(&self) -> Vec<String> {
        let makers = self.record.makers.iter().map(ToString::to_string);
        [self.location()].into_iter().chain(makers).collect()
    }

    /// The instructions in its result.
    pub fn opcodes(&self) -> Vec<String> {
        let is_instruction = |word: &&str| {
            self.tree
                .records
                .get_kind(word, Kind::Instruction)
                .is_some()
        };
        let result = self.sides().map(|(_, result)| result);
        let words = result.iter().flat_map(Dag::walk).map(Dag::word);
        words.filter(is_instruction).map(str::to_owned).collect()
    }

    pub fn text(&self) -> String {
        naming::text(self.tree, self.record)
    }

    pub fn class(&self) -> Class {
        let records = &self.tree.records;
        let sources = (self.sides()).and_then(|(source, _)| fragments::expand(records, &source));
        sources.map_or(Class::Other, |sources| {
            classify::classify(records, &sources)
        })
    }

    /// The positions in [`Tree::subtargets`] of those that satisfy the pattern's predicates.
    pub fn subtargets(&self) -> Result<Arc<Vec<usize>>> {
        let tree = self.tree;
        tree.allowed.get(self.record.field("Predicates"), || {
            let mut holds = vec![true; tree.subtargets.len()];
            for name in self.record.items("Predicates") {
                let condition = tree
                    .records
                    .expect(name, Kind::Predicate)?
                    .text("CondString");
                if FloatMode::default().satisfying(condition).is_some() {
                    continue;
                }
                let problem = || {
                    let message = format!("the predicate {name} is not understood: {condition}");
                    Problem::unsupported(message)
                };
                for (holds, subtarget) in holds.iter_mut().zip(&tree.subtargets) {
                    *holds &= subtarget.test(condition).ok_or_else(problem)?;
                }
            }
            Ok(Arc::new((0..holds.len()).filter(|&at| holds[at]).collect()))
        })
    }

    /// Empty if it can never match.
    pub fn variants(&self) -> Vec<Result<Variant>> {
        let alternatives = self.sides().and_then(|(source, result)| {
            let sources = fragments::expand(&self.tree.records, &source)?;
            match &fragments::expand(&self.tree.records, &result)?[..] {
                _ if sources.is_empty() => Ok((sources, result)),
                [result] => Ok((sources, result.clone())),
                _ => Err(Problem::unsupported("its result has alternatives")),
            }
        });
        let (sources, result) = match alternatives {
            Ok(both) => both,
            Err(problem) => return vec![Err(problem)],
        };
        let import = |source| match import::import(self.tree, source, &result) {
            Ok(variants) => variants,
            Err(problem) => vec![Err(problem)],
        };
        // TableGen too drops an alternative whose types clash.
        let mut variants = Vec::from_iter(sources.iter().flat_map(import));
        if variants.is_empty() && !sources.is_empty() {
            variants.push(Err(Problem::unsupported(
                "no types satisfy its constraints",
            )));
        }
        for variant in variants.iter_mut().flatten() {
            variant.rewrite.asked_mode = self.float_mode();
        }
        variants
    }

    /// The default one, as its predicates change it. The R600 back end counts on flushing.
    fn float_mode(&self) -> FloatMode {
        let default = FloatMode {
            flushes_f32: self.tree.backend == Backend::R600,
            ..FloatMode::default()
        };
        let predicates = self
            .record
            .items("Predicates")
            .filter_map(|name| self.tree.records.get(name));
        predicates.fold(default, |mode, predicate| {
            mode.satisfying(predicate.text("CondString"))
                .unwrap_or(mode)
        })
    }

    fn sides(&self) -> Result<(Dag, Dag)> {
        if self.record.kind == Kind::Instruction {
            return instruction::own_pattern(&self.tree.records, self.record);
        }
        match &self.record.dags("ResultInstrs")?[..] {
            [result] => Ok((self.record.dag("PatternToMatch")?, result.clone())),
            _ => Err(Problem::unsupported("it does not have exactly one result")),
        }
    }
}
