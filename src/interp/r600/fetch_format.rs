//! How a fetch makes four channels of the bytes that it reads. §10.3.

use super::step::{Trouble, field};
use crate::codec::Inst;
use crate::interp::float::{Arithmetic, Format};

const FOUR_FLOATS: u32 = 35;

pub struct FetchFormat {
    /// The bits in each channel, from the lowest.
    widths: &'static [u32],
    number: Number,
    is_signed: bool,
    /// A signed fraction has one more negative value, and no zero.
    has_no_zero: bool,
    /// It is XORed into the place of each byte.
    swap: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    Fraction,
    Integer,
    /// An integer, as a float.
    Scaled,
    Float,
}

impl FetchFormat {
    pub fn of(inst: &Inst<'_>) -> Result<FetchFormat, Trouble> {
        let is_the_buffers = field(inst, "resource_format") != 0;
        let code = match inst.opcode() {
            _ if is_the_buffers => FOUR_FLOATS,
            "VTX_READ_8" => 1,
            "VTX_READ_16" => 5,
            "VTX_READ_32" => 13,
            "VTX_READ_64" => 29,
            "VTX_READ_128" => 34,
            _ => field(inst, "format"),
        };
        let widths: &[u32] = match code {
            1 => &[8],
            7 => &[8; 2],
            44 => &[8; 3],
            26 => &[8; 4],
            5 | 6 => &[16],
            15 | 16 => &[16; 2],
            45 | 46 => &[16; 3],
            31 | 32 => &[16; 4],
            13 | 14 => &[32],
            29 | 30 => &[32; 2],
            47 | 48 => &[32; 3],
            34 | 35 => &[32; 4],
            25 => &[10, 10, 10, 2],
            _ => return Err(Trouble::lacks("this data format")),
        };
        let number = match (code, field(inst, "number_format")) {
            (6 | 16 | 46 | 32 | 14 | 30 | 48 | 35, _) => Number::Float,
            (_, 0) => Number::Fraction,
            (_, 1) => Number::Integer,
            _ => Number::Scaled,
        };
        let endian = field(inst, "endian") * u32::from(!is_the_buffers);
        Ok(FetchFormat {
            widths,
            number,
            is_signed: field(inst, "signed") != 0,
            has_no_zero: field(inst, "no_zero") != 0,
            swap: (1 << endian) - 1,
        })
    }

    /// `byte_at` is given the place of a byte in the element.
    pub fn read(&self, byte_at: impl Fn(u32) -> Result<u8, Trouble>) -> Result<[u32; 4], Trouble> {
        let mut element = 0u128;
        for place in 0..self.widths.iter().sum::<u32>() / 8 {
            element |= u128::from(byte_at(place ^ self.swap)?) << (8 * place);
        }
        let is_integer = self.number == Number::Integer;
        let mut channels = [0, 0, 0, if is_integer { 1 } else { 1f32.to_bits() }];
        for (channel, width) in channels.iter_mut().zip(self.widths) {
            *channel = self.convert((element % (1 << width)) as u32, *width);
            element >>= width;
        }
        Ok(channels)
    }

    fn convert(&self, bits: u32, width: u32) -> u32 {
        let sign = i64::from(self.is_signed) << (width - 1);
        let integer = (i64::from(bits) ^ sign) - sign;
        let (whole, steps) = (integer as f64, ((1u64 << width) - 1) as f64);
        let value = match self.number {
            Number::Integer => return integer as u32,
            Number::Float if width == 32 => return bits,
            Number::Float => Format::F16.decode(bits.into()),
            Number::Scaled => whole,
            Number::Fraction if !self.is_signed => whole / steps,
            Number::Fraction if self.has_no_zero => (2.0 * whole + 1.0) / steps,
            Number::Fraction => (whole / (sign - 1) as f64).max(-1.0),
        };
        let single = Arithmetic::nearest(Format::F32);
        single.write(single.convert(value)) as u32
    }
}
