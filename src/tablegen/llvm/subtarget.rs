//! The processors of a back end, in each mode that they can be compiled for.
//!
//! A predicate is not known by its name. Its C++ is evaluated, through the one-line methods of the
//! subtarget's headers, down to the fields that each processor's features set.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cpp::{self, Call, Declarations, Expression};
use super::records::{Kind, Record, Records};

/// Far more than any chain of methods, and what ends one that calls itself.
const MOST_STEPS: usize = 100;

const WAVE_SIZE: &str = "WavefrontSizeLog2";
const TRUE16: &str = "EnableRealTrue16Insts";
const SRAM_ECC: &str = "SupportsSRAMECC";
const XNACK: &str = "SupportsXNACK";

/// Fields that a user can turn on or off, each with what must hold for that to matter.
const MODES: [(&str, &str); 4] = [
    (TRUE16, "hasTrue16BitInsts()"),
    (
        "EnableFlatScratch",
        "hasFlatScratchInsts() && !flatScratchIsArchitected()",
    ),
    (SRAM_ECC, SRAM_ECC),
    (XNACK, XNACK),
];

#[derive(Clone)]
pub struct Subtarget {
    pub processor: String,
    declarations: Arc<Declarations>,
    /// The fields that its features set.
    settings: Arc<FxHashMap<String, i64>>,
    /// The fields that its mode sets.
    mode: Vec<(&'static str, i64)>,
}

impl Subtarget {
    /// Each `Processor` record in the file's order, first in its default mode.
    pub fn all(records: &Records, declarations: &Arc<Declarations>) -> Vec<Subtarget> {
        let mut processors: Vec<&Record> = records.of_kind(Kind::Processor).collect();
        // These stand for whichever processor is the oldest.
        processors.retain(|record| !record.text("Name").starts_with("generic"));
        processors.sort_by_key(|record| (&record.file, record.line, &record.name));
        let subtarget = |processor: &Record| Subtarget {
            processor: processor.text("Name").into(),
            settings: Arc::new(settings(records, processor, declarations)),
            declarations: declarations.clone(),
            mode: Vec::new(),
        };
        let subtargets = processors.into_iter().map(subtarget);
        subtargets.flat_map(Subtarget::in_each_mode).collect()
    }

    fn in_each_mode(self) -> Vec<Subtarget> {
        let with = |subtarget: &Subtarget, field, value| {
            let mut changed = subtarget.clone();
            changed.mode.push((field, value));
            changed
        };
        let mut all = match self.test("getGeneration() >= GFX10") {
            Some(true) => vec![with(&self, WAVE_SIZE, 5), with(&self, WAVE_SIZE, 6)],
            _ => vec![self.clone()],
        };
        for (field, matters) in MODES {
            if self.test(matters) == Some(true) {
                let opposite = (self.test(field) == Some(false)).into();
                let changed: Vec<_> = all.iter().map(|s| with(s, field, opposite)).collect();
                all.extend(changed);
            }
        }
        all
    }

    /// As for `--mattr`.
    pub fn attributes(&self) -> String {
        let changes = self.mode.iter().filter_map(|&(field, value)| match field {
            WAVE_SIZE => Some(format!("+wavefrontsize{}", 1 << value)),
            SRAM_ECC => Some("-sramecc".into()),
            _ => None,
        });
        let true16 = match (self.test("hasTrue16BitInsts()"), self.test(TRUE16)) {
            (Some(true), Some(true)) => Some("+real-true16".into()),
            (Some(true), Some(false)) => Some("-real-true16".into()),
            _ => None,
        };
        changes.chain(true16).collect::<Vec<String>>().join(",")
    }

    /// As `AMDGPUSubtarget::Generation` names it.
    pub(super) fn generation(&self) -> Option<&'static str> {
        Declarations::generation(self.field("Gen", &mut 0)?)
    }

    /// `None` if the condition is not understood.
    pub(super) fn test(&self, condition: &str) -> Option<bool> {
        match &cpp::tokens(condition)[..] {
            [] => Some(true),
            code => Some(self.value(&Expression::parse(code)?)? != 0),
        }
    }

    pub(super) fn value(&self, expression: &Expression) -> Option<i64> {
        self.evaluate(expression, &mut 0)
    }

