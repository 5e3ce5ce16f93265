//! An instruction record's `Inst` field: where its fixed bits and its operands go.

use super::records::Record;
use crate::tablegen::graph::{Problem, Result};

#[derive(Clone, Debug)]
pub struct Encoding {
    pub record: String,
    /// The inputs, in the order of the node's operands. Those with defaults are included.
    pub inputs: Vec<Operand>,
    /// LLVM issues it in all four vector slots, and keeps one result.
    pub fills_every_slot: bool,
    /// The lowest first.
    bits: Vec<Bit>,
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub name: String,
    pub is_register: bool,
}

#[derive(Clone, Copy, Debug)]
enum Bit {
    Fixed(bool),
    Output(u32),
    Input(usize, u32),
}

impl Encoding {
    pub(super) fn new(record: &Record, output: &str, inputs: Vec<Operand>) -> Result<Encoding> {
        let read = |text: &str| {
            // LLVM's emitter leaves an unset bit zero.
            if let "0" | "1" | "?" = text {
                return Some(Bit::Fixed(text == "1"));
            }
            let (name, index) = match text.strip_suffix('}') {
                Some(indexed) => indexed.split_once('{')?,
                None => (text, "0"),
            };
            let index = index.parse().ok().filter(|&index| index < 64)?;
            match inputs.iter().position(|input| input.name == name) {
                Some(position) => Some(Bit::Input(position, index)),
                None => (name == output).then_some(Bit::Output(index)),
            }
        };
        let unreadable = |text| {
            let message = format!(
                "the encoding of {} holds `{text}`, not an operand's bit",
                record.name
            );
            Problem::unsupported(message)
        };
        let bits = record
            .items("Inst")
            .rev()
            .map(|text| read(text).ok_or_else(|| unreadable(text)));
        let bits = bits.collect::<Result<Vec<Bit>>>()?;
        if bits.len() != 64 {
            return Err(Problem::unsupported(format!(
                "{} has no 64-bit encoding",
                record.name
            )));
        }
        if !record.has("HasNativeOperands") {
            return Err(Problem::unsupported(format!(
                "{} lacks HasNativeOperands, so the emitter drops its registers' channels",
                record.name
            )));
        }
        Ok(Encoding {
            record: record.name.clone(),
            inputs,
            fills_every_slot: record.has("isVector"),
            bits,
        })
    }

    pub fn has_bits_of(&self, input: usize) -> bool {
        self.bits
            .iter()
            .any(|bit| matches!(bit, &Bit::Input(position, _) if position == input))
    }

    /// From the value that LLVM's emitter would have for each operand.
    pub fn encode(&self, output: u64, inputs: &[u64]) -> u64 {
        self.bits.iter().rev().fold(0, |word, &bit| {
            word << 1
                | match bit {
                    Bit::Fixed(value) => u64::from(value),
                    Bit::Output(index) => output >> index & 1,
                    Bit::Input(position, index) => inputs[position] >> index & 1,
                }
        })
    }
}
