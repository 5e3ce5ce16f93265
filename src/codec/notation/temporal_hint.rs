//! GFX12's `th:`, where the name of a value can depend on the scope.

use super::Notation;
use crate::codec::draft::Draft;
use crate::codec::formula::Formula;
use crate::codec::inst::Inst;
use crate::codec::options::Options;
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::{Name, Result};

#[derive(Debug)]
pub struct TemporalHint {
    hints: Vec<Hint>,
}

/// A line of a `names` table.
#[derive(Debug)]
struct Hint {
    name: Name,
    value: u32,
    /// The first value with this name, which means the same.
    canonical: u32,
    applies: Formula,
}

impl TemporalHint {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        let (scope, mut hints) = (&options.scope, Vec::<Hint>::new());
        for line in &options.table("names")?.body {
            let value = scope.unsigned(line, line.argument(0)?)?;
            let namesake = hints.iter().find(|hint| hint.name == line.keyword);
            hints.push(Hint {
                name: line.keyword.clone(),
                value,
                canonical: namesake.map_or(value, |hint| hint.value),
                applies: match &line.guard {
                    Some(guard) => scope.formula(line, guard)?,
                    None => Formula::Constant(1),
                },
            });
        }
        Ok(TemporalHint { hints })
    }

    fn with_value(&self, value: u32, inst: &Inst<'_>) -> Option<&Hint> {
        let mut hints = self.hints.iter();
        hints.find(|hint| hint.value == value && hint.applies.value(inst) != 0)
    }

    fn eat(&self, text: &mut Scanner<'_>) -> Parsed<Option<&Hint>> {
        if !text.eat_keyword("th", b':') {
            return Ok(None);
        }
        let (start, name) = (*text, text.word());
        let mut hints = self.hints.iter();
        match hints.find(|hint| hint.name.eq_ignore_ascii_case(name)) {
            None => Err(start.reject("this kind of access has no such hint (temporal-hint)")),
            hint => Ok(hint),
        }
    }
}

impl Notation for TemporalHint {
    fn print(&self, value: u32, inst: &Inst<'_>, out: &mut String) {
        let hint = self.with_value(value, inst);
        out.extend(["th:", hint.map_or("/*reserved*/", |hint| &hint.name)]);
    }

    fn parse(&self, text: &mut Scanner<'_>, _: &mut Draft<'_>) -> Parsed<Option<u32>> {
        Ok(self.eat(text)?.map(|hint| hint.value))
    }

    fn depends_on_other_fields(&self) -> bool {
        true
    }

    fn confirm(&self, text: Scanner<'_>, inst: &Inst<'_>) -> Parsed<()> {
        match self.eat(&mut { text })? {
            Some(hint) if hint.applies.value(inst) == 0 => {
                Err(text.reject("this hint does not go with this scope (temporal-hint)"))
            }
            _ => Ok(()),
        }
    }

    fn canonical(&self, value: u32, inst: &Inst<'_>) -> Option<u32> {
        Some(self.with_value(value, inst)?.canonical)
    }
}
