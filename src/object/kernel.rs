//! Finds the kernels of a code object, and loads one.

use anyhow::{Context, Result, bail};
use object::{File, FileFlags, Object, ObjectSection, ObjectSymbol, Symbol, SymbolKind};

use super::code::{CodeObject, has_kernel_header};
use super::descriptor::Descriptor;
use super::hardware::Hardware;
use super::image::Image;
use super::metadata::{self, Metadata};

const ELFOSABI_AMDGPU_HSA: u8 = 64;
/// An address here, less this, is the one in a listing of a linked object.
const IMAGE_BASE: u64 = 1 << 32;
const R600_IMAGE_BASE: u64 = 1 << 20;
/// Where the hardware preloads arguments, it skips the code that would load them.
pub(super) const PRELOAD_PROLOGUE_SIZE: u64 = 256;

/// Each function's settings have this register, and a kernel's have the other after it.
pub(super) const DB_SHADER_CONTROL: u32 = 0x2880c;
pub(super) const SQ_LDS_ALLOC: u32 = 0x288e8;

pub struct Kernel {
    pub(super) hardware: Hardware,
    pub(super) image: Image,
    /// The address of its first instruction.
    pub(super) entry: u64,
    pub(super) descriptor: Descriptor,
    pub(super) descriptor_address: u64,
    pub(super) metadata: Option<Metadata>,
    /// Otherwise it has the arguments that Mesa gives.
    pub(super) is_for_hsa: bool,
}

/// What a kernel's symbol stands on.
#[derive(Clone, Copy)]
enum Mark {
    Descriptor,
    Header,
    R600Program,
}

impl CodeObject<'_> {
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let elf = File::parse(self.bytes)?;
        Ok(kernels(&elf).map(|(name, ..)| name.to_owned()).collect())
    }

    pub fn load_kernel(&self, name: &str, hardware: Hardware) -> Result<Option<Kernel>> {
        let elf = File::parse(self.bytes)?;
        let Some((_, symbol, mark)) = kernels(&elf).find(|(known, ..)| *known == name) else {
            return Ok(None);
        };
        if hardware.is_r600() != matches!(mark, Mark::R600Program) {
            bail!("its code is for another family of processors");
        }
        let base = if hardware.is_r600() {
            R600_IMAGE_BASE
        } else {
            IMAGE_BASE
        };
        let image = Image::load(&elf, base)?;
        let descriptor_address = image.address_of(&symbol)?;
        let bytes = image.bytes_from(descriptor_address);
        let descriptor = bytes.and_then(|bytes| match mark {
            Mark::Descriptor => Descriptor::read(bytes),
            Mark::Header => Descriptor::read_header(bytes),
            Mark::R600Program => r600_lds_size(&elf, &symbol).map(Descriptor::with_lds),
        });
        let descriptor =
            descriptor.with_context(|| format!("the descriptor of `{name}` is damaged"))?;
        let mut entry = descriptor_address.wrapping_add_signed(descriptor.entry_offset);
        if !descriptor.preloaded_words().is_empty() && !hardware.is("gfx1250") {
            entry = entry.wrapping_add(PRELOAD_PROLOGUE_SIZE);
        }
        if image.bytes_from(entry).is_none_or(<[u8]>::is_empty) {
            bail!("the descriptor of `{name}` points outside the code");
        }
        let mut metadata = metadata::read(&elf)?.into_iter();
        Ok(Some(Kernel {
            hardware,
            image,
            entry,
            descriptor,
            descriptor_address,
            metadata: metadata.find(|kernel| symbol.name() == Ok(&kernel.symbol)),
            is_for_hsa: matches!(
                elf.flags(),
                FileFlags::Elf { os_abi, .. } if os_abi.0 == ELFOSABI_AMDGPU_HSA
            ),
        }))
    }
}

impl Kernel {
    pub fn wave_size(&self) -> u32 {
        self.descriptor.wave_size(&self.hardware)
    }
}

/// One that is in both tables of symbols comes twice.
fn kernels<'d, 'f>(elf: &'f File<'d>) -> impl Iterator<Item = (&'d str, Symbol<'d, 'f>, Mark)> {
    let symbols = elf.symbols().chain(elf.dynamic_symbols());
    let defined = symbols.filter(|symbol| symbol.section_index().is_some());
    defined.filter_map(|symbol| {
        let name = symbol.name().ok()?;
        let (name, mark) = match (symbol.kind(), name.strip_suffix(".kd")) {
            (SymbolKind::Data, Some(name)) => (name, Mark::Descriptor),
            _ if has_kernel_header(&symbol) => (name, Mark::Header),
            (SymbolKind::Text, _) if !elf.is_64() => (name, Mark::R600Program),
            _ => return None,
        };
        Some((name, symbol, mark))
    })
}

/// `.AMDGPU.config` has pairs of a register and its value, for each function in order.
fn r600_lds_size(elf: &File<'_>, kernel: &Symbol<'_, '_>) -> Option<u32> {
    let Some(config) = elf.section_by_name(".AMDGPU.config") else {
        return Some(0);
    };
    let place = |symbol: &Symbol<'_, '_>| (symbol.section_index().map(|at| at.0), symbol.address());
    let functions = kernels(elf).map(|(_, symbol, _)| place(&symbol));
    let mut earlier: Vec<_> = functions.filter(|at| *at < place(kernel)).collect();
    earlier.sort_unstable();
    earlier.dedup();
    let (words, _) = config.data().ok()?.as_chunks();
    let (pairs, _) = words.as_chunks::<2>();
    let settings: Vec<[u32; 2]> = pairs.iter().map(|p| p.map(u32::from_le_bytes)).collect();
    let mut after_each = settings.split(|[register, _]| *register == DB_SHADER_CONTROL);
    match after_each.nth(earlier.len() + 1)?.first() {
        Some([SQ_LDS_ALLOC, words]) => words.checked_mul(4),
        _ => Some(0),
    }
}
