//! What each selector is as the start of a tuple of one size, worked out once.

use super::print::push_decimal;
use super::registers::{Kinds, Meaning, Registers, SELECTORS};

/// Every text is copied as this many bytes and then cut, which needs no call and no branch.
const CELL: usize = PADDING.len();
const SEPARATOR: &str = ", ";
const PADDING: &str = "                ";

#[derive(Debug)]
pub struct Tuples {
    entries: [Tuple; SELECTORS],
    /// A cell for each selector: the separator, its text, and padding.
    cells: String,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tuple {
    /// None if the tuple is out of range or not aligned.
    pub kind: Kinds,
    pub uses_constant_bus: bool,
    pub literal_words: u8,
    /// With the separator. It is 0 if the text is too long, or depends on the operand's type.
    length: u8,
}

impl Tuples {
    pub fn new(registers: &Registers, count: u32) -> Tuples {
        let mut entries = [Tuple::default(); SELECTORS];
        let mut cells = String::with_capacity(CELL * (SELECTORS + 1));
        for (number, entry) in (0..).zip(entries.iter_mut()) {
            let (selector, start) = (registers.selector(number), cells.len());
            cells.push_str(SEPARATOR);
            match selector.meaning {
                Meaning::InFile { file, index } => {
                    registers.files[usize::from(file)].print(index, count, &mut cells);
                }
                Meaning::Named(index) => cells.push_str(registers.name(index, count)),
                Meaning::Integer(value) => push_decimal(&mut cells, value.into()),
                Meaning::Literal { words } => entry.literal_words = words,
                Meaning::Float(_) | Meaning::Reserved => {}
            }
            match cells.len() - start {
                length @ 3..=CELL if cells[start..].is_ascii() => entry.length = length as u8,
                _ => cells.truncate(start),
            }
            cells.push_str(&PADDING[cells.len() - start..]);
            entry.uses_constant_bus = selector.uses_constant_bus;
            if registers.check_tuple(number, count, true).is_ok() {
                entry.kind = selector.kind;
            }
        }
        cells.push_str(SEPARATOR);
        Tuples { entries, cells }
    }

    #[inline]
    pub fn get(&self, selector: u32) -> Tuple {
        self.entries
            .get(selector as usize)
            .copied()
            .unwrap_or_default()
    }

    /// Writes the last `lead` bytes of the separator and then the text, if it has that.
    #[inline]
    pub fn print(&self, selector: u32, lead: usize, out: &mut String) -> bool {
        let (length, skipped) = (
            usize::from(self.get(selector).length),
            SEPARATOR.len() - lead,
        );
        if length == 0 {
            return false;
        }
        let end = out.len() + length - skipped;
        out.push_str(&self.cells[CELL * selector as usize + skipped..][..CELL]);
        out.truncate(end);
        true
    }
}
