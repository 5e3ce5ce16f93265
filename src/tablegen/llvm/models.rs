//! Models of LLVM's C++, from `spec/llvm/*.models`.
//!
//! A model counts only for the text that it was written from. Real bugs have been in hooks, so
//! one that was found by name alone could prove a broken pattern.

use std::path::Path;

use super::cpp;
use crate::input;
use crate::spec::Spec;
use crate::tablegen::dag::Dag;
use crate::tablegen::graph::{Problem, Result};
use crate::tablegen::reader::{Reader, Word};

pub struct Models(Vec<Hook>);

struct Hook {
    /// `predicate`, `transform` or `inserter`.
    kind: String,
    name: String,
    /// The tree's text of the C++ that it leans on, or why that cannot be had.
    passages: std::result::Result<String, String>,
    /// Of the record's own code, followed by the passages.
    hashes: Vec<String>,
    model: Dag,
}

impl Models {
    /// `root` is the tree from which passages are taken.
    pub fn read(spec: &Spec, root: &Path) -> anyhow::Result<Models> {
        let mut hooks = Vec::new();
        for file in spec.files() {
            if file.path.ends_with(".models") {
                let parsed = parse(&mut Reader::new(&file.text), root);
                hooks.extend(parsed.map_err(|p| p.diagnostic(&file.display_path, &file.text))?);
            }
        }
        Ok(Models(hooks))
    }

    /// `code` is the C++ in the hook's record. An inserter has none, so its name must match too.
    pub fn find(&self, kind: &str, name: &str, code: &str) -> Result<&Dag> {
        let own = cpp::tokens(code);
        let mut complaint = format!("has no model (text {})", cpp::hash(&own));
        for hook in self.0.iter().filter(|hook| hook.kind == kind) {
            let hash = (hook.passages.as_ref())
                .map(|passages| cpp::hash(&[own.clone(), cpp::tokens(passages)].concat()));
            let is_namesake = hook.name == name;
            match hash {
                Ok(hash) if hook.hashes.contains(&hash) && (is_namesake || !own.is_empty()) => {
                    return Ok(&hook.model);
                }
                _ if !is_namesake => {}
                Ok(hash) => complaint = format!("has changed since it was modelled (text {hash})"),
                Err(why) => complaint = format!("cannot be checked: {why}"),
            }
        }
        Err(Problem::unsupported(format!(
            "the {kind} {name} {complaint}"
        )))
    }
}

fn parse(reader: &mut Reader, root: &Path) -> Result<Vec<Hook>> {
    let mut hooks = Vec::new();
    while let Some(kind) = reader.keyword()? {
        if !matches!(kind.text, "predicate" | "transform" | "inserter") {
            let message = "expected `predicate`, `transform` or `inserter`";
            return Err(Problem::invalid(&kind.span, message));
        }
        hooks.push(parse_hook(&kind, reader, root)?);
    }
    Ok(hooks)
}

fn parse_hook(kind: &Word, reader: &mut Reader, root: &Path) -> Result<Hook> {
    let name = reader.only_word("a hook's name")?;
    let (mut passages, mut hashes) = (Vec::new(), Vec::new());
    while let Some(keyword) = reader.keyword()? {
        if keyword.text == "model" {
            return Ok(Hook {
                kind: kind.text.into(),
                name: name.text.into(),
                passages: passages.into_iter().collect(),
                hashes,
                model: reader.dag()?,
            });
        }
        let words: Vec<&str> = reader.words().iter().map(|word| word.text).collect();
        match (keyword.text, &words[..]) {
            ("text", _) => hashes.extend(words.into_iter().map(str::to_owned)),
            ("passage", [file, start @ ..]) if !start.is_empty() => {
                passages.push(read_passage(root, file, &start.join(" ")));
            }
            _ => {
                let message = "expected `passage FILE START`, `text HASH...` or `model DAG`";
                return Err(Problem::invalid(&keyword.span, message));
            }
        }
    }
    Err(Problem::invalid(&name.span, "this hook has no `model`"))
}

fn read_passage(root: &Path, file: &str, start: &str) -> std::result::Result<String, String> {
    let code = input::read_text(&root.join(file)).map_err(|_| format!("cannot read {file}"))?;
    match cpp::passage(&cpp::tokens(&code), &cpp::tokens(start)) {
        Some(tokens) => Ok(tokens.join(" ") + "\n"),
        None => Err(format!("{file} has no `{start}`")),
    }
}
