//! The executable sections of a code object, cut into code and data by its symbols.

use std::collections::BTreeMap;

use anyhow::Result;
use object::{
    File, FileFlags, Object, ObjectSection, ObjectSymbol, SectionKind, Symbol, SymbolFlags,
    SymbolKind,
};

use super::processor::processor_name;

const EM_AMDGPU: [u8; 2] = 224u16.to_le_bytes();
/// Such a symbol is on a kernel's `amd_kernel_code_t`, which the code follows.
const STT_AMDGPU_HSA_KERNEL: u8 = 10;
const KERNEL_HEADER_SIZE: usize = 256;

pub struct CodeObject<'d> {
    /// Old objects do not name theirs.
    pub processor: Option<&'static str>,
    /// Its name in a bundle, such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    pub label: &'d str,
    /// Together they cover the executable sections.
    pub regions: Vec<Region<'d>>,
    /// The whole ELF file.
    pub(super) bytes: &'d [u8],
}

pub struct Region<'d> {
    pub section: &'d str,
    /// The symbol at its start.
    pub symbol: Option<&'d str>,
    /// From the start of the section.
    pub offset: usize,
    pub address: u64,
    pub bytes: &'d [u8],
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Code,
    Data,
}

#[derive(Clone, Copy, Default)]
struct Mark<'d> {
    name: Option<&'d str>,
    /// How much data starts here.
    data: usize,
    /// The size of the function that starts here.
    function: usize,
}

pub fn is_for_amdgpu(elf: &[u8]) -> bool {
    elf.get(18..20) == Some(&EM_AMDGPU)
}

pub fn has_kernel_header(symbol: &Symbol<'_, '_>) -> bool {
    matches!(symbol.flags(), SymbolFlags::Elf { st_info, .. } if st_info.0 & 15 == STT_AMDGPU_HSA_KERNEL)
}

impl<'d> CodeObject<'d> {
    pub fn read(elf: &File<'d>, bytes: &'d [u8], label: &'d str) -> Result<CodeObject<'d>> {
        let mut marks: BTreeMap<(usize, u64), Mark<'d>> = BTreeMap::new();
        for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
            let (Some(section), name) = (symbol.section_index(), symbol.name()?) else {
                continue;
            };
            if name.is_empty() {
                continue;
            }
            let mark = marks.entry((section.0, symbol.address())).or_default();
            mark.name.get_or_insert(name);
            let size = usize::try_from(symbol.size())?;
            match symbol.kind() {
                SymbolKind::Data => mark.data = mark.data.max(size),
                _ if has_kernel_header(&symbol) => {
                    (mark.data, mark.function) = (KERNEL_HEADER_SIZE, size);
                }
                _ => mark.function = mark.function.max(size),
            }
        }
        let mut regions = Vec::new();
        for section in elf.sections().filter(|s| s.kind() == SectionKind::Text) {
            let (index, address) = (section.index().0, section.address());
            let whole = Region {
                section: section.name()?,
                symbol: None,
                offset: 0,
                address,
                bytes: section.data()?,
                content: Content::Code,
            };
            let marks = marks.range((index, address)..=(index, u64::MAX));
            let marks = marks.map(|((_, at), mark)| ((at - address) as usize, *mark));
            whole.cut(marks, &mut regions);
        }
        let processor = match elf.flags() {
            FileFlags::Elf { e_flags, .. } => processor_name(e_flags.0),
            _ => None,
        };
        Ok(CodeObject {
            processor,
            label,
            regions,
            bytes,
        })
    }
}

impl<'d> Region<'d> {
    fn cut(&self, marks: impl Iterator<Item = (usize, Mark<'d>)>, out: &mut Vec<Region<'d>>) {
        let size = self.bytes.len();
        let marks = marks.take_while(|(offset, _)| *offset < size);
        let (mut start, mut mark) = (0, Mark::default());
        for (end, next) in marks.chain([(size, Mark::default())]) {
            let data_end = end.min(mark.data.saturating_add(start));
            // Zeros that no function covers are a linker's padding.
            let known = mark.function.max(mark.data);
            let covered = end.min(known.saturating_add(start));
            let zeros = self.bytes[covered..end]
                .iter()
                .rev()
                .take_while(|byte| **byte == 0);
            let code_end = match known {
                0 => end,
                _ => end.min((end - zeros.count()).next_multiple_of(4)),
            };
            let parts = [
                (start..data_end, Content::Data),
                (data_end..code_end, Content::Code),
                (code_end..end, Content::Data),
            ];
            let parts = parts.into_iter().filter(|(range, _)| !range.is_empty());
            out.extend(parts.map(|(range, content)| Region {
                section: self.section,
                symbol: mark.name.take(),
                offset: range.start,
                address: self.address.wrapping_add(range.start as u64),
                bytes: &self.bytes[range],
                content,
            }));
            (start, mark) = (end, next);
        }
    }
}
