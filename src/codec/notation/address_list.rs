//! An image's address whose VGPRs need not follow one another.

use super::Notation;
use crate::codec::draft::Draft;
use crate::codec::field::Field;
use crate::codec::formula::Formula;
use crate::codec::inst::{Inst, Operand};
use crate::codec::legality::Violation;
use crate::codec::options::Options;
use crate::codec::register_text::{Written, parse_register};
use crate::codec::registers::{Meaning, Registers};
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::Result;

/// `[v4, v9, v[2:3]]`, or a lone `v4`. Each entry has a field of its own, the first being the
/// slot's. The last field takes all the registers that are left.
#[derive(Debug)]
pub struct AddressList {
    further: Vec<Field>,
    /// Registers in all.
    count: Formula,
    /// Registers in each of the first entries. The others have one.
    sizes: Vec<u32>,
    /// Text without brackets is left to another form.
    needs_brackets: bool,
}

impl AddressList {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        let scope = &options.scope;
        let missing = || options.line.error("this needs `further=` and `count=`");
        let (line, fields) = options.get("further").ok_or_else(missing)?;
        let further = fields.items().iter().map(|field| scope.field(line, field));
        let mut sizes = Vec::new();
        if let Some((line, given)) = options.get("sizes") {
            for size in given.items() {
                sizes.push(scope.unsigned(line, size)?);
            }
        }
        Ok(AddressList {
            further: further.collect::<Result<_>>()?,
            count: options.formula("count")?.ok_or_else(missing)?,
            sizes,
            needs_brackets: options.flag("brackets")?,
        })
    }

    /// The number of registers in each entry that the instruction has.
    fn sizes(&self, inst: &Inst<'_>) -> impl Iterator<Item = u32> {
        let mut left = u32::try_from(self.count.value(inst)).unwrap_or(0);
        (0..=self.further.len()).map_while(move |index| {
            let own = self.sizes.get(index).copied().unwrap_or(1);
            let is_last = index == self.further.len();
            let size = if is_last { left } else { own.min(left) };
            left -= size;
            (size > 0).then_some(size)
        })
    }

    /// The selector and the size of each entry.
    fn entries(&self, first: u32, inst: &Inst<'_>) -> impl Iterator<Item = (u32, u32)> {
        let further = self.further.iter().map(|field| field.get(&inst.words));
        std::iter::once(first).chain(further).zip(self.sizes(inst))
    }
}

/// Calls `take` with each entry's place, and the text at its start. Gives how many there were.
fn read_entries(
    text: &mut Scanner<'_>,
    registers: &Registers,
    mut take: impl FnMut(usize, Written, &Scanner<'_>) -> Parsed<()>,
) -> Parsed<usize> {
    let has_brackets = text.eat(b'[');
    let mut entries = 0;
    loop {
        let start = *text;
        let entry = parse_register(text, registers)?.filter(|entry| entry.is_high.is_none());
        let entry = entry.ok_or_else(|| start.reject("expected the VGPRs of an address"))?;
        take(entries, entry, &start)?;
        entries += 1;
        if !has_brackets {
            return Ok(entries);
        }
        if !text.eat(b',') {
            return text.expect(b']').map(|()| entries);
        }
    }
}

impl Notation for AddressList {
    fn print(&self, value: u32, inst: &Inst<'_>, out: &mut String) {
        let registers = &inst.form.registers;
        let has_brackets = self.sizes(inst).nth(1).is_some();
        out.extend(has_brackets.then_some('['));
        for (place, (selector, size)) in self.entries(value, inst).enumerate() {
            out.push_str(if place == 0 { "" } else { ", " });
            match registers.selector(selector).meaning {
                Meaning::InFile { file, index } => {
                    registers.files[usize::from(file)].print(index, size, out);
                }
                _ => out.push_str("/*reserved*/"),
            }
        }
        out.extend(has_brackets.then_some(']'));
    }

    fn parse(&self, text: &mut Scanner<'_>, draft: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if self.needs_brackets && text.peek() != Some(b'[') {
            return Ok(None);
        }
        let (mut first, form) = (None, draft.form);
        read_entries(text, &form.registers, |place, entry, at| {
            if place == 0 {
                first = Some(entry.selector);
                return Ok(());
            }
            match self.further.get(place - 1) {
                Some(field) => draft.set(field, entry.selector, at),
                None => Err(at.reject("the address has too many entries (register-count)")),
            }
        })?;
        Ok(first)
    }

    fn depends_on_other_fields(&self) -> bool {
        true
    }

    fn confirm(&self, start: Scanner<'_>, inst: &Inst<'_>) -> Parsed<()> {
        let mismatch = || {
            let sizes: Vec<u32> = self.sizes(inst).collect();
            start.reject(format!(
                "the address needs entries of {sizes:?} register(s) (register-count)"
            ))
        };
        let mut wanted = self.sizes(inst);
        read_entries(&mut { start }, &inst.form.registers, |_, entry, _| {
            let agrees = wanted.next() == Some(entry.count);
            agrees.then_some(()).ok_or_else(mismatch)
        })?;
        wanted.next().map_or(Ok(()), |_| Err(mismatch()))
    }

    fn canonical(&self, value: u32, inst: &Inst<'_>) -> Option<u32> {
        let registers = &inst.form.registers;
        let exists = |(selector, size): (u32, u32)| match registers.selector(selector).meaning {
            Meaning::InFile { file, index } => {
                size <= registers.files[usize::from(file)].count - u32::from(index)
            }
            _ => false,
        };
        self.entries(value, inst).all(exists).then_some(value)
    }

    fn violation(&self) -> Violation<'static> {
        Violation::REGISTER_RANGE
    }

    fn further_fields(&self, inst: &Inst<'_>) -> &[Field] {
        &self.further[..self.sizes(inst).count().saturating_sub(1)]
    }

    fn operand<'a>(&'a self, _: u32, _: &Inst<'a>) -> Operand<'a> {
        Operand::Unmodelled("a list of address registers")
    }
}
