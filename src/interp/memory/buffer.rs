//! Buffer opcodes, typed and untyped. Vega §8.1, RDNA3 §9.

use super::access::{Access, Counted};
use super::atomic::Atomic;
use super::descriptor::{Descriptor, Generation, Request};
use super::format::{Components, Format};
use super::port::Port;
use super::shape::Shape;
use super::target::{Addressing, Targets};
use super::transfer::{self, Direction};
use crate::interp::frame::{Failure, Frame, Row};
use crate::interp::operation::{Refusal, Translated};
use crate::interp::scalar::operand::Source;
use crate::interp::waits::Queue;

const COUNTED: Counted = Counted::In(Queue::Vector);

/// The operands and modifiers that make a buffer address.
#[derive(Clone, Copy)]
struct Address {
    resource: u8,
    generation: Generation,
    scalar_offset: Source,
    offset: u64,
    index: Option<Row>,
    lane_offset: Option<Row>,
    /// With `addr64`.
    pointer: Option<[Row; 2]>,
}

pub fn translate(access: &mut Access<'_>) -> Translated {
    let (_, name) = access.name.split_once('_').ok_or(Refusal::Opcode)?;
    if access.operand("resource").is_none() {
        let is_counted = !access.since("gfx10");
        return access.emit_cache_control(if is_counted {
            COUNTED
        } else {
            Counted::Elsewhere
        });
    }
    let (verb, rest) = name.split_once('_').ok_or(Refusal::Opcode)?;
    let (address, uses_lds) = (Address::new(access)?, access.claim_flag("lds"));
    // Southern Islands §8.1.8 and CLRX leave the instruction's offset out of a load's LDS address.
    let lds_offset = if access.since("gfx9") || verb == "store" {
        address.offset as i64
    } else {
        0
    };
    let lds = |access: &Access<'_>, shape| transfer::lds_after_m0(access, shape, lds_offset);
    if let Some(components) = rest.strip_prefix("format_") {
        let lds = uses_lds.then(|| lds(access, Shape::of_size(4)));
        return formatted(access, address, components, verb == "store", lds);
    }
    if verb == "atomic" {
        let atomic = Atomic::named(rest, access)?;
        let addressing = address.untyped(atomic.size);
        let transfer = atomic.transfer(access)?;
        return access.emit(COUNTED, addressing, transfer);
    }
    let shape = Shape::named(rest.trim_start_matches("lds_"), access)?;
    let transfer = match (verb, uses_lds) {
        ("load", false) => transfer::load(access, shape)?,
        ("store", false) => transfer::store(access, shape)?,
        ("load", true) => transfer::copy(Direction::ToLdsDwords, shape, lds(access, shape)),
        ("store", true) => transfer::copy(Direction::FromLds, shape, lds(access, shape)),
        _ => return Err(Refusal::Opcode),
    };
    access.emit(COUNTED, address.untyped(shape.piece()), transfer)
}

/// `name` is what follows `format_`. With `lds`, the one component goes there.
fn formatted(
    access: &mut Access<'_>,
    address: Address,
    name: &str,
    is_store: bool,
    lds: Option<Addressing>,
) -> Translated {
    let components = Components::named(name, is_store, access)?;
    let own_format = (access.name.starts_with("tbuffer")).then(|| access.claim("format") as u32);
    access.emit_action(COUNTED, move |frame, targets| {
        let descriptor = address.descriptor(frame);
        let format = match own_format {
            _ if !descriptor.is_bound(true) => Format::UNBOUND,
            Some(code) => Format::new(code, address.generation, None)?,
            None => Format::new(
                descriptor.format(),
                address.generation,
                Some(descriptor.selectors()),
            )?,
        };
        address.point(frame, targets, true, format.size())?;
        let (mut port, mut in_lds) = (Port::new(frame), targets.another());
        lds.iter().try_for_each(|lds| lds(frame, &mut in_lds))?;
        for ((lane, target), (_, in_lds)) in targets.iter().zip(in_lds.iter()) {
            port.lane = Some(lane as u8);
            let shape = Shape::of_size(format.size());
            if is_store {
                let bits = format.pack(components.take(frame, lane), components.is_narrow)?;
                for offset in shape.offsets() {
                    port.write(target, offset, shape.piece(), (bits >> (8 * offset)) as u32)?;
                }
                continue;
            }
            if lds.is_some() && transfer::is_outside_lds(frame, in_lds) {
                continue;
            }
            let mut bits = 0;
            for offset in shape.offsets() {
                bits |= u128::from(port.read(target, offset, shape.piece())?) << (8 * offset);
            }
            let values = format.unpack((target.room != 0).then_some(bits), &components)?;
            match lds {
                Some(_) => port.write(in_lds, 0, 4, values[0])?,
                None => components.put(frame, lane, values),
            }
        }
        Ok(())
    })
}

impl Address {
    fn new(access: &mut Access<'_>) -> Result<Address, Refusal> {
        let mut rows = access.rows("address")?.into_iter();
        let mut next_if = |is_set: bool| if is_set { rows.next() } else { None };
        let is_absolute = access.claim_flag("addr64");
        let pointer = next_if(is_absolute).zip(next_if(is_absolute));
        Ok(Address {
            resource: access.tuple("resource")?.ok_or(Refusal::Signature)?,
            generation: Generation::of(access),
            scalar_offset: access.source("soffset")?,
            offset: access.claim("offset") as u64,
            index: next_if(access.claim_flag("idxen")),
            lane_offset: next_if(access.claim_flag("offen")),
            pointer: pointer.map(|(low, high)| [low, high]),
        })
    }

    fn descriptor(&self, frame: &Frame<'_>) -> Descriptor {
        Descriptor::read(frame, self.resource, self.generation)
    }

    /// `unit` bytes are in or out of range together.
    fn untyped(self, unit: u32) -> Addressing {
        Box::new(move |frame, targets| self.point(frame, targets, false, unit))
    }

    fn point(
        &self,
        frame: &Frame<'_>,
        targets: &mut Targets,
        is_formatted: bool,
        unit: u32,
    ) -> Result<(), Failure> {
        let descriptor = self.descriptor(frame);
        if !descriptor.is_buffer() {
            if self.generation < Generation::Gfx11 && !targets.lanes.is_empty() {
                return Err(Failure::Unmodelled("a descriptor of another type"));
            }
            // RDNA3 §9.6: the instruction is ignored.
            targets.lanes.replace(0);
        }
        let buffer = descriptor.buffer(Request {
            is_indexed: self.index.is_some(),
            is_formatted,
            scalar_offset: self.scalar_offset.read(frame) as u32,
            unit,
        });
        let value = |row: Option<Row>, lane| row.map_or(0, |row| frame.lane(row, lane));
        targets.point(|lane| match &self.pointer {
            Some(rows) => buffer.absolute(frame.lane_value(rows, lane).wrapping_add(self.offset)),
            None => {
                let offset = u64::from(value(self.lane_offset, lane)) + self.offset;
                buffer.target(lane, value(self.index, lane), offset)
            }
        });
        Ok(())
    }
}
