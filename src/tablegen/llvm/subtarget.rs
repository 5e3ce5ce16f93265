//! Which processors a predicate holds on.
//!
//! Nothing is known by name. A predicate's C++ is evaluated, through the one-line methods of the
//! subtarget's header, down to the fields that each processor's features set.

use std::collections::BTreeSet;

use super::cpp;
use super::records::{Kind, Record, Records};
use crate::tablegen::graph::{Problem, Result};
use crate::tablegen::reader::MAX_DEPTH;

/// The start of `AMDGPUSubtarget::Generation`, in order.
const GENERATIONS: [&str; 6] = [
    "INVALID",
    "R600",
    "R700",
    "EVERGREEN",
    "NORTHERN_ISLANDS",
    "SOUTHERN_ISLANDS",
];

type Operator = (&'static str, fn(&i64, &i64) -> bool);

/// The loosest first.
const OPERATORS: [&[Operator]; 4] = [
    &[("||", |a, b| *a != 0 || *b != 0)],
    &[("&&", |a, b| *a != 0 && *b != 0)],
    &[("==", i64::eq), ("!=", i64::ne)],
    &[
        ("<", i64::lt),
        ("<=", i64::le),
        (">", i64::gt),
        (">=", i64::ge),
    ],
];

pub struct Subtarget {
    pub processor: String,
    /// The `Predicate` records that are understood, and whether each holds.
    predicates: Vec<(String, bool)>,
}

impl Subtarget {
    /// One for each `Processor` record, in the file's order. `header` declares the subtarget.
    pub fn all(records: &Records, header: &str) -> Vec<Subtarget> {
        let header = cpp::tokens(header);
        let mut processors: Vec<&Record> = records.of_kind(Kind::Processor).collect();
        processors.sort_by_key(|record| (&record.file, record.line, &record.name));
        let subtarget = |processor: &Record| {
            let scope = Scope {
                header: &header,
                settings: settings(records, processor),
            };
            let evaluate = |predicate: &Record| {
                let holds = scope.holds(predicate.text("CondString"))?;
                Some((predicate.name.clone(), holds))
            };
            let predicates = records.of_kind(Kind::Predicate);
            Subtarget {
                processor: processor.text("Name").into(),
                predicates: predicates.filter_map(evaluate).collect(),
            }
        };
        processors.into_iter().map(subtarget).collect()
    }

    /// Whether the `Predicates` of a pattern or an instruction all hold.
    pub fn allows(&self, records: &Records, user: &Record) -> Result<bool> {
        user.items("Predicates").try_fold(true, |others, name| {
            match self.predicates.iter().find(|(known, _)| known == name) {
                Some((_, holds)) => Ok(others && *holds),
                None => Err(Problem::unsupported(format!(
                    "the predicate {name} is not understood: {}",
                    records.expect(name, Kind::Predicate)?.text("CondString")
                ))),
            }
        })
    }
}

/// Each field that the processor's features set, or those that they imply, and its value as C++.
fn settings<'a>(records: &'a Records, processor: &'a Record) -> Vec<(&'a str, &'a str)> {
    let mut pending: Vec<&str> = processor.items("Features").collect();
    let (mut seen, mut settings) = (BTreeSet::new(), Vec::new());
    while let Some(name) = pending.pop() {
        if let Some(feature) = records.get(name).filter(|_| seen.insert(name)) {
            settings.push((feature.text("FieldName"), feature.text("Value")));
            pending.extend(feature.items("Implies"));
        }
    }
    settings
}

/// Evaluates C++ for one processor. `None` is for whatever is not understood.
struct Scope<'a> {
    header: &'a [&'a str],
    settings: Vec<(&'a str, &'a str)>,
}

