//! Models of LLVM's C++, from `spec/llvm/*.models` and from the user.
//!
//! A model counts only for the text that it was written from. Real bugs have been in hooks, so
//! one that was found by name alone could prove a broken pattern.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cpp::{self, Expression, Integer};
use crate::input;
use crate::tablegen::SourceFile;
use crate::tablegen::dag::Dag;
use crate::tablegen::graph::{Problem, Result};
use crate::tablegen::reader::{Reader, Word};

const KINDS: [&str; 5] = ["predicate", "transform", "matcher", "inserter", "function"];

#[derive(Debug, Default)]
pub struct Model {
    pub name: String,
    /// The written models that a proof trusts when it uses this one.
    pub trusts: Vec<String>,
    /// What it leaves out.
    pub notes: Vec<String>,
    /// Names for values that depend on the subtarget.
    pub facts: Vec<(String, Expression)>,
    /// Names for intermediate values, in order.
    pub steps: Vec<(String, Dag)>,
    pub signature: Option<Signature>,
    /// A pattern must be sound for each.
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug)]
pub struct Case {
    /// The model's value, or what a matcher matches.
    pub dag: Dag,
    /// They hold on the subtargets that have this case.
    pub conditions: Vec<Expression>,
    pub guards: Vec<Dag>,
    /// A matcher's operands.
    pub gives: Vec<Dag>,
}

/// Of a function. A parameter with no type is the node that the hook is about.
#[derive(Debug)]
pub struct Signature {
    pub result: Integer,
    pub parameters: Vec<(Option<Integer>, String)>,
}

impl Case {
    pub fn new(dag: Dag) -> Case {
        Case {
            dag,
            conditions: Vec::new(),
            guards: Vec::new(),
            gives: Vec::new(),
        }
    }
}

pub struct Models(Vec<Hook>);

struct Hook {
    kind: String,
    /// The tree's text of the C++ that it leans on, or why that cannot be had.
    passages: std::result::Result<String, String>,
    /// Of the record's own code, followed by the passages.
    hashes: Vec<String>,
    model: Arc<Model>,
}

/// A hook's clauses, as they are read.
struct Draft<'a> {
    kind: Word<'a>,
    name: Word<'a>,
    passages: Vec<Passage<'a>>,
    hashes: Vec<String>,
    model: Model,
    /// The first of the cases that a `where` is about.
    latest: usize,
}

struct Passage<'a> {
    file: &'a str,
    start: &'a str,
    /// It is of LLVM's support library, which a tree need not have for `llvm-tblgen`'s sake.
    is_library: bool,
}

impl Models {
    /// `root` is the tree from which passages are taken. Of two models of one text, the first counts.
    pub fn read(files: &[SourceFile], root: &Path) -> anyhow::Result<Models> {
        let mut drafts = Vec::new();
        for file in files {
            let parsed = parse(&mut Reader::new(file.text));
            drafts.extend(parsed.map_err(|problem| problem.diagnostic(file.name, file.text))?);
        }
        let mut texts = FxHashMap::default();
        for &Passage { file, .. } in drafts.iter().flat_map(|draft| &draft.passages) {
            (texts.entry(file)).or_insert_with(|| input::read_text(&root.join(file)).ok());
        }
        let sources: FxHashMap<&str, Vec<&str>> = (texts.iter())
            .filter_map(|(&file, text)| Some((file, cpp::tokens(text.as_ref()?))))
            .collect();
        let hook = |mut draft: Draft| {
            let is_left_out = |it: &mut Passage| it.is_library && !sources.contains_key(it.file);
            let notes = (draft.passages.extract_if(.., is_left_out))
                .map(|it| format!("the tree lacks {}, which is taken to be unchanged", it.file));
            draft.model.notes.extend(notes);
            Hook {
                kind: draft.kind.text.into(),
                passages: (draft.passages.iter())
                    .map(|it| passage(sources.get(it.file), it.file, it.start))
                    .collect(),
                hashes: draft.hashes,
                model: Arc::new(draft.model),
            }
        };
        Ok(Models(drafts.into_iter().map(hook).collect()))
    }

    pub fn has(&self, kind: &str, name: &str) -> bool {
        (self.0.iter()).any(|hook| hook.kind == kind && hook.model.name == name)
    }

