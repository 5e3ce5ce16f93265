//! Arithmetic on 16-bit integers, alone or as half of a packed opcode. It is done exactly, and
//! `clamp` saturates the result. Vega §12.7, §12.10 and §12.12, CDNA5 §7.7 and §15.10.

use crate::codec::{Kind, Type};
use crate::interp::integer::{self, median};
use crate::interp::operation::{Operation, Refusal, Translated};

pub fn translate(op: &mut Operation<'_>) -> Translated {
    let (stem, ty) = op.name.rsplit_once('_').ok_or(Refusal::Opcode)?;
    let (Some(result), "u16" | "i16" | "b16") = (op.result_type, ty) else {
        return Err(Refusal::Opcode);
    };
    let packed = stem.strip_prefix("v_pk_");
    let stem = packed.unwrap_or(&stem[2..]);
    let integers = Integers::of(result);
    let sum = move |a: i64, b: i64| (a + b).clamp(integers.least, integers.greatest);
    match stem {
        "add" | "add_nc" => integers.binary(op, |a, b| a + b),
        "sub" | "sub_nc" => integers.binary(op, |a, b| a - b),
        "subrev" => integers.binary(op, |a, b| b - a),
        "mul_lo" => integers.binary(op, |a, b| a * b),
        "mad" | "mad_legacy" | "mad_u32" | "mad_i32" => integers.ternary(op, |a, b, c| a * b + c),

        "lshlrev" => integers.binary(op, |count, a| a << (count & 15) & 0xffff),
        "lshrrev" | "ashrrev" => integers.binary(op, |count, a| a >> (count & 15)),

        "min" => integers.binary(op, i64::min),
        "max" => integers.binary(op, i64::max),
        "med3" => integers.ternary(op, median),
        "min3" => integers
            .rectified_if(packed.is_some())
            .ternary(op, |a, b, c| a.min(b).min(c)),
        "max3" => integers
            .rectified_if(packed.is_some())
            .ternary(op, |a, b, c| a.max(b).max(c)),
        "add_min" => integers
            .rectified_if(true)
            .ternary(op, move |a, b, c| sum(a, b).min(c)),
        "add_max" => integers
            .rectified_if(true)
            .ternary(op, move |a, b, c| sum(a, b).max(c)),

        "cvt_u32" => op.lanewise(<u32 as From<u16>>::from),
        "cvt_i32" => op.lanewise(<i32 as From<i16>>::from),
        _ => Err(Refusal::Opcode),
    }
}

/// How an opcode reads its sources, and the range of its result.
#[derive(Clone, Copy)]
struct Integers {
    is_signed: bool,
    /// Of the result, and of a third source.
    bits: u32,
    least: i64,
    greatest: i64,
}

impl Integers {
    fn of(result: Type) -> Integers {
        let (is_signed, bits) = (result.kind == Kind::Signed, result.element_bits.min(32));
        let (least, greatest) = integer::range(bits, is_signed);
        Integers {
            is_signed,
            bits,
            least,
            greatest,
        }
    }

    /// On some packed opcodes, `clamp` makes a negative result 0.
    fn rectified_if(self, is_rectified: bool) -> Integers {
        let least = if is_rectified { 0 } else { self.least };
        Integers { least, ..self }
    }

    fn binary(
        self,
        op: &mut Operation<'_>,
        f: impl Fn(i64, i64) -> i64 + Copy + 'static,
    ) -> Translated {
        let fit = self.fit(op);
        op.lanewise(move |a: u32, b: u32| fit(f(self.read(a, 16), self.read(b, 16))))
    }

    fn ternary(
        self,
        op: &mut Operation<'_>,
        f: impl Fn(i64, i64, i64) -> i64 + Copy + 'static,
    ) -> Translated {
        let fit = self.fit(op);
        op.lanewise(move |a: u32, b: u32, c: u32| {
            fit(f(
                self.read(a, 16),
                self.read(b, 16),
                self.read(c, self.bits),
            ))
        })
    }

    #[inline(always)]
    fn read(self, word: u32, bits: u32) -> i64 {
        integer::element(word, 0, bits, self.is_signed)
    }

    fn fit(self, op: &mut Operation<'_>) -> impl Fn(i64) -> u32 + Copy + use<> {
        let (least, greatest) = if op.claim("clamp") {
            (self.least, self.greatest)
        } else {
            (i64::MIN, i64::MAX)
        };
        move |exact| exact.max(least).min(greatest) as u32
    }
}
