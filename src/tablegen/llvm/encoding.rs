//! An instruction record's `Inst` field: where its fixed bits and its operands go.

use super::records::Record;
use crate::tablegen::graph::{Problem, Result};

/// The lowest bit first.
#[derive(Clone, Debug)]
pub struct Layout(Vec<Bit>);

#[derive(Clone, Copy, Debug)]
enum Bit {
    Fixed(bool),
    /// By the operand's position, and the bit's place in its value.
    Operand(usize, u32),
}

/// An instruction of the R600 back end.
#[derive(Clone, Debug)]
pub struct Encoding {
    pub record: String,
    /// The inputs, in the order of the node's operands. Those with defaults are included.
    pub inputs: Vec<Operand>,
    pub unit: Unit,
    pub has_output: bool,
    /// LLVM issues it in all four vector slots, and keeps one result.
    pub fills_every_slot: bool,
    /// Its operands are the inputs and then the output.
    layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Alu,
    Lds,
    Fetch,
    Rat,
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub name: String,
    pub is_register: bool,
}

impl Layout {
    /// The first `length` bits of the record's `Inst`, over operands of these names.
    pub(super) fn new(record: &Record, operands: &[&str], length: usize) -> Result<Layout> {
        let read = |text: &str| {
            if text == "1" || text == "0" || is_unset(text) {
                return Some(Bit::Fixed(text == "1"));
            }
            let (name, index) = match text.strip_suffix('}') {
                Some(indexed) => indexed.split_once('{')?,
                None => (text, "0"),
            };
            let index = index.parse().ok().filter(|&index| index < 64)?;
            let position = operands.iter().position(|&operand| operand == name)?;
            Some(Bit::Operand(position, index))
        };
        let unreadable = |text| {
            let message = format!(
                "the encoding of {} holds `{text}`, not an operand's bit",
                record.name
            );
            Problem::unsupported(message)
        };
        let bits = (bits_of(record.field("Inst")).into_iter().rev().take(length))
            .map(|text| read(text).ok_or_else(|| unreadable(text)));
        let bits = bits.collect::<Result<Vec<Bit>>>()?;
        if bits.len() != length || length == 0 {
            let message = format!("{} has no {length}-bit encoding", record.name);
            return Err(Problem::unsupported(message));
        }
        Ok(Layout(bits))
    }

    pub(super) fn set(&mut self, place: usize) {
        if let Some(bit) = self.0.get_mut(place) {
            *bit = Bit::Fixed(true);
        }
    }

    /// Each place in the instruction that holds a bit of the operand, and which bit that is.
    pub fn places_of(&self, operand: usize) -> impl Iterator<Item = (usize, u32)> {
        let places = self.0.iter().enumerate();
        places.filter_map(move |(place, &bit)| match bit {
            Bit::Operand(position, index) if position == operand => Some((place, index)),
            _ => None,
        })
    }

    /// From the value that LLVM's emitter would have for each operand.
    pub fn encode(&self, operands: &[u64]) -> Vec<u8> {
        let byte = |bits: &[Bit]| {
            bits.iter().rev().fold(0, |byte, &bit| match bit {
                Bit::Fixed(value) => byte << 1 | u8::from(value),
                Bit::Operand(position, index) => {
                    byte << 1 | (operands[position] >> index & 1) as u8
                }
            })
        };
        self.0.chunks(8).map(byte).collect()
    }
}

/// LLVM's emitter leaves such a bit zero. An expression or one of SMEM's own fields shows in its
/// place only where TableGen found no value for it.
fn is_unset(bit: &str) -> bool {
    bit.starts_with(['?', '!']) || bit == "SOffsetEn" || bit.starts_with("Offset{")
}

/// Of `{ a, b }`, where a bit may be an expression with commas of its own.
fn bits_of(list: &str) -> Vec<&str> {
    let inside = list.strip_prefix('{').and_then(|it| it.strip_suffix('}'));
    let mut depth = 0;
    let is_separator = |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    let bits = inside.unwrap_or_default().split(is_separator);
    bits.map(str::trim).filter(|bit| !bit.is_empty()).collect()
}

impl Encoding {
    pub(super) fn new(
        record: &Record,
        unit: Unit,
        output: Option<&str>,
        inputs: Vec<Operand>,
    ) -> Result<Encoding> {
        let names = inputs.iter().map(|input| input.name.as_str());
        let layout = Layout::new(record, &Vec::from_iter(names.chain(output)), 64)?;
        let has_channels = matches!(unit, Unit::Alu | Unit::Lds);
        if record.has("HasNativeOperands") && !has_channels {
            let message = format!(
                "{} has HasNativeOperands, and no room for channels",
                record.name
            );
            return Err(Problem::unsupported(message));
        }
        if !record.has("HasNativeOperands") && has_channels {
            return Err(Problem::unsupported(format!(
                "{} lacks HasNativeOperands, so the emitter drops its registers' channels",
                record.name
            )));
        }
        Ok(Encoding {
            record: record.name.clone(),
            inputs,
            unit,
            has_output: output.is_some(),
            fills_every_slot: record.has("isVector"),
            layout,
        })
    }

    pub fn places_of(&self, input: usize) -> impl Iterator<Item = (usize, u32)> {
        self.layout.places_of(input)
    }

    pub fn has_bits_of(&self, input: usize) -> bool {
        self.places_of(input).next().is_some()
    }

    pub fn encode(&self, output: u64, inputs: &[u64]) -> Vec<u8> {
        self.layout.encode(&[inputs, &[output]].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_is_one_bit() {
        let bits = bits_of("{ !if(!and(A, 0), { b{1}, b{0} }, ?){1}, x{3}, 1 }");
        assert_eq!(bits[1..], ["x{3}", "1"]);
        assert!(is_unset(bits[0]) && !is_unset(bits[1]));
    }
}