    fn evaluate(&self, expression: &Expression, steps: &mut usize) -> Option<i64> {
        *steps += 1;
        if *steps > MOST_STEPS {
            return None;
        }
        expression.evaluate(&mut |leaf| match leaf {
            Expression::Name(name) => {
                (self.declarations.constant(name)).or_else(|| self.field(name, steps))
            }
            Expression::Call(call) if call.arguments.is_empty() => self.method(call, steps),
            _ => None,
        })
    }

    fn method(&self, call: &Call, steps: &mut usize) -> Option<i64> {
        match call.name.as_str() {
            "getGeneration" if self.settings.contains_key("Gen") => self.field("Gen", steps),
            "isXnackOnOrAny" => self.field(XNACK, steps),
            "isSramEccOnOrAny" => self.field(SRAM_ECC, steps),
            "isGCN" if call.receiver.is_none() => {
                Some((self.test("getGeneration() >= SOUTHERN_ISLANDS")?).into())
            }
            name if call.receiver.is_none() || call.is_on("Subtarget") => {
                self.evaluate(self.declarations.methods.get(name)?, steps)
            }
            _ => None,
        }
    }

    /// As in LLVM, a feature can only raise a field from its initial value.
    fn field(&self, name: &str, steps: &mut usize) -> Option<i64> {
        if let Some(&(_, value)) = self.mode.iter().find(|(field, _)| *field == name) {
            return Some(value);
        }
        if let Some(computed) = self.declarations.computed.get(name) {
            return self.evaluate(computed, steps);
        }
        let initial = self.evaluate(self.declarations.fields.get(name)?, steps)?;
        Some(initial.max(self.settings.get(name).copied().unwrap_or(initial)))
    }
}

/// Each field that the processor's features set, or those that they imply.
fn settings(
    records: &Records,
    processor: &Record,
    declarations: &Declarations,
) -> FxHashMap<String, i64> {
    let mut pending: Vec<&str> = processor.items("Features").collect();
    let (mut seen, mut settings) = (BTreeSet::new(), FxHashMap::default());
    while let Some(name) = pending.pop() {
        let Some(feature) = records.get(name).filter(|_| seen.insert(name)) else {
            continue;
        };
        pending.extend(feature.items("Implies"));
        let value = Expression::parse(&cpp::tokens(feature.text("Value"))).and_then(|value| {
            value.evaluate(&mut |leaf| match leaf {
                Expression::Name(name) => declarations.constant(name),
                _ => None,
            })
        });
        if let Some(value) = value {
            let known = settings.entry(feature.text("FieldName").to_owned());
            let known = known.or_insert(value);
            *known = value.max(*known);
        }
    }
    settings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_conditions_as_cpp_does_or_not_at_all() {
        let mut declarations = Declarations::default();
        declarations.add_class(&cpp::tokens(
            "bool FMA = false; bool FP64 = false; bool Old = true; Generation Gen = R600;
             bool hasFMA() const { return FMA; }
             bool hasFP64() const { return FP64; }
             bool hasBFE() const { return (getGeneration() >= EVERGREEN); }
             bool isEndless() const { return isEndless() || isEndless(); }
             bool isLong() const { if (FMA) return false; return true; }",
        ));
        declarations.add_constructor(&cpp::tokens(
            "{ if (FMA) { FP64 = true; } if (FMA) FP64 = true; Old = !hasBFE(); }",
        ));
        let subtarget = Subtarget {
            processor: String::new(),
            declarations: Arc::new(declarations),
            settings: Arc::new(FxHashMap::from_iter([("FMA".into(), 1), ("Gen".into(), 3)])),
            mode: Vec::new(),
        };
        let cases = [
            ("", Some(true)),
            ("true || false && false", Some(true)),
            ("(true || false) && !Subtarget->hasFMA()", Some(false)),
            ("Subtarget->hasFP64()", Some(false)),
            ("Subtarget->hasBFE()", Some(true)),
            ("Old", Some(false)),
            (
                "!(Subtarget->getGeneration() <= AMDGPUSubtarget::EVERGREEN)",
                Some(false),
            ),
            (
                "!Subtarget->getGeneration() != AMDGPUSubtarget::EVERGREEN",
                Some(true),
            ),
            ("Subtarget->hasFMA() ? false : true", Some(false)),
            ("1 << 2 + 3 == 32", Some(true)),
            ("true || Subtarget->hasSomethingNew()", None),
            ("Other->hasFMA()", None),
            ("Subtarget->isEndless()", None),
            ("Subtarget->isLong()", None),
        ];
        for (condition, expected) in cases {
            assert_eq!(subtarget.test(condition), expected, "{condition}");
        }
    }
}
