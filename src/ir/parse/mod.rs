//! Reads one definition. An error is a noun phrase for what is not modelled.
//!
//! Whatever a definition may refer to many times has a limit on its size, which keeps time linear.

mod attribute;
mod constant;
mod definition;
mod instruction;
mod metadata;
mod types;

use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::token::{self, Kind, Token};
use super::{Function, Name, Type};

type Parsed<T> = Result<T, String>;

#[derive(Default)]
pub struct Tables<'a> {
    type_texts: FxHashMap<Name, &'a [Token<'a>]>,
    /// Each with its count of parts.
    types: FxHashMap<Name, Parsed<(Type, u32)>>,
    group_texts: FxHashMap<&'a str, &'a [Token<'a>]>,
    groups: FxHashMap<&'a str, Parsed<attribute::Strings>>,
    nodes: FxHashMap<&'a str, &'a [Token<'a>]>,
}

impl<'a> Tables<'a> {
    pub fn add_type(&mut self, name: &str, text: &'a [Token<'a>]) {
        self.type_texts.insert(local_name(&name[1..]), text);
    }

    pub fn add_group(&mut self, name: &'a str, text: &'a [Token<'a>]) {
        self.group_texts.insert(name, text);
    }

    pub fn add_node(&mut self, name: &'a str, text: &'a [Token<'a>]) {
        self.nodes.insert(name, text);
    }

    pub fn function(&mut self, name: &str, text: &'a [Token<'a>]) -> Parsed<Function> {
        let function = Parser::new(self, text).definition(name)?;
        function.verify().map(|()| function)
    }
}

struct Parser<'a, 't> {
    tables: &'t mut Tables<'a>,
    rest: &'a [Token<'a>],
}

impl<'a, 't> Parser<'a, 't> {
    fn new(tables: &'t mut Tables<'a>, rest: &'a [Token<'a>]) -> Self {
        Parser { tables, rest }
    }

    /// Empty past the end.
    fn ahead(&self, distance: usize) -> &'a str {
        self.rest.get(distance).map_or("", |token| token.text)
    }

    fn peek(&self) -> &'a str {
        self.ahead(0)
    }

    fn is_at(&self, kind: Kind) -> bool {
        self.rest.first().is_some_and(|token| token.kind == kind)
    }

    fn advance(&mut self) -> &'a str {
        let text = self.peek();
        self.rest = self.rest.get(1..).unwrap_or_default();
        text
    }

    fn eat(&mut self, text: &str) -> bool {
        self.peek() == text && !self.advance().is_empty()
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        match self.eat(text) {
            true => Ok(()),
            false => Err(self.unexpected(&format!("`{text}`"))),
        }
    }

    fn take(&mut self, kind: Kind, wanted: &str) -> Parsed<&'a str> {
        match self.is_at(kind) {
            true => Ok(self.advance()),
            false => Err(self.unexpected(wanted)),
        }
    }

    fn unexpected(&self, wanted: &str) -> String {
        match self.rest.first() {
            Some(Token { text, line, .. }) => {
                format!("`{text:.80}` on line {line}, where {wanted} was expected")
            }
            None => format!("text that ends where {wanted} was expected"),
        }
    }

    fn number<T: FromStr>(&mut self) -> Parsed<T> {
        let number = self
            .peek()
            .parse()
            .map_err(|_| self.unexpected("a number"))?;
        self.advance();
        Ok(number)
    }

    fn local(&mut self) -> Parsed<Name> {
        Ok(local_name(&self.take(Kind::Local, "a name")?[1..]))
    }

    /// Items with commas between them, up to and past `end`.
    fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Passes over a bracket and all that it holds, if one comes next.
    fn skip_brackets(&mut self, open: &str) {
        let mut depth = usize::from(self.eat(open));
        while depth > 0 && !self.rest.is_empty() {
            depth =
                depth + usize::from(self.is_at(Kind::Open)) - usize::from(self.is_at(Kind::Close));
            self.advance();
        }
    }
}

fn local_name(text: &str) -> Name {
    match text.strip_prefix('"').map(|_| token::unquote(text)) {
        Some(name) if token::is_plain(&name) => name.into(),
        Some(name) => token::quote(&name).into(),
        None => text.into(),
    }
}
