//! The `key=value` options of a slot, gathered from its class, its line and `with` lines.

use std::cell::Cell;

use super::field::Field;
use super::formula::Formula;
use super::scope::Scope;
use crate::spec::{Declaration, Directive, Expr, Name, Result, Section, Span};

struct Given<'a> {
    key: &'a str,
    key_span: &'a Span,
    line: &'a Directive,
    value: &'a Expr,
    is_read: Cell<bool>,
}

pub struct Options<'a> {
    pub scope: Scope<'a>,
    /// The slot's own line.
    pub line: &'a Directive,
    given: Vec<Given<'a>>,
}

impl<'a> Options<'a> {
    /// A later line overrides an earlier one.
    pub fn new(scope: Scope<'a>, line: &'a Directive, lines: &[&'a Directive]) -> Self {
        let given = lines.iter().flat_map(|&line| {
            line.options.iter().map(move |setting| Given {
                key: &setting.key,
                key_span: &setting.key_span,
                line,
                value: &setting.value,
                is_read: Cell::new(false),
            })
        });
        Options {
            scope,
            line,
            given: given.collect(),
        }
    }

    pub fn get(&self, key: &str) -> Option<(&'a Directive, &'a Expr)> {
        let matching = self.given.iter().filter(|given| given.key == key);
        let last = matching.inspect(|given| given.is_read.set(true)).last()?;
        (last.value.word() != Some("none")).then_some((last.line, last.value))
    }

    pub fn number(&self, key: &str) -> Result<Option<u32>> {
        self.read(key, |line, value| self.scope.unsigned(line, value))
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.number(key)?.unwrap_or(0) != 0)
    }

    pub fn word(&self, key: &str) -> Result<Option<Name>> {
        self.read(key, |line, value| line.word_of(value).map(Name::from))
    }

    pub fn field(&self, key: &str) -> Result<Option<Field>> {
        self.read(key, |line, value| self.scope.field(line, value))
    }

    pub fn formula(&self, key: &str) -> Result<Option<Formula>> {
        self.read(key, |line, value| self.scope.formula(line, value))
    }

    /// The entries on this target of the `names` table that the option refers to.
    pub fn names(&self, key: &str) -> Result<Vec<(Name, u32)>> {
        self.entries(self.table(key)?)
    }

    /// The same for the table that a line of another names in its argument at `index`, if any.
    pub fn names_in(&self, line: &Directive, index: usize) -> Result<Option<Vec<(Name, u32)>>> {
        let entries = |name| self.entries(self.scope.spec.lookup(Section::Names, line, name)?);
        line.arguments.get(index).map(entries).transpose()
    }

    fn entries(&self, table: &Declaration) -> Result<Vec<(Name, u32)>> {
        let mut entries = Vec::new();
        for line in &table.body {
            if let Some(value) = self.scope.selected(line, 0)? {
                entries.push((line.keyword.clone(), value));
            }
        }
        Ok(entries)
    }

    pub fn table(&self, key: &str) -> Result<&'a Declaration> {
        let missing = || self.line.error(format!("this needs `{key}=`"));
        let (line, name) = self.get(key).ok_or_else(missing)?;
        self.scope.spec.lookup(Section::Names, line, name)
    }

    /// A misspelt option must not be passed over.
    pub fn finish(self) -> Result<()> {
        match self.given.iter().find(|given| !given.is_read.get()) {
            Some(given) => Err(given.line.line.error(given.key_span, "unknown option")),
            None => Ok(()),
        }
    }

    fn read<T>(
        &self,
        key: &str,
        convert: impl FnOnce(&'a Directive, &'a Expr) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key)
            .map(|(line, value)| convert(line, value))
            .transpose()
    }
}
