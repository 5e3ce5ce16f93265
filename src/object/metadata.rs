//! What the MessagePack notes of a code object, from version 3 on, say about its kernels.

use anyhow::{Context, Result};
use object::File;
use object::read::elf::SectionHeader;
use serde::Deserialize;

const NT_AMDGPU_METADATA: u32 = 32;

#[derive(Deserialize)]
struct Note {
    #[serde(rename = "amdhsa.kernels", default)]
    kernels: Vec<Metadata>,
}

#[derive(Deserialize)]
pub struct Metadata {
    /// That of its descriptor.
    #[serde(rename = ".symbol")]
    pub symbol: String,
    /// Assembly that is written by hand often leaves them out.
    #[serde(rename = ".args")]
    pub parameters: Option<Vec<Parameter>>,
    #[serde(rename = ".kernarg_segment_size")]
    pub arguments_size: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub largest_block: Option<u32>,
    #[serde(rename = ".reqd_workgroup_size")]
    pub required_block: Option<[u32; 3]>,
}

#[derive(Deserialize)]
pub struct Parameter {
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".size")]
    pub size: u32,
    /// Such as `by_value`, `global_buffer` or `hidden_grid_dims`.
    #[serde(rename = ".value_kind")]
    pub kind: String,
    #[serde(rename = ".type_name")]
    pub type_name: Option<String>,
    #[serde(rename = ".pointee_align")]
    pub pointee_alignment: Option<u32>,
}

/// A linked object has a note from each of its inputs.
pub fn read(elf: &File<'_>) -> Result<Vec<Metadata>> {
    let mut kernels = Vec::new();
    let File::Elf64(elf) = elf else {
        return Ok(kernels);
    };
    for section in elf.elf_section_table().iter() {
        let notes = section.notes(elf.endian(), elf.data())?;
        for note in notes.into_iter().flatten() {
            let note = note?;
            if note.name() == b"AMDGPU" && note.n_type(elf.endian()).0 == NT_AMDGPU_METADATA {
                let note = rmp_serde::from_slice::<Note>(note.desc());
                kernels.extend(note.context("its metadata is damaged")?.kernels);
            }
        }
    }
    Ok(kernels)
}
