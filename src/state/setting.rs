//! What an execution vector says beyond its registers: the float mode, and memory.

use serde::{Deserialize, Serialize};

use super::{Global, Machine, Space};

/// Far above a test's needs, and small enough to allocate without asking.
const MOST_BYTES: u64 = 1 << 28;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mode {
    round: u8,
    denorm32: u8,
    denorm16_64: u8,
    ieee: u8,
    dx10_clamp: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bytes {
    pub addr: u64,
    /// That of `bytes`, if it is absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    #[serde(default, with = "hex", skip_serializing_if = "Vec::is_empty")]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    #[serde(rename = "memory", skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Bytes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lds_size: Option<u32>,
    #[serde(with = "hex", skip_serializing_if = "Vec::is_empty")]
    pub lds: Vec<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gds_size: Option<u32>,
    #[serde(with = "hex", skip_serializing_if = "Vec::is_empty")]
    pub gds: Vec<u8>,
    /// For each work-item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scratch_size: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub expect_memory: Vec<Bytes>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub expect_lds: Vec<Bytes>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub expect_gds: Vec<Bytes>,
}

impl Mode {
    /// The MODE register.
    pub fn register(self) -> Result<u32, String> {
        let fields = [
            ("round", self.round, 0, 2),
            ("round", self.round, 2, 2),
            ("denorm32", self.denorm32, 4, 2),
            ("denorm16_64", self.denorm16_64, 6, 2),
            ("dx10_clamp", self.dx10_clamp, 8, 1),
            ("ieee", self.ieee, 9, 1),
        ];
        let place = |(name, value, low, width): (&str, u8, u32, u32)| match value >> width {
            0 => Ok(u32::from(value) << low),
            _ => Err(format!("{value} does not fit in the mode's `{name}`")),
        };
        fields.into_iter().map(place).sum()
    }
}

impl Bytes {
    pub fn size(&self) -> u64 {
        self.size.unwrap_or(self.bytes.len() as u64)
    }
}

impl Memory {
    pub fn of(machine: &Machine) -> Memory {
        let trimmed = |mut bytes: Vec<u8>| {
            bytes.truncate(
                bytes
                    .iter()
                    .rposition(|byte| *byte != 0)
                    .map_or(0, |at| at + 1),
            );
            bytes
        };
        let size = |share: &[u8]| (!share.is_empty()).then_some(share.len() as u32);
        let regions = machine.global.regions().iter().map(|region| Bytes {
            addr: region.start,
            size: Some(region.size),
            bytes: trimmed(region.bytes()),
        });
        Memory {
            regions: regions.collect(),
            lds_size: size(&machine.lds),
            lds: trimmed(machine.lds.clone()),
            gds_size: size(&machine.gds),
            gds: trimmed(machine.gds.clone()),
            ..Memory::default()
        }
    }

    /// The bytes of scratch for one wave. FLAT_SCRATCH counts in 256 bytes on GFX7 and GFX8.
    pub fn wave_scratch(&self, wave_size: u32) -> u64 {
        let each = u64::from(self.scratch_size.unwrap_or(0)).next_multiple_of(4);
        (each * u64::from(wave_size)).next_multiple_of(256)
    }

    /// A machine with no waves, and with `scratch` bytes at [`super::SCRATCH_BASE`].
    pub fn machine(&self, scratch: u64) -> Result<Machine, String> {
        let shares = [self.lds_size, self.gds_size].into_iter().flatten();
        let sizes = (self.regions.iter().map(Bytes::size)).chain(shares.map(u64::from));
        if sizes.fold(scratch, u64::saturating_add) > MOST_BYTES {
            return Err(format!("a vector has at most {MOST_BYTES} bytes of memory"));
        }
        let mut global = Global::default();
        global.map(super::SCRATCH_BASE, scratch, &[])?;
        for region in &self.regions {
            global.map(region.addr, region.size(), &region.bytes)?;
        }
        let share = |name: &str, first_bytes: &[u8], size: Option<u32>| {
            let mut bytes = first_bytes.to_vec();
            bytes.resize(size.map_or(bytes.len(), |size| size as usize), 0);
            (bytes.len() >= first_bytes.len())
                .then_some(bytes)
                .ok_or_else(|| format!("`{name}` has more bytes than `{name}_size`"))
        };
        Ok(Machine {
            global,
            lds: share("lds", &self.lds, self.lds_size)?,
            gds: share("gds", &self.gds, self.gds_size)?,
            ..Machine::default()
        })
    }

    /// Each byte that is expected, with its place.
    pub fn expected(&self) -> impl Iterator<Item = (Space, u64, u8)> {
        let spaces = [
            (Space::Global, &self.expect_memory),
            (Space::Lds, &self.expect_lds),
            (Space::Gds, &self.expect_gds),
        ];
        spaces.into_iter().flat_map(|(space, runs)| {
            runs.iter().flat_map(move |run| {
                let size = run.size().max(run.bytes.len() as u64);
                (0..size).map(move |offset| {
                    let byte = run.bytes.get(offset as usize).copied().unwrap_or(0);
                    (space, run.addr.wrapping_add(offset), byte)
                })
            })
        })
    }

    /// The first byte that is not as expected.
    pub fn miss(&self, machine: &Machine) -> Option<String> {
        self.expected().find_map(|(space, address, expected)| {
            let found = match machine.byte(space, address) {
                Some(found) if found == expected => return None,
                Some(found) => format!("{found:#x}"),
                None => "absent".into(),
            };
            Some(format!(
                "{space}[{address:#x}] is {found}, expected {expected:#x}"
            ))
        })
    }
}
