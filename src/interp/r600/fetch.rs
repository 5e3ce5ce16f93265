//! The opcodes of fetch and GDS clauses. §5, §7, §10.3, §10.5, §10.6.

use std::array::from_fn;

use super::fetch_format::FetchFormat;
use super::share::{Access, Request};
use super::step::{self, Action, Done, Row, Step, Trouble, field, first_channel, lanes_of};
use super::write::scratch_address;
use crate::codec::Inst;
use crate::state::Space;
use crate::state::r600::{FetchBuffer, fetch_buffer};
use crate::state::r600::{ORDERED_COUNT, SCATTER_BUFFER, TESSELLATION_FACTORS};

pub fn action(name: &str) -> Option<Action> {
    Some(match name {
        "VTX_SEMANTIC" => step::action(|step, inst| {
            let gpr = field(inst, "semantic") as i32;
            fetch_vertex(step, inst, gpr)
        }),
        "VTX_GET_BUFFER_RESINFO" => step::action(count_elements),
        _ if name.starts_with("VTX_") => {
            step::action(|step, inst| fetch_vertex(step, inst, destination(step, inst)?))
        }
        "MEM_RD_SCRATCH" => step::action(|step, inst| read_memory(step, inst, true)),
        "MEM_RD_SCATTER" => step::action(|step, inst| read_memory(step, inst, false)),
        "TF_WRITE" => step::action(write_tessellation_factor),
        "GDS_ATOMIC_ORDERED_ALLOC_RET" => step::action(allocate_in_order),
        _ => {
            let access = Access::named(name.strip_prefix("GDS_")?)?;
            step::action(move |step, inst| access_gds(step, inst, access))
        }
    })
}

fn fetch_vertex(step: &mut Step<'_, '_>, inst: &Inst<'_>, gpr: i32) -> Done {
    let (format, FetchBuffer { base, stride }) = (FetchFormat::of(inst)?, buffer(step, inst)?);
    let stride = stride * u32::from(field(inst, "no_stride") == 0);
    let (indexes, offset) = (indexes(step, inst)?, field(inst, "offset"));
    let selects = field(inst, "dst_sel");
    for lane in lanes_of(step.lanes) {
        let start = indexes[lane].wrapping_mul(stride).wrapping_add(offset);
        let address = |place: u32| base + u64::from(start.wrapping_add(place));
        let channels = format.read(|place| byte_at(step, address(place), lane))?;
        deliver(step, gpr, lane, channels, selects);
    }
    Ok(())
}

fn count_elements(step: &mut Step<'_, '_>, inst: &Inst<'_>) -> Done {
    let (gpr, undefined) = (destination(step, inst)?, step.undefined());
    let channels = [
        u32::MAX / buffer(step, inst)?.stride,
        undefined,
        undefined,
        undefined,
    ];
    for lane in lanes_of(step.lanes) {
        deliver(step, gpr, lane, channels, field(inst, "dst_sel"));
    }
    Ok(())
}

fn read_memory(step: &mut Step<'_, '_>, inst: &Inst<'_>, is_scratch: bool) -> Done {
    let [base, last, element, burst, is_indexed, selects] =
        ["base", "size", "elem_size", "burst", "indexed", "dst_sel"].map(|name| field(inst, name));
    let (format, indexes) = (FetchFormat::of(inst)?, indexes(step, inst)?);
    let (gpr, element) = (destination(step, inst)?, element + 1);
    for lane in lanes_of(step.lanes) {
        let index = indexes[lane] * is_indexed;
        for number in 0..=burst {
            let address = |place: u32| match is_scratch {
                true => {
                    let dword = (base + index.min(last) + number) * element + place / 4;
                    scratch_address(step.wave, dword, lane).wrapping_add((place % 4).into())
                }
                false => {
                    let dword = index.wrapping_add(base + number * element);
                    SCATTER_BUFFER + u64::from(dword.wrapping_mul(4).wrapping_add(place))
                }
            };
            let channels = format.read(|place| byte_at(step, address(place), lane))?;
            // Unlike any other write that is out of bounds, this one goes to T0 (§4.6.3).
            let gpr = Some(gpr + number as i32).filter(|gpr| first_channel(*gpr).is_some());
            deliver(step, gpr.unwrap_or(0), lane, channels, selects);
        }
    }
    Ok(())
}

