//! One workgroup: its waves, and the memory that they see.

use std::fmt;

use super::{Global, Stop, Wave};

/// The flat addresses that reach LDS and scratch, as in `spec/registers.isa`. Each has 4 GiB.
pub const SHARED_APERTURE: u64 = 0x1_0000_0000_0000;
pub const PRIVATE_APERTURE: u64 = 0x2_0000_0000_0000;
/// Where scratch is in global memory. On GFX7 and GFX8, FLAT_SCRATCH counts from here.
pub const SCRATCH_BASE: u64 = 0x7000_0000_0000;

#[derive(Clone, Debug, Default)]
pub struct Machine {
    pub waves: Vec<Wave>,
    pub global: Global,
    pub lds: Vec<u8>,
    pub gds: Vec<u8>,
    /// On R600, the code starts with control flow and is not bare ALU groups.
    pub is_program: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Global,
    Lds,
    Gds,
}

impl Machine {
    /// With no memory.
    pub fn of(waves: impl IntoIterator<Item = Wave>) -> Machine {
        Machine {
            waves: waves.into_iter().collect(),
            ..Machine::default()
        }
    }

    /// `None` where there is no memory.
    pub fn byte(&self, space: Space, address: u64) -> Option<u8> {
        let mut byte = [0];
        match space {
            Space::Global => self.global.read(address, &mut byte).ok().map(|()| byte[0]),
            Space::Lds => self.lds.get(usize::try_from(address).ok()?).copied(),
            Space::Gds => self.gds.get(usize::try_from(address).ok()?).copied(),
        }
    }

    /// The addresses whose bytes differ in `other`, which has the same regions.
    pub fn memory_differences(&self, other: &Machine) -> Vec<(Space, u64)> {
        let mut found = Vec::new();
        let mut compare = |space: Space, start: u64, own: &[u8], other: &[u8]| {
            if own != other {
                let pairs = own.iter().zip(other).zip(start..);
                found.extend(pairs.filter_map(|((a, b), at)| (a != b).then_some((space, at))));
            }
        };
        for (own, other) in self.global.regions().iter().zip(other.global.regions()) {
            compare(Space::Global, own.start, &own.bytes(), &other.bytes());
        }
        compare(Space::Lds, 0, &self.lds, &other.lds);
        compare(Space::Gds, 0, &self.gds, &other.gds);
        found
    }
}

/// An access to an address that no region holds. A scalar instruction has no lane.
pub fn access_fault(
    address: u64,
    lane: Option<usize>,
    instruction: impl fmt::Display,
    pc: u64,
) -> Stop {
    let lane = lane.map_or(String::new(), |lane| format!(" in lane {lane}"));
    Stop::Fault(format!(
        "no memory at {address:#x}{lane} of `{instruction}` at {pc:#x}"
    ))
}

impl fmt::Display for Space {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Space::Global => "memory",
            Space::Lds => "lds",
            Space::Gds => "gds",
        })
    }
}
