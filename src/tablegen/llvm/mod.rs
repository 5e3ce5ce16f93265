//! The selection patterns of an LLVM tree, read through `llvm-tblgen`.

mod classify;
mod cpp;
mod encoding;
mod fragments;
mod import;
mod instruction;
mod models;
mod records;
mod subtarget;
mod tool;

use std::path::{Path, PathBuf};

use anyhow::ensure;
use rustc_hash::FxHashMap;

use super::dag::Dag;
use super::graph::{Class, Problem, Result, Rewrite};
use super::value_type::ValueType;
use crate::input;
use crate::spec::Spec;
use models::Models;
use records::{Kind, Record, Records};
use subtarget::Subtarget;

pub use encoding::Encoding;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    R600,
    Amdgpu,
}

impl Backend {
    /// As for `--backend`.
    pub fn name(self) -> &'static str {
        match self {
            Backend::R600 => "r600",
            Backend::Amdgpu => "amdgpu",
        }
    }

    fn top_file(self) -> &'static str {
        match self {
            Backend::R600 => "R600.td",
            Backend::Amdgpu => "AMDGPU.td",
        }
    }
}

pub struct Tree {
    pub backend: Backend,
    /// Absolute.
    pub root: PathBuf,
    records: Records,
    models: Models,
    subtargets: Vec<Subtarget>,
    /// Those that some register class holds.
    legal_types: Vec<ValueType>,
}

/// A `Pattern` record, or an instruction that has a pattern.
pub struct Pattern<'a> {
    /// The same in every release that has this pattern.
    pub id: String,
    record: &'a Record,
    tree: &'a Tree,
}

impl Tree {
    /// `root` holds `lib/` and `include/`. `tblgen` is by default the newest on the `PATH`.
    pub fn read(
        root: &Path,
        backend: Backend,
        tblgen: Option<&Path>,
        spec: &Spec,
    ) -> anyhow::Result<Tree> {
        let relative = Path::new("lib/Target/AMDGPU").join(backend.top_file());
        ensure!(
            root.join(&relative).is_file(),
            "{} has no {}: --llvm takes the folder that holds LLVM's lib/ and include/{}",
            root.display(),
            relative.display(),
            match root.join("llvm").join(&relative).is_file() {
                true => format!(", which here is {}", root.join("llvm").display()),
                false => String::new(),
            }
        );
        // Absolute, so that llvm-tblgen cannot take a path for an option.
        let root = std::path::absolute(root)?;
        let folder = root.join("lib/Target/AMDGPU");
        let models = Models::read(spec, &root)?;
        let records = tool::run(
            tblgen,
            &root.join(relative),
            &[&folder, &root.join("include")],
        )?;
        let subtargets = match backend {
            Backend::R600 => {
                let header = input::read_text(&folder.join("R600Subtarget.h"))?;
                Subtarget::all(&records, &header)
            }
            Backend::Amdgpu => Vec::new(),
        };
        let classes = records.of_kind(Kind::RegisterClass);
        let mut legal_types: Vec<ValueType> = classes.flat_map(Record::register_types).collect();
        legal_types.sort_unstable();
        legal_types.dedup();
        Ok(Tree {
            backend,
            root,
            records,
            models,
            subtargets,
            legal_types,
        })
    }

    pub fn processors(&self) -> impl Iterator<Item = &str> {
        self.subtargets.iter().map(|s| s.processor.as_str())
    }

    /// In order of file and line.
    pub fn patterns(&self) -> Vec<Pattern<'_>> {
        let instructions = self
            .records
            .of_kind(Kind::Instruction)
            .filter(|r| r.has("Pattern"));
        let mut records: Vec<&Record> = self
            .records
            .of_kind(Kind::Pattern)
            .chain(instructions)
            .collect();
        records.sort_by_key(|record| (&record.file, record.line, record.name.len(), &record.name));
        let mut uses: FxHashMap<String, usize> = FxHashMap::default();
        let pattern = |record| {
            let id = stable_id(record);
            let count = uses
                .entry(id.clone())
                .and_modify(|count| *count += 1)
                .or_insert(1);
            Pattern {
                id: if *count == 1 {
                    id
                } else {
                    format!("{id}-{count}")
                },
                record,
                tree: self,
            }
        };
        records.into_iter().map(pattern).collect()
    }
}

/// Anonymous records are numbered afresh in each release, so they are named by their content.
fn stable_id(record: &Record) -> String {
    const ANONYMOUS: &str = "anonymous_";
    if !record.name.starts_with(ANONYMOUS) {
        return record.name.clone();
    }
    let text = ["PatternToMatch", "ResultInstrs", "Predicates"]
        .map(|f| record.field(f))
        .concat();
    let parts = text.split(ANONYMOUS);
    let unnumbered: String = parts
        .map(|part| part.trim_start_matches(char::is_numeric))
        .collect();
    let result = record.dags("ResultInstrs").unwrap_or_default();
    let mut operators = result
        .iter()
        .flat_map(Dag::walk)
        .filter(|dag| dag.is_applied)
        .map(Dag::word);
    let operator =
        operators.find(|word| ValueType::parse(word).is_none() && !word.starts_with(ANONYMOUS));
    format!(
        "{}-{}",
        operator.unwrap_or("copy"),
        &cpp::hash(&cpp::tokens(&unnumbered))[..8]
    )
}

impl Pattern<'_> {
    /// Such as `EvergreenInstructions.td:395`.
    pub fn location(&self) -> String {
        format!("{}:{}", self.record.file, self.record.line)
    }

    /// The source and the result, as TableGen prints them.
    pub fn text(&self) -> String {
        let inside = |field| self.record.field(field).trim_matches(['[', ']']);
        let text = match self.record.kind {
            Kind::Pattern => format!("{} => {}", inside("PatternToMatch"), inside("ResultInstrs")),
            _ => format!("{} => {}", inside("Pattern"), self.record.name),
        };
        text.replace("?:$", "$")
    }

    pub fn class(&self) -> Class {
        let records = &self.tree.records;
        let sources = self
            .sides()
            .and_then(|(source, _)| fragments::expand(records, &source));
        sources.map_or(Class::Other, |sources| {
            classify::classify(records, &sources)
        })
    }

    /// Those whose features satisfy the pattern's predicates.
    pub fn processors(&self) -> Result<Vec<&str>> {
        let (records, subtargets) = (&self.tree.records, &self.tree.subtargets);
        if subtargets.is_empty() {
            let backend = self.tree.backend.name();
            return Err(Problem::unsupported(format!(
                "no processor of the {backend} back end is modelled"
            )));
        }
        let mut processors = Vec::new();
        for subtarget in subtargets {
            if subtarget.allows(records, self.record)? {
                processors.push(subtarget.processor.as_str());
            }
        }
        Ok(processors)
    }

    /// One for each alternative of its fragments and each typing. Empty if it can never match.
    pub fn rewrites(&self) -> Vec<Result<Rewrite>> {
        let alternatives = self.sides().and_then(|(source, result)| {
            let sources = fragments::expand(&self.tree.records, &source)?;
            match &fragments::expand(&self.tree.records, &result)?[..] {
                [result] => Ok((sources, result.clone())),
                _ => Err(Problem::unsupported("its result has alternatives")),
            }
        });
        let (sources, result) = match alternatives {
            Ok(both) => both,
            Err(problem) => return vec![Err(problem)],
        };
        let import = |source| match import::import(self.tree, source, &result) {
            Ok(rewrites) => rewrites,
            Err(problem) => vec![Err(problem)],
        };
        sources.iter().flat_map(import).collect()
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
