//! The selection patterns of an LLVM tree, read through `llvm-tblgen`.

mod access;
mod classify;
mod cpp;
mod encoding;
mod fragments;
mod hooks;
mod import;
mod instruction;
mod models;
mod naming;
mod pattern;
mod pseudo;
mod r600;
mod records;
mod subtarget;
mod tool;
mod translate;
mod variant;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::ensure;
use rustc_hash::FxHashMap;

use super::SourceFile;
use super::graph::{Problem, Result};
use super::value_type::ValueType;
use crate::input;
use cpp::Declarations;
use models::{Model, Models};
use pseudo::Pseudo;
use records::{Kind, Record, Records};
use translate::Refusal;

pub use encoding::{Encoding, Unit};
pub use pattern::Pattern;
pub use pseudo::{Holds, Port, Real};
pub use subtarget::Subtarget;
pub use variant::{Absence, Variant};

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
    pub subtargets: Vec<Subtarget>,
    records: Records,
    declarations: Arc<Declarations>,
    models: Models,
    /// Those that some register class holds.
    legal_types: Vec<ValueType>,
    /// Those too in which C++ computes.
    model_types: Vec<ValueType>,
    /// Thousands of patterns share a few hundred of each of these.
    hooks: Memo<Model>,
    pseudos: Memo<Pseudo>,
    allowed: Memo<Vec<usize>>,
}

struct Memo<T>(Mutex<FxHashMap<String, Result<Arc<T>>>>);

impl<T> Memo<T> {
    fn new() -> Self {
        Memo(Mutex::default())
    }

    fn get(&self, key: &str, make: impl FnOnce() -> Result<Arc<T>>) -> Result<Arc<T>> {
        let lock = || self.0.lock().expect("nothing panics under the lock");
        let known = lock().get(key).cloned();
        known.unwrap_or_else(|| {
            let made = make();
            lock().insert(key.into(), made.clone());
            made
        })
    }
}

impl Tree {
    /// `root` holds `lib/` and `include/`. `tblgen` is by default the newest on the `PATH`.
    pub fn read(
        root: &Path,
        backend: Backend,
        tblgen: Option<&Path>,
        models: &[SourceFile],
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
        let models = Models::read(models, &root)?;
        let declarations = Arc::new(declarations(&folder, backend)?);
        let includes = [&*folder, &root.join("include")];
        let records = tool::run(tblgen, &root.join(relative), &includes)?;
        Ok(Tree::new(backend, root, records, declarations, models))
    }

    /// For a fuzzer, which has texts and no folder: llvm-tblgen's output, and C++.
    pub fn of_texts(records: &str, header: &str, models: &str) -> anyhow::Result<Tree> {
        let (name, root) = ("fuzzed.models", PathBuf::from("/dev/null"));
        let models = Models::read(&[SourceFile { name, text: models }], &root)?;
        let records = Records::read(records.as_bytes())?.unwrap_or_default();
        let (mut declarations, header) = (Declarations::default(), cpp::tokens(header));
        declarations.add_class(&header);
        declarations.add_constructor(cpp::passage(&header, &["start", "("]).unwrap_or_default());
        declarations.add_enums(&header);
        Ok(Tree::new(
            Backend::R600,
            root,
            records,
            declarations.into(),
            models,
        ))
    }

    fn new(
        backend: Backend,
        root: PathBuf,
        records: Records,
        declarations: Arc<Declarations>,
        models: Models,
    ) -> Tree {
        let types = |more: &[u32]| {
            let classes = records.of_kind(Kind::RegisterClass);
            let mut types: Vec<ValueType> = classes.flat_map(Record::register_types).collect();
            types.extend(more.iter().copied().map(ValueType::integer));
            types.sort_unstable();
            types.dedup();
            types
        };
        Tree {
            backend,
            root,
            subtargets: Subtarget::all(&records, &declarations),
            legal_types: types(&[]),
            model_types: types(&[1, 8, 16, 32, 64]),
            records,
            declarations,
            models,
            hooks: Memo::new(),
            pseudos: Memo::new(),
            allowed: Memo::new(),
        }
    }

    /// The C++ in a field of a fragment or a transform: its model, or else its translation.
    fn hook(&self, record: &Record, field: &str, is_float: bool) -> Result<Arc<Model>> {
        self.hooks
            .get(&format!("{}.{field} {is_float}", record.name), || {
                let (code, is_predicate) = (record.text(field), record.kind == Kind::Fragment);
                let kind = if is_predicate {
                    "predicate"
                } else {
                    "transform"
                };
                let context = translate::Context {
                    models: &self.models,
                    declarations: &self.declarations,
                    is_predicate,
                    is_float,
                    has_wide_immediate: record.has("IsAPInt") || record.has("IsAPFloat"),
                };
                (self.models.find(kind, record.title(), code)).or_else(|complaint| {
                    match translate::translate(record.title(), code, context) {
                        Ok(model) => Ok(Arc::new(model)),
                        Err(Refusal::NotUnderstood) => Err(complaint),
                        Err(Refusal::Function(problem)) => Err(Problem::unsupported(format!(
                            "in the {kind} {}, {}",
                            record.title(),
                            problem.message
                        ))),
                    }
                })
            })
    }

    /// A hook whose C++ is all outside the records.
    fn named_hook(&self, kind: &str, name: &str) -> Result<Arc<Model>> {
        (self.hooks).get(&format!("{kind} {name}"), || {
            self.models.find(kind, name, "")
        })
    }

    fn pseudo(&self, record: &Record) -> Result<Arc<Pseudo>> {
        (self.pseudos).get(&record.name, || {
            Pseudo::new(&self.records, record).map(Arc::new)
        })
    }
}

/// Without its subtarget's own header no predicate could be read. The other files only add to it.
fn declarations(folder: &Path, backend: Backend) -> anyhow::Result<Declarations> {
    let read = |name: &str| input::read_text(&folder.join(name));
    let mut declarations = Declarations::default();
    if backend == Backend::R600 {
        declarations.add_class(&cpp::tokens(&read("R600Subtarget.h")?));
        return Ok(declarations);
    }
    declarations.add_class(&cpp::tokens(&read("GCNSubtarget.h")?));
    let optional = |name| read(name).unwrap_or_default();
    for name in ["AMDGPUSubtarget.h", "AMDGPUSubtarget.cpp"] {
        declarations.add_class(&cpp::tokens(&optional(name)));
    }
    let source = optional("GCNSubtarget.cpp") + &optional("AMDGPUSubtarget.cpp");
    let (source, start) = (
        cpp::tokens(&source),
        ["::", "initializeSubtargetDependencies", "("],
    );
    declarations.add_constructor(cpp::passage(&source, &start).unwrap_or_default());
    declarations.add_enums(&cpp::tokens(&optional("SIDefines.h")));
    Ok(declarations)
}
