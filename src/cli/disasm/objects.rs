//! Picks the code objects of a file, and lists each.

use std::collections::btree_map::{BTreeMap, Entry};

use anyhow::{Context, Result, bail};

use super::listing::{Listing, Place};
use crate::cli::code_objects::{choose, target_id};
use crate::cli::options::{Global, TargetOptions};
use crate::codec::{DATA_BYTES_ON_A_LINE, Isa, Reading};
use crate::object::{CodeObject, Content, Region, for_each_code_object};

pub fn list(
    file: &[u8],
    wanted: Option<(&Isa, &TargetOptions)>,
    global: &Global,
    listing: &mut Listing<'_>,
) -> Result<()> {
    let mut held = Vec::new();
    for_each_code_object(file, &mut |object| {
        held.push(target_id(&object));
        Ok(())
    })?;
    if held.is_empty() {
        bail!("it holds no AMD GPU code");
    }
    held.sort();
    held.dedup();
    if let Some((isa, options)) = wanted {
        let chosen = choose(&held, isa, &options.mcpu)?;
        return for_each_code_object(
            file,
            &mut |object| match chosen.contains(&&target_id(&object)) {
                true => list_object(&object, isa, listing),
                false => Ok(()),
            },
        );
    }
    let (spec, mut isas) = (global.spec()?, BTreeMap::new());
    for_each_code_object(file, &mut |object| {
        let processor = object.processor;
        let processor = processor.context("it does not name its processor, so give --mcpu")?;
        let isa = match isas.entry(processor) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Isa::new(spec.clone(), spec.target(processor, "")?)?),
        };
        listing.change_target();
        list_object(&object, isa, listing)
    })
}

fn list_object(object: &CodeObject<'_>, isa: &Isa, listing: &mut Listing<'_>) -> Result<()> {
    let id = target_id(object);
    if !object.label.is_empty() {
        let label = object.label.escape_debug();
        listing.output.line(format_args!("; {label}"))?;
    }
    for region in &object.regions {
        if let Some(symbol) = region.symbol {
            listing.output.line(label(symbol))?;
        }
        list_region(region, &id, isa, listing)?;
    }
    Ok(())
}

fn label(symbol: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.$".contains(c);
    match symbol.chars().all(is_plain) {
        true => format!("{symbol}:"),
        false => format!("{symbol:?}:"),
    }
}

fn list_region(region: &Region<'_>, id: &str, isa: &Isa, listing: &mut Listing<'_>) -> Result<()> {
    let place = |offset: usize| Place {
        line: None,
        offset: Some(region.offset + offset),
        address: Some(region.address.wrapping_add(offset as u64)),
        target: Some(id).filter(|id| !id.is_empty()),
        section: Some(region.section).filter(|name| *name != ".text"),
        symbol: region.symbol.filter(|_| offset == 0),
    };
    // R600's padding is not made of its own instructions.
    let is_padding = isa.is_r600() && region.symbol.is_none() && region.offset > 0;
    let content = if is_padding {
        Content::Data
    } else {
        region.content
    };
    match content {
        Content::Code => {
            let items = isa.disassemble_as(region.bytes, Reading::Program);
            listing.add(items, region.bytes, place, false)?;
        }
        Content::Data if region.bytes.iter().all(|byte| *byte == 0) => {
            listing.add_data(&place(0), region.bytes)?;
        }
        Content::Data => {
            for (index, bytes) in region.bytes.chunks(DATA_BYTES_ON_A_LINE).enumerate() {
                listing.add_data(&place(index * DATA_BYTES_ON_A_LINE), bytes)?;
            }
        }
    }
    Ok(())
}
