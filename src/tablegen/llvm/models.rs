//! Models of LLVM's C++, from `spec/llvm/*.models`.
//!
//! A model counts only for the text that it was written from. Real bugs have been in hooks, so
//! one that was found by name alone could prove a broken pattern.

use std::path::Path;

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::input;
use crate::spec::Spec;
use crate::tablegen::dag::Dag;
use crate::tablegen::graph::{Problem, Result};
use crate::tablegen::reader::{Reader, Word};

#[derive(Default)]
pub struct Models {
    pub subtargets: Vec<Subtarget>,
    hooks: Vec<Hook>,
}

pub struct Subtarget {
    pub processor: String,
    pub generation: String,
    /// What its methods return.
    pub facts: FxHashMap<String, bool>,
}

struct Hook {
    /// `predicate`, `transform` or `inserter`.
    kind: String,
    name: String,
    /// For an inserter, where its C++ is: a file, and the text that starts the passage.
    passages: Vec<(String, String)>,
    hashes: Vec<String>,
    model: Dag,
}

impl Models {
    pub fn read(spec: &Spec) -> anyhow::Result<Models> {
        let mut models = Models::default();
        for file in spec
            .files()
            .iter()
            .filter(|file| file.path.ends_with(".models"))
        {
            let parsed = models.parse(&mut Reader::new(&file.text));
            parsed.map_err(|problem| problem.diagnostic(&file.display_path, &file.text))?;
        }
        anyhow::ensure!(
            !models.subtargets.is_empty(),
            "the spec has no `subtarget` in llvm/*.models"
        );
        Ok(models)
    }

    /// The model of a predicate or a transform whose C++ is `code`.
    pub fn of_code(&self, kind: &str, name: &str, code: &str) -> Result<&Dag> {
        let hash = hash(code);
        let mut hooks = self.hooks.iter().filter(|hook| hook.kind == kind);
        match hooks.clone().find(|hook| hook.hashes.contains(&hash)) {
            Some(hook) => Ok(&hook.model),
            None if hooks.any(|hook| hook.name == name) => Err(changed(kind, name, &hash)),
            None => Err(Problem::unsupported(format!(
                "the {kind} {name} has no model (text {hash})"
            ))),
        }
    }

    /// What a custom inserter replaces a pseudo-instruction with. Its C++ is in `folder`.
    pub fn of_inserter(&self, name: &str, folder: &Path) -> Result<&Dag> {
        let mut problem = Problem::unsupported(format!("the inserter {name} has no model"));
        for hook in self
            .hooks
            .iter()
            .filter(|hook| hook.kind == "inserter" && hook.name == name)
        {
            problem = match hook.read_passages(folder).map(|text| hash(&text)) {
                Ok(hash) if hook.hashes.contains(&hash) => return Ok(&hook.model),
                Ok(hash) => changed("inserter", name, &hash),
                Err(problem) => problem,
            };
        }
        Err(problem)
    }

    fn parse(&mut self, reader: &mut Reader) -> Result<()> {
        while let Some(keyword) = reader.keyword()? {
            match keyword.text {
                "subtarget" => self
                    .subtargets
                    .push(read_subtarget(&keyword, &reader.words())?),
                "predicate" | "transform" | "inserter" => {
                    self.hooks.push(read_hook(&keyword, reader)?)
                }
                _ => {
                    let message = "expected `subtarget`, `predicate`, `transform` or `inserter`";
                    return Err(Problem::invalid(&keyword.span, message));
                }
            }
        }
        Ok(())
    }
}

fn changed(kind: &str, name: &str, hash: &str) -> Problem {
    Problem::unsupported(format!(
        "the {kind} {name} has changed since it was modelled (text {hash})"
    ))
}

