//! The code of each function on its own, and what a kernel's wave is given.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use object::{
    File, FileFlags, Object, ObjectSection, ObjectSymbol, RelocationTarget, Symbol, SymbolKind,
};

use super::code::{CodeObject, has_kernel_header};
use super::descriptor::{Descriptor, UserValue};
use super::hardware::Hardware;
use super::kernel::{DB_SHADER_CONTROL, PRELOAD_PROLOGUE_SIZE, SQ_LDS_ALLOC};
use super::launch::halves;
use crate::state::{SCRATCH_BASE, TRAP};

/// Registers in `.AMDGPU.config`. Each GCN function's settings end with the last.
const COMPUTE_PGM_RSRC1: u32 = 0xb848;
const COMPUTE_PGM_RSRC2: u32 = 0xb84c;
const SPILLED_VGPRS: u32 = 8;
const ELFOSABI_AMDGPU_MESA3D: u8 = 66;
/// With no operating system, nine words of sizes precede a kernel's arguments.
const IMPLICIT_BYTES: u32 = 36;

/// By name. An error says why that one cannot be run alone.
pub type Routines = HashMap<String, Result<Routine, String>>;

#[derive(Clone, Default)]
pub struct Routine {
    pub code: Vec<u8>,
    /// A shader that has scratch takes its wave's offset in the SGPR after its arguments.
    pub has_own_scratch_buffer: bool,
    /// A shader for Mesa has a pointer in its first two SGPRs.
    pub is_for_mesa: bool,
    /// Where a kernel's first argument is, from the start of all.
    pub argument_offset: u32,
    pub(super) descriptor: Option<Descriptor>,
}

/// What a scalar register holds when a kernel starts.
#[derive(Clone, Copy)]
pub enum Preset {
    Word(u32),
    WorkgroupId(usize),
    /// The ids in y and in z, each in 16 bits.
    OuterWorkgroupIds,
    /// The word of the arguments with this index.
    Argument(usize),
}

impl Routine {
    /// `None` unless the file says how a kernel starts.
    pub fn mode(&self, hardware: &Hardware) -> Option<u32> {
        Some(self.descriptor?.mode(hardware))
    }

    pub fn has_own_lds(&self) -> bool {
        self.descriptor.is_some_and(|it| it.lds_size > 0)
    }

    pub fn item_dimensions(&self) -> usize {
        self.descriptor.map_or(0, |it| it.item_dimensions())
    }

    /// The object does not say which SGPRs point to the arguments, so each pair is taken to.
    pub fn guesses_user_registers(&self) -> bool {
        self.argument_offset != 0
    }

    /// The arguments are at that address. `elsewhere` is one at which anything may be read.
    pub fn presets(
        &self,
        hardware: &Hardware,
        wave_size: u32,
        [arguments, elsewhere]: [u64; 2],
    ) -> Vec<(u8, Preset)> {
        let descriptor = self.descriptor.unwrap_or_default();
        let count = descriptor.user_register_count(hardware);
        let mut words = Vec::new();
        for value in descriptor.user_values() {
            match value {
                UserValue::ScratchBuffer => words.extend(hardware.scratch_buffer(wave_size)),
                UserValue::DispatchPacket | UserValue::Queue => words.extend(halves(elsewhere)),
                UserValue::Arguments => words.extend(halves(arguments)),
                UserValue::FlatScratch if hardware.is("gfx9") => words.extend(halves(SCRATCH_BASE)),
                UserValue::DispatchId | UserValue::FlatScratch => words.extend([0, 0]),
                UserValue::ScratchSize => words.push(0),
            }
        }
        if self.guesses_user_registers() {
            words = halves(arguments).repeat(count / 2);
        }
        let mut presets = Vec::from_iter(words.into_iter().map(Preset::Word));
        presets.extend(descriptor.preloaded_words().map(Preset::Argument));
        presets.resize(count, Preset::Word(0));
        let in_sgpr =
            |dimension: &usize| descriptor.wants_workgroup_id(*dimension) && !hardware.is("gfx12");
        presets.extend((0..3).filter(in_sgpr).map(Preset::WorkgroupId));
        let has_offset = descriptor.wants_scratch_offset() && !hardware.has_architected_scratch();
        let offset_at = presets.len() as u8 + u8::from(descriptor.wants_workgroup_info());
        let mut presets = Vec::from_iter((0..).zip(presets));
        presets.extend(has_offset.then_some((offset_at, Preset::Word(0))));
        if hardware.is("gfx12") {
            presets.push((TRAP + 7, Preset::OuterWorkgroupIds));
            presets.push((TRAP + 9, Preset::WorkgroupId(0)));
        }
        presets
    }

