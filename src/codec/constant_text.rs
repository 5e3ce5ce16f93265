//! Which inline constant or literal a number in the text becomes, and how a literal is written.
//!
//! Where two encodings give the same value, the choice is that of LLVM 22.

use super::inst::Inst;
use super::print::{push_decimal, push_hex};
use super::register_slot::RegisterSlot;
use super::registers::Registers;
use super::scanner::{Number, Parsed, Scanner};

const NO_LITERAL: &str = "this constant is not allowed here (operand-class)";
const TOO_WIDE: &str = "no 32-bit literal gives this 64-bit operand that value";

/// A selector, and the literal that it announces, with that one's length in words.
pub type Encoded = (u32, Option<(u64, u8)>);

impl RegisterSlot {
    /// In `lit()` or `lit64()` whenever the bare number would assemble to something else.
    pub(super) fn print_literal(&self, words: u8, inst: &Inst<'_>, out: &mut String) {
        let mut literal = inst.literal();
        if self.constant_type.bits == 16 && literal > 0xffff {
            literal = inst.canonical().literal();
        }
        let bare = match (words, literal >> 32, literal as u32) {
            (2, 0, _) => None,
            (2, upper, 0) if self.constant_type.is_float() => Some([upper, literal]),
            _ => Some([literal; 2]),
        };
        let reads_back = |bare: &u64| {
            let encoded = self.encode_number(Number::Integer(*bare as i64), &inst.form.registers);
            encoded.is_ok_and(|(_, encoded)| encoded == Some((literal, words)))
        };
        if let Some(bare) = bare.into_iter().flatten().find(reads_back) {
            return match self.constant_type.as_small_integer(bare) {
                Some(small) if self.prints_small_decimals => push_decimal(out, small),
                _ => push_hex(out, bare),
            };
        }
        out.push_str(if words == 1 { "lit(" } else { "lit64(" });
        push_hex(out, literal);
        out.push(')');
    }

    /// The rest of `lit(` or `lit64(`. An integer that fits is the literal's own bits.
    pub(super) fn parse_forced_literal(
        &self,
        words: u8,
        text: &mut Scanner<'_>,
        registers: &Registers,
    ) -> Parsed<Encoded> {
        let start = *text;
        let number = text
            .number()?
            .ok_or_else(|| start.reject("expected a number"))?;
        text.expect(b')')?;
        let selector = self.literal_selector(words, registers);
        let selector = selector.ok_or_else(|| start.reject(NO_LITERAL))?;
        let ty = self.constant_type;
        let literal = match number {
            Number::Integer(value) if words == 2 || value >> 32 == 0 => Ok(value as u64),
            _ if words == 2 => ty.literal_bits(number),
            _ => self.short_literal(number),
        };
        let literal = literal.map_err(|why| start.reject(why))?;
        Ok((selector, Some((literal, words))))
    }

    pub(super) fn encode_number(
        &self,
        number: Number,
        registers: &Registers,
    ) -> Result<Encoded, &'static str> {
        let ty = self.constant_type;
        let [short, long] = [1, 2].map(|words| self.literal_selector(words, registers));
        let stays_literal = short.is_some() && ty.stays_literal(number);
        if !stays_literal && let Some(selector) = self.inline_selector(number, registers)? {
            return Ok((selector, None));
        }
        let Some(long) = long else {
            let short = short.ok_or(NO_LITERAL)?;
            return Ok((short, Some((self.short_literal(number)?, 1))));
        };
        match (number, short.zip(self.short_literal(number).ok())) {
            // Beyond this range, a short literal's value depends on the operand's signedness.
            (Number::Integer(value), _) if !ty.is_float() && value >> 31 != 0 => {
                Ok((long, Some((value as u64, 2))))
            }
            (_, Some((short, literal))) => Ok((short, Some((literal, 1)))),
            (_, None) => Ok((long, Some((ty.literal_bits(number)?, 2)))),
        }
    }

    /// The kind of literal depends on the operand alone, since the value may not be known yet.
    pub(super) fn encode_address(
        &self,
        address: i64,
        registers: &Registers,
    ) -> Result<Encoded, &'static str> {
        let ty = self.constant_type;
        if let Some(long) = self
            .literal_selector(2, registers)
            .filter(|_| ty.bits == 64)
        {
            return Ok((long, Some((address as u64, 2))));
        }
        let selector = self.literal_selector(1, registers).ok_or(NO_LITERAL)?;
        let literal = ty
            .narrow(ty.literal_bits(Number::Integer(address))?)
            .ok_or(TOO_WIDE)?;
        Ok((selector, Some((literal.into(), 1))))
    }

    fn inline_selector(
        &self,
        number: Number,
        registers: &Registers,
    ) -> Result<Option<u32>, &'static str> {
        let ty = self.constant_type;
        let bits = ty.bits_of(number)?;
        let selector = match ty.as_small_integer(bits) {
            Some(value @ 0..) => Some(registers.integers[0] + value as u32),
            Some(value) => Some(registers.integers[1] + !value as u32),
            None => {
                let mut floats = registers.floats.iter();
                let float = floats.find(|float| ty.spells(number, bits, float));
                float.map(|float| float.selector)
            }
        };
        Ok(selector.filter(|selector| self.takes(*selector, registers)))
    }

    fn short_literal(&self, number: Number) -> Result<u64, &'static str> {
        let ty = self.constant_type;
        let bits = ty.literal_bits(number)?;
        match number {
            Number::Integer(value) if ty.bits == 16 && !ty.is_float() => Ok((value as u32).into()),
            _ => ty.narrow(bits).map(u64::from).ok_or(TOO_WIDE),
        }
    }

    fn literal_selector(&self, words: u8, registers: &Registers) -> Option<u32> {
        let selector = registers.literals[usize::from(words) - 1];
        selector.filter(|selector| self.takes(*selector, registers))
    }

    fn takes(&self, selector: u32, registers: &Registers) -> bool {
        self.kinds.contains(registers.selector(selector).kind)
    }
}
