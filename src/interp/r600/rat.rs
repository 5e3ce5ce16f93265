//! Stores and atomics on a random access target. §10.1, Cayman §6.4.

use super::memory::dword_at;
use super::share::{Update, update};
use super::step::{self, Action, Done, Step, Trouble, field};
use crate::codec::Inst;
use crate::interp::float::Format;
use crate::state::r600::{RETURN_SLOTS, rat, return_buffer};

const RATS: u32 = 16;
const RETURNS: u32 = 32;
const MSKOR: u32 = 17;
const X: usize = 0;
const Y: usize = 1;
const Z: usize = 2;
const W: usize = 3;

enum Operation {
    Nothing,
    /// The channels in this mask go to consecutive dwords.
    Store(u32, fn(u32) -> u32),
    /// Its two data are these channels.
    Atomic(Update, [usize; 2]),
}

pub fn action(name: &str) -> Option<Action> {
    let is_combined = match name {
        "MEM_RAT" | "MEM_RAT_CACHELESS" => false,
        "MEM_RAT_COMBINED_CACHELESS" => true,
        _ => return None,
    };
    Some(step::action(move |step, inst| run(step, inst, is_combined)))
}

/// A combined one has its index in W of its data, and only two channels left for those.
fn run(step: &mut Step<'_, '_>, inst: &Inst<'_>, is_combined: bool) -> Done {
    if field(inst, "burst") != 0 || field(inst, "elem_size") != 0 {
        return Err(Trouble::lacks("bursts and wide elements in a RAT"));
    }
    let target = field(inst, "rat") + step.flow.index(field(inst, "rat_index"));
    if target >= RATS {
        return Err(Trouble::Fault("names a RAT that is not bound"));
    }
    let number = field(inst, "operation");
    let channels = field(inst, "components") & if is_combined { 0b11 } else { 0b1111 };
    let operation = operation(number, channels, comparand(step));
    let operation = operation.ok_or_else(|| Trouble::lacks("this operation on a RAT"))?;
    let (gpr, is_indexed) = (
        step.gpr(inst, "data", "data_rel")?,
        field(inst, "type") & 1 != 0,
    );
    let _atomics = matches!(operation, Operation::Atomic(..)).then(|| step.memory.lock());
    for lane in step.in_order(step.lanes) {
        let data = step.read_gpr(gpr, lane);
        let index = match (is_combined, is_indexed) {
            (true, _) => data[W],
            (false, true) => step.read_gpr(field(inst, "index") as i32, lane)[X],
            (false, false) => 0,
        };
        let address = |channel: usize| dword_at(rat(target), index.wrapping_add(channel as u32));
        match operation {
            Operation::Nothing => {}
            Operation::Store(channels, prepare) => {
                for channel in (X..=W).filter(|channel| channels >> channel & 1 != 0) {
                    (step.memory).store(address(channel), lane, prepare(data[channel]))?;
                }
            }
            Operation::Atomic(update, [first, second]) => {
                let old = step.memory.load(address(X), Some(lane))?;
                (step.memory).store(address(X), lane, update(old, data[first], data[second]))?;
                if number >= RETURNS && data[Y] < RETURN_SLOTS {
                    (step.memory).store(dword_at(return_buffer(target), data[Y]), lane, old)?;
                }
            }
        }
    }
    Ok(())
}

/// The channel that a compare-and-exchange expects to find in memory.
fn comparand(step: &Step<'_, '_>) -> usize {
    let is_in_z = step.is_cayman && step.choice("cayman_compare_channel") == 0;
    if is_in_z { Z } else { W }
}

fn operation(number: u32, channels: u32, comparand: usize) -> Option<Operation> {
    let on_data = |name: &str| Some(Operation::Atomic(update(name)?, [X, X]));
    let exchange_if = |update: Update| Some(Operation::Atomic(update, [comparand, X]));
    match number {
        0 => Some(Operation::Nothing),
        // An element of the surface is one dword.
        1 => Some(Operation::Store(channels & 1, |word| word)),
        2 | 20 => Some(Operation::Store(channels, |word| word)),
        // Only a cached RAT has it, and there only a typed store writes more than a dword.
        3 => Some(Operation::Store(channels & 1, flushed)),
        32 => Some(Operation::Atomic(|old, _, _| old, [X, X])),
        34 => on_data("XCHG"),
        35 => Some(Operation::Atomic(|_, data, _| flushed(data), [X, X])),
        _ => match number % RETURNS {
            4 => exchange_if(update("CMP_XCHG")?),
            5 => exchange_if(update("CMP_XCHG_SPF")?),
            6 => exchange_if(|old, expected, data| {
                let [a, b] = [old, expected].map(|word| f32::from_bits(flushed(word)));
                if a == b { flushed(data) } else { old }
            }),
            7 => on_data("ADD"),
            8 => on_data("SUB"),
            9 => on_data("RSUB"),
            10 => on_data("MIN_INT"),
            11 => on_data("MIN_UINT"),
            12 => on_data("MAX_INT"),
            13 => on_data("MAX_UINT"),
            14 => on_data("AND"),
            15 => on_data("OR"),
            16 => on_data("XOR"),
            MSKOR => Some(Operation::Atomic(update("MSKOR")?, [W, X])),
            18 => on_data("INC"),
            19 => on_data("DEC"),
            _ => None,
        },
    }
}

fn flushed(word: u32) -> u32 {
    let format = Format::F32;
    format.encode(format.flushed(format.decode(word.into()))) as u32
}