    /// From one function's pairs of a register and its value.
    pub(super) fn configure(&mut self, settings: &[[u32; 2]], is_r600: bool) {
        let value = |wanted| Some(settings.iter().find(|[name, _]| *name == wanted)?[1]);
        self.descriptor = match (value(COMPUTE_PGM_RSRC1), value(COMPUTE_PGM_RSRC2)) {
            _ if is_r600 => Some(Descriptor::with_lds(value(SQ_LDS_ALLOC).unwrap_or(0))),
            (Some(first), Some(second)) => Some(Descriptor::with_resources([first, second])),
            _ => None,
        };
        self.argument_offset = IMPLICIT_BYTES;
    }

    pub(super) fn describe(&mut self, descriptor: Descriptor, hardware: &Hardware) {
        if !descriptor.preloaded_words().is_empty() && !hardware.is("gfx1250") {
            (self.code).drain(..self.code.len().min(PRELOAD_PROLOGUE_SIZE as usize));
        }
        (self.descriptor, self.argument_offset) = (Some(descriptor), 0);
    }

    /// Fills in a word that the linker would.
    pub(super) fn link(
        &mut self,
        at: usize,
        symbol: &str,
        hardware: &Hardware,
    ) -> Result<(), String> {
        let word = match symbol {
            "SCRATCH_RSRC_DWORD0" => hardware.scratch_buffer(64)[0],
            "SCRATCH_RSRC_DWORD1" => hardware.scratch_buffer(64)[1],
            _ => return Err(format!("the machine code refers to `{symbol}`")),
        };
        let field = self.code.get_mut(at..at + 4);
        (field.ok_or("a relocation runs past the code")?).copy_from_slice(&word.to_le_bytes());
        self.has_own_scratch_buffer = true;
        Ok(())
    }
}

impl CodeObject<'_> {
    pub fn routines(&self, hardware: &Hardware) -> Result<Routines> {
        let elf = File::parse(self.bytes)?;
        let (mut functions, mut descriptors) = (BTreeMap::new(), HashMap::new());
        for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
            let (Some(section), name) = (symbol.section_index(), symbol.name()?) else {
                continue;
            };
            if symbol.kind() == SymbolKind::Text || has_kernel_header(&symbol) {
                functions.insert((section.0, symbol.address(), name), symbol);
            } else if let Some(kernel) = name.strip_suffix(".kd") {
                descriptors.insert(kernel, Descriptor::read(contents(&elf, &symbol)?));
            }
        }
        let config = elf.section_by_name(".AMDGPU.config");
        let config = config.map(|section| section.data()).transpose()?;
        let (words, _) = config.unwrap_or_default().as_chunks();
        let pairs = words.as_chunks::<2>().0.iter();
        let pairs = Vec::from_iter(pairs.map(|pair| pair.map(u32::from_le_bytes)));
        let is_r600 = hardware.is_r600();
        let divider = if is_r600 {
            DB_SHADER_CONTROL
        } else {
            SPILLED_VGPRS
        };
        let mut settings = pairs
            .split(|[name, _]| *name == divider)
            .skip(is_r600.into());
        let system = match elf.flags() {
            FileFlags::Elf { os_abi, .. } => os_abi.0,
            _ => 0,
        };
        let relocations = relocations(&elf)?;
        let mut routines = Routines::new();
        for ((section, start, name), symbol) in functions {
            let mut routine = Routine {
                code: contents(&elf, &symbol)?.to_vec(),
                is_for_mesa: system == ELFOSABI_AMDGPU_MESA3D,
                ..Routine::default()
            };
            let end = start.saturating_add(symbol.size());
            let linked = (relocations.range((section, start)..(section, end)))
                .try_for_each(|((_, at), to)| routine.link((at - start) as usize, to, hardware));
            if let Some(settings) = settings.next().filter(|_| is_r600 || system == 0) {
                routine.configure(settings, is_r600);
            }
            let header =
                Descriptor::read_header(&routine.code).filter(|_| has_kernel_header(&symbol));
            if let Some(header) = header {
                (routine.code).drain(..routine.code.len().min(header.entry_offset as usize));
            }
            if let Some(descriptor) = header.or(descriptors.get(name).copied().flatten()) {
                routine.describe(descriptor, hardware);
            }
            routines.insert(name.to_owned(), linked.map(|()| routine));
        }
        Ok(routines)
    }
}

fn contents<'d>(elf: &File<'d>, symbol: &Symbol<'d, '_>) -> Result<&'d [u8]> {
    let section = elf.section_by_index(symbol.section_index().context("it is undefined")?)?;
    let bytes = section.data_range(symbol.address(), symbol.size())?;
    bytes.context("a symbol lies outside its section")
}

/// The symbol of each, by its section and offset.
fn relocations<'d>(elf: &File<'d>) -> Result<BTreeMap<(usize, u64), &'d str>> {
    let mut found = BTreeMap::new();
    for section in elf.sections() {
        for (offset, relocation) in section.relocations() {
            let name = match relocation.target() {
                RelocationTarget::Symbol(index) => elf.symbol_by_index(index)?.name()?,
                _ => "",
            };
            found.insert((section.index().0, offset), name);
        }
    }
    Ok(found)
}