impl Scope<'_> {
    fn holds(&self, condition: &str) -> Option<bool> {
        match &cpp::tokens(condition)[..] {
            [] => Some(true),
            code => self.whole(code, 0).map(|value| value != 0),
        }
    }

    fn whole(&self, mut code: &[&str], depth: usize) -> Option<i64> {
        let value = self.binary(&mut code, 0, depth)?;
        code.is_empty().then_some(value)
    }

    fn binary(&self, code: &mut &[&str], level: usize, depth: usize) -> Option<i64> {
        let Some(operators) = OPERATORS.get(level) else {
            return self.primary(code, depth + 1);
        };
        let mut value = self.binary(code, level + 1, depth)?;
        while let Some((_, apply)) = operators.iter().find(|(sign, _)| eat(code, &[sign])) {
            value = apply(&value, &self.binary(code, level + 1, depth)?).into();
        }
        Some(value)
    }

    fn primary(&self, code: &mut &[&str], depth: usize) -> Option<i64> {
        if depth > MAX_DEPTH {
            return None;
        }
        eat(code, &["Subtarget", "->"]);
        let _ = eat(code, &["AMDGPUSubtarget", "::"]) || eat(code, &["R600Subtarget", "::"]);
        match *code.split_off_first()? {
            "!" => Some((self.primary(code, depth + 1)? == 0).into()),
            "(" => self.binary(code, 0, depth).filter(|_| eat(code, &[")"])),
            "true" => Some(1),
            "false" => Some(0),
            method if eat(code, &["(", ")"]) => {
                self.declared(&[method, "(", ")", "const", "{", "return"], depth)
            }
            name => match GENERATIONS.iter().position(|&known| known == name) {
                Some(rank) => Some(rank as i64),
                None => name.parse().ok().or_else(|| self.field(name, depth)),
            },
        }
    }

    /// As in LLVM, a feature can only raise a field from its initial value.
    fn field(&self, name: &str, depth: usize) -> Option<i64> {
        let mut settings = self.settings.iter().filter(|(field, _)| *field == name);
        settings.try_fold(self.declared(&[name, "="], depth)?, |value, (_, code)| {
            Some(value.max(self.whole(&cpp::tokens(code), depth)?))
        })
    }

    /// The expression that follows `start` in the header.
    fn declared(&self, start: &[&str], depth: usize) -> Option<i64> {
        let mut statements = cpp::after(self.header, start)?.split(|&token| token == ";");
        self.whole(statements.next()?, depth)
    }
}

fn eat(code: &mut &[&str], wanted: &[&str]) -> bool {
    let is_next = code.starts_with(wanted);
    if is_next {
        *code = &code[wanted.len()..];
    }
    is_next
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_conditions_as_cpp_does_or_not_at_all() {
        let header = cpp::tokens(
            "bool FMA = false; bool FP64 = false; Generation Gen = R600;
             bool hasFMA() const { return FMA; }
             bool hasFP64() const { return FP64; }
             Generation getGeneration() const { return Gen; }
             bool hasBFE() const { return (getGeneration() >= EVERGREEN); }
             bool isEndless() const { return isEndless(); }
             bool isLong() const { if (FMA) return false; return true; }",
        );
        let scope = Scope {
            header: &header,
            settings: vec![("FMA", "true"), ("Gen", "R600Subtarget::EVERGREEN")],
        };
        let cases = [
            ("", Some(true)),
            ("true || false && false", Some(true)),
            ("(true || false) && !Subtarget->hasFMA()", Some(false)),
            ("Subtarget->hasFP64()", Some(false)),
            ("Subtarget->hasBFE()", Some(true)),
            (
                "!(Subtarget->getGeneration() <= AMDGPUSubtarget::EVERGREEN)",
                Some(false),
            ),
            (
                "!Subtarget->getGeneration() != AMDGPUSubtarget::EVERGREEN",
                Some(true),
            ),
            ("true || Subtarget->hasSomethingNew()", None),
            ("Subtarget->hasFMA() ? false : true", None),
            ("Subtarget->isEndless()", None),
            ("Subtarget->isLong()", None),
        ];
        for (condition, expected) in cases {
            assert_eq!(scope.holds(condition), expected, "{condition}");
        }
    }
}
