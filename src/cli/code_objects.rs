//! Which of a file's code objects `--mcpu` means.

use anyhow::{Result, bail};

use crate::codec::Isa;
use crate::object::CodeObject;

/// Such as `gfx90a:xnack-`. It is empty if the object does not name its processor.
pub fn target_id(object: &CodeObject<'_>) -> String {
    let suffixes = object.label.find(':').map(|at| &object.label[at..]);
    let id = |processor| format!("{processor}{}", suffixes.unwrap_or_default());
    object.processor.map(id).unwrap_or_default()
}

/// The processor itself if the file has it, and otherwise the others of its generation.
pub fn choose<'h>(held: &'h [String], isa: &Isa, mcpu: &str) -> Result<Vec<&'h String>> {
    let conflicts = |suffix: &str| {
        let feature = suffix.trim_end_matches(['+', '-']);
        let mut wanted = mcpu.split(':').skip(1);
        wanted.any(|wanted| wanted.starts_with(feature) && wanted != suffix)
    };
    let suits = |id: &&String| {
        let lineage = isa
            .spec()
            .target(processor_of(id), "")
            .map(|own| own.lineage);
        let is_kin = lineage.is_ok_and(|lineage| lineage == isa.target().lineage);
        id.is_empty() || is_kin && !id.split(':').skip(1).any(conflicts)
    };
    let mut chosen: Vec<&String> = held.iter().filter(suits).collect();
    let is_exact = |id: &&String| processor_of(id) == isa.target().processor;
    if chosen.iter().any(is_exact) {
        chosen.retain(is_exact);
    }
    if chosen.is_empty() {
        bail!("its code is for {}, and --mcpu is {mcpu}", held.join(", "));
    }
    Ok(chosen)
}

pub fn processor_of(id: &str) -> &str {
    id.split(':').next().unwrap_or_default()
}
