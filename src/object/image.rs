//! A code object as it is in memory: its sections placed, and its relocations applied.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use object::elf::SHF_ALLOC;
use object::{
    File, Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable, Relocation,
    RelocationFlags, RelocationTarget, Section, SectionFlags, SectionIndex, Symbol, SymbolSection,
    SymbolTable,
};

const LARGEST: u64 = 1 << 30;
const PAGE_SIZE: u64 = 4096;

pub struct Image {
    pub base: u64,
    pub bytes: Vec<u8>,
    /// What to add to the value of a symbol in each section to get its address.
    shifts: HashMap<SectionIndex, u64>,
    /// For each address that needs one, that of its entry in the global offset table.
    table_entries: HashMap<u64, u64>,
}

/// What a relocation computes, from its symbol's address.
enum Formula {
    Absolute,
    FromPlace,
    TableEntryFromPlace,
    FromBase,
    /// A branch's count of words.
    WordsFromNext,
}

impl Image {
    /// Loads a linked object as a loader would, and a relocatable one as a linker would too.
    pub fn load(elf: &File<'_>, base: u64) -> Result<Image> {
        let mut image = Image {
            base,
            bytes: Vec::new(),
            shifts: HashMap::new(),
            table_entries: HashMap::new(),
        };
        let is_linked = elf.kind() != ObjectKind::Relocatable;
        for section in elf.sections().filter(is_loaded) {
            image.place(&section, is_linked)?;
        }
        if is_linked {
            for (offset, relocation) in elf.dynamic_relocations().into_iter().flatten() {
                let symbols = elf.dynamic_symbol_table();
                image.relocate(base.wrapping_add(offset), &relocation, symbols)?;
            }
        } else {
            for section in elf.sections().filter(is_loaded) {
                for (offset, relocation) in section.relocations() {
                    let place = image.shifts[&section.index()].wrapping_add(offset);
                    image.relocate(place, &relocation, elf.symbol_table())?;
                }
            }
        }
        // Compilers widen loads of constants, up to the end of their page.
        let size = image.bytes.len().next_multiple_of(PAGE_SIZE as usize);
        image.bytes.resize(size, 0);
        Ok(image)
    }

    pub fn address_of(&self, symbol: &Symbol<'_, '_>) -> Result<u64> {
        let shift = match symbol.section() {
            SymbolSection::Section(index) => self.shifts.get(&index).copied(),
            SymbolSection::Absolute => Some(0),
            _ => symbol.is_weak().then_some(0),
        };
        match shift {
            Some(shift) => Ok(shift.wrapping_add(symbol.address())),
            None => bail!("it uses `{}` and does not define it", symbol.name()?),
        }
    }

    /// All that follows this address.
    pub fn bytes_from(&self, address: u64) -> Option<&[u8]> {
        self.bytes.get(self.offset_of(address)?..)
    }

    fn offset_of(&self, address: u64) -> Option<usize> {
        usize::try_from(address.checked_sub(self.base)?).ok()
    }

    fn place(&mut self, section: &Section<'_, '_>, is_linked: bool) -> Result<()> {
        let start = match is_linked {
            true => section.address(),
            false => (self.bytes.len() as u64).next_multiple_of(section.align().clamp(1, LARGEST)),
        };
        let end = start.saturating_add(section.size());
        ensure!(end <= LARGEST, "it takes over 1 GiB of memory");
        self.bytes.resize(self.bytes.len().max(end as usize), 0);
        let contents = section.data()?;
        self.bytes[start as usize..][..contents.len()].copy_from_slice(contents);
        let shift = self.base + if is_linked { 0 } else { start };
        self.shifts.insert(section.index(), shift);
        Ok(())
    }

    fn relocate(
        &mut self,
        place: u64,
        relocation: &Relocation,
        symbols: Option<SymbolTable<'_, '_>>,
    ) -> Result<()> {
        let RelocationFlags::Elf { r_type } = relocation.flags() else {
            bail!("it has a relocation that is not ELF's");
        };
        // The formula, and which of its bytes are stored.
        let (formula, part) = match r_type.0 {
            0 => return Ok(()),
            1 | 6 => (Formula::Absolute, 0..4),
            2 => (Formula::Absolute, 4..8),
            3 => (Formula::Absolute, 0..8),
            4 | 10 => (Formula::FromPlace, 0..4),
            11 => (Formula::FromPlace, 4..8),
            5 => (Formula::FromPlace, 0..8),
            7 | 8 => (Formula::TableEntryFromPlace, 0..4),
            9 => (Formula::TableEntryFromPlace, 4..8),
            13 => (Formula::FromBase, 0..8),
            14 => (Formula::WordsFromNext, 0..2),
            other => bail!("it has a relocation of the unknown type {other}"),
        };
        let symbol = match (relocation.target(), symbols) {
            (RelocationTarget::Symbol(index), Some(symbols)) => {
                self.address_of(&symbols.symbol_by_index(index)?)?
            }
            _ => 0,
        };
        let value = match formula {
            Formula::Absolute => symbol,
            Formula::FromPlace | Formula::WordsFromNext => symbol.wrapping_sub(place),
            Formula::TableEntryFromPlace => self.table_entry(symbol).wrapping_sub(place),
            Formula::FromBase => self.base,
        };
        let field = self
            .offset_of(place)
            .and_then(|offset| self.bytes.get_mut(offset..)?.get_mut(..part.len()))
            .context("it has a relocation outside its sections")?;
        let mut value = value.wrapping_add_signed(match relocation.has_implicit_addend() {
            true => signed(field),
            false => relocation.addend(),
        });
        if let Formula::WordsFromNext = formula {
            value = value.wrapping_sub(4) >> 2;
        }
        field.copy_from_slice(&value.to_le_bytes()[part]);
        Ok(())
    }

    fn table_entry(&mut self, address: u64) -> u64 {
        *self.table_entries.entry(address).or_insert_with(|| {
            let offset = self.bytes.len().next_multiple_of(8);
            self.bytes.resize(offset, 0);
            self.bytes.extend(address.to_le_bytes());
            self.base + offset as u64
        })
    }
}

fn is_loaded(section: &Section<'_, '_>) -> bool {
    matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.0 & SHF_ALLOC.0 != 0)
}

fn signed(field: &[u8]) -> i64 {
    let mut high = [0; 8];
    high[8 - field.len()..].copy_from_slice(field);
    i64::from_le_bytes(high) >> (64 - 8 * field.len())
}
