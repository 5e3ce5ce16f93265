//! What an ALU opcode computes in one lane, and its output modifiers. §4.9.

use std::array::from_fn;

use super::step::Row;
use crate::interp::float::{Arithmetic, Format};
use crate::interp::integer::join;
use crate::state::Choices;

pub const SLOTS: usize = 5;
const DX10_CLAMP: u32 = 1 << 8;

type Function<T> = Box<dyn Fn(&Lane<'_>) -> T>;

pub enum Formula {
    /// It takes no output modifier.
    Bits(Function<u32>),
    /// A source as it is, which is a float only if there is an output modifier.
    Moved(Function<u32>),
    /// It has been rounded.
    Single(Function<f64>),
    /// Likewise. The slot gives its high word if the flag is set, and otherwise its low word.
    Double(Function<f64>, bool),
}

/// What all slots of a group compute from.
pub struct Inputs<'a> {
    pub sources: [[Row; 3]; SLOTS],
    /// The results of the later slots, before their output modifiers.
    pub results: [Row; SLOTS],
    pub single: Arithmetic,
    pub double: Arithmetic,
    clamps_nan: bool,
    choices: &'a Choices,
    pc: u64,
}

/// One slot in one lane.
#[derive(Clone, Copy)]
pub struct Lane<'a> {
    pub inputs: &'a Inputs<'a>,
    pub slot: usize,
    pub number: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Modifiers {
    /// The result is scaled by two to this.
    pub power: i32,
    pub clamps: bool,
}

pub fn bits(function: impl Fn(&Lane<'_>) -> u32 + 'static) -> Formula {
    Formula::Bits(Box::new(function))
}

pub fn moved(function: impl Fn(&Lane<'_>) -> u32 + 'static) -> Formula {
    Formula::Moved(Box::new(function))
}

pub fn single(function: impl Fn(&Lane<'_>) -> f64 + 'static) -> Formula {
    Formula::Single(Box::new(function))
}

pub fn all_if(condition: bool) -> u32 {
    if condition { u32::MAX } else { 0 }
}

impl Formula {
    /// The result before and after the modifiers.
    pub fn apply(&self, lane: &Lane<'_>, modifiers: Modifiers) -> (u32, u32) {
        let inputs = lane.inputs;
        let (float, raw, shift) = match self {
            Formula::Bits(function) | Formula::Moved(function) => {
                (inputs.single, function(lane).into(), 0)
            }
            Formula::Single(function) => (inputs.single, inputs.single.write(function(lane)), 0),
            Formula::Double(function, is_high) => {
                let shift = 32 * u32::from(*is_high);
                (inputs.double, inputs.double.write(function(lane)), shift)
            }
        };
        let modify = |value: f64| float.write(modifiers.apply(float, value, inputs));
        let modified = match self {
            _ if modifiers == Modifiers::default() => raw,
            Formula::Moved(_) => modify(float.read(raw)),
            _ => modify(float.format.decode(raw)),
        };
        ((raw >> shift) as u32, (modified >> shift) as u32)
    }
}

impl Modifiers {
    fn apply(self, float: Arithmetic, value: f64, inputs: &Inputs<'_>) -> f64 {
        let scaled = match self.power {
            0 => value,
            power => float.scale(value, power),
        };
        match scaled {
            _ if !self.clamps => scaled,
            _ if scaled <= 0.0 || scaled.is_nan() && inputs.clamps_nan => 0.0,
            _ if scaled > 1.0 => 1.0,
            _ => scaled,
        }
    }
}

impl<'a> Inputs<'a> {
    pub fn new(mode: u32, choices: &'a Choices, pc: u64) -> Inputs<'a> {
        Inputs {
            sources: [[[0; _]; _]; _],
            results: [[0; _]; _],
            single: Arithmetic::in_mode(Format::F32, mode),
            double: Arithmetic::in_mode(Format::F64, mode),
            clamps_nan: mode & DX10_CLAMP != 0,
            choices,
            pc,
        }
    }
}

impl Lane<'_> {
    /// The same lane in another slot.
    pub fn in_slot(&self, slot: usize) -> Self {
        Lane { slot, ..*self }
    }

    pub fn words<const N: usize>(&self) -> [u32; N] {
        from_fn(|source| self.inputs.sources[self.slot][source][self.number])
    }

    pub fn singles<const N: usize>(&self) -> [f64; N] {
        self.words()
            .map(|word| self.inputs.single.read(word.into()))
    }

    /// Their high words are the sources of one slot, and their low words those of another.
    pub fn doubles_from<const N: usize>(&self, high: usize, low: usize) -> [f64; N] {
        let [high, low] = [high, low].map(|slot| self.in_slot(slot).words::<N>());
        from_fn(|source| self.inputs.double.read(join(high[source], low[source])))
    }

    /// Those of an opcode that takes the slots X and Y, or Z and W.
    pub fn doubles<const N: usize>(&self) -> [f64; N] {
        self.doubles_from(self.slot & 2, self.slot | 1)
    }

    /// The result of the slot that this one's opcode is chained to.
    pub fn later(&self, distance: usize) -> u32 {
        self.inputs.results[self.slot + distance][self.number]
    }

    pub fn choice(&self, freedom: &str) -> u64 {
        self.inputs.choices.value(freedom, self.inputs.pc)
    }
}
