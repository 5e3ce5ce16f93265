//! Code objects: alone, in offload bundles, and inside the host's programs and libraries. And
//! the state that one of their kernels starts in.

mod bundle;
mod code;
mod descriptor;
mod hardware;
mod image;
mod kernel;
mod launch;
mod listing;
mod metadata;
mod processor;
mod routine;

use anyhow::{Context, Result, ensure};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};

pub use code::{CodeObject, Content, Region};
pub use hardware::Hardware;
pub use kernel::Kernel;
pub use launch::{Argument, Grid, Launch, halves};
pub use listing::{Piece, routines_in_listing};
pub use routine::{Preset, Routine, Routines};

const ARCHIVE_MAGIC: &[u8] = b"!<arch>\n";
const DEEPEST: u32 = 8;

/// Whether [`for_each_code_object`] knows files that start like this.
pub fn is_container(bytes: &[u8]) -> bool {
    bytes.starts_with(&object::elf::ELFMAG)
        || bytes.starts_with(ARCHIVE_MAGIC)
        || bundle::is_bundle(bytes)
}

/// One at a time, so that only one bundle is ever unpacked.
pub fn for_each_code_object(
    file: &[u8],
    visit: &mut dyn FnMut(CodeObject<'_>) -> Result<()>,
) -> Result<()> {
    Search { visit, depth: 0 }.file(file, "")
}

struct Search<'v> {
    visit: &'v mut dyn FnMut(CodeObject<'_>) -> Result<()>,
    depth: u32,
}

impl Search<'_> {
    /// `label` is the name that a bundle gives the file.
    fn file(&mut self, bytes: &[u8], label: &str) -> Result<()> {
        self.depth += 1;
        ensure!(self.depth <= DEEPEST, "its parts nest over {DEEPEST} deep");
        if bundle::is_bundle(bytes) {
            bundle::for_each_entry(bytes, &mut |label, entry| self.file(entry, label))?;
        } else if bytes.starts_with(ARCHIVE_MAGIC) {
            for member in ArchiveFile::parse(bytes)?.members() {
                self.file(member?.data(bytes)?, "")?;
            }
        } else if bytes.starts_with(&object::elf::ELFMAG) {
            self.elf(bytes, label)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn elf(&mut self, bytes: &[u8], label: &str) -> Result<()> {
        const DAMAGED: &str = "the ELF file is damaged or cut off";
        let elf = object::File::parse(bytes).context(DAMAGED)?;
        if code::is_for_amdgpu(bytes) {
            return (self.visit)(CodeObject::read(&elf, bytes, label).context(DAMAGED)?);
        }
        for section in elf.sections() {
            let contents = section.data().context(DAMAGED)?;
            match section.name().context(DAMAGED)? {
                ".hip_fatbin" if bundle::is_bundle(contents) => self.file(contents, "")?,
                name => {
                    if let Some(label) = name.strip_prefix(bundle::MAGIC) {
                        self.file(contents, label)?;
                    }
                }
            }
        }
        Ok(())
    }
}
