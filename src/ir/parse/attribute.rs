//! Attributes. One that is not listed here may change the meaning, and so is refused.

use std::sync::Arc;

use super::{Parsed, Parser};
use crate::ir::token::{Kind, unquote};
use crate::ir::{Extension, Promises, Type};

pub type Strings = Vec<(Arc<str>, Arc<str>)>;

const MOST_STRINGS: usize = 256;

/// Hints, and facts that hold of any function that can be read here, or that its body shows.
#[rustfmt::skip]
const IDLE_ON_FUNCTIONS: &[&str] = &[
    "alignstack", "alwaysinline", "argmemonly", "builtin", "cold", "convergent",
    "disable_sanitizer_instrumentation", "hot", "inaccessiblemem_or_argmemonly",
    "inaccessiblememonly", "inlinehint", "local_unnamed_addr", "memory", "minsize", "mustprogress",
    "nobuiltin", "nocallback", "nocf_check", "nocreateundeforpoison", "nodivergencesource",
    "noduplicate", "nofree", "noimplicitfloat", "noinline", "nomerge", "nonlazybind", "noprofile",
    "norecurse", "noredzone", "noreturn", "nosanitize_bounds", "nosanitize_coverage", "nosync",
    "nounwind", "null_pointer_is_valid", "optdebug", "optforfuzzing", "optnone", "optsize",
    "readnone", "readonly", "skipprofile", "speculatable", "ssp", "sspreq", "sspstrong",
    "unnamed_addr", "uwtable", "willreturn", "writeonly", "comdat", "addrspace",
];

#[rustfmt::skip]
const IDLE_ON_VALUES: &[&str] = &[
    "captures", "dead_on_return", "dead_on_unwind", "dereferenceable_or_null", "immarg",
    "initializes", "nocapture", "nofree", "readnone", "readonly", "returned", "writable",
    "writeonly",
];

#[rustfmt::skip]
const REFUSED_ON_VALUES: &[&str] = &[
    "allocalign", "allocptr", "alignstack", "byref", "byval", "elementtype", "inalloca", "nest",
    "noext", "preallocated", "sret", "swiftasync", "swifterror", "swiftself",
];

#[rustfmt::skip]
const FLOAT_CLASSES: &[(&str, u32)] = &[
    ("all", 0x3ff), ("nan", 3), ("snan", 1), ("qnan", 2), ("inf", 0x204), ("ninf", 4),
    ("pinf", 0x200), ("norm", 0x108), ("nnorm", 8), ("pnorm", 0x100), ("sub", 0x90),
    ("nsub", 0x10), ("psub", 0x80), ("zero", 0x60), ("nzero", 0x20), ("pzero", 0x40),
];

#[derive(Default)]
pub struct OnValue {
    pub inreg: bool,
    pub noalias: bool,
    pub extension: Extension,
    pub promises: Promises,
}

impl Parser<'_, '_> {
    pub(super) fn value_attributes(&mut self) -> Parsed<OnValue> {
        let mut found = OnValue::default();
        loop {
            let (before, word) = (self.rest, self.advance());
            match word {
                "inreg" => found.inreg = true,
                "noalias" => found.noalias = true,
                "zeroext" => found.extension = Extension::Zero,
                "signext" => found.extension = Extension::Sign,
                "noundef" => found.promises.noundef = true,
                "nonnull" => found.promises.nonnull = true,
                "dereferenceable" => {
                    (found.promises.noundef, found.promises.dereferenceable) = (true, true);
                    self.skip_brackets("(");
                }
                "align" => found.promises.alignment = Some(self.alignment()?),
                "range" => {
                    self.expect("(")?;
                    let Type::Int(width) = self.ty()? else {
                        return Err("a range that is not of integers".to_owned());
                    };
                    let low = self.integer(width)?;
                    self.expect(",")?;
                    found.promises.ranges = vec![(low, self.integer(width)?)];
                    self.expect(")")?;
                }
                "nofpclass" => found.promises.nofpclass = self.float_classes()?,
                _ if IDLE_ON_VALUES.contains(&word) => self.skip_brackets("("),
                _ if word.starts_with('"') => drop(self.string_value()),
                _ if REFUSED_ON_VALUES.contains(&word) => {
                    return Err(format!("the attribute `{word}`"));
                }
                _ => {
                    self.rest = before;
                    return Ok(found);
                }
            }
        }
    }

    pub(super) fn alignment(&mut self) -> Parsed<u64> {
        let is_bracketed = self.eat("(");
        let bytes: u64 = self.number()?;
        if is_bracketed {
            self.expect(")")?;
        }
        match bytes.is_power_of_two() {
            true => Ok(bytes),
            false => Err(format!("an alignment of {bytes}")),
        }
    }

    /// Stops before the first word that is none.
    pub(super) fn function_attributes(&mut self) -> Parsed<Strings> {
        let mut strings = Strings::new();
        loop {
            match self.peek() {
                _ if self.is_at(Kind::Text) => {
                    let key = unquote(self.advance());
                    strings.push((key.into(), self.string_value().into()));
                }
                group if self.is_at(Kind::Hash) && !group.starts_with("#dbg") => {
                    self.advance();
                    strings.extend(self.group(group)?);
                }
                "align" | "section" | "partition" => {
                    self.advance();
                    self.eat("=");
                    self.advance();
                }
                word if IDLE_ON_FUNCTIONS.contains(&word) => {
                    self.advance();
                    self.skip_brackets("(");
                    self.string_value();
                }
                _ => return Ok(strings),
            }
            if strings.len() > MOST_STRINGS {
                return Err(format!("more than {MOST_STRINGS} attributes"));
            }
        }
    }

    fn string_value(&mut self) -> String {
        match self.eat("=") {
            true => unquote(self.advance()),
            false => String::new(),
        }
    }

    fn group(&mut self, name: &str) -> Parsed<Strings> {
        // LLVM takes a group that has no definition as empty.
        let Some((&name, &text)) = self.tables.group_texts.get_key_value(name) else {
            return Ok(Strings::new());
        };
        if !self.tables.groups.contains_key(name) {
            let mut parser = Parser::new(self.tables, text);
            let strings = match text.iter().any(|token| token.kind == Kind::Hash) {
                true => Err("a group of attributes within another".to_owned()),
                false => parser.function_attributes(),
            };
            let strings = strings.and_then(|strings| match parser.peek() {
                "" => Ok(strings),
                word => Err(format!("the attribute `{word:.80}`")),
            });
            self.tables.groups.insert(name, strings);
        }
        self.tables.groups[name].clone()
    }

    fn float_classes(&mut self) -> Parsed<u32> {
        self.expect("(")?;
        let mut classes = 0;
        while !self.eat(")") {
            classes |= match FLOAT_CLASSES.iter().find(|(name, _)| self.eat(name)) {
                Some((_, mask)) => *mask,
                None => self.number()?,
            };
        }
        Ok(classes)
    }
}
