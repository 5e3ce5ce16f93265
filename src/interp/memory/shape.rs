//! How much a plain load or store moves, and how that sits in registers.

use super::access::Access;
use crate::interp::operation::Refusal;

#[derive(Clone, Copy)]
pub struct Shape {
    /// In bytes.
    pub size: u32,
    is_signed: bool,
    pub part: Part,
}

/// The bits of a register that a value of 16 bits or less takes.
#[derive(Clone, Copy)]
pub struct Part {
    shift: u32,
    mask: u32,
    /// What a load leaves as it was.
    kept: u32,
}

impl Shape {
    /// From the end of an opcode's name, such as `dwordx2` or `i8_d16_hi`.
    pub fn named(name: &str, access: &Access<'_>) -> Result<Shape, Refusal> {
        let (name, part) = match name.split_once("_d16") {
            None => (name, Part::WHOLE),
            Some((name, "")) => (name, Part::half(false, access)),
            Some((name, "_hi")) => (name, Part::half(true, access)),
            Some(_) => return Err(Refusal::Opcode),
        };
        let size = match name {
            "byte" | "ubyte" | "sbyte" | "b8" | "u8" | "i8" => 1,
            "short" | "ushort" | "sshort" | "b16" | "u16" | "i16" => 2,
            "dword" | "b32" => 4,
            "dwordx2" | "b64" => 8,
            "dwordx3" | "b96" => 12,
            "dwordx4" | "b128" => 16,
            "dwordx8" => 32,
            "dwordx16" => 64,
            _ => return Err(Refusal::Opcode),
        };
        Ok(Shape {
            size,
            is_signed: matches!(name, "sbyte" | "i8" | "sshort" | "i16"),
            part,
        })
    }

    pub fn of_size(size: u32) -> Shape {
        Shape {
            size,
            is_signed: false,
            part: Part::WHOLE,
        }
    }

    /// The bytes that go to or from each register.
    #[inline]
    pub fn piece(self) -> u32 {
        self.size.min(4)
    }

    /// The offset of each piece.
    #[inline]
    pub fn offsets(self) -> impl Iterator<Item = u32> {
        (0..self.size.div_ceil(4)).map(|index| 4 * index)
    }

    /// A piece, as a whole dword.
    #[inline]
    pub fn widen(self, piece: u32) -> u32 {
        let spare = if self.is_signed {
            32 - 8 * self.size
        } else {
            0
        };
        ((piece << spare) as i32 >> spare) as u32
    }
}

impl Part {
    pub const WHOLE: Part = Part {
        shift: 0,
        mask: u32::MAX,
        kept: 0,
    };

    pub const WIDENED_HALF: Part = Part {
        mask: 0xffff,
        ..Part::WHOLE
    };

    /// For a load that fills the other half too.
    pub fn beside_another(self) -> Part {
        Part {
            kept: !self.mask,
            ..self
        }
    }

    pub fn half(is_high: bool, access: &Access<'_>) -> Part {
        let may_have_ecc = access.since("gfx906") || access.since("gfx1250");
        let clears = may_have_ecc && access.takes_freedom("half_load_clears");
        let shift = if is_high { 16 } else { 0 };
        let mask = 0xffff << shift;
        let kept = if clears { 0 } else { !mask };
        Part { shift, mask, kept }
    }

    #[inline]
    pub fn take(self, register: u32) -> u32 {
        (register & self.mask) >> self.shift
    }

    #[inline]
    pub fn put(self, register: &mut u32, value: u32) {
        *register = *register & self.kept | value << self.shift & self.mask;
    }
}
