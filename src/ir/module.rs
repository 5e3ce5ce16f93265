//! A file's outline: where each definition is, and the tables that definitions refer to.

use std::ops::Range;

use super::Function;
use super::parse::Tables;
use super::token::{self, Kind, Token};
use crate::diagnostic::Diagnostic;

#[derive(Clone, Debug)]
pub struct Module {
    pub triple: Option<String>,
    pub definitions: Vec<Definition>,
    source: String,
    /// What [`Module::only`] replaces, in order: whose definition it is, where, and by what.
    omissions: Vec<(Option<usize>, Range<usize>, String)>,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub line: usize,
    /// An error names what is not modelled.
    pub function: Result<Function, String>,
}

/// A declaration cannot have these.
const LINKAGES: [&str; 8] = [
    "private",
    "internal",
    "available_externally",
    "linkonce",
    "linkonce_odr",
    "weak",
    "weak_odr",
    "dllexport",
];

impl Module {
    /// The caller fills in the error's `file`.
    pub fn parse(source: &str) -> Result<Module, Diagnostic> {
        let fail = |at: usize, message: &str| diagnostic(source, at, message);
        let tokens = token::tokens(source).map_err(|at| match source.starts_with("BC") {
            true => fail(0, "this is bitcode: turn it into text with llvm-dis"),
            false => fail(at, "this is not LLVM IR"),
        })?;
        let (mut tables, mut triple) = (Tables::default(), None);
        let (mut bodies, mut omissions) = (Vec::new(), Vec::new());
        let mut rest = &tokens[..];
        while let [first, ..] = rest {
            let length = match first.text {
                "define" => definition_length(rest),
                _ => entity_length(rest),
            };
            let length = length.ok_or_else(|| fail(first.start, "this does not end"))?;
            let entity;
            (entity, rest) = rest.split_at(length);
            let span = first.start..entity[length - 1].span().end;
            let text = |at: usize| entity.get(at).map_or("", |token| token.text);
            match (first.kind, first.text, text(1)) {
                (_, "define", _) => {
                    omissions.push((Some(bodies.len()), span, declaration(source, entity)));
                    bodies.push(entity);
                }
                (_, "target", "triple") => triple = Some(token::unquote(text(3))),
                (_, "attributes", group) if length > 4 => {
                    tables.add_group(group, &entity[4..length - 1]);
                }
                (Kind::Local, name, "=") if text(2) == "type" => {
                    tables.add_type(name, &entity[3..])
                }
                (Kind::Metadata, name, "=") => tables.add_node(name, &entity[2..]),
                // An alias may not name a declaration.
                (Kind::Global, _, "=") if entity.iter().any(|token| token.text == "alias") => {
                    omissions.push((None, span, String::new()));
                }
                (Kind::Global, _, "=") => {}
                (_, "declare" | "target" | "source_filename" | "module" | "^", _) => {}
                (_, word, _) if word.starts_with('$') || word.starts_with("uselistorder") => {}
                _ => return Err(fail(first.start, "expected a definition of LLVM IR")),
            }
        }
        let define = |entity: &[Token]| {
            let name = entity.iter().find(|token| token.kind == Kind::Global);
            let name = token::unquote(name.map_or("", |name| &name.text[1..]));
            (name, entity[0].line)
        };
        let definitions = bodies.into_iter().map(|entity| {
            let (name, line) = define(entity);
            Definition {
                function: tables.function(&name, entity),
                name,
                line,
            }
        });
        Ok(Module {
            triple,
            definitions: definitions.collect(),
            source: source.to_owned(),
            omissions,
        })
    }

    /// The text, with every other definition turned into a declaration. Lines keep their numbers.
    pub fn only(&self, name: &str) -> String {
        self.keeping(|definition| definition.name == name)
    }

    /// As [`Module::only`], for any number of definitions.
    pub fn keeping(&self, is_kept: impl Fn(&Definition) -> bool) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for (owner, span, stand_in) in &self.omissions {
            if !owner.is_some_and(|index| is_kept(&self.definitions[index])) {
                text.push_str(&self.source[copied..span.start]);
                text.push_str(stand_in);
                let lines = self.source[span.clone()].matches('\n');
                text.extend(lines.skip(stand_in.matches('\n').count()));
                copied = span.end;
            }
        }
        text + &self.source[copied..]
    }
}

/// Up to the bracket that closes the one at `open`.
fn past_brackets(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0usize;
    let closes = |token: &Token| {
        match token.kind {
            Kind::Open => depth += 1,
            Kind::Close => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0
    };
    Some(open + 1 + tokens.get(open..)?.iter().position(closes)?)
}

fn past_parameters(tokens: &[Token]) -> Option<usize> {
    let name = tokens.iter().position(|token| token.kind == Kind::Global)?;
    past_brackets(tokens, name + 1)
}

fn definition_length(tokens: &[Token]) -> Option<usize> {
    let mut at = past_parameters(tokens)?;
    while tokens.get(at)?.text != "{" || tokens[at - 1].text == "!" {
        at = past_brackets(tokens, at)?;
    }
    past_brackets(tokens, at)
}

/// Only a definition has an end of its own. Anything else lasts until a line starts like an entity.
fn entity_length(tokens: &[Token]) -> Option<usize> {
    let mut at = 1;
    while let Some(token) = tokens.get(at) {
        let is_assigned = tokens.get(at + 1).is_some_and(|next| next.text == "=");
        let starts = match token.kind {
            Kind::Local | Kind::Global | Kind::Metadata => is_assigned,
            _ if token.text == "target" => tokens.get(at + 1).is_some_and(|next| next.text != "("),
            _ => matches!(token.text, "define" | "declare" | "attributes"),
        };
        if starts {
            break;
        }
        at = past_brackets(tokens, at)?;
    }
    Some(at)
}

fn declaration(source: &str, definition: &[Token]) -> String {
    let end = past_parameters(definition).expect("the definition was measured");
    let first = if LINKAGES.contains(&definition[1].text) {
        2
    } else {
        1
    };
    let header = definition[first].start..definition[end - 1].span().end;
    format!("declare {}", &source[header])
}

fn diagnostic(source: &str, at: usize, message: &str) -> Diagnostic {
    let start = source[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let text = source[start..].lines().next().unwrap_or_default();
    let column = (at - start).min(text.len());
    let width = text[column..].chars().next().map_or(0, char::len_utf8);
    Diagnostic {
        file: String::new(),
        line: source[..start].matches('\n').count() + 1,
        text: text.to_owned(),
        span: column..column + width,
        message: message.to_owned(),
    }
}
