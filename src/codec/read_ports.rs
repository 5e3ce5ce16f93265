//! What one R600 ALU group can read. Evergreen §4.7.4 to §4.7.9, Cayman §4.7.4 to §4.7.8.
//!
//! A group fetches its registers in three cycles, and each cycle reads one register from each
//! channel. An instruction's bank swizzle says in which cycle each of its sources is fetched.

use smallvec::SmallVec;

use super::group::Slots;
use super::inst::{Inst, Operand};
use super::legality::Violation;

/// By bank swizzle, the cycle of each source.
const VECTOR_CYCLES: [[usize; 3]; 6] = [
    [0, 1, 2],
    [0, 2, 1],
    [1, 2, 0],
    [1, 0, 2],
    [2, 0, 1],
    [2, 1, 0],
];
const FIFTH_SLOT_CYCLES: [[usize; 3]; 4] = [[2, 1, 0], [1, 2, 2], [2, 1, 2], [2, 2, 1]];

const CONSTANT_PORTS: usize = 2;
const MOST_FIFTH_SLOT_CONSTANTS: usize = 2;

const REGISTER_PORTS: Violation<'static> = Violation {
    rule: "register-ports",
    message: "these bank swizzles read two registers from one channel in one cycle",
};
const CONSTANT_PAIRS: Violation<'static> = Violation {
    rule: "constant-ports",
    message: "a group reads at most two XY or ZW pairs from the constant caches",
};
const BANK_SWIZZLE: Violation<'static> = Violation {
    rule: "bank-swizzle",
    message: "this slot has no such bank swizzle",
};
const FIFTH_SLOT_CONSTANTS: Violation<'static> = Violation {
    rule: "fifth-slot-constants",
    message: "the slot T reads at most two constants, and its registers only in the cycles after them",
};

/// What a source reads. Each `entry` is a number above two bits of channel.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Read {
    Register {
        entry: u32,
    },
    Cache {
        cache: usize,
        entry: u32,
    },
    /// A literal, or an inline constant.
    Constant,
    /// PV or PS.
    Previous,
    Other,
}

impl Inst<'_> {
    pub(super) fn reads(&self) -> impl Iterator<Item = Read> {
        let sources = self.inputs().zip(self.source_fields());
        sources.map(|(source, field)| match (source.operand, field >> 2) {
            (Operand::Vector(_), _) => Read::Register { entry: field },
            (Operand::Constant(_), _) => Read::Constant,
            (_, selector @ (128..192 | 256..320)) => Read::Cache {
                cache: (selector >> 8 << 1 | selector >> 5 & 1) as usize,
                entry: field % 128,
            },
            (_, 254 | 255) => Read::Previous,
            _ => Read::Other,
        })
    }

    fn cycles(&self, table: &[[usize; 3]]) -> Result<[usize; 3], Violation<'static>> {
        let swizzle = self.value("bank_swizzle").unwrap_or(0);
        table.get(swizzle as usize).copied().ok_or(BANK_SWIZZLE)
    }
}

#[derive(Default)]
struct Ports {
    /// By cycle and channel.
    registers: [[Option<u32>; 4]; 3],
    constant_pairs: SmallVec<[(usize, u32); CONSTANT_PORTS]>,
}

impl Ports {
    fn reserve(&mut self, read: Read, cycle: usize) -> Result<(), Violation<'static>> {
        match read {
            Read::Register { entry } => {
                let port = &mut self.registers[cycle][entry as usize & 3];
                if *port.get_or_insert(entry) != entry {
                    return Err(REGISTER_PORTS);
                }
            }
            Read::Cache { cache, entry } if !self.constant_pairs.contains(&(cache, entry >> 1)) => {
                if self.constant_pairs.len() == CONSTANT_PORTS {
                    return Err(CONSTANT_PAIRS);
                }
                self.constant_pairs.push((cache, entry >> 1));
            }
            _ => {}
        }
        Ok(())
    }
}

impl Slots<'_> {
    pub(super) fn check_read_ports(&self) -> Result<(), Violation<'static>> {
        let mut ports = Ports::default();
        for inst in self.vector.iter().flatten() {
            let first = inst.reads().next();
            for (index, (read, cycle)) in inst.reads().zip(inst.cycles(&VECTOR_CYCLES)?).enumerate()
            {
                // So that a square needs only one port.
                let is_shared = index == 1 && Some(read) == first;
                if !is_shared {
                    ports.reserve(read, cycle)?;
                }
            }
        }
        let Some(inst) = self.fifth else {
            return Ok(());
        };
        let is_constant = |read: &Read| matches!(read, Read::Cache { .. } | Read::Constant);
        let constants = inst.reads().filter(is_constant).count();
        for (read, cycle) in inst.reads().zip(inst.cycles(&FIFTH_SLOT_CYCLES)?) {
            let is_early =
                matches!(read, Read::Register { .. } | Read::Previous) && cycle < constants;
            if is_early || constants > MOST_FIFTH_SLOT_CONSTANTS {
                return Err(FIFTH_SLOT_CONSTANTS);
            }
            ports.reserve(read, cycle)?;
        }
        Ok(())
    }
}
