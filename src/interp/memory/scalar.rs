//! Scalar loads, stores and atomics. Vega §7, RDNA3 §8, RDNA4 §8, CDNA5 §8.

use super::access::{Access, Counted};
use super::atomic::{Atomic, Operands};
use super::descriptor::{Descriptor, Generation};
use super::port::Port;
use super::shape::Shape;
use super::target::Target;
use crate::interp::frame::Frame;
use crate::interp::operation::{Refusal, Translated};
use crate::interp::waits::Queue;
use crate::state::Space;

const COUNTED: Counted = Counted::In(Queue::Scalar);

type Addressing = Box<dyn Fn(&Frame<'_>) -> Target>;

pub fn translate(access: &mut Access<'_>) -> Translated {
    let name = access.name.trim_start_matches("s_");
    let name = name
        .trim_start_matches("buffer_")
        .trim_start_matches("scratch_");
    match name.split_once('_').ok_or(Refusal::Opcode)? {
        ("load", size) => load(access, Shape::named(size, access)?),
        ("store", size) => store(access, Shape::named(size, access)?),
        ("atomic", name) => atomic(access, name),
        ("dcache" | "gl1", _) => access.emit_cache_control(COUNTED),
        ("prefetch" | "atc", _) => access.emit_nothing(),
        _ => Err(Refusal::Opcode),
    }
}

fn load(access: &mut Access<'_>, shape: Shape) -> Translated {
    let (target, result) = (
        addressing(access, shape, shape.piece())?,
        access.tuple("result")?,
    );
    access.emit_action(COUNTED, move |frame, _| {
        let (target, mut port) = (target(frame), Port::new(frame));
        for offset in shape.offsets() {
            let value = shape.widen(port.read(target, offset, shape.piece())?);
            if let Some(first) = result {
                frame.set_word(first + offset as u8 / 4, value);
            }
        }
        Ok(())
    })
}

fn store(access: &mut Access<'_>, shape: Shape) -> Translated {
    let (target, data) = (addressing(access, shape, 4)?, access.tuple("data")?);
    access.emit_action(COUNTED, move |frame, _| {
        let (target, mut port) = (target(frame), Port::new(frame));
        (shape.offsets()).try_for_each(|at| port.write(target, at, 4, word(frame, data, at / 4)))
    })
}

fn atomic(access: &mut Access<'_>, name: &str) -> Translated {
    let Atomic { size, new } = Atomic::named(name, access)?;
    let target = addressing(access, Shape::of_size(size), size)?;
    let (result, data, words) = (access.tuple("result")?, access.tuple("data")?, size / 4);
    access.emit_action(COUNTED, move |frame, _| {
        // Only a compare-and-swap looks at the second.
        let [datum, other] = [0, words].map(|first| {
            let word = |index| u64::from(word(frame, data, first + index)) << (32 * index);
            (0..words).map(word).sum()
        });
        let operands = Operands::with_data(frame, Space::Global, datum, other);
        let new = |old| new(Operands { old, ..operands });
        let old = Port::new(frame).update(target(frame), size, new)?;
        if let Some(first) = result {
            for index in 0..words {
                frame.set_word(first + index as u8, (old >> (32 * index)) as u32);
            }
        }
        Ok(())
    })
}

/// Of a tuple of registers, or of `null`.
fn word(frame: &Frame<'_>, first: Option<u8>, index: u32) -> u32 {
    first.map_or(0, |first| frame.word(first + index as u8))
}

/// `unit` bytes are in or out of range together.
fn addressing(access: &mut Access<'_>, shape: Shape, unit: u32) -> Result<Addressing, Refusal> {
    let aligned = move |part: u64| part & !u64::from(shape.piece() - 1);
    // From GFX9 on, the low bits of each part are ignored before the parts are added.
    let is_piecewise = access.since("gfx9");
    let part = move |part: u64| if is_piecewise { aligned(part) } else { part };
    let scale = match access.claim_flag("scale_offset") {
        true => shape.size.into(),
        false if access.name.starts_with("s_scratch") => 64,
        false => 1,
    };
    let register = access.source("soffset")?;
    let variable = move |frame: &Frame<'_>| u64::from(register.read(frame) as u32) * scale;
    let constant = access
        .source("offset")?
        .as_constant()
        .ok_or(Refusal::Signature)?;
    let constant = if access.since("gfx8") {
        constant
    } else {
        4 * constant
    };
    if !access.name.starts_with("s_buffer") {
        let base = access.source("base")?;
        return Ok(Box::new(move |frame| {
            let offset = part(constant).wrapping_add(part(variable(frame)));
            Target::global(aligned(part(base.read(frame)).wrapping_add(offset)))
        }));
    }
    let resource = access.tuple("base")?.ok_or(Refusal::Signature)?;
    let generation = Generation::of(access);
    Ok(Box::new(move |frame| {
        let descriptor = Descriptor::read(frame, resource, generation);
        let (offset, size) = match generation < Generation::Gfx12 {
            true => (constant + variable(frame), descriptor.size()),
            false => (
                aligned(constant) + aligned(variable(frame)),
                aligned(descriptor.size()),
            ),
        };
        let room = size.saturating_sub(offset).next_multiple_of(unit.into());
        // Southern Islands §7.2.2 truncates only the sum.
        let base = if generation < Generation::Gfx8 {
            descriptor.base()
        } else {
            aligned(descriptor.base())
        };
        Target::new(Space::Global, aligned(base + offset), room)
    }))
}
