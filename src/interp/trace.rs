//! What one instruction changed. It is found by comparing a wave before and after, so that a run
//! with no trace pays nothing.

use super::frame::{Frame, Lanes};
use super::program::Program;
use crate::state::{Register, Space};

pub struct Traced {
    pub group: usize,
    pub wave: usize,
    pub pc: u64,
    pub text: String,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Scalar(Register, u64),
    /// The lanes that changed, with their values.
    Vector(Register, Vec<(usize, u32)>),
    /// Bytes that were stored, from this address on.
    Memory(Space, u64, Vec<u8>),
}

pub struct Snapshot {
    pc: u64,
    scalars: Vec<u64>,
    vectors: Vec<Lanes>,
}

impl Snapshot {
    pub fn of(frame: &Frame<'_>) -> Snapshot {
        let scalars = Register::all_scalar().map(|register| frame.scalar_state(register));
        Snapshot {
            pc: frame.pc,
            scalars: scalars.collect(),
            vectors: frame.vectors.clone(),
        }
    }

    pub fn compare(mut self, frame: &Frame<'_>, program: &Program<'_>) -> Traced {
        let layout = program.layout();
        // The instruction may be the first to name a register.
        layout.extend(&mut self.vectors, frame.start());
        let mut changes = Vec::new();
        for (register, old) in Register::all_scalar().zip(self.scalars) {
            let new = frame.scalar_state(register);
            changes.extend((new != old).then_some(Change::Scalar(register, new)));
        }
        let after = layout.registers(&frame.vectors);
        for ((register, old), (_, new)) in layout.registers(&self.vectors).zip(after) {
            let lanes = values(old).zip(values(new)).enumerate();
            let lanes = lanes.filter_map(|(lane, (old, new))| (old != new).then_some((lane, new)));
            let lanes: Vec<_> = lanes.collect();
            if !lanes.is_empty() {
                changes.push(Change::Vector(Register::Vector(register), lanes));
            }
        }
        changes.extend(frame.shared.stores.iter().flat_map(|stores| stores.take()));
        let (group, wave) = frame.identity();
        Traced {
            group,
            wave,
            pc: self.pc,
            text: program.text_at(self.pc),
            changes,
        }
    }
}

impl Change {
    /// A byte that follows the last one joins it.
    pub(super) fn record_store(stores: &mut Vec<Change>, space: Space, address: u64, byte: u8) {
        match stores.last_mut() {
            Some(Change::Memory(last, start, bytes))
                if (*last, start.wrapping_add(bytes.len() as u64)) == (space, address) =>
            {
                bytes.push(byte);
            }
            _ => stores.push(Change::Memory(space, address, vec![byte])),
        }
    }
}

fn values(row: &[Lanes]) -> impl Iterator<Item = u32> {
    row.iter().flat_map(|half| half.0)
}

impl Change {
    pub fn text(&self, is_r600: bool) -> String {
        match self {
            Change::Scalar(register, value) => format!("{register} = {value:#x}"),
            Change::Vector(register, lanes) => {
                let runs = lanes.chunk_by(|a, b| (a.0 + 1, a.1) == *b);
                let runs = runs.map(|run| match run {
                    [(first, value), .., (last, _)] => format!("{first}-{last}: {value:#x}"),
                    _ => format!("{}: {:#x}", run[0].0, run[0].1),
                });
                let runs: Vec<_> = runs.collect();
                format!("{} = [{}]", register.name(is_r600), runs.join(", "))
            }
            Change::Memory(space, address, bytes) => {
                format!("{space}[{address:#x}] = {}", hex::encode(bytes))
            }
        }
    }
}