    /// `code` is the C++ in the hook's record. If there is none, its name must match too.
    pub fn find(&self, kind: &str, name: &str, code: &str) -> Result<Arc<Model>> {
        let own = cpp::tokens(code);
        let mut complaint = match own.is_empty() {
            true => "has no model".into(),
            false => format!("has no model (text {})", cpp::hash(&own)),
        };
        for hook in self.0.iter().filter(|hook| hook.kind == kind) {
            let is_namesake = hook.model.name == name;
            if !is_namesake && own.is_empty() {
                continue;
            }
            let hash = (hook.passages.as_ref())
                .map(|passages| cpp::hash(&[own.clone(), cpp::tokens(passages)].concat()));
            match hash {
                Ok(hash) if hook.hashes.contains(&hash) => return Ok(hook.model.clone()),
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

fn parse<'a>(reader: &mut Reader<'a>) -> Result<Vec<Draft<'a>>> {
    let mut drafts: Vec<Draft> = Vec::new();
    while let Some(keyword) = reader.keyword()? {
        match drafts.split_last_mut() {
            _ if KINDS.contains(&keyword.text) => {
                drafts.push(Draft::new(keyword, reader.only_word("a hook's name")?));
            }
            Some((draft, earlier)) if keyword.text == "like" => {
                draft.borrow_cases(earlier, reader)?
            }
            Some((draft, _)) => draft.read(&keyword, reader)?,
            None => {
                let message = format!("expected one of: {}", KINDS.join(", "));
                return Err(Problem::invalid(&keyword.span, message));
            }
        }
    }
    drafts.iter().try_for_each(Draft::check)?;
    Ok(drafts)
}

impl<'a> Draft<'a> {
    fn new(kind: Word<'a>, name: Word<'a>) -> Self {
        Draft {
            model: Model {
                name: name.text.into(),
                trusts: vec![name.text.into()],
                ..Model::default()
            },
            kind,
            name,
            passages: Vec::new(),
            hashes: Vec::new(),
            latest: 0,
        }
    }

    fn borrow_cases(&mut self, earlier: &[Draft], reader: &mut Reader) -> Result<()> {
        let name = reader.only_word("a hook's name")?;
        let is_meant =
            |other: &&Draft| (other.kind.text, other.name.text) == (self.kind.text, name.text);
        let other = earlier.iter().find(is_meant).ok_or_else(|| {
            let message = format!("no earlier {} of this file has this name", self.kind.text);
            Problem::invalid(&name.span, message)
        })?;
        self.latest = self.model.cases.len();
        self.model.cases.extend(other.model.cases.iter().cloned());
        self.model.facts.extend(other.model.facts.iter().cloned());
        self.model.notes.extend(other.model.notes.iter().cloned());
        Ok(())
    }

    fn read(&mut self, keyword: &Word, reader: &mut Reader<'a>) -> Result<()> {
        let expected = |what: &str| Problem::invalid(&keyword.span, format!("expected {what}"));
        let split = |line: &'a str| {
            let (first, rest) = line.split_once(char::is_whitespace)?;
            Some((first, rest.trim_start()))
        };
        let cpp = |code| Expression::parse(&cpp::tokens(code));
        let (model, is_matcher) = (&mut self.model, self.kind.text == "matcher");
        match (keyword.text, model.cases.last_mut()) {
            ("text", _) => (self.hashes).extend(reader.words().iter().map(|w| w.text.to_owned())),
            (word @ ("passage" | "library"), _) => {
                let (file, start) = split(reader.rest_of_line())
                    .ok_or_else(|| expected(&format!("`{word} FILE START`")))?;
                self.passages.push(Passage {
                    file,
                    start,
                    is_library: word == "library",
                });
            }
            ("note", _) => model.notes.push(reader.rest_of_line().into()),
            ("fact", _) => {
                let fact = split(reader.rest_of_line())
                    .and_then(|(name, code)| Some((name.strip_prefix('$')?.into(), cpp(code)?)));
                (model.facts).push(fact.ok_or_else(|| expected("`fact $NAME C++`"))?);
            }
            ("signature", _) => {
                let signature = signature(&cpp::tokens(reader.rest_of_line()));
                let example = "a signature such as `bool (uint32_t x)`";
                model.signature = Some(signature.ok_or_else(|| expected(example))?);
            }
            (word @ ("model" | "match"), _) if is_matcher == (word == "match") => {
                self.latest = model.cases.len();
                model.cases.push(Case::new(reader.dag()?));
            }
            ("where", Some(_)) => {
                let condition =
                    cpp(reader.rest_of_line()).ok_or_else(|| expected("`where C++`"))?;
                for case in &mut model.cases[self.latest..] {
                    case.conditions.push(condition.clone());
                }
            }
            ("when", Some(case)) if is_matcher => case.guards.push(reader.dag()?),
            ("gives", Some(case)) if is_matcher => case.gives = reader.list()?,
            _ if is_matcher => {
                return Err(expected(
                    "`passage`, `text`, `note`, `fact`, `like`, or `match` and then `where`, `when` or `gives`",
                ));
            }
            _ => {
                return Err(expected(
                    "`passage`, `text`, `note`, `fact`, `like`, `signature`, or `model` and then `where`",
                ));
            }
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let message = match (self.kind.text, &self.model.cases[..]) {
            ("matcher", []) => "this hook has no `match`",
            (_, []) => "this hook has no `model`",
            ("function", _) if self.model.signature.is_none() => "this function has no `signature`",
            ("function", [only]) if only.conditions.is_empty() => return Ok(()),
            ("function", _) => "a function has one `model`, with no `where`",
            _ => return Ok(()),
        };
        Err(Problem::invalid(&self.name.span, message))
    }
}

fn signature(tokens: &[&str]) -> Option<Signature> {
    let [result, "(", parameters @ .., ")"] = tokens else {
        return None;
    };
    let parameter = |tokens: &[&str]| match tokens {
        ["N"] => Some((None, String::new())),
        [of, name] => Some((Some(Integer::named(of)?), (*name).to_owned())),
        _ => None,
    };
    let parameters = parameters.split(|&token| token == ",").map(parameter);
    Some(Signature {
        result: Integer::named(result)?,
        parameters: parameters.collect::<Option<_>>()?,
    })
}

/// In `start`, `A ... B` is the first `B` after `A`.
fn passage(
    code: Option<&Vec<&str>>,
    file: &str,
    start: &str,
) -> std::result::Result<String, String> {
    let code = code.ok_or_else(|| format!("cannot read {file}"))?;
    let (outer, inner) = start.split_once("...").unwrap_or(("", start));
    let scope = cpp::after(code, &cpp::tokens(outer));
    match scope.and_then(|scope| cpp::passage(scope, &cpp::tokens(inner))) {
        Some(tokens) => Ok(tokens.join(" ") + "\n"),
        None => Err(format!("{file} has no `{start}`")),
    }
}