fn read_subtarget(keyword: &Word, words: &[Word]) -> Result<Subtarget> {
    let [processor, generation, facts @ ..] = words else {
        return Err(Problem::invalid(
            &keyword.span,
            "expected a processor and its generation",
        ));
    };
    let fact = |word: &Word| match word.text.split_at_checked(1) {
        Some((sign @ ("+" | "-"), method)) => Ok((method.to_owned(), sign == "+")),
        _ => Err(Problem::invalid(
            &word.span,
            "expected `+method` or `-method`",
        )),
    };
    Ok(Subtarget {
        processor: processor.text.into(),
        generation: generation.text.into(),
        facts: facts.iter().map(fact).collect::<Result<_>>()?,
    })
}

fn read_hook(kind: &Word, reader: &mut Reader) -> Result<Hook> {
    let name = reader.only_word("a hook's name")?;
    let (mut passages, mut hashes) = (Vec::new(), Vec::new());
    while let Some(keyword) = reader.keyword()? {
        let mut words = || reader.words().into_iter().map(|word| word.text.to_owned());
        match keyword.text {
            "text" => hashes.extend(words()),
            "passage" => {
                let mut words = words();
                passages.push((words.next().unwrap_or_default(), words.collect()));
            }
            "model" => {
                return Ok(Hook {
                    kind: kind.text.into(),
                    name: name.text.into(),
                    passages,
                    hashes,
                    model: reader.dag()?,
                });
            }
            _ => {
                return Err(Problem::invalid(
                    &keyword.span,
                    "expected `passage`, `text` or `model`",
                ));
            }
        }
    }
    Err(Problem::invalid(&name.span, "this hook has no `model`"))
}

impl Hook {
    fn read_passages(&self, folder: &Path) -> Result<String> {
        let problem =
            |why| Problem::unsupported(format!("cannot check the inserter {}: {why}", self.name));
        let mut text = String::new();
        for (file, start) in &self.passages {
            let code = input::read_text(&folder.join(file));
            let code = squeeze(&code.map_err(|_| problem(format!("cannot read {file}")))?);
            text +=
                passage(&code, start).ok_or_else(|| problem(format!("{file} has no `{start}`")))?;
        }
        Ok(text)
    }
}

/// From `start` to the end of its `case` or of its function's body.
fn passage<'a>(code: &'a str, start: &str) -> Option<&'a str> {
    let code = &code[code.find(start)?..];
    let is_case = start.starts_with("case");
    let mut depth = 0;
    let (end, _) = code.char_indices().find(|&(at, c)| {
        let (before, rest) = code.split_at(at);
        let is_label = rest.starts_with("case") || rest.starts_with("default:");
        depth += i32::from(c == '{') - i32::from(c == '}');
        match is_case {
            true => depth < 0 || depth == 0 && is_label && before.ends_with([';', '}']),
            false => depth == 0 && c == '}',
        }
    })?;
    Some(&code[..end])
}

/// C++ without its blanks and `//` comments, so that reformatting it changes nothing.
fn squeeze(code: &str) -> String {
    let lines = code.lines().map(|line| match line.split_once("//") {
        // After a quote, the slashes may be in a string.
        Some((before, _)) if !before.contains('"') => before,
        _ => line,
    });
    lines.flat_map(str::split_whitespace).collect()
}

pub fn hash(code: &str) -> String {
    hex::encode(&Sha256::digest(squeeze(code))[..8])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passage_is_a_whole_case_or_function() {
        let code = squeeze(
            "int f(int x) {\n switch (x) {\n case A: if (x) break; // no\n  g(); break;\n\
             case B: { h(); break; }\n case C: k(); } }\nint other() {}",
        );
        assert_eq!(
            passage(&code, "caseA:"),
            Some("caseA:if(x)break;g();break;")
        );
        assert_eq!(passage(&code, "caseB:"), Some("caseB:{h();break;}"));
        assert_eq!(passage(&code, "caseC:"), Some("caseC:k();"));
        assert_eq!(
            passage(&code, "f("),
            code.strip_prefix("int")
                .unwrap()
                .strip_suffix("}intother(){}")
        );
        assert_eq!(passage(&code, "caseD:"), None);
    }
}
