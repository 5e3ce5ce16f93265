//! Registers by the names that vectors and findings use.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{EXEC, FLAT_SCRATCH, M0, MODE, TRAP, VCC};

const CHANNELS: [&str; 4] = ["X", "Y", "Z", "W"];
const VECTOR_REGISTERS: u16 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Register {
    Scalar(u8),
    /// VCC, EXEC or FLAT_SCRATCH, with both halves.
    Pair(u8),
    /// R600's `T3.Y` is the same register as `v13`.
    Vector(u16),
    Scc,
}

impl Register {
    /// All scalar state, each bit once.
    pub fn all_scalar() -> impl Iterator<Item = Register> {
        let others = [
            Register::Scalar(M0),
            Register::Pair(VCC),
            Register::Pair(EXEC),
            Register::Scc,
            Register::Pair(FLAT_SCRATCH),
            Register::Scalar(MODE),
        ];
        (0..VCC).chain(TRAP..M0).map(Register::Scalar).chain(others)
    }

    pub fn bits(self) -> u32 {
        match self {
            Register::Scalar(_) | Register::Vector(_) => 32,
            Register::Pair(_) => 64,
            Register::Scc => 1,
        }
    }

    /// Its name in assembly for R600, or else for GCN.
    pub fn name(self, is_r600: bool) -> String {
        match self {
            Register::Vector(index) if is_r600 => {
                format!("T{}.{}", index / 4, CHANNELS[usize::from(index % 4)])
            }
            _ => self.to_string(),
        }
    }
}

const NAMED: [(&str, Register); 12] = [
    ("vcc", Register::Pair(VCC)),
    ("vcc_lo", Register::Scalar(VCC)),
    ("vcc_hi", Register::Scalar(VCC + 1)),
    ("exec", Register::Pair(EXEC)),
    ("exec_lo", Register::Scalar(EXEC)),
    ("exec_hi", Register::Scalar(EXEC + 1)),
    ("m0", Register::Scalar(M0)),
    ("scc", Register::Scc),
    ("flat_scratch", Register::Pair(FLAT_SCRATCH)),
    ("flat_scratch_lo", Register::Scalar(FLAT_SCRATCH)),
    ("flat_scratch_hi", Register::Scalar(FLAT_SCRATCH + 1)),
    ("mode", Register::Scalar(MODE)),
];

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (NAMED.iter().find(|(_, register)| register == self), self) {
            (Some((name, _)), _) => out.write_str(name),
            (None, Register::Vector(index)) => write!(out, "v{index}"),
            (None, Register::Scalar(index @ TRAP..M0)) => write!(out, "ttmp{}", index - TRAP),
            (None, Register::Scalar(index) | Register::Pair(index)) => write!(out, "s{index}"),
            (None, Register::Scc) => unreachable!("SCC has a name"),
        }
    }
}

impl FromStr for Register {
    type Err = String;

    fn from_str(name: &str) -> Result<Register, String> {
        let lower = name.to_ascii_lowercase();
        let numbered = || match lower.split_at_checked(1)? {
            ("s", index) => index
                .parse()
                .ok()
                .filter(|index| *index < VCC)
                .map(Register::Scalar),
            ("v", index) => index
                .parse()
                .ok()
                .filter(|index| *index < VECTOR_REGISTERS)
                .map(Register::Vector),
            ("a", index) => Some(Register::Vector(256 + u16::from(index.parse::<u8>().ok()?))),
            ("t", rest) if rest.starts_with("tmp") => {
                let index = TRAP.checked_add(rest[3..].parse().ok()?)?;
                (index < M0).then_some(Register::Scalar(index))
            }
            ("t", rest) => {
                let (index, channel) = rest.split_once('.')?;
                let index = index
                    .parse::<u16>()
                    .ok()
                    .filter(|index| *index < VECTOR_REGISTERS / 4)?;
                let channel = CHANNELS
                    .iter()
                    .position(|known| known.eq_ignore_ascii_case(channel))?;
                Some(Register::Vector(4 * index + channel as u16))
            }
            _ => None,
        };
        let named = NAMED
            .iter()
            .find(|(known, _)| *known == lower)
            .map(|(_, register)| *register);
        named
            .or_else(numbered)
            .ok_or_else(|| format!("unknown register `{name}`"))
    }
}

impl Serialize for Register {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Register {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Register, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}