fn write_tessellation_factor(step: &mut Step<'_, '_>, inst: &Inst<'_>) -> Done {
    let [offsets, factors, _] = share_sources(step, inst)?;
    for lane in step.in_order(step.lanes) {
        let address = TESSELLATION_FACTORS + u64::from(offsets[lane]);
        step.memory.store(address, lane, factors[lane])?;
    }
    Ok(())
}

fn access_gds(step: &mut Step<'_, '_>, inst: &Inst<'_>, access: Access) -> Done {
    let request = Request {
        space: Space::Gds,
        size: u32::MAX,
        offset: field(inst, "offset"),
    };
    let (sources, lanes) = (share_sources(step, inst)?, asking_lanes(step, inst));
    match access.run(step, request, lanes, &sources)? {
        Some(returned) => deliver_returned(step, inst, &returned),
        None => Ok(()),
    }
}

fn allocate_in_order(step: &mut Step<'_, '_>, inst: &Inst<'_>) -> Done {
    let [amounts, ..] = share_sources(step, inst)?;
    let mut returned: [Row; 2] = [[step.undefined(); _]; _];
    let _atomics = step.memory.lock();
    for lane in step.in_order(asking_lanes(step, inst)) {
        let count = step.memory.load(ORDERED_COUNT, Some(lane))?;
        (step.memory).store(
            ORDERED_COUNT,
            lane,
            count.wrapping_add(amounts[lane] & 0x7f),
        )?;
        returned[0][lane] = count;
    }
    deliver_returned(step, inst, &returned)
}

/// With `broadcast` only the first lane asks, and all get its answer, even inactive ones.
fn asking_lanes(step: &Step<'_, '_>, inst: &Inst<'_>) -> u64 {
    match field(inst, "broadcast") {
        0 => step.lanes,
        _ => step.lanes & step.lanes.wrapping_neg(),
    }
}

fn deliver_returned(step: &mut Step<'_, '_>, inst: &Inst<'_>, [a, b]: &[Row; 2]) -> Done {
    let (gpr, undefined) = (destination(step, inst)?, step.undefined());
    let speaker = lanes_of(step.lanes)
        .next()
        .filter(|_| field(inst, "broadcast") != 0);
    for lane in lanes_of(speaker.map_or(step.lanes, |_| !0)) {
        let from = speaker.unwrap_or(lane);
        let channels = [a[from], b[from], undefined, undefined];
        deliver(step, gpr, lane, channels, field(inst, "dst_sel"));
    }
    Ok(())
}

fn buffer(step: &Step<'_, '_>, inst: &Inst<'_>) -> Result<FetchBuffer, Trouble> {
    let number = field(inst, "buffer") + step.flow.index(field(inst, "buffer_index"));
    fetch_buffer(number).ok_or(Trouble::Fault("names a buffer that is not bound"))
}

fn destination(step: &Step<'_, '_>, inst: &Inst<'_>) -> Result<i32, Trouble> {
    step.gpr(inst, "d", "dst_rel")
}

fn indexes(step: &Step<'_, '_>, inst: &Inst<'_>) -> Result<Row, Trouble> {
    let first = first_channel(step.gpr(inst, "a", "src_rel")?).unwrap_or(0);
    Ok(step.row(first + field(inst, "src_sel") as u16))
}

fn share_sources(step: &Step<'_, '_>, inst: &Inst<'_>) -> Result<[Row; 3], Trouble> {
    let (gpr, selects) = (step.gpr(inst, "a", "src_rel")?, field(inst, "src_sel"));
    let source = |number, lane| selected(step.read_gpr(gpr, lane), selects, number).unwrap_or(0);
    Ok([0, 1, 2].map(|number| from_fn(|lane| source(number, lane))))
}

fn byte_at(step: &Step<'_, '_>, address: u64, lane: usize) -> Result<u8, Trouble> {
    let mut byte = [0];
    step.memory.read(address, Some(lane), &mut byte)?;
    Ok(byte[0])
}

fn deliver(step: &mut Step<'_, '_>, gpr: i32, lane: usize, channels: [u32; 4], selects: u32) {
    for channel in 0..4 {
        if let Some(value) = selected(channels, selects, channel) {
            step.write_gpr(gpr, channel, lane, value);
        }
    }
}

/// `selects` has three bits for each place: a channel, 0.0, 1.0, or nothing.
fn selected([x, y, z, w]: [u32; 4], selects: u32, place: u16) -> Option<u32> {
    let choices = [x, y, z, w, 0, 1f32.to_bits()];
    choices.get(selects as usize >> (3 * place) & 7).copied()
}
