//! A sequence of instructions from its text, in which `$name` may stand for a constant.

use crate::codec::{Inst, Isa, Operand};
use crate::diagnostic::Diagnostic;
use crate::input;

/// Values that fit every field for a number, and that are not inline constants.
const PROBES: [i64; 2] = [72, 80];

/// Some lines of a user's file.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    pub file: &'a str,
    pub first_line: usize,
    pub text: &'a str,
}

pub struct Sequence<'a> {
    isa: &'a Isa,
    source: Text<'a>,
    pub code: Vec<u8>,
    pub constants: Vec<Constant>,
}

/// One place where a named constant stands.
pub struct Constant {
    pub name: String,
    /// Its instruction's address, and the modifier or operand.
    pub pc: u64,
    pub slot: String,
    /// The values that the place can hold. `None` is any of 32 bits.
    pub range: Option<(i64, i64)>,
}

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

impl Text<'_> {
    /// `line` counts from 1.
    pub fn error(&self, line: usize, at: usize, message: impl Into<String>) -> Box<Diagnostic> {
        let text = input::lines(self.text)
            .nth(line - 1)
            .unwrap_or_default()
            .replace('\r', " ");
        let at = (0..=at).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
        Box::new(Diagnostic {
            file: self.file.to_owned(),
            line: self.first_line + line - 1,
            text,
            span: at..at,
            message: message.into(),
        })
    }
}

impl<'a> Sequence<'a> {
    pub fn plain(isa: &'a Isa, source: Text<'a>) -> Result<Sequence<'a>> {
        Ok(Sequence {
            isa,
            source,
            code: assemble(isa, source, source.text)?,
            constants: Vec::new(),
        })
    }

    pub fn with_constants(isa: &'a Isa, source: Text<'a>) -> Result<Sequence<'a>> {
        let mut sequence = Sequence {
            isa,
            source,
            code: assemble(isa, source, &fill(source.text, |_, _| PROBES[0]))?,
            constants: Vec::new(),
        };
        let names = source.text.split('$').skip(1).map(name_at_start);
        for (index, name) in names.enumerate() {
            let constant = sequence.locate(index, name).ok_or_else(|| {
                let line = source.text.splitn(index + 2, '$').take(index + 1);
                let line = 1 + line.map(|part| part.matches('\n').count()).sum::<usize>();
                let message = format!("`${name}` must be a whole offset or an operand of 32 bits");
                source.error(line, 0, message)
            })?;
            sequence.constants.push(constant);
        }
        Ok(sequence)
    }

    /// Its code with a value for each name.
    pub fn code_with(&self, value: impl Fn(&str) -> i64) -> Result<Vec<u8>> {
        match self.constants.is_empty() {
            true => Ok(self.code.clone()),
            false => assemble(
                self.isa,
                self.source,
                &fill(self.source.text, |_, name| value(name)),
            ),
        }
    }

    /// Finds the constant's slot, and what fits there, by assembling it with several values.
    fn locate(&self, index: usize, name: &str) -> Option<Constant> {
        let with = |value: i64| {
            let text = fill(self.source.text, |at, _| {
                if at == index { value } else { PROBES[0] }
            });
            assemble(self.isa, self.source, &text).ok()
        };
        let other = with(PROBES[1])?;
        let pairs = instructions(self.isa, &self.code).zip(instructions(self.isa, &other));
        let mut changed = pairs.filter(|(one, other)| one != other);
        let ((pc, one), (_, other)) = changed.next()?;
        let slots = one.form.slots.iter().map(|slot| slot.name.as_str());
        let mut slots =
            slots.filter(|slot| [one, other].map(|inst| number(&inst, slot)) == PROBES.map(Some));
        let slot = slots.next().filter(|_| slots.next().is_none())?;
        let holds = |value: i64| {
            with(value).is_some_and(|code| {
                let mut found = instructions(self.isa, &code).filter(|(at, _)| *at == pc);
                found.any(|(_, inst)| {
                    std::ptr::eq(inst.form, one.form) && number(&inst, slot) == Some(value)
                })
            })
        };
        let greatest = (7..32)
            .map(|bits| (1 << bits) - 1)
            .take_while(|value| holds(*value))
            .last()?;
        let least = if holds(-greatest - 1) {
            -greatest - 1
        } else {
            0
        };
        let parameter = one
            .form
            .slot(slot)?
            .parameter
            .map(|at| &one.form.signature[at]);
        let is_word = parameter.is_some_and(|own| own.ty.bits() == 32);
        let range = match greatest == i64::from(i32::MAX) {
            true => is_word.then_some(None)?,
            false => Some((least, greatest)),
        };
        Some(Constant {
            name: name.to_owned(),
            pc,
            slot: parameter.map_or(slot, |own| &own.name).to_owned(),
            range,
        })
    }
}

/// Each with its address.
pub fn instructions<'i>(isa: &'i Isa, code: &[u8]) -> impl Iterator<Item = (u64, Inst<'i>)> {
    let mut pc = 0;
    std::iter::from_fn(move || {
        let bundle = isa.fetch(&code[pc..]).ok()?;
        pc += bundle.size;
        Some(((pc - bundle.size) as u64, bundle.insts[0]))
    })
}

fn number(inst: &Inst<'_>, slot: &str) -> Option<i64> {
    match inst.form.slot(slot)?.parameter {
        None => inst.number(slot),
        Some(index) => match inst.arguments().nth(index)?.operand {
            Operand::Constant(value) => Some((value as i32).into()),
            _ => None,
        },
    }
}

fn name_at_start(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    &text[..end.unwrap_or(text.len())]
}

/// `value` is given the number of each `$name`, and the name.
fn fill(text: &str, value: impl Fn(usize, &str) -> i64) -> String {
    let mut parts = text.split('$');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for (index, part) in parts.enumerate() {
        let name = name_at_start(part);
        filled.extend([&value(index, name).to_string(), &part[name.len()..]]);
    }
    filled
}

fn assemble(isa: &Isa, source: Text<'_>, text: &str) -> Result<Vec<u8>> {
    let assembly = isa.assemble(text);
    for statement in &assembly.statements {
        if let Err(reject) = &statement.result {
            return Err(source.error(statement.line, reject.at, reject.message.to_string()));
        }
        if statement.notes.is_some() {
            let message =
                "this needs a linker; a sequence must define its labels and stay in .text";
            return Err(source.error(statement.line, 0, message));
        }
    }
    Ok(assembly.code)
}
